"""One image layer's faces as a Points layer, shared by every widget that uses that picture."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from napari import Viewer
from napari.layers import Image, Layer
from napari.utils.notifications import Notification, notification_manager
from qtpy.QtCore import QTimer

from napari_fet.errors import naming
from napari_fet.face import Face
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks.reading import FoundFaces, new_faces
from napari_fet.landmarks.session import History, Session
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin.landmarks.points import EditablePoints
from napari_fet.plugin.layer_faces import AS_SAVED, Brought, FacesByFrame, layer_faces
from napari_fet.plugin.layers import Placement, place
from napari_fet.plugin.pictures import LayerPicture, Snapshot, placement_of
from napari_fet.plugin.work import Activity, Report

CHOSEN = "napari-fet face"
"""The key of an image layer's metadata for the index of the face to start with."""

_LATER = "it has corrections that the workspace lacks. The Landmark workbench can take them."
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
        self._histories: dict[tuple[Path | None, int | None], History] = {}
        self._listening: list[tuple[Any, Callable[..., None]]] = [
            *((getattr(image.events, name), self._image_moved) for name in _MOVES),
            (image.events.name, self._renamed),
            (viewer.layers.events.removed, self._layer_removed),
        ]
        for emitter, callback in self._listening:
            emitter.connect(callback)
        self.place(None)
        _known[image] = self
        self._offer_later()

    @property
    def notes(self) -> tuple[str, ...]:
        """Where the landmarks came from, and which face is used."""
        found, count, notes = self.session.found, len(self.session.records), []
        if found.file:
            notes.append(
                f"landmarks from {found.file.name if found.path else 'saved corrections'}."
            )
        notes += [*found.warnings, *[_LATER] * bool(self.later)]
        if count > 1:
            which = f"face {self.session.chosen + 1}" if self.session.chosen else "the largest"
            notes.append(f"{count} faces were found; {which} is used. The workbench picks another.")
        return tuple(f"{self.snapshot.layer.name}: {note}" for note in notes)

    @property
    def later(self) -> tuple[FaceRecord, ...]:
        """Corrections of these pixels that the workspace lacks, until they have been taken."""
        later = self.session.found.later
        return () if set(later) <= set(self.session.records) else later

    def take_later(self) -> None:
        if later := self.later:
            with self.changing() as session:
                session.take_version(later)

    def _offer_later(self) -> None:
        session = self.session

        def take(_dialog: Any) -> None:
            if self.session is session and self in _known.values():
                self.take_later()

        if self.later:
            message = f"{self.snapshot.layer.name}: {_LATER}"
            offer = Notification(message, "info", actions=[("Take them", take)])
            notification_manager.dispatch(offer)

    def frames(self) -> FacesByFrame:
        """The faces of this layer that may be newer than the store's, as they are stored."""
        showing = {self.picture.frame: self.session.stamped(self.session.records)}
        return {**self.snapshot.layer.metadata.get(AS_SAVED, {}), **showing}

    def face(self) -> Face:
        with naming(self.snapshot.layer.name):
            return super().face()

    def load(self, snapshot: Snapshot, picture: LayerPicture, found: FoundFaces) -> None:
        """Go over to the picture that the layer now shows. Each keeps its undo steps."""
        if self.session.can_undo or self.session.can_redo:
            self._histories[_identity(self.picture)] = self.session.history
            snapshot.layer.metadata.get(AS_SAVED, {}).pop(self.picture.frame, None)
        session, history = Session(found), self._histories.pop(_identity(picture), None)
        if history and not found.stale:
            session.resume(history)
        self.snapshot, self.picture = snapshot, picture
        self.open(session)
        self._offer_later()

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
            is_saved = self.session.is_saved and all(h.is_saved for h in self._histories.values())
            self._remove_later(self.layers if is_saved else [self.outlines])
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


def _identity(picture: LayerPicture) -> tuple[Path | None, int | None]:
    return picture.key or picture.path, picture.frame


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
            brought, stack = Brought.by(image), None
            if known and known.snapshot.data is image.data:  # another picture of a stack
                brought, stack = brought._replace(given=()), known.picture.key
            unread.append((Snapshot(viewer, image), brought, stack))
        elif _is_outdated(known, settings, activity):
            outdated.append(known)

    def find(report: Report) -> tuple[list[_Read], list[list[FaceRecord]]]:
        reads: list[_Read] = []
        for snapshot, brought, stack in unread:
            report(len(reads), len(unread))
            picture = snapshot.read(stack)
            reads.append(_Read(snapshot, picture, layer_faces(picture, brought, **detection)))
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
