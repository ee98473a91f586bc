"""Which points are probably wrong: those that other looks dispute, and gross slips of the hand."""

from collections.abc import Iterator
from functools import cache
from os import fspath
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.geometry.alignment import Similarity, fit_similarity, mirrored
from napari_fet.io.files import StrPath
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks.detectors import load_detector, other_detector
from napari_fet.landmarks.names import PART_OF
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.shape_model import Matrix, Scores, shape_model
from napari_fet.landmarks.support import answers
from napari_fet.pixels import Image
from napari_fet.scheme import Points

FLAGGED = 1.0
"""A point whose suspicion is above this is worth a look."""

# Lengths are shares of the template's box, which is about as wide as the face.
_SLIP_DEVIATIONS, _SLIP_LENGTH = 4.0, 0.045  # a gross slip is beyond both
_NEIGHBOURHOOD, _AGREEMENT = 0.08, 0.002
_CELLS, _MARGIN = 200, 110  # of the close-up that is looked at
_BLUR = 3.0  # cells
_NUDGES = np.array([[1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]], float)

# For each detector, alone and with the other: the weights of `evidence`, and the sum above which
# a point is flagged. scripts/make_suspect_weights.py prints them.
_WEIGHTS = {
    ("mesh", False): ([2.8, 1.9], -13.18),
    ("mesh", True): ([2.5, 1.6, 0.7], -14.01),
    ("dlib", False): ([1.9, 2.2], -9.60),
    ("dlib", True): ([1.5, 1.6, 1.6], -13.31),
}


def evidence(image: Image, points: Points, settings: DetectionSettings) -> Matrix:
    """Gather what speaks against each detected point.

    Parameters
    ----------
    image
        The picture.
    points
        The detector's (68, 2) points.
    settings
        Which detector placed them.

    Returns
    -------
    ndarray
        (68, 2) or (68, 3) logarithms: how far further looks by the detector move the point, how
        unlike its landmark the picture is there, and how far the other detector puts it, if that
        one is installed.
    """
    from napari_fet.geometry.warp import resample  # numba is slow to import
    from napari_fet.landmarks.detectors.boxes import as_bytes

    grid = Similarity(1 / _CELLS, -_MARGIN / _CELLS * (1 + 1j))
    to_image, side = grid.then(fit_similarity(scheme.template(), points)), _CELLS + 2 * _MARGIN
    chip, own = as_bytes(resample(image, to_image, (side, side))), to_image.inverse(points)
    detector = load_detector(settings)

    def apart(found: Points) -> Scores:
        return np.log(_pooling() @ np.linalg.norm(found - own, axis=1) / _CELLS + _AGREEMENT)

    *nudges, last = (nudge[None] for nudge in detector.look_nudge * _NUDGES)
    looks = [
        detector.follow(version, own, nudge)[0].landmarks
        for version, nudge in zip(_versions(chip), nudges, strict=True)
    ]
    (flipped,) = detector.follow(np.ascontiguousarray(chip[:, ::-1]), mirrored(own, side), last)
    looks.append(mirrored(flipped.landmarks, side))
    columns = [np.mean([apart(look) for look in looks], axis=0)]
    columns.append(np.log(_pooling() @ np.exp(-2 * answers(image, points))))
    if other := other_detector(settings):
        columns.append(apart(other.follow(chip, own)[0].landmarks))
    return np.transpose(columns)


def _versions(chip: Image) -> Iterator[Image]:
    """The same face without its colour, without its detail, and with its shadows lifted."""
    yield chip if chip.ndim == 2 else cv2.cvtColor(chip[..., :3], cv2.COLOR_RGB2GRAY)
    yield cv2.GaussianBlur(chip, (0, 0), _BLUR)
    yield cv2.LUT(chip, np.rint(255 * np.linspace(0, 1, 256) ** 0.45).astype(np.uint8))


@cache
def _pooling() -> Matrix:
    """Neighbours in one part of the face go wrong together, so they share their evidence."""
    apart = np.linalg.norm(scheme.template()[:, None] - scheme.template(), axis=2)
    near = (PART_OF[:, None] == PART_OF) * np.exp(-((apart / _NEIGHBOURHOOD) ** 2) / 2)
    return near / near.sum(axis=1, keepdims=True)


def unsteadiness(
    image: Image, record: FaceRecord, predictor: StrPath = "", detector: str = "auto"
) -> Scores:
    """Score the `evidence` against each detected point.

    Parameters
    ----------
    image
        The picture.
    record
        The face.
    predictor, detector
        Which detector to use; see `DetectionSettings`.

    Returns
    -------
    ndarray
        68 scores, where above 1 is suspect. They are 0 for a face that no detector placed.
    """
    if record.source != DETECTED:
        return np.zeros(scheme.COUNT)
    settings = DetectionSettings(fspath(predictor), detector=detector)
    against = evidence(image, record.initial, settings)
    weights, limit = _WEIGHTS[load_detector(settings).name, against.shape[1] > 2]
    return np.exp((against @ weights - limit) / sum(weights))


def suspicion(record: FaceRecord, unsteady: Scores | None = None) -> Scores:
    """Score how likely each point is to be wrong.

    Parameters
    ----------
    record
        The face. Its hidden points score 0.
    unsteady
        The result of `unsteadiness`. It does not count for a point that a person placed, nor on a
        face that is done.

    Returns
    -------
    ndarray
        68 scores, where above `FLAGGED` is suspect.
    """
    deviations, lengths = shape_model().deviations(record.points, record.hidden)
    scores = np.minimum(deviations / _SLIP_DEVIATIONS, lengths / _SLIP_LENGTH)
    if unsteady is not None and not record.done:
        scores = np.maximum(scores, (record.visible & ~record.placed) * unsteady)
    return scores


def flagged(scores: Scores) -> NDArray[np.bool_]:
    """Tell which points are worth a look.

    Parameters
    ----------
    scores
        The result of `suspicion`.

    Returns
    -------
    ndarray
        True for each suspect point.
    """
    return scores > FLAGGED


def face_suspicion(scores: Scores) -> Any:
    """Score a whole face, so that the worst can be visited first.

    Parameters
    ----------
    scores
        The result of `suspicion`.

    Returns
    -------
    float
        The mean of the five worst points' scores.
    """
    return np.sort(scores)[..., -5:].mean(axis=-1)
