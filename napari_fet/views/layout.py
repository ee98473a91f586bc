"""Panels laid out to fill a canvas or a slide, with room for captions and colour bars."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_fet.geometry.panels import Panel
from napari_fet.geometry.window import Window
from napari_fet.views.rendering import bar_numbers

LINE, LETTER = 1.9, 0.98
"""A line's height and a letter's width, in pixels for each point of the font's size."""

_GAP = 6
_BAR = 0.45  # lines


class Box(NamedTuple):
    """In pixels."""

    top: float
    left: float
    height: float
    width: float

    def placement(self, frame: Window) -> NDArray[np.float64]:
        """The 3 x 3 matrix that puts a picture's `frame` into this box."""
        scale = self.width / (frame.columns * frame.step)
        top, left = self.top - scale * (frame.top - 0.5), self.left - scale * (frame.left - 0.5)
        return np.array([[scale, 0, top], [0, scale, left], [0, 0, 1]])

    def holds(self, row: float, column: float) -> bool:
        return 0 <= row - self.top <= self.height and 0 <= column - self.left <= self.width


@dataclass(frozen=True, eq=False)
class Cell:
    """Where one panel's picture goes, with its caption wrapped to fit over it."""

    panel: Panel
    box: Box
    caption: list[str]
    font_size: float

    @property
    def bar(self) -> Box:
        top, left, height, width = self.box
        return Box(top + height + 3, left + 0.15 * width, _BAR * LINE * self.font_size, 0.7 * width)

    def texts(self) -> Iterator[tuple[str, float, float]]:
        """Each line of the caption and each number of the colour bar, with its middle."""
        line, box, bar = LINE * self.font_size, self.box, self.bar
        for place, text in enumerate(self.caption, -len(self.caption)):
            yield text, box.top + (place + 0.45) * line, box.left + box.width / 2
        numbers = bar_numbers(self.panel.measured) if self.panel.measured else []
        is_crowded = 2.4 * LETTER * self.font_size * max(map(len, numbers), default=0) > bar.width
        for place, text in list(enumerate(numbers))[:: 1 + is_crowded]:
            yield text, bar.top + bar.height + 0.5 * line, bar.left + place * bar.width / 2


def lay_out(
    panels: Sequence[Panel | None], size: tuple[float, float], columns: int | None = None
) -> list[Cell | None]:
    """Fill `size` with rows of panels; None leaves a gap. Without `columns`, the best are taken."""
    font_size = float(np.clip(np.floor(min(size[1] / 75, size[0] / 50)), 8, 18))
    counts = [columns] if columns else range(1, len(panels) + 1)
    layouts = (_grid(panels, size, count, font_size) for count in counts)
    return max(layouts, key=lambda cells: min(cell.box.width for cell in cells if cell))


def _grid(
    panels: Sequence[Panel | None], size: tuple[float, float], columns: int, font_size: float
) -> list[Cell | None]:
    line, letter, widest = LINE * font_size, LETTER * font_size, size[1] / columns - _GAP
    captions = [_wrapped(p.caption, widest / letter) if p else [] for p in panels]
    rows = [range(at, min(at + columns, len(panels))) for at in range(0, len(panels), columns)]
    has_bar = [bool(panel and panel.measured) for panel in panels]
    above = [line * max(len(captions[n]) for n in row) + _GAP for row in rows]
    below = [(1.15 + _BAR) * line * any(has_bar[n] for n in row) for row in rows]
    text_height = sum(above) + sum(below) + _GAP
    if text_height > 0.55 * size[0] and font_size > 6:
        return _grid(panels, size, columns, font_size - 1)
    aspect = float(np.median([p.frame.rows / p.frame.columns for p in panels if p]))
    height = max(min((size[0] - text_height) / len(rows), widest * aspect), 1)
    longest = letter * max((len(text) for each in captions for text in each), default=0)
    pitch = max(height / aspect, longest) + _GAP
    cells: list[Cell | None] = []
    top = (size[0] - text_height - height * len(rows)) / 2
    for row, over, under in zip(rows, above, below, strict=True):
        for column, number in enumerate(row):
            if (panel := panels[number]) is None:
                cells.append(None)
                continue
            scale = min(height / panel.frame.rows, max(pitch - _GAP, 1) / panel.frame.columns)
            tall, wide = (scale * count for count in panel.frame.shape)
            left = size[1] / 2 + (column + 0.5 - columns / 2) * pitch - wide / 2
            box = Box(round(top + over), round(left), tall, wide)
            cells.append(Cell(panel, box, captions[number], font_size))
        top += over + height + under
    return cells


def _wrapped(caption: str, letters: float) -> list[str]:
    most = max(math.floor(letters), 1)
    return [part for line in caption.split("\n") for part in textwrap.wrap(line, most)]
