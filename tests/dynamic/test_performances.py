"""Real performances: rest, covered frames, spectacles and turned heads."""

from functools import cache

import cv2
import numpy as np

import napari_fet as fet
from napari_fet import pixels, scheme
from napari_fet.geometry.window import Window
from napari_fet.io.video import open_clip
from napari_fet.static.motion import eyes
from tests import london
from tests.faces import distance, sample


@cache
def reenacted(name):
    return fet.reenact(london.DATA / "faults" / name, sample("target_1", 320))


def between(clip, *frames, **settings):
    opened = open_clip(london.DATA / "clips" / clip)
    source = (fet.detect_faces(opened.frame(index))[0] for index in frames)
    return fet.transfer(*source, sample("target_1"), **settings)


def shading(result, landmarks, margin):
    """How much darker or lighter than the warp alone the result is round these landmarks."""
    window = Window.around(result.landmarks[landmarks], margin)
    warped = result.warped_target[window.inside(result.aligned.window).slices]
    return distance(pixels.to_grey(result.image[window.slices]), pixels.to_grey(warped))


@london.needs_shared
def test_the_neutral_frame_is_not_the_end_of_a_blink():
    film = reenacted("grin.mp4")
    at_rest = np.mean([eyes.heights(points) for points in film.landmarks[:6]])
    assert 0.9 < at_rest / eyes.heights(film.target.landmarks).mean() < 1.1


@london.needs_shared
def test_covered_frames_are_listed_and_bridged_and_never_neutral():
    film = reenacted("hand.mp4")
    covered = film.performance.track.covered
    assert covered[20]
    assert not covered[film.neutral]
    assert "covers part of the face" in film.summary
    assert np.array_equal(film[20], film[int(np.argmin(covered))])


@london.needs_shared
def test_a_turned_head_leaves_no_bruise_on_the_nose():
    nose = [scheme.NOSE_MIDDLE, *scheme.NOSE_BASE]
    ours, unguarded = (
        np.percentile(shading(between("frown.mp4", 0, 312, skip=skip), nose, 0), 99)
        for skip in ([], ["shadows", "strain"])
    )
    assert ours < min(18, 0.5 * unguarded)


@london.needs_shared
def test_real_rims_do_not_arrive():
    for frame in (195, 293, 440):
        result = between("glasses.mp4", 0, frame)
        middle = shading(result, [*scheme.LOWER_LIDS, scheme.NOSE_MIDDLE], 0)[8:]
        assert np.percentile(middle, 99) < 10


def test_hair_at_the_edge_does_not_streak_when_the_head_moves():
    face = sample("neutral", 200)
    shifts = (np.float32([[1, 0, 0], [0, 1, down]]) for down in (0, 8, 16, 24))
    frames = [
        cv2.warpAffine(face.image, each, (200, 250), borderMode=cv2.BORDER_REPLICATE)
        for each in shifts
    ]
    whole = sample("target_1", 200)
    image = whole.image[55:].copy()
    image[:15] = np.random.default_rng(0).integers(0, 120, (15, 200, 1))
    target = fet.Face(image, whole.landmarks - [55, 0])
    moved = fet.reenact(frames, target, neutral_frame=0, head_movement=1)[-1]
    assert np.abs(np.diff(moved[:8, 80:120].astype(float), axis=0)).mean() > 10
