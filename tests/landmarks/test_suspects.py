from dataclasses import replace

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks import editing, suspects
from napari_fet.landmarks.samples import sample_face
from scripts.measure_suspects import covered_errors, left_out_people, planted_errors_found
from tests import london
from tests.detectors import each_detector  # noqa: F401


@london.needs_shared
def test_planted_errors_are_among_the_five_most_suspect():
    views = ("smiling_front", "neutral_left_3quarter")
    shapes = [
        london.face_of(who, view).landmarks for who in left_out_people()[:8] for view in views
    ]
    assert planted_errors_found(shapes) >= 0.8


@london.needs_shared
def test_most_of_dlibs_errors_under_a_cover_are_flagged(monkeypatch):
    monkeypatch.setenv("NAPARI_FET_DETECTOR", "dlib")
    paths = [london.path_of(who) for who in left_out_people()[:10]]
    wrong, flagged = covered_errors(map(fet.read_face, paths))
    assert min(flagged[wrong].mean(), wrong[flagged].mean()) > 0.6


def test_a_person_is_flagged_for_a_gross_slip_and_never_by_the_detectors_doubts():
    record, doubts = FaceRecord.of(sample_face("smiling").landmarks, DETECTED), np.full(68, 5.0)
    small, gross = (editing.moved(record, [54], (by, 0)) for by in (8, 30))
    assert suspects.suspicion(small, doubts)[54] < 1 < suspects.suspicion(gross, doubts)[54]
    assert not suspects.flagged(suspects.suspicion(replace(small, done=True), doubts)).any()


def test_only_the_wrong_point_is_flagged_and_not_once_it_is_hidden():
    record = FaceRecord.of(sample_face("smiling").landmarks)
    assert suspects.suspicion(record).max() < suspects.FLAGGED
    wrong = editing.moved(record, [37], (25, -25))
    assert np.flatnonzero(suspects.flagged(suspects.suspicion(wrong))).tolist() == [37]
    assert suspects.suspicion(editing.hidden_toggled(wrong, [37])).max() < suspects.FLAGGED


@pytest.mark.usefixtures("each_detector")
def test_other_looks_disagree_where_the_face_is_covered():
    face = sample_face("neutral")
    image, (row, column) = face.image.copy(), face.landmarks[57].astype(int)
    patches = np.random.default_rng(0).integers(0, 255, (8, 12, 3), np.uint8)
    image[row - 60 : row + 100, column - 120 : column + 120] = patches.repeat(20, 0).repeat(20, 1)
    record = FaceRecord.of(fet.detect_faces(face.image)[0].landmarks, DETECTED)
    clear, covered = (
        suspects.suspicion(record, suspects.unsteadiness(each, record))
        for each in (face.image, image)
    )
    assert clear.max() < suspects.FLAGGED < covered[48:].mean()
    assert covered[36:48].mean() < covered[48:].mean()
