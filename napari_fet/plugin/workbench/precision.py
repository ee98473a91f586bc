"""Measure landmarks: the paper's table 1, a cumulative error plot, and the worst faces."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from napari import Viewer
from qtpy.QtWidgets import (
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QMessageBox,
    QTableWidget,
    QTableWidgetItem,
)

from napari_fet.errors import InputError
from napari_fet.evaluation import precision_output
from napari_fet.evaluation.precision import HEADER, PrecisionReport, measure_landmarks
from napari_fet.evaluation.precision_settings import PrecisionSettings
from napari_fet.geometry.panels import Panel
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.board.scene import Scene
from napari_fet.plugin.forms import SettingsForm, button, row
from napari_fet.plugin.plots import Plot
from napari_fet.plugin.work import Report, plain_label


class PrecisionWidget(FetWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.report: PrecisionReport | None = None
        self._inputs: tuple[str, ...] = ()
        self.source = QLineEdit(placeholderText="A folder of pictures, CK+, or a table of labels")
        self.settings, self.detection = (
            SettingsForm(PrecisionSettings),
            SettingsForm(DetectionSettings),
        )
        self.table, self.plot, self.notes = QTableWidget(0, len(HEADER)), Plot(), plain_label()
        self.table.setHorizontalHeaderLabels([*HEADER[:-1], "eyes %"])
        self.table.horizontalHeaderItem(len(HEADER) - 1).setToolTip(HEADER[-1])
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.verticalHeader().hide()
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self._save = button("Save report…", self._ask_report, "The tables and plots, in a folder")
        self._leave = button("Hide faces", self.withdraw, "Show the other layers again")
        choosers = row(
            button("Folder…", self._ask_folder, "Subfolders name the expressions"),
            button("Table…", self._ask_table, "A CSV file with the columns picture and label"),
            button(
                "Reference folder…", self._ask_reference, "True landmarks, named after the pictures"
            ),
        )
        self.setMinimumWidth(460)  # the table's seven columns
        self.add(self.source, choosers, self.settings)
        self.add_section("Detector", self.detection)
        self._results = (self.table, self.notes, self.plot, row(self._save, self._leave))
        self.add(button("Measure", self.measure), *self._results)
        for control in self._results:
            control.hide()

    def measure(self) -> None:
        source, settings = (
            self.source.text().strip(),
            self.settings.values() | self.detection.values(),
        )

        def job(report: Report) -> tuple[PrecisionReport, list[Panel]]:
            def progress(steps: Iterator[Any], total: int) -> Iterator[Any]:
                for done, step in enumerate(steps, 1):
                    report(done, total)
                    yield step

            if not source:
                raise InputError("Choose a folder of pictures, or a table of them.")
            measured = measure_landmarks(source, progress, **settings)
            return measured, precision_output.worst_panels(measured)

        self._inputs = (source, settings["reference"])
        self.activity.run("Measuring…", job, lambda result: self._show(*result))

    def save_report(self, folder: Path) -> None:
        if report := self.report:
            inputs = self._inputs
            self.activity.save(
                folder, lambda to: precision_output.write_report(to, report, True, inputs)
            )

    def _show(self, report: PrecisionReport, panels: list[Panel]) -> None:
        self.report, rows = report, precision_output.table_cells(report)
        self.table.setRowCount(len(rows))
        for index, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                self.table.setItem(index, column, QTableWidgetItem(cell))
        self.table.setFixedHeight(self.table.rowHeight(0) * (min(len(rows), 9) + 2))
        legend = "The canvas shows the worst faces: true points red, measured ones green."
        self.notes.setText("\n".join([*report.notes(), legend]))
        for control in self._results:
            control.show()
        self.plot.draw(lambda figure: precision_output.plot_cumulative(figure, report))
        self.use_board()
        self.present(Scene(panels))

    def _ask_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "A folder of pictures"):
            self.source.setText(path)

    def _ask_table(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "A table of labels", "", "Tables (*.csv)")[0]:
            self.source.setText(path)

    def _ask_reference(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "A folder of true landmarks"):
            self.settings.set_values({"reference": path})

    def _ask_report(self) -> None:
        if not (path := QFileDialog.getExistingDirectory(self, "A folder for the report")):
            return
        taken = [name for name in precision_output.FILES if (Path(path) / name).exists()]
        question = f"Replace {', '.join(taken)}?"
        if (
            not taken
            or QMessageBox.question(self, "Save", question) == QMessageBox.StandardButton.Yes
        ):
            self.save_report(Path(path))
