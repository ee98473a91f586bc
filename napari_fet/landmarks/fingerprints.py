"""A perceptual hash of the picture round a face, which light and compression hardly change."""

from dataclasses import replace

import cv2
import numpy as np

from napari_fet.geometry.window import Window
from napari_fet.io.record import FaceRecord, Fingerprint
from napari_fet.landmarks.support import small_grey
from napari_fet.pixels import Image, Plane

_CELLS, _WAVES = 48, 16
_DARKEST = 0.4
_FREQUENCIES = 1 + np.hypot(*np.indices((_WAVES, _WAVES)))
_MOST_CHANGE = 0.05  # light and compression stay below this, and another expression goes above


def _spectrum(image: Image, window: Window) -> Plane:
    grey = small_grey(image, window, (_CELLS, _CELLS))
    ranks = np.searchsorted(np.sort(grey, axis=None), grey)  # the same under any tone curve
    ranks = ranks.clip(max=_DARKEST * grey.size)  # brightening may burn out the rest
    return cv2.dct(ranks.astype(np.float32))[:_WAVES, :_WAVES]


def _fingerprint(image: Image, window: Window) -> Fingerprint:
    bits = np.packbits(_spectrum(image, window) > 0).tobytes()
    return Fingerprint((int(window.top), int(window.left), *window.shape), bits)


def matches(image: Image, fingerprint: Fingerprint) -> bool:
    """Whether the picture still shows what it showed in the fingerprint's box."""
    top, left, rows, columns = fingerprint.box
    if top + rows > image.shape[0] or left + columns > image.shape[1]:
        return False
    spectrum = _spectrum(image, Window(*fingerprint.box))
    stored = np.unpackbits(np.frombuffer(fingerprint.bits, np.uint8)).reshape(spectrum.shape)
    # Noise flips only the signs of weak waves, so each bit counts by its wave's strength.
    weights = np.abs(spectrum) * _FREQUENCIES + 1e-3
    weights[0, 0] = 0  # the mean, which is always positive
    return bool(np.average((spectrum > 0) != stored, weights=weights) <= _MOST_CHANGE)


def look_alike(one: Image, other: Image) -> bool:
    """Whether two pictures of one size show the same things in the same places."""
    return matches(other, _fingerprint(one, Window(0, 0, *one.shape[:2])))


def stamped(image: Image, record: FaceRecord) -> FaceRecord:
    """The record with this picture's size and fingerprint."""
    fingerprint = _fingerprint(image, Window.around(record.points, within=image.shape))
    return replace(record, size=image.shape[:2], fingerprint=fingerprint, signature=None)
