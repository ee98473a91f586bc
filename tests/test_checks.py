"""One person a source and one set of checks, in Python and on the command line."""

from pathlib import Path

import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry import masks
from napari_fet.io.pictures import read_picture
from tests.faces import sample, three, with_image
from tests.sources import write_company, write_sample

GRIN = Path(__file__).parents[2] / "shared/data/faults/grin-only.mp4"
COMMANDS = [
    "transfer {} {} target_1.png -o out.png",
    "extract {} {} -o out.expression",
    "animate {} {} --target target_1.png -o out.tif --frames 2",
    "evaluate transfer {} {} target_1.png",
]
TWO_PEOPLE, NOT_NEUTRAL = "a different person", "Source neutral does not look neutral"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("neutral", "smiling", "target_1", "target_3"):
        write_sample(tmp_path, name)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_says_once_what_is_wrong_with_its_inputs(command, run):
    said = run(*command.format("smiling.png", "target_3.png").split()).output
    assert said.count(TWO_PEOPLE) == said.count(NOT_NEUTRAL) == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_follows_one_of_two_people(command, run, tmp_path):
    pair = list(write_company(tmp_path))
    done = run(*command.format(*(path.name for path in pair)).split())
    assert not done.exit_code
    assert "smiling-of-two.png: 2 faces were found; face 2 is used" in done.output
    assert TWO_PEOPLE not in done.output
    if command.startswith("transfer"):
        wanted = fet.transfer(*fet.read_source(pair), fet.read_face("target_1.png"))
        assert np.array_equal(read_picture("out.png").image, wanted.image)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (fet.transfer, "out.png"),
        (lambda one, other, _: fet.extract_expression(one, other), "out.expression"),
        (lambda one, other, target: fet.animate([one, other], target, 2), "out.tif"),
        (lambda *faces: fet.animate([fet.extract_expression(*faces[:2])], faces[2], 2), "out.tif"),
    ],
)
def test_python_has_the_findings_and_logs_them_on_saving(make, name, caplog):
    assert make(*three(320)).findings == []
    result = make(sample("neutral", 320), sample("target_3", 320), sample("target_1", 320))
    assert result.findings[0].name == "Source expression is somebody else"
    result.save(name)
    assert TWO_PEOPLE in caplog.text


@pytest.mark.skipif(not GRIN.exists(), reason="needs ../shared")
def test_a_clip_with_no_neutral_frame_is_a_finding(run):
    words = "reenact", GRIN, "--target", "target_1.png", "--overwrite", "-o", "a.tif"
    assert "No frame looks neutral" in run(*words).output
    assert NOT_NEUTRAL in run(*words, "--neutral-frame", 0).output


def test_a_dark_open_mouth_is_not_clipping():
    neutral, smiling, target = three(320)
    inside = masks.draw(smiling.image.shape[:2], [smiling.landmarks[scheme.INNER_LIPS]], 2)
    dark = with_image(smiling, smiling.image * (inside == 0)[..., None])
    result = fet.transfer(neutral, dark, target)
    assert np.count_nonzero(result.image.max(axis=2) == 0) > 100
    assert "Clipped pixels" not in [finding.name for finding in result.findings]
