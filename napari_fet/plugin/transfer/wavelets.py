"""The wavelet panel: the transform, a mixer of its bands, and two plots."""

from collections.abc import Mapping
from typing import Any

from qtpy.QtCore import QSignalBlocker, Signal
from qtpy.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from napari_fet.plugin.forms import SettingsForm, button
from napari_fet.plugin.plots import Plot
from napari_fet.plugin.transfer.mixer import Mixer
from napari_fet.plugin.work import Lull
from napari_fet.static.applying import Transfer
from napari_fet.static.bands import WAVELETS
from napari_fet.static.settings import TransferSettings
from napari_fet.views.remarks import idle_levels
from napari_fet.views.spectrum import draw_energies, draw_spectrum

_EPSILONS = [name for name in TransferSettings.declarations() if name.startswith("epsilon")]


class WaveletPanel(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.transform = SettingsForm(
            TransferSettings, ["wavelet", "levels"], {"wavelet": ("auto", *WAVELETS)}
        )
        self.epsilons, self.mixer = SettingsForm(TransferSettings, _EPSILONS), Mixer()
        self.energy, self.spectrum, plots = Plot(), Plot(), QTabWidget()
        plots.addTab(self.energy, "Energy")
        plots.addTab(self.spectrum, "Spectrum")
        reset = button("Reset the bands", lambda: self.mixer.set_gains({}))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for control in (self.transform, self.mixer, reset, self.epsilons, plots):
            layout.addWidget(control)
        self.epsilons.hide()
        for control in (self.transform, self.epsilons, self.mixer):
            control.changed.connect(self.changed)
        self._transfer: Transfer | None = None
        self._bands: list[str] = []
        self._idle: dict[int, str] = {}
        self._timer = Lull(self, self._plot)  # so that plots do not slow a drag

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self.energy.busy or self.spectrum.busy

    def values(self) -> dict[str, Any]:
        return self.transform.values() | self.epsilons.values() | {"gains": self.mixer.gains()}

    def set_values(self, values: Mapping[str, Any]) -> None:
        with QSignalBlocker(self):
            self.transform.set_values(values)
            self.epsilons.set_values(values)
            if "gains" in values:
                self.mixer.set_gains(values["gains"])
        self.changed.emit()

    def remark_on(self, remarks: Mapping[str, str]) -> None:
        self.transform.remark_on(remarks)
        self.epsilons.remark_on(remarks)
        is_raised = any(self.epsilons.values().values())
        self.epsilons.setVisible(is_raised or not remarks.keys() >= set(_EPSILONS))

    def follow(self, transfer: Transfer) -> None:
        """Offer the bands that `transfer` has, and plot it."""
        bands = list(transfer.blend.weights) if transfer.blend else []
        self._idle = self._idle if bands == self._bands else {}
        self._transfer, self._bands = transfer, bands
        self.mixer.offer(bands, self._idle)
        if self.isVisible() and self.visibleRegion().boundingRect().isValid():
            self._timer.start()

    def paintEvent(self, _event: Any) -> None:
        if self._transfer and not self._timer.isActive():
            self._timer.start()

    def _plot(self) -> None:
        transfer, self._transfer = self._transfer, None
        if transfer:
            self._idle = idle_levels(transfer)
            self.mixer.offer(self._bands, self._idle)
            self.energy.draw(lambda figure: draw_energies(figure, transfer))
            self.spectrum.draw(lambda figure: draw_spectrum(figure, transfer))
