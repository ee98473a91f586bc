"""What holds for every method, on every kind of array."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import napari_fet as fet
from napari_fet import pixels
from napari_fet.static.diagnostics import diagnose
from napari_fet.static.settings import METHODS
from tests import london
from tests.faces import distance, sample, scaled, three, with_image

KINDS = {
    "16-bit": lambda image: image.astype(np.uint16) * 257,
    "big-endian": lambda image: (image.astype(np.uint16) * 257).astype(">u2"),
    "float32": lambda image: image.astype(np.float32) / 255,
    "float64 to 255": lambda image: image.astype(np.float64),
    "float16": lambda image: (image / 255).astype(np.float16),
    "int64": lambda image: image.astype(np.int64),
    "alpha": lambda image: np.dstack([image, image[..., 0]]),
    "a view": lambda image: np.asfortranarray(image[::-1])[::-1],
    "grey": pixels.to_grey,
    "one channel": lambda image: pixels.to_grey(image)[..., None],
    "grey with alpha": lambda image: np.dstack([pixels.to_grey(image), image[..., 0]]),
}


def as_grey(image):
    return pixels.to_grey(image).astype(float) * 255 / pixels.white_level(image)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_result_has_the_targets_kind_and_the_same_content(kind, method):
    neutral, smiling, target = three(160)
    image = KINDS[kind](target.image)
    image.flags.writeable = False
    transfer = fet.transfer(neutral, smiling, with_image(target, image), method)
    result, plain = transfer.image, fet.transfer(neutral, smiling, target, method).image
    assert (result.shape, result.dtype) == (image.shape, image.dtype)
    assert distance(as_grey(result), as_grey(plain)).mean() < 0.4
    assert np.array_equal(result[:20], image[:20])
    assert not [each for each in diagnose(transfer) if each.severity > 0.5]
    if pixels.has_alpha(image):
        assert np.array_equal(result[..., -1], image[..., -1])


@pytest.mark.parametrize("kind", KINDS)
def test_a_source_of_any_kind_and_size_gives_the_same_expression(kind):
    neutral, smiling, target = three(320)
    larger = scaled(smiling, 1.7)
    result = fet.transfer(neutral, with_image(larger, KINDS[kind](larger.image)), target).image
    plain = fet.transfer(neutral, smiling, target).image
    assert distance(as_grey(result), as_grey(plain)).mean() < 0.25
    assert distance(as_grey(target.image), as_grey(plain)).mean() > 1


@pytest.mark.parametrize("shape", ["target", "source"])
@pytest.mark.parametrize("method", METHODS)
def test_strength_zero_returns_the_target(method, shape):
    result = fet.transfer(*three(160), method, strength=0, shape=shape)
    target = three(160)[2]
    assert np.array_equal(result.image, target.image)
    assert not np.shares_memory(result.image, target.image)
    np.testing.assert_allclose(result.landmarks, target.landmarks)


@given(
    st.sampled_from(["detail", "warp", "ratio"]),
    st.floats(0, 3),
    st.sampled_from(["neutral", "smiling", "turned"]),
    st.sampled_from(["target_2", "smiling_2", "turned"]),
)
def test_an_unchanged_source_changes_nothing(method, strength, source, target):
    source, target = sample(source, 160), sample(target, 160)
    assert np.array_equal(
        fet.transfer(source, source, target, method, strength).image, target.image
    )


def test_the_mouth_widens_with_strength():
    shapes = [fet.transfer(*three(160), strength=s).landmarks for s in (0, 0.5, 1, 2)]
    widening = np.array([shape[54, 1] - shape[48, 1] for shape in shapes])
    np.testing.assert_allclose(
        (widening - widening[0]) / (widening[2] - widening[0]), [0, 0.5, 1, 2], atol=0.1
    )


@settings(max_examples=150)
@given(
    st.integers(0, 10**6),
    st.sampled_from([0.5, 5, 30, 150]),
    st.sampled_from([1, 4, 68]),
    st.sampled_from(METHODS),
    st.sampled_from(["target", "source"]),
    st.booleans(),
)
def test_any_landmarks_give_a_picture_or_a_refusal(seed, spread, count, method, shape, pile_up):
    random, faces = np.random.default_rng(seed), three(160)
    which, moved = random.integers(3), random.choice(68, count, replace=False)
    points = faces[which].landmarks.copy()
    points[moved] += random.normal(0, spread, (count, 2))
    if pile_up:
        points[random.choice(68, random.integers(60))] = points[moved[0]]
    try:
        faces[which] = faces[which].with_landmarks(points)
        result = fet.transfer(*faces, method, random.uniform(0, 3), shape=shape)
    except fet.FetError:
        return
    diagnose(result)
    assert result.image.shape == faces[2].image.shape
    assert np.isfinite(result.landmarks).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_face_cut_by_the_edge_matches_the_whole_one(method):
    neutral, smiling, target = three(320)
    cut = fet.Face(target.image[120:291, 95:], target.landmarks - [120, 95])
    whole = fet.transfer(neutral, smiling, target, method).image[120:291, 95:]
    assert distance(fet.transfer(neutral, smiling, cut, method).image, whole).mean() < 2.5


def test_a_24_megapixel_picture_changes_only_round_the_face():
    neutral, smiling, target = three()
    image = np.random.default_rng(0).integers(0, 256, (6000, 4000, 3), np.uint8)
    image[3000:3800, 2000:2640] = target.image
    result = fet.transfer(
        neutral, smiling, fet.Face(image, target.landmarks + np.array([3000, 2000]))
    ).image
    assert distance(result[3000:3800, 2000:2640], fet.transfer(*three()).image).mean() < 0.05
    result[3000:3800, 2000:2640] = target.image
    assert np.array_equal(result, image)


def test_a_stray_landmark_in_a_large_picture_is_refused():
    neutral, smiling, target = three(160)
    points = target.landmarks.copy()
    points[5] = 5000, 3500
    with pytest.raises(fet.FetError, match="landmark 5 of the target"):
        fet.transfer(neutral, smiling, fet.Face(np.zeros((6000, 4000), np.uint8), points))


def test_a_picture_with_nan_is_refused():
    neutral, smiling, target = three(160)
    image = target.image / 255
    image[100, 80] = np.nan
    with pytest.raises(fet.FetError, match="NaN"):
        fet.transfer(neutral, smiling, with_image(target, image))


@london.needs_shared
def test_every_london_person_gives_and_takes_a_smile_from_the_files_alone():
    people = london.people()
    for source, target in zip(people, np.roll(people, 7), strict=True):
        views = (source, "neutral_front"), (source, "smiling_front"), (target, "neutral_front")
        faces = [fet.read_face(london.path_of(*view)) for view in views]
        result = fet.transfer(*faces)
        assert 0.02 < distance(result.image[::4, ::4], faces[2].image[::4, ::4]).mean() < 4
