"""The template's grid, on which the library's creases are drawn."""

import numpy as np

from napari_fet import scheme
from napari_fet.geometry import masks
from napari_fet.geometry.alignment import fit_similarity
from napari_fet.static.detail.grid import grid_of

GRID = grid_of(256)
TO_CELLS = fit_similarity(scheme.template(), GRID.points[: scheme.COUNT])
PLACES = TO_CELLS.inverse(np.indices(GRID.window.shape, float).reshape(2, -1).T)
ROWS, COLUMNS = PLACES.T.reshape(2, *GRID.window.shape)
MIDLINE = 0.5
SIGNS = {"L": -1, "R": 1}


def half(side):
    """1 on that side of the face; the two halves add up to 1."""
    return masks.smoothstep(SIGNS[side] * (COLUMNS - MIDLINE), -0.06, 0.06)
