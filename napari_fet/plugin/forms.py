"""Controls: forms made from a settings class, and a choice among the viewer's layers."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from magicgui import widgets
from napari.layers import Image, Layer
from qtpy.QtCore import QSignalBlocker, Qt, Signal
from qtpy.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)
from superqt import QLabeledDoubleSlider

from napari_fet.plugin.layers import is_ours
from napari_fet.settings import Declaration, Settings, refuse_unknown


def button(text: str, clicked: Callable[[], Any], tip: str = "") -> QPushButton:
    control = QPushButton(text)
    control.setToolTip(tip)
    control.clicked.connect(lambda: clicked())
    return control


def menu_button(text: str, actions: Mapping[str, Callable[[], Any]], tip: str = "") -> QPushButton:
    control = QPushButton(text)
    control.setToolTip(tip)
    control.setMenu(menu := QMenu(control))
    for title, action in actions.items():
        menu.addAction(title).triggered.connect(lambda _=False, action=action: action())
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
    layout.setVerticalSpacing(4)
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
    """Buttons of which one is down; `options` gives each its tooltip.

    The first `numbered` of them are steps in order, and get a row of their own.
    """

    picked = Signal()

    def __init__(
        self, options: Mapping[str, str], first: str, columns: int = 4, numbered: int = 0
    ) -> None:
        super().__init__()
        self.current, self._buttons = first, {}
        self.setStyleSheet("QPushButton { padding: 4px 1px; font-size: 11px; }")
        layout, steps, others = QVBoxLayout(self), QGridLayout(), QGridLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        for grid in (steps, others):
            grid.setSpacing(2)
            layout.addLayout(grid)
        for index, (option, tip) in enumerate(options.items()):
            control = self._buttons[option] = button(option, partial(self.pick, option), tip)
            control.setCheckable(True)
            control.setAutoExclusive(True)
            control.setChecked(option == first)
            if index < numbered:
                steps.addWidget(
                    QLabel(f"<b>{index + 1}</b>"), 0, index, Qt.AlignmentFlag.AlignHCenter
                )
                steps.addWidget(control, 1, index)
            else:
                others.addWidget(control, *divmod(index - numbered, columns))

    def pick(self, option: str) -> None:
        self.set_current(option)
        self.picked.emit()

    def set_current(self, option: str) -> None:
        """Without sending `picked`."""
        refuse_unknown([option], self._buttons, "view")
        self._buttons[option].setChecked(True)
        self.current = option


class SettingsForm(QWidget):
    """A magicgui control for each of the settings `names` of a class, or for all of them.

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
        self.controls: dict[str, Any] = {}
        self._exact: dict[str, Any] = {}
        self._remarks: dict[str, QLabel] = {}
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(4)
        for name in names or declarations:
            declaration = declarations[name]
            options = tuple((suggestions or {}).get(name, declaration.choices))
            control = self.controls[name] = _control(declaration, options)
            control.tooltip, self._exact[name], shown = (
                declaration.help,
                declaration.default,
                control.native,
            )
            if isinstance(control, widgets.LineEdit):  # not with every letter
                shown.editingFinished.connect(self.changed)
            else:
                control.changed.connect(self._control_changed)
            if declaration.is_path:
                shown = row(shown, button("Choose…", partial(self._browse, name)))
            self._remarks[name] = remark()
            field = QVBoxLayout()
            field.setSpacing(0)
            field.addWidget(shown)
            field.addWidget(self._remarks[name])
            layout.addRow(title_of(name), field)

    def values(self) -> dict[str, Any]:
        return {name: self._value(name) for name in self.controls}

    def set_values(self, values: Mapping[str, Any]) -> None:
        """Set those of `values` that this form has, with one `changed` signal."""
        with QSignalBlocker(self):
            for name in self.controls.keys() & values.keys():
                control = self.controls[name]
                if isinstance(control, widgets.ComboBox) and values[name] not in control.choices:
                    refuse_unknown([values[name]], control.choices, name)
                control.value = self._exact[name] = values[name]
        self.changed.emit()

    def remark_on(self, remarks: Mapping[str, str]) -> None:
        """Say something under these settings' controls, such as why one has no effect now."""
        for name, label in self._remarks.items():
            set_remark(label, remarks.get(name, ""))

    def _control_changed(self) -> None:
        self.changed.emit()

    def _value(self, name: str) -> Any:
        value = self.controls[name].value
        if not isinstance(value, float):
            return value
        # A slider holds millionths and shows hundredths; a number that was given stays as it was.
        return self._exact[name] if abs(value - self._exact[name]) < 1e-5 else round(value, 2)

    def _browse(self, name: str) -> None:
        if path := QFileDialog.getOpenFileName(self, self.controls[name].tooltip)[0]:
            self.set_values({name: path})


def title_of(name: str) -> str:
    return name.replace("_", " ").capitalize()


def remark() -> QLabel:
    """A line of small print, which is hidden while it is empty."""
    label = QLabel(wordWrap=True)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setStyleSheet("color: #c79a2e; font-style: italic")
    label.hide()
    return label


def set_remark(label: QLabel, text: str) -> None:
    if text != label.text():
        label.setText(text)
        label.setVisible(bool(text))


def _control(declaration: Declaration, options: tuple[str, ...]) -> Any:
    default, limits = declaration.default, {"min": declaration.low, "max": declaration.high}
    if isinstance(default, bool):
        return widgets.CheckBox(value=default)
    if isinstance(default, int):
        return widgets.SpinBox(value=default, step=1, **limits)
    if isinstance(default, float):
        return widgets.FloatSlider(value=default, step=0.05, **limits)
    if isinstance(default, tuple):
        return _Ticks(options, default)
    if not options:
        return widgets.LineEdit(value=default)
    box = widgets.ComboBox(choices=options, value=default if default in options else options[0])
    _narrow(box.native)
    return box


class _Ticks(widgets.Container):
    """A selection among `options`, as tick boxes in two columns."""

    def __init__(self, options: tuple[str, ...], chosen: tuple[str, ...]) -> None:
        self._ticks = [widgets.CheckBox(text=each, value=each in chosen) for each in options]
        half = (len(options) + 1) // 2
        columns = [
            widgets.Container(widgets=part, labels=False)
            for part in (self._ticks[:half], self._ticks[half:])
        ]
        super().__init__(widgets=columns, layout="horizontal", labels=False)
        for each in (self, *columns):
            each.margins = (0, 0, 0, 0)
            each.native.layout().setSpacing(2)
        for column in columns:
            column.native.layout().addStretch()

    @property
    def value(self) -> tuple[str, ...]:
        return tuple(tick.text for tick in self._ticks if tick.value)

    @value.setter
    def value(self, chosen: Iterable[str]) -> None:
        for tick in self._ticks:
            tick.value = tick.text in chosen


def slider() -> QLabeledDoubleSlider:
    control = QLabeledDoubleSlider(Qt.Orientation.Horizontal)
    control.setDecimals(2)
    control.setSingleStep(0.05)
    return control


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
