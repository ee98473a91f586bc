"""`extract`, `apply`, and expressions as keyframes."""

import numpy as np
import pytest
import tifffile

import napari_fet as fet
from napari_fet.io.pictures import read_picture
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
