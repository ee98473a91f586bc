"""The workbench's list of a folder's pictures, which are shown one by one in a single layer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from napari import Viewer
from napari.layers import Image
from qtpy.QtCore import QSignalBlocker, Signal
from qtpy.QtWidgets import QListWidget, QVBoxLayout, QWidget

from napari_fet import pixels
from napari_fet.errors import FetError
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks import editing, folder
from napari_fet.landmarks.reading import FoundFaces
from napari_fet.plugin.forms import button, row
from napari_fet.plugin.landmarks.layer import (
    LandmarkLayer,
    add_in_turn,
    attach,
    known_landmarks,
)
from napari_fet.plugin.pictures import PATH, PROFILE, LayerPicture, Snapshot
from napari_fet.plugin.work import Activity, Report, plain_label
from napari_fet.plugin.workbench.points import introduce

_SIGNS = {folder.TO_DO: "○", folder.STARTED: "◐", folder.DONE: "✓", folder.REJECTED: "✗"}


class FolderControls(QWidget):
    """`shown` sends the image layer, each time that it shows another picture."""

    shown = Signal(object)
    listed = Signal()

    def __init__(
        self, viewer: Viewer, activity: Activity, detection: Callable[[], dict[str, Any]]
    ) -> None:
        super().__init__()
        self.viewer, self.activity, self._detection = viewer, activity, detection
        self.path: Path | None = None
        self.pictures: list[Path] = []
        self.marks: dict[Path, str] = {}
        self.layer: Image | None = None
        self._worst_faces: dict[Path, int] = {}
        self._is_hidden = False
        self._previous: FaceRecord | None = None
        self._preloader = folder.Preloader()
        self.list, self.count = QListWidget(uniformItemSizes=True), plain_label()
        self.list.setFixedHeight(92)
        self.list.currentRowChanged.connect(self._load)
        self._copy = button("Copy previous", self.copy_previous, "The last picture's points (C)")
        self._order = button(
            "Worst first", self.sort_by_suspicion, "Missed and suspect faces first"
        )
        stepping = row(
            button("Previous", lambda: self.step(-1), "Page Up"),
            button("Skip", lambda: self.step(1), "Page Down"),
            self._copy,
            self._order,
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for control in (self.list, self.count, stepping):
            layout.addWidget(control)
        self.hide()

    @property
    def landmarks(self) -> LandmarkLayer | None:
        """Those of the list's current picture; None while it loads, or if it cannot be read."""
        known = known_landmarks(self.layer) if self.layer is not None else None
        index = self.list.currentRow()
        return (
            known if known and index >= 0 and known.picture.path == self.pictures[index] else None
        )

    def open(self, path: Path) -> None:
        """List the folder, and start at its first picture that is not done.

        Given a picture, list its folder and start at that picture.
        """
        path, start = (path.parent, path) if path.is_file() else (path, None)

        def scan(report: Report) -> dict[Path, str]:
            pictures, marks = folder.pictures_of([path]), dict[Path, str]()
            for picture in pictures:
                if len(marks) % 50 == 0:
                    report(len(marks), len(pictures))
                marks[picture] = folder.mark_of(picture)
            return marks

        def listed(marks: dict[Path, str]) -> None:
            self.path, self.marks, self._worst_faces = path, marks, {}
            self.listed.emit()
            self.show()
            self._fill(list(marks), start)

        self.activity.run(f"Listing {path}…", scan, listed)

    def sort_by_suspicion(self) -> None:
        waiting = [picture for picture in self.pictures if self.marks[picture] not in folder.CLOSED]
        settings = self._detection()

        def score(report: Report) -> dict[Path, tuple[float, int]]:
            scores: dict[Path, tuple[float, int]] = {}
            worst = folder.in_parallel(lambda one: folder.worst_face(one, **settings), waiting)
            for picture, face in zip(waiting, worst, strict=True):
                scores[picture] = face
                report(len(scores), len(waiting))
            return scores

        def sort(scores: dict[Path, tuple[float, int]]) -> None:
            self._worst_faces = {picture: index for picture, (_, index) in scores.items()}
            self._fill(sorted(self.pictures, key=lambda one: -scores.get(one, (-1, 0))[0]))

        self.activity.run("Looking for suspect faces…", score, sort)

    def step(self, by: int) -> None:
        if 0 <= (index := self.list.currentRow() + by) < len(self.pictures):
            self.list.setCurrentRow(index)

    def is_showing(self, landmarks: object) -> bool:
        """Whether these are the folder's landmarks, or there are none and a folder is open."""
        own = known_landmarks(self.layer) if self.layer is not None else None
        return bool(self.pictures) and landmarks in (own, None)

    def go_on(self) -> None:
        """Show the next picture that has an open face."""
        if (index := self._first_not_done(self.list.currentRow() + 1)) is None:
            self.activity.say("Every picture is done.")
        else:
            self.list.setCurrentRow(index)

    def reject_picture(self, is_rejected: bool) -> None:
        """For one that shows no face, or cannot be read."""
        if self.activity.busy:
            return  # nobody has seen it yet
        try:
            folder.reject_picture(self.pictures[self.list.currentRow()], is_rejected)
        except FetError as refusal:
            self.activity.say(str(refusal), refusal=True)
            return
        self._read_mark()
        if is_rejected:
            self.go_on()

    def copy_previous(self) -> None:
        if (landmarks := self.landmarks) and self._previous:
            with landmarks.changing() as session:
                session.take_points(editing.copied(self._previous, session.found.image.shape[:2]))

    def stop(self) -> None:
        self._preloader.keep([])

    def put_away(self) -> None:
        """Make room for a clip."""
        self.stop()
        self.hide()
        self.path, self.pictures, self.marks = None, [], {}
        with QSignalBlocker(self.list):
            self.list.clear()
        if self.layer is not None and self.layer in self.viewer.layers:
            self.viewer.layers.remove(self.layer)

    def _first_not_done(self, start: int) -> int | None:
        order = [*range(start, len(self.pictures)), *range(start)]
        return next((i for i in order if self.marks[self.pictures[i]] not in folder.CLOSED), None)

    def _fill(self, pictures: list[Path], start: Path | None = None) -> None:
        self.pictures = pictures
        with QSignalBlocker(self.list):
            self.list.clear()
            self.list.addItems([self._entry(picture) for picture in pictures])
        self._count()
        first = pictures.index(start) if start in self.marks else self._first_not_done(0)
        self.list.setCurrentRow(first or 0)

    def _entry(self, picture: Path) -> str:
        return f"{_SIGNS[self.marks[picture]]}  {picture.relative_to(self.path or '')}"

    def _count(self) -> None:
        done, rejected = map(list(self.marks.values()).count, folder.CLOSED)
        self.count.setText(
            f"{done} of {len(self.marks)} done" + f", {rejected} rejected" * bool(rejected)
        )
        self._copy.setEnabled(self._previous is not None)

    def _edited(self) -> None:
        if (landmarks := self.landmarks) and landmarks.session.is_saved:
            self._read_mark()

    def _read_mark(self) -> None:
        picture = self.pictures[self.list.currentRow()]
        self.marks[picture] = folder.mark_of(picture)
        self.list.currentItem().setText(self._entry(picture))
        self._count()

    def _load(self, index: int) -> None:
        picture, settings = self.pictures[index], self._detection()
        if settings != self._preloader.settings:
            self.stop()
            self._preloader = folder.Preloader(**settings)
        preloader = self._preloader
        after = self._first_not_done(index + 1)
        near = [index, index + 1, index if after is None else after, max(index - 1, 0)]
        preloader.keep([self.pictures[i] for i in near if i < len(self.pictures)])

        def read(_report: Report) -> tuple[FoundFaces, Any] | FetError:
            try:
                found = preloader.load(picture)
            except FetError as refusal:
                return refusal
            return found, pixels.to_rgb(found.image)  # one layer must hold grey and colour

        def show(result: tuple[FoundFaces, Any] | FetError) -> None:
            self._set_visible(not isinstance(result, FetError))  # or the picture before stays up
            if isinstance(result, FetError):
                raise result
            self._show(picture, *result)

        self.activity.run(f"Reading {picture.name}…", read, show)

    def _set_visible(self, is_visible: bool) -> None:
        if self.layer is not None and is_visible == self._is_hidden:
            self._is_hidden, self.layer.visible = not is_visible, is_visible
            if known := known_landmarks(self.layer):
                known.points.visible = is_visible

    def _show(self, picture: Path, found: FoundFaces, rgb: Any) -> None:
        before = known_landmarks(self.layer) if self.layer is not None else None
        if before and before.picture.path == picture:
            return  # the same picture again keeps its undo steps
        if before and before.session.records:
            try:
                before.session.save()
            except FetError as refusal:
                self._go_back(before.picture.path)
                self.activity.say(f"The corrections are not saved yet. {refusal}", refusal=True)
                return
            self._previous = before.session.record
        layer = self._show_picture(picture, rgb, found.profile)
        shown = LayerPicture(found.image, picture, found.profile)
        landmarks = attach(self.viewer, Snapshot(self.viewer, layer), shown, found)
        if landmarks is not before:
            landmarks.edited.connect(self._edited)
        still_open = (index for index, record in enumerate(found.records) if record.is_open)
        if (
            0
            < (first := self._worst_faces.get(picture) or next(still_open, 0))
            < len(found.records)
        ):
            with landmarks.changing() as session:
                session.choose(first)

        def arrived() -> None:
            if landmarks.is_at_home:
                introduce(landmarks)
            self._count()
            self.shown.emit(layer)

        add_in_turn(self.activity, [landmarks], arrived)

    def _go_back(self, picture: Path | None) -> None:
        if picture in self.marks:
            with QSignalBlocker(self.list):
                self.list.setCurrentRow(self.pictures.index(picture))

    def _show_picture(self, picture: Path, rgb: Any, profile: bytes | None) -> Image:
        limits, metadata = (0, pixels.white_level(rgb)), {PATH: picture, PROFILE: profile}
        if self.layer is None or self.layer not in self.viewer.layers:
            looks = {"rgb": True, "contrast_limits": limits, "interpolation2d": "linear"}
            self.layer = self.viewer.add_image(rgb, name=picture.name, metadata=metadata, **looks)
            return self.layer
        same_depth = self.layer.data.dtype == rgb.dtype and rgb.dtype.kind == "u"
        self.layer.data, self.layer.name = rgb, picture.name
        self.layer.metadata.update(metadata)
        if not same_depth:  # otherwise the user's own contrast carries on
            self.layer.contrast_limits_range = self.layer.contrast_limits = limits
        return self.layer
