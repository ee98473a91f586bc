"""The default method: what must arrive, and what must not."""

from itertools import pairwise

import cv2
import numpy as np
import pytest

import napari_fet as fet
from napari_fet import pixels
from napari_fet.evaluation.scores import TONE, score_transfer
from napari_fet.static.bands import band_names
from tests.faces import (
    acting,
    distance,
    knit_brows,
    lit,
    mouth_colour,
    raise_brows,
    sample,
    side_lit,
    three,
    with_image,
)


def shaded(face, draw, depth=0.3):
    ink = np.zeros(face.image.shape[:2], np.float32)
    draw(ink, *np.rint(face.landmarks[27]).astype(int).tolist())
    return lit(face, 1 - depth * cv2.GaussianBlur(ink, (0, 0), 1.2)[..., None])


def forehead_lines(ink, row, column):
    for rise in (65, 85, 105):
        cv2.line(ink, (column - 70, row - rise), (column + 70, row - rise), 1, 3)


def furrows(ink, row, column):
    for side in (-9, 9):
        cv2.line(ink, (column + side, row - 60), (column + side, row - 15), 1, 3)


def brightness_change(image, original):
    return np.log(pixels.to_grey(image) + 1.0) - np.log(pixels.to_grey(original) + 1.0)


@pytest.mark.parametrize("target", ["target_1", "target_2"])
@pytest.mark.parametrize(("draw", "act"), [(forehead_lines, raise_brows), (furrows, knit_brows)])
def test_planted_creases_arrive_on_any_skin_where_it_was_pressed(draw, act, target):
    source, target = sample("neutral"), sample(target)
    unexplained = fet.transfer(source, shaded(source, draw), target)
    assert distance(unexplained.image, target.image).max() <= 1
    result = fet.transfer(source, shaded(acting(source, act), draw), target)
    window = result.aligned.face_window
    wanted = brightness_change(
        *(result.aligned.warped(r, window) for r in ("expression", "neutral"))
    )
    warped = result.warped_target[window.inside(result.aligned.window).slices]
    arrived = brightness_change(result.image[window.slices], warped)
    assert 0.5 < arrived[wanted < -0.15].mean() / wanted[wanted < -0.15].mean() < 1.3


def speckled(face, slip):
    """A beard of short hairs on the chin, and freckles on the cheeks, a little out of register."""
    random, ink = np.random.default_rng(1), np.zeros(face.image.shape[:2], np.float32)
    for centre, spread, count in (
        (face.landmarks[[8, 57]].mean(axis=0), (22, 55), 900),
        (face.landmarks[[2, 31]].mean(axis=0), (22, 22), 30),
    ):
        for row, column in (centre + slip + random.uniform(-1, 1, (count, 2)) * spread).astype(int):
            cv2.circle(ink, (int(column), int(row)), 1, 1, -1)
    return lit(face, 1 - 0.5 * cv2.GaussianBlur(ink, (0, 0), 0.7)[..., None])


def test_a_beard_and_freckles_out_of_register_do_not_arrive():
    source, _, target = three()
    pair = speckled(source, 0), speckled(source, 2)
    # With no motion, the strain step alone would drop everything.
    results = (fet.transfer(*pair, target, m, skip=["strain"]) for m in ("detail", "ratio"))
    ours, ratio = (distance(each.image, target.image) for each in results)
    assert np.square(ours).sum() < 0.03 * np.square(ratio).sum()


def test_the_targets_mole_and_eye_colour_stay():
    neutral, smiling, target = three()
    image = target.image.copy()
    mole, eye = (
        np.rint(target.landmarks[n].mean(axis=0)).astype(int) for n in ([1, 41], [37, 38, 40, 41])
    )
    cv2.circle(image, mole[::-1].tolist(), 4, (40, 20, 20), -1)
    cv2.circle(image, eye[::-1].tolist(), 5, (20, 160, 40), -1)
    result = fet.transfer(neutral, smiling, with_image(target, image)).image
    for (row, column), colour in ((mole, (40, 20, 20)), (eye, (20, 160, 40))):
        near = result[row - 12 : row + 13, column - 12 : column + 13]
        assert np.count_nonzero(distance(near, colour).max(axis=2) < 10) > 25


def test_no_crease_is_drawn_on_the_targets_fringe():
    source, _, target = three()
    image, eye_level = target.image.copy(), round(target.landmarks[27, 0])
    image[: eye_level - 45] = 70, 50, 40
    result = fet.transfer(
        source, shaded(source, forehead_lines), with_image(target, image), skip=["strain"]
    ).image
    assert distance(result, image)[: eye_level - 50].max() <= 1


@pytest.mark.parametrize("lit_pictures", [(0, 1), (1,), (2,)])
def test_side_light_neither_arrives_nor_leaves(lit_pictures):
    faces = [side_lit(face) if n in lit_pictures else face for n, face in enumerate(three())]
    result = fet.transfer(*faces)
    change = brightness_change(result.image[result.aligned.window.slices], result.warped_target)
    halves = np.array_split(change, 2, axis=1)
    assert abs(halves[0].mean() - halves[1].mean()) < 0.02
    assert score_transfer(result)[TONE] < 0.8


def teeth(*faces, **settings):
    result = fet.transfer(*faces, **settings)
    return mouth_colour(result.image, result.landmarks)


@pytest.mark.parametrize("target", ["target_1", "target_2"])
def test_an_opened_mouth_has_the_sources_teeth_whatever_the_skin(target):
    neutral, smiling, _ = three()
    wanted = mouth_colour(smiling.image, smiling.landmarks)
    assert distance(teeth(neutral, smiling, sample(target)), wanted).max() < 16
    assert distance(teeth(neutral, smiling, sample(target), mouth="target"), wanted).max() > 50


@pytest.mark.parametrize("gain", [0.4, np.array([0.6, 0.5, 0.35])])
def test_teeth_follow_the_targets_exposure_and_colour_cast(gain):
    neutral, smiling, target = three()
    np.testing.assert_allclose(
        teeth(neutral, smiling, lit(target, gain)), gain * teeth(*three()), rtol=0.2
    )


def test_teeth_ignore_the_sources_exposure():
    neutral, smiling, target = three()
    for faces in ((lit(neutral, 0.5), lit(smiling, 0.5)), (neutral, lit(smiling, 0.5))):
        np.testing.assert_allclose(teeth(*faces, target), teeth(*three()), rtol=0.2)


def test_a_closed_smile_shows_no_teeth_and_an_open_one_shows_them_gradually():
    assert fet.transfer(sample("neutral_2"), sample("smiling_2"), sample("target_1")).mouth is None
    images = [fet.transfer(*three(320), strength=s).image for s in np.linspace(0, 0.6, 31)]
    steps = [distance(a, b).sum() for a, b in pairwise(images)]
    assert max(steps) < 2 * np.median(steps)


def changed_near(result, landmark):
    target = result.aligned.faces["target"]
    row, column = np.rint(target.landmarks[landmark]).astype(int)
    return distance(result.image, target.image)[row - 8 : row + 8, column - 8 : column + 8].mean()


@pytest.mark.parametrize("method", ["detail", "paper"])
@pytest.mark.parametrize(
    ("settings", "changes", "stays"),
    [({"regions": ["mouth"]}, 54, 19), ({"regions": ["eyes"]}, 41, 57), ({"side": "left"}, 48, 45)],
)
def test_a_region_can_be_transferred_alone(settings, changes, stays, method):
    result = fet.transfer(*three(), method, **settings)
    assert changed_near(result, stays) < 0.3 < 2 < changed_near(result, changes)


def test_nothing_changes_outside_a_painted_limit():
    target = three()[2]
    limit = np.zeros(target.image.shape[:2], np.uint8)
    limit[round(target.landmarks[30, 0]) :] = 3
    result = fet.transfer(*three(), limit=limit)
    assert np.array_equal(result.image[limit == 0], target.image[limit == 0])
    assert changed_near(result, 54) > 10
    with pytest.raises(fet.FetError, match="limit has shape"):
        fet.transfer(*three(), limit=limit[1:])


def test_the_bands_shown_are_the_ones_that_made_the_result():
    result = fet.transfer(*three())
    blend = result.blend
    np.testing.assert_allclose(
        blend.expression_bands["vertical2"] - blend.neutral_bands["vertical2"],
        blend.differences["vertical2"],
        atol=1e-4,
    )
    blended = blend.transform.reconstruct(blend.blended, blend.window.shape)
    np.testing.assert_allclose(
        np.exp(np.minimum((blended - blend.target) * blend.mask, blend.ceiling)),
        blend.gain,
        atol=1e-4,
    )
    assert np.ptp(blend.gain) > 0.2
    assert (fet.transfer(*three(), gains=dict.fromkeys(band_names(7), 0)).blend.gain == 1).all()
