"""One image layer's face as a Points layer, shared by every widget that uses that picture."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from napari import Viewer
from napari.layers import Image, Layer, Points
from qtpy.QtCore import QObject, Signal

from napari_fet import scheme
from napari_fet.errors import naming
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.landmarks.reading import FoundFaces, find_faces
from napari_fet.plugin.layers import Placement, mark_ours, place
from napari_fet.plugin.pictures import RECORDS, LayerPicture, Snapshot, placement_of
from napari_fet.plugin.work import Activity, Report

_known: WeakKeyDictionary[Image, "LandmarkLayer"] = WeakKeyDictionary()


class LandmarkLayer(QObject):
    """`changed` is sent on every move of a point, during a drag too."""

    changed = Signal()

    def __init__(
        self, viewer: Viewer, snapshot: Snapshot, picture: LayerPicture, found: FoundFaces
    ) -> None:
        super().__init__()
        self.viewer, self.snapshot, self.picture = viewer, snapshot, picture
        with naming(snapshot.name):
            self._face = found.face()
        self.records = list(found.records)
        points = self._face.landmarks.copy()
        name = f"{snapshot.name} landmarks"
        self.points = mark_ours(Points(points, name=name, size=face_width(points) / 40))
        self.points.events.set_data.connect(self._moved)
        self.points.events.data.connect(self._moved)
        self.place(None)

    @property
    def layers(self) -> Sequence[Layer]:
        return [self.points]

    @property
    def notes(self) -> tuple[str, ...]:
        return self._face.notes

    def add_layers(self) -> None:
        """Put the layers into the viewer, again if the user deleted them."""
        if self.points not in self.viewer.layers:
            self.viewer.add_layer(self.points)
            self.points.mode = "select"

    def place(self, placement: Placement | None) -> None:
        place(self.points, placement_of(self.snapshot.layer) if placement is None else placement)

    def face(self) -> Face:
        """The face as the points now stand. It is safe to use off the main thread."""
        with naming(self.snapshot.layer.name):
            return Face(
                self.picture.image, self._face.landmarks, self.picture.path, self.picture.profile
            )

    def _moved(self) -> None:
        data = self.points.data
        if len(data) == scheme.COUNT and not np.array_equal(data, self._face.landmarks):
            self._face = self._face.with_landmarks(data)
            self.changed.emit()


def known_landmarks(image: Image) -> LandmarkLayer | None:
    return _known.get(image)


def with_landmarks(
    viewer: Viewer,
    activity: Activity,
    images: Sequence[Image],
    then: Callable[[list[LandmarkLayer]], None],
    **detection: Any,
) -> None:
    """Read the layers' pictures and find their faces off the main thread, unless already known."""
    stale = (
        i
        for i in dict.fromkeys(images)
        if i not in _known or not _known[i].snapshot.is_current(viewer)
    )
    snapshots = [(Snapshot(viewer, image), image.metadata.get(RECORDS)) for image in stale]

    def find(report: Report) -> list[tuple[Snapshot, LayerPicture, FoundFaces]]:
        results = []
        for snapshot, records in snapshots:
            report(len(results), len(snapshots))
            picture = snapshot.read()
            if records:
                found = FoundFaces(picture.image, tuple(records))
            else:
                found = find_faces(picture.image, picture.path, **detection)
            results.append((snapshot, picture, found))
        return results

    def attach(results: list[tuple[Snapshot, LayerPicture, FoundFaces]]) -> None:
        for snapshot, picture, found in results:
            snapshot.settle(picture)
            _known[snapshot.layer] = LandmarkLayer(viewer, snapshot, picture, found)
        for image in images:
            _known[image].add_layers()
        then([_known[image] for image in images])

    activity.run("Finding faces…", find, attach)
