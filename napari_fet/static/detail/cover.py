"""What lies on a face and is not its skin: hair, spectacles and lowered lashes.

Masks are on the coarse grid, and are 1 where the skin is covered.
"""

from functools import cache

import cv2
import numpy as np

from napari_fet import scheme
from napari_fet.face import Face
from napari_fet.geometry import masks
from napari_fet.pixels import Plane
from napari_fet.scheme import Points
from napari_fet.static import turned
from napari_fet.static.detail.grid import COARSE_CELLS, Grid, grid_of
from napari_fet.static.motion import Motion, eyes

_BELOW_BROWS = np.r_[scheme.GROUPS["brow"][[0, 1, 2, 7, 8, 9]], scheme.JAW[-3:0:-2]]
_BROW_RISE = np.r_[[[1.5, 0]] * 6, np.zeros((7, 2))]  # cells; a thick brow is no fringe
_CHEEKS = np.array(
    [
        [*scheme.LOWER_LIDS[:2], scheme.LEFT_NOSTRIL, scheme.JAW[3]],
        [*scheme.LOWER_LIDS[2:], scheme.RIGHT_NOSTRIL, scheme.JAW[-4]],
    ]
)
_HAIR_DARKNESS = (0.3, 0.55)  # below the cheeks, in log luminance
_RIM_CELLS = 128
_RIM_CONTRAST = (0.04, 0.07)  # over the skin's own texture, in log luminance


def hair_and_rims(light: Plane, coarse: Plane, grid: Grid) -> Plane:
    """For a picture on the template's shape, given as its fine and its coarse log luminance."""
    found = hair(coarse, grid_of(COARSE_CELLS).points)
    if wears := masks.smoothstep(rim_contrast(light, grid), *_RIM_CONTRAST):
        return np.maximum(found, np.float32(wears) * _behind_spectacles())
    return found


def hair(picture: Plane, points: Points) -> Plane:
    """1 where hair may cover the forehead or the temples, in a coarse log luminance."""
    picture = cv2.blur(picture, (3, 3))
    # Each side has its own level of skin, since light may come from one of them.
    cheeks = np.rint(points[_CHEEKS].mean(axis=1)).astype(int).clip(0, np.array(picture.shape) - 1)
    left, right = cv2.blur(picture, (7, 7))[cheeks[:, 0], cheeks[:, 1]]
    across = np.arange(picture.shape[1], dtype=np.float32) - np.float32(points[scheme.NOSE_ROOT, 1])
    skin = left + (right - left) * masks.smoothstep(across, -5, 5)
    dark = masks.smoothstep(skin - picture, *_HAIR_DARKNESS)
    dark *= 1 - masks.draw(dark.shape, [points[_BELOW_BROWS] - _BROW_RISE], 1)
    return masks.blur(cv2.dilate(dark, np.ones((9, 7), np.uint8)), 1.3)


def rim_contrast(light: Plane, grid: Grid) -> float:
    """Spectacles draw a line across the top of the nose, and another under an eye; a face has one.

    This is the contrast of the fainter of the two lines.
    """
    points, zoom = grid_of(_RIM_CELLS).points, _RIM_CELLS / grid.cells
    light = cv2.resize(light, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    level, middle = int(points[scheme.LEFT_EYE_INNER, 0]), int(points[scheme.NOSE_ROOT, 1])

    def line_across(top: int, bottom: int, left: int, right: int) -> float:
        part = light[level + top - 2 : level + bottom + 2, left:right]
        ridges = cv2.blur(np.abs(part[2:-2] - (part[:-4] + part[4:]) / 2), (3, 1))
        # A line crosses every column, and stands out from the rest of each.
        ridges.sort(axis=0)
        return float(np.sort(ridges[-1] - 2.5 * ridges[len(ridges) // 2])[ridges.shape[1] // 2])

    under_eyes = (line_across(11, 34, *ends) for ends in points[eyes.CORNERS, 1].astype(int))
    return min(line_across(-12, 7, middle - 5, middle + 6), max(under_eyes))


@cache
def _behind_spectacles() -> Plane:
    grid = grid_of(COARSE_CELLS)
    at = grid.points
    brows = at[scheme.GROUPS["brow"]] + [2.5, 0]
    cheeks = at[[scheme.JAW[-3], scheme.RIGHT_NOSTRIL, scheme.LEFT_NOSTRIL, scheme.JAW[2]]] - [2, 0]
    outline = np.r_[at[:1], brows, at[[scheme.RIGHT_TEMPLE]], cheeks]
    return masks.draw(grid.window.shape, [outline], 1, 1)


def lashes_and_turned_nose(source: Face, motion: Motion) -> Plane:
    """Lowered lashes lie on the cheek, and a nose seen from the side is no guide to its front."""
    closing = masks.smoothstep(eyes.openness(motion.rest, motion.moved), 0.7, 0.4)
    shares = np.array(
        [*closing, turned.far_side_lost(source.landmarks, scheme.template())], np.float32
    )
    return (shares[:, None, None] * _eyes_and_nose()).max(axis=0)


@cache
def _eyes_and_nose() -> Plane:
    size, points = grid_of(COARSE_CELLS).window.shape, grid_of(COARSE_CELLS).points
    left, under, right = points[[scheme.LEFT_NOSTRIL, scheme.UNDER_NOSE, scheme.RIGHT_NOSTRIL]]
    top = [
        scheme.LEFT_EYE_INNER,
        scheme.LEFT_BROW_INNER,
        scheme.RIGHT_BROW_INNER,
        scheme.RIGHT_EYE_INNER,
    ]
    nose = masks.draw(size, [np.r_[points[top], [right, under, left]]], 1.5, 1)
    return np.array([*(masks.draw(size, [eye], 3, 0.8) for eye in points[eyes.EYES]), nose])
