"""From the mesh's vertices to the 68 points, and back."""

from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_fet.geometry.warp import Triangles
from napari_fet.landmarks.detectors import mesh_scheme
from napari_fet.landmarks.detectors.mesh_scheme import SKIN, Vertices, head_axes
from napari_fet.scheme import Points

# The geometry is a protocol buffer whose checksum is known: each vertex is five tagged floats,
# and then each corner of a triangle is a tagged integer of one or two bytes.
_FIRST_CORNER = 8 + SKIN * 5 * 5
_TRIANGLES = 898
_FURTHEST_TURN = 0.7  # that the mapping has seen
_SLACK = 1e-4  # how far a bent mesh may miss a point in order to stay smooth


class Mapping(NamedTuple):
    """Each point is a mean of a few vertices beside it, so it moves as far as they do."""

    weights: NDArray[np.float64]  # (68, SKIN); each row sums to 1
    offsets: NDArray[np.float64]  # (68, 9), along `offset_axes`

    def __call__(self, vertices: Vertices) -> Vertices:
        return self.weights @ vertices[:SKIN] + self.offsets @ offset_axes(vertices)


def offset_axes(vertices: Vertices) -> NDArray[np.float64]:
    """The head's three axes, then those times its turn, and times the turn's square.

    The jaw's points lie on the face's outline, which slides over the cheek as the head turns.
    """
    axes = head_axes(vertices)
    turn = np.clip(mesh_scheme.turn(axes), -_FURTHEST_TURN, _FURTHEST_TURN)
    return np.vstack([axes, turn * axes, turn**2 * axes])


@cache
def mapping() -> Mapping:
    """The mapping that scripts/make_mesh_mapping.py fits."""
    with (files("napari_fet") / "data" / "mesh_mapping.npz").open("rb") as file:
        stored = np.load(file)
        return Mapping(stored["weights"], stored["offsets"])


@lru_cache(maxsize=1)
def triangles(geometry: bytes) -> Triangles:
    """The triangles of the skin. The eyes and the mouth are holes."""
    stream, corners = iter(geometry[_FIRST_CORNER:]), []
    for _ in range(3 * _TRIANGLES):
        _tag, low = next(stream), next(stream)
        corners.append(low if low < 128 else low - 128 + 128 * next(stream))
    every = np.array(corners, np.int32).reshape(-1, 3)
    spans = [np.isin(every, opening).all(axis=1) for opening in mesh_scheme.OPENINGS]
    skin = every[~np.any(spans, axis=0)]
    skin.flags.writeable = False
    return skin


@lru_cache(maxsize=1)
def _spreading(geometry: bytes) -> NDArray[np.float64]:
    """(SKIN, 68): the smoothest shifts of the vertices that shift the points by given amounts.

    Shifts spread along edges, so a lip or a lid does not drag the one that it touches.
    """
    corners, joined = triangles(geometry), np.zeros((SKIN, SKIN))
    joined[corners, np.roll(corners, 1, axis=1)] = 1
    joined = np.maximum(joined, joined.T)
    bending = np.eye(SKIN) - joined / joined.sum(axis=1, keepdims=True)
    weights = mapping().weights
    return np.linalg.solve(_SLACK * bending.T @ bending + weights.T @ weights, weights.T)


def bent(vertices: Points, shifts: Points, geometry: bytes) -> Points:
    """The skin's vertices in the picture, moved so that their 68 points move by `shifts`."""
    return vertices[:SKIN] + _spreading(geometry) @ shifts
