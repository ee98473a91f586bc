"""One click to the state that a part of the lesson starts from."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from napari.layers import Image
from qtpy.QtWidgets import QPushButton

from napari_fet.face import Face
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.fingerprints import stamped
from napari_fet.landmarks.samples import CREDIT
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.docking import open_widget
from napari_fet.plugin.forms import menu_button
from napari_fet.plugin.landmarks.layer import LandmarkLayer, with_landmarks
from napari_fet.plugin.layers import is_ours
from napari_fet.plugin.pictures import RECORDS
from napari_fet.views.lesson_faces import lesson_face
from napari_fet.views.lesson_parts import PARTS, Part
from napari_fet.views.zoom import Zoom

_GAP = 16


def lesson_button(widget: FetWidget) -> QPushButton:
    parts = {part.title: partial(start_part, widget, part) for part in PARTS}
    return menu_button("Lesson", parts, "Go to the start of a part of the lesson")


def start_part(widget: FetWidget, part: Part) -> None:
    """Open the part's faces, or put their points back if they are open, and set its widget."""
    layers: list[Image] = []
    faces: list[Face] = []

    def opening(read: list[Face]) -> Iterator[None]:
        faces.extend(read)
        for name, face in zip(part.faces, faces, strict=True):
            layers.append(_layer_of(widget, name, face))
            yield

    def find() -> None:
        with_landmarks(widget.viewer, widget.activity, layers, start, with_layers=False)

    def start(found: list[LandmarkLayer]) -> None:
        for landmarks, face in zip(found, faces, strict=True):
            record = landmarks.session.record
            if record.placed_irises is not None or not np.allclose(record.points, face.landmarks):
                landmarks.edit(FaceRecord.of(face.landmarks))  # a step that can be undone
        widget.board.zooming.set_zoom(Zoom())
        open_widget(widget.viewer, part.widget).start_part(part, layers)

    widget.activity.run(
        "Opening…",
        lambda _: list(map(lesson_face, part.faces.values())),
        lambda read: widget.activity.in_turn(opening(read), find),
    )


def _layer_of(widget: FetWidget, name: str, face: Face) -> Image:
    theirs = [e for e in widget.viewer.layers if isinstance(e, Image) and not is_ours(e)]
    for layer in theirs:
        is_named_so = name in (layer.name, layer.name.rpartition(" [")[0])
        if is_named_so and not layer.multiscale and np.array_equal(layer.data, face.image):
            return layer
    record = stamped(face.image, FaceRecord.of(face.landmarks))
    top = max((layer.extent.world[1, -2] + _GAP for layer in theirs), default=0)
    layer = Image(
        face.image, name=name, translate=(top, 0), metadata={RECORDS: [record], "credit": CREDIT}
    )
    widget.board.add_hidden(layer)
    return layer
