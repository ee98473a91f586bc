"""The Landmark workbench: find, correct and save the landmarks of a layer, a folder or a clip."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from napari import Viewer
from qtpy.QtWidgets import QFileDialog

from napari_fet.errors import InputError, ModelError
from napari_fet.io.landmarks import READABLE, WRITABLE, write_records
from napari_fet.io.pictures import VIDEO_SUFFIXES
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks import corrections, suspects
from napari_fet.landmarks.folder import OFFER
from napari_fet.landmarks.reading import import_faces
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.forms import button, row
from napari_fet.plugin.landmarks.layer import (
    LandmarkLayer,
    known_landmarks,
    landmarks_with,
    with_landmarks,
)
from napari_fet.plugin.landmarks.points import EditablePoints
from napari_fet.plugin.layer_faces import stack_faces
from napari_fet.plugin.pictures import require
from napari_fet.plugin.work import plain_label
from napari_fet.plugin.workbench.clip import ClipControls
from napari_fet.plugin.workbench.delivery import DeliveryControls
from napari_fet.plugin.workbench.dense import DenseMeshTick
from napari_fet.plugin.workbench.faces import FaceControls
from napari_fet.plugin.workbench.folder import FolderControls
from napari_fet.plugin.workbench.keyboard import KeysToCanvas
from napari_fet.plugin.workbench.marks import MarkControls
from napari_fet.plugin.workbench.points import PointControls, introduce
from napari_fet.plugin.workbench.versions import VersionControls


class WorkbenchWidget(FetWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.landmarks: EditablePoints | None = None
        self.picture = self.layer_choice()
        self.points, self.faces = PointControls(), FaceControls(self.activity)
        self.folder = FolderControls(self.viewer, self.activity, self.faces.detection.values)
        self.clip = ClipControls(self.viewer, self.activity, self.faces.detection.values)
        self.marks = MarkControls(self.folder, self.clip)
        self.delivery = DeliveryControls(
            self.folder, self.clip, self.faces.detection.values, self.ask_save_path
        )
        self.dense = DenseMeshTick(self.viewer, self.activity, self.faces.detection.values)
        self.points.options.layout().addWidget(self.dense)
        self.whereabouts = plain_label()
        self._import = button(
            "Import…", self._ask_import, "Take this picture's points from a landmark file"
        )
        self._needing_picture = row(
            self._import,
            button("Save as…", self._ask_save, "This face, or a stack's corrected frames"),
        )
        self.versions = VersionControls(self.import_file)
        self._corrections = button(
            "Corrections folder…", self._ask_corrections, "Save corrections away from the pictures"
        )
        self._track = button("Track as a clip", self.track_layer, "Follow one person through it")
        starting = row(
            button("Find landmarks", self.find_landmarks, "Saved ones, or else the detector's"),
            button("Open folder…", self._ask_folder),
            button("Open clip…", self._ask_clip),
        )
        self.add(self.picture, starting, self._track, self.folder, self.clip, self.marks)
        self.add(self.points, self.faces, self.whereabouts, self.versions)
        self.add_section("Files", self.delivery, self._needing_picture, self._corrections)
        self.add_section("Detector", self.faces.detection)
        KeysToCanvas(self)
        self.picture.chosen.connect(self._picture_chosen)
        self.folder.listed.connect(self.clip.close_clip)
        self.clip.opened.connect(self._clip_opened)
        self.listen(self.viewer.layers.events.removed, self.clip.layer_removed)
        self.folder.shown.connect(self._folder_shown)
        self.listen(self.viewer.layers.selection.events.active, self._follow_active_layer)
        self.listen(self.viewer.dims.events.point, self._follow_slider)
        self._keys = {
            "N": partial(self.points.step, 1),
            "B": partial(self.points.step, -1),
            "W": self.points.next_suspect,
            "Escape": self._escape,
            "PageDown": partial(self._step, 1),
            "PageUp": partial(self._step, -1),
            "D": self.marks.done,
            "X": self.marks.reject,
            "Shift-W": self.clip.next_worst,
            "Shift-D": self.marks.reopen,
            "C": self.folder.copy_previous,
        }
        self._replaced_keys = {
            key: self.viewer.bind_key(key, None, overwrite=True) for key in self._keys
        }
        for key, action in self._keys.items():
            self.viewer.bind_key(key, lambda _viewer, action=action: action())
        self._picture_chosen()
        self._follow_active_layer()

    @property
    def busy(self) -> bool:
        return super().busy or self.dense.activity.busy or self.clip.checking.busy

    @property
    def _of_layer(self) -> LandmarkLayer | None:
        """The landmarks that are being worked on, unless they are a clip's."""
        return self.landmarks if isinstance(self.landmarks, LandmarkLayer) else None

    def find_landmarks(self, zoom: bool = True) -> None:
        def found(landmarks: list[LandmarkLayer]) -> None:
            self._work_on(landmarks[0])
            self.viewer.layers.selection.active = landmarks[0].points
            if zoom and landmarks[0].is_at_home:
                introduce(landmarks[0])

        if _video_of(self.picture.layer):
            self.track_layer()
            return
        with self.refusals():
            images, settings = (
                [require(self.picture.layer, "picture")],
                self.faces.detection.values(),
            )
            with_landmarks(self.viewer, self.activity, images, found, need_face=False, **settings)

    def open_folder(self, path: Path) -> None:
        """Or, given a video, that clip."""
        if Path(path).suffix.lower() in VIDEO_SUFFIXES:
            self.open_clip(path)
        else:
            self.folder.open(Path(path))

    def open_clip(self, path: Path) -> None:
        self.clip.open(Path(path))

    def track_layer(self) -> None:
        """Take the chosen stack as a clip of one person."""
        if (layer := self.picture.layer) is not None:
            frames = layer.data[0] if layer.multiscale else layer.data
            self.clip.open(_video_of(layer) or frames, layer)

    def import_file(self, path: Path) -> None:
        if not (landmarks := self._of_layer):
            return
        session, picture = landmarks.session, landmarks.picture

        def take(records: Any) -> None:
            if landmarks.session is session:
                with landmarks.changing():
                    session.take_import(records)

        detection = self.faces.detection.values()
        job = partial(import_faces, picture.image, picture.path, path, picture.frame, **detection)
        self.activity.run(f"Reading {path.name}…", lambda _: job(), take)

    def save_as(self, path: Path) -> None:
        with self.refusals():
            if self.landmarks:
                records = _to_save(self._of_layer) if self._of_layer else self.clip.worked_on()
                copy = write_records(path, records, overwrite=True, keep_foreign=True)
                kept = f" What it held before is kept as {copy.name}." if copy else ""
                frames = sorted({one.frame for one in records if one.frame is not None})
                which = f", with frame {str(frames)[1:-1]}" if frames else ""
                self.activity.say(f"Saved {path}{which}.{kept}")

    def choose_corrections_folder(self, path: Path) -> None:
        with self.refusals():
            picture = self._file()
            if not picture:
                raise InputError("Open a folder, or find the landmarks of a picture file, first.")
            pictures = self.folder.path if picture in self.folder.marks else None
            chosen = corrections.choose_folder(pictures or picture.parent, path)
            self.activity.say(f"Corrections now go to {chosen}. Every command finds them there.")

    def shut_down(self) -> None:
        self.faces.stop_placing()
        self.folder.stop()
        self.clip.close_clip()
        self._work_on(None)
        while self._replaced_keys:
            self.viewer.bind_key(*self._replaced_keys.popitem(), overwrite=True)
        super().shut_down()

    def _follow_slider(self) -> None:
        self.clip.follow_slider()
        snapshot = self._of_layer.snapshot if self._of_layer else None
        if snapshot and snapshot.index and not snapshot.is_current(self.viewer):
            self.find_landmarks(zoom=False)

    def _file(self) -> Path | None:
        if self.clip.points and self.landmarks is self.clip.points:
            return self.clip.performance.clip.path
        return self._of_layer.picture.path if self._of_layer else None

    def _step(self, by: int) -> None:
        (self.clip if self.clip.points else self.folder).step(by)

    def _clip_opened(self, points: EditablePoints | None) -> None:
        self._work_on(points)
        if points:
            self.folder.put_away()

    def _escape(self) -> None:
        self.faces.stop_placing()
        self.points.whole_face()

    def _picture_chosen(self) -> None:
        layer = self.picture.layer
        known = None if layer is None or self.clip.shows(layer) else known_landmarks(layer)
        self._work_on(known or self.clip.points)

    def _folder_shown(self, layer: Any) -> None:
        self.picture.choose(layer)
        self._picture_chosen()

    def _follow_active_layer(self) -> None:
        active = self.viewer.layers.selection.active
        if self.clip.points and active is self.clip.points.points:
            self._work_on(self.clip.points)
        elif landmarks := landmarks_with(active):
            self.picture.choose(landmarks.snapshot.layer)
            self._work_on(landmarks)

    def _work_on(self, landmarks: EditablePoints | None) -> None:
        if landmarks is not self.landmarks:
            for signal, callback in self._connections():
                signal.disconnect(callback)
            self.landmarks = self.points.landmarks = self.marks.landmarks = landmarks
            self.faces.landmarks = self._of_layer
            for signal, callback in self._connections():
                signal.connect(callback)
        self._refresh()

    def _connections(self) -> list[tuple[Any, Callable[[], None]]]:
        if not self.landmarks:
            return []
        selection = self.landmarks.points.selected_data.events.items_changed
        return [
            (self.landmarks.edited, self._refresh),
            (self.landmarks.changed, self._follow_points),
            (selection, self.points.refresh),
        ]

    def _follow_points(self) -> None:
        self.dense.follow(self.landmarks)

    def _refresh(self) -> None:
        self.points.refresh()
        self.faces.refresh()
        self._follow_points()
        self.delivery.refresh()
        is_clip, layer = bool(self.landmarks and not self._of_layer), self.picture.layer
        self._needing_picture.setEnabled(self.landmarks is not None)
        self._import.setEnabled(not is_clip)
        self._track.setVisible(layer is not None and layer.ndim == 3 and not self.clip.shows(layer))
        for control in (self.faces, self.versions):
            control.setVisible(not is_clip)
        with self.refusals():
            warnings = self.landmarks.session.found.warnings if self.landmarks else ()
            self.whereabouts.setText("\n".join([*warnings, _whereabouts(self.landmarks)]))
            self.versions.refresh(self._of_layer)
        if self._of_layer and self._of_layer.session.records:
            self._check_steadiness(self._of_layer)

    def _check_steadiness(self, landmarks: LandmarkLayer) -> None:
        """Add other looks' opinion of a face, once."""
        session, record = landmarks.session, landmarks.session.record
        key, chosen = record.initial.tobytes(), self.faces.detection.values()

        def measure() -> suspects.Scores | None:
            with suppress(ModelError):  # the shape model works without it
                return suspects.unsteadiness(
                    session.found.image, record, chosen["predictor"], chosen["detector"]
                )
            return None

        def measured(scores: suspects.Scores | None) -> None:
            if landmarks.session is session:
                landmarks.unsteady[key] = scores
                landmarks.show_marks()

        if key not in landmarks.unsteady:
            self.activity.redraw(measure, measured)

    def _ask_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "A folder of pictures"):
            self.open_folder(Path(path))

    def _ask_clip(self) -> None:
        videos = f"Videos (*{' *'.join(VIDEO_SUFFIXES)});;All files (*)"
        if path := QFileDialog.getOpenFileName(self, "Open a clip", "", videos)[0]:
            self.open_clip(Path(path))

    def _ask_corrections(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Where to save corrections"):
            self.choose_corrections_folder(Path(path))

    def _ask_import(self) -> None:
        filters = f"Landmarks (*{' *'.join(READABLE)})"
        if path := QFileDialog.getOpenFileName(self, "Import landmarks", "", filters)[0]:
            self.import_file(Path(path))

    def _ask_save(self) -> None:
        name = str((self._file() or Path("face")).with_suffix(".ljson"))
        if path := self.ask_save_path(
            "Save landmarks", name, f"Landmarks (*{' *'.join(WRITABLE)})"
        ):
            self.save_as(path)


def _to_save(landmarks: LandmarkLayer) -> list[FaceRecord]:
    """The chosen face; of a stack, every frame that was worked on, if any was."""
    session, picture = landmarks.session, landmarks.picture
    if picture.frame is not None:
        faces = stack_faces(picture, landmarks.frames())
        worked_on = {record.frame for record in faces if record.is_trusted}
        if worked_on:
            return [record for record in faces if record.frame in worked_on]
    landmarks.face()
    return [replace(record, picture=picture.path) for record in session.stamped([session.record])]


def _video_of(layer: Any) -> Path | None:
    file = Path(layer.source.path or "") if layer is not None else Path()
    return file if file.suffix.lower() in VIDEO_SUFFIXES and file.is_file() else None


def _whereabouts(landmarks: EditablePoints | None) -> str:
    if landmarks is None:
        return "Choose a picture and find its landmarks, or open a folder or a clip."
    session = landmarks.session
    if not isinstance(landmarks, LandmarkLayer):
        return "Corrections are saved as you make them, and carried as far as their error lasts."
    if not session.records:
        is_unsearched = any(OFFER in warning for warning in session.found.warnings)
        return "" if is_unsearched else "No face was found. Place one by hand, or press Reject."
    if not session.is_saved:
        return "The corrections are not saved. Choose another place in Files > Corrections folder."
    if not session.found.path:
        return "Corrections are saved as you make them, and come back with the same pixels."
    if saved := corrections.corrections_file(session.found.path):
        return (
            f"Saved in {saved.name if saved.parent.samefile(session.found.path.parent) else saved}"
        )
    source = f"From {session.found.file.name}. " if session.found.file else ""
    return f"{source}Corrections are saved as you make them."
