"""Transfer of shading: what the expression did to the source's light, applied to the target.

It works on log luminance. There, skin colour and lighting are terms that both source pictures
share, and they drop out of the difference.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from napari_fet import pixels
from napari_fet.compiled import compiled
from napari_fet.geometry import masks
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.static.aligned import Aligned
from napari_fet.static.bands import APPROXIMATION, Bands, Transform
from napari_fet.static.blend import Blend, band_gains
from napari_fet.static.detail.extraction import RAW
from napari_fet.static.detail.grid import logarithm
from napari_fet.static.settings import SHADING_STEPS


@dataclass(frozen=True, eq=False)
class Shading(Blend):
    """Each band of the target's log luminance gains the weighted difference of the source's.

    Attributes
    ----------
    change
        The plane whose bands are `differences`.
    tint
        Each colour channel's share of a change in brightness.
    headroom
        Within this share of white, brightening fades away, so that pale skin does not burn out.
    ceiling
        The most that each cell's log luminance may rise.
    """

    change: Plane
    tint: tuple[float, float, float] = (1, 1, 1)
    headroom: float = 0
    ceiling: Plane | None = None

    @cached_property
    def neutral(self) -> Plane | None:
        has_one = self.aligned.photographs is not None
        return _log_luminance(self.aligned, "neutral", self.window) if has_one else None

    @cached_property
    def expression(self) -> Plane | None:
        """The neutral with the cleaned change, so that each band obeys eq. 3."""
        return None if self.neutral is None else self.neutral + self.change

    @cached_property
    def neutral_bands(self) -> Bands | None:
        return None if self.neutral is None else self.transform.decompose(self.neutral)

    @cached_property
    def expression_bands(self) -> Bands | None:
        return None if self.expression is None else self.transform.decompose(self.expression)

    @cached_property
    def target_bands(self) -> Bands:
        return self.transform.decompose(self.target)

    @cached_property
    def details(self) -> Bands:
        return {band: weight * self.differences[band] for band, weight in self.weights.items()}

    @cached_property
    def blended(self) -> Bands:
        return {band: self.target_bands[band] + detail for band, detail in self.details.items()}

    @cached_property
    def weighed(self) -> Plane:
        """The plane whose bands are `details`, inside the mask."""
        return self.transform.reconstruct(self.details, self.window.shape) * self.mask

    @cached_property
    def shading(self) -> Plane:
        """What is added to the warped target's log luminance."""
        return self.weighed if self.ceiling is None else np.minimum(self.weighed, self.ceiling)

    @property
    def gain(self) -> Plane:
        """The factor on the warped target's brightness."""
        return cv2.exp(self.shading)

    @property
    def steps(self) -> dict[str, Plane | None]:
        """The change as each step of the detail method left it, after the raw `difference`.

        A step is None if it was skipped, or if it worked on photographs that are not at hand.
        """
        skip, (_, gesture) = self.aligned.settings.skip, self.aligned.gestures[0]
        taken = gesture.creases(skip).steps if self.aligned.photographs else {}
        taken = taken | {"likeness": self.change, "noise": self.weighed, "highlights": self.shading}
        return {name: None if name in skip else taken.get(name) for name in (RAW, *SHADING_STEPS)}

    def apply(self, face: Image) -> None:
        window = self.aligned.face_window
        gain = np.ascontiguousarray(masks.regrid(self.gain, self.window, window))
        tint = np.array(self.tint if face.ndim == 3 else [1], np.float32)
        white = self.aligned.white
        # Unsigned types are rounded and saturate; floats are clipped when they are pasted.
        rounding, top = (0.5, white) if face.dtype.kind == "u" else (0, np.inf)
        levels = np.array([white, max(self.headroom, 1e-6) * white, rounding, top], np.float32)
        _shade(face.reshape(len(face), -1), gain, tint, *levels)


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


def _log_luminance(aligned: Aligned, role: str, window: Window) -> Plane:
    return logarithm(aligned.unit(role, window, grey=True))


def ratio_blend(aligned: Aligned, face: Image) -> Shading:
    """Liu, Shan and Zhang's expression ratio image (2001), without their adaptive filter."""
    window = aligned.face_window
    change = _log_luminance(aligned, "expression", window)
    change -= _log_luminance(aligned, "neutral", window)
    differences = {APPROXIMATION: change}
    gain = band_gains(aligned, differences)[APPROXIMATION]
    weights = {APPROXIMATION: np.full(window.shape, gain, np.float32)}
    mask = aligned.shaded(aligned.face_mask(window), window)
    target = logarithm(pixels.to_unit(pixels.to_grey(face), aligned.white))
    return Shading(aligned, window, Transform(levels=0), differences, weights, mask, target, change)
