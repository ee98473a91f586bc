"""The plugin's docks: each widget opens once in a viewer, and the wheel scrolls it."""

from typing import Any

from napari import Viewer
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QAbstractSpinBox, QComboBox, QSlider, QTabBar, QWidget

from napari_fet.plugin.board.board import Board
from napari_fet.plugin.work import Lull


def open_widget(viewer: Viewer, title: str) -> Any:
    """The widget with this title in the Plugins menu, opened if need be, as the front tab."""
    dock, widget = viewer.window.add_plugin_dock_widget("napari-fet", title)
    dock.show()
    dock.raise_()
    return widget


def unwrapped(viewer: Viewer) -> Viewer:
    """napari hands over a proxy whose layers are proxies too, and never the same object twice."""
    return getattr(viewer, "__wrapped__", viewer)


class OncePerViewer(type(QWidget)):  # type: ignore[misc]
    """Makes a widget's class return the one that is open, or else one that carries on.

    napari names a dock that its menu opened differently from one that a script did, and so
    would open both.
    """

    def __call__(cls, napari_viewer: Viewer) -> Any:
        board = Board.of(unwrapped(napari_viewer))
        for widget in board.widgets:
            if type(widget) is cls:
                return widget
        widget = super().__call__(napari_viewer)
        widget.carry_on(board.closed_states.pop(cls, None))
        return widget


class WheelGuard(QObject):
    """Hands the wheel from the controls in `content` to the scroll area that holds them."""

    def __init__(self, content: QWidget) -> None:
        super().__init__(content)
        content.installEventFilter(self)
        # Any new text asks for a layout, and looking for new controls would slow a drag.
        self._later = Lull(self, self._guard_controls)

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if watched is not self.parent():
            if is_wheel := event.type() == QEvent.Type.Wheel:
                event.ignore()
            return is_wheel
        if event.type() == QEvent.Type.Show:
            self._guard_controls()
        elif event.type() == QEvent.Type.LayoutRequest:
            self._later.start()
        return False

    def _guard_controls(self) -> None:
        for kind in (QComboBox, QAbstractSpinBox, QSlider, QTabBar):
            for control in self.parent().findChildren(kind):
                control.installEventFilter(self)
