import shutil

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks.samples import FOLDER


@pytest.fixture
def picture(tmp_path):
    shutil.copy(FOLDER / "turned.pts", tmp_path)
    return shutil.copy(FOLDER / "turned.jpg", tmp_path / "turned.jpg")


def test_the_command_writes_what_python_gives(picture, tmp_path, run):
    mask = np.zeros(read_picture(picture).image.shape[:2], np.uint8)
    mask[450:500, 300:350] = 255
    fet.write_picture(tmp_path / "mask.png", mask)
    flags = ["--occluded", tmp_path / "mask.png", "--figure", tmp_path / "stages.png"]
    assert run("frontalize", picture, "-o", tmp_path / "out.png", *flags).exit_code == 0
    wanted = fet.frontalize(fet.read_face(picture), occluded=mask)
    np.testing.assert_array_equal(read_picture(tmp_path / "out.png").image, wanted.image)
    assert wanted.occlusion.max() > 0.99
    assert (tmp_path / "stages.png").stat().st_size > 10_000


def test_refusals_name_the_file_and_write_nothing(picture, tmp_path, run):
    before, out = picture.read_bytes(), tmp_path / "out.png"
    assert "one of the inputs" in run("frontalize", picture, "-o", picture, "--overwrite").output
    assert (
        "turned.jpg: this is not a model"
        in run("frontalize", picture, "-o", out, "--model", picture).output
    )
    assert "no face 2" in run("frontalize", picture, "-o", out, "--face", 2).output
    assert picture.read_bytes() == before
    assert not out.exists()
