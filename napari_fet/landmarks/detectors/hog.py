"""Find faces coarse to fine with dlib's HOG detector, which needs no model file."""

import copy
import threading
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from napari_fet import pixels
from napari_fet.geometry.alignment import Similarity
from napari_fet.geometry.warp import resample, shrink
from napari_fet.geometry.window import Window
from napari_fet.landmarks.detectors.boxes import Hit, as_bytes, distinct
from napari_fet.landmarks.detectors.protocol import SMALLEST_FACE
from napari_fet.pixels import Image

SURE = 0.35  # a weaker hit may be a pattern in the background, so the search goes on
BEYOND_DOUBT = 0.8
_SCANNED_WIDTH = 68  # the detector is sure to see a face of this many pixels
_PADDING = 24  # lets the detector's window hang over the picture's edge
_TILE = 2048  # bounds the detector's memory
_TILTS = (35, -35)

_making = threading.Lock()
_per_thread = threading.local()


@cache
def _pristine_scanner() -> Any:
    import dlib

    return dlib.get_frontal_face_detector()


def scanner() -> Any:
    """This thread's HOG detector: dlib's keeps the picture in itself while it scans."""
    if not hasattr(_per_thread, "scanner"):
        with _making:
            _per_thread.scanner = copy.copy(_pristine_scanner())
    return _per_thread.scanner


def search(image: Image, smallest: int) -> list[Hit]:
    """A box on each face; `smallest` is as for `Detector.find`."""
    grey = as_bytes(pixels.to_grey(image))
    if smallest:
        width = max(smallest, SMALLEST_FACE / 2)
        return distinct(_scan(grey, width) or _scan_tilted(grey, width))
    hits: list[Hit] = []
    width = max(min(grey.shape) / 6.5, SMALLEST_FACE)  # for most portraits, this one scan does
    while True:
        hits += _scan(grey, width)
        if not hits and width > min(grey.shape) / 20:
            hits += _scan_tilted(grey, width)
        sure = [hit.box.scale for hit in hits if hit.score >= SURE]
        # A box is only within a sixth of its face's width, so look a little further than half.
        wanted = 0.46 * max(sure) if sure else SMALLEST_FACE
        if width <= max(wanted, SMALLEST_FACE):
            break
        width = max(wanted if sure else width / 2, SMALLEST_FACE)
    if sure:
        hits = [hit for hit in hits if hit.score >= SURE or hit.box.scale < 1.5 * max(sure)]
    return distinct(hits)


def _scan(grey: Image, width: float, degrees: float = 0) -> list[Hit]:
    """Every face at least `width` wide and tilted by about `degrees`."""
    step = width / _SCANNED_WIDTH
    reduced, cells = shrink(grey, Window(0, 0, *grey.shape), step)
    turn = np.exp(1j * np.radians(degrees))
    extent = Similarity(1 / (step * turn))(
        np.array([[0, 0], [0, 1], [1, 0], [1.0, 1]]) * grey.shape
    )
    hits = []
    for tile in _tiles(Window.around(extent, _PADDING)):
        to_image = Similarity(1, complex(tile.top, tile.left)).then(Similarity(step * turn))
        to_reduced = to_image.then(Similarity(1 / cells.step, -complex(*cells.origin) / cells.step))
        boxes, scores, _ = scanner().run(resample(reduced, to_reduced, tile.shape), 0)
        for box, score in zip(boxes, scores, strict=True):
            in_tile = Similarity(box.width(), complex(box.top(), box.left()))
            hits.append(Hit(in_tile.then(to_image), score))
    return hits


def _scan_tilted(grey: Image, width: float) -> list[Hit]:
    return [hit for tilt in _TILTS for hit in _scan(grey, width, tilt) if hit.score >= SURE]


def _tiles(whole: Window) -> Iterator[Window]:
    # Tiles overlap by more than any face that the coarser scans could have missed.
    stride = _TILE - 4 * _SCANNED_WIDTH
    starts = (range(0, max(size - _TILE, 0) + stride, stride) for size in whole.shape)
    for top, left in product(*starts):
        rows, columns = min(_TILE, whole.rows - top), min(_TILE, whole.columns - left)
        yield Window(whole.top + top, whole.left + left, rows, columns)
