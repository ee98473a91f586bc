"""Keep a moved face from folding over itself."""

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.compiled import compiled
from napari_fet.geometry import mesh
from napari_fet.geometry.alignment import head_frame
from napari_fet.geometry.warp import Triangles
from napari_fet.scheme import Points

_UPPER = np.r_[scheme.UPPER_INNER_LIP, scheme.UPPER_LIDS]
_LOWER = np.r_[scheme.LOWER_INNER_LIP, scheme.LOWER_LIDS]
_UPPER_GIVES = np.repeat([0.5, 0.8], [3, 4])[:, None]  # its share of an overlap
_SMALLEST_AREA = 0.12  # share of its own area that a triangle keeps


def uncrossed(landmarks: Points, rest: Points) -> Points:
    """Stop lips and lids where they meet. Any that overlap in `rest` may stay as they are."""
    head = head_frame(rest)
    down = np.array([head.gain.real, head.gain.imag]) / head.scale
    gap, rest_gap = ((shape[_LOWER] - shape[_UPPER]) @ down for shape in (landmarks, rest))
    overlap = np.maximum(np.minimum(rest_gap, 0) - gap, 0)[:, None] * down
    landmarks = landmarks.copy()
    landmarks[_UPPER] -= _UPPER_GIVES * overlap
    landmarks[_LOWER] += (1 - _UPPER_GIVES) * overlap
    return landmarks


def unfolded(points: Points, rest: Points, triangles: Triangles) -> Points:
    """The nearest vertices to `points` at which no triangle has turned over since `rest`."""
    areas = mesh.signed_areas(rest, triangles)
    floors = np.minimum(areas, _SMALLEST_AREA * areas)
    for opening in (scheme.INNER_LIPS, scheme.LEFT_EYE, scheme.RIGHT_EYE):
        inside = mesh.within(triangles, opening)
        floors[inside] = np.minimum(areas[inside], 0)
    movable = np.ones(len(points))
    movable[mesh.FOREHEAD] = movable[mesh.PINS] = 0
    for share in (1, 0.8, 0.6, 0.4, 0.2):
        trial = points.copy() if share == 1 else rest + share * (points - rest)
        if _push_apart(trial, triangles, floors, movable, 1e-6 * np.abs(areas).mean()):
            return trial
    return rest.copy()


@compiled()
def _push_apart(
    points: Points,
    triangles: Triangles,
    floors: NDArray[np.float64],
    movable: NDArray[np.float64],
    tolerance: float,
) -> bool:
    """Move the corners of each triangle that is too small up its area's gradient, in place."""
    slope = np.empty((3, 2))
    for _ in range(400):
        settled = True
        for index in range(len(triangles)):
            corners = triangles[index]
            area, steepness = 0.0, 0.0
            for corner in range(3):
                here, after, before = corners[corner], corners[corner - 2], corners[corner - 1]
                slope[corner, 0] = (points[after, 1] - points[before, 1]) / 2
                slope[corner, 1] = (points[before, 0] - points[after, 0]) / 2
                area += points[here, 0] * slope[corner, 0]
                steepness += movable[here] * (slope[corner, 0] ** 2 + slope[corner, 1] ** 2)
            if area < floors[index] - tolerance:
                settled = False
                step = (floors[index] + 20 * tolerance - area) / (steepness + 1e-12)
                for corner in range(3):
                    for axis in range(2):
                        points[corners[corner], axis] += (
                            step * movable[corners[corner]] * slope[corner, axis]
                        )
        if settled:
            return True
    return False
