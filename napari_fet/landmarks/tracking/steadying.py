"""Steady landmarks: optical flow says how points moved, and the detector where they are.

Each point has a Kalman filter whose motion model is the flow. Where the picture is still, many
frames are averaged; where it changes, the detector is believed at once. Later frames also
correct earlier ones (Rauch, Tung and Striebel's smoother), so that nothing lags.
"""

from collections import deque

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import pixels, scheme
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.geometry.warp import resample
from napari_fet.pixels import Image
from napari_fet.scheme import Points

_CELLS, _MARGIN = 160, 32  # the face's width and margin where the flow is measured
_LEAP = 12  # cells against the head; a point that goes further has slipped, as in a blink
_LAG = 20  # how many earlier frames a frame corrects
# Variances are in units of the detector's own.
_DRIFT = 0.004
_NOISE = 0.004  # the detector's jitter, in face widths
_LIDS = np.r_[scheme.UPPER_LIDS, scheme.LOWER_LIDS]
_INNER_LIPS = np.r_[scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP]


def flow(before: Image, after: Image, landmarks: Points) -> tuple[Points, NDArray[np.float64]]:
    """Where `landmarks` went, and how far each one's surroundings changed besides moving.

    Here and in `Steadier`, the 68 landmarks may be followed by the irises.
    """
    grid = Similarity(1 / _CELLS, -_MARGIN / _CELLS * (1 + 1j))
    to_image = grid.then(fit_similarity(scheme.template(), landmarks[: scheme.COUNT]))
    size = (_CELLS + 2 * _MARGIN, _CELLS + 2 * _MARGIN)
    first, second = (resample(image, to_image, size, grey=True) for image in (before, after))
    gain = 110 / (cv2.mean(first)[0] + 1e-6)
    first, second = (
        pixels.to_depth(cv2.GaussianBlur(pixels.to_unit(chip, 1), (3, 3), 0), np.uint8, gain)
        for chip in (first, second)
    )
    start = to_image.inverse(landmarks)[:, ::-1].astype(np.float32)
    end, found, change = cv2.calcOpticalFlowPyrLK(
        first, second, start, None, winSize=(15, 15), maxLevel=3
    )
    usual = np.median(end - start, axis=0)
    found = (found > 0) & (np.linalg.norm(end - start - usual, axis=1, keepdims=True) < _LEAP)
    moved = to_image.vectors(np.where(found, end - start, usual)[:, ::-1])
    return landmarks + moved, np.where(found, change, 255).ravel().astype(np.float64)


class Steadier:
    """Writes one unbroken run of steadied frames into `track`, from frame `start`."""

    def __init__(self, track: NDArray[np.float32], start: int, detected: Points) -> None:
        self._track, self._index = track, start
        self._variance = np.ones(len(detected))
        irises = np.arange(scheme.COUNT, len(detected))
        self._quick_parts = [part for part in (_LIDS, _INNER_LIPS, irises) if len(part)]
        self._back_gains: deque[NDArray[np.float64]] = deque(maxlen=_LAG)
        self.landmarks = track[start] = detected

    def advance(self, flowed: Points, change: NDArray[np.float64], detected: Points) -> None:
        """Add the next frame, given the `flow` from `landmarks`, and the detector's points."""
        unit = _NOISE * fit_similarity(scheme.template(), detected[: scheme.COUNT]).scale
        rigid = fit_similarity(self.landmarks, flowed)(self.landmarks)
        head, own = (
            np.square(v / unit).sum(axis=1) for v in (rigid - self.landmarks, flowed - rigid)
        )
        noise = np.percentile(change, 30)
        # On smooth skin, a small motion against the head's is mostly the sensor's noise.
        flowed = rigid + (flowed - rigid) * (own / (own + 0.2 + 0.1 * noise))[:, None]
        surprise = (detected - flowed) / unit
        unexplained = np.maximum(change - 1.5 * noise - 0.5, 0)
        doubt = _DRIFT + 0.002 * head + 0.1 * own**2 / (own + 0.3) + 0.05 * unexplained**2
        # Lids, lips and eyeballs uncover what flow cannot follow, so there the detector decides.
        for part in self._quick_parts:
            doubt[part] = np.maximum(doubt[part], doubt[part].mean())
            doubt[part] *= 1 + np.square(surprise[part]).sum(axis=1).mean() / 4

        expected = self._variance + doubt
        gain = expected / (expected + 1)
        correction = gain[:, None] * (detected - flowed)
        self._back_gains.appendleft(self._variance / expected)
        self._variance, self._index = gain, self._index + 1
        self.landmarks = self._track[self._index] = flowed + correction
        shares = np.cumprod(self._back_gains, axis=0)[::-1, :, None]
        self._track[self._index - len(shares) : self._index] += shares * correction


def steady_depth(depth: NDArray[np.float32]) -> NDArray[np.float32]:
    """One run's (frames, 68) depths about their mean. Flow cannot see depth, so it is blurred."""
    centred = depth - depth.mean(axis=1, keepdims=True)
    return cv2.GaussianBlur(centred, (1, 7), 1.2, borderType=cv2.BORDER_REPLICATE)
