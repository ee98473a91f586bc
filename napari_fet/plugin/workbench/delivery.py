"""The workbench's exports of a whole folder or clip."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qtpy.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from napari_fet.errors import InputError
from napari_fet.landmarks.export import export_landmarks
from napari_fet.landmarks.finished import export_training, training_caution
from napari_fet.plugin.forms import button, row
from napari_fet.plugin.work import Report
from napari_fet.plugin.workbench.clip import ClipControls
from napari_fet.plugin.workbench.folder import FolderControls

_FOR_CLIPS = "A table (*.csv);;Everything, as LJSON (*.ljson)"
_FOR_FOLDERS = f"{_FOR_CLIPS};;imglab (*.xml);;A folder of files, one a face (*.pts)"
_NAMED_REFUSALS = 3


class DeliveryControls(QWidget):
    def __init__(
        self,
        folder: FolderControls,
        clip: ClipControls,
        detection: Callable[[], dict[str, Any]],
        ask_save_path: Callable[[str, str, str], Path | None],
    ) -> None:
        super().__init__()
        self._folder, self._clip, self._activity = folder, clip, folder.activity
        self._detection, self._ask = detection, ask_save_path
        self.only_done = QCheckBox("Only what is done")
        self._export = button(
            "Export…", self._ask_export, "Every face of the folder, or every frame"
        )
        self._training = button(
            "Export for training…", self._ask_training, "The finished faces, for dlib's trainer"
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(row(self._export, self.only_done))
        layout.addWidget(self._training)

    def refresh(self) -> None:
        self.setEnabled(bool(self._clip.points or self._folder.pictures))
        self._training.setEnabled(not self._clip.points)

    def export(self, path: Path) -> None:
        """As .pts holds one face, such a name stands for a folder of them."""
        only_done, say = self.only_done.isChecked(), self._activity.say
        if self._clip.points:
            write = partial(self._clip.performance.export, path, only_done, True, self._clip.person)
            self._activity.run(
                "Exporting…", lambda _: write(), lambda n: say(f"Frames written to {path}: {n}.")
            )
            return
        is_folder = path.suffix.lower() == ".pts"
        output, pictures = (
            path.with_suffix("") if is_folder else path,
            sorted(self._folder.pictures),
        )
        options = {"only_done": only_done, "overwrite": not is_folder, **self._detection()}

        def job(report: Report) -> None:
            def progress(steps: Any, total: int) -> Any:
                for done, step in enumerate(steps):
                    report(done, total)
                    yield step

            count, refusals = export_landmarks(
                pictures,
                output,
                suffix=".pts",
                face=None,
                as_rows=True,
                progress=progress,
                **options,
            )
            told.append(f"Faces written to {output}: {count}.")
            if refusals:
                named = "\n".join(map(str, refusals[:_NAMED_REFUSALS]))
                raise InputError(f"{told[0]} Pictures left out: {len(refusals)}.\n{named}")

        told: list[str] = []
        self._activity.run("Exporting…", job, lambda _: say(told[0]))

    def export_training(self, path: Path) -> None:
        pictures = sorted(self._folder.pictures)
        self._activity.run(
            "Exporting…",
            lambda _: export_training(pictures, path, overwrite=True),
            lambda n: self._activity.say(f"Faces written to {path}: {n}. {training_caution(n)}"),
        )

    def _ask_export(self) -> None:
        if self._clip.points:
            clip = self._clip.performance.clip.path or Path("clip")
            name, filters = clip.with_name(f"{clip.stem}-track.csv"), _FOR_CLIPS
        else:
            name, filters = (self._folder.path or Path()) / "landmarks.csv", _FOR_FOLDERS
        if path := self._ask("Export landmarks", str(name), filters):
            self.export(path)

    def _ask_training(self) -> None:
        name = str((self._folder.path or Path()) / "training.xml")
        if path := self._ask("Export for dlib's trainer", name, "imglab (*.xml)"):
            self.export_training(path)
