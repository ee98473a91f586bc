"""The part of a picture that a step works on, so that cost follows the face's size."""

import math
from dataclasses import dataclass

import numpy as np

from napari_fet.scheme import Points


@dataclass(frozen=True)
class Window:
    """A grid of `rows` x `columns` cells over a picture, each `step` pixels wide.

    Its corner is the corner of the pixel (`top`, `left`).
    """

    top: float
    left: float
    rows: int
    columns: int
    step: float = 1.0

    @classmethod
    def around(cls, points: Points, margin: float = 0, within: tuple[int, ...] = ()) -> "Window":
        """The pixels that cover `points`, cut to a picture of shape `within`; never empty."""
        top, left = (math.floor(low - margin) for low in points.min(axis=0).tolist())
        bottom, right = (math.ceil(high + margin) + 1 for high in points.max(axis=0).tolist())
        if within:
            top, left = min(max(top, 0), within[0] - 1), min(max(left, 0), within[1] - 1)
            bottom, right = (
                max(min(bottom, within[0]), top + 1),
                max(min(right, within[1]), left + 1),
            )
        return cls(top, left, bottom - top, right - left)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def slices(self) -> tuple[slice, slice]:
        """The window's pixels in its picture, for a `step` of 1."""
        top, left = int(self.top), int(self.left)
        return slice(top, top + self.rows), slice(left, left + self.columns)

    @property
    def origin(self) -> Points:
        """The centre of the first cell, in the picture."""
        inset = (self.step - 1) / 2
        return np.array([self.top + inset, self.left + inset])

    @property
    def corners(self) -> Points:
        """The centres of the first and the last cell, in the picture."""
        return self.origin + np.array([[0, 0], [self.rows - 1, self.columns - 1]]) * self.step

    def part(self, points: Points, margin: float = 0) -> tuple["Window", tuple[slice, slice]]:
        """The cells that cover `points` and a margin in pixels: as a window, and as an index."""
        cells = Window.around(self.local(points), margin / self.step, self.shape)
        top, left = self.top + cells.top * self.step, self.left + cells.left * self.step
        return Window(top, left, *cells.shape, self.step), cells.slices

    def local(self, points: Points) -> Points:
        """Positions in the picture as positions on this grid."""
        moved = points - self.origin
        return moved if self.step == 1 else moved / self.step

    def cell_at(self, position: Points) -> tuple[int, int] | None:
        """The cell that holds a position in the picture, if any does."""
        row, column = map(round, self.local(position).tolist())
        return (row, column) if 0 <= row < self.rows and 0 <= column < self.columns else None

    def resampled(self, step: float) -> "Window":
        """The same area with cells of another size."""
        rows, columns = (math.ceil(cells * self.step / step) for cells in self.shape)
        return Window(self.top, self.left, rows, columns, step)

    def inside(self, outer: "Window") -> "Window":
        """This window with its corner counted from the corner of `outer`."""
        return Window(self.top - outer.top, self.left - outer.left, *self.shape, self.step)
