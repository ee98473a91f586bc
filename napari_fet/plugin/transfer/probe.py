"""The probe: the blend's equation under the mouse, and its triangle lit on every face."""

from typing import Any

import numpy as np
from napari import Viewer
from qtpy.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from napari_fet.geometry.panels import View
from napari_fet.plugin.board.board import Board
from napari_fet.plugin.layers import ViewLayers
from napari_fet.plugin.work import plain_label
from napari_fet.views.lesson import Shown
from napari_fet.views.probe import probe

_LAYER = "Probed triangle"
_HINT = "Point at a face."


class ProbeReadout(QWidget):
    def __init__(self, board: Board) -> None:
        super().__init__()
        self.switch, self.readout = QCheckBox("Probe"), plain_label(_HINT)
        self.switch.setToolTip("Point at a pixel to see its triangle and its numbers")
        self.readout.setMinimumHeight(5 * self.fontMetrics().height())
        self.layers, self._board = ViewLayers(board.viewer), board
        self._shown: Shown | None = None
        self._band = ""
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.readout)
        self.hide()
        self.switch.toggled.connect(self._switched)

    def follow(self, shown: Shown, band: str) -> None:
        self._shown, self._band = shown, band

    def hovered(self, viewer: Viewer, event: Any) -> None:
        if not self.switch.isChecked() or not self._shown or event.is_dragging:
            return
        roles, at = self._shown.roles, self._board.locate(event.position)
        role = roles[at[0]] if at and at[0] < len(roles) else ""
        found = probe(self._shown.transfer, role, at[1], self._band) if at and role else None
        self.readout.setText(found.text if found else _HINT)
        if found is None:
            return
        lines = []
        for each, placement in zip(roles, self._board.placements, strict=False):
            if each:
                corners = found.corners[each] @ placement[:2, :2].T + placement[:2, 2]
                lines.append(np.stack([corners, np.roll(corners, 1, axis=0)], axis=1))
        view = View(_LAYER, np.concatenate(lines), "lines", limits=(0, 1000), colour="yellow")
        layer = self.layers.show(view, np.eye(3))
        if viewer.layers[-1] is not layer:
            viewer.layers.move(viewer.layers.index(layer), len(viewer.layers))
        if not layer.visible:
            layer.visible = True

    def _switched(self, on: bool) -> None:
        self.setVisible(on)
        if not on:
            self.layers.remove(_LAYER)
