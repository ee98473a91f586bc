"""Eigenfaces on the atlas, and the fit of a texture to them (Wang et al., eq. 7 and 8)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from napari_fet import pixels
from napari_fet.frontal import atlas
from napari_fet.pixels import Plane


@cache
def covered() -> NDArray[np.intp]:
    """The flat numbers of the atlas cells that eigenfaces cover."""
    return np.flatnonzero(atlas.face_mask())


@cache
def _nearest_covered() -> NDArray[np.intp]:
    nearest = distance_transform_edt(atlas.face_mask() == 0, return_indices=True)[1]
    return np.searchsorted(covered(), np.ravel_multi_index(nearest, atlas.WINDOW.shape))


def gathered(texture: Plane) -> Plane:
    """The (cells, channels) of an atlas texture that eigenfaces cover."""
    return texture.reshape(atlas.face_mask().size, -1).take(covered(), axis=0)


def spread(cells: Plane) -> Plane:
    """Covered cells as an atlas texture. The others repeat the nearest covered one."""
    return cells.take(_nearest_covered(), axis=-2)


@dataclass(frozen=True, eq=False)
class Eigenfaces:
    """A mean face and its main modes of variation, on the covered cells."""

    mean: Plane
    """(cells, channels), from 0 to 1."""
    modes: Plane
    """(count, cells, channels), each one standard deviation long."""

    @classmethod
    def of(cls, textures: Sequence[Plane], count: int) -> "Eigenfaces":
        """The principal components of RGB atlas textures and their mirror images."""
        from sklearn.decomposition import PCA  # slow to import, and only training needs it

        faces = np.array([gathered(t[:, ::step]) for t in textures for step in (1, -1)])
        pca = PCA(min(count, len(faces) - 1), svd_solver="full")
        pca.fit(faces.reshape(len(faces), -1))
        modes = pca.components_ * pca.singular_values_[:, None] / len(faces) ** 0.5
        return cls(faces.mean(axis=0), modes.reshape(-1, *faces.shape[1:]))

    def like(self, texture: Plane) -> "Eigenfaces":
        """These eigenfaces with the channels of `texture`."""
        return self if texture.shape[-1] == 3 else self._grey

    @cached_property
    def _grey(self) -> "Eigenfaces":
        mean, modes = pixels.to_grey(self.mean[None])[0], pixels.to_grey(self.modes)
        return Eigenfaces(mean[..., None], modes[..., None])

    @cached_property
    def _unmixing(self) -> Plane:
        # The paper's transpose alone needs orthonormal modes, which grey or rounded ones are not.
        rows = self.modes.reshape(len(self.modes), -1)
        return np.linalg.pinv(rows @ rows.T, hermitian=True, rtol=1e-6)

    def weights(self, texture: Plane) -> Plane:
        """The c that minimizes |W - mean - U c| for the atlas texture W (eq. 8)."""
        difference = (gathered(texture) - self.mean).ravel()
        return self._unmixing @ (self.modes.reshape(len(self.modes), -1) @ difference)

    def face(self, weights: Plane) -> Plane:
        """The atlas texture mean + U c (eq. 7). Modes beyond the weights given are left out."""
        return spread(self.mean + np.tensordot(weights, self.modes[: len(weights)], 1))

    def random_face(self, random: np.random.Generator) -> Plane:
        weights = random.standard_normal(len(self.modes), np.float32).clip(-2, 2)
        return self.face(0.8 * weights).clip(0.02, 1)

    def pictures(self) -> Plane:
        """The mean face, then each mode about mid-grey, as a stack of atlas textures."""
        peaks = np.abs(self.modes).max(axis=(1, 2), keepdims=True) + 1e-9
        stack = spread(np.concatenate([self.mean[None], 0.5 + 0.5 * self.modes / peaks]))
        return np.where(atlas.face_mask()[..., None] > 0, stack, np.float32(0.5))
