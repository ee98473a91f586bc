"""Where shading may be carried: bare skin, clear of the features that the warp alone moves."""

import cv2
import numpy as np

from napari_fet import scheme
from napari_fet.geometry import masks
from napari_fet.geometry.window import Window
from napari_fet.pixels import Plane
from napari_fet.static.aligned import Aligned

_COARSE_CELLS = 48  # across the face
# The lips without their corners, where a smile's deepest shadows are.
_LIPS = np.r_[60, 49:54, 64, 55:60]
_BELOW_BROWS = np.array([17, 19, 24, 26, 14, 12, 10, 8, 6, 4, 2])
_CHEEKS = np.array([[41, 40, 31, 3], [46, 47, 35, 13]])
_HAIR_DARKNESS = (0.3, 0.55)  # below the cheeks, in log luminance


def skin_mask(aligned: Aligned, window: Window) -> Plane:
    """The face without its lips, and without its eyes up to the top of the brows."""
    points, cells = window.local(aligned.points), aligned.width / window.step
    lift = 0.012 * (points[27] - points[8])
    features = [
        points[_LIPS],
        np.concatenate([points[scheme.LEFT_BROW] + lift, points[[39, 40, 41, 36]]]),
        np.concatenate([points[scheme.RIGHT_BROW] + lift, points[[45, 46, 47, 42]]]),
    ]
    kept = masks.draw(window.shape, features, 0.006 * cells, 0.006 * cells)
    return aligned.face_mask(window, inset=0.045) * (1 - kept)


def hairless_mask(aligned: Aligned, window: Window, pictures: list[Plane]) -> Plane:
    """0 where hair may cover the forehead or the temples of any of the three faces.

    `pictures` are their log luminances, each on some grid over `window`.
    """
    coarse = window.resampled(aligned.width / _COARSE_CELLS)
    points = coarse.local(aligned.points)
    faces = cv2.blur(cv2.merge([cv2.resize(each, coarse.shape[::-1]) for each in pictures]), (2, 2))

    # Each side has its own level of skin, since light may come from one of them.
    cheeks = np.rint(points[_CHEEKS].mean(axis=1)).astype(int).clip(0, np.array(coarse.shape) - 1)
    left, right = cv2.blur(faces, (5, 5))[cheeks[:, 0], cheeks[:, 1]]
    across = np.arange(coarse.columns, dtype=np.float32)[:, None] - np.float32(points[27, 1])
    skin = left + (right - left) * masks.smoothstep(across, -4, 4)
    darkness = np.maximum.reduce(cv2.split(skin - faces))

    hair = masks.smoothstep(darkness, *_HAIR_DARKNESS)
    hair *= 1 - masks.draw(coarse.shape, [points[_BELOW_BROWS]], 1)
    hair = masks.blur(cv2.dilate(hair, np.ones((5, 5), np.uint8)), 1)
    return masks.regrid(1 - hair, coarse, window)


def tight_zone(aligned: Aligned, window: Window) -> Plane:
    """Nose, lower lids and mouth corners: they register well, and their creases are short."""
    points, cells = window.local(aligned.points), aligned.width / window.step
    wing, drop = 0.4 * (points[35] - points[31]), 0.35 * (points[33] - points[27])
    outlines = [
        np.array([points[27], points[35] + wing, (points[33] + points[51]) / 2, points[31] - wing])
    ]
    for outer, inner in (points[[36, 39]], points[[45, 42]]):
        outlines.append(np.array([1.5 * outer - 0.5 * inner, inner, inner + drop, outer + drop]))
    across = 0.08 * (points[54] - points[48])
    for corner in points[[48, 54]]:
        outlines.append(corner + np.array([across, 0.2 * drop, -across, -0.2 * drop]))
    return masks.draw(window.shape, outlines, 0.01 * cells, 0.015 * cells)
