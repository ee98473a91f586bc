"""One layer under the panels, for colour bars and for pictures that get no layer of their own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from napari import Viewer

from napari_fet.geometry.panels import Panel, View
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image
from napari_fet.plugin.board.shared import ROOM
from napari_fet.plugin.layers import ViewLayer, form_of, is_same_array
from napari_fet.views.layout import Box, Cell
from napari_fet.views.rendering import render
from napari_fet.views.slides import paste, paste_bar


def split(panels: Sequence[Panel]) -> tuple[list[View | None], list[Panel]]:
    """Of each panel, the image that gets a layer, if any does, and what is left for the backdrop.

    A panel's top image gets one, from the last panel to the first, while layers last.
    """
    images = [[view for view in panel.views if view.is_image] for panel in panels]
    tops: list[View | None] = [None] * len(panels)
    room = dict(ROOM)
    for number in reversed(range(len(panels))):
        for view in images[number][-1:]:
            if room[form_of(view)] > 0 or view.leading_axes:
                room[form_of(view)] -= 1
                tops[number] = images[number].pop()
    return tops, [replace(p, views=tuple(rest)) for p, rest in zip(panels, images, strict=True)]


class Backdrop(ViewLayer):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__(viewer)
        self._tiles: dict[Box, tuple[Panel, Image]] = {}
        self._bars: Sequence[tuple[Box, str]] = []

    def paint(
        self, cells: Sequence[Cell], under: Sequence[Panel], ratio: float, index: int
    ) -> None:
        """Draw `under` into `cells` at the screen's resolution, unless it is there already."""
        before, tiles = self._tiles, {}
        for cell, panel in zip(cells, under, strict=True):
            if cell.box in before and _is_alike(before[cell.box][0], panel):
                tiles[cell.box] = before[cell.box]
            elif panel.views or cell.panel.measured:  # a plane with no face under it lies on white
                tiles[cell.box] = panel, render(panel, max(round(cell.box.height * ratio), 1))
        bars = [(cell.bar, view.kind) for cell in cells if (view := cell.panel.measured)]
        is_same = tiles.keys() == before.keys() and all(tiles[box] is before[box] for box in tiles)
        if self.layer is not None and is_same and bars == self._bars:
            return
        self._tiles, self._bars = tiles, bars
        boxes = np.array([Box(0, 0, 5, 5), *tiles, *(box for box, _ in bars)])
        rows, columns = np.ceil(ratio * (boxes[:, :2] + boxes[:, 2:]).max(axis=0) + 1).astype(int)
        canvas = np.zeros((rows, columns, 4), np.uint8)
        for box, (_, tile) in tiles.items():
            paste(canvas, tile, box, ratio)
        for cell in cells:
            paste_bar(canvas, cell, ratio)
        view = View("Backdrop", canvas, window=Window(0.5, 0.5, rows, columns, 1 / ratio))
        self.show(view, np.eye(3), index, bool(tiles or bars))

    def hide(self) -> None:
        if self.layer is not None:
            self.layer.visible, self._tiles, self._bars = False, {}, []


def _is_alike(one: Panel, other: Panel) -> bool:
    if (one.frame, len(one.views)) != (other.frame, len(other.views)):
        return False
    return all(
        (old.window, old.limits) == (new.window, new.limits) and is_same_array(old.data, new.data)
        for old, new in zip(one.views, other.views, strict=True)
    )
