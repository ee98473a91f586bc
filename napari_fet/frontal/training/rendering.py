"""A small z-buffer renderer for meshes with a colour at each vertex."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet.compiled import compiled
from napari_fet.geometry.warp import Triangles
from napari_fet.pixels import Image, Plane

Solid = NDArray[np.float64]
"""(n, 3) positions in centimetres: to the picture's right, up, and towards the viewer."""

SIDE = 176
_PIXELS_PER_CM = 6.5
_CAMERA_DISTANCE = 120.0
_HEAD_CENTRE = np.array([0, 0.5, 5.0])


def project(solid: Solid, pan: float, tilt: float) -> Solid:
    """(row, column, nearness) of a head turned to the picture's right and up, in degrees."""
    pan, tilt = np.radians([pan, tilt])
    about_y = np.array([[np.cos(pan), 0, np.sin(pan)], [0, 1, 0], [-np.sin(pan), 0, np.cos(pan)]])
    about_x = np.array(
        [[1, 0, 0], [0, np.cos(tilt), np.sin(tilt)], [0, -np.sin(tilt), np.cos(tilt)]]
    )
    x, y, z = about_y @ about_x @ (solid - _HEAD_CENTRE).T
    scale = _PIXELS_PER_CM * _CAMERA_DISTANCE / (_CAMERA_DISTANCE - z)
    return np.c_[SIDE / 2 - y * scale, SIDE / 2 + x * scale, z * _PIXELS_PER_CM]


def render(projected: Solid, triangles: Triangles, colours: Plane, light: Solid) -> Image:
    """An 8-bit picture of a projected mesh, lit from the direction `light` (row, column, near)."""
    normals = _normals(projected, triangles)
    shading = 0.5 + 0.6 * np.maximum(normals @ light / np.linalg.norm(light), 0)
    doubled = np.full((2 * SIDE, 2 * SIDE, 3), 0.8, np.float32)
    _rasterize(doubled, 2 * projected + 0.5, triangles, colours * shading[:, None])
    smooth = cv2.resize(doubled, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(smooth, alpha=255)


@compiled()
def _normals(points: Solid, triangles: Triangles) -> Solid:  # pragma: no cover
    sums = np.zeros_like(points)
    for a, b, c in triangles:
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            part = (points[b, u] - points[a, u]) * (points[c, v] - points[a, v])
            part -= (points[b, v] - points[a, v]) * (points[c, u] - points[a, u])
            for corner in (a, b, c):
                sums[corner, axis] += part
    return sums / (np.sqrt((sums**2).sum(axis=1)).reshape(-1, 1) + 1e-12)


@compiled()
def _rasterize(
    out: Plane, points: Solid, triangles: Triangles, colours: Solid
) -> None:  # pragma: no cover
    nearest = np.full(out.shape[:2], -np.inf)
    for a, b, c in triangles:
        ra, ca, rb, cb = points[a, 0], points[a, 1], points[b, 0], points[b, 1]
        rc, cc = points[c, 0], points[c, 1]
        area = (rb - ra) * (cc - ca) - (cb - ca) * (rc - ra)
        top, bottom = max(int(min(ra, rb, rc)), 0), min(int(max(ra, rb, rc)) + 1, out.shape[0])
        left, right = max(int(min(ca, cb, cc)), 0), min(int(max(ca, cb, cc)) + 1, out.shape[1])
        for row in range(top, bottom):
            for column in range(left, right):
                of_b = ((row - ra) * (cc - ca) - (column - ca) * (rc - ra)) / area
                of_c = ((rb - ra) * (column - ca) - (cb - ca) * (row - ra)) / area
                of_a = 1 - of_b - of_c
                near = of_a * points[a, 2] + of_b * points[b, 2] + of_c * points[c, 2]
                if min(of_a, of_b, of_c) >= 0 and near > nearest[row, column]:
                    nearest[row, column] = near
                    for k in range(3):
                        out[row, column, k] = (
                            of_a * colours[a, k] + of_b * colours[b, k] + of_c * colours[c, k]
                        )
