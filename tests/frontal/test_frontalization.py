import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_fet as fet
from napari_fet import pixels, scheme
from napari_fet.frontal import atlas
from napari_fet.geometry.alignment import Similarity, fit_similarity, mirrored
from napari_fet.geometry.warp import resample
from napari_fet.static.motion.pose import facing
from napari_fet.views.frontal import VIEWS, stage_panels
from tests.faces import distance, sample, scaled, side_lit, with_image


def colour_at(image, position, reach=4):
    row, column = np.rint(position).astype(int)
    return image[row - reach : row + reach, column - reach : column + reach].mean(axis=(0, 1))


def cheek(landmarks, side):
    return landmarks[[2, 31, 41] if side == "left" else [14, 35, 46]].mean(axis=0)


def with_patch(face, position, colour, radius=36):
    centre = tuple(np.rint(position[::-1]).astype(int).tolist())
    mask = cv2.circle(np.zeros(face.image.shape[:2], np.uint8), centre, radius, 1, -1)
    return with_image(face, np.where(mask[..., None], np.uint8(colour), face.image)), mask


def test_a_turned_face_comes_out_frontal_and_the_detector_agrees():
    turned = sample("turned")
    done = fet.frontalize(turned)
    assert abs(facing(turned.landmarks)[1]) > 0.5
    assert abs(facing(done.landmarks)[1]) < 0.05
    (found,) = fet.detect_faces(done.image)
    assert np.linalg.norm(found.landmarks - done.landmarks, axis=1).mean() < 0.02 * done.width
    assert done.steps.shape == (5, 68, 2)
    assert not done.found_occluder


@pytest.mark.parametrize("name", ["neutral", "smiling", "target_2"])
def test_a_frontal_face_is_only_cropped(name):
    face = sample(name)
    done = fet.frontalize(face)
    back = fit_similarity(done.landmarks, face.landmarks)
    np.testing.assert_allclose(back(done.landmarks), face.landmarks, atol=1e-6)
    assert back.scale == pytest.approx(1)
    assert distance(done.image, resample(face.image, back, done.image.shape[:2])).mean() < 0.2


def test_the_mirror_image_gives_nearly_the_mirror_result():
    face = sample("turned")
    flipped = fet.Face(face.image[:, ::-1], mirrored(face.landmarks, face.image.shape[1]))
    one, other = (fet.frontalize(each) for each in (face, flipped))
    twin = cv2.resize(other.image[:, ::-1], one.image.shape[1::-1])
    assert distance(one.image, twin).mean() < 4


def test_a_mark_that_was_seen_stays_sharp():
    face = sample("turned")
    done = fet.frontalize(with_patch(face, cheek(face.landmarks, "right"), (40, 20, 20), 4)[0])
    darkening = fet.frontalize(face).image[..., 0].astype(int) - done.image[..., 0]
    assert darkening[:, darkening.shape[1] // 2 :].max() > 110


def test_light_from_one_side_is_kept():
    def ratio(face):
        done = fet.frontalize(face)
        left, right = (colour_at(done.image, cheek(done.landmarks, s)) for s in ("left", "right"))
        return left.mean() / right.mean()

    assert ratio(sample("turned")) == pytest.approx(1, abs=0.08)
    assert ratio(side_lit(sample("turned"))) < 0.7


def test_a_wink_keeps_the_far_eye():
    face = sample("turned")
    points = face.landmarks.copy()
    points[[43, 44]] += 0.8 * (points[[47, 46]] - points[[43, 44]])
    for landmarks, kept in ((face.landmarks, 0), (points, 1)):
        done = fet.frontalize(face.with_landmarks(landmarks))
        eye = done.landmarks[scheme.LEFT_EYE].mean(axis=0)
        assert colour_at(done.visibility, eye, 2) == pytest.approx(kept, abs=0.05)


@pytest.mark.parametrize("name", ["neutral", "turned"])
def test_an_occluder_is_found_and_filled(name):
    face = sample(name)
    covered, _ = with_patch(face, cheek(face.landmarks, "right"), (50, 80, 180))
    clean, done = fet.frontalize(face), fet.frontalize(covered)
    spot = cheek(done.landmarks, "right")
    assert done.found_occluder
    assert colour_at(done.occlusion, spot) > 0.99
    assert distance(colour_at(done.image, spot), colour_at(clean.image, spot)).max() < 15
    kept = fet.frontalize(covered, find_occluders=False)
    assert colour_at(kept.image, spot).argmax() == 2


def test_a_beard_is_no_occluder():
    face = sample("neutral")
    beard = np.zeros(face.image.shape[:2], np.uint8)
    outline = face.landmarks[[*range(3, 14), 35, 31], ::-1]
    cv2.fillPoly(beard, [outline.astype(np.int32)], 1)
    cv2.fillPoly(beard, [face.landmarks[scheme.OUTER_LIPS, ::-1].astype(np.int32)], 0)
    bearded = with_image(face, np.where(beard[..., None], face.image // 4, face.image))
    assert not fet.frontalize(bearded).found_occluder


def test_what_is_painted_on_the_midline_is_filled_from_the_eigenfaces():
    face = sample("neutral")
    covered, mask = with_patch(face, face.landmarks[30], (0, 255, 0))
    done = fet.frontalize(covered, occluded=mask, find_occluders=False)
    nose = done.landmarks[30]
    assert (
        distance(colour_at(done.image, nose), colour_at(fet.frontalize(face).image, nose)).max()
        < 20
    )
    with pytest.raises(fet.FetError, match="Paint it on this picture"):
        fet.frontalize(face, occluded=mask[1:])


def test_the_papers_texture_is_the_least_squares_fit_of_the_warp():
    done = fet.frontalize(sample("turned"), texture="paper")
    inside, faces = atlas.face_mask() > 0, done.eigenfaces
    basis = faces.modes.reshape(len(faces.modes), -1).T.astype(float)
    weights = np.linalg.lstsq(basis, (done.texture[inside] - faces.mean).ravel())[0]
    wanted = done.texture.copy()
    wanted[inside] = faces.mean + (basis @ weights).reshape(-1, 3)
    well_inside = done.on_portrait(cv2.erode(atlas.face_mask(), np.ones((5, 5)))) == 1
    expected = 255 * done.on_portrait(wanted).clip(0, 1)
    assert distance(done.image, expected)[well_inside].max() < 1.5


KINDS = {
    "grey": pixels.to_grey,
    "one channel": lambda rgb: pixels.to_grey(rgb)[..., None],
    "grey and alpha": lambda rgb: np.dstack([pixels.to_grey(rgb), np.full_like(rgb[..., 0], 200)]),
    "alpha": lambda rgb: np.dstack([rgb, np.full_like(rgb[..., 0], 200)]),
    "16 bits": lambda rgb: rgb.astype(np.uint16) * 257,
    "float": lambda rgb: rgb / 255,
    "int32": lambda rgb: rgb.astype(np.int32),
}


@pytest.mark.parametrize("texture", ["filled", "paper", "warp"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_result_has_the_inputs_channels_and_depth(kind, texture):
    face = sample("turned", 240)
    image = KINDS[kind](face.image)
    done = fet.frontalize(with_image(face, image), texture=texture)
    assert (done.image.dtype, done.image.shape[2:]) == (image.dtype, image.shape[2:])
    grey = pixels.to_uint8(pixels.to_grey(done.image), pixels.white_level(image))
    assert distance(grey, pixels.to_grey(fet.frontalize(face, texture=texture).image)).mean() < 3
    if pixels.has_alpha(image):
        assert np.median(done.image[..., -1]) == 200


def test_small_tilted_and_cut_faces_give_the_same_portrait():
    face = sample("turned")
    whole = cv2.resize(fet.frontalize(face).image, (28, 33), interpolation=cv2.INTER_AREA)
    turn = Similarity(np.exp(0.5j), complex(200, -150))
    tilted = fet.Face(resample(face.image, turn, (800, 640)), turn.inverse(face.landmarks))
    cut = fet.Face(face.image[: int(face.landmarks[8, 0]) - 15], face.landmarks)
    for other in (scaled(face, 0.14), tilted, cut):
        small = cv2.resize(fet.frontalize(other).image, (28, 33), interpolation=cv2.INTER_AREA)
        assert distance(small, whole)[8:28, 6:22].mean() < 4


def test_the_result_changes_gradually_as_the_head_turns():
    front, turned = sample("smiling", 240), sample("turned", 240)
    start = fit_similarity(front.landmarks, turned.landmarks)(front.landmarks)
    shapes = (start + share * (turned.landmarks - start) for share in np.linspace(0, 1, 41))
    steps = np.array([fet.frontalize(turned.with_landmarks(s)).pose.steps[-1] for s in shapes])
    assert np.linalg.norm(np.diff(steps, axis=0), axis=2).mean(axis=1).max() < 0.008


@given(st.integers(0, 2**32 - 1), st.sampled_from([1, 5, 20, 80, 300]), st.integers(1, 68))
def test_any_landmarks_give_a_picture_or_a_refusal(seed, spread, count):
    face, random = sample("turned", 160), np.random.default_rng(seed)
    points = face.landmarks.copy()
    points[random.permutation(68)[:count]] += random.normal(0, spread, (count, 2))
    try:
        done = fet.frontalize(fet.Face(face.image / 255, points))
    except fet.FetError:
        return
    assert np.isfinite(done.image).all()
    assert np.isfinite(done.landmarks).all()


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_picture_stays_blank(level):
    face = sample("turned", 160)
    done = fet.frontalize(with_image(face, np.full_like(face.image, level)), even_shading=False)
    assert distance(done.image, level).mean() < 2


def test_every_view_shows_what_was_computed():
    done = fet.frontalize(sample("turned", 240))
    for view in VIEWS:
        assert stage_panels(done, view)[0].caption == "Input"
    shown = {view.name: view.data for panel in stage_panels(done, step=2) for view in panel.views}
    assert shown["Frontal"] is done.image
    np.testing.assert_array_equal(shown["Displacement"].swapaxes(0, 1), done.steps[1:3])
    assert len(shown["Eigenfaces"]) == len(done.eigenfaces.modes) + 1
