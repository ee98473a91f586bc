"""Transfers side by side: every method on one pair, or one target under several sources."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from numpy.typing import ArrayLike

from napari_fet.evaluation.scores import score_transfer
from napari_fet.face import Face
from napari_fet.geometry.panels import Panel, View, portrait_frame
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image
from napari_fet.static.expression import Expression, expression_between
from napari_fet.static.settings import METHODS, TransferSettings


@dataclass(frozen=True, eq=False)
class Compared:
    """One method's close-up and scores."""

    method: str
    panel: Panel
    scores: dict[str, float]


def compare_methods(
    expression: Expression,
    target: Face,
    settings: TransferSettings,
    limit: ArrayLike | None = None,
    recognizer: str = "",
    frame: Window | None = None,
) -> list[Compared]:
    """Run and score all five methods, or without photographs those that need none."""
    compared, (first, *others) = [], (gesture for _, gesture in expression.parts)
    for method in METHODS:
        if TransferSettings(method).needs_photographs and (others or not first.photographs):
            continue
        result = expression.apply_with(target, replace(settings, method=method), limit)
        scores = score_transfer(result, recognizer)
        caption = "\n".join([method, *(f"{name} {score:.2f}" for name, score in scores.items())])
        panel = _close_up(
            f"Method: {method}", caption, result.image, frame or portrait_frame(target)
        )
        compared.append(Compared(method, panel, scores))
    return compared


def score_table(compared: list[Compared]) -> str:
    names = list(compared[0].scores)
    lines = [f"{'method':8}" + "".join(f"{name:>16}" for name in names)]
    lines += [
        f"{each.method:8}" + "".join(f"{each.scores[name]:16.3f}" for name in names)
        for each in compared
    ]
    return "\n".join(lines)


def compare_sources(
    sources: Mapping[str, tuple[Face, Face]],
    target: Face,
    settings: TransferSettings,
    limit: ArrayLike | None = None,
) -> tuple[list[Panel], list[Panel]]:
    """Each source's expression, and the target with it (Wei et al., figure 12)."""
    above, below = [], []
    for number, (name, (neutral, expression)) in enumerate(sources.items(), 1):
        result = expression_between(neutral, expression).apply_with(target, settings, limit)
        above.append(
            _close_up(
                f"Compared source {number}", name, expression.image, portrait_frame(expression)
            )
        )
        below.append(
            _close_up(f"Compared result {number}", "Result", result.image, portrait_frame(target))
        )
    return above, below


def _close_up(name: str, caption: str, image: Image, frame: Window) -> Panel:
    # A copy, so that the whole of a large picture is not kept for it.
    return Panel(caption, frame, (View(name, image[frame.slices].copy(), window=frame),))
