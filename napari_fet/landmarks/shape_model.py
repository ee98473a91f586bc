"""What shapes faces have: a Gaussian over their points, and the mean face turned aside."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.geometry.alignment import as_complex, as_points, fit_similarity
from napari_fet.scheme import Points

Scores = NDArray[np.float64]
Matrix = NDArray[np.float64]

_NOISE = 0.003  # of the detection box's side: what even a good point is off by
_OUTLIER = 2.5  # standard deviations
_MOST_OUTLIERS = 10
_TURNS = np.arange(-85, 86, 5)  # degrees
_TURN_COST = 0.1  # a profile must fit by this share better than a frontal face


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """A Gaussian over the 136 coordinates of faces aligned to the template."""

    mean: Points
    covariance: Matrix
    variances: Scores
    axes: Matrix

    @classmethod
    def from_moments(cls, mean: Points, covariance: Matrix) -> "ShapeModel":
        # Wrong points disturb the alignment, so a shift, turn or growth must cost nothing.
        ones, turned = np.ones_like(mean), mean[:, ::-1] * [1, -1]
        free = np.array([ones * [1, 0], ones * [0, 1], mean, turned]).reshape(4, -1)
        return cls(mean, covariance, *np.linalg.eigh(covariance + free.T @ free))

    def deviations(
        self, points: Points, ignored: frozenset[int] = frozenset()
    ) -> tuple[Scores, Scores]:
        """How far each point is from where the others put it: in standard deviations, and boxes.

        The worst are set aside one by one, so that a wrong point does not accuse its neighbours.
        """
        to_model = fit_similarity(points, self.mean)
        offsets = (to_model(points) - self.mean).ravel()
        noise = _NOISE**2 + to_model.scale**2 / 12  # many files hold only whole pixels
        precision = (self.axes / (self.variances + noise)) @ self.axes.T
        aside = dict.fromkeys(ignored, np.zeros(2))
        for number in ignored:
            precision = _without(precision, number)
        while True:
            blocks = np.einsum("iaib->iab", precision.reshape(scheme.COUNT, 2, scheme.COUNT, 2))
            pulls = (precision @ offsets).reshape(-1, 2)
            misses = np.linalg.solve(blocks + 1e-6 * np.eye(2), pulls[..., None])[..., 0]
            both = np.c_[np.abs((misses * pulls).sum(axis=1)), (misses**2).sum(axis=1)] ** 0.5
            both[list(aside)] = 0
            worst = int(both[:, 0].argmax())
            if both[worst, 0] < _OUTLIER or len(aside) >= len(ignored) + _MOST_OUTLIERS:
                for number, values in aside.items():
                    both[number] = values
                return both[:, 0], both[:, 1]
            precision, aside[worst] = _without(precision, worst), both[worst]


def _without(precision: Matrix, number: int) -> Matrix:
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


def turned(degrees: float) -> Points:
    """The template, looking that far towards the picture's right."""
    (rows, columns), angle = scheme.template().T, np.radians(degrees)
    return np.c_[rows, np.cos(angle) * (columns - 0.5) + np.sin(angle) * scheme.template_depth()]


def posed(weights: Matrix, spots: Points) -> tuple[Points, float]:
    """The template, turned and laid so that `weights @ points` come nearest to three or more spots.

    Also returns the root mean square of what they still miss by.
    """
    shapes, wanted = (
        as_complex(np.array([turned(turn) for turn in _TURNS.tolist()])),
        as_complex(spots),
    )
    shapes = shapes - (shapes @ weights.T).mean(axis=1, keepdims=True)
    anchors, centred = shapes @ weights.T, wanted - wanted.mean()
    gains = anchors.conj() @ centred / (np.abs(anchors) ** 2).sum(axis=1)
    misses = (np.abs(gains[:, None] * anchors - centred) ** 2).mean(axis=1) ** 0.5
    best = (misses * (1 + _TURN_COST * np.abs(_TURNS) / 90)).argmin()
    return as_points(gains[best] * shapes[best] + wanted.mean()), float(misses[best])
