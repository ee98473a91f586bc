"""Fitting the cascade's support vector regressors (Wang et al., eq. 1 to 5)."""

import warnings
from collections.abc import Iterable

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import LinearSVR
from tqdm import tqdm

from napari_fet.frontal.cascade import Rows, Stage, as_rows
from napari_fet.scheme import Points

# Each stage's C, which is the paper's, and its kernel's gamma. Later stages see shapes that are
# nearly frontal and so lie closer together.
STAGES = ((10, 2.0), (1, 10.0), (0.1, 20.0), (0.01, 40.0))
_CENTRES = 300
_OUTPUTS = 48
_FEATURE_SCALE = 0.1  # the paper gives no scale for its shapes, and C means nothing without one
_OUTPUT_SPREAD = 0.05
_PASSES = 60


def fit_cascade(
    turned: Points, frontal: Points, random: np.random.Generator, progress: bool = False
) -> tuple[Stage, ...]:
    """Train each stage on what the stages before it left to do."""
    stages = []
    for number, (penalty, gamma) in enumerate(STAGES, 1):
        outputs = tqdm(range(_OUTPUTS), f"Stage {number}", disable=not progress)
        stages.append(_fit_stage(turned, frontal - turned, penalty, gamma, random, outputs))
        turned = turned + stages[-1].move(turned)
    return tuple(stages)


def _fit_stage(
    shapes: Points,
    moves: Points,
    penalty: float,
    gamma: float,
    random: np.random.Generator,
    outputs: Iterable[int],
) -> Stage:
    # With epsilon 0 every pair is a support vector. A few of them stand for the rest (Nystroem).
    rows = as_rows(shapes)
    centres = rows[random.permutation(len(rows))[:_CENTRES]]
    kernel = Nystroem(gamma=gamma, n_components=len(centres), random_state=0).fit(centres)
    features = np.hstack([rows, kernel.transform(rows)])
    middle = features.mean(axis=0)
    features = _FEATURE_SCALE * (features - middle)

    wanted: Rows = moves.reshape(rows.shape)
    directions = np.linalg.eigh(wanted.T @ wanted)[1].T[::-1]
    weights = np.zeros((features.shape[1] + 1, rows.shape[1]))
    for index in outputs:
        target = wanted @ directions[index]
        unit = min(target.std() / _OUTPUT_SPREAD, 1) + 1e-9
        regressor = LinearSVR(
            C=penalty, epsilon=0, intercept_scaling=_FEATURE_SCALE, max_iter=_PASSES,
            random_state=int(random.integers(2**31)),
        )  # fmt: skip
        with warnings.catch_warnings():
            # With epsilon 0 the solver's own test is never met; more passes change nothing.
            warnings.simplefilter("ignore", ConvergenceWarning)
            regressor.fit(features, target / unit)
        slopes = _FEATURE_SCALE * regressor.coef_
        weights += unit * np.outer(
            np.r_[slopes, regressor.intercept_ - middle @ slopes], directions[index]
        )
    weights[rows.shape[1] : -1] = kernel.normalization_.T @ weights[rows.shape[1] : -1]
    return Stage(kernel.components_, gamma, weights)
