"""The text over a board's panels, sized to fit them at any zoom."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Points

from napari_fet.plugin.layers import add_quietly, mark_ours

LINE_HEIGHT = 56
"""The room for a line, in the board's units."""

_LARGEST = 12  # points
_PIXELS_A_POINT = np.array([2.0, 0.8])  # a line's height and a letter's width


class Captions:
    def __init__(self, viewer: Viewer, width: float) -> None:
        self._viewer, self._width = viewer, width
        self.layer: Points | None = None
        self._texts: list[str] = []
        viewer.scene.camera.events.zoom.connect(self._fit)

    def show(self, texts: Sequence[str], spots: Any) -> Points:
        """Centre each text on its spot."""
        layer = self.layer
        if layer is None or layer not in self._viewer.layers:
            clear = {"face_color": "transparent", "border_color": "transparent"}
            layer = self.layer = mark_ours(Points(name="Captions", **clear))
            add_quietly(self._viewer, layer)
            self._texts = []
        if self._texts != texts or not np.array_equal(layer.data, spots):
            layer.visible = True  # first, as napari keeps a hidden layer's old point numbers
            self._texts = list(texts)
            if not np.array_equal(layer.data, spots):
                layer.data = spots
                layer.selected_data, layer.editable = set(), False
            colour = "black" if self._viewer.theme == "light" else "white"
            layer.text = {"string": self._texts, "size": self._size(), "color": colour}
        return layer

    def _size(self) -> float:
        letters = max(len(line) for text in self._texts for line in text.split("\n"))
        room = self._viewer.scene.camera.zoom * np.array(
            [LINE_HEIGHT, self._width / max(letters, 1)]
        )
        return float(np.clip(np.floor(2 * (room / _PIXELS_A_POINT).min()) / 2, 1, _LARGEST))

    def _fit(self) -> None:
        if self._texts and self.layer is not None and self.layer.visible:
            self.layer.text.size = self._size()
