"""What the transfer widget writes: its result, expression, stages, figure, recipe, workspace."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from qtpy.QtWidgets import QFileDialog, QGridLayout, QWidget

from napari_fet.errors import InputError
from napari_fet.io.figures import write_figure
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin.expressions import FILTERS
from napari_fet.plugin.forms import button
from napari_fet.plugin.workspace import ask_and_save
from napari_fet.static.applying import Transfer
from napari_fet.static.expression import Expression
from napari_fet.views import export

if TYPE_CHECKING:
    from napari_fet.plugin.transfer.widget import TransferWidget


class Saving(QWidget):
    def __init__(self, widget: "TransferWidget") -> None:
        super().__init__()
        self._widget = widget
        controls = (
            button("Result…", self._result, "The whole picture, with the target's colour profile"),
            button("Expression…", self._expression, "The source's motion, creases and teeth"),
            button("Figure…", self._figure, "The stages on one labelled slide"),
            button("Stages…", self._stages, "Every stage as a picture and as numbers"),
            button("Recipe…", self._recipe, "These settings as a file for napari-fet batch"),
            button("Workspace…", lambda: ask_and_save(widget), "Everything, to reopen later"),
        )
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for index, control in enumerate(controls):
            layout.addWidget(control, *divmod(index, 3))

    def _write(
        self, ask: Callable[[], Path | None], write: Callable[[Transfer, Path], None]
    ) -> None:
        activity, transfer = self._widget.activity, self._widget.result
        if transfer is None:
            activity.say("Transfer first; there is nothing to save yet.", refusal=True)
        elif path := ask():
            activity.run(
                "Saving…", lambda _: write(transfer, path), lambda _: activity.say(f"Saved {path}")
            )

    def _ask(self, name: str, filters: str) -> Callable[[], Path | None]:
        return lambda: self._widget.ask_save_path("Save", name, filters)

    def _result(self) -> None:
        ask = self._ask("result.png", "Pictures (*.png *.jpg *.tif *.webp)")
        self._write(ask, lambda transfer, path: transfer.save(path, overwrite=True))

    def _expression(self) -> None:
        def write(transfer: Transfer, path: Path) -> None:
            aligned = transfer.aligned
            (aligned.scale * Expression(tuple(aligned.gestures))).save(path, overwrite=True)

        self._write(self._ask("source.expression", FILTERS), write)

    def _figure(self) -> None:
        band = self._widget.band.currentText()

        def write(transfer: Transfer, path: Path) -> None:
            write_figure(
                path,
                lambda page: export.draw_pipeline(page, transfer, band),
                True,
                transfer.inputs,
            )

        self._write(self._ask("stages.png", "Figures (*.png *.pdf *.svg)"), write)

    def _stages(self) -> None:
        def ask() -> Path | None:
            folder = QFileDialog.getExistingDirectory(self, "A folder for the stages")
            return Path(folder) if folder else None

        self._write(ask, export.write_stages)

    def _recipe(self) -> None:
        detection = DetectionSettings(**self._widget.detection.values())
        stored = self._widget.stored

        def write(transfer: Transfer, path: Path) -> None:
            from napari_fet.batch.recipe import write_recipe

            *source, target = transfer.inputs
            neutral, expression = (None, stored.text) if stored else source
            if not ((stored or neutral) and expression and target):
                raise InputError("A recipe names files. Open the pictures from files first.")
            if transfer.aligned.limit is not None:
                raise InputError(
                    "A recipe cannot hold a painted limit. Use regions, or a workspace."
                )
            write_recipe(path, neutral, expression, target, transfer.settings, detection, True)

        self._write(self._ask("recipe.toml", "Recipes (*.toml)"), write)
