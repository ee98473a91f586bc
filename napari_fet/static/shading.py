"""Transfer of shading: what the expression did to the source's light, applied to the target.

It works on log luminance. There, skin colour and lighting are terms that both source pictures
share, and they drop out of the difference.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from napari_fet.compiled import compiled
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
    headroom
        Within this share of white, brightening fades away, so that pale skin does not burn out.
    ceiling
        The most that each cell's log luminance may rise.
    """

    tint: tuple[float, float, float] = (1, 1, 1)
    nose: NoseFlow | None = None
    headroom: float = 1e-6
    ceiling: Plane | None = None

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
        change = self.transform.reconstruct(self.details, self.window.shape) * self.mask
        return cv2.exp(change if self.ceiling is None else np.minimum(change, self.ceiling))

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
        gain = np.ascontiguousarray(masks.regrid(self.gain, self.window, window))
        tint = np.array(self.tint if face.ndim == 3 else [1], np.float32)
        white = self.aligned.white
        # Unsigned types are rounded and saturate; floats are clipped when they are pasted.
        rounding, top = (0.5, white) if face.dtype.kind == "u" else (0, np.inf)
        levels = np.array([white, self.headroom * white, rounding, top], np.float32)
        _shade(face.reshape(len(face), -1), gain, tint, *levels)

    def _move_nose(self, picture: Image, window: Window) -> None:
        if self.nose:
            self.nose.apply(picture, window, self.aligned.settings.strength)


@compiled(fastmath={"contract", "nnan"})
def _shade(
    rows: Image,
    gain: Plane,
    tint: Plane,
    white: float,
    headroom: float,
    rounding: float,
    top: float,
) -> None:
    """Multiply a picture, with each row's channels interleaved, by `gain` in place."""
    zero, one, steepness = np.float32(0), np.float32(1), np.float32(1) / headroom
    changes = np.empty(rows.shape[1], np.float32)
    for row in range(len(rows)):
        line, gains = rows[row], gain[row]
        if len(tint) == 3:
            red, green, blue = tint[0], tint[1], tint[2]
            for column in range(len(gains)):
                change = gains[column] - one
                changes[3 * column] = red * change
                changes[3 * column + 1] = green * change
                changes[3 * column + 2] = blue * change
        else:
            for column in range(len(gains)):
                changes[column] = gains[column] - one
        for index in range(len(line)):
            value, change = np.float32(line[index]), changes[index]
            room = min(max((white - value) * steepness, zero), one)
            change = max(min(change, change * room), -one)
            line[index] = min(line[index] + (value * change + rounding), top)


def log_luminance(aligned: Aligned, role: str, window: Window) -> Plane:
    return logarithm(aligned.unit(role, window, grey=True))


def logarithm(luminance: Plane) -> Plane:
    luminance = np.maximum(luminance, 0)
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
