"""`extract`, `apply`, and expressions as keyframes."""

import numpy as np
import pytest
import tifffile

import napari_fet as fet
from napari_fet.io.pictures import read_picture
from napari_fet.static.mixing import parse_expression
from tests.faces import distance, sample
from tests.sources import write_sample


@pytest.fixture(autouse=True)
def _files(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("neutral", "smiling", "keyframe_2", "target_1"):
        write_sample(tmp_path, name)
    for picture, name in (("smiling.png", "broad-smile"), ("keyframe_2.png", "b")):
        assert not run("extract", "neutral.png", picture, "-o", f"{name}.expression").exit_code


def test_extract_and_apply_are_a_transfer_with_its_flags(run, tmp_path):
    flags = ["--strength", "0.8", "--side", "left", "--shading-strength", "1.5"]
    run("transfer", "neutral.png", "smiling.png", "target_1.png", "-o", "whole.png", *flags)
    flags += ["--figure", "f.svg", "--stages", "stages"]
    assert not run(
        "apply", "broad-smile.expression", "target_1.png", "-o", "a.png", *flags
    ).exit_code
    whole, halves = (read_picture(name).image for name in ("whole.png", "a.png"))
    assert distance(whole, halves).max() <= 3 < distance(whole, sample("target_1", 320).image).max()
    assert (tmp_path / "f.svg").is_file()
    assert (tmp_path / "stages/1-landmarks/result-landmarks.npy").is_file()


def test_a_mix_is_what_python_gives_and_is_a_keyframe_too(run):
    text, target = "0.7*broad-smile.expression+b.expression", fet.read_face("target_1.png")
    mix = 0.7 * fet.read_expression("broad-smile.expression") + fet.read_expression("b.expression")
    run("apply", text, "target_1.png", "-o", "mix.png")
    assert np.array_equal(read_picture("mix.png").image, mix.apply(target).image)
    for keyframes in ([text], ["neutral.png", "keyframe_2.png", text]):
        flags = ["--target", "target_1.png", "-o", "a.tif", "--frames", "3", "--overwrite"]
        assert not run("animate", *keyframes, *flags).exit_code
        first, _, last = tifffile.imread("a.tif")
        assert np.array_equal(first, target.image)
        assert distance(last, mix.apply(target).image).max() <= 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("extract neutral.png smiling.png -o b.expression", "exists already"),
        ("extract neutral.png smiling.png -o out.png", "with .expression"),
        ("extract neutral.png smiling.png target_1.png -o out.expression", "NEUTRAL"),
        ("apply b.expression+c-d.expression target_1.png -o out.png", "c-d.expression"),
        ("apply 11*b.expression target_1.png -o out.png", "weight"),
        ("apply b.expression target_1.png -o out.png --method paper", "photographs"),
        ("apply b.expression target_1.png -o target_1.png --overwrite", "one of the inputs"),
        ("animate b.expression b.expression --sources 2 --target target_1.png -o out.tif", "Mix"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(line, cause, run, tmp_path):
    done = run(*line.split())
    assert done.exit_code
    assert cause in done.output
    assert not list(tmp_path.glob("out*"))


def test_one_photograph_is_a_source_and_is_called_an_estimate(run):
    smile = fet.extract_expression(None, fet.read_face("smiling.png"))
    target, frown = fet.read_face("target_1.png"), fet.read_expression("AU4")
    assert "an estimate" in run("extract", "smiling.png", "-o", "lone.expression").output
    for text, wanted, error in (
        ("smiling.png", smile, 0),
        ("0.5*smiling.png + AU4", 0.5 * smile + frown, 0),
        ("lone.expression", smile, 3),
    ):
        said = run("apply", text, "target_1.png", "-o", "a.png", "--overwrite").output
        assert ("an estimate" in said) == ("png" in text)
        assert "taken off" not in said
        assert distance(read_picture("a.png").image, wanted.apply(target).image).max() <= error
    second = run("apply", "smiling.png", "target_1.png", "-o", "b.png", "--source-face", 2)
    assert "there is no face 2" in second.output


@pytest.mark.parametrize("keyframes", ["surprise happiness", "smiling.png", "AU1 smiling.png"])
def test_names_and_lone_photographs_are_keyframes(keyframes, run):
    words, target = keyframes.split(), fet.read_face("target_1.png")
    assert not run(
        "animate", *words, "--target", target.path, "-o", "a.tif", "--frames", 3
    ).exit_code
    assert np.array_equal(
        tifffile.imread("a.tif"),
        np.asarray(fet.animate(list(map(parse_expression, words)), target, 3)),
    )


@pytest.mark.parametrize(
    ("line", "is_said"),
    [
        ("apply surprise smiling.png -o a.png", True),
        ("apply neutral smiling.png -o a.png", True),
        ("animate surprise --target smiling.png -o a.tif --frames 2 --loop", True),
        ("apply surprise smiling.png -o a.png --existing add", False),
        ("apply blink smiling.png -o a.png", False),
    ],
)
def test_a_line_says_that_the_targets_smile_was_taken_off(line, is_said, run):
    assert ("smiling.png: its own expression was taken off" in run(*line.split()).output) == is_said


def test_the_help_lists_the_library(run):
    said = run("apply", "--help").output
    assert all(name in said for name in ("neutral", "surprise", "wink_left", "AU12[L|R]", "AU26"))
