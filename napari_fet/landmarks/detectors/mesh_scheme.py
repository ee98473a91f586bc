"""Names for the face mesh's 478 vertices. Left and right are the picture's."""

import numpy as np
from numpy.typing import NDArray

Vertices = NDArray[np.float64]
"""(n, 3) positions as (row, column, depth towards the camera), in pixels."""

SKIN = 468
"""So many vertices are the face's surface. The rest are on the irises."""

IRISES = np.array([468, 473])
LEFT_EYE_OUTER, RIGHT_EYE_OUTER = 33, 263

# Each line runs from the picture's left. Those that face each other do so vertex by vertex.
LEFT_UPPER_LID = np.array([33, 246, 161, 160, 159, 158, 157, 173, 133])
LEFT_LOWER_LID = np.array([33, 7, 163, 144, 145, 153, 154, 155, 133])
RIGHT_UPPER_LID = np.array([362, 398, 384, 385, 386, 387, 388, 466, 263])
RIGHT_LOWER_LID = np.array([362, 382, 381, 380, 374, 373, 390, 249, 263])
UPPER_INNER_LIP = np.array([78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308])
LOWER_INNER_LIP = np.array([78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308])
UPPER_OUTER_LIP = np.array([61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291])
LOWER_OUTER_LIP = np.array([61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291])
LEFT_BROW_TOP = np.array([70, 63, 105, 66, 107])
RIGHT_BROW_TOP = np.array([336, 296, 334, 293, 300])
OPENINGS = (
    np.r_[LEFT_UPPER_LID, LEFT_LOWER_LID],
    np.r_[RIGHT_UPPER_LID, RIGHT_LOWER_LID],
    np.r_[UPPER_INNER_LIP, LOWER_INNER_LIP],
)

# The head's axes are read from the sides of the face and the top of the forehead, which
# expressions leave alone.
_LEFT_SIDE, _RIGHT_SIDE = np.array([127, 234, 93]), np.array([356, 454, 323])
_FOREHEAD, _NOSE_BRIDGE = np.array([109, 10, 338]), np.array([197, 195])


def head_axes(vertices: Vertices) -> NDArray[np.float64]:
    """Three rows, each as long as the head is wide: down the face, across it, and out of it."""
    across = vertices[_RIGHT_SIDE].mean(axis=0) - vertices[_LEFT_SIDE].mean(axis=0)
    down = vertices[_NOSE_BRIDGE].mean(axis=0) - vertices[_FOREHEAD].mean(axis=0)
    out, width = np.cross(down, across), np.linalg.norm(across)
    out /= np.linalg.norm(out)
    return np.array([np.cross(across, out), across, out * width])


def turn(axes: NDArray[np.float64]) -> float:
    """The sine of the angle by which the head with these axes is turned aside."""
    return float(axes[1, 2] / np.linalg.norm(axes[1]))
