"""Batch: run a recipe, and go from its most doubtful results to their landmarks."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from napari import Viewer
from qtpy.QtCore import QAbstractListModel, QModelIndex, QSize, Qt, QUrl
from qtpy.QtGui import QColor, QDesktopServices, QPixmap
from qtpy.QtWidgets import QFileDialog, QLineEdit, QListView

from napari_fet.batch.settings import RunSettings
from napari_fet.errors import InputError
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.docking import open_widget
from napari_fet.plugin.forms import SettingsForm, button, row
from napari_fet.plugin.work import Report, plain_label

if TYPE_CHECKING:
    from napari_fet.batch.plan import Batch, Row

_ICON = QSize(56, 70)
_FAILED, _WARNED = QColor("#f4743b"), QColor("#e0b03b")


class _Rows(QAbstractListModel):
    """Thumbnails are decoded only when their rows scroll into view."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: list[tuple[Row, bytes]] = []

    def show(self, previews: "list[tuple[Row, bytes]]") -> None:
        self.beginResetModel()
        self.shown = previews
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.shown)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        result, thumbnail = self.shown[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            state = {"done": f"doubt {result.doubt:.2f}", "waiting": "to make", "failed": "failed"}
            note = result.warnings[0] if result.warnings else result.error.split(": ", 1)[-1]
            earlier = f", from release {result.release}" if result.is_earlier else ""
            return f"{result.name}\n{state[result.status]}{earlier}\n{note}"
        if role == Qt.ItemDataRole.DecorationRole:
            picture = QPixmap(_ICON)
            if not (thumbnail and picture.loadFromData(thumbnail)):
                picture = QPixmap(_ICON)
                picture.fill(QColor(128, 128, 128, 40))
            smooth = Qt.TransformationMode.SmoothTransformation
            return picture.scaled(_ICON, Qt.AspectRatioMode.KeepAspectRatio, smooth)
        if role == Qt.ItemDataRole.ForegroundRole:
            return _FAILED if result.error else _WARNED if result.warnings else None
        if role == Qt.ItemDataRole.SizeHintRole:
            return _ICON + QSize(0, 4)
        return None


class BatchWidget(FetWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.batch: Batch | None = None
        self._one_at_a_time = threading.Lock()
        self.recipe = QLineEdit(placeholderText="A .toml file; Transfer expression exports one")
        self.recipe.returnPressed.connect(self.list_work)
        self.settings, self.details = (
            SettingsForm(RunSettings, ["workers", "scheduler"]),
            plain_label(),
        )
        self.remake = SettingsForm(RunSettings, ["remake_earlier"])
        self.model, self.rows = _Rows(), QListView(uniformItemSizes=True)
        self.rows.setModel(self.model)
        self.rows.setMinimumHeight(2 * _ICON.height())
        self.rows.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rows.selectionModel().selectionChanged.connect(self._chosen)
        self._sheet = button("Contact sheet", self._open_sheet, "Show every result in a browser")
        self._sheet.setEnabled(False)
        self.add(
            row(self.recipe, button("Choose…", self._ask_recipe)),
            row(
                button("List", self.list_work, "Show what is done and what is not; writes nothing"),
                button("Run", self.run, "Make what is missing or out of date"),
                self._sheet,
            ),
        )
        self.add(self.remake)
        self.add_section("Where it runs", self.settings)
        self.add(self.rows, self.details)

    def list_work(self) -> None:
        settings = self.remake.values()

        def listed(recipe: str, _report: Report) -> "Batch":
            from napari_fet.batch.running import plan_batch

            return plan_batch(recipe, **settings)

        self._start("Listing…", listed)

    def run(self) -> None:
        settings = self.settings.values() | self.remake.values()

        def ran(recipe: str, report: Report) -> "Batch":
            from napari_fet.batch.running import run_batch

            return run_batch(recipe, report, **settings)

        self._start("Running…", ran)

    def open_row(self, result: "Row") -> None:
        """Open the row's transfer or, with a clip or no source, its target's landmarks."""
        if not self.batch:
            return
        steps = self.batch.recipe.steps
        notes = [result.name, result.error, *result.warnings]
        notes += [f"{name}: {score:.2f}" for name, score in result.scores.items()]
        if result.source and steps.frontalize:
            notes.append("The transfer is shown on the target as photographed, not frontalized.")
        notes.append("Correct any landmarks, then Run: only what they touch is made again.")
        self.details.setText("\n".join(filter(None, notes)))
        with self.refusals():
            if result.source and not result.source.pictures[0].clip:
                first, last = result.source.pictures[0], result.source.pictures[-1]
                paths = None if last.mix else first.path, last.text, result.target.path
                transfer = open_widget(self.viewer, "Transfer expression")
                transfer.open_files(*paths, result.settings, steps.detection)
            else:
                open_widget(self.viewer, "Landmark workbench").open_folder(result.target.path)

    def _start(self, label: str, work: Callable[[str, Report], "Batch"]) -> None:
        recipe = self.recipe.text().strip()

        def job(report: Report) -> "tuple[Batch, list[tuple[Row, bytes]], str]":
            from napari_fet.batch.report import previews

            if not recipe:
                raise InputError("Choose a recipe. Transfer expression can export one.")
            with self._one_at_a_time:  # a cancelled run holds the ledger until it has stopped
                batch = work(recipe, report)
            return batch, previews(batch), batch.summary()

        self.activity.run(label, job, lambda result: self._show(*result))

    def _show(self, batch: "Batch", previews: "list[tuple[Row, bytes]]", summary: str) -> None:
        self.batch = batch
        self.model.show(previews)
        self._sheet.setEnabled(batch.recipe.sheet.is_file())
        some = f"The first {len(previews)} are listed. " if len(previews) < len(batch.rows) else ""
        self.details.setText(f"{some}The most doubtful come first. Choose one to open it.")
        self.activity.say(summary)

    def _chosen(self) -> None:
        for index in self.rows.selectedIndexes():
            self.open_row(self.model.shown[index.row()][0])

    def _ask_recipe(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "A recipe", "", "Recipes (*.toml)")[0]:
            self.recipe.setText(path)
            self.list_work()

    def _open_sheet(self) -> None:
        if self.batch:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.batch.recipe.sheet)))
