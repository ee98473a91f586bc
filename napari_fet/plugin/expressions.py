"""Stored expressions in napari: chosen, dropped on the window, and kept in a workspace."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from napari import current_viewer
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QFileDialog, QWidget

from napari_fet.errors import InputError
from napari_fet.io.files import StrPath
from napari_fet.plugin.docking import open_widget
from napari_fet.static.expression import Expression, read_expression
from napari_fet.static.expression_file import FORMAT
from napari_fet.static.mixing import parse_expression

FILTERS = f"Expressions (*{FORMAT.suffix})"


@dataclass(frozen=True, eq=False)
class NamedExpression:
    """An expression with the text that it was read from."""

    text: str
    expression: Expression

    @classmethod
    def read(cls, text: StrPath) -> "NamedExpression":
        return cls(str(text), parse_expression(text))

    def state(self) -> dict[str, Any]:
        """The whole file, since a workspace needs none beside it."""
        with tempfile.TemporaryDirectory() as folder:
            self.expression.save(path := Path(folder, f"kept{FORMAT.suffix}"))
            return {"text": self.text, "file": path.read_bytes()}

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "NamedExpression":
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, f"kept{FORMAT.suffix}")).write_bytes(state["file"])
            return cls(str(state["text"]), read_expression(path))


def ask_for_expression(parent: QWidget) -> str:
    return QFileDialog.getOpenFileName(parent, "Open an expression", "", FILTERS)[0]


def get_reader(path: str | list[str]) -> Callable[[str], list[Any]] | None:
    return _read if isinstance(path, str) else None


def _read(path: str) -> list[Any]:
    """An expression is no layer: it becomes the transfer widget's source."""
    if (viewer := current_viewer()) is None:
        raise InputError(f"{path}: an expression needs a napari window. Open one first.")

    def hand_over() -> None:
        open_widget(viewer, "Transfer expression").open_expression(path)

    QTimer.singleShot(0, hand_over)
    return [(None,)]
