import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay
from skimage import transform

from napari_fet.geometry import mesh
from napari_fet.geometry.alignment import Similarity
from napari_fet.geometry.warp import coordinate_map, resample, warp
from napari_fet.geometry.window import Window
from tests.faces import distance, sample

STILL = Similarity()


def test_one_triangle_follows_the_hand_worked_affine_map():
    # Corners (0, 0), (0, 4), (4, 0) come from (1, 1), (1, 9), (3, 1): row / 2 + 1, 2 column + 1.
    to_points, points = np.array([[0.0, 0], [0, 4], [4, 0]]), np.array([[1.0, 1], [1, 9], [3, 1]])
    where = coordinate_map(points, to_points, np.array([[0, 1, 2]], np.int32), (5, 5), STILL)
    assert where[1, 2].tolist() == [5, 1.5]
    assert where[4, 4].tolist() == [4, 4]


def test_the_warp_agrees_with_scikit_image():
    start, end = (mesh.vertices(sample(name, 320).landmarks) for name in ("target_1", "smiling"))
    image, triangles = sample("target_1", 320).image, Delaunay(end).simplices.astype(np.int32)
    ours = warp(image, start, end, triangles, Window(0, 0, *image.shape[:2]))
    backwards = transform.PiecewiseAffineTransform.from_estimate(end[:, ::-1], start[:, ::-1])
    theirs = transform.warp(image, backwards, order=3, preserve_range=True)
    inside = Delaunay(end).find_simplex(np.moveaxis(np.indices(image.shape[:2]), 0, -1)) >= 0
    assert distance(ours, theirs)[inside].mean() < 0.5
    assert distance(ours, theirs)[inside].max() < 8
    assert distance(image, theirs)[inside].mean() > 3


@given(st.integers(0, 10**6), st.booleans())
def test_triangles_leave_no_cell_between_them(seed, on_whole_pixels):
    inner = np.random.default_rng(seed).uniform(1, 38, (20, 2))
    corners = np.r_[
        [[0, 0], [0, 39], [39, 0], [39, 39]], inner.round() if on_whole_pixels else inner
    ]
    triangles = Delaunay(corners).simplices.astype(np.int32)
    where = coordinate_map(corners + 100, corners, triangles, (40, 40), STILL)
    np.testing.assert_allclose(where, np.dstack(np.indices((40, 40))[::-1]) + 100, atol=1e-3)


@given(st.integers(0, 10**6))
def test_warping_there_and_back_returns_the_picture(seed):
    face = sample("target_1", 320)
    start, whole = mesh.vertices(face.landmarks), Window(0, 0, 400, 320)
    end, triangles = start.copy(), mesh.triangulate(start)
    end[:68] += np.random.default_rng(seed).uniform(-4, 4, 2)
    there = warp(face.image, start, end, triangles, whole, outside=STILL)
    back = warp(there, end, start, triangles, whole, outside=STILL)
    assert distance(back, face.image).mean() < 0.4


@pytest.mark.parametrize("reduction", [1.6, 2, 3.3, 8])
def test_a_shrunken_fine_pattern_turns_grey_and_does_not_alias(reduction):
    chessboard = (np.indices((400, 400)).sum(axis=0) % 2).astype(np.float32)
    assert resample(chessboard, Similarity(reduction, 20 + 20j), (40, 40)).std() < 0.06


@pytest.mark.parametrize("reduction", [1, 1.5, 2, 5.3])
def test_shrinking_keeps_positions(reduction):
    ramp = np.indices((301, 333))[1].astype(np.float32)
    columns = resample(ramp, Similarity(reduction, 31 + 17j), (30, 30))[15]
    np.testing.assert_allclose(columns, 17 + reduction * np.arange(30), atol=0.1 * reduction)
