"""The nose's own motion, measured from the pictures.

A detector's nose points ride up with the lip while the nostrils stay, and the wings have no
points at all. Left as shading, the mismatch would draw a second pair of nostrils on the target.
"""

from functools import cache

import cv2
import numpy as np

from napari_fet import scheme
from napari_fet.geometry import masks
from napari_fet.geometry.warp import shifted
from napari_fet.geometry.window import Window
from napari_fet.pixels import Plane
from napari_fet.scheme import Points
from napari_fet.static.detail.grid import Grid, grid_of

_CELLS = 128  # across the face; a flow's offsets, and lengths below, are in these cells
REACH = 5
_NOSE = scheme.GROUPS["nose"]


@cache
def _layout() -> tuple[Window, Points, Plane]:
    """The part of the grid round the nose, the landmarks on it, and where it may move."""
    points = grid_of(_CELLS).points
    area = Window.around(points[[scheme.NOSE_MIDDLE, *scheme.NOSE_BASE]], 16)
    at = area.local(points)
    top, under, lip = at[[scheme.NOSE_MIDDLE, scheme.UNDER_NOSE, scheme.UPPER_LIP_TOP]]
    left, right = at[[scheme.LEFT_NOSTRIL, scheme.RIGHT_NOSTRIL]]
    wing, rise, drop = 0.35 * (right - left), 0.4 * (top - under), 0.25 * (lip - under)
    outline = [top, right + wing + rise, right + wing, right + drop, under + 2 * drop]
    outline += [left + drop, left - wing, left - wing + rise]
    return area, at, masks.draw(area.shape, [np.array(outline)], 1.5, 2.5)


def flow_shape() -> tuple[int, int, int]:
    return (*_layout()[0].shape, 2)


def nose_flow(neutral: Plane, expressive: Plane, grid: Grid) -> Plane:
    """For each cell round the expressive nose, the (x, y) offset to its place in the neutral."""
    area, _, zone = _layout()
    zoom = grid.cells / _CELLS
    on_grid = Window(area.top * zoom, area.left * zoom, area.rows, area.columns, zoom)
    after, before = (
        _contrast(masks.regrid(each, grid.window, on_grid)) for each in (expressive, neutral)
    )
    flow = cv2.calcOpticalFlowFarneback(after, before, None, 0.5, 1, 7, 3, 5, 1.1, 0)
    return masks.blur(flow.clip(-REACH, REACH), 1.2) * zone[..., None]


def _contrast(light: Plane) -> Plane:
    """Local contrast on the scale of bytes, which a change of lamp hardly alters."""
    detail = masks.blur(light, 0.7) - masks.blur(light, 6)
    return detail * np.float32(40 / (detail.std() + 0.02))


@cache
def _affine_fit() -> Points:
    return np.linalg.pinv(np.c_[_layout()[1][_NOSE], np.ones(len(_NOSE))])


def move_nose(
    picture: Plane, flow: Plane, landmarks: Points, interpolation: int = cv2.INTER_CUBIC
) -> None:
    """Let the nose of a picture, which has these landmarks, follow `flow`, in place."""
    area, affine = _layout()[0], _affine_fit() @ landmarks[_NOSE]
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * area.shape
    part = Window.around(corners @ affine[:2] + affine[2], within=picture.shape)
    to_part = np.column_stack([affine[1::-1, ::-1].T, (affine[2] - part.origin)[::-1]])
    offsets = cv2.warpAffine(cv2.transform(flow, to_part[:, :2]), to_part, part.shape[::-1])
    picture[part.slices] = shifted(picture[part.slices], offsets, interpolation)
