"""A Labels layer that limits the transfer, kept over the target wherever that is shown."""

from collections.abc import Sequence

import numpy as np
from napari import Viewer
from napari.layers import Labels, Layer

from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.plugin.layers import Placement, place
from napari_fet.plugin.pictures import placement_of


class Limit:
    """The board's guest for a painted layer, which goes back to lie over the target's own."""

    def __init__(self, labels: Labels, target: Layer) -> None:
        self.labels, self.target = labels, target

    @property
    def layers(self) -> Sequence[Layer]:
        return [self.labels]

    def place(self, placement: Placement | None) -> None:
        place(self.labels, placement_of(self.target) if placement is None else placement)


def new_limit(viewer: Viewer, target: Face) -> Labels:
    """An empty layer of the target's size, with the brush in the user's hand."""
    empty = np.zeros(target.image.shape[:2], np.uint8)
    labels = viewer.add_labels(empty, name="Transfer limit", opacity=0.35)
    labels.brush_size, labels.mode = max(round(face_width(target.landmarks) / 4), 1), "paint"
    return labels
