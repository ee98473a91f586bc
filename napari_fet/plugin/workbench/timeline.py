"""A strip with a lane for each kind of frame, and a line at the one that is showing."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QRectF, Qt, Signal
from qtpy.QtGui import QColor, QPainter
from qtpy.QtWidgets import QWidget

from napari_fet.plugin.landmarks import style

LANES = {"corrected": "#56b4e9", "done": "#2fe0b0", "suspect": style.SUSPECT, "lost": "#b0b0b0"}
_LANE, _LABELS = 13, 62  # pixels


class Timeline(QWidget):
    """`picked` sends the frame under a click or a drag."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(_LANE * len(LANES))
        self.setToolTip("Click to go to a frame. A paler stretch follows a correction beside it.")
        self.lanes: Mapping[str, NDArray[Any]] = {}
        self._count, self._frame = 1, 0

    def show_frames(self, lanes: Mapping[str, NDArray[Any]], frame: int) -> None:
        """Each lane has a value a frame: 1, 0, or between them for a paler mark."""
        self.lanes, self._frame, self._count = lanes, frame, len(lanes["lost"])
        self.update()

    def left_of(self, frame: float) -> float:
        return _LABELS + frame * (self.width() - _LABELS) / self._count

    def paintEvent(self, _event: Any) -> None:
        from napari_fet.landmarks.tracking.track import runs  # PyAV is slow to import

        painter, ink = QPainter(self), self.palette().windowText().color()
        font = painter.font()
        font.setPixelSize(_LANE - 2)
        painter.setFont(font)
        painter.setPen(ink)
        for place, (name, values) in enumerate(self.lanes.items()):
            top = place * _LANE
            painter.drawText(QRectF(0, top, _LABELS, _LANE), Qt.AlignmentFlag.AlignVCenter, name)
            spans = [(range(self._count), QColor(128, 128, 128, 40))]
            for marked, opacity in ((values > 0, 110), (values >= 1, 255)):
                colour = QColor(LANES[name])
                colour.setAlpha(opacity)
                spans += [(run, colour) for run in runs(marked)]
            for run, colour in spans:
                left, right = self.left_of(run.start), self.left_of(run.stop)
                painter.fillRect(QRectF(left, top + 1, max(right - left, 2), _LANE - 2), colour)
        painter.fillRect(QRectF(self.left_of(self._frame + 0.5) - 0.5, 0, 1, self.height()), ink)

    def mousePressEvent(self, event: Any) -> None:
        along = (event.position().x() - _LABELS) / (self.width() - _LABELS)
        self.picked.emit(int(np.clip(along * self._count, 0, self._count - 1)))

    mouseMoveEvent = mousePressEvent
