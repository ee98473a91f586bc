"""What the board puts aside while it shows panels, to give it all back as it was."""

from collections.abc import Collection
from typing import Any

from napari import Viewer
from napari.layers import Layer

from napari_fet.plugin.layers import is_ours, switch


class Surroundings:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._hidden: list[Layer] = []
        self._units: dict[Layer, Any] = {}
        self._canvas: tuple[Any, float, bool] | None = None

    @property
    def is_aside(self) -> bool:
        return self._canvas is not None

    def take_canvas(self) -> None:
        viewer, camera, grid = self._viewer, self._viewer.scene.camera, self._viewer.canvas.grid
        if self._canvas is None:
            self._canvas = camera.center, camera.zoom, grid.enabled
            grid.enabled, viewer.dims.ndisplay = False, 2

    def put_aside(self, but: Collection[Layer | None]) -> None:
        for layer in self._viewer.layers:
            if layer not in but:
                self.hide(layer)
        self.put_units_aside()

    def put_units_aside(self) -> None:
        """Where layers' units disagree, napari warns again with every layer that is added."""
        if len({layer.units[-2:] for layer in self._theirs()}) > 1:
            for layer in list(self._viewer.layers):
                if not is_ours(layer):
                    self._units.setdefault(layer, layer.units)
                layer.units = None

    def hide(self, layer: Layer) -> None:
        """Until `give_back`."""
        if layer.visible:
            self._hidden.append(layer)
            layer.visible = False

    def give_back(self, camera_too: bool) -> None:
        viewer, canvas, self._canvas = self._viewer, self._canvas, None
        while self._hidden:
            switch(self._hidden.pop(), True)
        while self._units:
            layer, units = self._units.popitem()
            layer.units = units
        if canvas and camera_too:
            viewer.canvas.grid.enabled = viewer.canvas.grid.enabled or canvas[2]
            viewer.scene.camera.center, viewer.scene.camera.zoom = canvas[:2]

    def match_units(self) -> None:
        """Give the plugin's layers the units of the user's, if those agree."""
        if len(units := {layer.units[-2:] for layer in self._theirs()}) == 1:
            (last_two,) = units
            for layer in filter(is_ours, self._viewer.layers):
                if layer.units[-2:] != last_two:
                    layer.units = (*layer.units[:-2], *last_two)

    def _theirs(self) -> list[Layer]:
        return [layer for layer in self._viewer.layers if not is_ours(layer)]
