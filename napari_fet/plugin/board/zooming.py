"""The wheel and the hand on the board: they move the panels' shared zoom, not napari's camera."""

from collections.abc import Callable
from typing import Any

import numpy as np
from napari import Viewer
from qtpy.QtCore import QEvent, QObject, Qt, Signal

from napari_fet.geometry.panels import Panel
from napari_fet.geometry.window import Window
from napari_fet.views.layout import Cell
from napari_fet.views.zoom import CLOSEST, Zoom, middle_of

_NOTCH = 1.3


class Zooming(QObject):
    """An event filter for the canvas. `cells` gives those on show."""

    changed = Signal()
    resized = Signal()

    def __init__(self, viewer: Viewer, cells: Callable[[], list[Cell | None]]) -> None:
        super().__init__()
        self._viewer, self._cells, self.zoom = viewer, cells, Zoom()
        self._frames: dict[tuple[int, Window], Window] = {}
        self._held: tuple[int, Any] | None = None

    def frame(self, number: int, panel: Panel) -> Window:
        """The part of a panel to show. It holds still while the landmarks are dragged."""
        return self._frames.setdefault((number, panel.frame), self.zoom.frame(panel))

    def set_zoom(self, zoom: Zoom) -> None:
        self.zoom = zoom
        self.forget_frames()
        self.changed.emit()

    def forget_frames(self) -> None:
        self._frames = {}

    def eventFilter(self, canvas: Any, event: Any) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Resize:
            self.resized.emit()
        elif kind == QEvent.Type.Wheel and self._cells():
            if event.modifiers() != Qt.KeyboardModifier.NoModifier:
                return False  # napari's, for its sliders and its brush
            if grip := self._grip(self._position(canvas, event)):
                factor = self.zoom.factor * _NOTCH ** (event.angleDelta().y() / 120)
                self._hold(*grip, self._position(canvas, event), min(max(factor, 1), CLOSEST))
            return True
        elif kind == QEvent.Type.MouseButtonPress:
            self._held = self._grip(self._position(canvas, event))
        elif kind == QEvent.Type.MouseMove and self._held and self.zoom.factor > 1:
            is_hand = (
                event.buttons() == Qt.MouseButton.LeftButton and self._viewer.scene.camera.mouse_pan
            )
            if is_hand or event.buttons() == Qt.MouseButton.MiddleButton:
                self._hold(*self._held, self._position(canvas, event), self.zoom.factor)
                return True
        return False

    def _position(self, canvas: Any, event: Any) -> Any:
        camera, at = self._viewer.scene.camera, event.position()
        offset = np.array([at.y() - canvas.height() / 2, at.x() - canvas.width() / 2])
        return camera.center[-2:] + offset / camera.zoom

    def _grip(self, position: Any) -> tuple[int, Any] | None:
        """The number of the panel at a position on the board, and the spot in its picture."""
        for number, cell in enumerate(self._cells()):
            if cell and cell.box.holds(*position):
                placement = cell.box.placement(self.frame(number, cell.panel))
                return number, np.linalg.solve(placement, [*position, 1])[:2]
        return None

    def _hold(self, number: int, spot: Any, position: Any, factor: float) -> None:
        """Zoom so that a panel's `spot` lies at `position`."""
        if number < len(cells := self._cells()) and (cell := cells[number]):
            whole = cell.box.placement(cell.panel.frame)
            middle = (whole @ [*middle_of(cell.panel.frame), 1])[:2]
            centre = spot - (position - middle) / (whole[0, 0] * factor)
            self.set_zoom(Zoom.on(cell.panel, centre, factor) if factor > 1.01 else Zoom())
