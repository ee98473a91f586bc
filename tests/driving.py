"""Work a real viewer as a person does: through its docks, with the mouse."""

import time

import numpy as np
from qtpy.QtCore import QEvent, QPoint, QPointF, Qt
from qtpy.QtGui import QMouseEvent, QWheelEvent
from qtpy.QtWidgets import QApplication, QOpenGLWidget, QPushButton

LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


def open_widget(viewer, name):
    return viewer.window.add_plugin_dock_widget("napari-fet", name)[1]


def settle(widget, seconds=90):
    """Let the widget's work finish and its layers arrive."""
    deadline = time.monotonic() + seconds
    QApplication.processEvents()
    while widget.busy:
        assert time.monotonic() < deadline, "the widget is still busy"
        time.sleep(0.002)
        QApplication.processEvents()


def click(widget, text, entry=None):
    """Press a button, or choose the entry of its menu that starts with `entry`."""
    buttons = getattr(widget, "native", widget).findChildren(QPushButton)
    (control,) = (each for each in buttons if each.text() == text)
    assert control.isEnabled()
    if entry:
        (action,) = (each for each in control.menu().actions() if each.text().startswith(entry))
        action.trigger()
    else:
        control.click()
    settle(widget)


def canvas_of(widget):
    return widget.window().findChild(QOpenGLWidget)


def on_canvas(widget, layer, position):
    viewer, canvas = widget.viewer, canvas_of(widget)
    world = np.array(layer.data_to_world(position))[-2:]
    row, column = (world - viewer.scene.camera.center[-2:]) * viewer.scene.camera.zoom
    return QPointF(column + canvas.width() / 2, row + canvas.height() / 2)


def wheel(control, at, notches):
    turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(
        at, control.mapToGlobal(at), QPoint(), turn, NO_BUTTON, Qt.KeyboardModifier(0), phase, False
    )
    QApplication.sendEvent(control, event)
    return event


def mouse(widget, action, layer, position, wait=True):
    """Send one mouse event, `hover`, `press`, `drag` or `release`, at a position in a layer."""
    canvas, at = canvas_of(widget), on_canvas(widget, layer, position)
    kind, button, held = {
        "hover": (QEvent.Type.MouseMove, NO_BUTTON, NO_BUTTON),
        "press": (QEvent.Type.MouseButtonPress, LEFT, LEFT),
        "drag": (QEvent.Type.MouseMove, NO_BUTTON, LEFT),
        "release": (QEvent.Type.MouseButtonRelease, LEFT, NO_BUTTON),
    }[action]
    time.sleep(0.02 * wait)  # napari drops moves that come faster
    event = QMouseEvent(kind, at, canvas.mapToGlobal(at), button, held, Qt.KeyboardModifier(0))
    QApplication.sendEvent(canvas, event)
    settle(widget if wait else widget.activity)
