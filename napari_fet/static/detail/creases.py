"""Tell what an expression did to the skin from everything else that differs between two pictures.

Pictures here are log luminances on the template's shape.
"""

import cv2
import numpy as np

from napari_fet.compiled import compiled
from napari_fet.geometry import masks
from napari_fet.geometry.warp import shifted
from napari_fet.pixels import Plane
from napari_fet.static.detail.grid import COARSE_CELLS, Grid, grid_of

_LIGHTING_GRID = (24, 32)
_SLIP = 3 / 256  # how far the two source pictures may be out of register, in face widths
_PLAIN_SKIN = 0.12  # contrast that skin has without any mole or hair
_BRIGHTEST = 0.16  # creases are dark; much brightening is a highlight or a beard drawn thin
# The relief that tells people apart lies between these blurs, in cells of the coarse grid.
_RELIEF = (0.5, 5.5)
_LOCAL = 0.75
_FAINT = 3e-4  # relief with less energy than this is no guide
_UNLIKENESS = 2.0  # above 1, since so local an estimate of the shared part falls short
_MOST_LIKENESS = 0.12
_AROUND = 3.5  # coarse cells; wider than a fold
_DEEPEST = 0.16  # a soft limit on a crease that is in doubt
_STRIDES = (6 / 256, 3 / 256, 1.5 / 256)


def without_lighting(change: Plane, skin: Plane) -> Plane:
    """Take out what varies slowly over the skin, which is a change of lamp or exposure."""
    stride = max(len(change) // 96, 1)
    weight = skin[::stride, ::stride]
    both = cv2.merge([change[::stride, ::stride] * weight, weight])
    both = cv2.resize(both, _LIGHTING_GRID, interpolation=cv2.INTER_AREA)
    total, weight = cv2.split(cv2.GaussianBlur(both, (0, 0), 3))
    return change - cv2.resize(total / (weight + 1e-6), change.shape[::-1])


def beyond_slip(change: Plane, neutral: Plane, grid: Grid) -> Plane:
    """Take out of `change` what a small slip of the neutral picture would explain.

    Moles and hairs never register exactly. Outside the `tight` zone, a cell has only darkened
    if it is darker than anything near it was, and likewise for brightening.
    """
    cells = grid.cells
    near = np.ones((2 * round(_SLIP * cells) + 1,) * 2, np.uint8)
    smooth = cv2.GaussianBlur(neutral, (3, 3), 0) if cells > 128 else neutral
    return _unexplained(
        change, neutral, cv2.erode(smooth, near), cv2.dilate(smooth, near), grid.tight
    )


@compiled()
def _unexplained(
    change: Plane, neutral: Plane, darkest: Plane, lightest: Plane, tight: Plane
) -> Plane:
    out = np.empty_like(change)
    zero, one, margin = np.float32(0), np.float32(1), np.float32(1.5)
    plain, brightest = np.float32(_PLAIN_SKIN), np.float32(_BRIGHTEST)
    for row in range(change.shape[0]):
        for column in range(change.shape[1]):
            at = row, column
            low = margin * min(darkest[at] - neutral[at] + plain, zero)
            high = margin * max(lightest[at] - neutral[at] - plain, zero)
            value = change[at] - (one - tight[at]) * min(max(change[at], low), high)
            excess = max(value, zero) / (brightest + brightest * margin * tight[at])
            out[at] = value / np.sqrt(one + excess * excess)
    return out


def without_shadows(change: Plane, expressive: Plane, grid: Grid, doubt: float) -> Plane:
    """As far as there is `doubt`, keep only what the expressive picture shows by itself.

    A crease is darker there than the skin round it. A shadow that only the neutral picture has
    would arrive as its negative.
    """
    if not doubt:
        return change
    coarse, skin = grid.coarse(expressive), grid_of(COARSE_CELLS).skin + 0.02
    around = masks.blur(coarse * skin, _AROUND) / masks.blur(skin, _AROUND)
    contrast = expressive - grid.fine(around)
    shown = change.clip(np.minimum(contrast, 0), np.maximum(contrast, 0)) * grid.beside_nose
    shown /= np.sqrt(1 + np.square(shown / _DEEPEST))
    return cv2.addWeighted(change, 1 - doubt, shown, doubt, 0)


def along_creases(change: Plane, grid: Grid) -> Plane:
    """Average along the local direction of the lines. Creases are long and stay; spots fade."""
    half, tight, cells = cv2.pyrDown(change), grid.tight, grid.cells
    across, down = cv2.Sobel(half, -1, 1, 0), cv2.Sobel(half, -1, 0, 1)
    # Doubled angles, so that the two sides of a line agree (the structure tensor).
    doubled = (across * across - down * down, 2 * across * down)
    cosines, sines = (
        cv2.resize(masks.blur(each, 3 * cells / 256), change.shape[::-1]) for each in doubled
    )
    step = _line_directions(cosines.ravel(), sines.ravel(), tight.ravel()).reshape(*change.shape, 2)
    for stride in (stride * cells for stride in _STRIDES if stride * cells >= 1):
        offsets = step * np.float32(stride)
        ahead, behind = shifted(change, offsets), shifted(change, np.negative(offsets, out=offsets))
        change = cv2.addWeighted(ahead + behind, 1 / 3, change, 1 / 3, 0)
    return change


@compiled()
def _line_directions(cosines: Plane, sines: Plane, tight: Plane) -> Plane:
    """Unit (x, y) steps across the gradient, interleaved; they are short in the tight zone."""
    out = np.empty(2 * len(tight), np.float32)
    half, one = np.float32(0.5), np.float32(1)
    for index in range(len(tight)):
        cosine, sine = cosines[index], sines[index]
        cosine /= np.sqrt(cosine * cosine + sine * sine) + np.float32(1e-12)
        length = one - np.float32(0.8) * tight[index]
        out[2 * index] = -np.copysign(np.sqrt(abs(half - half * cosine)), sine) * length
        out[2 * index + 1] = np.sqrt(abs(half + half * cosine)) * length
    return out


def roughness(neutral: Plane, grid: Grid) -> Plane:
    """How much dense fine texture, such as beard or freckles, the skin has; on a coarse grid."""
    fine = cv2.absdiff(neutral, masks.blur(neutral, max(1.4 * grid.cells / 256, 1)))
    fine = masks.blur(grid.coarse(fine), 0.5)
    # An opening drops lone edges, such as a nostril's, which are no texture.
    near = np.ones((3, 3), np.uint8)
    return masks.blur(cv2.dilate(cv2.morphologyEx(fine, cv2.MORPH_OPEN, near), near), 1)


def relief(coarse: Plane, skin: Plane) -> Plane:
    """The hollows and highlights of the skin that tell people apart, on the coarse grid."""
    both = cv2.merge([coarse * skin, skin])
    (near, near_skin), (far, far_skin) = (cv2.split(masks.blur(both, sigma)) for sigma in _RELIEF)
    return (near / (near_skin + 1e-4) - far / (far_skin + 1e-4)) * skin


def likeness(change: Plane, apart: Plane) -> Plane:
    """The part of `change` that would make the target's relief more like the source's.

    An expression deepens its owner's own hollows and highlights, and those are identity.
    `apart` is the source's relief less the target's, on the coarse grid.
    """
    small = cv2.resize(change, apart.shape[::-1], interpolation=cv2.INTER_AREA)
    shared, total = cv2.split(masks.blur(cv2.merge([small * apart, apart * apart]), _LOCAL))
    part = (_UNLIKENESS * shared / (total + _FAINT)).clip(0, 2) * apart
    return cv2.resize(_MOST_LIKENESS * np.tanh(part / _MOST_LIKENESS), change.shape[::-1])
