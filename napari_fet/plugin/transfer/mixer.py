"""The band mixer: a gain, mute and solo for each level, or on request for each direction."""

from collections.abc import Callable, Mapping
from functools import partial

from qtpy.QtCore import QSignalBlocker, Qt, Signal
from qtpy.QtWidgets import QCheckBox, QGridLayout, QLabel, QSlider, QWidget

from napari_fet.plugin.forms import remark, set_remark
from napari_fet.static.settings import APPROXIMATION, MAX_LEVELS, ORIENTATIONS, TransferSettings

_MOST = round(100 * (TransferSettings.declarations()["gains"].high or 1))


class Channel:
    """One row of the mixer."""

    def __init__(self, title: str, layout: QGridLayout, changed: Callable[[], None]) -> None:
        self.gain, self.value = QSlider(Qt.Orientation.Horizontal), QLabel("1.00")
        self.mute, self.solo = QCheckBox(), QCheckBox()
        self.gain.setRange(0, _MOST)
        self.gain.setValue(100)
        self._controls, line = (
            (QLabel(title), self.gain, self.value, self.mute, self.solo),
            layout.rowCount(),
        )
        for column, control in enumerate(self._controls):
            layout.addWidget(control, line, column)
        self.gain.valueChanged.connect(lambda value: self.value.setText(f"{value / 100:.2f}"))
        for signal in (self.gain.valueChanged, self.mute.toggled, self.solo.toggled):
            signal.connect(lambda _: changed())

    def set(self, gain: int, mute: bool = False, solo: bool = False) -> None:
        self.gain.setValue(gain)
        self.mute.setChecked(mute)
        self.solo.setChecked(solo)

    @property
    def state(self) -> tuple[int, bool, bool]:
        return self.gain.value(), self.mute.isChecked(), self.solo.isChecked()

    def show(self, shown: bool) -> None:
        for control in self._controls:
            control.setVisible(shown)


class Mixer(QWidget):
    """The bands' `channels` hold the gains; a row of `levels` sets its three at once."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.directions = QCheckBox("Directions")
        self.directions.setToolTip("A row for each of a level's three bands")
        self.levels: dict[int, Channel] = {}
        self.channels: dict[str, Channel] = {}
        self._remarks: dict[int, QLabel] = {}
        self._bands: list[str] = []
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(0)
        layout.addWidget(self.directions, 0, 0)
        for column, title in ((1, "Gain"), (3, "Mute"), (4, "Solo")):
            layout.addWidget(QLabel(title), 0, column)
        for level in (*range(1, MAX_LEVELS + 1), 0):
            if level:
                self.levels[level] = Channel(
                    f"Level {level}", layout, partial(self._level_changed, level)
                )
            for band in _bands_of(level):
                self.channels[band] = Channel(band, layout, self.changed.emit)
            self._remarks[level] = remark()
            layout.addWidget(self._remarks[level], layout.rowCount(), 1, 1, 4)
        self.directions.toggled.connect(self._show_rows)
        self._show_rows()

    def gains(self) -> dict[str, float]:
        soloed = any(self.channels[band].solo.isChecked() for band in self._bands)
        gains = {}
        for band, channel in self.channels.items():
            gain, mute, solo = channel.state
            gains[band] = 0 if mute or (soloed and not solo and band in self._bands) else gain / 100
        return {band: gain for band, gain in gains.items() if gain != 1}

    def set_gains(self, gains: Mapping[str, float]) -> None:
        with QSignalBlocker(self):
            for band, channel in self.channels.items():
                channel.set(round(100 * gains.get(band, 1)))
            self._show_rows()
        self.changed.emit()

    def offer(self, bands: list[str], remarks: Mapping[int, str]) -> None:
        """Show the rows of these bands, with `remarks` by level; the approximation's is 0."""
        if bands != self._bands:
            before, self._bands = self.gains(), bands
            self._show_rows()
            if self.gains() != before:  # a solo now silences other bands
                self.changed.emit()
        for level, label in self._remarks.items():
            set_remark(label, remarks.get(level, ""))

    def _level_changed(self, level: int) -> None:
        if not self.signalsBlocked():
            with QSignalBlocker(self):
                for band in _bands_of(level):
                    self.channels[band].set(*self.levels[level].state)
            self.changed.emit()

    def _show_rows(self) -> None:
        """A level whose directions differ stays unfolded, so that what acts is in sight."""
        for level, row in self.levels.items():
            three = [self.channels[band] for band in _bands_of(level)]
            is_unfolded = self.directions.isChecked() or len({each.state for each in three}) > 1
            is_used = _bands_of(level)[0] in self._bands
            with QSignalBlocker(self):
                row.set(*three[0].state)
            row.show(is_used and not is_unfolded)
            for channel in three:
                channel.show(is_used and is_unfolded)
        self.channels[APPROXIMATION].show(APPROXIMATION in self._bands)


def _bands_of(level: int) -> list[str]:
    return [f"{kind}{level}" for kind in ORIENTATIONS] if level else [APPROXIMATION]
