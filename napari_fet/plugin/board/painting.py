"""A Labels layer painted over a picture, and kept over it wherever that is shown."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Labels, Layer

from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.plugin.layers import Placement, place
from napari_fet.plugin.pictures import placement_of, shown_index


class Painting:
    """The overlay of a painted layer, which off the board lies over its picture's own."""

    def __init__(self, labels: Labels, picture: Layer) -> None:
        self.labels, self.picture = labels, picture

    @property
    def layers(self) -> Sequence[Layer]:
        return [self.labels]

    @property
    def signals(self) -> tuple[Any, ...]:
        """Sent during a stroke, after one, and on undo."""
        events = self.labels.events
        return events.labels_update, events.paint, events.set_data

    def place(self, placement: Placement | None) -> None:
        place(self.labels, placement_of(self.picture) if placement is None else placement)

    def values(self, viewer: Viewer) -> Any:
        return np.asarray(self.labels.data[shown_index(viewer, self.labels)])


def new_labels(viewer: Viewer, face: Face, name: str, brush: float = 0.25) -> Labels:
    """An empty layer of the picture's size, with a `brush` of so many face widths in hand."""
    labels = viewer.add_labels(np.zeros(face.image.shape[:2], np.uint8), name=name, opacity=0.35)
    labels.brush_size, labels.mode = max(round(face_width(face.landmarks) * brush), 1), "paint"
    return labels
