"""How a head looks with its shape taken out: its upper face, hair, light and turn."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.face import Face
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.alignment import head_frame
from napari_fet.geometry.warp import Triangles, coordinate_map, warp
from napari_fet.geometry.window import Window
from napari_fet.pixels import Plane
from napari_fet.scheme import Points

GRID = Window(0, 0, 70, 72)
"""From the top of the head to the mouth."""

_CELLS = 48  # across the face
_CORNER = np.array([-0.75, -0.25])  # of the grid, in the template's units
_STRIDE = 3  # cells between the places that are described
_ANGLES = np.linspace(0, 2 * np.pi, 8, endpoint=False)
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
_DARK = 0.06  # of the face's mean; keeps noise in the shadows from counting as edges
_STEADY = np.r_[scheme.RIGID, scheme.NOSE_BASE]


@dataclass(frozen=True, eq=False)
class Region:
    """(places, n) `values` at fixed places of the head, and which places are in the picture."""

    values: Plane
    is_seen: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Appearance:
    """One head, in terms that do not depend on its size, tilt, exposure or colour balance."""

    edges: Region
    """On the upper face: how strongly the picture brightens each way, whatever the contrast."""
    light: Region
    """On the upper face: the log of the broad brightness."""
    hair: Region
    """Round the upper face: the log of the brightness, against the face's."""
    turn: Points
    """About the sine of the head's turn downwards and to the right."""

    @classmethod
    def of(cls, face: Face, shading: Plane | None = None) -> "Appearance":
        """Describe `face`. Training relights it by `shading`, a factor for each cell of `GRID`."""
        own, (points, triangles) = mesh.vertices(face.landmarks), grid_mesh()
        outside = head_frame(points[: scheme.COUNT]).inverse.then(head_frame(face.landmarks))
        grey = warp(face.image, own, points, triangles, GRID, outside=outside, grey=True)
        grey = grey.astype(np.float32).clip(0) * (1 if shading is None else shading)
        sources = coordinate_map(own, points, triangles, GRID.shape, outside)
        (x, y), (rows, columns) = sources.transpose(2, 0, 1), face.image.shape[:2]
        is_seen = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        on_face, round_face = _places()
        log = np.log(grey / (grey[on_face].mean() + 1e-9) + _DARK)
        return cls(
            Region(_edges(log)[on_face], is_seen[on_face]),
            Region(masks.blur(log, 5)[on_face, None], is_seen[on_face]),
            Region(masks.blur(log, 1.3)[round_face, None], is_seen[round_face]),
            _turn(face.landmarks),
        )


@cache
def grid_mesh() -> tuple[Points, Triangles]:
    """The mean face's mesh, in the cells of `GRID`."""
    points = mesh.vertices((scheme.template() - _CORNER) * _CELLS)
    return points, mesh.fitting_triangles(points)


@cache
def _places() -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The cells described on the face and round it. Eyes shut and mouths open, so not those."""
    points, _ = grid_mesh()
    described = np.zeros(GRID.shape, bool)
    described[: int(points[scheme.UNDER_NOSE, 0]) + 1 : _STRIDE, ::_STRIDE] = True
    eyes = masks.draw(GRID.shape, [points[scheme.LEFT_EYE], points[scheme.RIGHT_EYE]], 1) > 0
    face, inner = (masks.draw(GRID.shape, [points[mesh.OUTLINE]], grow) > 0 for grow in (-1, -3))
    return described & face & ~eyes, described & ~inner


def _edges(log: Plane) -> Plane:
    """Histograms of gradients. scikit-image's `hog` drops their sign, and pools in hard cells."""
    # Without the broad shading, which on smooth skin would decide every direction.
    slopes = np.dstack(np.gradient(masks.blur(log, 0.6) - masks.blur(log, 2.5)))
    strength = np.linalg.norm(slopes, axis=2)
    agreement = (slopes @ _DIRECTIONS).clip(0) / (strength[..., None] + 1e-6)
    contrast = strength / (masks.blur(strength, 4) + 0.01)
    return cv2.sqrt(masks.blur(agreement * agreement * agreement * contrast[..., None], 1.3))


def _turn(landmarks: Points) -> Points:
    """How far a point lies from its frontal place for each unit that it stands forward."""
    solid = np.c_[scheme.template(), scheme.template_depth(), np.ones(scheme.COUNT)][_STEADY]
    _, _, by_depth, _ = np.linalg.lstsq(solid, head_frame(landmarks).inverse(landmarks)[_STEADY])[0]
    return by_depth
