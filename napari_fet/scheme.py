"""The 68-point Multi-PIE scheme. Left and right are the picture's, not the sitter's."""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
"""(n, 2) positions as (row, column)."""

COUNT = 68

JAW = np.arange(0, 17)
LEFT_BROW = np.arange(17, 22)
RIGHT_BROW = np.arange(22, 27)
NOSE_BRIDGE = np.arange(27, 31)
NOSE_BASE = np.arange(31, 36)
LEFT_EYE = np.arange(36, 42)
RIGHT_EYE = np.arange(42, 48)
OUTER_LIPS = np.arange(48, 60)
INNER_LIPS = np.arange(60, 68)

GROUPS = {
    "jaw": JAW,
    "brow": np.arange(17, 27),
    "nose": np.arange(27, 36),
    "eye": np.arange(36, 48),
    "lips": np.arange(48, 68),
}
OPEN_OUTLINES = (JAW, LEFT_BROW, RIGHT_BROW, NOSE_BRIDGE, NOSE_BASE)
CLOSED_OUTLINES = (LEFT_EYE, RIGHT_EYE, OUTER_LIPS, INNER_LIPS)
OUTLINE_EDGES = np.concatenate(
    [np.c_[line[:-1], line[1:]] for line in OPEN_OUTLINES]
    + [np.c_[loop, np.roll(loop, -1)] for loop in CLOSED_OUTLINES]
)

LEFT_TEMPLE, CHIN, RIGHT_TEMPLE = 0, 8, 16
LEFT_JAW_CORNER, RIGHT_JAW_CORNER = 4, 12
LEFT_BROW_OUTER, LEFT_BROW_MIDDLE, LEFT_BROW_INNER = 17, 19, 21
RIGHT_BROW_INNER, RIGHT_BROW_MIDDLE, RIGHT_BROW_OUTER = 22, 24, 26
NOSE_ROOT, NOSE_MIDDLE, NOSE_TIP = 27, 29, 30
LEFT_NOSTRIL, UNDER_NOSE, RIGHT_NOSTRIL = 31, 33, 35
LEFT_EYE_OUTER, LEFT_EYE_INNER, RIGHT_EYE_INNER, RIGHT_EYE_OUTER = 36, 39, 42, 45
LEFT_MOUTH_CORNER, UPPER_LIP_TOP, RIGHT_MOUTH_CORNER, LOWER_LIP_BOTTOM = 48, 51, 54, 57
LEFT_INNER_CORNER, UPPER_LIP_INSIDE, RIGHT_INNER_CORNER, LOWER_LIP_INSIDE = 60, 62, 64, 66
EYE_CORNERS = np.array([LEFT_EYE_OUTER, LEFT_EYE_INNER, RIGHT_EYE_INNER, RIGHT_EYE_OUTER])
MOUTH_CORNERS = np.array([LEFT_MOUTH_CORNER, RIGHT_MOUTH_CORNER])

# Points that face each other across an opening, pair by pair.
UPPER_LIDS, LOWER_LIDS = np.array([37, 38, 43, 44]), np.array([41, 40, 47, 46])
UPPER_INNER_LIP, LOWER_INNER_LIP = np.array([61, 62, 63]), np.array([67, 66, 65])
# The outer lip points above and below those inner ones.
UPPER_OUTER_LIP, LOWER_OUTER_LIP = np.array([50, 51, 52]), np.array([58, 57, 56])

RIGID = np.array([0, 1, 15, 16, 27, 28, 29, 30, 36, 39, 42, 45])
"""Points that an expression barely moves."""

MIRRORED = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip
"""Each point's twin on the other side of the face."""


@cache
def _mean_face() -> NDArray[np.float64]:
    with (files("napari_fet") / "data" / "mean_face.csv").open() as file:
        table = np.loadtxt(file, delimiter=",")
    table.flags.writeable = False
    return table


def template() -> Points:
    """An upright, symmetric, neutral face. The unit square is the box dlib would find round it."""
    return _mean_face()[:, :2]


def template_depth() -> NDArray[np.float64]:
    """How far each point of the template stands towards the camera, in the template's units."""
    return _mean_face()[:, 2]
