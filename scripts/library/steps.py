"""From the ICT model's steps to those that a warp of 68 points needs."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from napari_fet import scheme
from napari_fet.geometry.masks import smoothstep
from napari_fet.static.library import SIDES
from napari_fet.static.motion import eyes, lips
from napari_fet.static.motion.folds import uncrossed
from scripts.library.canvas import SIGNS

REST = lips.without_slit(uncrossed(scheme.template(), scheme.template()))
# Thousandths of a unit that are added, down and outwards, to points of the left side. The model's
# brows are gentle and its lips keep their thickness, and a warp needs more of both to be read.
_ADDED = {
    "AU1": {"brow": [(7, 0), (12, 0), (12, 0), (5, -2), (-11, -4)]},
    "AU2": {"brow": [(-6, 0), (-6, 0), (-3, 0), (-4, 0), (6, 0)]},
    "AU4": {"brow": [(-6, 0), (-5, 0), (-1, 0), (9, 0), (15, -2)]},
    "AU7": {"upper lid": [(4, 0), (5, 0)]},
    "AU9": {"upper lip": [(0, 3), (6, -3), (5, 0), (4, 0)]},
    "AU10": {"upper lip": [(0, 0), (3, 0), (4, 0), (4, 0)]},
    "AU12": {
        "upper lip": [(0, 0), (7, 0), (11, 0), (9, 0)],
        "lower lip": [(-4, 0), (-8, 0), (-8, 0)],
    },
    "AU20": {
        "upper lip": [(0, 0), (5, 0), (8, 0), (7, 0)],
        "lower lip": [(-4, 0), (-6, 0), (-6, 0)],
    },
    "AU24": {
        "upper lip": [(8, -6), (6, 0), (8, 0), (7, 0)],
        "lower lip": [(-4, 0), (-7, 0), (-7, 0)],
    },
    "AU34": {"jaw": [(0, 0), (0, 2), (0, 10), (0, 24), (2, 32), (6, 24), (4, 8), (0, 0)]},
}
_LEFT = {
    "brow": scheme.LEFT_BROW,
    "upper lid": scheme.UPPER_LIDS[:2],
    "upper lip": scheme.OUTER_LIPS[:4],
    "lower lip": scheme.OUTER_LIPS[:8:-1],
    "jaw": scheme.JAW[: scheme.CHIN],
}
# The model's jaw points are on the cheeks, which lag behind the bone: the chin would be a point.
_WITH_THE_CHIN = np.interp(
    np.abs(scheme.JAW - scheme.CHIN), [0, 1, 2, 3, 4, 6, 8], [1, 1, 0.92, 0.75, 0.5, 0.12, 0]
)
_LIP_MIDDLES = (
    *(scheme.UPPER_INNER_LIP, scheme.UPPER_OUTER_LIP),
    *(scheme.LOWER_INNER_LIP, scheme.LOWER_OUTER_LIP),
)
_BESIDE_CORNERS = scheme.OUTER_LIPS[[[1, 5], [-1, 7]]]  # on the upper lip, and on the lower
_ROUNDING = 0.2  # how far the lips' points spread for each step apart, which makes a lens an O
_DROP_THE_JAW = ("AU25", "AU26", "AU27")
_PART_THE_LIPS = ("AU9", "AU10", "AU16", "AU22", *_DROP_THE_JAW)


def adjusted(steps, unit, sides):
    for part, added in _ADDED.get(unit, {}).items():
        for side in sides:
            points = _LEFT[part] if side == "L" else scheme.MIRRORED[_LEFT[part]]
            share = np.where(points == scheme.MIRRORED[points], 0.5, 1)[:, None]
            steps[points] += share * np.array(added) * [1, SIGNS[side]] / 1000
    if unit in _DROP_THE_JAW:
        steps[scheme.JAW, 0] = steps[scheme.CHIN, 0] * _WITH_THE_CHIN
    steps[scheme.JAW] = gaussian_filter1d(steps[scheme.JAW], 0.9, axis=0)  # or the outline kinks
    if unit not in _PART_THE_LIPS:
        upper, lower = scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP
        steps[upper] = steps[lower] = (steps[upper] + steps[lower]) / 2
    if unit == "AU16":  # the skin slides over the chin, whose outline stays
        steps[scheme.JAW] = 0
    if unit == "AU45":
        for eye in map(SIDES.index, sides):
            steps[eyes.UPPER[eye]] = (REST + steps)[eyes.LOWER[eye]] - REST[eyes.UPPER[eye]]
    return steps


def with_round_lips(shape):
    """Three points a lip, close to the middle, would draw an open mouth as a lens."""
    shape = shape.copy()
    gap = shape[scheme.LOWER_LIP_INSIDE, 0] - shape[scheme.UPPER_LIP_INSIDE, 0]
    spread = 0.035 * np.tanh(_ROUNDING * max(gap, 0) / 0.035) * np.array([-1, 0, 1])
    for lip, share in zip(_LIP_MIDDLES, (1, 0.25, 0.8, 0.6), strict=True):
        shape[lip, 1] += share * spread
    for loop in (scheme.INNER_LIPS, scheme.OUTER_LIPS):
        upper, lower = np.split(np.r_[loop, loop[0]], [len(loop) // 2])
        corners = shape[[upper[0], lower[0]]]
        (level, middle), reach = corners.mean(axis=0), np.ptp(corners[:, 1]) / 2
        lips = [upper[1:], lower[1:-1]] if loop is scheme.INNER_LIPS else [lower[1:-1]]
        for lip in lips:  # the upper lip keeps its bow
            height = np.sqrt(1 - ((shape[lip, 1] - middle) / reach) ** 2)
            on_ellipse = level + height * (shape[lip[len(lip) // 2], 0] - level)
            shape[lip, 0] += smoothstep(gap, 0.03, 0.12) * (on_ellipse - shape[lip, 0])
    shape[_BESIDE_CORNERS, 1] += np.outer([-0.15, 0.25], spread[::2])
    return shape
