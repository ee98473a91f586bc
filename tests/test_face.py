import subprocess
import sys

import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry.alignment import mirrored

PICTURE = np.zeros((200, 200), np.uint8)
POINTS = scheme.template() * 100 + 40


@pytest.mark.parametrize(
    ("landmarks", "cause"),
    [
        (POINTS[:67], "shape"),
        (np.where(np.arange(68)[:, None] == 5, np.nan, POINTS), "landmark 5 is NaN"),
        (np.c_[np.arange(68), 2 * np.arange(68)], "one line"),
        (np.full((68, 2), 7), "one line"),
        (POINTS / 200, "0 to 1"),
        (POINTS + 5000, "far outside"),
        ("nonsense", "pairs of numbers"),
    ],
)
def test_unusable_landmarks_are_refused_with_the_cause(landmarks, cause):
    with pytest.raises(fet.FetError, match=cause):
        fet.Face(PICTURE, landmarks)


@pytest.mark.parametrize("image", [np.zeros(9), np.zeros((200, 200, 5)), np.zeros((0, 4)), "a.jpg"])
def test_what_is_no_picture_is_refused(image):
    with pytest.raises(fet.FetError, match="a picture must be"):
        fet.Face(image, POINTS)


def test_an_array_over_the_pixel_limit_is_refused():
    with pytest.raises(fet.FetError, match="100 megapixels"):
        fet.Face(np.broadcast_to(np.uint8(0), (10_001, 10_000)), POINTS)


def test_a_face_keeps_its_own_copy_of_the_landmarks():
    points = POINTS.copy()
    face = fet.Face(PICTURE, points)
    points[0] = 0
    assert np.array_equal(face.landmarks, POINTS)


def test_the_template_is_its_own_mirror_image():
    np.testing.assert_allclose(mirrored(scheme.template(), width=2), scheme.template(), atol=2e-4)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import napari_fet as f; [getattr(f, n) for n in f.__all__]", {"napari", "qtpy", "PyQt6"}),
        (
            "from napari_fet.cli.main import main; main(['--help'], standalone_mode=False)",
            {"numpy"},
        ),
    ],
)
def test_nothing_heavy_is_imported_without_need(code, unwanted):
    line = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    imported = subprocess.run(line, capture_output=True, text=True, check=True).stdout.split()
    assert "napari_fet" in imported
    assert not unwanted & set(imported)
