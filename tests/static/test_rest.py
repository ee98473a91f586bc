"""A target that already has an expression, and a source with no neutral picture."""

import logging
from functools import cache

import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.io.pictures import read_picture
from napari_fet.static.motion.lips import mouth_width, opening
from tests import london
from tests.faces import acting, distance, mouth_colour, sample, shut_eyes, three

NEUTRAL = fet.read_expression("neutral")


@cache
def smile():
    return fet.extract_expression(*three()[:2])


@cache
def blink():
    return fet.extract_expression(sample("neutral"), acting(sample("neutral"), shut_eyes))


@pytest.mark.parametrize("name", ["smiling", "turned"])
def test_neutral_takes_a_smile_off_and_hides_the_teeth(name):
    target = sample(name)
    result = NEUTRAL.apply(target)
    assert result.taken_off == 1
    assert opening(result.landmarks) < 0.005
    assert mouth_width(result.landmarks) < 0.92 * mouth_width(target.landmarks)
    before, after = (mouth_colour(each.image, each.landmarks)[1] for each in (target, result))
    assert after < 0.65 * before
    assert np.array_equal(result.image, result.rest.image)
    assert result.aligned.faces["target"] is target


@pytest.mark.parametrize("name", ["neutral", "target_1", "target_2", "target_3", "target_4"])
def test_a_target_at_rest_is_not_touched(name):
    target = sample(name, 320)
    assert np.array_equal(NEUTRAL.apply(target).image, target.image)
    assert smile().apply(target).rest is None


@london.needs_shared
def test_a_faint_smile_is_kept():
    target = fet.detect_faces(read_picture(london.DATA / "faults" / "painting.jpg").image)[0]
    assert smile().apply(target).rest is None
    assert np.array_equal(NEUTRAL.apply(target).image, target.image)


def test_a_smile_replaces_a_smile_unless_it_is_to_add():
    on_rest, replaced = (smile().apply(sample(name)) for name in ("neutral", "smiling"))
    added = smile().apply(sample("smiling"), existing="add")
    assert opening(replaced.landmarks) == pytest.approx(opening(on_rest.landmarks), abs=0.03)
    assert opening(added.landmarks) > opening(on_rest.landmarks) + 0.06
    assert not replaced.findings
    assert "Target is not neutral" in [each.name for each in added.findings]
    changed = np.argwhere(distance(replaced.image, sample("smiling").image).max(axis=2))
    assert all(map(replaced.aligned.window.cell_at, (changed.min(axis=0), changed.max(axis=0))))


def test_a_blink_alone_leaves_a_smile_and_so_do_other_methods():
    target = sample("smiling", 320)
    assert blink().apply(target).rest is None
    assert smile().apply(target, method="warp").rest is None
    assert (blink() + NEUTRAL).apply(target).taken_off == 1


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ({"strength": 0}, 0),
        ({"strength": 0.4}, 0.4),
        ({"strength": 2}, 1),
        ({"take_off": 0.3}, 0.3),
    ],
)
def test_how_much_is_taken_off_follows_the_strength(settings, share):
    assert smile().apply(sample("smiling", 200), **settings).taken_off == pytest.approx(share)


def test_regions_a_side_and_a_limit_bound_what_is_taken_off():
    target = sample("smiling", 320)
    steps = NEUTRAL.apply(target, side="left").landmarks - target.landmarks
    assert np.abs(steps[scheme.LEFT_MOUTH_CORNER]).max() > 3
    assert np.abs(steps[scheme.RIGHT_MOUTH_CORNER]).max() < 0.3
    lips = scheme.GROUPS["lips"]
    np.testing.assert_allclose(
        smile().apply(target, regions=["eyes"]).landmarks[lips], target.landmarks[lips]
    )
    limit = np.zeros(target.image.shape[:2])
    limit[:, :150] = 1
    limited = smile().apply(target, limit=limit).image
    assert np.array_equal(limited[:, 150:], target.image[:, 150:])


def test_a_stored_mix_with_neutral_still_takes_a_smile_off(tmp_path):
    (NEUTRAL + blink()).save(tmp_path / "a.expression")
    assert (
        fet.read_expression(tmp_path / "a.expression").apply(sample("smiling", 200)).taken_off == 1
    )


@pytest.mark.parametrize("keyframes", [lambda: three(200)[:2], lambda: [NEUTRAL, smile()]])
def test_an_animation_eases_the_targets_smile_off(keyframes):
    target = sample("smiling_2", 200)
    film = fet.animate(keyframes(), target, frames=5, easing="none")
    assert np.array_equal(film[0], target.image)
    assert [film.transfer(index).taken_off for index in range(5)] == pytest.approx(
        [0, 0.25, 0.5, 0.75, 1]
    )
    np.testing.assert_allclose(film.landmarks[2], film.transfer(2).landmarks, atol=1e-6)


def given_clip(tmp_path, *names):
    faces = [sample(name, 200) for name in names]
    fet.write_landmarks(tmp_path / "clip.ljson", np.array([face.landmarks for face in faces]))
    return {"video_path": [face.image for face in faces], "landmarks": tmp_path / "clip.ljson"}


def test_a_reenactment_starts_from_rest(tmp_path):
    film = fet.reenact(target=sample("smiling", 200), **given_clip(tmp_path, "neutral", "smiling"))
    assert opening(film.landmarks[0]) < 0.005
    assert opening(film.landmarks[1]) == pytest.approx(
        opening(sample("smiling").landmarks), rel=0.2
    )


@pytest.mark.parametrize("keyframes", [None, [0, 1]])
def test_a_clip_that_never_rests_still_smiles_and_says_so(tmp_path, keyframes):
    clip, target = given_clip(tmp_path, "smiling", "smiling"), sample("target_1", 200)
    film = fet.reenact(target=target, keyframes=keyframes, **clip)
    assert opening(film.transfer(0).landmarks) > 0.1
    assert "estimate" in film.summary
    assert np.array_equal(fet.reenact(target=target, neutral_frame=0, **clip)[0], target.image)


def test_a_lone_picture_gives_its_smile_and_says_so(caplog, tmp_path):
    target = sample("target_2")
    with caplog.at_level(logging.INFO, "napari_fet"):
        lone = fet.extract_expression(None, sample("smiling"))
    assert "estimate" in caplog.text
    assert not smile().notes
    steps, wanted = (
        (each.apply(target).landmarks - target.landmarks)[scheme.GROUPS["lips"]]
        for each in (lone, smile())
    )
    assert np.linalg.norm(steps - wanted) < 0.5 * np.linalg.norm(wanted)
    assert lone.apply(target).mouth is not None
    lone.save(tmp_path / "lone.expression")
    again = fet.read_expression(tmp_path / "lone.expression")
    assert distance(again.apply(target).image, lone.apply(target).image).max() <= 3


@london.needs_shared
def test_a_real_grin_opens_a_smiling_mouth_as_it_does_a_resting_one():
    clip = fet.reenact(london.DATA / "faults" / "grin.mp4", sample("neutral", 200))
    widest = int(np.argmax([opening(points) for points in clip.landmarks]))
    on_smile = clip.expression(widest).apply(sample("smiling", 200))
    assert opening(on_smile.landmarks) == pytest.approx(opening(clip.landmarks[widest]), rel=0.15)
