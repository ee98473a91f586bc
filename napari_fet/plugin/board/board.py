"""Labelled panels side by side, each scaled to one size."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np
from napari import Viewer
from napari.layers import Layer, Points
from qtpy.QtCore import QObject, QTimer, Signal

from napari_fet.geometry.panels import Panel
from napari_fet.geometry.window import Window
from napari_fet.plugin.board.captions import LINE_HEIGHT, Captions
from napari_fet.plugin.layers import Placement, ViewLayers

_CELL = np.array([640.0, 512.0])
_GAP = 16
_SLICE = 0.04  # seconds of work before the window gets a turn

_on_show: WeakKeyDictionary[Layer, "Board"] = WeakKeyDictionary()


class Guest(Protocol):
    """Layers that belong to a picture, such as its landmarks, and follow it into a panel."""

    @property
    def layers(self) -> Sequence[Layer]: ...

    def place(self, placement: Placement | None) -> None:
        """Lie over the picture at `placement`, or with None over its own layer again."""


class Board(QObject):
    """Shows panels in rows, and hides every other layer until `leave`.

    The user's layers are never moved. `revealed` sends the name of a view whose hidden layer
    the user has switched on, so that the widget can bring it up to date.
    """

    revealed = Signal(str)

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.viewer, self.views = viewer, ViewLayers(viewer)
        self.panels: list[Panel | None] = []
        self.placements: list[Placement] = []
        self._guests: dict[int, Sequence[Guest]] = {}
        self._hidden: list[Layer] = []
        self.wanted: set[Layer] = set()
        self._captions = Captions(viewer, _CELL[1])
        self._corners: list[Any] = []
        self._layout: Any = None
        self._fitted_to: Any = None
        self._steps: Iterator[None] | None = None
        self._timer = QTimer(self, singleShot=True, interval=1, timeout=self._step)

    @property
    def busy(self) -> bool:
        return self._steps is not None

    def show(
        self,
        panels: Sequence[Panel | None],
        columns: int = 4,
        guests: Mapping[int, Sequence[Guest]] | None = None,
    ) -> None:
        """Show `panels`, where None leaves a gap; `guests` lie over the panels of those numbers.

        Layers that exist are updated now. napari is slow to add one, so new layers arrive one
        at a time, while the window stays alive.
        """
        staying = [guest for group in (guests or {}).values() for guest in group]
        self._send_home(guest for guest in self._every_guest() if guest not in staying)
        self.panels, self._guests = list(panels), dict(guests or {})
        self._corners = _corners(panels, columns)
        self.placements = [
            _fitted(panel.frame, corner) if panel else np.eye(3)
            for panel, corner in zip(panels, self._corners, strict=True)
        ]
        self._steps = self._update(columns)
        self._step()

    def leave(self, zoom_to: Layer | None = None) -> None:
        """Hide the panels, show again what they hid, and perhaps fill the canvas with a layer."""
        self._steps = self._layout = self._fitted_to = None
        guests = self._every_guest()
        shown = [layer for guest in guests for layer in guest.layers if layer.visible]
        for layer in self.wanted:  # first, as a hidden layer is quicker to move
            layer.visible = False
        self._send_home(guests)
        self.panels, self._guests, self.wanted = [], {}, set()
        for layer in self._hidden + shown:
            layer.visible = True
        self._hidden = []
        if zoom_to is not None:
            low, high = zoom_to.extent.world[:, -2:]
            self._look_at((low + high) / 2, high - low + 1)

    @contextmanager
    def guests_at_home(self) -> Iterator[None]:
        """Put the guests back over their own pictures for a moment, to see where those are."""
        self._send_home(self._every_guest())
        yield
        for index, guests in self._guests.items():
            for guest in guests:
                guest.place(self.placements[index])

    def locate(self, position: Sequence[float]) -> tuple[int, Any] | None:
        """The number of the panel under a world position, and the position in its picture."""
        for index, (panel, placement) in enumerate(zip(self.panels, self.placements, strict=False)):
            if panel:
                point: Any = np.linalg.solve(placement, [*position[-2:], 1])[:2]
                if panel.frame.cell_at(point):
                    return index, point
        return None

    def select_guest_at(self, position: Sequence[float]) -> None:
        """napari edits only the active layer, so the points under the mouse become it."""
        found, selection = self.locate(position), self.viewer.layers.selection
        if not found or not isinstance(selection.active, Points | None):
            return
        for guest in self._guests.get(found[0], ()):
            for layer in guest.layers:
                if isinstance(layer, Points) and layer.editable and layer in self.viewer.layers:
                    if selection.active is not layer:
                        selection.active = layer
                    return

    def _every_guest(self) -> list[Guest]:
        return [guest for group in self._guests.values() for guest in group]

    def _send_home(self, guests: Iterable[Guest]) -> None:
        for guest in guests:
            guest.place(None)

    def _step(self) -> None:
        steps, self._steps, deadline = self._steps, None, perf_counter() + _SLICE
        for _ in steps or ():
            if perf_counter() > deadline:
                self._steps = steps
                self._timer.start()
                break

    def _update(self, columns: int) -> Iterator[None]:
        names = [view.name for panel in self.panels if panel for view in panel.views]
        layout = (names, columns, len(self.panels), self._every_guest())
        if layout != self._layout:
            self._layout = None  # until it is complete, as another may interrupt it
            yield from self._clear_for(names)
        # Before the camera is set, since napari resets it when an empty viewer gets a layer.
        self._caption()
        if self._fitted_to != layout[1:3]:
            self._fitted_to = layout[1:3]
            self.fit_camera()
        for index, panel in enumerate(self.panels):
            if panel:
                yield from self._show_panel(index, panel)
        self._layout = layout

    def _show_panel(self, index: int, panel: Panel) -> Iterator[None]:
        guests, layers = self._guests.get(index, ()), self.viewer.layers
        for guest in guests:
            guest.place(self.placements[index])
        guest_layers = [layer for guest in guests for layer in guest.layers]
        for position, view in enumerate(panel.views):
            over = [self.views.get(later.name) for later in panel.views[position + 1 :]]
            above = [layers.index(each) for each in over + guest_layers if each in layers]
            known = self.views.get(view.name)
            layer = self.views.show(view, self.placements[index], min(above, default=None))
            if above and layers.index(layer) > min(above):
                layers.move(layers.index(layer), min(above))
            if layer is not known:
                layer.events.visible.connect(self._visibility_changed)
            if layer not in self.wanted:
                self._want(layer)
                yield
        for layer in guest_layers:
            self._want(layer)

    def _want(self, layer: Layer) -> None:
        """Switch a layer on as it joins the view; after that the user may switch it off."""
        if layer not in self.wanted:
            self.wanted.add(layer)
            _on_show[layer] = self
            if not layer.visible:  # showing it again would take the brush out of the user's hand
                layer.visible = True

    def _clear_for(self, names: list[str]) -> Iterator[None]:
        for other in {_on_show.get(layer) for layer in self.viewer.layers} - {self, None}:
            if other and other.panels:
                other.leave()
        keep = {self.views.get(name) for name in names} | {self._captions.layer}
        keep |= {layer for guest in self._every_guest() for layer in guest.layers}
        for layer in [each for each in self.viewer.layers if each not in keep]:
            was_ours = layer in self.wanted
            self.wanted.discard(layer)
            if layer.visible:
                layer.visible = False
                self._hidden += [] if was_ours else [layer]
                yield
        self.wanted &= keep

    def fit_camera(self) -> None:
        size = np.max(self._corners, axis=0) + _CELL
        self._look_at(size / 2, size)

    def _look_at(self, centre: Any, size: Any) -> None:
        camera = self.viewer.scene.camera
        camera.center = tuple(centre)
        camera.zoom = 0.98 * float(np.min(np.array(self.viewer.canvas.size) / size))

    def _caption(self) -> None:
        shown = [
            (p.caption, corner) for p, corner in zip(self.panels, self._corners, strict=True) if p
        ]
        spots = [
            corner + np.array([-_caption_height(text), _CELL[1]]) / 2 for text, corner in shown
        ]
        self._want(self._captions.show([text for text, _ in shown], np.array(spots)))

    def _visibility_changed(self, event: Any) -> None:
        layer = event.source
        if layer.visible and layer not in self.wanted:
            for name in (name for name, each in self.views.layers.items() if each is layer):
                QTimer.singleShot(0, lambda name=name: self.revealed.emit(name))


def _caption_height(caption: str) -> float:
    return LINE_HEIGHT * (caption.count("\n") + 1)


def _corners(panels: Sequence[Panel | None], columns: int) -> list[Any]:
    """Each cell's top left corner, with room over each row for its tallest caption."""
    corners, top = [], -_CELL[0] - _GAP
    for start in range(0, len(panels), columns):
        row = panels[start : start + columns]
        top += (
            _CELL[0] + _GAP + max(_caption_height(panel.caption if panel else "") for panel in row)
        )
        corners += [np.array([top, column * (_CELL[1] + _GAP)]) for column in range(len(row))]
    return corners


def _fitted(frame: Window, corner: Any) -> Placement:
    size = np.array(frame.shape) * frame.step
    scale = float(np.min(_CELL / size))
    shift = corner + (_CELL - scale * size) * [0, 0.5] - scale * np.array([frame.top, frame.left])
    return np.array([[scale, 0, shift[0]], [0, scale, shift[1]], [0, 0, 1]])
