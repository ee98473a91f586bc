"""Wavelet bands: any image layer as one layer a band, each lying over the picture."""

from collections.abc import Iterator
from typing import Any

from magicgui import widgets
from napari import Viewer
from napari.layers import Image

from napari_fet.geometry.panels import View
from napari_fet.plugin import pictures
from napari_fet.plugin.board.board import Board
from napari_fet.plugin.layers import Placement, ViewLayer, is_ours, switch
from napari_fet.plugin.tools.tool import Tool
from napari_fet.static.bands import WAVELETS, Transform
from napari_fet.static.settings import MAX_LEVELS
from napari_fet.views.picture_bands import band_views


class BandsWidget(Tool):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.layers: dict[str, ViewLayer] = {}
        self.image = widgets.ComboBox(label="Image", choices=self._images)
        self.wavelet = widgets.ComboBox(label="Wavelet", choices=WAVELETS, value="haar")
        self.levels = widgets.SpinBox(label="Levels", value=2, min=1, max=MAX_LEVELS)
        self.band = widgets.ComboBox(label="Show", choices=lambda _: list(self.layers))
        self.lay_out(self.image, self.wavelet, self.levels, self.band, action="Decompose")
        for control in (self.wavelet, self.levels):
            control.changed.connect(lambda: self.run_or_refuse() if self.layers else None)
        self.band.changed.connect(self._show_chosen)

    def run(self) -> None:
        layer = pictures.require(self.image.value, "image")
        snapshot = pictures.Snapshot(self.viewer, layer)
        transform = Transform(self.wavelet.value, self.levels.value)

        def decompose(_report: object) -> tuple[pictures.LayerPicture, list[View]]:
            picture = snapshot.read()
            return picture, band_views(picture.image, transform)

        def arrived(result: tuple[pictures.LayerPicture, list[View]]) -> None:
            snapshot.settle(result[0])
            board = Board.of(self.viewer)
            board.leave(zoom_to=layer if board.scene else None)
            self.activity.in_turn(self._adding(result[1], pictures.placement_of(layer)))

        self.activity.run("Decomposing…", decompose, arrived)

    def _images(self, _box: Any) -> list[tuple[str, Image]]:
        layers = (each for each in reversed(self.viewer.layers) if isinstance(each, Image))
        return [(each.name, each) for each in layers if not is_ours(each)]

    def _adding(self, views: list[View], placement: Placement) -> Iterator[None]:
        before = self.layers
        self.layers = {view.name: before.pop(view.name, ViewLayer(self.viewer)) for view in views}
        for stale in before.values():
            stale.remove()
        self.band.reset_choices()
        for view in views:
            self.layers[view.name].show(view, placement, visible=view.name == self.band.value)
            yield

    def _show_chosen(self) -> None:
        for name, each in self.layers.items():
            switch(each.layer, name == self.band.value)
