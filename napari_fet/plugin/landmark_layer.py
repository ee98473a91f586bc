"""One image layer's faces as a Points layer, shared by every widget that uses that picture."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from napari import Viewer
from napari.layers import Image, Layer
from qtpy.QtCore import QTimer

from napari_fet.errors import naming
from napari_fet.face import Face
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks.reading import FoundFaces, find_faces, new_faces
from napari_fet.landmarks.session import Session
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin.landmark_points import EditablePoints
from napari_fet.plugin.layers import Placement, place
from napari_fet.plugin.pictures import RECORDS, LayerPicture, Snapshot, placement_of
from napari_fet.plugin.work import Activity, Report

CHOSEN = "napari-fet face"
"""The key of an image layer's metadata for the index of the face to start with."""

_MOVES = ("scale", "translate", "rotate", "shear", "affine")
_known: dict[Image, "LandmarkLayer"] = {}


class LandmarkLayer(EditablePoints):
    """The landmarks of an image layer. They follow it when it is moved, renamed or deleted."""

    def __init__(
        self, viewer: Viewer, snapshot: Snapshot, picture: LayerPicture, found: FoundFaces
    ) -> None:
        image = snapshot.layer
        chosen = image.metadata.get(CHOSEN, 0)
        session = Session(found, chosen if chosen in range(len(found.records)) else 0)
        super().__init__(viewer, image.name, session)
        self.snapshot, self.picture = snapshot, picture
        self.detection = DetectionSettings()
        self.detected_for: Activity | None = None
        self.is_at_home = True
        self._edited_slices: dict[tuple[int, ...], tuple[FaceRecord, ...]] = {}
        self._listening: list[tuple[Any, Callable[..., None]]] = [
            *((getattr(image.events, name), self._image_moved) for name in _MOVES),
            (image.events.name, self._renamed),
            (viewer.layers.events.removed, self._layer_removed),
        ]
        for emitter, callback in self._listening:
            emitter.connect(callback)
        self.place(None)
        _known[image] = self

    @property
    def notes(self) -> tuple[str, ...]:
        """Where the landmarks came from, and which face is used."""
        file, count = self.session.found.file, len(self.session.records)
        notes = [f"landmarks from {file.name}."] if file else []
        if count > 1:
            which = f"face {self.session.chosen + 1}" if self.session.chosen else "the largest"
            notes.append(f"{count} faces were found; {which} is used. The workbench picks another.")
        return tuple(f"{self.snapshot.layer.name}: {note}" for note in notes)

    def face(self) -> Face:
        with naming(self.snapshot.layer.name):
            return super().face()

    def load(self, snapshot: Snapshot, picture: LayerPicture, found: FoundFaces) -> None:
        """Go over to the picture that the layer now shows. A stack's slices keep their edits."""
        if snapshot.data is not self.snapshot.data:
            self._edited_slices.clear()
        elif self.session.has_work or self.snapshot.index in self._edited_slices:
            self._edited_slices[self.snapshot.index] = self.session.records
        records = self._edited_slices.get(snapshot.index, found.records)
        self.snapshot, self.picture = snapshot, picture
        self.open(Session(replace(found, records=records)))

    def take_detection(self, detected: Sequence[FaceRecord]) -> None:
        """Go over to another detector's faces. That is an edit only if there is work to keep."""
        if self.session.has_work or self.session.found.file:
            with self.changing() as session:
                session.take_detection(detected)
        else:
            self.open(Session(replace(self.session.found, records=tuple(detected))))

    def missing_layers(self) -> list[Layer]:
        return [layer for layer in self.layers if layer not in self.viewer.layers]

    def add_layers(self, at_most: int = 2) -> None:
        """Put the layers into the viewer, again if the user deleted them."""
        layers = self.viewer.layers
        for layer in self.missing_layers()[:at_most]:
            under_points = layer is self.outlines and self.points in layers
            layers.insert(layers.index(self.points) if under_points else len(layers), layer)
            if self.points in layers:
                layers.selection.active = self.points
                self.points.mode = "select"

    def place(self, placement: Placement | None) -> None:
        """Lie over the picture at `placement`, or with None over the image layer."""
        self.is_at_home = placement is None
        for layer in self.layers:
            place(layer, placement_of(self.snapshot.layer) if placement is None else placement)
        if self.shows_other_faces != self.is_at_home:  # a close-up has no room for the others
            self.shows_other_faces = self.is_at_home
            self.draw_outlines()

    def _image_moved(self) -> None:
        if self.is_at_home:
            self.place(None)

    def _renamed(self) -> None:
        self.rename(self.snapshot.layer.name)

    def _layer_removed(self, event: Any) -> None:
        if event.value is self.snapshot.layer:
            del _known[event.value]
            for emitter, callback in self._listening:
                emitter.disconnect(callback)
            self.close()
            is_on_disk = self.session.is_saved and self.session.found.path
            is_only_here = (self.session.has_work or self._edited_slices) and not is_on_disk
            self._remove_later([self.outlines] if is_only_here else self.layers)
        elif event.value is self.points:
            self._remove_later([self.outlines])

    def _remove_later(self, layers: Sequence[Layer]) -> None:
        """napari may be in the middle of removing several layers."""

        def remove() -> None:
            is_back = self.snapshot.layer in self.viewer.layers and not self.missing_layers()
            for layer in layers:
                if layer in self.viewer.layers and not is_back:
                    self.viewer.layers.remove(layer)

        QTimer.singleShot(0, remove)


def known_landmarks(image: Image) -> LandmarkLayer | None:
    return _known.get(image)


def landmarks_with(points: Layer | None) -> LandmarkLayer | None:
    """The landmarks that this Points layer shows."""
    return next((each for each in _known.values() if each.points is points), None)


def attach(
    viewer: Viewer, snapshot: Snapshot, picture: LayerPicture, found: FoundFaces
) -> LandmarkLayer:
    """Give an image layer these faces, in the layers that it has if it has any."""
    snapshot.settle(picture)
    if known := _known.get(snapshot.layer):
        known.load(snapshot, picture, found)
        return known
    return LandmarkLayer(viewer, snapshot, picture, found)


def add_in_turn(
    activity: Activity, landmarks: Sequence[LandmarkLayer], then: Callable[[], None]
) -> None:
    """Add the layers that are missing, without holding the window."""
    activity.in_turn(_adding_layers(landmarks), then)


def _adding_layers(landmarks: Sequence[LandmarkLayer]) -> Iterator[None]:
    for each in landmarks:
        while each.missing_layers() and each in _known.values():
            each.add_layers(at_most=1)
            yield


class _Read(NamedTuple):
    snapshot: Snapshot
    picture: LayerPicture
    found: FoundFaces


def with_landmarks(
    viewer: Viewer,
    activity: Activity,
    images: Sequence[Image],
    then: Callable[[list[LandmarkLayer]], None],
    need_face: bool = True,
    with_layers: bool = True,
    **detection: Any,
) -> None:
    """Read the layers' pictures and find their faces off the main thread, unless already known.

    Other detection settings than before detect again, and keep the corrections. Without
    `with_layers`, `add_in_turn` adds the landmarks' layers when they are wanted.
    """
    settings, unread, outdated = DetectionSettings.from_mapping(detection), [], []
    for image in dict.fromkeys(images):
        known = _known.get(image)
        if known is None or not known.snapshot.is_current(viewer):
            unread.append((Snapshot(viewer, image), None if known else image.metadata.get(RECORDS)))
        elif _is_outdated(known, settings, activity):
            outdated.append(known)

    def find(report: Report) -> tuple[list[_Read], list[list[FaceRecord]]]:
        reads: list[_Read] = []
        for snapshot, records in unread:
            report(len(reads), len(unread))
            picture = snapshot.read()
            if records:
                found = FoundFaces(picture.image, tuple(records), picture.path, picture.profile)
            else:
                found = find_faces(
                    picture.image, picture.path, profile=picture.profile, **detection
                )
            reads.append(_Read(snapshot, picture, found))
        return reads, [new_faces(known.picture.image, **detection) for known in outdated]

    def arriving(reads: list[_Read], detections: list[list[FaceRecord]]) -> Iterator[None]:
        for read in reads:
            if _is_still_wanted(viewer, read.snapshot):
                known = attach(viewer, *read)
                known.detection, known.detected_for = settings, activity
                yield
        for known, detected in zip(outdated, detections, strict=True):
            known.detection, known.detected_for = settings, activity
            known.take_detection(detected)
        present = [_known[image] for image in images if image in _known]
        if need_face:
            for known in present:
                known.face()  # which refuses a picture without one
        if with_layers:
            yield from _adding_layers(present)

    def finish() -> None:
        if all(image in _known for image in images):
            then([_known[image] for image in images])

    activity.run("Finding faces…", find, lambda found: activity.in_turn(arriving(*found), finish))


def _is_still_wanted(viewer: Viewer, snapshot: Snapshot) -> bool:
    """Another widget may have been quicker, and its user may have begun to edit."""
    known = _known.get(snapshot.layer)
    return snapshot.layer in viewer.layers and not (known and known.snapshot.is_current(viewer))


def _is_outdated(known: LandmarkLayer, settings: DetectionSettings, asker: Activity) -> bool:
    """One widget's defaults do not undo what was chosen in another."""
    is_a_choice = settings != DetectionSettings() or asker is known.detected_for
    is_detected = all(record.source == DETECTED for record in known.session.records)
    return settings != known.detection and is_a_choice and is_detected
