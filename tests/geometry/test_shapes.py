import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry import mesh
from napari_fet.geometry.alignment import Similarity, fit_similarity, mean_shape
from napari_fet.geometry.averaging import shape_free
from tests import london
from tests.faces import distance, lit, sample, scaled


def test_a_quarter_turn_and_a_doubling_are_recovered():
    square = np.array([[0.0, 0], [0, 1], [1, 1], [1, 0]])
    fit = fit_similarity(square, np.array([[5.0, 5], [3, 5], [3, 7], [5, 7]]))
    assert (fit.scale, fit.degrees, fit.shift) == pytest.approx((2, 90, 5 + 5j))


@given(st.floats(0.1, 10), st.floats(-3, 3), st.floats(-500, 500))
def test_the_mean_shape_ignores_where_each_face_was(scale, angle, shift):
    one, other = sample("neutral").landmarks, sample("target_2").landmarks
    moved = Similarity(scale * np.exp(1j * angle), complex(shift, 1))(other)
    np.testing.assert_allclose(mean_shape([one, moved]), mean_shape([one, other]), atol=1e-6)


def edges_of(triangles):
    return {frozenset(pair) for pair in triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()}


@pytest.mark.parametrize("name", ["neutral", "smiling", "target_2", "turned"])
def test_the_mesh_covers_the_forehead_and_keeps_the_outlines(name):
    landmarks = sample(name).landmarks
    points = mesh.vertices(landmarks)
    triangles = mesh.triangulate(points)
    assert set(map(frozenset, scheme.OUTLINE_EDGES.tolist())) <= edges_of(triangles)
    assert set(triangles.ravel()) == set(range(len(points)))
    forehead = landmarks[27] + 0.4 * (landmarks[27] - landmarks[8])
    assert triangles[mesh.triangle_at(points, triangles, forehead)].max() < mesh.PINS[0]
    pins = points[mesh.PINS]
    ring = abs(np.linalg.det(np.stack([pins, np.roll(pins, 1, axis=0)], axis=1)).sum()) / 2
    assert np.abs(mesh.signed_areas(points, triangles)).sum() == pytest.approx(ring, rel=0.01)


def test_a_shape_free_texture_has_its_features_on_the_shape():
    face, shape = sample("target_2"), sample("smiling").landmarks
    marked = face.image.copy()
    row, column = np.rint(face.landmarks[30]).astype(int)
    marked[row - 2 : row + 3, column - 2 : column + 3] = 0, 255, 0
    texture = shape_free(fet.Face(marked, face.landmarks), shape, (800, 640))
    spot = np.argwhere(texture[..., 1] - texture[..., 0] > 0.5).mean(axis=0)
    assert np.linalg.norm(spot - shape[30]) < 1.5


def test_an_average_is_the_mean_of_aligned_faces_of_any_size():
    face = sample("target_1", 320)
    mean = fet.average_faces([face, scaled(lit(face, 0.5), 1.5)])
    assert mean.image.dtype == np.uint8
    assert distance(mean.image, 0.75 * face.image).mean() < 1


def test_the_average_command_makes_a_portrait_with_its_landmarks(run, tmp_path):
    pictures = [london.path_of(person) for person in london.people()[:3]]
    outputs = "-o", tmp_path / "mean.png", "--landmarks", tmp_path / "stored.pts"
    assert run("average", *pictures, *outputs, "--portrait", 320).exit_code == 0
    found = fet.read_face(tmp_path / "mean.png")
    assert found.image.shape == (400, 320, 3)
    assert distance(found.landmarks, fet.read_landmarks(tmp_path / "stored.pts")).mean() < 2


def test_the_stored_triangles_are_a_triangulation_of_the_mean_face():
    vertices = mesh.vertices(scheme.template())
    stored, fresh = mesh.fitting_triangles(vertices), mesh.triangulate(vertices)
    assert len(stored) == len(fresh)
    areas = [mesh.signed_areas(vertices, each).sum() for each in (stored, fresh)]
    assert areas[0] == pytest.approx(areas[1])
    edges = {(a, b) for corners in stored.tolist() for a in corners for b in corners}
    assert edges >= set(map(tuple, scheme.OUTLINE_EDGES.tolist()))
