"""Controls: forms made from a settings class, and a choice among the viewer's layers."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from napari.layers import Image, Layer
from qtpy.QtCore import QSignalBlocker, Qt, Signal
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)
from superqt import QLabeledDoubleSlider

from napari_fet.plugin.layers import is_ours
from napari_fet.settings import Declaration, Settings


def button(text: str, clicked: Callable[[], Any], tip: str = "") -> QPushButton:
    control = QPushButton(text)
    control.setToolTip(tip)
    control.clicked.connect(lambda: clicked())
    return control


def row(*controls: QWidget) -> QWidget:
    holder = QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for control in controls:
        layout.addWidget(control)
    return holder


def form(rows: Mapping[str, QWidget]) -> QWidget:
    holder = QWidget()
    layout = QFormLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for label, control in rows.items():
        layout.addRow(label, control)
    return holder


def choice(options: Iterable[str] = ()) -> QComboBox:
    """A drop-down list that a long entry does not widen."""
    return _narrow(QComboBox(), options)


def _narrow(box: QComboBox, options: Iterable[str] = ()) -> QComboBox:
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    box.addItems(list(options))
    return box


class Picker(QWidget):
    """Buttons of which one is down; `options` gives each its tooltip."""

    picked = Signal()

    def __init__(self, options: Mapping[str, str], first: str, columns: int = 4) -> None:
        super().__init__()
        self.current, self._buttons = first, {}
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        for index, (option, tip) in enumerate(options.items()):
            control = self._buttons[option] = button(option, partial(self.pick, option), tip)
            control.setCheckable(True)
            control.setAutoExclusive(True)
            control.setChecked(option == first)
            layout.addWidget(control, *divmod(index, columns))

    def pick(self, option: str) -> None:
        self._buttons[option].setChecked(True)
        self.current = option
        self.picked.emit()


class SettingsForm(QWidget):
    """One control for each of the settings `names` of a class, or for all of them.

    `suggestions` turns a text setting into a list. Settings given by name have no control here.
    """

    changed = Signal()

    def __init__(
        self,
        settings: type[Settings],
        names: Iterable[str] | None = None,
        suggestions: Mapping[str, Iterable[str]] | None = None,
    ) -> None:
        super().__init__()
        declarations = settings.declarations()
        self.controls: dict[str, QWidget] = {}
        self._access: dict[str, tuple[Callable[[], Any], Callable[[Any], Any]]] = {}
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for name in names or declarations:
            declaration = declarations[name]
            options = (suggestions or {}).get(name, declaration.choices)
            control, read, write, signals = _control(declaration, tuple(options))
            control.setToolTip(declaration.help)
            write(declaration.default)
            for signal in signals:
                signal.connect(self.changed)
            layout.addRow(name.replace("_", " ").capitalize(), control)
            self.controls[name], self._access[name] = control, (read, write)

    def values(self) -> dict[str, Any]:
        return {name: read() for name, (read, _) in self._access.items()}

    def set_values(self, values: Mapping[str, Any]) -> None:
        """Set those of `values` that this form has, with one `changed` signal."""
        with QSignalBlocker(self):
            for name, (_, write) in self._access.items():
                if name in values:
                    write(values[name])
        self.changed.emit()


def _control(declaration: Declaration, options: tuple[str, ...]) -> tuple[Any, Any, Any, list[Any]]:
    """A control, its reader, its writer and its signals."""
    default = declaration.default
    if isinstance(default, bool):
        tick = QCheckBox()
        return tick, tick.isChecked, tick.setChecked, [tick.toggled]
    if isinstance(default, int | float):
        number = QSpinBox() if isinstance(default, int) else slider()
        number.setRange(declaration.low, declaration.high)
        return number, number.value, number.setValue, [number.valueChanged]
    if isinstance(default, tuple):
        return _ticks(options)
    if options:
        box = choice(options)
        return box, box.currentText, box.setCurrentText, [box.currentTextChanged]
    line = QLineEdit()

    def browse() -> None:
        if path := QFileDialog.getOpenFileName(line, declaration.help)[0]:
            line.setText(path)
            line.editingFinished.emit()

    control = row(line, button("Choose…", browse)) if declaration.is_path else line
    return control, line.text, line.setText, [line.editingFinished]


def slider() -> QLabeledDoubleSlider:
    control = QLabeledDoubleSlider(Qt.Orientation.Horizontal)
    control.setDecimals(2)
    control.setSingleStep(0.05)
    return control


def _ticks(options: tuple[str, ...]) -> tuple[Any, Any, Any, list[Any]]:
    holder, ticks = QWidget(), {option: QCheckBox(option) for option in options}
    layout = QGridLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for index, tick in enumerate(ticks.values()):
        layout.addWidget(tick, *divmod(index, 2))

    def write(chosen: Iterable[str]) -> None:
        for option, tick in ticks.items():
            tick.setChecked(option in chosen)

    def read() -> tuple[str, ...]:
        return tuple(option for option, tick in ticks.items() if tick.isChecked())

    return holder, read, write, [tick.toggled for tick in ticks.values()]


class LayerChoice(QComboBox):
    """A choice among the user's layers of one kind, which follows renaming and deleting.

    Until the user chooses, `guess` picks from the layers on offer. `chosen` is sent only when
    the layer itself changes. `FetWidget.layer_choice` makes one and keeps it up to date.
    """

    chosen = Signal()

    def __init__(
        self,
        kind: type[Layer] = Image,
        guess: Callable[[list[Layer]], Layer | None] = lambda layers: layers[-1],
        none: str = "",
        ours_too: bool = False,
    ) -> None:
        super().__init__()
        _narrow(self)
        self._kind, self._guess, self._none, self._ours_too = kind, guess, none, ours_too
        self._offered: list[Layer | None] = []
        self._settled = False
        self.layer: Layer | None = None
        self.currentIndexChanged.connect(self._picked)

    def offer(self, layers: Iterable[Layer]) -> None:
        fitting = [each for each in layers if isinstance(each, self._kind)]
        fitting = [each for each in fitting if self._ours_too or not is_ours(each)]
        self._offered = [None] * bool(self._none) + fitting
        with QSignalBlocker(self):
            self.clear()
            self.addItems([self._none if each is None else each.name for each in self._offered])
        if self._settled and self.layer in self._offered:
            self._show(self.layer)
        else:
            # A deleted layer's place stays empty: another face there would be a surprise.
            lost, self._settled = self._settled, False
            self._show(self._guess(fitting) if fitting and not lost else None)

    def choose(self, layer: Layer | None) -> None:
        """Choose `layer`, and guess no more."""
        self._settled = layer is not None or bool(self._none)
        self._show(layer)

    def _picked(self, index: int) -> None:
        self.choose(self._offered[index] if index >= 0 else None)

    def _show(self, layer: Layer | None) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(self._offered.index(layer) if layer in self._offered else -1)
        if layer is not self.layer:
            self.layer = layer
            self.chosen.emit()
