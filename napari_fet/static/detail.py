"""Transfer of shading: what the expression did to the source's light, applied to the target.

The methods here work on log luminance. There, skin colour and lighting are terms that both
source pictures share, and they drop out of the difference.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from napari_fet import pixels, scheme
from napari_fet.geometry import masks
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.static.aligned import Aligned
from napari_fet.static.bands import APPROXIMATION, ORIENTATIONS, Bands, Transform
from napari_fet.static.blend import Blend, band_gains, chosen_transform

P: dict = {}
_BLACK = 0.02  # keeps the logarithm of a shadow's noise small
# Light that scatters in a crease comes out red, so red darkens least.
_SKIN_TINT = (0.88, 1.04, 1.1)
# By a band's cell size, for a face 256 cells wide: 1, 2, 4, ... 64 cells.
_GAINS = P.get("g", (0.3, 0.7, 1.0, 1.0, 1.0, 0.9, 0.5))
_MISREGISTRATION = P.get("k", (4.0, 3.0, 2.0, 1.0, 0.3, 0.05, 0.0))
_NOISE = P.get("n", (0.03, 0.025, 0.02, 0.015, 0.01, 0.01, 0.01))


@dataclass(frozen=True, eq=False)
class Shading(Blend):
    """Each band of the target's log luminance gains the weighted difference of the source's."""

    tint: tuple[float, float, float] = (1, 1, 1)

    @cached_property
    def target(self) -> Plane:
        return log_luminance(self.aligned, "target", self.window)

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

    def apply(self, face: Image) -> Image:
        gain = self.gain
        if face.ndim == 3:
            gain = cv2.merge([(gain - 1) * share + 1 for share in self.tint])
        return pixels.multiply(face, masks.regrid(gain, self.window, self.aligned.face_window))


def log_luminance(aligned: Aligned, role: str, window: Window) -> Plane:
    luminance = np.maximum(aligned.unit(role, window, grey=True), 0)
    # Black is set by the face's own brightness, so that exposure changes nothing.
    black = _BLACK * 2 * cv2.mean(luminance)[0] + 1e-6
    return cv2.log(luminance + black)


def ratio_blend(aligned: Aligned, _face: Image) -> Shading:
    """Liu, Shan and Zhang's expression ratio image (2001), without their adaptive filter."""
    window = aligned.face_window
    neutral, expression = (
        log_luminance(aligned, role, window) for role in ("neutral", "expression")
    )
    differences = {APPROXIMATION: expression - neutral}
    gain = band_gains(aligned.settings, differences)[APPROXIMATION]
    weights = {APPROXIMATION: np.full(window.shape, gain, np.float32)}
    mask = aligned.chosen(aligned.face_mask(window), window)
    return Shading(
        aligned, window, Transform(levels=0), neutral, expression, differences, weights, mask
    )


def detail_blend(aligned: Aligned, face: Image) -> Shading:
    """Carry the bands that hold creases, wherever the source's neutral skin does not explain them."""
    octave = int(np.clip(np.rint(np.log2(0.6 * aligned.width)), 7, 9))
    window = aligned.face_window.resampled(aligned.width / 2**octave)
    transform = chosen_transform(aligned.settings, P.get("w", "sym4"), octave - P.get("l", 3))
    neutral, expression = (
        log_luminance(aligned, role, window) for role in ("neutral", "expression")
    )
    skin = _skin_mask(aligned, window)
    change = _without_lighting(expression - neutral, skin) * skin
    differences = transform.decompose(change)
    roughness = transform.decompose(neutral)

    gains = band_gains(aligned.settings, differences)
    weights = {}
    for level in range(1, transform.levels + 1):
        size = int(np.clip(level + 8 - octave, 0, len(_GAINS) - 1))
        for kind in ORIENTATIONS:
            band = f"{kind}{level}"
            trust = crease_weight(
                differences[band],
                roughness[band],
                _MISREGISTRATION[size],
                _NOISE[size] * 2**level / 2**size,
            )
            weights[band] = trust * (_GAINS[size] * gains[band])
    weights[APPROXIMATION] = np.zeros_like(differences[APPROXIMATION])
    mask = aligned.chosen(skin, window)
    return Shading(
        aligned,
        window,
        transform,
        neutral,
        neutral + change,
        differences,
        weights,
        mask,
        _SKIN_TINT,
    )


def crease_weight(difference: Plane, neutral: Plane, misregistration: float, noise: float) -> Plane:
    """The share of a band's local energy that noise and misplaced texture cannot account for."""
    changed, rough = (cv2.GaussianBlur(band * band, (5, 5), 1.2) for band in (difference, neutral))
    return np.maximum(1 - (misregistration * rough + noise**2) / (changed + 1e-12), 0)


def _skin_mask(aligned: Aligned, window: Window) -> Plane:
    """The face without its eyes, brows and lips, which the warp alone moves."""
    points, cells = window.local(aligned.points), aligned.width / window.step
    features = [points[part] for part in (scheme.LEFT_EYE, scheme.RIGHT_EYE, scheme.OUTER_LIPS)]
    below = np.array([0.02 * cells, 0])
    features += [
        np.r_[points[brow], points[brow][::-1] + below]
        for brow in (scheme.LEFT_BROW, scheme.RIGHT_BROW)
    ]
    kept = masks.draw(
        window.shape, features, P.get("fg", 0.012) * cells, P.get("ff", 0.008) * cells
    )
    return aligned.face_mask(window, P.get("in", 0.045)) * (1 - kept)


def _without_lighting(change: Plane, skin: Plane) -> Plane:
    """Take out what varies slowly over the face, which is a change of lamp or exposure."""
    small = (24, 32)
    total, weight = (
        cv2.GaussianBlur(
            cv2.resize(plane, small, interpolation=cv2.INTER_AREA), (0, 0), P.get("ls", 3)
        )
        for plane in (change * skin, skin)
    )
    return change - cv2.resize(total / (weight + 1e-6), change.shape[::-1])
