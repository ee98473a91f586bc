"""Wei et al.'s blend (equations 3 to 6), in wavelet bands or, for comparison, in pixels."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import pixels
from napari_fet.pixels import Image, Plane
from napari_fet.static.aligned import ROLES, Aligned
from napari_fet.static.bands import Bands, Transform, orientation_of
from napari_fet.static.blend import Blend, band_gains, chosen_transform

_CONSTANT = 1e-6  # a smaller range is rounding error


def band_difference(expression: Plane, neutral: Plane) -> Plane:
    """What the expression changed in one band of the source (eq. 3)."""
    return expression - neutral


def band_weight(difference: Plane, inside: NDArray[np.bool_], epsilon: float = 0) -> Plane:
    """The difference scaled to 0..1 by its range `inside` the face, plus epsilon (eq. 4 and 5).

    A constant band has weight 0.
    """
    channels = difference.size // inside.size
    flat = difference.reshape(len(inside), -1)
    low, high, _, _ = cv2.minMaxLoc(flat, np.repeat(inside, channels, axis=1).view(np.uint8))
    if high - low < _CONSTANT:
        return np.zeros_like(difference)
    weight = difference * (1 / (high - low))
    weight += epsilon - low / (high - low)
    return weight


def extract_detail(expression: Plane, weight: Plane) -> Plane:
    """The share of one band that comes from the source's expression (eq. 5)."""
    return expression * weight


def blend_band(expression: Plane, target: Plane, weight: Plane) -> Plane:
    """Mix one band of the source's expression into the target's (eq. 6)."""
    return extract_detail(expression, weight) + target * (1 - weight)


@dataclass(frozen=True, eq=False)
class Mix(Blend):
    """Each band is a weighted mean of the source's expression and the target, in colour."""

    bands: tuple[Bands, ...]  # the neutral's, the expression's and the target's

    @cached_property
    def neutral(self) -> Plane:
        return self.aligned.unit("neutral", self.window)

    @cached_property
    def expression(self) -> Plane:
        return self.aligned.unit("expression", self.window)

    @property
    def neutral_bands(self) -> Bands:
        return self.bands[0]

    @property
    def expression_bands(self) -> Bands:
        return self.bands[1]

    @property
    def target_bands(self) -> Bands:
        return self.bands[2]

    @cached_property
    def details(self) -> Bands:
        return {
            band: extract_detail(self.expression_bands[band], weight)
            for band, weight in self.weights.items()
        }

    @cached_property
    def blended(self) -> Bands:
        return self._blend()

    def _blend(self) -> Bands:
        return {
            band: blend_band(self.expression_bands[band], self.target_bands[band], weight)
            for band, weight in self.weights.items()
        }

    def apply(self, face: Image) -> None:
        # In place, and without keeping the bands: on a large face each copy is 50 MB.
        change = self.transform.reconstruct(self._blend(), self.target.shape)
        change -= self.target
        change *= pixels.spread(self.mask * np.float32(self.aligned.white), change)
        face[...] = pixels.add(face, change)


def paper_blend(aligned: Aligned, face: Image) -> Mix:
    return _mix(aligned, face, chosen_transform(aligned.settings, "haar", 1))


def pixel_blend(aligned: Aligned, face: Image) -> Mix:
    return _mix(aligned, face, Transform(levels=0))


def _mix(aligned: Aligned, face: Image, transform: Transform) -> Mix:
    window, settings = aligned.face_window, aligned.settings

    target = pixels.to_unit(face, aligned.white)

    def analysed(role: str) -> Bands:
        return transform.decompose(target if role == "target" else aligned.unit(role, window))

    with ThreadPoolExecutor(2) as pool:
        bands = tuple(pool.map(analysed, ROLES))
    differences = {band: band_difference(bands[1][band], bands[0][band]) for band in bands[0]}
    mask = aligned.face_mask(window)
    weights = {}
    for band, gain in band_gains(aligned, differences).items():
        stride = 2 ** transform.level_of(band)
        epsilon = getattr(settings, f"epsilon_{orientation_of(band)}")
        weights[band] = band_weight(differences[band], mask[::stride, ::stride] > 0, epsilon)
        weights[band] *= gain
    mask = aligned.shaded(mask, window)
    return Mix(aligned, window, transform, differences, weights, mask, target, bands)
