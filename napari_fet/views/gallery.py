"""One portrait with the library's expressions: as thumbnails, side by side, and with a mix."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from napari_fet import pixels
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.panels import Panel, View, picture_view, portrait_frame
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image
from napari_fet.static.applying import Transfer
from napari_fet.static.expression import Expression
from napari_fet.static.library import EMOTIONS, GAZES, NEUTRAL
from napari_fet.static.mixing import Term, as_text, mixed
from napari_fet.static.settings import TransferSettings
from napari_fet.views.lesson import Request
from napari_fet.views.preview import Preview
from napari_fet.views.stages import RESULT

THUMBNAILS = (NEUTRAL, *EMOTIONS, "blink", "wink_left", "wink_right", *GAZES)
VIEWS = {
    "mix": "The portrait, and the chosen expression with the action units added.",
    "six emotions": "Each emotion by itself. They are synthesized, and no raters have judged them.",
}


class Portrait:
    """The frame of a face, which holds still while the face's points are dragged."""

    def __init__(self, face: Face) -> None:
        self.first, self.frame = face, portrait_frame(face)
        self._preview = Preview([face], {"target": self.frame})

    def quickly(self, face: Face, terms: Sequence[Term]) -> View:
        """With a wide face shrunk, so that it keeps up with the mouse."""
        return self._preview.result([face], Request(_mix(terms), face, TransferSettings()))

    def mix_panels(
        self, face: Face, terms: Sequence[Term], done: Transfer | None = None
    ) -> list[Panel]:
        """At full size where the mix is `done` already."""
        view = picture_view(RESULT, done.image, self.frame) if done else self.quickly(face, terms)
        caption = as_text(terms) if 0 < len(terms) <= 3 else "Result"
        given = picture_view("Portrait", face.image, self.frame)
        return [
            Panel("Portrait", self.frame, (given,), face.landmarks),
            Panel(caption, self.frame, (view,), face.landmarks),
        ]

    def emotion_panels(self, face: Face, strength: float) -> list[Panel]:
        views = (replace(self.quickly(face, [Term(strength, n)]), name=n) for n in EMOTIONS)
        return [Panel(view.name, self.frame, (view,), face.landmarks) for view in views]

    def thumbnail(self, face: Face, name: str, size: tuple[int, int]) -> Image:
        """8-bit RGB of `size` rows and columns, from the forehead to under a dropped chin."""
        view, (rows, columns) = self.quickly(face, [Term(1, name)]), size
        assert view.window is not None
        width = 1.04 * face_width(face.landmarks)
        middle = (face.landmarks.min(axis=0) + face.landmarks.max(axis=0)) / 2 - (0.06 * width, 0)
        reach = width * np.array([rows / columns, 1]) / 2
        corners = view.window.local(np.array([middle - reach, middle + reach]))
        crop = view.data[Window.around(corners, within=view.data.shape).slices]
        crop = pixels.to_rgb(pixels.to_uint8(crop, pixels.white_level(face.image)))
        scale = min(rows / crop.shape[0], columns / crop.shape[1])
        return cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def applied(terms: Sequence[Term], face: Face) -> Transfer:
    return _mix(terms).apply(face)


def _mix(terms: Sequence[Term]) -> Expression:
    """With no terms, it leaves a face as it is."""
    return mixed(terms or [Term(0, NEUTRAL)])
