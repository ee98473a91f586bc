"""The piecewise affine warp (Wei et al., eq. 1 and 2), sampled backwards."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet.compiled import compiled
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane, for_opencv, to_grey
from napari_fet.scheme import Points

Triangles = NDArray[np.int32]
"""(n, 3) vertex numbers."""

_CUBIC_REACH = 3
_SHRINK_FROM = 1.25  # bicubic sampling alone does not alias below this reduction


@compiled()
def _fill_map(
    out: Plane, points: Points, cells: Points, triangles: Triangles, gain: complex, shift: complex
) -> None:
    """Write each cell's (x, y) in the picture: from its triangle, or else from the similarity."""
    rows, columns, values = out.shape[0], out.shape[1], out.reshape(-1)

    def fill_span(
        row: int, first: int, count: int, x: float, dx: float, y: float, dy: float
    ) -> None:
        x0, x_step, y0, y_step = np.float32(x), np.float32(dx), np.float32(y), np.float32(dy)
        # Unsigned, so that numba does not test each index for a count from the end.
        start, one, two = np.uint64(2 * (row * columns + first)), np.uint64(1), np.uint64(2)
        for index in range(count):
            along, at = np.float32(np.int32(index)), start + two * np.uint64(index)
            values[at], values[at + one] = x0 + x_step * along, y0 + y_step * along

    def corner(number: int) -> tuple[float, float, float, float]:
        row, column = cells[number, 0], cells[number, 1]
        return row, column, points[number, 0] - row, points[number, 1] - column

    for row in range(rows):
        start = row * gain + shift
        fill_span(row, 0, columns, start.imag, gain.real, start.real, -gain.imag)
    for index in range(len(triangles)):
        a, b, c = (
            corner(triangles[index, 0]),
            corner(triangles[index, 1]),
            corner(triangles[index, 2]),
        )
        a, b = (a, b) if a[0] <= b[0] else (b, a)
        a, c = (a, c) if a[0] <= c[0] else (c, a)
        b, c = (b, c) if b[0] <= c[0] else (c, b)
        r1, c1, y1, x1 = b[0] - a[0], b[1] - a[1], b[2] - a[2], b[3] - a[3]
        r2, c2, y2, x2 = c[0] - a[0], c[1] - a[1], c[2] - a[2], c[3] - a[3]
        area = r1 * c2 - r2 * c1
        if not abs(area) > 1e-9:
            continue
        y_per_row, y_per_column = (y1 * c2 - y2 * c1) / area, (y2 * r1 - y1 * r2) / area
        x_per_row, x_per_column = (x1 * c2 - x2 * c1) / area, (x2 * r1 - x1 * r2) / area
        long, upper, lower = c2 / r2, c1 / max(r1, 1e-12), (c2 - c1) / max(r2 - r1, 1e-12)
        top, bottom = min(max(a[0], 0.0), rows), max(min(c[0], rows - 1.0), -1.0)
        for row in range(int(np.ceil(top)), int(np.floor(bottom)) + 1):
            down = row - a[0]
            one_side = a[1] + long * down
            other = b[1] + (upper if row < b[0] else lower) * (row - b[0])
            # Neighbours overlap by a hair, so that rounding leaves no cell between them.
            first = int(np.ceil(min(max(min(one_side, other) - 1e-6, 0.0), columns)))
            last = int(np.floor(max(min(max(one_side, other) + 1e-6, columns - 1.0), -1.0)))
            x = first + a[3] + x_per_row * down + x_per_column * (first - a[1])
            y = row + a[2] + y_per_row * down + y_per_column * (first - a[1])
            fill_span(row, first, last + 1 - first, x, 1 + x_per_column, y, y_per_column)


def coordinate_map(
    points: Points,
    to_points: Points,
    triangles: Triangles,
    shape: tuple[int, int],
    outside: Similarity,
) -> Plane:
    """For each cell of a grid, the (x, y) that it comes from, as `cv2.remap` wants it.

    Where triangles overlap, the later one shows. Cells in none are mapped by `outside`.
    """
    out = np.empty((*shape, 2), np.float32)
    # In one type and layout, so that the loop is compiled once.
    start, end = (np.array(each, np.float64, order="C") for each in (points, to_points))
    numbers = np.array(triangles, np.int32, order="C")
    _fill_map(out, start, end, numbers, complex(outside.gain), complex(outside.shift))
    return out


def warp(
    image: Image,
    points: Points,
    to_points: Points,
    triangles: Triangles,
    window: Window,
    *,
    outside: Similarity | None = None,
    grey: bool = False,
    interpolation: int = cv2.INTER_CUBIC,
    border: int = cv2.BORDER_REPLICATE,
    bend: Callable[[Plane], None] | None = None,
) -> Image:
    """Move the vertices `points` of `image` to `to_points`, and return the cells of `window`.

    Sampling is bicubic. A picture that the warp shrinks is averaged first, so it does not alias.

    Parameters
    ----------
    outside
        Maps positions beyond the mesh back into `image`. By default it is the similarity that
        fits the vertices best; `Similarity()` leaves the background where it is.
    grey
        Warp the luminance alone.
    border
        What OpenCV takes to lie beyond the picture's edge.
    bend
        Moves the cells of the `coordinate_map` further, in place, so that they are sampled once.

    Returns
    -------
    The picture's own type and channels, or float32 where OpenCV cannot sample that type.
    """
    outside = outside or fit_similarity(to_points, points)
    from_cells = Similarity(window.step, complex(*window.origin)).then(outside)
    cells = window.local(to_points)
    rows, columns = window.shape
    reached = from_cells(np.array([[0, 0], [0, columns], [rows, 0], [rows, columns]], float))
    stray = np.abs(points - from_cells(cells)).max()
    crop = Window.around(reached, stray + _CUBIC_REACH * from_cells.scale, image.shape)
    pixels = to_grey(image[crop.slices]) if grey else for_opencv(image[crop.slices])
    if from_cells.scale > _SHRINK_FROM:
        pixels, crop = shrink(pixels, crop, 2 ** int(np.log2(1.1 * from_cells.scale)))
    if (remaining := from_cells.scale / crop.step) > _SHRINK_FROM:
        sigma = min(0.35 * remaining, 2)
        pixels = cv2.GaussianBlur(pixels, (3, 3), sigma).reshape(pixels.shape)
    to_crop = Similarity(1 / crop.step, -complex(*crop.origin) / crop.step)
    to_crop = from_cells.then(to_crop)
    if len(triangles):
        where = coordinate_map(crop.local(points), cells, triangles, window.shape, to_crop)
        if bend:
            bend(where)
        warped = cv2.remap(pixels, where, None, interpolation, borderMode=border)
    else:  # which needs no compiled loop, so that finding a face does not wait for one
        gain, shift = complex(to_crop.gain), complex(to_crop.shift)
        matrix = np.array([[gain.real, gain.imag, shift.imag], [-gain.imag, gain.real, shift.real]])
        flags = interpolation | cv2.WARP_INVERSE_MAP
        warped = cv2.warpAffine(pixels, matrix, (columns, rows), None, flags, border)
    return warped.reshape(*window.shape, *pixels.shape[2:])


def shrink(pixels: Image, window: Window, factor: float) -> tuple[Image, Window]:
    """Average the `pixels` of `window` down by `factor`, and say where the new cells lie."""
    remaining = factor
    # Halving is several times quicker than any other ratio.
    while remaining > _SHRINK_FROM and min(pixels.shape[:2]) >= 4:
        step = 2.0 if remaining > 1.7 else remaining
        shrunk = cv2.resize(pixels, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        pixels = shrunk.reshape(*shrunk.shape[:2], *pixels.shape[2:])
        window = Window(window.top, window.left, len(pixels), pixels.shape[1], window.step * step)
        remaining /= step
    return pixels, window


def resample(image: Image, to_image: Similarity, shape: tuple[int, int], **options: Any) -> Image:
    """A turned, scaled and shifted view: cell `p` shows `image` at `to_image(p)`; see `warp`."""
    nowhere, no_triangles = np.zeros((1, 2)), np.empty((0, 3), np.int32)
    window = Window(0, 0, *shape)
    return warp(
        image, to_image(nowhere), nowhere, no_triangles, window, outside=to_image, **options
    )


def shifted(picture: Image, offsets: Plane, interpolation: int = cv2.INTER_LINEAR) -> Image:
    """Each cell takes the picture's value at its own (x, y) offset from that cell."""
    flags = interpolation | cv2.WARP_RELATIVE_MAP
    return cv2.remap(picture, offsets, None, flags, borderMode=cv2.BORDER_REPLICATE)
