"""The buttons that write a transfer's result, expression, stages, figure and recipe."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from qtpy.QtWidgets import QFileDialog, QGridLayout, QWidget

from napari_fet.errors import InputError
from napari_fet.io.figures import write_figure
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin.expressions import FILTERS, NamedExpression
from napari_fet.plugin.forms import button
from napari_fet.plugin.pictures import RESULT_FILTERS
from napari_fet.plugin.work import Activity
from napari_fet.static.applying import Transfer
from napari_fet.static.expression import Expression
from napari_fet.views import export


class FinishedTransfer(NamedTuple):
    """A transfer, and what else the files need to know of how it was made and shown."""

    transfer: Transfer
    band: str
    stored: NamedExpression | None
    detection: DetectionSettings


class SaveButtons(QWidget):
    def __init__(
        self,
        activity: Activity,
        finished: Callable[[], FinishedTransfer | None],
        ask_path: Callable[[str, str], Path | None],
        save_workspace: Callable[[], None],
    ) -> None:
        super().__init__()
        self._activity, self._finished = activity, finished

        def saving(
            write: Callable[[FinishedTransfer, Path], None], name: str, filters: str
        ) -> Callable[[], None]:
            return lambda: self._save(write, lambda: ask_path(name, filters))

        result = saving(_write_result, "result.png", RESULT_FILTERS)
        figure = saving(_write_figure, "stages.png", "Figures (*.png *.pdf *.svg)")
        recipe = saving(_write_recipe, "recipe.toml", "Recipes (*.toml)")
        expression = saving(_write_expression, "source.expression", FILTERS)
        controls = (
            button("Result…", result, "The whole picture, with the target's colour profile"),
            button("Expression…", expression, "The source's motion, creases and teeth"),
            button("Figure…", figure, "All the stages on one labelled slide"),
            button("Stages…", self._save_stages, "Every stage as a picture and as numbers"),
            button("Recipe…", recipe, "These settings as a file for napari-fet batch"),
            button("Workspace…", save_workspace, "Everything, to reopen later"),
        )
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for index, control in enumerate(controls):
            layout.addWidget(control, *divmod(index, 3))

    def _save(
        self, write: Callable[[FinishedTransfer, Path], None], ask: Callable[[], Path | None]
    ) -> None:
        activity, done = self._activity, self._finished()
        if done is None:
            activity.say("Transfer first; there is nothing to save yet.", refusal=True)
        elif path := ask():
            activity.save(path, lambda path: write(done, path))

    def _save_stages(self) -> None:
        def ask() -> Path | None:
            folder = QFileDialog.getExistingDirectory(self, "A folder for the stages")
            return Path(folder) if folder else None

        self._save(lambda done, folder: export.write_stages(done.transfer, folder), ask)


def _write_result(done: FinishedTransfer, path: Path) -> None:
    done.transfer.save(path, overwrite=True)


def _write_expression(done: FinishedTransfer, path: Path) -> None:
    aligned = done.transfer.aligned
    (aligned.scale * Expression(tuple(aligned.gestures))).save(path, overwrite=True)


def _write_figure(done: FinishedTransfer, path: Path) -> None:
    transfer, band = done.transfer, done.band
    write_figure(
        path, lambda page: export.draw_pipeline(page, transfer, band), True, transfer.inputs
    )


def _write_recipe(done: FinishedTransfer, path: Path) -> None:
    from napari_fet.batch.recipe import write_recipe

    transfer, photographs = done.transfer, done.transfer.aligned.photographs
    *source, target = transfer.inputs
    neutral, expression = (None, done.stored.text) if done.stored else source
    needs_neutral = photographs and not photographs.rest.is_estimated
    if not (expression and target) or (needs_neutral and not neutral):
        raise InputError("A recipe names files. Open the pictures from files first.")
    if transfer.aligned.limit is not None or transfer.aligned.erased is not None:
        raise InputError("A recipe cannot hold what is painted. Use regions, or a workspace.")
    write_recipe(path, neutral, expression, target, transfer.settings, done.detection, True)
