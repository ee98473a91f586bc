"""A small face that shows where the selected points belong."""

from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
from qtpy.QtCore import QPointF, Qt, Signal
from qtpy.QtGui import QColor, QPainter, QPen
from qtpy.QtWidgets import QWidget

from napari_fet import scheme
from napari_fet.landmarks.names import GROUP_OF
from napari_fet.plugin.landmarks import style

_HEIGHT, _MARGIN = 150, 10


@cache
def _shape() -> scheme.Points:
    """The mean face from 0 to 1, with its lips and lids parted so that each point shows."""
    points = scheme.template().copy()
    points[np.r_[55:60, 65:68]] += [0.045, 0]
    points[scheme.LOWER_LIDS] += [0.012, 0]
    points[scheme.UPPER_LIDS] -= [0.012, 0]
    return (points - points.min(axis=0)) / np.ptp(points[:, 0])


class FaceDiagram(QWidget):
    """`picked` sends the number of a point that is clicked."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(_HEIGHT)
        self.setToolTip("Click a point to go to it. Red points are suspect.")
        self.selected: Collection[int] = ()
        self.suspect: Collection[int] = ()

    def mark(self, selected: Collection[int], suspect: Collection[int]) -> None:
        self.selected, self.suspect = selected, suspect
        self.update()

    def positions(self) -> scheme.Points:
        points = _shape() * (_HEIGHT - 2 * _MARGIN)
        return points + np.array([_MARGIN, (self.width() - points[:, 1].max()) / 2])

    def paintEvent(self, _event: Any) -> None:
        spots = [QPointF(x, y) for y, x in self.positions().tolist()]
        colours = [QColor(style.COLOURS[group]) for group in GROUP_OF]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), QColor("#1b1d22"))  # the colours need a dark ground
            for start, end in scheme.OUTLINE_EDGES:
                painter.setPen(QPen(colours[start].darker(160), 1))
                painter.drawLine(spots[start], spots[end])
            painter.setPen(Qt.PenStyle.NoPen)
            for number, spot in enumerate(spots):
                is_suspect = number in self.suspect
                painter.setBrush(QColor(style.SUSPECT) if is_suspect else colours[number])
                painter.drawEllipse(spot, 2.0 + 1.5 * is_suspect, 2.0 + 1.5 * is_suspect)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(QColor("white"), 2))
            ring = 7.0 if len(self.selected) == 1 else 3.5
            for number in self.selected:
                painter.drawEllipse(spots[number], ring, ring)

    def mousePressEvent(self, event: Any) -> None:
        at = event.pos()
        distances = np.linalg.norm(self.positions() - [at.y(), at.x()], axis=1)
        if distances.min() < 2 * _MARGIN:
            self.picked.emit(int(distances.argmin()))
