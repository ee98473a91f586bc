"""Keep the keyboard with the canvas, where the workbench's keys and the arrows act."""

from typing import Any

from qtpy.QtCore import QEvent, QObject, Qt
from qtpy.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QLineEdit,
    QMainWindow,
    QOpenGLWidget,
    QWidget,
)

_KEYS = (QEvent.Type.KeyPress, QEvent.Type.KeyRelease)


class KeysToCanvas(QObject):
    """A click anywhere in the panel but on a text field gives the keyboard to the canvas."""

    def __init__(self, panel: QWidget) -> None:
        super().__init__(panel)
        self._panel = panel
        for control in (panel, *panel.findChildren(QWidget)):
            is_in_a_popup = control.window() is not panel.window()
            if not (is_in_a_popup or isinstance(control, QLineEdit | QAbstractSpinBox)):
                control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                control.installEventFilter(self)

    def eventFilter(self, watched: Any, event: Any) -> bool:
        kind = event.type()
        if kind == QEvent.Type.MouseButtonPress and (canvas := self._canvas()):
            canvas.setFocus()
        elif kind in _KEYS and not self._is_typing() and (canvas := self._canvas()):
            # The panel has the keyboard when it floats.
            QApplication.sendEvent(canvas, event)
            return True
        return False

    def _is_typing(self) -> bool:
        return isinstance(QApplication.focusWidget(), QLineEdit | QAbstractSpinBox)

    def _canvas(self) -> QWidget | None:
        window = self._panel.parentWidget()
        while window is not None and not isinstance(window, QMainWindow):
            window = window.parentWidget()
        return None if window is None else window.findChild(QOpenGLWidget)
