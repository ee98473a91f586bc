"""The board's text: captions and colour bars' numbers in a layer, and a large note under them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Points

from napari_fet.plugin.layers import add_quietly, mark_ours, set_data, switch
from napari_fet.views.layout import LINE, Cell

_USUAL_LETTERS = 48  # in a line of the note; its room is made for these, so the panels hold still
_NOTE_LETTERS = 8  # beyond that its text shrinks, in steps of so many
_NOTE_LETTER = 0.9  # a letter's width in pixels for each point
_NOTE_SHARE = 0.25  # the most of the canvas's height that it takes


class Captions:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer, self._layer = viewer, None
        self._shown: Any = None
        self._overlay_before: dict[str, Any] | None = None

    @property
    def layer(self) -> Points | None:
        return self._layer if self._layer in self._viewer.layers else None

    def show(self, cells: Sequence[Cell]) -> None:
        texts = [text for cell in cells for text in cell.texts()]
        if (layer := self.layer) is None:
            clear = {"face_color": "transparent", "border_color": "transparent"}
            layer = self._layer = mark_ours(Points(name="Captions", **clear))
            add_quietly(self._viewer, layer)
            self._shown = None
        colour = "black" if self._viewer.theme == "light" else "white"
        if self._shown != (wanted := (texts, cells[0].font_size, colour)):
            self._shown = wanted
            switch(layer, True)  # first, as napari keeps a hidden layer's old point numbers
            if not np.array_equal(layer.data, spots := np.array([text[1:] for text in texts])):
                set_data(layer, spots)
                layer.selected_data, layer.editable = set(), False
            strings = {"array": [text[0] for text in texts], "default": ""}
            layer.text = {"string": strings, "size": cells[0].font_size, "color": colour}

    def show_note(self, note: str) -> float:
        """Returns the height that it takes at the foot of the canvas."""
        overlay, (height, width) = self._viewer.canvas.overlays.text, self._viewer.canvas.size
        if not note:
            if self._overlay_before:
                overlay.update(self._overlay_before)
            self._overlay_before = None
            return 0
        lines = note.split("\n")
        tallest = _NOTE_SHARE * height / (LINE * len(lines))
        letters = _NOTE_LETTERS * math.ceil(max(map(len, lines)) / _NOTE_LETTERS)
        usual, size = (
            max(int(min(width / (_NOTE_LETTER * count), tallest)), 6)
            for count in (_USUAL_LETTERS, max(letters, _USUAL_LETTERS))
        )
        wanted = {"text": note, "font_size": size, "position": "bottom_left", "visible": True}
        self._overlay_before = self._overlay_before or {
            key: getattr(overlay, key) for key in wanted
        }
        for key, value in wanted.items():
            setattr(overlay, key, value)
        return 1.2 * LINE * usual * len(lines) + 8

    def hide(self) -> None:
        switch(self.layer, False)
        self._shown = None
        self.show_note("")

    def remove(self) -> None:
        if self.layer is not None:
            self._viewer.layers.remove(self.layer)
