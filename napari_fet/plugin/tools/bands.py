"""Wavelet bands: any image layer as one layer a band, each lying over the picture."""

from collections.abc import Iterator

from napari import Viewer
from qtpy.QtCore import QSignalBlocker

from napari_fet.geometry.panels import View
from napari_fet.plugin import pictures
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.forms import SettingsForm, button, choice, form
from napari_fet.plugin.layers import ViewLayers
from napari_fet.static.bands import WAVELETS
from napari_fet.static.blend import chosen_transform
from napari_fet.static.settings import TransferSettings
from napari_fet.views.picture_bands import band_views


class BandsWidget(FetWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.image, self.band, self.layers = self.layer_choice(), choice(), ViewLayers(self.viewer)
        self.transform = SettingsForm(
            TransferSettings, ["wavelet", "levels"], {"wavelet": WAVELETS}
        )
        self.transform.controls["levels"].setMinimum(1)
        self.transform.set_values({"wavelet": "haar", "levels": 2})
        self.add(form({"Image": self.image}), self.transform, button("Decompose", self.run))
        self.add(form({"Show": self.band}))
        self.transform.changed.connect(lambda: self.run() if self.layers.layers else None)
        self.band.currentTextChanged.connect(self._show_only)

    def run(self) -> None:
        with self.refusals():
            layer = pictures.require(self.image.layer, "image")
            snapshot = pictures.Snapshot(self.viewer, layer)
            transform = chosen_transform(TransferSettings(**self.transform.values()), "haar", 1)

            def decompose(_report: object) -> tuple[pictures.LayerPicture, list[View]]:
                picture = snapshot.read()
                return picture, band_views(picture.image, transform)

            def arrived(result: tuple[pictures.LayerPicture, list[View]]) -> None:
                snapshot.settle(result[0])
                self.board.leave()
                self._offer([view.name for view in result[1]])
                self.activity.in_turn(self._adding(result[1], pictures.placement_of(layer)))

            self.activity.run("Decomposing…", decompose, arrived)

    def _offer(self, names: list[str]) -> None:
        for stale in set(self.layers.layers) - set(names):
            self.layers.remove(stale)
        chosen = self.band.currentText()
        with QSignalBlocker(self.band):
            self.band.clear()
            self.band.addItems(names)
            self.band.setCurrentText(chosen)

    def _adding(self, views: list[View], placement: pictures.Placement) -> Iterator[None]:
        for view in views:
            self.layers.show(view, placement).visible = view.name == self.band.currentText()
            yield

    def _show_only(self, chosen: str) -> None:
        for name, layer in self.layers.layers.items():
            layer.visible = name == chosen
