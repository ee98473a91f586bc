"""The part of a picture that a step works on, so that cost follows the face's size."""

from dataclasses import dataclass

import numpy as np

from napari_fet.scheme import Points


@dataclass(frozen=True)
class Window:
    """A grid of `rows` x `columns` cells over a picture, each `step` pixels wide.

    Its corner is the corner of the pixel (`top`, `left`).
    """

    top: int
    left: int
    rows: int
    columns: int
    step: float = 1.0

    @classmethod
    def around(cls, points: Points, margin: float = 0, within: tuple[int, ...] = ()) -> "Window":
        """The pixels that cover `points`, cut to a picture of shape `within`; never empty."""
        low = np.floor(points.min(axis=0) - margin)
        high = np.ceil(points.max(axis=0) + margin) + 1
        if within:
            size = np.array(within[:2])
            low = np.minimum(np.maximum(low, 0), size - 1)
            high = np.maximum(np.minimum(high, size), low + 1)
        return cls(int(low[0]), int(low[1]), int(high[0] - low[0]), int(high[1] - low[1]))

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def slices(self) -> tuple[slice, slice]:
        """The window's pixels in its picture, for a `step` of 1."""
        return slice(self.top, self.top + self.rows), slice(self.left, self.left + self.columns)

    @property
    def origin(self) -> Points:
        """The centre of the first cell, in the picture."""
        return np.array([self.top, self.left]) + (self.step - 1) / 2

    def local(self, points: Points) -> Points:
        """Positions in the picture as positions on this grid."""
        return (points - self.origin) / self.step

    def resampled(self, step: float, multiple: int = 1) -> "Window":
        """The same area with cells of another size, grown to a `multiple` of them each way."""
        cells = np.ceil(np.array(self.shape) * self.step / step / multiple).astype(int) * multiple
        return Window(self.top, self.left, int(cells[0]), int(cells[1]), step)

    def inside(self, outer: "Window") -> "Window":
        """This window with its corner counted from the corner of `outer`."""
        return Window(self.top - outer.top, self.left - outer.left, *self.shape, self.step)
