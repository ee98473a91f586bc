"""Any view as a slide, and an animated one as a clip of slides."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_fet.dynamic.lazy import LazyStack
from napari_fet.geometry.panels import Panel, View
from napari_fet.pixels import Image
from napari_fet.views.layout import LINE, Box, Cell, lay_out
from napari_fet.views.rendering import colour_bar, render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIZE = (1080, 1920)
DPI = 96
_NOTE_SIZE = 22

Panels = Sequence[Panel | None]


def at_step(panels: Panels, step: Sequence[int]) -> list[Panel | None]:
    """Still panels, with each stack at the sliders' `step`, of which time is the last."""

    def still(view: View) -> View:
        if not (leading := view.leading_axes):
            return view
        if not view.is_image:
            return replace(view, data=view.data[view.data[:, 0] == step[-1], 1:])
        index = np.minimum(step[-leading:], np.array(view.data.shape[:leading]) - 1)
        return replace(view, data=np.asarray(view.data[tuple(index.tolist())]))

    return [panel and replace(panel, views=tuple(map(still, panel.views))) for panel in panels]


def paste(canvas: Image, picture: Image, box: Box, ratio: float = 1) -> None:
    """Put an RGB picture at the box's corner; `ratio` is the canvas's pixels to the box's."""
    part = canvas[max(round(box.top * ratio), 0) :, max(round(box.left * ratio), 0) :]
    part = part[: len(picture), : picture.shape[1]]
    part[..., :3], part[..., 3:] = picture[: len(part), : part.shape[1]], 255


def paste_bar(canvas: Image, cell: Cell, ratio: float = 1) -> None:
    if view := cell.panel.measured:
        size = (max(round(side * ratio), 1) for side in cell.bar[2:])
        paste(canvas, colour_bar(view, *size), cell.bar, ratio)


def draw_slide(
    figure: "Figure", panels: Panels, columns: int | None = None, note: str = ""
) -> None:
    """Still panels with their captions and colour bars, and under them a `note`."""
    note_height = LINE * _NOTE_SIZE * len(note.splitlines())
    cells = list(filter(None, lay_out(panels, (SIZE[0] - note_height, SIZE[1]), columns)))
    canvas = np.full((*SIZE, 3), 255, np.uint8)
    for cell in cells:
        paste(canvas, render(cell.panel, round(cell.box.height)), cell.box)
        paste_bar(canvas, cell)
    figure.set_layout_engine("none")
    figure.set_size_inches(SIZE[1] / DPI, SIZE[0] / DPI)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.imshow(canvas, interpolation="none")
    for cell in cells:
        for text, row, column in cell.texts():
            axes.text(
                column, row, text, size=cell.font_size, ha="center", va="center", parse_math=False
            )
    axes.text(40, SIZE[0] - 10, note, size=_NOTE_SIZE, va="bottom", parse_math=False)


def slide_clip(panels_at: Any, count: int, columns: int | None = None) -> LazyStack:
    """A slide for each of `count` frames, from the still panels that `panels_at` gives for it."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    canvas, first = FigureCanvasAgg(figure := Figure(dpi=DPI)), panels_at(0)
    draw_slide(figure, first, columns)
    canvas.draw()
    background, cells = np.array(canvas.buffer_rgba())[..., :3], lay_out(first, SIZE, columns)

    def frame(index: int) -> Image:
        slide = background.copy()
        for cell, panel in zip(cells, panels_at(index), strict=True):
            if cell:
                paste(slide, render(panel, round(cell.box.height)), cell.box)
        return slide

    return LazyStack(frame, (count, *background.shape), np.uint8)
