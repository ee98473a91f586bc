"""The library of expressions: its names, its sides, and the mouth that it draws."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import napari_fet as fet
from napari_fet import pixels, scheme
from napari_fet.errors import InputError
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks import samples
from napari_fet.landmarks.samples import sample_face
from napari_fet.static import library
from napari_fet.static.mixing import parse_expression
from napari_fet.static.motion import eyes, lips
from scripts.measure_library import PEOPLE, movements, seen
from tests.detectors import needs_mesh
from tests.london import path_of


@cache
def target():
    return sample_face("target_1")


@cache
def result(text):
    return parse_expression(text).apply(target())


def test_every_name_moves_something_and_every_file_has_a_name():
    for name in library.NAMES:
        ((weight, gesture),) = fet.read_expression(name).parts
        motion = gesture.motion
        assert weight == 1
        assert np.abs(motion.moved - motion.rest).max() > 0.005 or motion.gaze.any(), name
        assert gesture.teeth() or lips.opening(motion.moved) <= 0.02, name
    files = set(library.FOLDER.glob("*.expression"))
    assert files == set(map(library.file_of, library.NAMES))
    assert sum(file.stat().st_size for file in files) < 3e6


def test_a_name_is_read_once_in_any_case():
    assert fet.read_expression("au12l").parts == fet.read_expression("AU12L").parts
    assert fet.read_expression("Surprise").parts == fet.read_expression("surprise").parts


def test_a_plain_name_is_the_librarys_and_a_path_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fet.read_expression("blink").save("fear.expression")
    Path("fear").write_bytes(Path("fear.expression").read_bytes())
    assert fet.read_expression("fear").parts[0][1].teeth()
    for file in ("fear.expression", "./fear", Path("fear")):
        assert not fet.read_expression(file).parts[0][1].teeth()


@pytest.mark.parametrize(
    ("name", "hint"), [("suprise", "surprise"), ("AU17L", "AU17"), ("", "Try")]
)
def test_an_unknown_name_is_refused_with_the_nearest(name, hint):
    with pytest.raises(InputError, match=f"no expression.*{hint}"):
        fet.read_expression(name)


def test_sides_are_the_pictures():
    left = scheme.template()[:, 1] < 0.49
    for name in (name for name, unit in library.ACTION_UNITS.items() if unit.has_sides):
        for side, moving in zip(library.SIDES, (left, left[scheme.MIRRORED]), strict=True):
            motion = fet.read_expression(name + side).parts[0][1].motion
            steps = np.abs(motion.moved - motion.rest).sum(axis=1)
            assert steps[moving].sum() > 1.3 * steps[scheme.MIRRORED][moving].sum(), name + side
    assert (result("look_left").aligned.gaze[:, 1] < -0.1).all()


@pytest.mark.parametrize(
    ("name", "shut"), [("blink", [1, 1]), ("wink", [1, 0]), ("wink_right", [0, 1])]
)
def test_lids_shut(name, shut):
    openness = eyes.openness(target().landmarks, result(name).landmarks)
    assert (openness < 0.02).tolist() == shut
    assert (openness > 0.8).tolist() == [not each for each in shut]


def teeth_rows(transfer):
    """The rows in which a front tooth shows."""
    top, bottom = transfer.landmarks[[scheme.UPPER_LIP_INSIDE, scheme.LOWER_LIP_INSIDE]].astype(int)
    column = transfer.image[top[0] : bottom[0], top[1] + 10].astype(int)
    return top[0] + np.flatnonzero((column[:, 1] > 110) & (column[:, 0] - column[:, 1] < 25))


def test_the_upper_teeth_stay_put_as_the_jaw_drops():
    edges = []
    for mix in ("AU10+0.6*AU26", "AU10+AU26", "AU10+AU27"):
        rows = teeth_rows(result(mix))
        upper = np.split(rows, np.flatnonzero(np.diff(rows) > 2) + 1)[0]
        assert len(upper) > 8
        edges.append(upper[-1])
    assert np.ptp(edges) <= 1


def test_a_saved_mix_gives_the_same_picture(tmp_path):
    mix = "0.7*fear+AU4"
    parse_expression(mix).save(tmp_path / "mix.expression")
    again = fet.read_expression(tmp_path / "mix.expression").apply(target())
    assert again.mouth is not None
    np.testing.assert_array_equal(again.image, result(mix).image)


@pytest.mark.parametrize(
    "convert",
    [
        pixels.to_grey,
        lambda image: pixels.to_grey(image)[..., None],
        lambda image: image.astype(np.uint16) * 257,
        lambda image: np.dstack([image / 255, np.ones(image.shape[:2])]),
    ],
)
def test_a_mouth_is_drawn_alike_at_any_depth_and_in_grey(convert):
    face = fet.Face(convert(target().image), target().landmarks)
    made = fet.read_expression("surprise").apply(face)
    grey = pixels.to_grey(made.image).squeeze() / face.white
    wanted = pixels.to_grey(result("surprise").image) / 255
    assert np.abs(grey - wanted)[made.mouth.window.slices].max() < 0.06


def test_animate_takes_names_and_mixes():
    frames = fet.animate(["surprise", "0.7*fear+AU4"], target(), frames=3, easing="none")
    np.testing.assert_array_equal(frames[0], target().image)
    np.testing.assert_allclose(frames[1], result("surprise").image, atol=1)
    np.testing.assert_allclose(frames[2], result("0.7*fear+AU4").image, atol=1)


@needs_mesh
@pytest.mark.parametrize("person", [PEOPLE[0], PEOPLE[-1]])
def test_the_mesh_sees_each_emotions_units_move(person):
    face = seen(read_picture(path_of(person)).image)
    for name in library.EMOTIONS:
        _, moved = movements(face, name, 1)
        assert min(moved.values()) > 0.4, (name, moved)


@pytest.mark.parametrize(("name", "file"), samples.EMOTIONS.items())
def test_each_emotion_has_a_source_pair_for_the_paper(name, file):
    made = fet.transfer(sample_face("neutral"), sample_face(file), target(), method="paper")
    misses = {e: np.linalg.norm(made.landmarks - result(e).landmarks) for e in library.EMOTIONS}
    assert min(misses, key=misses.get) == name


def test_the_docs_give_each_emotions_units_and_every_unit():
    page = (Path(__file__).parents[2] / "docs" / "library.md").read_text("utf-8")
    for name, units in library.EMOTIONS.items():
        mix = " + ".join(f"{weight:g} {unit}".removeprefix("1 ") for unit, weight in units.items())
        assert f"| `{name}` | {mix} |" in page
    assert all(f"| `{name}` |" in page for name in library.ACTION_UNITS)
