from itertools import islice

import cv2
import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.io.video import open_clip
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.tracking import track_face
from tests import london
from tests.clips import small
from tests.detectors import each_detector, needs_mesh  # noqa: F401


def frames_of(name, start=0, stop=None):
    return np.array(list(islice(open_clip(london.DATA / name, 25), start, stop)))


def tracked(frames, detector="auto"):
    return track_face(open_clip(frames, 25), 1, 0.58, DetectionSettings(detector=detector))


@london.needs_shared
@pytest.mark.usefixtures("each_detector")
def test_a_sideways_glance_is_still_the_same_person():
    assert tracked(frames_of("faults/grin-only.mp4", 0, 20)).notes == ()


@london.needs_shared
@pytest.mark.usefixtures("each_detector")
def test_a_hand_is_noticed_though_it_is_there_for_most_of_the_clip():
    track = tracked(frames_of("faults/hand.mp4", 35, 70))
    assert track.covered[:23].all()
    assert not track.covered[27:].any()
    assert "covers part of the face in frames 0 to 2" in track.notes[0]


@london.needs_shared
@pytest.mark.parametrize(("name", "start"), [("frown", 110), ("glasses", 290)])
def test_a_grimace_with_a_turned_head_covers_nothing(name, start):
    assert not tracked(frames_of(f"clips/{name}.mp4", start, start + 45)).covered.any()


def test_a_card_in_front_of_the_chin_is_listed():
    face = small("neutral")
    frames = np.array([face.image] * 14)
    row, column = face.landmarks[scheme.LOWER_LIP_BOTTOM].astype(int).tolist()
    for frame in frames[5:9]:
        cv2.rectangle(frame, (column - 5, row - 20), (column + 30, row + 90), (40, 60, 150), -1)
    assert np.flatnonzero(tracked(frames).covered).tolist() == list(range(4, 10))


def test_irises_and_depth_come_with_the_mesh_and_are_bridged(each_detector):  # noqa: F811
    image = small("neutral").image
    track = tracked(np.array([image, np.zeros_like(image), np.roll(image, 20, axis=1)]))
    if each_detector == "dlib":
        assert (track.irises, track.depth) == (None, None)
    else:
        shifts = track.irises - fet.detect_faces(image)[0].irises
        assert np.abs(shifts - np.array([[0, 0], [0, 10], [0, 20]])[:, None]).max() < 1
        assert (track.depth.argmax(axis=1) == scheme.NOSE_TIP).all()


@london.needs_shared
@needs_mesh
def test_the_gaze_is_followed_without_lag():
    frames = frames_of("faults/grin-only.mp4", 0, 20)
    detected = np.array([fet.detect_faces(frame, detector="mesh")[0].irises for frame in frames])
    travel = np.ptp(detected[..., 1], axis=0).min()
    assert travel > 8
    assert np.abs(tracked(frames, "mesh").irises - detected).max() < 0.2 * travel


@london.needs_shared
@needs_mesh
def test_a_blink_is_followed_without_a_new_search(monkeypatch):
    from napari_fet.landmarks.detectors.mesh_detector import MeshDetector

    searches, find = [], MeshDetector.find
    monkeypatch.setattr(MeshDetector, "find", lambda *each: searches.append(1) or find(*each))
    tracked(frames_of("clips/eyes.mp4", 8, 24), "mesh")
    assert len(searches) == 1
