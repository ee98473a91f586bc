"""The cascade of support vector regressors from a turned shape to its frontal one.

Wang et al., section 2.2. Shapes are in the template's units, after `atlas.upright`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.geometry.masks import smoothstep
from napari_fet.scheme import Points

Rows = NDArray[np.floating[Any]]
"""(n, 136): one flattened shape a row."""

# A mean move this small, in face widths, is within what frontal portraits differ by.
_ALREADY_FRONTAL, _SURELY_TURNED = 0.011, 0.023


def as_rows(shapes: Points) -> Rows:
    """Shapes as their differences from the template."""
    return (shapes - scheme.template()).reshape(-1, 2 * scheme.COUNT)


def _gaussian_kernel(rows: Rows, centres: Rows, gamma: float) -> Rows:
    # Not scikit-learn's, as importing that takes longer than frontalizing a face.
    squares = (rows**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1) - 2 * rows @ centres.T
    return np.exp(-gamma * squares)


@dataclass(frozen=True, eq=False)
class Stage:
    """136 regressors that share one kernel: linear (eq. 4) plus Gaussian (eq. 6)."""

    centres: Rows
    gamma: float
    weights: Rows
    """A row for each coordinate, then one for each centre, then the bias."""

    def move(self, shapes: Points) -> Points:
        """This stage's step towards the frontal shape, for one shape or several."""
        rows = as_rows(shapes)
        features = np.hstack([rows, _gaussian_kernel(rows, self.centres, self.gamma)])
        return (features @ self.weights[:-1] + self.weights[-1]).reshape(shapes.shape)


def run(stages: Sequence[Stage], shapes: Points) -> Points:
    """The shapes as they came, then after each stage, along a new first axis.

    A face that is already frontal keeps its own shape, with no jump as it turns.
    """
    steps = [shapes]
    for stage in stages:
        steps.append(steps[-1] + stage.move(steps[-1]))
    moves: Any = np.array(steps) - shapes
    distance = np.linalg.norm(moves[-1], axis=-1, keepdims=True).mean(axis=-2, keepdims=True)
    return shapes + moves * smoothstep(distance, _ALREADY_FRONTAL, _SURELY_TURNED)
