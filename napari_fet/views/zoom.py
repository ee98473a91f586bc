"""One zoom for all panels: each shows the same spot of its own face."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from napari_fet.dynamic.lazy import LazyStack
from napari_fet.geometry.panels import Panel, View
from napari_fet.geometry.window import Window
from napari_fet.scheme import Points

CLOSEST = 16.0


@dataclass(frozen=True, eq=False)
class Zoom:
    """A magnification round a spot.

    The spot is a weighted sum of a face's landmarks, or in panels without any, `shares` of the
    frame's height and width.
    """

    factor: float = 1.0
    shares: tuple[float, float] = (0.5, 0.5)
    weights: Any = None

    @classmethod
    def on(cls, panel: Panel, spot: Points, factor: float) -> "Zoom":
        corner, size = _extent(panel.frame)
        spot = spot.clip(corner + size / (2 * factor), corner + size - size / (2 * factor))
        weights = None if panel.landmarks is None else _weights(panel.landmarks, spot)
        return cls(factor, tuple((spot - corner) / size), weights)

    def frame(self, panel: Panel) -> Window:
        """The part of the panel's frame to show."""
        if self.factor == 1 or (self.weights is not None and panel.landmarks is None):
            return panel.frame
        corner, size = _extent(panel.frame)
        spot = (
            corner + size * self.shares if self.weights is None else self.weights @ panel.landmarks
        )
        top, left = (spot - size / (2 * self.factor)).clip(
            corner, corner + size - size / self.factor
        )
        return Window(top + 0.5, left + 0.5, *panel.frame.shape, panel.frame.step / self.factor)


def middle_of(frame: Window) -> Points:
    return frame.corners.mean(axis=0)


def _extent(frame: Window) -> tuple[Points, Points]:
    return np.array([frame.top, frame.left]) - 0.5, np.array(frame.shape) * frame.step


def _weights(landmarks: Points, spot: Points) -> Any:
    """Weights that sum to 1 and give the spot, mostly from the landmarks near it."""
    offsets = (landmarks - spot) / np.ptp(landmarks, axis=0).max()
    nearness = 1 / (np.square(offsets).sum(axis=1) + 1e-3) ** 2
    terms = np.c_[np.ones(len(offsets)), offsets]
    return nearness * (terms @ np.linalg.pinv(terms.T * nearness @ terms)[0])


def cut_to(panel: Panel, frame: Window) -> Panel:
    """The panel with only what lies in `frame`, as napari cannot clip a layer to its panel."""
    if frame == panel.frame:
        return panel
    views = (
        _cut_image(view, frame) if view.is_image else _cut_marks(view, frame)
        for view in panel.views
    )
    return replace(panel, frame=frame, views=tuple(filter(None, views)))


def _cut_image(view: View, frame: Window) -> View | None:
    data, leading = view.data, view.leading_axes
    shape = data.shape[leading : leading + 2]
    window, (corner, size) = view.window or Window(0, 0, *shape), _extent(frame)
    start = (corner - _extent(window)[0]) / window.step
    first = np.ceil(start).clip(0, shape).astype(int).tolist()
    last = np.floor(start + size / window.step).clip(0, shape).astype(int).tolist()
    rows, columns = last[0] - first[0], last[1] - first[1]
    if min(rows, columns) < 1:
        return None
    part = slice(first[0], last[0]), slice(first[1], last[1])
    if isinstance(data, LazyStack):
        cut: Any = LazyStack(
            lambda n: data.frame(n)[part], (len(data), rows, columns, *data.shape[3:]), data.dtype
        )
    else:
        cut = data[(slice(None),) * leading + part]
    top, left = window.top + first[0] * window.step, window.left + first[1] * window.step
    return replace(
        view,
        data=cut,
        window=Window(top, left, rows, columns, window.step),
        limits=view.colour_limits,
    )


def _cut_marks(view: View, frame: Window) -> View:
    low, size = _extent(frame)
    if view.kind == "points":
        is_inside = (np.abs(view.data[:, -2:] - low - size / 2) <= size / 2).all(axis=1)
        return replace(view, data=view.data[is_inside])
    # Each line keeps the stretch between where it enters the frame and where it leaves.
    start, step = view.data[:, 0], view.data[:, 1] - view.data[:, 0]
    crossings = (np.array([low, low + size])[:, None] - start) / np.where(step == 0, 1e-9, step)
    ends = np.c_[crossings.min(axis=0).max(axis=1), crossings.max(axis=0).min(axis=1)].clip(0, 1)
    lines = start[:, None] + ends[..., None] * step[:, None]
    return replace(view, data=lines[ends[:, 0] < ends[:, 1]])
