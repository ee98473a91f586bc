"""The default method: carry the bands that hold creases, where nothing else explains them."""

from bisect import bisect
from typing import Any, NamedTuple

import cv2
import numpy as np

from napari_fet import pixels
from napari_fet.geometry import masks
from napari_fet.geometry.warp import shrink
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.static import creases, turned
from napari_fet.static.aligned import Aligned
from napari_fet.static.bands import APPROXIMATION, ORIENTATIONS, Bands, Transform
from napari_fet.static.blend import band_gains, chosen_transform
from napari_fet.static.nose import NoseFlow, nose_flow
from napari_fet.static.shading import Shading, log_luminance, logarithm
from napari_fet.static.skin import hairless_mask, skin_mask, tight_zone


class Scale(NamedTuple):
    """How one level is weighed: its gain, the share of roughness that shows in it, its noise."""

    gain: float
    roughness: float
    noise: float


# By the width of a level's cells: 1/256 of the face, 1/128, and so on to a quarter.
_SCALES = (
    Scale(0.5, 0.75, 0.004),
    Scale(0.9, 0.72, 0.0035),
    Scale(1.0, 1.0, 0.0035),
    Scale(1.05, 0.9, 0.003),
    Scale(1.1, 0.3, 0),
    Scale(1.0, 0.1, 0),
    Scale(0.5, 0, 0),
)
_RELIEF_CELLS = 64
# In the tight zone, roughness is mostly nostrils and lashes, and smoothing has cost more depth.
_TIGHT_TRUST, _TIGHT_BOOST = 0.7, 0.52
_WIDER_GRID_FROM = (112, 302, 604)  # face widths in pixels, for 128, 256 and 512 cells, not 64
# Light that scatters in a crease comes out red, so red darkens least.
_SKIN_TINT = (0.88, 1.04, 1.1)
_HEADROOM = 0.4
_BRIGHTEST = 0.12  # over the skin around; beyond it, the pale fringe of a shadow shows as a ring


def working_width(face_width: float) -> int:
    """Cells across the face: about two pixels each, which leaves out pores and sensor noise."""
    return 64 << bisect(_WIDER_GRID_FROM, face_width)


def detail_blend(aligned: Aligned, face: Image) -> Shading:
    """Work out the shading on a grid tied to the face's size; `face` is the warped target."""
    cells = working_width(aligned.width)
    window = aligned.face_window.resampled(aligned.width / cells)
    transform = chosen_transform(aligned.settings, "sym4", cells.bit_length() - 4)
    neutral = log_luminance(aligned, "neutral", window)
    expression = log_luminance(aligned, "expression", window)
    # On the smallest faces the nose is out of register by less than a pixel.
    nose = nose_flow(aligned, neutral, expression, window) if cells > 64 else None
    if nose:
        nose.apply(neutral, window)

    target, ceiling = _target_relief(aligned, window, face, nose)
    skin = skin_mask(aligned, window) * hairless_mask(
        aligned, window, [neutral, expression, target]
    )
    skin = turned.without_nose(skin, *aligned.views, window.local(aligned.points))
    tight = tight_zone(aligned, window)
    change = creases.without_lighting(expression - neutral, skin)
    change = creases.beyond_slip(change, neutral, tight, skin, cells)
    change = creases.without_likeness(change, neutral, target, skin, cells)
    change = creases.along_creases(change, tight, cells)
    differences = transform.decompose(change)

    weights = _weights(aligned, transform, differences, creases.roughness(neutral, cells), tight)
    mask = aligned.chosen(skin, window)
    cleaned = neutral + change
    return Shading(
        aligned,
        window,
        transform,
        neutral,
        cleaned,
        differences,
        weights,
        mask,
        _SKIN_TINT,
        nose,
        _HEADROOM,
        ceiling,
    )


def _target_relief(
    aligned: Aligned, window: Window, face: Image, nose: NoseFlow | None
) -> tuple[Plane, Plane]:
    """The warped target's log luminance on a coarse grid, and how far each cell may brighten."""
    grey, cells = shrink(
        pixels.to_grey(face), aligned.face_window, 2 ** int(np.log2(max(window.step, 1)))
    )
    fine = logarithm(pixels.to_unit(masks.regrid(grey, cells, window), aligned.white))
    if nose:
        nose.apply(fine, window, aligned.settings.strength)
    coarse = fine
    for _ in range(round(np.log2(aligned.width / window.step / _RELIEF_CELLS))):
        coarse = cv2.pyrDown(coarse)
    around = masks.blur(cv2.dilate(coarse, np.ones((3, 3), np.uint8)), 1.5)
    depth = np.maximum(cv2.resize(around, fine.shape[::-1]) - fine, 0)
    return coarse, depth + _BRIGHTEST * max(aligned.settings.strength, 1)


def _weights(
    aligned: Aligned, transform: Transform, differences: Bands, rough: Plane, tight: Plane
) -> Bands:
    octave = working_width(aligned.width).bit_length() - 1
    gains, weights = band_gains(aligned.settings, differences), Bands()
    tight = cv2.resize(tight, rough.shape[::-1])
    rough, boost = rough * (1 - _TIGHT_TRUST * tight), 1 + _TIGHT_BOOST * tight
    for level in range(1, transform.levels + 1):
        scale = _SCALES[min(level + 8 - octave, len(_SCALES) - 1)]
        bands = [f"{kind}{level}" for kind in ORIENTATIONS]
        # An orthogonal transform doubles a plane's coefficients with each level.
        energy: Any = sum(np.square(differences[band]) for band in bands) / 4**level
        size = energy.shape[::-1]
        trust = crease_weight(energy, cv2.resize(rough, size), scale) * cv2.resize(boost, size)
        weights |= {band: trust * gains[band] for band in bands}
    # At the usual depth the approximation is lighting. With fewer levels it holds folds too.
    share = gains[APPROXIMATION] if transform.levels < octave - 3 else 0
    return weights | {APPROXIMATION: np.full_like(differences[APPROXIMATION], share)}


def crease_weight(energy: Plane, rough: Plane, scale: Scale) -> Plane:
    """The level's gain where its energy stands clear of texture and noise, and 0 where not."""
    signal = np.square(cv2.GaussianBlur(energy, (5, 5), 1.2))
    doubt = np.square(np.square(scale.roughness * rough) + scale.noise**2)
    return scale.gain * signal / (signal + doubt + 1e-20)
