"""Where a motion can have creased the skin: where it pressed skin together."""

from functools import cache

import cv2
import numpy as np

from napari_fet import scheme
from napari_fet.geometry import masks, mesh
from napari_fet.pixels import Plane
from napari_fet.scheme import Points
from napari_fet.static.detail.grid import COARSE_CELLS, grid_of
from napari_fet.static.motion import Motion

# Lips and upper lids part, which strains no skin.
_ON_SKIN = np.r_[
    scheme.JAW[::2],
    scheme.GROUPS["brow"],
    scheme.NOSE_ROOT,
    scheme.NOSE_TIP,
    scheme.LEFT_NOSTRIL,
    scheme.RIGHT_NOSTRIL,
    scheme.EYE_CORNERS,
    scheme.LOWER_LIDS,
    scheme.OUTER_LIPS,
]
_REACH = 0.2  # face widths over which a landmark drags the skin
_STIFFNESS = 0.02  # evens out a single landmark's error
_UPWARDS = 0.75
_PRESSED = (0.01, 0.03)  # shares of its length: where skin begins to crease, and surely does


@cache
def _spline() -> Points:
    """From the steps of `_ON_SKIN` to those of the coarse cells, without overshooting."""
    grid = grid_of(COARSE_CELLS)
    knots = grid.points[np.r_[_ON_SKIN, mesh.FOREHEAD[1:-1]]] / COARSE_CELLS  # the scalp stays
    cells = np.indices(grid.window.shape)[:, ::2, ::2].reshape(2, -1).T / COARSE_CELLS

    def kernel(points: Points) -> Points:
        return np.exp(-np.linalg.norm(points[:, None] - knots, axis=2) / _REACH)

    system = kernel(knots) + _STIFFNESS * np.eye(len(knots))
    return (kernel(cells) @ np.linalg.inv(system)[:, : len(_ON_SKIN)]).astype(np.float32)


def squeeze(motion: Motion) -> Plane:
    """The share of its length by which the skin at or near each coarse cell was shortened."""
    rows, columns = grid_of(COARSE_CELLS).window.shape
    steps = _spline() @ np.float32((motion.moved - motion.rest)[_ON_SKIN] * COARSE_CELLS / 2)
    field = steps.reshape(-(-rows // 2), -1, 2)
    by_row, by_column = (cv2.Sobel(field, -1, *order, scale=1 / 8) for order in ((0, 1), (1, 0)))
    down, across, shear = by_row[..., 0], by_column[..., 1], by_row[..., 1] + by_column[..., 0]
    # The strain tensor's lower eigenvalue.
    shortened = (np.hypot(down - across, shear) - down - across) / 2
    # The forehead slides as one sheet, so its lines run on above where the brows press it.
    brows = int(grid_of(COARSE_CELLS).points[scheme.LEFT_BROW_INNER, 0] / 2) + 1
    for row in range(brows, 0, -1):
        np.maximum(shortened[row - 1], _UPWARDS * shortened[row], out=shortened[row - 1])
    shortened = masks.blur(cv2.dilate(shortened, np.ones((3, 3), np.uint8)), 1)
    return cv2.resize(shortened, (columns, rows))


def may_crease(squeezed: Plane, doubt: float) -> Plane:
    """From 0 to 1. With `doubt` of the pictures, it takes up to twice the squeeze."""
    return masks.smoothstep(squeezed / np.float32(1 + doubt), *_PRESSED)
