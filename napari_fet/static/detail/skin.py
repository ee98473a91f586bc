"""Where shading may be carried: bare skin, clear of the features that the warp alone moves.

`points` are the mesh's vertices on a grid with `cells` cells across the face.
"""

import numpy as np

from napari_fet import scheme
from napari_fet.geometry import masks, mesh
from napari_fet.pixels import Plane
from napari_fet.scheme import Points

Size = tuple[int, int]

# The lips without their corners, where a smile's deepest shadows are.
_LIPS = np.r_[
    scheme.LEFT_INNER_CORNER,
    scheme.OUTER_LIPS[1:6],
    scheme.RIGHT_INNER_CORNER,
    scheme.OUTER_LIPS[7:],
]
_UNDER_LEFT_EYE, _UNDER_RIGHT_EYE = scheme.LEFT_EYE[[3, 4, 5, 0]], scheme.RIGHT_EYE[[3, 4, 5, 0]]


def skin_mask(size: Size, points: Points, cells: float) -> Plane:
    """The face without its lips, and without its eyes up to the top of the brows."""
    lift = 0.012 * (points[scheme.NOSE_ROOT] - points[scheme.CHIN])
    corners = points[scheme.EYE_CORNERS]
    left, right = 1.25 * corners[[0, 3]] - 0.25 * corners[[1, 2]]  # as far as eyeliner goes
    features = [
        points[_LIPS],
        np.concatenate([points[scheme.LEFT_BROW] + lift, points[_UNDER_LEFT_EYE], [left]]),
        np.concatenate([points[scheme.RIGHT_BROW] + lift, [right], points[_UNDER_RIGHT_EYE]]),
    ]
    face = masks.draw(size, [points[mesh.OUTLINE]], -0.045 * cells, 0.02 * cells)
    return face * (1 - masks.draw(size, features, 0.006 * cells, 0.006 * cells))


def tight_zone(size: Size, points: Points, cells: float) -> Plane:
    """Nose, lower lids and mouth corners: they register well, and their creases are short."""
    root, under, lip = points[[scheme.NOSE_ROOT, scheme.UNDER_NOSE, scheme.UPPER_LIP_TOP]]
    left, right = points[[scheme.LEFT_NOSTRIL, scheme.RIGHT_NOSTRIL]]
    wing, drop = 0.4 * (right - left), 0.35 * (under - root)
    outlines = [np.array([root, right + wing, (under + lip) / 2, left - wing])]
    eyes = points[scheme.EYE_CORNERS]
    for outer, inner in (eyes[:2], eyes[:1:-1]):
        outlines.append(np.array([1.5 * outer - 0.5 * inner, inner, inner + drop, outer + drop]))
    corners = points[scheme.MOUTH_CORNERS]
    across = 0.08 * (corners[1] - corners[0])
    outlines += [
        corner + np.array([across, 0.2 * drop, -across, -0.2 * drop]) for corner in corners
    ]
    return masks.draw(size, outlines, 0.01 * cells, 0.015 * cells)


def lower_nose(size: Size, points: Points, cells: float) -> Plane:
    """It stands out furthest, so its shadows move most with a lamp or a turn."""
    base = points[scheme.NOSE_BASE]
    top = base[[-1, 0]] + points[scheme.NOSE_BRIDGE[1]] - points[scheme.UNDER_NOSE]
    return masks.draw(
        size, [np.r_[base, (top + top.mean(axis=0)) / 2]], 0.035 * cells, 0.015 * cells
    )
