"""The board: it shows one widget's scene at a time, and hides every other layer meanwhile."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Image, Layer, Points
from qtpy.QtCore import QObject, QTimer, Signal
from qtpy.QtWidgets import QOpenGLWidget, QWidget

from napari_fet.geometry.panels import Panel
from napari_fet.plugin.board.backdrop import Backdrop, split
from napari_fet.plugin.board.captions import Captions
from napari_fet.plugin.board.overlays import Overlays
from napari_fet.plugin.board.scene import InPlace, Scene
from napari_fet.plugin.board.shared import SharedLayers, merged
from napari_fet.plugin.board.surroundings import Surroundings
from napari_fet.plugin.board.zooming import Zooming
from napari_fet.plugin.layers import Placement, is_ours, switch
from napari_fet.plugin.pictures import placement_of
from napari_fet.views.layout import Cell, lay_out
from napari_fet.views.zoom import cut_to

MOST_LAYERS = 20
"""Beyond so many of the plugin's layers, those that are not in use leave the list."""

_SLICE = 0.1  # seconds of work before the window gets a turn
_FINEST_MARKS = 330  # marks are never thinner than on a face of so many pixels

_boards: dict[int, "Board"] = {}  # by the viewer's id, as viewers cannot be keys


def _forget(viewer_id: int, _window: Any = None) -> None:
    _boards.pop(viewer_id, None)


class Board(QObject):
    """One a viewer. Its world is the canvas, pixel for pixel, and the user's layers never move.

    `revealed` sends a hidden layer that the user has switched on, before the board makes way.
    """

    revealed = Signal(object)

    @classmethod
    def of(cls, viewer: Viewer) -> "Board":
        if id(viewer) not in _boards:
            _boards[id(viewer)] = cls(viewer)
        return _boards[id(viewer)]

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.viewer = viewer
        self.widgets: list[QWidget] = []
        self.closed_states: dict[type, dict[str, Any]] = {}
        self.owner: QWidget | None = None
        self.scene: Scene | InPlace | None = None
        self.cells: list[Cell | None] = []
        self.panels: list[Panel | None] = []  # as far as the zoom shows them
        self.placements: list[Placement] = []
        self.zooming = Zooming(viewer, lambda: self.cells)
        self.surroundings, self._overlays = Surroundings(viewer), Overlays(viewer)
        self._shared, self._backdrop = SharedLayers(viewer), Backdrop(viewer)
        self._captions = Captions(viewer)
        self._arrangement: Any = None
        self._pixel_ratio, self._is_changing = 1.0, False
        self._steps: Iterator[None] | None = None
        self._timer = QTimer(self, singleShot=True, interval=1, timeout=self._step)
        self._again = QTimer(self, singleShot=True, interval=0, timeout=self._show_again)
        self._refit = QTimer(self, singleShot=True, interval=0, timeout=self._fit_camera)
        self.zooming.changed.connect(self._again.start)
        self.zooming.resized.connect(self._resized)
        viewer.layers.events.inserted.connect(self._layer_added)
        for layer in viewer.layers:
            layer.events.visible.connect(self._layer_switched)
        viewer.layers.selection.events.active.connect(self._layer_selected)
        viewer.canvas.grid.events.enabled.connect(self._grid_switched)
        viewer.scene.camera.events.zoom.connect(self._camera_zoomed)
        viewer.dims.events.ndim.connect(self._ndim_changed)
        viewer.dims.events.ndisplay.connect(self._display_changed)
        viewer.mouse_move_callbacks.append(self._hovered)

    @property
    def busy(self) -> bool:
        return self._steps is not None or self._again.isActive() or self._refit.isActive()

    def join(self, widget: QWidget) -> None:
        if widget not in self.widgets:
            self.widgets.append(widget)

    def watch(self, window: QWidget | None) -> None:
        """Take the wheel on the canvas of the viewer's window, and end when that does."""
        if self.parent() is None and window is not None:
            self.setParent(window)
            window.findChild(QOpenGLWidget).installEventFilter(self.zooming)
            self._pixel_ratio = window.devicePixelRatioF()
            window.destroyed.connect(partial(_forget, id(self.viewer)))

    def part_with(self, widget: QWidget) -> None:
        """When the last widget that uses the board has closed, none of the board's layers stay."""
        if widget in self.widgets:
            self.widgets.remove(widget)
        if self.owner is widget:
            self.leave()
        if self.owner is None and not any(each.scene for each in self.widgets):
            # As a batch, or napari would collect garbage after every layer.
            with self._changing(), self.viewer.layers.batched_update():
                for part in (self._shared, self._backdrop, self._captions):
                    part.remove()
                for overlay in self._overlays.idle:
                    self._overlays.remove(overlay)

    def hand_to(self, widget: QWidget) -> None:
        if self.owner is not widget:
            self.owner = widget
            self.surroundings.put_units_aside()

    def show(self, scene: Scene | InPlace) -> None:
        """Layers that exist are updated now. napari adds one slowly, so new ones come in turn."""
        before, self.scene = self.scene, scene
        self._name_sliders()
        if isinstance(scene, Scene):
            self._steps = self._showing_panels(scene)
        else:
            is_new = not isinstance(before, InPlace) or before.layer is not scene.layer
            self._steps = self._showing_in_place(scene, is_new)
        self._step()

    def leave(self, zoom_to: Layer | None = None) -> None:
        """Show the user's layers again, as they were or with one filling the canvas."""
        self.owner = self.scene = self._steps = None
        with self._changing():
            self._overlays.keep_only([])
            self._clear(camera_too=zoom_to is None)
            list(self._shared.show([]))
        if zoom_to is not None:
            self._look_at(zoom_to)

    @contextmanager
    def overlays_at_home(self) -> Iterator[None]:
        """Put the overlays back over their own pictures for a moment, to see where those are."""
        theirs = {o: at for o, at in self._overlays.placed.items() if not is_ours(o.layers[0])}
        for overlay in theirs:
            overlay.place(None)
        yield
        for overlay, placement in theirs.items():
            overlay.place(placement)

    def add_hidden(self, layer: Layer) -> None:
        """Add a layer of the user's, which shows once the board has made way."""
        with self._changing():
            active = self.viewer.layers.selection.active
            if self.surroundings.is_aside:
                self.surroundings.hide(layer)
            self.viewer.add_layer(layer)
            self.viewer.layers.selection.active = active

    def locate(self, position: Sequence[float]) -> tuple[int, Any] | None:
        """The number of the panel under a world position, and the position in its picture."""
        for number, cell in enumerate(self.cells):
            if cell and cell.box.holds(*position[-2:]):
                return number, np.linalg.solve(self.placements[number], [*position[-2:], 1])[:2]
        return None

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """What happens to layers in this block is the board's own doing, not the user's."""
        was_changing, self._is_changing = self._is_changing, True
        try:
            yield
        finally:
            self._is_changing = was_changing

    def _step(self) -> None:
        steps, self._steps, deadline = self._steps, None, perf_counter() + _SLICE
        with self._changing():
            for _ in steps or ():
                if perf_counter() > deadline:
                    self._steps = steps
                    self._timer.start()
                    break

    def _show_again(self) -> None:
        if isinstance(self.scene, Scene):
            self.show(self.scene)

    def _showing_panels(self, scene: Scene) -> Iterator[None]:
        self._arrange(scene)
        numbers = [number for number, panel in enumerate(self.panels) if panel]
        cells, panels = list(filter(None, self.cells)), list(filter(None, self.panels))
        placements, layers = [self.placements[n] for n in numbers], self.viewer.layers
        tops, under = split(panels)
        lowest = min(map(layers.index, self._shared.layers), default=len(layers))
        self._backdrop.paint(cells, under, self._pixel_ratio, lowest)
        marks = [
            (view, at)
            for panel, at in zip(panels, placements, strict=True)
            for view in panel.views
            if not view.is_image
        ]
        images = [(view, at) for view, at in zip(tops, placements, strict=True) if view]
        yield from self._shared.show(
            [*images, *merged(marks, max(cells[0].box.width, _FINEST_MARKS))]
        )
        self._captions.show(cells)
        for number, overlays in scene.overlays.items():
            cell, is_zoomed = self.cells[number], self.zooming.zoom.factor > 1
            for overlay in overlays:
                highest = max(map(layers.index, self._shared.layers), default=-1)
                box = cell.box if cell and is_zoomed else None
                yield from self._overlays.show(overlay, self.placements[number], box, highest)
        if scene.has_stages:
            yield from self._shared.reserve()
        self._trim(spares_too=not scene.has_stages)

    def _arrange(self, scene: Scene) -> None:
        """Lay the panels out; and if they are not the last ones over again, clear the canvas."""
        height, width = self.viewer.canvas.size
        overlays = [overlay for group in scene.overlays.values() for overlay in group]
        room = max(height - self._captions.show_note(scene.note), 1), max(width, 1)
        self.cells = lay_out(scene.panels, room, scene.columns)
        arrangement = (self.owner, [cell and cell.box for cell in self.cells], overlays)
        if arrangement != self._arrangement:
            if not self._arrangement or arrangement[:2] != self._arrangement[:2]:
                self.zooming.forget_frames()
                self._fit_camera()
            self._arrangement = arrangement
            self._overlays.keep_only(overlays)
            staying = [layer for overlay in overlays for layer in overlay.layers]
            self.surroundings.put_aside(but=[*staying, *self._own_layers()])
            self.surroundings.match_units()
        self.panels = [
            p and cut_to(p, self.zooming.frame(n, p)) for n, p in enumerate(scene.panels)
        ]
        self.placements = [
            cell.box.placement(panel.frame) if cell and panel else np.eye(3)
            for cell, panel in zip(self.cells, self.panels, strict=True)
        ]

    def _showing_in_place(self, scene: InPlace, is_new: bool) -> Iterator[None]:
        self._overlays.keep_only(scene.overlays)
        if is_new:
            self._clear(camera_too=False)
            switch(scene.layer, True)
            self._look_at(scene.layer)
        for overlay in self._overlays.idle:  # pictures opened together lie on top of one another
            for layer in overlay.layers:
                switch(layer, False)
        yield from self._shared.show([(view, placement_of(scene.layer)) for view in scene.marks])
        for overlay in scene.overlays:
            yield from self._overlays.show(
                overlay, None, above=self.viewer.layers.index(scene.layer)
            )

    def _name_sliders(self) -> None:
        dims, names = self.viewer.dims, self.scene.sliders if self.scene else ()
        for axis, name in zip(range(dims.ndim - 3, -1, -1), reversed(names), strict=False):
            if dims.axis_labels[axis] != name:
                dims.set_axis_label(axis, name)

    def _clear(self, camera_too: bool) -> None:
        self.cells, self.panels, self.placements, self._arrangement = [], [], [], None
        self._backdrop.hide()
        self._captions.hide()
        self.surroundings.give_back(camera_too)

    def _trim(self, spares_too: bool) -> None:
        layers = self.viewer.layers

        def is_crowded() -> bool:
            has_unused = self._overlays.idle or (spares_too and self._shared.spare)
            return bool(has_unused) and sum(map(is_ours, layers)) > MOST_LAYERS

        if is_crowded():
            with layers.batched_update():
                while is_crowded():
                    if idle := self._overlays.idle:
                        self._overlays.remove(idle[0])
                    else:
                        self._shared.spare[0].remove()

    def _own_layers(self) -> list[Layer | None]:
        return [*self._shared.layers, self._backdrop.layer, self._captions.layer]

    def _fit_camera(self) -> None:
        if self.cells:
            self.surroundings.take_canvas()
            camera = self.viewer.scene.camera
            camera.center, camera.zoom = tuple(np.array(self.viewer.canvas.size) / 2), 1
        elif isinstance(self.scene, InPlace):
            self._look_at(self.scene.layer)

    def _look_at(self, layer: Layer) -> None:
        (low, high), camera = layer.extent.world[:, -2:], self.viewer.scene.camera
        camera.center = tuple((low + high) / 2)
        camera.zoom = 0.98 * float(np.min(np.array(self.viewer.canvas.size) / (high - low + 1)))

    def _resized(self) -> None:
        if self.cells:
            self._again.start()
            self._refit.start()

    def _camera_zoomed(self) -> None:
        """napari's home button zooms out to every layer, hidden ones too."""
        if self.cells and self.viewer.scene.camera.zoom < 0.99 and self.viewer.dims.ndisplay == 2:
            self._refit.start()

    def _ndim_changed(self) -> None:
        self._name_sliders()  # now, as napari makes no room for a name that comes after its slider
        self._refit.start()

    def _display_changed(self) -> None:
        """After 3-D, napari leaves every Points layer panning."""

        def back() -> None:
            for layer in self.viewer.layers if self.viewer.dims.ndisplay == 2 else ():
                if isinstance(layer, Points) and is_ours(layer):
                    layer.editable = layer not in self._own_layers()
                    layer.mode = "select" if layer.editable else "pan_zoom"

        QTimer.singleShot(0, back)
        self._refit.start()

    def _hovered(self, _viewer: Viewer, event: Any) -> None:
        found = None if event.is_dragging else self.locate(event.position)
        if found and isinstance(self.scene, Scene):
            self._overlays.select(self.scene.overlays.get(found[0], ()))

    def _is_intruder(self, layer: Layer) -> bool:
        """Whether it is something else to look at, rather than a mark on the board."""
        if not self.cells or self._is_changing or layer in self._own_layers():
            return False
        is_landmarks = isinstance(layer, Points) and is_ours(layer)
        return isinstance(layer, Image) or (is_landmarks and layer not in self._overlays.layers)

    def _layer_added(self, event: Any) -> None:
        event.value.events.visible.connect(self._layer_switched)
        if event.value.visible and self._is_intruder(event.value):
            self.leave(zoom_to=event.value if isinstance(event.value, Image) else None)
        if self.widgets:
            self.surroundings.match_units()
        if self.cells and is_ours(event.value) and not self._is_changing:
            self._again.start()  # which trims the list

    def _layer_switched(self, event: Any) -> None:
        layer = event.source
        if layer.visible and layer in self.viewer.layers and self._is_intruder(layer):
            self.leave(zoom_to=layer if isinstance(layer, Image) else None)
            self.revealed.emit(layer)

    def _layer_selected(self, event: Any) -> None:
        """Another tab, such as the workbench, has taken up landmarks that are not on the board."""
        is_elsewhere = self.owner is not None and self.owner.visibleRegion().isEmpty()
        if is_elsewhere and isinstance(event.value, Points) and self._is_intruder(event.value):
            self.leave()

    def _grid_switched(self) -> None:
        if self.cells and self.viewer.canvas.grid.enabled:
            self.leave()
