"""Transfer of shading: what the expression did to the source's light, applied to the target.

It works on log luminance. There, skin colour and lighting are terms that both source pictures
share, and they drop out of the difference.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from napari_fet import pixels
from napari_fet.geometry import masks
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.static.aligned import Aligned
from napari_fet.static.bands import APPROXIMATION, Bands, Transform
from napari_fet.static.blend import Blend, band_gains
from napari_fet.static.nose import NoseFlow

_BLACK = 0.04  # share of the mean brightness; it keeps the logarithm of a shadow's noise small


@dataclass(frozen=True, eq=False)
class Shading(Blend):
    """Each band of the target's log luminance gains the weighted difference of the source's.

    Attributes
    ----------
    tint
        Each colour channel's share of a change in brightness.
    nose
        A further small warp of the nose, made before the shading.
    """

    tint: tuple[float, float, float] = (1, 1, 1)
    nose: NoseFlow | None = None

    @cached_property
    def target(self) -> Plane:
        target = log_luminance(self.aligned, "target", self.window)
        self._move_nose(target, self.window)
        return target

    @cached_property
    def details(self) -> Bands:
        return {band: weight * self.differences[band] for band, weight in self.weights.items()}

    @cached_property
    def blended(self) -> Bands:
        return {band: self.target_bands[band] + detail for band, detail in self.details.items()}

    @cached_property
    def gain(self) -> Plane:
        """The factor on the warped target's brightness."""
        return cv2.exp(self.transform.reconstruct(self.details, self.window.shape) * self.mask)

    def equation(self, band: str, cell: tuple[int, int]) -> str:
        source, neutral = self.expression_bands[band][cell], self.neutral_bands[band][cell]
        return (
            f"target + weight x (expression - neutral)\n= {self.target_bands[band][cell]:.3f} + "
            f"{self.weights[band][cell]:.3f} x ({source:.3f} - {neutral:.3f}) "
            f"= {self.blended[band][cell]:.3f}"
        )

    def apply(self, face: Image) -> None:
        window = self.aligned.face_window
        self._move_nose(face, window)
        pixels.shade(face, masks.regrid(self.gain, self.window, window), self.tint)

    def _move_nose(self, picture: Image, window: Window) -> None:
        if self.nose:
            self.nose.apply(picture, window, self.aligned.settings.strength)


def log_luminance(aligned: Aligned, role: str, window: Window) -> Plane:
    luminance = np.maximum(aligned.unit(role, window, grey=True), 0)
    luminance += _BLACK * cv2.mean(luminance)[0] + 1e-6
    return cv2.log(luminance)


def ratio_blend(aligned: Aligned, _face: Image) -> Shading:
    """Liu, Shan and Zhang's expression ratio image (2001), without their adaptive filter."""
    window = aligned.face_window
    neutral = log_luminance(aligned, "neutral", window)
    expression = log_luminance(aligned, "expression", window)
    differences = {APPROXIMATION: expression - neutral}
    gain = band_gains(aligned.settings, differences)[APPROXIMATION]
    weights = {APPROXIMATION: np.full(window.shape, gain, np.float32)}
    mask = aligned.chosen(aligned.face_mask(window), window)
    transform = Transform(levels=0)
    return Shading(aligned, window, transform, neutral, expression, differences, weights, mask)
