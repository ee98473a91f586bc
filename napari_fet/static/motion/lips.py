"""What the mouth does, fitted to another mouth's width and to the thickness of its lips."""

import numpy as np

from napari_fet import scheme
from napari_fet.geometry.masks import smoothstep
from napari_fet.scheme import Points

_LIPS = scheme.GROUPS["lips"]
_THICKEST = 0.35  # a pout thickens a lip by this share; more is a tongue or a misplaced landmark
_ALWAYS_THICKENS = 0.018  # face widths, so that lips drawn thin by a smile can come back


def opening(landmarks: Points) -> float:
    """The gap between the lips, as a share of the mouth's width."""
    across = landmarks[scheme.RIGHT_MOUTH_CORNER] - landmarks[scheme.LEFT_MOUTH_CORNER]
    gap = (landmarks[scheme.LOWER_INNER_LIP] - landmarks[scheme.UPPER_INNER_LIP]).sum(axis=0) / 3
    return float((gap[0] * across[1] - gap[1] * across[0]) / max(across @ across, 1e-9))


def mouth_width(landmarks: Points) -> float:
    """Of an upright face."""
    return float(landmarks[scheme.RIGHT_MOUTH_CORNER, 1] - landmarks[scheme.LEFT_MOUTH_CORNER, 1])


def without_slit(landmarks: Points) -> Points:
    """Shut lips that the detector left a hair apart, which would smear the target's lip line."""
    gaps = landmarks[scheme.LOWER_INNER_LIP] - landmarks[scheme.UPPER_INNER_LIP]
    slit = 1 - smoothstep(opening(landmarks), 0.02, 0.06)
    landmarks = landmarks.copy()
    landmarks[scheme.UPPER_INNER_LIP] += slit * gaps / 2
    landmarks[scheme.LOWER_INNER_LIP] -= slit * gaps / 2
    return landmarks


def fit_lips(steps: Points, rest: Points, own: Points) -> None:
    """The mouth widens in proportion to its width, and each lip thins by a share of itself."""
    centre = steps[_LIPS].sum(axis=0) / len(_LIPS)
    scale = _ratio(mouth_width(own), mouth_width(rest), 0.75, 1.33)
    steps[_LIPS] = centre + (steps[_LIPS] - centre) * [1, scale]
    for outer, inner in (
        (scheme.UPPER_OUTER_LIP, scheme.UPPER_INNER_LIP),
        (scheme.LOWER_OUTER_LIP, scheme.LOWER_INNER_LIP),
    ):
        lip, source_lip, change = (
            shape[outer, 0] - shape[inner, 0] for shape in (own, rest, steps)
        )
        change *= _ratio(abs(lip.sum()), abs(source_lip.sum()), 0.3, 2)
        most = np.copysign(np.maximum(_THICKEST * np.abs(lip), _ALWAYS_THICKENS), lip)
        change = np.where(change * lip > most * lip, most, change)
        steps[outer, 0] = steps[inner, 0] + change


def _ratio(own: float, source: float, low: float, high: float) -> float:
    return min(max(own / max(source, 1e-3), low), high)
