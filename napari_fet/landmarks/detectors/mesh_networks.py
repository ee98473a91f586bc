"""MediaPipe's two networks, run by OpenCV: one finds faces, the other places the mesh."""

import threading
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import pixels
from napari_fet.geometry.alignment import Similarity, as_complex
from napari_fet.geometry.warp import resample
from napari_fet.landmarks.detectors.boxes import Hit, as_bytes
from napari_fet.landmarks.detectors.mesh_model import MeshModel
from napari_fet.landmarks.detectors.mesh_scheme import Vertices
from napari_fet.pixels import Image

FINDER_SIDE, _PLACER_SIDE = 128, 256
_LEAST_SPAN = 160  # grey levels
_ANCHOR_GRIDS = ((16, 2), (8, 6))  # cells across, and boxes a cell


class Placed(NamedTuple):
    vertices: Vertices
    certainty: float  # the log odds that the view holds a face


class _Network:
    """OpenCV's network keeps its input in itself, so threads take turns."""

    def __init__(self, weights: bytes, *outputs: str) -> None:
        self._network = cv2.dnn.readNetFromTFLite(np.frombuffer(weights, np.uint8))
        self._outputs, self._turn = outputs, threading.Lock()  # by name: versions order them anew

    def __call__(self, chip: Image, black: float) -> list[NDArray[np.float64]]:
        rgb = pixels.to_rgb(as_bytes(np.ascontiguousarray(pixels.colour_channels(chip))))
        low, span = int(rgb.min()), int(np.ptp(rgb))
        if 0 < span < _LEAST_SPAN:  # a dark or faded picture
            gain = _LEAST_SPAN / span
            rgb = cv2.convertScaleAbs(rgb, None, gain, min(low, 255 - _LEAST_SPAN) - gain * low)
        blob = cv2.dnn.blobFromImage(rgb, (1 - black) / 255) + np.float32(black)
        with self._turn:
            self._network.setInput(blob)
            return [np.array(each, np.float64) for each in self._network.forward(self._outputs)]


@lru_cache(maxsize=2)
def _network(weights: bytes, *outputs: str) -> _Network:
    return _Network(weights, *outputs)


def _chip(image: Image, view: Similarity, side: int) -> tuple[Image, Similarity]:
    """The pixels of `view`, and the way back from positions counted from their edge."""
    from_edge = Similarity(1 / side).then(view)
    from_cell = Similarity(1, 0.5 + 0.5j).then(from_edge)
    return resample(image, from_cell, (side, side), interpolation=cv2.INTER_LINEAR), from_edge


def place(model: MeshModel, image: Image, view: Similarity) -> Placed:
    """The mesh in `view`: a unit square with the face upright, and a sixth of margin all round."""
    chip, to_image = _chip(image, view, _PLACER_SIDE)
    points, certainty = _network(model.placer, "Identity", "Identity_1")(chip, black=0)
    x, y, away = points.reshape(-1, 3).T
    return Placed(np.c_[to_image(np.c_[y, x]), -away * to_image.scale], certainty.item())


@lru_cache(maxsize=1)
def _anchors() -> NDArray[Any]:
    grids = [
        (np.indices((cells, cells)).reshape(2, -1).T + 0.5).repeat(boxes, axis=0) / cells
        for cells, boxes in _ANCHOR_GRIDS
    ]
    return np.concatenate(grids) * FINDER_SIDE


def propose(model: MeshModel, image: Image, view: Similarity, least: float) -> list[Hit]:
    """The boxes in `view` whose log odds of being a face are at least `least`; many a face."""
    chip, to_image = _chip(image, view, FINDER_SIDE)
    boxes, scores = _network(model.finder, "regressors", "classificators")(chip, black=-1)
    hits = []
    for index in np.flatnonzero(scores.ravel() >= least):
        centre, size, left_eye, right_eye = as_complex(boxes.reshape(-1, 8, 2)[index, :4, ::-1])
        turn = np.exp(1j * np.angle((right_eye - left_eye) / 1j))
        gain = turn * max((size.real + size.imag) / 2, 1)
        corner = complex(*_anchors()[index]) + centre - gain * (0.5 + 0.5j)
        hits.append(Hit(Similarity(gain, corner).then(to_image), scores.ravel()[index]))
    return hits
