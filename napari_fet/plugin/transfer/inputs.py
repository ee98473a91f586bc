"""The Transfer widget's inputs: a source's pictures or a stored expression, and a target."""

import re
from collections.abc import Callable
from itertools import takewhile

from napari.layers import Image, Layer
from qtpy.QtCore import QSignalBlocker, Signal
from qtpy.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from napari_fet import pixels
from napari_fet.plugin import pictures
from napari_fet.plugin.board.board import Board
from napari_fet.plugin.expressions import NamedExpression, ask_for_expression
from napari_fet.plugin.forms import LayerChoice, button, form, row
from napari_fet.static.aligned import ROLES, TITLES

EXPRESSIVE = re.compile(
    "smil|express|happ|sad|angr|anger|surpris|fear|disgust|frown", re.IGNORECASE
)


class TransferInputs(QWidget):
    """`expression_asked` sends the text of a stored expression, which is slow to read."""

    changed = Signal()
    expression_asked = Signal(str)

    def __init__(self, board: Board, layer_choice: Callable[..., LayerChoice]) -> None:
        super().__init__()
        self._board = board
        self.stored: NamedExpression | None = None
        self.choices = {
            role: layer_choice(
                guess=lambda layers, at=index: guess_three(layers)[at],
                none="none: estimate it" if role == "neutral" else "",
            )
            for index, role in enumerate(ROLES)
        }
        self.text = QLineEdit(placeholderText="A name, a file, or a mix", clearButtonEnabled=True)
        self.text.setToolTip("A stored expression to use in place of the source's pictures")
        self._neutral_as_chosen: pictures.Snapshot | None = None
        *source, target = ((TITLES[role], each) for role, each in self.choices.items())
        ask = button("Open…", lambda: self.expression_asked.emit(ask_for_expression(self)))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(form(dict([*source, ("Or an expression", row(self.text, ask)), target])))
        self._note_neutral()
        self.choices["neutral"].chosen.connect(self._note_neutral)
        self.choices["neutral"].activated.connect(self._note_neutral)
        for control in self.choices.values():
            control.chosen.connect(self.changed)
        self.text.editingFinished.connect(self._typed)
        self.text.textChanged.connect(lambda text: None if text else self._typed())

    @property
    def roles(self) -> tuple[str, ...]:
        """Those that a layer plays."""
        return ROLES[2:] if self.stored else ROLES[self.choices["neutral"].layer is None :]

    @property
    def unread_text(self) -> str:
        text = self.text.text().strip()
        return "" if self.stored and self.stored.text.strip() == text else text

    def layers(self) -> list[Image]:
        """One for each of the `roles`."""
        self._hold_neutral_still()
        return [
            pictures.require(self.choices[role].layer, TITLES[role].lower()) for role in self.roles
        ]

    def use(self, stored: NamedExpression | None) -> None:
        self.stored = stored
        self.text.setText(stored.text if stored else "")
        for role in ROLES[:2]:
            self.choices[role].setEnabled(stored is None)
        if stored and self.choices["target"].layer is None:  # a lone picture was guessed a source
            source = (self.choices[role].layer for role in ROLES[:2])
            with QSignalBlocker(self):
                self.choices["target"].choose(next((e for e in source if e is not None), None))

    def _typed(self) -> None:
        text = self.text.text().strip()
        if self.stored and not text:
            self.use(None)
            self.changed.emit()
        elif self.text.isModified():
            self.text.setModified(False)
            self.expression_asked.emit(text)

    def _note_neutral(self) -> None:
        layer = self.choices["neutral"].layer
        self._neutral_as_chosen = (
            None if layer is None else pictures.Snapshot(self._board.viewer, layer)
        )

    def _hold_neutral_still(self) -> None:
        """Two stacks follow one slider, so the neutral frame becomes a picture of its own."""
        neutral, other = self._neutral_as_chosen, self.choices["expression"].layer
        if self.stored or other is None or neutral is None or neutral.frame is None:
            return
        if pictures.Snapshot(self._board.viewer, other).frame is not None:
            image = neutral.picture_at(neutral.frame)
            still = Image(
                image,
                name=f"{neutral.layer.name}, frame {neutral.frame}",
                rgb=pixels.is_colour(image),
                contrast_limits=(0, pixels.white_level(image)),
                metadata={pictures.PROFILE: neutral.layer.metadata.get(pictures.PROFILE)},
            )
            with QSignalBlocker(self):
                for control in self.choices.values():
                    control.choose(control.layer)
                self._board.add_hidden(still)
                self.choices["neutral"].choose(still)


def guess_three(layers: list[Layer]) -> list[Layer | None]:
    """(neutral, expression, target): by name where names tell, and otherwise in order."""
    expression = next((each for each in layers if EXPRESSIVE.search(each.name)), None)
    target = next((each for each in layers if "target" in each.name.lower()), None)
    rest = [each for each in layers if each is not expression and each is not target]
    neutral = max(rest, key=lambda each: _likeness(each, expression), default=None)
    if len(layers) == 2 and neutral is not None and "neutral" not in neutral.name.lower():
        neutral = None  # one photograph of the source, and the target
    spare = (each for each in rest if each is not neutral)
    return [
        neutral,
        *(next(spare, None) if each is None else each for each in (expression, target)),
    ]


def _likeness(layer: Layer, expression: Layer | None) -> tuple[int, bool]:
    letters = zip(layer.name, "" if expression is None else expression.name, strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], letters)))
    return shared * (shared > 2), "neutral" in layer.name.lower()
