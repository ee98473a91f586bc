"""Soft masks drawn from outlines."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from napari_fet.geometry.window import Window
from napari_fet.pixels import Plane
from napari_fet.scheme import Points

_SUBPIXEL_BITS = 4


def draw(
    shape: tuple[int, int], outlines: Iterable[Points], grow: float = 0, feather: float = 0
) -> Plane:
    """1 inside the outlines and 0 outside.

    The edge is moved out by `grow` cells (in, if negative), then blurred by `feather`.
    """
    canvas: Any = np.zeros(shape, np.uint8)
    for outline in outlines:
        scaled = np.rint(outline[:, ::-1].clip(-1e6, 1e6) * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(canvas, [scaled], 255, cv2.LINE_8, _SUBPIXEL_BITS)
        if width := min(round(2 * abs(grow)), 2**14):
            cv2.polylines(
                canvas, [scaled], True, 255 * (grow > 0), width, cv2.LINE_8, _SUBPIXEL_BITS
            )
    return np.multiply(blur(canvas, feather), 1 / 255, dtype=np.float32)


def blur(plane: Plane, sigma: float) -> Plane:
    """A near-Gaussian blur whose cost does not grow with `sigma`."""
    if sigma <= 0:
        return plane
    if sigma < 3:
        side = 2 * int(np.ceil(2.5 * sigma)) + 1
        return cv2.GaussianBlur(plane, (side, side), sigma)
    side = 2 * round(min(sigma, max(plane.shape)) * 6**0.5 / 2 - 0.5) + 1
    return cv2.blur(cv2.blur(plane, (side, side)), (side, side))


def smoothstep(value: Any, low: float, high: float) -> Any:
    """0 at `low`, 1 at `high`, and a smooth rise between."""
    along = (value - low) / (high - low)
    along = along.clip(0, 1) if isinstance(along, np.ndarray) else min(max(along, 0.0), 1.0)
    return along * along * (3 - 2 * along)


def regrid(plane: Plane, window: Window, onto: Window) -> Plane:
    """The values of `plane`, which fills `window`, interpolated at the cells of `onto`."""
    if window == onto:
        return plane
    if (window.top, window.left) == (onto.top, onto.left) and window.step > onto.step:
        zoom = window.step / onto.step
        larger = cv2.resize(plane, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
        if larger.shape[0] >= onto.rows and larger.shape[1] >= onto.columns:
            return larger[: onto.rows, : onto.columns]
    (row, column), zoom = window.local(onto.origin), onto.step / window.step
    matrix = np.array([[zoom, 0, column], [0, zoom, row]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, matrix, onto.shape[::-1], None, flags, cv2.BORDER_REPLICATE)
