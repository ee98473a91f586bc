"""A quick stand-in for the result while a large picture's points or settings are moving."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from napari_fet import pixels
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.panels import View
from napari_fet.geometry.warp import shrink
from napari_fet.geometry.window import Window
from napari_fet.static.aligned import ROLES
from napari_fet.static.expression import expression_between
from napari_fet.views.lesson import Request
from napari_fet.views.stages import RESULT, Framing

_WIDEST = 720  # pixels across a face; a transfer between wider ones lags behind the mouse


def needs_preview(faces: Sequence[Face]) -> bool:
    return max(face_width(face.landmarks) for face in faces) > _WIDEST


def frame_still_fits(face: Face, framed: Face) -> bool:
    """Whether a panel made for `framed` suits `face`: the same picture, and the same face in it."""
    moved = np.abs(face.landmarks.mean(axis=0) - framed.landmarks.mean(axis=0)).max()
    return face.image is framed.image and moved < 0.3 * face_width(framed.landmarks)


class Preview:
    """The pictures' frames, shrunk once: all three, or with a stored expression the target's."""

    def __init__(self, faces: Sequence[Face], frames: Framing) -> None:
        self.frames = frames
        self._small = []
        for role, face in zip(ROLES[-len(faces) :], faces, strict=True):
            factor = 2 ** max(np.ceil(np.log2(face_width(face.landmarks) / _WIDEST)), 0)
            crop = pixels.for_opencv(face.image[frames[role].slices])
            small, window = shrink(crop, frames[role], factor)
            self._small.append((pixels.to_depth(small, face.image.dtype), window))

    def result(self, faces: Sequence[Face], request: Request) -> View:
        *pair, target = (
            _face_on(face, image, window)
            for face, (image, window) in zip(faces, self._small, strict=True)
        )
        window = self._small[-1][1]
        source = expression_between(*pair) if len(pair) == 2 else request.expression
        limit, erase = (_thinned(mask, window) for mask in (request.limit, request.erase))
        image = source.apply_with(target, request.settings, limit, erase).image
        return View(RESULT, image, window=window)


def _face_on(face: Face, image: Any, window: Window) -> Face:
    """`face` in a picture that fills `window`."""
    irises = None if face.irises is None else window.local(face.irises)
    depth = None if face.depth is None else face.depth / window.step
    return Face(image, window.local(face.landmarks), irises=irises, depth=depth)


def _thinned(limit: Any, window: Window) -> Any:
    if limit is None:
        return None
    rows, columns = (
        (start + window.step * np.arange(count)).astype(int).clip(0, size - 1)
        for start, count, size in zip(window.origin, window.shape, limit.shape, strict=False)
    )
    return limit[np.ix_(rows, columns)]
