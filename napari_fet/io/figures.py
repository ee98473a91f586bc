"""Figures written as picture or document files."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from napari_fet.io.files import StrPath, atomic, check_output, check_suffix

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
    with atomic(path) as partial:
        figure.savefig(partial, dpi=dpi)
