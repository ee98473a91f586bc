"""The workbench's way back to other versions of a picture's points."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from qtpy.QtWidgets import QHBoxLayout, QMenu, QPushButton, QWidget

from napari_fet.errors import InputError
from napari_fet.io.landmarks import parse_file
from napari_fet.landmarks.corrections import kept_copies
from napari_fet.plugin.forms import button
from napari_fet.plugin.landmarks.layer import LandmarkLayer


class VersionControls(QWidget):
    def __init__(self, take: Callable[[Path], None]) -> None:
        super().__init__()
        self._take = take
        self._landmarks: LandmarkLayer | None = None
        self.earlier, self.menu = QPushButton("Earlier versions"), QMenu(self)
        self.earlier.setToolTip("Take back points that something replaced")
        self.earlier.setMenu(self.menu)
        self.menu.aboutToShow.connect(self._list)
        self.later = button(
            "Take later corrections",
            self._take_later,
            "These pixels have corrections that the workspace lacks",
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.earlier)
        layout.addWidget(self.later)

    def refresh(self, landmarks: LandmarkLayer | None) -> None:
        self._landmarks = landmarks
        self.setEnabled(landmarks is not None)
        self.later.setVisible(bool(landmarks and landmarks.later))

    def _take_later(self) -> None:
        if self._landmarks:
            self._landmarks.take_later()

    def _list(self) -> None:
        self.menu.clear()
        picture = self._landmarks.picture if self._landmarks else None
        if picture and (key := picture.key or picture.path):
            for copy in kept_copies(key):
                with suppress(InputError):  # a damaged file is kept too
                    self._add(copy, picture.frame)
        if self.menu.isEmpty():
            self.menu.addAction("Nothing has been replaced").setEnabled(False)

    def _add(self, copy: Path, frame: int | None) -> None:
        if records := [record for record in parse_file(copy) if record.frame == frame]:
            when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(copy.stat().st_mtime))
            corrected = sum(record.corrected.sum() for record in records)
            done = ", done" * all(record.done for record in records)
            action = self.menu.addAction(f"Until {when}: {corrected} corrected{done}")
            action.triggered.connect(lambda: self._take(copy))
