"""Panels drawn as plain pictures, for files and figures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from napari_fet import pixels
from napari_fet.geometry.panels import COLOURS, Panel, View
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHIFT = 4  # bits of a position that lie below the pixel


def render(panel: Panel, height: int = 640) -> Image:
    """The panel's frame as an 8-bit RGB picture with about `height` rows."""
    grid = panel.frame.resampled(panel.frame.rows * panel.frame.step / height)
    canvas = np.full((*grid.shape, 3), 255, np.uint8)
    for view in panel.views:
        (_paint if view.is_image else _mark)(canvas, grid, view)
    return canvas


def _paint(canvas: Image, grid: Window, view: View) -> None:
    low, high = view.colour_limits
    values = pixels.colour_channels(view.data)
    window = view.window or Window(0, 0, *values.shape[:2])
    zoom = window.step / grid.step
    smooth = cv2.INTER_LINEAR if view.kind == "picture" else cv2.INTER_NEAREST
    size = [max(round(cells * zoom), 1) for cells in values.shape[1::-1]]
    values = cv2.resize(
        pixels.for_opencv(values), size, interpolation=cv2.INTER_AREA if zoom < 1 else smooth
    )
    levels = pixels.to_depth((values - np.float32(low)) / (high - low), np.uint8, 255)
    top, left = (
        round(offset / grid.step) for offset in (window.top - grid.top, window.left - grid.left)
    )
    levels = levels[max(-top, 0) :, max(-left, 0) :]
    under = canvas[max(top, 0) :, max(left, 0) :][: levels.shape[0], : levels.shape[1]]
    levels = levels[: under.shape[0], : under.shape[1]]
    if view.kind == "picture":
        under[...] = pixels.to_rgb(levels)
        return
    colours = colour_table(view)[levels]
    under[...] = under + (255 * colours[..., :3] - under) * colours[..., 3:]


def colour_table(view: View) -> Image:
    """(256, 4) RGBA from 0 to 1, for the values from one of the view's limits to the other."""
    stops = np.array(COLOURS.get(view.kind, [[0, 0, 0, 1], [1, 1, 1, 1]]))
    table = [np.interp(np.arange(256), np.linspace(0, 255, len(stops)), each) for each in stops.T]
    return np.array(table, np.float32).T


def colour_bar(view: View, rows: int, columns: int) -> Image:
    levels = np.linspace(0, 255, columns).astype(int)
    return np.tile(pixels.to_uint8(colour_table(view)[levels, :3], 1), (rows, 1, 1))


def bar_numbers(view: View) -> list[str]:
    """At a colour bar's left end, middle and right end."""
    low, high = view.colour_limits
    return [f"{float(f'{number:.2g}'):g}" for number in (low, (low + high) / 2, high)]


def _mark(canvas: Image, grid: Window, view: View) -> None:
    from matplotlib.colors import to_rgb

    colour = [255 * share for share in to_rgb(view.colour)]
    spots = (
        np.rint(grid.local(view.data)[..., ::-1].clip(-1e5, 1e5) * 2**_SHIFT).astype(int).tolist()
    )
    size = max(len(canvas) // 320, 1)
    for spot in spots:
        if view.kind == "points":
            cv2.circle(canvas, spot, round(1.5 * size * 2**_SHIFT), colour, -1, cv2.LINE_AA, _SHIFT)
        elif view.kind == "arrows":
            cv2.arrowedLine(canvas, *spot, colour, size, cv2.LINE_AA, _SHIFT, 0.3)
        else:
            cv2.line(canvas, *spot, colour, max(size // 2, 1), cv2.LINE_AA, _SHIFT)


def draw_rows(figure: "Figure", rows: Sequence[tuple[str, Sequence[Panel]]]) -> None:
    """Fill a figure with rows of captioned panels, each row with a label at its left."""
    columns = max(len(panels) for _, panels in rows)
    figure.set_size_inches(2.3 * columns + 0.4, 3.4 * len(rows))
    grid: Any = figure.subplots(len(rows), columns, squeeze=False)
    for line, (label, panels) in zip(grid, rows, strict=True):
        for axes in line:
            axes.set_axis_off()
        for axes, panel in zip(line, panels, strict=False):
            axes.imshow(render(panel))
            axes.set_title(panel.caption, fontsize=10, parse_math=False)
            if view := panel.measured:
                bar = axes.inset_axes((0.1, -0.06, 0.8, 0.035))
                bar.imshow(colour_bar(view, 1, 256), aspect="auto", extent=(0, 2, 0, 1))
                bar.set_xticks(range(3), bar_numbers(view), fontsize=8)
                bar.set_yticks([])
        place = {"transform": line[0].transAxes, "ha": "right", "va": "center"}
        line[0].text(-0.05, 0.5, label, rotation=90, fontsize=12, weight="bold", **place)
