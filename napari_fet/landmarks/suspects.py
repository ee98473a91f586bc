"""Which points are probably wrong: far from a shape model, or unsteady between detections."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from os import fspath

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.geometry.alignment import fit_similarity
from napari_fet.io.files import StrPath
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks.detectors import load_detector
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.pixels import Image
from napari_fet.scheme import Points

Scores = NDArray[np.float64]
FLAGGED = 1.0
"""A point whose suspicion is above this is worth a look."""

_NOISE = 0.003  # of the detection box's side: what even a good point is off by
_OUTLIER = 2.5  # standard deviations
_MOST_OUTLIERS = 10
_FLAGGED_DEVIATIONS = 3.0
# Shifts (rows, columns) and growths of the box, as shares of its side.
_NUDGES = 0.06 * np.array(
    [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]]
)


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """A Gaussian over the 136 coordinates of faces aligned to the template."""

    mean: Points
    variances: Scores
    axes: NDArray[np.float64]

    @classmethod
    def from_moments(cls, mean: Points, covariance: NDArray[np.float64]) -> "ShapeModel":
        # Wrong points disturb the alignment, so a shift, turn or growth must cost nothing.
        ones, turned = np.ones_like(mean), mean[:, ::-1] * [1, -1]
        free = np.array([ones * [1, 0], ones * [0, 1], mean, turned]).reshape(4, -1)
        return cls(mean, *np.linalg.eigh(covariance + free.T @ free))

    def deviations(self, points: Points, ignored: frozenset[int] = frozenset()) -> Scores:
        """How many standard deviations each point is from where the other points put it.

        The worst are set aside one by one, so that a wrong point does not accuse its neighbours.
        """
        to_model = fit_similarity(points, self.mean)
        offsets = (to_model(points) - self.mean).ravel()
        noise = _NOISE**2 + to_model.scale**2 / 12  # many files hold only whole pixels
        precision, aside = (self.axes / (self.variances + noise)) @ self.axes.T, {}
        for number in ignored:
            precision, aside[number] = _without(precision, number), 0.0
        while True:
            blocks = np.einsum("iaib->iab", precision.reshape(scheme.COUNT, 2, scheme.COUNT, 2))
            pulls = (precision @ offsets).reshape(-1, 2)
            misses = np.linalg.solve(blocks + 1e-6 * np.eye(2), pulls[..., None])[..., 0]
            scores = np.sqrt(np.abs((misses * pulls).sum(axis=1)))
            scores[list(aside)] = 0
            worst = int(scores.argmax())
            if scores[worst] < _OUTLIER or len(aside) >= len(ignored) + _MOST_OUTLIERS:
                scores[list(aside)] = list(aside.values())
                return scores
            precision, aside[worst] = _without(precision, worst), scores[worst]


def _without(precision: NDArray[np.float64], number: int) -> NDArray[np.float64]:
    """The precision matrix with one point marginalised out (a Schur complement)."""
    pair = slice(2 * number, 2 * number + 2)
    return precision - precision[:, pair] @ np.linalg.inv(precision[pair, pair]) @ precision[pair]


@cache
def shape_model() -> ShapeModel:
    """The model that scripts/make_shape_model.py fits."""
    with (files("napari_fet") / "data" / "shape_model.npz").open("rb") as file:
        stored = np.load(file)
        modes = stored["modes"].astype(np.float64)
        return ShapeModel.from_moments(stored["mean"].astype(np.float64), modes.T @ modes)


def unsteadiness(
    image: Image, record: FaceRecord, predictor: StrPath = "", detector: str = "auto"
) -> Scores:
    """How far each point scatters when detection starts from shifted boxes.

    Above 1, it is further than a good point of that detector does. It is 0 for a face that
    no detector placed.
    """
    if record.source != DETECTED:
        return np.zeros(scheme.COUNT)
    chosen = load_detector(DetectionSettings(fspath(predictor), detector=detector))
    fits = [fit.landmarks for fit in chosen.follow(image, record.initial, _NUDGES)]
    scatter = np.sqrt(np.var(fits, axis=0).sum(axis=1))
    return scatter / chosen.scatter / fit_similarity(scheme.template(), record.initial).scale


def suspicion(record: FaceRecord, unsteady: Scores | None = None) -> Scores:
    """A score for each point, where above `FLAGGED` is suspect.

    Parameters
    ----------
    record
        The face. Its hidden points score 0.
    unsteady
        The result of `unsteadiness`, which no longer counts for a corrected point.
    """
    scores = shape_model().deviations(record.points, record.hidden) / _FLAGGED_DEVIATIONS
    if unsteady is not None:
        counts = record.visible & ~record.corrected
        scores = np.maximum(scores, counts * unsteady)
    return scores


def flagged(scores: Scores) -> NDArray[np.bool_]:
    """The suspect points; at most the ten worst, since a face that is all flags shows nothing."""
    return scores > max(FLAGGED, np.sort(scores)[-1 - _MOST_OUTLIERS])


def face_suspicion(scores: Scores) -> float:
    """One score for a face, to visit the worst first: the mean of its five worst points."""
    return float(np.sort(scores)[-5:].mean())
