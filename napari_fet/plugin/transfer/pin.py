"""Pin a result, and flip between it and the current one."""

from dataclasses import replace
from typing import Any

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QHBoxLayout, QWidget

from napari_fet.geometry.panels import Panel, View
from napari_fet.geometry.window import Window
from napari_fet.plugin.forms import button
from napari_fet.views.lesson import Shown


class Pin(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.pinned: Panel | None = None
        self._current: Shown | None = None
        self.pin = button("Pin", self._pin, "Keep this result, to flip against the next")
        self.flip = button(
            "Flip", self.changed.emit, "Show the pinned result in the result's place"
        )
        self.flip.setCheckable(True)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for control in (self.pin, self.flip):
            control.setEnabled(False)
            layout.addWidget(control)

    def over(self, shown: Shown) -> list[Panel | None]:
        """The panels to show: while flipped, with the pinned result in the result's place."""
        self._current = shown
        self.pin.setEnabled(True)
        panels = list(shown.panels)
        if self.flip.isChecked() and "result" in shown.roles:
            panels[shown.roles.index("result")] = self.pinned and replace(
                self.pinned, landmarks=shown.frames["target"].local(shown.transfer.landmarks)
            )
        return panels

    def state(self) -> dict[str, Any] | None:
        pinned = self.pinned
        return {"caption": pinned.caption, "image": pinned.views[0].data} if pinned else None

    def restore(self, state: dict[str, Any] | None) -> None:
        self.pinned = None
        if state:
            image = state["image"]
            view = View("Pinned result", image)
            self.pinned = Panel(state["caption"], Window(0, 0, *image.shape[:2]), (view,))
        self.flip.setEnabled(bool(state))
        self.flip.setChecked(False)

    def _pin(self) -> None:
        if self._current:
            transfer, frame = self._current.transfer, self._current.frames["target"]
            caption = f"Pinned: {transfer.settings.method} at {transfer.settings.strength:g}"
            self.restore({"caption": caption, "image": transfer.image[frame.slices].copy()})
            self.changed.emit()
