"""The layers that napari_fet/static/jaws.py draws a mouth from: two rows of teeth and a tongue.

The enamel is that of London's averaged smile. An average blurs the teeth's edges, so those are
drawn, as are the gums and the tongue.
"""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from napari_fet import scheme
from napari_fet.geometry.masks import smoothstep
from napari_fet.landmarks.samples import sample_face
from napari_fet.static.jaws import CELLS

_Y, _X = (np.indices((160, 256)) - np.array([79.5, 127.5])[:, None, None]) / CELLS
# From the midline outwards: where each tooth ends, and where its edge and its neck are, as
# measured on the right of the averaged smile from the middle of its upper lip.
_SEEN_ENDS = np.array([0, 0.066, 0.102, 0.135, 0.154, 0.171, 0.186])
_SEEN_EDGES = np.array([0.055, 0.044, 0.035, 0.024, 0.015, 0.008])
_SEEN_NECKS = np.array([0.008, 0.004, 0.001, -0.002, -0.004, -0.005])
# As drawn: each tooth's end, its edge, its height, and how round its corners are.
_UPPER = [
    (0.058, 0.028, 0.072, 0.005),
    (0.096, 0.021, 0.062, 0.007),
    (0.128, 0.021, 0.066, 0.012),
    (0.15, 0.013, 0.054, 0.012),
    (0.168, 0.007, 0.045, 0.013),
    (0.184, 0.002, 0.04, 0.01),
]
_LOWER = [
    (0.034, -0.006, 0.056, 0.004),
    (0.069, -0.005, 0.056, 0.005),
    (0.102, 0.0, 0.06, 0.012),
    (0.128, 0.004, 0.05, 0.012),
    (0.149, 0.012, 0.046, 0.011),
    (0.167, 0.02, 0.04, 0.01),
]
_IN_THE_MOUTH = np.array([1.07, 1.04, 1.02])  # before the lips shade them, and warmed by the lips
_GUM, _TONGUE = np.array([0.6, 0.38, 0.37]), np.array([0.52, 0.29, 0.29])


def layers():
    random = np.random.default_rng(3)
    drawn = {"upper": _arch(_UPPER, 1, random), "lower": _arch(_LOWER, -1, random)}
    drawn["tongue"] = _tongue(random)
    return {name: np.rint(255 * each.clip(0, 1)).astype(np.uint8) for name, each in drawn.items()}


def _arch(teeth, way, random):
    """Teeth that point down if `way` is 1, and up if it is -1."""
    y, (ends, edges, heights, _) = way * _Y, np.array(teeth).T
    gum = smoothstep(y - np.interp(np.abs(_X), ends, edges - 0.42 * heights), 0.004, -0.004)
    gum *= smoothstep(np.abs(_X), ends[-1] + 0.01, ends[-1] - 0.01)
    layer = _layer(_GUM * (1 - 0.6 * (_X / ends[-1]) ** 2)[..., None].clip(0), gum)
    for number in reversed(range(len(teeth))):
        end, edge, height, corner = teeth[number]
        start = ends[number - 1] if number else 0
        for sign in (-1, 1):
            across = (sign * _X - (start + end) / 2) / ((end - start) / 2 + 0.0009)
            tip = edge + random.normal(0, 0.0009) + random.normal(0, 0.0007) * across
            sideways = np.minimum(np.abs(across), 1.2)
            bottom = tip - corner * sideways ** (2 if corner > 0.011 else 5)
            top = edge - height * (1 - 0.4 * sideways**2.5)
            alpha = smoothstep(bottom - y, -0.002, 0.003) * smoothstep(y - top, -0.004, 0.006)
            alpha *= smoothstep((1 - np.abs(across)) * (end - start) / 2, -0.002, 0.0015)
            enamel = _enamel(number, across, (y - edge + height) / height)
            rounded = 1 - 0.08 * sideways**6 - 0.06 * smoothstep(bottom - y, 0.008, 0)
            tooth = _layer(enamel * rounded[..., None], alpha)
            layer = layer * (1 - tooth[..., 3:]) + tooth
    return cv2.GaussianBlur(layer, (0, 0), 0.6)


def _enamel(number, across, down):
    """One tooth of the averaged smile: `across` it from -1 to 1, and `down` it from 0 to 1."""
    smile = sample_face("smiling")
    scale = np.ptp(smile.landmarks[scheme.EYE_CORNERS, 1])
    scale /= np.ptp(scheme.template()[scheme.EYE_CORNERS, 1])
    x = np.interp(across, [-1.25, 1.25], _SEEN_ENDS[number : number + 2])
    y = np.interp(down, [0, 1], [_SEEN_NECKS[number], _SEEN_EDGES[number]])
    row, column = smile.landmarks[scheme.UPPER_LIP_INSIDE]
    where = np.float32(column + scale * x), np.float32(row + scale * y)
    return cv2.remap(smile.image, *where, cv2.INTER_CUBIC) / 255 * _IN_THE_MOUTH


def _tongue(random):
    """A mound with a groove down its middle, which fades into the throat."""
    reach = np.hypot((_X - 0.003) / 0.125, np.minimum(_Y - 0.02, 0) / 0.075)
    groove = np.exp(-(((_X - 0.003) / 0.016) ** 2)) * smoothstep(_Y, 0.01, -0.04)
    grain, patches = (gaussian_filter(random.standard_normal(_X.shape), s) for s in (0.9, 4))
    light = (1 - 0.5 * reach**3).clip(0) * (1 - 0.16 * groove) * (1 + 0.09 * grain + 0.3 * patches)
    wet = np.exp(-(((np.abs(_X - 0.006) - 0.035) / 0.022) ** 2) - ((_Y + 0.016) / 0.01) ** 2)
    colour = _TONGUE * light[..., None] + (0.07 * wet * (1 + 2 * grain))[..., None]
    return _layer(colour, smoothstep(reach + 0.06 * groove, 1.05, 0.75))


def _layer(colour, alpha):
    return np.dstack([colour * alpha[..., None], alpha])
