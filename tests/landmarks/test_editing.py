from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_fet as fet
from napari_fet import scheme
from napari_fet.errors import ModelError
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks import editing, placing
from napari_fet.landmarks.names import GROUP_OF, NAMES
from napari_fet.landmarks.reading import FoundFaces
from napari_fet.landmarks.samples import sample_face
from napari_fet.landmarks.session import Session
from tests.faces import POINTS, RECORD


def new_session(*records):
    return Session(FoundFaces(np.zeros((800, 900), np.uint8), records))


def test_names_are_unique_and_mirror_as_the_points_do():
    assert len(set(NAMES)) == len(GROUP_OF) == 68
    for number, twin in enumerate(scheme.MIRRORED):
        swapped = NAMES[number].replace("left", "|").replace("right", "left").replace("|", "right")
        assert NAMES[twin] == swapped


@given(st.lists(st.tuples(st.integers(0, 67), st.floats(0.1, 9)), min_size=1, max_size=8))
def test_undo_and_redo_retrace_every_step(steps):
    session, history = new_session(RECORD), [RECORD]
    for number, distance in steps:
        session.edit(editing.moved(session.record, [number], (distance, 0)))
        history.append(session.record)
    for expected in history[-2::-1]:
        session.undo()
        assert session.record == expected
    assert not session.can_undo
    for expected in history[1:]:
        session.redo()
        assert session.record == expected


def test_an_impossible_edit_is_refused_and_changes_nothing():
    session = new_session(RECORD)
    with pytest.raises(fet.FetError, match="far outside"):
        session.edit(editing.moved(RECORD, range(68), (5000, 0)))
    assert (session.record, session.can_undo) == (RECORD, False)


def test_detecting_again_keeps_corrections_and_reset_goes_to_the_new_detection():
    session = new_session(editing.hidden_toggled(editing.moved(RECORD, [30], (4, 0)), [2]))
    other = FaceRecord.of(POINTS + np.array([0, 400]), DETECTED)
    session.take_detection([other, FaceRecord.of(POINTS + 1, DETECTED)])
    record = session.record
    assert session.records[1:] == (other,)
    assert (record.points - POINTS)[29:31].round(6).tolist() == [[1, 1], [4, 0]]
    assert (record.status[29:31], record.hidden) == (["detected", "corrected"], {2})
    np.testing.assert_array_equal(editing.reset(record, [30]).points, POINTS + 1)


@given(st.permutations(range(68)), st.integers(0, 67))
def test_repair_undoes_reordering_deleting_and_adding(order, number):
    for rows in (POINTS[order], np.delete(POINTS, number, 0), POINTS[[*order, number]]):
        np.testing.assert_array_equal(editing.repaired(POINTS, rows, range(len(rows))), POINTS)
    np.testing.assert_array_equal(editing.repaired(POINTS, POINTS[order] + 1, order), POINTS + 1)


def test_repair_takes_a_point_that_is_put_exactly_on_another():
    rows = POINTS.copy()
    rows[62] = rows[66]
    np.testing.assert_array_equal(editing.repaired(POINTS, rows), rows)


def test_copied_points_keep_their_place_in_a_picture_of_another_size():
    previous = replace(RECORD, size=(800, 640))
    np.testing.assert_array_equal(editing.copied(previous, (800, 640)), POINTS)
    np.testing.assert_allclose(editing.copied(previous, (1600, 1280)), 2 * POINTS + 0.5)


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_three_clicks_find_a_face_at_any_angle_with_the_eyes_in_either_order(turns):
    face = sample_face("target_1")
    image, points = face.image, face.landmarks
    for _ in range(turns):
        image, points = np.rot90(image), np.c_[image.shape[1] - 1 - points[:, 1], points[:, 0]]
    clicks = [
        points[part].mean(axis=0) + 3 for part in (range(36, 42), range(42, 48), range(48, 60))
    ]
    for order in (clicks, [clicks[1], clicks[0], clicks[2]]):
        assert np.abs(placing.from_clicks(image, order).points - points).mean() < 3


def test_a_loose_box_finds_the_face_and_works_without_a_model(monkeypatch):
    face = sample_face("target_1")
    box = [face.landmarks.max(axis=0) + 20, face.landmarks.min(axis=0) - [70, 20]]
    assert np.abs(placing.from_box(face.image, box).points - face.landmarks).mean() < 3

    def no_model(*_):
        raise ModelError("no model")

    monkeypatch.setattr(placing, "load_detector", no_model)
    assert np.abs(placing.from_box(face.image, box).points - face.landmarks).mean() < 30
    with pytest.raises(fet.FetError, match="too small"):
        placing.from_box(face.image, [[5, 5], [6, 90]])
