from dataclasses import replace

import numpy as np
import pytest

from napari_fet import scheme
from napari_fet.io.record import DETECTED, SKETCHED, FaceRecord
from napari_fet.landmarks import editing, placing
from napari_fet.landmarks.refitting import refitted
from napari_fet.landmarks.samples import sample_face
from napari_fet.landmarks.shape_model import turned
from scripts.measure_drags import WAYS, drags, hard_frames
from tests import london
from tests.detectors import each_detector, needs_mesh  # noqa: F401
from tests.profiles import PROFILES, profile


def put(record, numbers, truth, image=None):
    for number in numbers:
        points = record.points.copy()
        points[number] = truth[number]
        record = refitted(record.with_points(points), image)
    return record


def test_a_wrong_mouth_takes_four_drags_and_placed_points_stay():
    face = sample_face("smiling")
    start = face.landmarks.copy()
    start[scheme.GROUPS["lips"]] += [14, 6]
    record = put(FaceRecord.of(start, DETECTED), [48, 54, 51, 57], face.landmarks, face.image)
    misses = np.linalg.norm(record.points - face.landmarks, axis=1)
    assert np.flatnonzero(record.placed).tolist() == [48, 51, 54, 57]
    assert not misses[record.placed].any()
    assert misses.max() < 5
    assert not record.corrected[:48].any()
    assert (record.status[48], record.status[49]) == ("corrected", "fitted")
    assert FaceRecord.from_dict(record.to_dict()) == record
    assert not refitted(editing.reset(record, [48, 54, 51, 57])).corrected.any()


@pytest.mark.parametrize("number", [2, 4, 6])
def test_the_far_side_of_the_jaw_stays(number):
    face = sample_face("neutral")
    dragged = editing.moved(FaceRecord.of(face.landmarks, DETECTED), [number], (0, 30))
    moved = np.flatnonzero(refitted(dragged, face.image).corrected).tolist()
    assert {number - 1, number + 1} < set(moved) <= set(range(10))


@pytest.mark.parametrize("name", ["neutral", "smiling"])
def test_a_nudge_moves_one_point(name):
    face = sample_face(name)
    for number in range(scheme.COUNT):
        nudged = editing.moved(FaceRecord.of(face.landmarks, DETECTED), [number], (1, 0))
        assert refitted(nudged, face.image) == nudged


def test_the_inner_lip_follows_the_outer_but_shut_lips_stay_shut():
    def gaps(name):
        record = FaceRecord.of(sample_face(name).landmarks, DETECTED)
        moved = refitted(editing.moved(record, [scheme.UPPER_LIP_TOP], (-10, 0)))
        return (moved.points - record.points)[[scheme.UPPER_LIP_INSIDE, scheme.LOWER_LIP_INSIDE], 0]

    upper, lower = gaps("smiling")
    assert upper < -7 < -3 < lower
    assert np.ptp(gaps("neutral")) < 1e-6


def test_a_fitted_lid_never_crosses_the_other():
    face = sample_face("neutral")
    record = FaceRecord.of(face.landmarks, DETECTED)
    shut = refitted(editing.moved(record, [37], (30, 0)), face.image).points
    assert (shut[scheme.LOWER_LIDS, 0] - shut[scheme.UPPER_LIDS, 0]).min() > -0.5


def test_a_few_points_turn_a_frontal_sketch_into_a_profile():
    truth = 300 * turned(80) + 200
    sketch = FaceRecord.of(300 * scheme.template() + 200, SKETCHED)
    record = put(sketch, [0, 30, 8, 36], truth)
    assert np.linalg.norm(record.points - truth, axis=1).max() < 10


@pytest.mark.usefixtures("each_detector")
@pytest.mark.parametrize("key", list(PROFILES)[::4])
def test_clicks_on_a_profile_give_a_profiles_shape(key):
    face, (eye, nose, _) = profile(key), PROFILES[key]
    clicks = [eye, eye, face.landmarks[scheme.OUTER_LIPS].mean(axis=0)]
    assert placing.needs_the_nose(clicks)
    points = placing.from_clicks(face.image, [*clicks, nose]).points
    eyes = points[scheme.LEFT_EYE].mean(axis=0) - points[scheme.RIGHT_EYE].mean(axis=0)
    assert np.linalg.norm(eyes) < 20  # about 65 from the front
    assert np.linalg.norm(points[scheme.NOSE_TIP] - nose) < 12


def test_a_mean_face_in_a_version_1_record_is_no_longer_taken_for_an_import():
    mean = FaceRecord.of(scheme.template() * [300, 280] + 50)
    real = replace(mean, initial=sample_face("neutral").landmarks)
    read = [FaceRecord.from_dict(record.to_dict() | {"version": 1}) for record in (mean, real)]
    assert [record.is_finished for record in read] == [False, True]


@london.needs_shared
@needs_mesh
def test_refitting_halves_the_drags():
    frames = hard_frames("glasses", looked_at=8, kept=4)
    alone, _, refit = (sum(drags(way, *frame) for frame in frames) for way in WAYS.values())
    assert refit <= alone / 2
