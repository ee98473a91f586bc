"""The wavelet panel: the transform, a mixer of its bands, and two plots."""

from typing import Any

from qtpy.QtCore import QSignalBlocker, Qt, QTimer, Signal
from qtpy.QtWidgets import QCheckBox, QGridLayout, QLabel, QSlider, QTabWidget, QVBoxLayout, QWidget

from napari_fet.plugin.forms import SettingsForm, button
from napari_fet.plugin.plots import Plot
from napari_fet.static.applying import Transfer
from napari_fet.static.bands import WAVELETS
from napari_fet.static.settings import MAX_LEVELS, TransferSettings, band_names
from napari_fet.views.spectrum import draw_energies, draw_spectrum

_DECLARED = TransferSettings.declarations()
_EPSILONS = [name for name in _DECLARED if name.startswith("epsilon")]
_PLOT_DELAY = 150  # ms after the last change, so that plots do not slow a drag


class _Channel:
    """One band's row in the mixer."""

    def __init__(self, band: str, layout: QGridLayout, changed: Any) -> None:
        self.gain, self.value = QSlider(Qt.Orientation.Horizontal), QLabel("1.00")
        self.mute, self.solo = QCheckBox(), QCheckBox()
        self.gain.setRange(0, round(100 * (_DECLARED["gains"].high or 1)))
        self.gain.setValue(100)
        self.controls = QLabel(band), self.gain, self.value, self.mute, self.solo
        line = band_names(MAX_LEVELS).index(band) + 1
        for column, control in enumerate(self.controls):
            layout.addWidget(control, line, column)
        self.gain.valueChanged.connect(lambda value: self.value.setText(f"{value / 100:.2f}"))
        for signal in (self.gain.valueChanged, self.mute.toggled, self.solo.toggled):
            signal.connect(changed)

    def reset(self, gain: float = 1) -> None:
        self.gain.setValue(round(100 * gain))
        self.mute.setChecked(False)
        self.solo.setChecked(False)


class WaveletPanel(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.transform = SettingsForm(
            TransferSettings, ["wavelet", "levels"], {"wavelet": ("auto", *WAVELETS)}
        )
        self.transform.controls["levels"].setSpecialValueText("auto")
        self.epsilons = SettingsForm(TransferSettings, _EPSILONS)
        self.epsilons.hide()
        self.channels: dict[str, _Channel] = {}
        self._bands: list[str] = []
        self._mixer = QGridLayout()
        self._mixer.setVerticalSpacing(0)
        for column, title in ((1, "Gain"), (3, "Mute"), (4, "Solo")):
            self._mixer.addWidget(QLabel(title), 0, column)
        self.energy, self.spectrum, plots = Plot(), Plot(), QTabWidget()
        plots.addTab(self.energy, "Energy")
        plots.addTab(self.spectrum, "Spectrum")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.transform)
        layout.addWidget(self.epsilons)
        layout.addLayout(self._mixer)
        layout.addWidget(button("Reset the bands", lambda: self.set_values({"gains": {}})))
        layout.addWidget(plots)
        self.transform.changed.connect(self.changed)
        self.epsilons.changed.connect(self.changed)
        self._transfer: Transfer | None = None
        self._timer = QTimer(self, singleShot=True, interval=_PLOT_DELAY, timeout=self._plot)

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self.energy.busy or self.spectrum.busy

    def values(self) -> dict[str, Any]:
        soloed = any(self.channels[band].solo.isChecked() for band in self._bands)
        gains = {}
        for band, channel in self.channels.items():
            silent = channel.mute.isChecked() or (soloed and not channel.solo.isChecked())
            if (gain := 0 if silent else channel.gain.value() / 100) != 1:
                gains[band] = gain
        return self.transform.values() | self.epsilons.values() | {"gains": gains}

    def set_values(self, values: dict[str, Any]) -> None:
        with QSignalBlocker(self):
            self.transform.set_values(values)
            self.epsilons.set_values(values)
            if "gains" in values:
                for band in {*self.channels, *values["gains"]}:
                    self._channel(band).reset(values["gains"].get(band, 1))
        self.changed.emit()

    def follow(self, transfer: Transfer) -> None:
        """Offer the bands that `transfer` has, and plot it."""
        self._transfer = transfer
        self.epsilons.setVisible(transfer.settings.method in ("paper", "pixel"))
        bands = list(transfer.blend.weights) if transfer.blend else []
        if bands != self._bands:
            before, self._bands = self.values(), bands
            for band in {*self.channels, *bands}:
                for control in self._channel(band).controls:
                    control.setVisible(band in bands)
            if self.values() != before:  # a solo now silences other bands
                self.changed.emit()
        if self.isVisible() and self.visibleRegion().boundingRect().isValid():
            self._timer.start()

    def paintEvent(self, _event: Any) -> None:
        if self._transfer and not self._timer.isActive():
            self._timer.start()

    def _channel(self, band: str) -> _Channel:
        if band not in self.channels:
            self.channels[band] = _Channel(band, self._mixer, self.changed)
        return self.channels[band]

    def _plot(self) -> None:
        transfer, self._transfer = self._transfer, None
        if transfer:
            self.energy.draw(lambda figure: draw_energies(figure, transfer))
            self.spectrum.draw(lambda figure: draw_spectrum(figure, transfer))
