"""Figures written as picture or document files."""

import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from napari_fet.io.files import StrPath, check_output, check_suffix, write_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".jpg", ".pdf", ".svg")


def check_figure_name(path: StrPath) -> None:
    check_suffix(path, SUFFIXES, "a figure's name")


def write_figure(
    path: StrPath,
    draw: Callable[["Figure"], Any],
    overwrite: bool = False,
    inputs: Iterable[StrPath | None] = (),
    dpi: int = 150,
) -> None:
    """Let `draw` fill a new matplotlib figure, and write it atomically."""
    from matplotlib.figure import Figure

    check_figure_name(path)
    check_output(path, overwrite, inputs)
    figure = Figure(layout="constrained")
    draw(figure)
    # In memory, as matplotlib's PDF writer hides a full disk behind errors of its own.
    content = io.BytesIO()
    figure.savefig(content, format=Path(path).suffix[1:].lower(), dpi=dpi)
    write_bytes(path, content.getvalue())
