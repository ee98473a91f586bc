import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

import napari_fet as fet
from napari_fet import pixels, scheme
from napari_fet.dynamic.lazy import LazyStack, ReadAhead
from napari_fet.geometry.window import Window
from napari_fet.landmarks.samples import sample_face
from napari_fet.static.settings import METHODS
from tests.clips import difference, keyframes, small


@pytest.fixture(scope="module")
def target():
    return small("target_1")


def pair(suffix="", width=256):
    return [small(f"neutral{suffix}", width), small(f"smiling{suffix}", width)]


def teeth(image, landmarks):
    rows, columns = np.rint(landmarks[[61, 62, 63, 65, 66, 67]].mean(axis=0)).astype(int)
    return image[rows - 1 : rows + 2, columns - 12 : columns + 13].astype(float)


@pytest.mark.parametrize("method", METHODS)
def test_the_first_frame_is_the_target(target, method):
    animation = fet.animate(keyframes(), target, frames=7, method=method)
    assert len(animation) == 7
    np.testing.assert_array_equal(animation[0], target.image)
    np.testing.assert_allclose(animation.landmarks[0], target.landmarks)
    np.testing.assert_array_equal(animation.landmarks[4], animation.transfer(4).landmarks)
    assert difference(animation[-1], target.image) > 0.5


def test_the_model_returns_its_aligned_keyframes(target):
    model = fet.animate(keyframes(), target).model
    for index, moment in enumerate(model.times):
        np.testing.assert_array_equal(
            model.texture(moment).image, model.keyframes.skin.images[index, 0]
        )
        np.testing.assert_allclose(model.trajectory(moment), model.keyframes.shapes[index, 0])


def test_the_last_frame_is_the_static_transfer(target):
    last, static = fet.animate(pair(), target, frames=2).transfer(1), fet.transfer(*pair(), target)
    np.testing.assert_allclose(last.landmarks, static.landmarks, atol=0.3)
    assert difference(last.image, static.image) < 0.25 * difference(target.image, static.image)


def test_the_sample_raises_its_brows_before_it_smiles(target):
    points = fet.animate(keyframes(), target, frames=31, easing="none").landmarks
    brows, mouth = -points[:, 19, 0], points[:, 54, 1] - points[:, 48, 1]
    assert brows.argmax() == 10
    assert brows[10] - brows[0] > 4
    assert mouth[10] - mouth[0] < 0.2 * (mouth[-1] - mouth[0])


def test_shapes_never_overshoot_their_keyframes(target):
    model = fet.animate(keyframes(), target).model
    shapes, between = model.keyframes.shapes[:, 0], model.trajectory(np.linspace(0, 3, 91))
    assert (between <= shapes.max(axis=0) + 1e-9).all()
    assert (between >= shapes.min(axis=0) - 1e-9).all()


def test_no_frame_pops(target):
    frames = np.asarray(fet.animate(pair(), target, frames=40, easing="none"), float)
    steps = np.abs(np.diff(frames, axis=0)).mean(axis=(1, 2, 3))
    assert steps.max() < 2 * np.median(steps)


def test_teeth_are_whole_while_the_mouth_opens():
    animation = fet.animate(pair(width=640), sample_face("target_1"), frames=3, easing="none")
    half, full = (teeth(animation[i], animation.landmarks[i])[..., 1].mean() for i in (1, 2))
    assert half > 0.85 * full


def test_teeth_are_as_sharp_as_in_a_static_transfer():
    source, target = pair(width=640), sample_face("target_1")
    animation, static = fet.animate(source, target, frames=2), fet.transfer(*source, target)
    mouth = Window.around(static.landmarks[scheme.INNER_LIPS]).slices
    ours, theirs = (
        np.abs(np.diff(i[mouth].astype(float), 2, 1)).mean() for i in (animation[1], static.image)
    )
    assert ours > 0.9 * theirs


def test_identity_chooses_or_mixes_the_manner(target):
    def smile(sources, identity=None):
        return fet.animate(sources, target, frames=2, identity=identity).transfer(1)

    both = [pair(), pair("_2")]
    first, second, mix = smile(both, 1), smile(both, [0, 5]), smile(both)
    for chosen, alone in ((first, smile(pair())), (second, smile(pair("_2")))):
        np.testing.assert_allclose(chosen.landmarks, alone.landmarks, atol=1e-6)
        assert difference(chosen.image, alone.image) < 0.3 * difference(first.image, second.image)
    np.testing.assert_allclose(mix.landmarks, (first.landmarks + second.landmarks) / 2, atol=0.5)


def test_times_place_the_keyframes(target):
    early = fet.animate(keyframes(), target, frames=11, easing="none", times=[0, 1, 8, 10])
    even = fet.animate(keyframes(), target, frames=4, easing="none")
    np.testing.assert_allclose(early.landmarks[[0, 1, 8, 10]], even.landmarks, atol=1e-6)


@pytest.mark.parametrize("kind", ["grey", "alpha", "deep", "float"])
def test_frames_are_of_the_targets_kind_whatever_the_keyframes_are(target, kind):
    image = {
        "grey": pixels.to_grey(target.image),
        "alpha": np.dstack([target.image, target.image[..., 0]]),
        "deep": target.image * np.uint16(257),
        "float": target.image / 255,
    }[kind]
    image.flags.writeable = False
    neutral, smiling = small("neutral", 200), small("smiling")
    source = [neutral, fet.Face(pixels.to_grey(smiling.image) / 255, smiling.landmarks)]
    animation = fet.animate(source, fet.Face(image, target.landmarks), frames=3)
    assert (animation[2].shape, animation[2].dtype) == (image.shape, image.dtype)
    np.testing.assert_allclose(animation[0], image, atol=1e-5)


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([2, 10, 40]))
def test_any_landmarks_give_a_picture_or_a_refusal(seed, spread):
    random, target = np.random.default_rng(seed), small("target_1")
    faces = [
        face.with_landmarks(face.landmarks + random.normal(0, spread, (68, 2))) for face in pair()
    ]
    try:
        animation = fet.animate(faces, target, frames=3)
        assert animation[1].shape == target.image.shape
        assert np.isfinite(animation.source(1).image).all()
    except fet.FetError as refusal:
        assert "landmark" in str(refusal)  # noqa: PT017


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"keyframes": []}, "two keyframes or more"),
        ({"keyframes": ["a.jpg", "b.jpg"]}, "must be Faces"),
        ({"keyframes": [pair(), keyframes()]}, "the same number"),
        ({"target": "t.jpg"}, "must be a Face"),
        ({"frames": 1}, "frames must be"),
        ({"identity": 2}, "identity must be"),
        ({"times": [1, 1]}, "rising numbers"),
        ({"strenght": 1}, "Did you mean 'strength'"),
    ],
)
def test_refusals(target, arguments, message):
    with pytest.raises(fet.FetError, match=message):
        fet.animate(**{"keyframes": pair(), "target": target} | arguments)


def test_it_indexes_as_an_array_does_and_computes_only_what_is_asked():
    whole, asked = np.arange(5 * 4 * 3).reshape(5, 4, 3), []
    stack = LazyStack(lambda index: asked.append(index) or whole[index], whole.shape, whole.dtype)
    assert stack[-1, 2].tolist() == whole[-1, 2].tolist()
    assert asked == [4]
    for key in (np.s_[1:4], np.s_[::-2, 1:, 0], np.s_[..., 1], [3, 0], np.s_[2:2]):
        np.testing.assert_array_equal(stack[key], whole[key])
    with pytest.raises(IndexError):
        stack[5]


def test_frames_are_started_ahead_and_computed_once():
    started, calls = threading.Event(), []

    def compute(index):
        calls.append(index)
        if index == 2:
            started.set()
        return index

    ahead = ReadAhead(6, 2)
    assert ahead.get(0, compute) == 0
    assert started.wait(10)
    assert [ahead.get(index, compute) for index in (1, 1, 2, 3, 4, 5)] == [1, 1, 2, 3, 4, 5]
    assert sorted(calls) == list(range(6))


def test_two_readers_in_different_places_both_get_their_frames():
    def compute(index):
        time.sleep(0.001)
        return index

    ahead, ways = ReadAhead(200, 4), [range(100), range(199, 0, -2)] * 2
    with ThreadPoolExecutor(4) as pool:
        read = pool.map(lambda way: [ahead.get(index, compute) for index in way], ways)
    assert list(read) == [list(way) for way in ways]


def test_the_command_writes_what_python_gives(run, tmp_path, target):
    faces = [*pair(), *pair("_2"), target]
    paths = [tmp_path / f"{number}.png" for number in range(5)]
    for path, face in zip(paths, faces, strict=True):
        fet.write_picture(path, face.image)
        fet.write_landmarks(path.with_suffix(".ljson"), face.landmarks)
    words = ["animate", *paths[:4], "--target", paths[4], "-o", tmp_path / "out.tif", "--frames", 3]
    assert run(*words, "--sources", 2, "--identity", 2, "--loop").exit_code == 0
    expected = fet.animate([faces[:2], faces[2:4]], target, 3, identity=2, loop=True)
    assert difference(tifffile.imread(tmp_path / "out.tif"), np.asarray(expected)) < 0.01
    assert "exists already" in run(*words).output
    assert "do not divide" in run(*words, "--overwrite", "--sources", 3).output


def test_a_narrow_mouth_keeps_its_sharper_crop():
    keyframes = []
    for name in ("neutral", "smiling"):
        face = sample_face(name)
        points = face.landmarks.copy()
        points[48:, 1] = 320 + 0.5 * (points[48:, 1] - 320)
        keyframes.append(face.with_landmarks(points))
    animation = fet.animate(keyframes, sample_face("target_1"), frames=2)
    assert animation.transfer(1).aligned.photographs.mouth is not None
    assert animation.transfer(1).mouth is not None
