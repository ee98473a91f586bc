"""K-TensorFace (Wei et al., section 5.2): faces between keyframes, from a manifold and kernels.

N x K pictures span at most N x K directions, however many pixels they have. So the tensors here
hold coordinates along those directions, and the d x d matrix of equation 7 is never formed.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_fet.dynamic.settings import ModelSettings
from napari_fet.dynamic.timing import Moments
from napari_fet.errors import SettingError
from napari_fet.pixels import Plane

# SciPy and TensorLy are imported where they are used, so that the widget opens at once.
if TYPE_CHECKING:
    from scipy.interpolate import PchipInterpolator

Matrix = NDArray[np.float64]

_NEGLIGIBLE = 1e-5  # of the largest singular value; float32 pictures hold nothing below it
_LARGEST_WEIGHT = 4  # past this, the pictures between keyframes are no faces


class Decomposition(NamedTuple):
    """A thin HOSVD: the core, and for each mode its factor and singular values."""

    core: Matrix
    factors: list[Matrix]
    singular_values: list[Matrix]


def hosvd(tensor: Matrix, tolerance: float = _NEGLIGIBLE) -> Decomposition:
    """The higher-order SVD (eq. 7), without the directions in which nothing varies."""
    import tensorly
    from tensorly.tenalg import multi_mode_dot

    factors, spectra = [], []
    for mode in range(tensor.ndim):
        unfolded = tensorly.unfold(tensor, mode)
        factor, values, _ = tensorly.truncated_svd(unfolded, min(unfolded.shape))
        rank = max(int((values > tolerance * values[0]).sum()), 1)
        # The last row decides each sign, so that the plots do not flip during a drag.
        factors.append(factor[:, :rank] * np.where(factor[-1, :rank] < 0, -1, 1))
        spectra.append(values[:rank])
    return Decomposition(multi_mode_dot(tensor, factors, transpose=True), factors, spectra)


@dataclass(frozen=True, eq=False)
class Kernels:
    """Gaussian kernels on the manifold, with a linear polynomial (eq. 8)."""

    centres: Matrix
    width: float

    def features(self, expressions: Matrix) -> Matrix:
        """The paper's phi(e), a row for each expression vector: the kernels, 1, and e itself."""
        from scipy.spatial.distance import cdist

        bells = np.exp(-cdist(expressions, self.centres, "sqeuclidean") / (2 * self.width**2))
        return np.c_[bells, np.ones(len(expressions)), expressions]

    def solver(self, expressions: Matrix) -> Matrix:
        """The matrix that turns faces at `expressions` into D, the least-norm solution of eq. 9."""
        count, rank = self.centres.shape
        side = np.c_[np.c_[np.ones(count), self.centres].T, np.zeros((rank + 1, rank + 1))]
        return np.linalg.pinv(np.r_[self.features(expressions), side], 1e-12)[:, : len(expressions)]


@dataclass(frozen=True, eq=False)
class TensorFace:
    """The fitted model.

    Attributes
    ----------
    faces
        The HOSVD of the keyframes, each less its source's mean face (eq. 7). Its factors are
        U_exp, U_id and U_pixel, the last in coordinates; see `pixel_modes`.
    manifold
        The spline through the rows of U_exp: call it on moments (figure 7).
    mapping
        The HOSVD of the stacked D, whose second factor holds the identity vectors (eq. 11).
    basis
        (directions, N, K): each direction of pixel space as a weighted sum of the keyframes.
    """

    faces: Decomposition
    manifold: "PchipInterpolator"
    kernels: Kernels
    mapping: Decomposition
    basis: Matrix

    @property
    def identities(self) -> Matrix:
        """A row for each source: its identity vector p."""
        return self.mapping.factors[1]

    @property
    def pixel_modes(self) -> Matrix:
        """The columns of U_pixel as (modes, N, K) weights on the keyframes; see `mixed`."""
        return np.tensordot(self.faces.factors[2].T, self.basis, 1)

    def weights(self, moment: float, identity: Matrix) -> Matrix:
        """The face of eq. 11, as (N, K) weights on the keyframes; see `mixed`."""
        core, (of_features, _, of_pixels), _ = self.mapping
        features = self.kernels.features(self.manifold([moment]))[0] @ of_features
        coordinates = of_pixels @ (identity @ np.tensordot(features, core, 1))
        weights = np.tensordot(coordinates, self.basis, 1)
        weights += 1 / weights.size
        return weights.round(6)  # so that a keyframe comes back exactly


def fit_tensorface(textures: Plane, times: Moments, settings: ModelSettings) -> TensorFace:
    """Fit the model to (N, K, ...) shape-free `textures`, whose expressions occur at `times`."""
    from scipy.interpolate import PchipInterpolator

    coordinates, basis = _coordinates(textures)
    faces = hosvd(coordinates - coordinates.mean(axis=0))
    expressions = faces.factors[0][:, : settings.rank or None]
    manifold = PchipInterpolator(times, expressions)

    spans = len(times) - 1
    along = np.interp(np.linspace(0, spans, spans * settings.centres + 1), range(spans + 1), times)
    spacing = float(np.linalg.norm(np.diff(expressions, axis=0), axis=1).mean())
    kernels = Kernels(manifold(along), settings.kernel_width * spacing or 1.0)
    solver = kernels.solver(expressions)
    mapping = np.tensordot(solver, coordinates, 1)

    returned = np.tensordot(kernels.features(expressions), mapping, 1)
    between = kernels.features(manifold(np.linspace(times[0], times[-1], 8 * spans))) @ solver
    if np.abs(returned - coordinates).max() > 1e-4 * np.abs(coordinates).max() + 1e-9 or (
        settings.rank and np.abs(between).max() > _LARGEST_WEIGHT
    ):
        raise SettingError(
            f"At rank {expressions.shape[1]} and kernel width {settings.kernel_width:g} the model "
            "cannot tell these keyframes apart. Raise the rank, or narrow the kernels."
        )
    return TensorFace(faces, manifold, kernels, hosvd(mapping, 1e-12), basis)


def _coordinates(textures: Plane) -> tuple[Matrix, Matrix]:
    """The textures less their mean on an orthonormal basis, and that basis as sums of them."""
    rows = textures.reshape(textures.shape[0] * textures.shape[1], -1)
    apart = np.zeros((len(rows), len(rows)))
    for first, second in zip(*np.triu_indices(len(rows), 1), strict=True):
        apart[first, second] = cv2.norm(rows[first], rows[second], cv2.NORM_L2SQR)
    centring = np.eye(len(rows)) - 1 / len(rows)
    energies, directions = np.linalg.eigh(-centring @ (apart + apart.T) @ centring / 2)
    kept = energies > _NEGLIGIBLE**2 * energies[-1]
    if not kept.any():  # every keyframe is the same picture
        return np.zeros((*textures.shape[:2], 1)), np.zeros((1, *textures.shape[:2]))
    lengths, directions = np.sqrt(energies[kept]), directions[:, kept]
    return (
        (directions * lengths).reshape(*textures.shape[:2], -1),
        (directions / lengths).T.reshape(-1, *textures.shape[:2]),
    )


def mixed(textures: Plane, weights: ArrayLike) -> Plane:
    """The sum of (N, K, ...) `textures` by (N, K) `weights`."""
    total = np.zeros(textures.shape[2:], np.float32)
    for index, weight in np.ndenumerate(np.asarray(weights)):
        if weight:
            cv2.scaleAdd(textures[index], float(weight), total, total)
    return total
