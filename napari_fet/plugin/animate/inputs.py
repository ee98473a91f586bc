"""The Animate widget's two ways in: keyframes, and a clip."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from napari.layers import Image, Layer
from qtpy.QtCore import QSignalBlocker, Qt, Signal
from qtpy.QtWidgets import (
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from napari_fet.dynamic.settings import MAX_KEYFRAMES, ReenactSettings, TimingSettings
from napari_fet.errors import InputError, SettingError
from napari_fet.io.video import SUFFIXES
from napari_fet.plugin.board.taking import KEPT
from napari_fet.plugin.expressions import NamedExpression, ask_for_expression
from napari_fet.plugin.forms import LayerChoice, SettingsForm, button, choice, form, row, slider
from napari_fet.plugin.layers import is_ours

_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_KEY = Qt.ItemDataRole.UserRole
EVERY_FRAME, PICKED, LISTED = "Every frame", "Keyframes, picked", "Keyframes, listed"


def is_stack(layer: Image) -> bool:
    shape = layer.level_shapes[0]
    return len(shape) == 3 and shape[0] > 1 and shape[2] > 4


def _likely_keyframes(layers: list[Image]) -> list[Image]:
    """The last run of layers that are called keyframes, or else all that are no targets."""
    layers = [e for e in layers if "target" not in e.name.lower() and KEPT not in e.metadata]
    named = [each for each in layers if each.name.lower().startswith("keyframe")]
    starts = [at for at, each in enumerate(named) if re.match(r"\D*1\b", each.name)]
    return named[max(starts, default=0) :] or layers


def _is_expression(keyframe: Any) -> bool:
    return isinstance(keyframe, NamedExpression)


def _column(widget: QWidget, *controls: QWidget) -> None:
    layout = QVBoxLayout(widget)
    layout.setContentsMargins(4, 6, 4, 4)
    for control in controls:
        layout.addWidget(control)
    layout.addStretch()


class KeyframeInputs(QWidget):
    """The keyframes, which are layers or expressions: their order, people and timing."""

    changed = Signal()
    chosen = Signal()
    expression_asked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._offered: dict[str, Any] = {}  # image layers, and NamedExpressions
        self._is_settled = False
        self.list, self.sources, self.timing = (
            QListWidget(),
            QSpinBox(),
            SettingsForm(TimingSettings),
        )
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.list.setFixedHeight(112)
        self.list.setToolTip("Tick the keyframes, and drag them into order, the neutral one first.")
        self.sources.setRange(1, MAX_KEYFRAMES // 2)
        self.sources.setToolTip(
            "How many people they show. List one person's, then the next one's."
        )
        self.weights: list[Any] = []
        self._weights_form = QFormLayout(holder := QWidget())
        self._weights_form.setContentsMargins(0, 0, 0, 0)
        add = button(
            "Add an expression…",
            lambda: self.expression_asked.emit(ask_for_expression(self)),
            "A stored expression as the next keyframe. One is enough.",
        )
        _column(self, self.list, add, form({"Sources": self.sources}), holder, self.timing)
        self.list.itemChanged.connect(self._user_chose)
        self.list.model().rowsMoved.connect(self._user_chose)
        self.sources.valueChanged.connect(self._count_sources)
        self.timing.changed.connect(self.changed)

    def offer(self, layers: Iterable[Layer], target: Layer | None, may_guess: bool) -> None:
        """Follow the viewer's layers. Until the user chooses, the likely keyframes are ticked."""
        images = [each for each in layers if isinstance(each, Image) and not is_ours(each)]
        if self._is_settled or not may_guess:
            offered = [*images, *filter(_is_expression, self._offered.values())]
            self._fill(offered, [each for each in self.ticked if each in offered])
        else:
            others = [each for each in images if each is not target and not is_stack(each)]
            self._fill(images, _likely_keyframes(others))
            people = {each.name.partition(", ")[0] for each in self.layers}
            are_named = all(", " in each.name for each in self.layers)  # as in "Source 2, smiling"
            self.sources.setValue(
                len(people) if are_named and 2 * len(people) <= len(self.layers) else 1
            )

    def choose(self, keyframes: list[Any]) -> None:
        self._fill(list(self._offered.values()), keyframes)
        self._user_chose()

    def add(self, expression: NamedExpression) -> None:
        """Add a last keyframe. Layers that were ticked only by a guess make way for it."""
        kept = self.ticked if self._is_settled else []
        self.sources.setValue(1)
        self.choose([*kept, expression])

    def _fill(self, offered: list[Any], ticked: list[Any]) -> None:
        self._offered = {str(id(each)): each for each in [*ticked, *offered]}
        with QSignalBlocker(self.list):
            self.list.clear()
            for key, each in self._offered.items():
                name = Path(each.text).name if _is_expression(each) else each.name
                item = QListWidgetItem(name, self.list)
                item.setData(_KEY, key)
                item.setCheckState(_TICKED if each in ticked else _UNTICKED)

    @property
    def ticked(self) -> list[Any]:
        items = map(self.list.item, range(self.list.count()))
        return [self._offered[item.data(_KEY)] for item in items if item.checkState() == _TICKED]

    @property
    def layers(self) -> list[Image]:
        return [each for each in self.ticked if not _is_expression(each)]

    @property
    def has_expressions(self) -> bool:
        return any(map(_is_expression, self.ticked))

    @property
    def identity(self) -> list[float] | None:
        return [weight.value() for weight in self.weights] or None

    def _user_chose(self) -> None:
        self._is_settled = True
        self.chosen.emit()

    def _count_sources(self, count: int) -> None:
        while self._weights_form.rowCount():
            self._weights_form.removeRow(0)
        self.weights = [slider() for _ in range(count if count > 1 else 0)]
        for number, weight in enumerate(self.weights, 1):
            weight.setRange(0, 1)
            weight.setValue(1)
            weight.setToolTip("How much of this source's manner goes into the identity vector.")
            weight.valueChanged.connect(self.changed)
            self._weights_form.addRow(f"Source {number}", weight)
        self.changed.emit()

    def state(self) -> dict[str, Any]:
        names = [each.state() if _is_expression(each) else each.name for each in self.ticked]
        return {"keyframes": names, "identity": self.identity, "timing": self.timing.values()}

    def restore(self, state: dict[str, Any]) -> None:
        by_name = {each.name: each for each in self._offered.values() if not _is_expression(each)}
        keyframes = (
            by_name.get(each) if isinstance(each, str) else NamedExpression.restored(each)
            for each in state["keyframes"]
        )
        self.choose([each for each in keyframes if each is not None])
        self.sources.setValue(len(state["identity"] or [1]))
        for weight, value in zip(self.weights, state["identity"] or [], strict=False):
            weight.setValue(value)
        self.timing.set_values(state["timing"])


class ClipInputs(QWidget):
    """The clip, its neutral frame, and whether to go through keyframes."""

    changed = Signal()
    chosen = Signal()

    def __init__(self, stack: LayerChoice, current_frame: Callable[[], int]) -> None:
        super().__init__()
        self.stack, self.path = stack, QLineEdit(placeholderText="A video, or a folder of frames")
        self.settings = SettingsForm(ReenactSettings)
        self.way, self.count = choice([EVERY_FRAME, PICKED, LISTED]), QSpinBox()
        self.count.setRange(2, MAX_KEYFRAMES)
        self.count.setValue(5)
        self.numbers = QLineEdit(placeholderText="0, 20, 40")
        neutral = self.settings.controls["neutral_frame"].native
        self.settings.remark_on({"neutral_frame": "At -1 it is found for you."})
        for name in ("neutral_frame", "person"):
            self.settings.controls[name].native.setKeyboardTracking(False)
        self._listing = row(
            self.numbers, button("Add this frame", lambda: self._add(current_frame()))
        )
        _column(
            self,
            self.path,
            row(button("Video…", self._ask_file), button("Folder…", self._ask_folder)),
            form({"Or a layer": stack}),
            self.settings,
            button("This frame is neutral", lambda: neutral.setValue(current_frame())),
            form({"Drive with": self.way}),
            self.count,
            self._listing,
        )
        self.path.editingFinished.connect(self._path_typed)
        stack.activated.connect(self._stack_chosen)
        for signal in (
            self.settings.changed,
            self.count.valueChanged,
            self.numbers.editingFinished,
        ):
            signal.connect(self.changed)
        self.way.currentTextChanged.connect(self._way_changed)
        self._way_changed()

    def source(self) -> Any:
        """A path, or a layer's pictures. A video that napari opened is read from its file."""
        if self.path.text().strip():
            return Path(self.path.text().strip()).expanduser()
        layer = self.stack.layer
        if layer is None or not is_stack(layer):
            raise InputError("Choose a video, a folder of frames, or a layer with a time axis.")
        file = Path(layer.source.path or "")
        if file.suffix.lower() in SUFFIXES and file.is_file():
            return file
        return layer.data[0] if layer.multiscale else layer.data

    def keyframes(self) -> int | list[int] | None:
        if self.way.currentText() != LISTED:
            return self.count.value() if self.way.currentText() == PICKED else None
        words = re.findall(r"[^\s,;]+", self.numbers.text())
        if not all(re.fullmatch("[0-9]{1,9}", word) for word in words):
            raise SettingError("List the keyframes as frame numbers, such as 0, 20, 40.")
        # Until there are two, every frame shows, so that they can be found with the slider.
        return list(map(int, words)) if len(set(words)) > 1 else None

    def open(self, path: Path | str) -> None:
        if path:
            self.path.setText(str(path))
            self._new_clip()

    def _new_clip(self) -> None:
        with QSignalBlocker(self):  # frame numbers belong to the last clip
            self.settings.set_values({"neutral_frame": -1})
            self.numbers.clear()
        self.chosen.emit()

    def _path_typed(self) -> None:
        if self.path.isModified():
            self.open(self.path.text())

    def _stack_chosen(self) -> None:
        self.path.clear()
        self._new_clip()

    def _ask_file(self) -> None:
        videos = f"Videos ({' '.join(f'*{suffix}' for suffix in SUFFIXES)});;All files (*)"
        self.open(QFileDialog.getOpenFileName(self, "Open a video", "", videos)[0])

    def _ask_folder(self) -> None:
        self.open(QFileDialog.getExistingDirectory(self, "Open a folder of frames"))

    def _add(self, frame: int) -> None:
        self.numbers.setText(", ".join(filter(None, [self.numbers.text(), str(frame)])))
        self.changed.emit()

    def _way_changed(self) -> None:
        self.count.setVisible(self.way.currentText() == PICKED)
        self._listing.setVisible(self.way.currentText() == LISTED)
        self.changed.emit()

    def state(self) -> dict[str, Any]:
        return {
            "path": self.path.text(),
            "layer": self.stack.layer and self.stack.layer.name,
            "way": self.way.currentText(),
            "count": self.count.value(),
            "numbers": self.numbers.text(),
            "settings": self.settings.values(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.path.setText(state["path"])
        self.stack.setCurrentIndex(max(self.stack.findText(state["layer"] or ""), 0))
        self.way.setCurrentText(state["way"])
        self.count.setValue(state["count"])
        self.numbers.setText(state["numbers"])
        self.settings.set_values(state["settings"])
