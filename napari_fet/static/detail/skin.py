"""Where shading may be carried: bare skin, clear of the features that the warp alone moves.

`points` are the mesh's vertices on a grid with `cells` cells across the face.
"""

import cv2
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
_BELOW_BROWS = np.r_[
    scheme.LEFT_BROW_OUTER,
    scheme.LEFT_BROW_MIDDLE,
    scheme.RIGHT_BROW_MIDDLE,
    scheme.RIGHT_BROW_OUTER,
    scheme.JAW[-3:0:-2],
]
_CHEEKS = np.array(
    [
        [*scheme.LOWER_LIDS[:2], scheme.LEFT_NOSTRIL, scheme.JAW[3]],
        [*scheme.LOWER_LIDS[2:], scheme.RIGHT_NOSTRIL, scheme.JAW[-4]],
    ]
)
_HAIR_DARKNESS = (0.3, 0.55)  # below the cheeks, in log luminance


def skin_mask(size: Size, points: Points, cells: float) -> Plane:
    """The face without its lips, and without its eyes up to the top of the brows."""
    lift = 0.012 * (points[scheme.NOSE_ROOT] - points[scheme.CHIN])
    features = [
        points[_LIPS],
        np.concatenate([points[scheme.LEFT_BROW] + lift, points[_UNDER_LEFT_EYE]]),
        np.concatenate([points[scheme.RIGHT_BROW] + lift, points[_UNDER_RIGHT_EYE]]),
    ]
    face = masks.draw(size, [points[mesh.OUTLINE]], -0.045 * cells, 0.02 * cells)
    return face * (1 - masks.draw(size, features, 0.006 * cells, 0.006 * cells))


def hair(picture: Plane, points: Points) -> Plane:
    """1 where hair may cover the forehead or the temples, in a coarse log luminance."""
    picture = cv2.blur(picture, (3, 3))
    # Each side has its own level of skin, since light may come from one of them.
    cheeks = np.rint(points[_CHEEKS].mean(axis=1)).astype(int).clip(0, np.array(picture.shape) - 1)
    left, right = cv2.blur(picture, (7, 7))[cheeks[:, 0], cheeks[:, 1]]
    across = np.arange(picture.shape[1], dtype=np.float32) - np.float32(points[scheme.NOSE_ROOT, 1])
    skin = left + (right - left) * masks.smoothstep(across, -5, 5)
    dark = masks.smoothstep(skin - picture, *_HAIR_DARKNESS)
    dark *= 1 - masks.draw(dark.shape, [points[_BELOW_BROWS]], 1)
    return masks.blur(cv2.dilate(dark, np.ones((7, 7), np.uint8)), 1.3)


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


def whole_nose(size: Size, points: Points) -> Plane:
    left, under, right = points[[scheme.LEFT_NOSTRIL, scheme.UNDER_NOSE, scheme.RIGHT_NOSTRIL]]
    wing, length = 0.05 * (right - left), float(np.hypot(*under - points[scheme.NOSE_ROOT]))
    top = [
        scheme.LEFT_EYE_INNER,
        scheme.LEFT_BROW_INNER,
        scheme.RIGHT_BROW_INNER,
        scheme.RIGHT_EYE_INNER,
    ]
    outline = np.r_[points[top], [right + wing, under, left - wing]]
    return masks.draw(size, [outline], 0.05 * length, 0.05 * length)
