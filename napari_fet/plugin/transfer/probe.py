"""The probe: equations 3 to 6 for the pixel under the mouse, and its triangle on every face."""

from dataclasses import replace
from typing import Any

import numpy as np
from napari import Viewer
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox

from napari_fet.geometry.panels import View
from napari_fet.plugin.board.board import Board
from napari_fet.plugin.board.scene import Scene
from napari_fet.views.lesson import Shown
from napari_fet.views.probe import probe

_HINT = "Point at a face."
_LINES = 5


class ProbeSwitch(QCheckBox):
    """It stays on the last pixel that was pointed at, and works it out anew for each result."""

    moved = Signal()

    def __init__(self, board: Board) -> None:
        super().__init__("Probe")
        self.setToolTip("Point at a pixel to see its triangle and its numbers")
        self._board = board
        self._scene: Scene | None = None
        self._roles: list[str] = []
        self._spot: tuple[str, Any] | None = None

    def over(self, scene: Scene, shown: Shown, band: str) -> Scene:
        """The scene with the probe's numbers and triangles, if it is switched on."""
        self._scene, self._roles = None, shown.roles
        if not self.isChecked():
            return scene
        is_on_a_face = self._spot and self._spot[0] in shown.roles
        found = probe(shown.transfer, *self._spot, band) if self._spot and is_on_a_face else None
        panels, text = list(scene.panels), found.text if found else _HINT
        for number, (role, panel) in enumerate(zip(shown.roles, panels, strict=False)):
            if found and role and panel:
                corners = found.corners[role]
                lines = np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)
                panels[number] = panel.plus(View("Probed triangle", lines, "lines", colour="lime"))
        self._scene = replace(
            scene, panels=panels, note=text + "\n " * (_LINES - 1 - text.count("\n"))
        )
        return self._scene

    def hovered(self, _viewer: Viewer, event: Any) -> None:
        if self._scene is None or self._board.scene is not self._scene or event.is_dragging:
            return
        at = self._board.locate(event.position)
        if at and at[0] < len(self._roles) and self._roles[at[0]]:
            self._spot = self._roles[at[0]], at[1]
            self.moved.emit()
