"""Put an expression's creases on a target, band by band, where they stand clear of noise."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from napari_fet import pixels
from napari_fet.geometry import masks
from napari_fet.geometry.warp import shrink
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.static.aligned import Aligned
from napari_fet.static.bands import APPROXIMATION, ORIENTATIONS, Bands, Transform
from napari_fet.static.blend import band_gains, chosen_transform
from napari_fet.static.detail import cover, creases, nose
from napari_fet.static.detail.grid import COARSE_CELLS, grid_of, logarithm, working_width
from napari_fet.static.shading import Shading


class Scale(NamedTuple):
    """How one level is weighed: its gain, the share of roughness that shows in it, its noise."""

    gain: float
    roughness: float
    noise: float


# By the width of a level's cells: 1/256 of the face, 1/128, and so on to a quarter.
_SCALES = (
    Scale(0.6, 0.75, 0.004),
    Scale(1.1, 0.72, 0.0035),
    Scale(1.25, 1.0, 0.0035),
    Scale(1.25, 0.9, 0.003),
    Scale(1.25, 0.3, 0),
    Scale(1.25, 0.1, 0),
    Scale(0.6, 0, 0),
)
# In the tight zone, roughness is mostly nostrils and lashes, and smoothing has cost more depth.
_TIGHT_TRUST, _TIGHT_BOOST = 0.7, 0.52
# Light that scatters in a crease comes out red, so red darkens least.
_SKIN_TINT = (0.88, 1.04, 1.1)
_HEADROOM = 0.4
_BRIGHTEST = 0.12  # over the skin around; beyond it, the pale fringe of a shadow shows as a ring


def detail_blend(aligned: Aligned, face: Image) -> Shading:
    """Work out the shading on a grid tied to the face's size; `face` is the warped target."""
    cells, skip = working_width(aligned.width), aligned.settings.skip
    window = aligned.face_window.resampled(aligned.width / cells)
    target, coarse = _target_light(aligned, window, face)
    rows, columns = coarse.shape
    coarse_window = Window(window.top, window.left, rows, columns, aligned.width / COARSE_CELLS)
    mask = aligned.skin(window)
    if "skin" not in skip:
        hair = cover.hair(coarse, coarse_window.local(aligned.points))
        mask *= masks.regrid(1 - hair, coarse_window, window)
    coarse_mask = cv2.resize(mask, coarse.shape[::-1], interpolation=cv2.INTER_AREA)
    own_relief = creases.relief(coarse, coarse_mask)

    carried, likeness = np.zeros((2, *window.shape), np.float32)
    rough = tight = np.zeros_like(coarse)
    for share, gesture in aligned.gestures:
        source = gesture.creases(skip)
        change = aligned.on_result(source.change, source.cells, window)
        planes = cv2.merge([source.relief, source.roughness, grid_of(COARSE_CELLS).tight])
        relief, roughness, tight = cv2.split(aligned.on_result(planes, COARSE_CELLS, coarse_window))
        carried += np.float32(share) * change
        rough = np.maximum(rough, np.float32(abs(share)) * roughness)
        if "likeness" not in skip and source.relief.any():
            apart = relief * coarse_mask - own_relief
            likeness += np.float32(share) * creases.likeness(change, apart)

    transform = chosen_transform(aligned.settings, "sym4", cells.bit_length() - 4)
    change = carried - likeness
    differences = transform.decompose(change)
    is_limited = "highlights" not in skip
    return Shading(
        aligned,
        window,
        transform,
        differences,
        _weights(aligned, transform, differences, rough, tight),
        aligned.shaded(mask, window),
        target,
        change,
        _SKIN_TINT,
        _HEADROOM if is_limited else 0,
        _ceiling(aligned, target, coarse) if is_limited else None,
    )


def bend_nose(aligned: Aligned, where: Plane) -> None:
    """Add the nose's own motion to the warp's coordinate map over `aligned.window`, in place."""
    skip, strength = aligned.settings.skip, aligned.nose_strength
    flow: Any = sum(
        np.float32(strength * share) * each.creases(skip).nose for share, each in aligned.gestures
    )
    if flow.any():
        limited = flow.clip(-1.5 * nose.REACH, 1.5 * nose.REACH).astype(np.float32, copy=False)
        nose.move_nose(where, limited, aligned.window.local(aligned.points), cv2.INTER_LINEAR)


def _target_light(aligned: Aligned, window: Window, face: Image) -> tuple[Plane, Plane]:
    """The warped target's log luminance over `window`, and the same on the coarse grid."""
    grey, cells = shrink(
        pixels.to_grey(face), aligned.face_window, 2 ** int(np.log2(max(window.step, 1)))
    )
    coarse = fine = logarithm(pixels.to_unit(masks.regrid(grey, cells, window), aligned.white))
    for _ in range(round(np.log2(aligned.width / window.step / COARSE_CELLS))):
        coarse = cv2.pyrDown(coarse)
    return fine, coarse


def _ceiling(aligned: Aligned, target: Plane, coarse: Plane) -> Plane:
    """How far each cell may brighten: to the level of the skin round it, and a little beyond."""
    around = masks.blur(cv2.dilate(coarse, np.ones((3, 3), np.uint8)), 1.5)
    depth = np.maximum(cv2.resize(around, target.shape[::-1]) - target, 0)
    return depth + np.float32(_BRIGHTEST * max(aligned.shading_strength, 1))


def _weights(
    aligned: Aligned, transform: Transform, differences: Bands, rough: Plane, tight: Plane
) -> Bands:
    octave = working_width(aligned.width).bit_length() - 1
    gains, weights = band_gains(aligned, differences), Bands()
    rough, boost = rough * (1 - _TIGHT_TRUST * tight), 1 + _TIGHT_BOOST * tight
    for level in range(1, transform.levels + 1):
        scale = _SCALES[min(level + 8 - octave, len(_SCALES) - 1)]
        if "noise" in aligned.settings.skip:
            scale = scale._replace(roughness=0, noise=0)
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
