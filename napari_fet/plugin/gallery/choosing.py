"""The controls that make a mix: a thumbnail for each expression, and a slider for each unit."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from qtpy.QtCore import QSignalBlocker, QSize, Qt, Signal
from qtpy.QtGui import QIcon, QImage, QPixmap
from qtpy.QtWidgets import QComboBox, QGridLayout, QLabel, QToolButton, QWidget

from napari_fet.pixels import Image
from napari_fet.plugin.forms import slider
from napari_fet.static.library import ACTION_UNITS, SIDES
from napari_fet.static.mixing import Term
from napari_fet.views.gallery import THUMBNAILS

THUMBNAIL = (68, 55)
_IN_A_ROW = 5
_MOST = 1.5


class Thumbnails(QWidget):
    """One is down, or after a second click on it none."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.current: str | None = None
        self.buttons: dict[str, QToolButton] = {}
        self.setStyleSheet(
            "QToolButton { padding: 0; font-size: 10px; border: 2px solid transparent; }"
            "QToolButton:checked { border-color: #2f9bff; }"
        )
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        blank = QPixmap(*THUMBNAIL[::-1])
        blank.fill(Qt.GlobalColor.gray)
        for index, name in enumerate(THUMBNAILS):
            control = self.buttons[name] = QToolButton(checkable=True, text=name.replace("_", " "))
            control.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            control.setIconSize(QSize(*THUMBNAIL[::-1]))
            control.setIcon(QIcon(blank))
            control.setFixedWidth(THUMBNAIL[1] + 4)
            control.clicked.connect(partial(self._clicked, name))
            layout.addWidget(control, *divmod(index, _IN_A_ROW))

    def choose(self, name: str | None) -> None:
        """Without sending `changed`."""
        self.current = name
        for each, control in self.buttons.items():
            control.setChecked(each == name)

    def show_pictures(self, pictures: Mapping[str, Image]) -> None:
        for name, rgb in pictures.items():
            rows, columns, _ = rgb.shape
            image = QImage(rgb.tobytes(), columns, rows, 3 * columns, QImage.Format.Format_RGB888)
            self.buttons[name].setIcon(QIcon(QPixmap.fromImage(image)))

    def _clicked(self, name: str, *_: Any) -> None:
        self.choose(None if name == self.current else name)
        self.changed.emit()


class UnitSliders(QWidget):
    """A weight for each action unit, on both sides or on one."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sliders = {name: slider() for name in ACTION_UNITS}
        self.sides: dict[str, QComboBox] = {}
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.setColumnStretch(1, 1)
        for index, (name, unit) in enumerate(ACTION_UNITS.items()):
            label, control = QLabel(f"{name[2:]} {unit.description}"), self.sliders[name]
            label.setStyleSheet("font-size: 11px")
            label.setToolTip(name)
            control.setRange(0, _MOST)
            control.valueChanged.connect(self.changed)
            layout.addWidget(label, index, 0)
            layout.addWidget(control, index, 1)
            if unit.has_sides:
                sides = self.sides[name] = QComboBox(toolTip="The side, as pictured")
                sides.setStyleSheet("min-width: 26px; font-size: 11px; padding: 1px 3px")
                for side in ("", *SIDES):
                    sides.addItem(side or "L+R", side)
                sides.currentIndexChanged.connect(self.changed)
                layout.addWidget(sides, index, 2)

    def terms(self) -> list[Term]:
        weights = {name: round(control.value(), 2) for name, control in self.sliders.items()}
        sides = {name: control.currentData() for name, control in self.sides.items()}
        return [Term(w, name + sides.get(name, "")) for name, w in weights.items() if w]

    def set_weights(self, weights: Mapping[str, float]) -> None:
        """By names such as `AU4` and `AU12L`; the others go to 0. `changed` is not sent."""
        with QSignalBlocker(self):
            for name, control in self.sliders.items():
                side = next((side for side in SIDES if name + side in weights), "")
                control.setValue(weights.get(name + side, 0))
                if sides := self.sides.get(name):
                    sides.setCurrentIndex(sides.findData(side))
