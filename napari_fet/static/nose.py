"""The nose's own motion, measured from the pictures.

The detector's nose points ride up with the lip while the nostrils stay, and the wings have no
points at all. Left as shading, the mismatch would draw a second pair of nostrils on the target.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_fet.geometry import masks
from napari_fet.geometry.warp import shifted
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points
from napari_fet.static.aligned import Aligned
from napari_fet.static.turned import far_side_lost

_CELLS = 96  # across the face; lengths below are in these cells
_REACH = 3
_STIFFNESS = 2e-3  # keeps smooth skin still, where nothing shows a motion
_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class NoseFlow:
    """Over `window`, the (x, y) offset in pixels from which each cell's content comes."""

    window: Window
    offsets: Plane

    def apply(self, picture: Image, window: Window, share: float = 1) -> None:
        """Move the nose in `picture`, which fills `window`, in place."""
        part, slices = window.part(self.window.corners)
        offsets = masks.regrid(self.offsets * (share / window.step), self.window, part)
        picture[slices] = shifted(picture[slices], offsets, cv2.INTER_CUBIC)


def nose_flow(aligned: Aligned, neutral: Plane, expression: Plane, window: Window) -> NoseFlow:
    """The smooth flow that takes the neutral's nose to the expression's (Lucas and Kanade)."""
    step = aligned.width / _CELLS
    area = Window.around(aligned.points[[29, 31, 33, 35]], 12 * step).resampled(step)
    before, after = (masks.regrid(each, window, area) for each in (neutral, expression))
    before, after = (masks.blur(each, 0.6) - masks.blur(each, 5) for each in (before, after))
    zone = aligned.chosen(
        masks.draw(area.shape, [_outline(area.local(aligned.points))], 1, 2), area
    )

    across, down = (cv2.Sobel(before, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
    products = cv2.merge([across * across * zone, across * down * zone, down * down * zone])
    xx, xy, yy = cv2.split(masks.blur(products, 2.5))
    xx, yy = xx + _STIFFNESS, yy + _STIFFNESS
    determinant = xx * yy - xy * xy
    flow = np.zeros((*area.shape, 2), np.float32)
    for _ in range(_ROUNDS):
        error = (after - shifted(before, flow)) * zone
        x, y = masks.blur(error * across, 2.5), masks.blur(error * down, 2.5)
        flow += cv2.merge([(yy * x - xy * y) / determinant, (xx * y - xy * x) / determinant])
        flow = masks.blur(flow.clip(-_REACH, _REACH), 1.5)
    zone *= 1 - far_side_lost(*aligned.views)
    return NoseFlow(area, flow * cv2.merge([zone * step] * 2))


def _outline(at: Points) -> Points:
    wing, rise, drop = 0.3 * (at[35] - at[31]), 0.4 * (at[29] - at[33]), 0.22 * (at[51] - at[33])
    right = [at[35] + wing + rise, at[35] + wing, at[35] + drop]
    left = [at[31] + drop, at[31] - wing, at[31] - wing + rise]
    return np.array([at[29], *right, at[33] + 2 * drop, *left])
