"""A perceptual hash of the picture round a face, which light and compression hardly change."""

from dataclasses import replace

import cv2
import numpy as np

from napari_fet.geometry.window import Window
from napari_fet.io.record import FaceRecord, Fingerprint
from napari_fet.landmarks.support import small_grey
from napari_fet.pixels import Image

_CELLS, _WAVES = 48, 16
_DARKEST = 0.4
UNCHANGED, CHANGED = 0.15, 0.26
"""The `change` that light or compression makes, and more than burnt-out highlights explain."""


def _signs(image: Image, window: Window) -> bytes:
    grey = small_grey(image, window, (_CELLS, _CELLS))
    ranks = np.searchsorted(np.sort(grey, axis=None), grey)  # the same under any tone curve
    ranks = ranks.clip(max=_DARKEST * grey.size)  # brightening may burn out the rest
    return np.packbits(cv2.dct(ranks.astype(np.float32))[:_WAVES, :_WAVES] > 0).tobytes()


def _fingerprint(image: Image, window: Window) -> Fingerprint:
    return Fingerprint((int(window.top), int(window.left), *window.shape), _signs(image, window))


def change(image: Image, fingerprint: Fingerprint) -> float:
    """The share of bits that differ now: 0 for the same picture, and 0.5 for an unrelated one."""
    top, left, rows, columns = fingerprint.box
    if top + rows > image.shape[0] or left + columns > image.shape[1]:
        return 0.5
    now, then = map(int.from_bytes, (_signs(image, Window(*fingerprint.box)), fingerprint.bits))
    return (now ^ then).bit_count() / _WAVES**2


def look_alike(one: Image, other: Image) -> bool:
    """Whether two pictures of one size show the same things in the same places."""
    return change(other, _fingerprint(one, Window(0, 0, *one.shape[:2]))) <= UNCHANGED


def stamped(image: Image, record: FaceRecord) -> FaceRecord:
    """The record with what it takes to know this picture again."""
    fingerprint = _fingerprint(image, Window.around(record.points, within=image.shape))
    return replace(record, size=image.shape[:2], fingerprint=fingerprint, signature=None)
