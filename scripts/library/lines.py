"""The fine lines of each action unit, which the ICT model is too coarse to have."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from napari_fet.geometry import masks
from scripts.library.canvas import COLUMNS, MIDLINE, PLACES, ROWS, SIGNS, half


class Line(NamedTuple):
    """A furrow through places given as (row, distance from the midline).

    `depth` is in log luminance. The skin above or outside it overhangs, and shades `fold` of it.
    """

    through: list
    depth: float
    width: float = 0.004
    fold: float = 0.012


_NOSE_TO_MOUTH = [(0.485, 0.105), (0.54, 0.15), (0.62, 0.192), (0.71, 0.218), (0.81, 0.215)]
_ROUND_A_SNEER = [(0.45, 0.085), (0.51, 0.142), (0.59, 0.185), (0.68, 0.212), (0.79, 0.222)]
_CROWS_FEET = [
    Line([(0.285, 0.315), (0.272, 0.36), (0.25, 0.41)], 0.1, 0.003, 0.007),
    Line([(0.3, 0.305), (0.303, 0.36), (0.305, 0.425)], 0.15, 0.003, 0.007),
    Line([(0.318, 0.3), (0.335, 0.355), (0.365, 0.41)], 0.13, 0.003, 0.007),
    Line([(0.338, 0.285), (0.368, 0.33), (0.41, 0.37)], 0.08, 0.003, 0.007),
]
_UNDER_LID = Line([(0.32, 0.125), (0.348, 0.19), (0.352, 0.25), (0.33, 0.315)], 0.13, 0.0035, 0.01)
_LINES = {
    "AU4": [
        Line([(0.075, 0.05), (0.13, 0.041), (0.185, 0.042), (0.245, 0.056)], 0.22, 0.006, 0.022),
        Line([(0.05, 0.115), (0.1, 0.085), (0.15, 0.068)], 0.05, 0.009, 0.022),
    ],
    "AU6": [
        *_CROWS_FEET,
        _UNDER_LID,
        Line([(0.34, 0.115), (0.385, 0.18), (0.4, 0.25), (0.385, 0.32)], 0.06, 0.006, 0.016),
    ],
    "AU7": [_UNDER_LID, _CROWS_FEET[1]._replace(depth=0.07)],
    "AU9": [
        Line([(0.245, -0.04), (0.243, 0.01), (0.255, 0.075)], 0.18),
        Line([(0.28, -0.03), (0.278, 0.015), (0.272, 0.07)], 0.13),
        Line([(0.285, 0.095), (0.315, 0.055), (0.36, 0.02)], 0.16, 0.004, 0.011),
        Line([(0.315, 0.11), (0.35, 0.07), (0.4, 0.035)], 0.17, 0.004, 0.011),
        Line([(0.355, 0.115), (0.39, 0.085), (0.435, 0.055)], 0.09, 0.004, 0.011),
        Line([(0.1, 0.042), (0.17, 0.033), (0.24, 0.045)], 0.12, 0.006, 0.02),
        Line(_ROUND_A_SNEER[:4], 0.16, 0.006, 0.028),
        _UNDER_LID,
    ],
    "AU10": [Line(_ROUND_A_SNEER, 0.22, 0.006, 0.028)],
    "AU12": [Line(_NOSE_TO_MOUTH, 0.1, 0.006, 0.025)],
    "AU14": [Line([(0.69, 0.185), (0.74, 0.205), (0.8, 0.19)], 0.17, 0.006, 0.016)],
    "AU15": [
        Line([(0.725, 0.16), (0.77, 0.192), (0.83, 0.208), (0.9, 0.205)], 0.1, 0.008, 0.024),
        Line(_NOSE_TO_MOUTH[:4], 0.07, 0.008, 0.025),
    ],
    "AU18": [
        Line([(0.62, away * 1.25), (0.655, away * 1.1), (0.7, away)], 0.06, 0.003, 0.006)
        for away in (0.045, 0.08, 0.115)
    ],
    "AU20": [
        Line([(0.66, 0.185), (0.74, 0.215), (0.85, 0.205)], 0.1, 0.007, 0.02),
        Line(_NOSE_TO_MOUTH[:4], 0.07, 0.008, 0.025),
    ],
    "AU24": [Line([(0.715, 0.17), (0.755, 0.188), (0.81, 0.19)], 0.07, 0.006, 0.014)],
}
_CHIN_GROOVE = Line(
    [(0.89, -0.13), (0.85, -0.06), (0.842, 0), (0.85, 0.06), (0.89, 0.13)], 0.13, 0.007, 0.016
)
# Each line's row at the midline, half length and depth.
_FOREHEAD = [(0.065, 0.3, 0.11), (0.015, 0.37, 0.17), (-0.04, 0.35, 0.16), (-0.095, 0.28, 0.1)]


def lines_of(unit, side):
    """The change in log luminance on one side. The two sides differ a little, as a face's do."""
    random = np.random.default_rng([int(unit[2:]), ord(side)])
    if unit in ("AU1", "AU2"):
        inner = masks.smoothstep(np.abs(COLUMNS - MIDLINE), 0.27, 0.08)
        return _forehead() * half(side) * (0.8 * inner if unit == "AU1" else 1 - 0.8 * inner)
    if unit == "AU17":
        return _chin() * half(side)
    return sum((_furrow(line, SIGNS[side], random) for line in _LINES.get(unit, [])), 0 * ROWS)


def _forehead():
    """One set of lines for both brow raisers, so that theirs join up."""
    random, total = np.random.default_rng(12), 0
    for row, reach, depth in _FOREHEAD:
        for share, drop, width in ((1, 0, 0.004), (0.3, 0.024, 0.003)):
            across = np.linspace(-1, 1, 11) * reach * (0.5 + share / 2) + random.normal(0, 0.02)
            arch = 0.3 * across**2 + 0.009 * np.cos(across * 15) + random.normal(0, 0.002, 11)
            line = Line(np.c_[row - drop + arch, across], depth * share, width, 0.014 * share**0.5)
            total += _furrow(line, 1, random)
    return total


def _chin():
    """A groove under the lip, and the pitted skin of a bunched chin."""
    random = np.random.default_rng(17)
    pits = gaussian_filter(random.standard_normal(ROWS.shape), (3.2, 2.4))
    pits = -np.maximum(pits / pits.std() - 0.1, 0)
    zone = np.exp(-((((ROWS - 0.93) / 0.06) ** 2 + ((COLUMNS - MIDLINE) / 0.11) ** 2) ** 2))
    lit = 0.075 * (pits - pits.mean()) + 0.17 * np.gradient(pits, axis=0)
    return _furrow(_CHIN_GROOVE, 1, random) + lit * zone


def _furrow(line, sign, random):
    knots = np.array(line.through) + random.normal(0, 0.0018, (len(line.through), 2))
    knots += random.normal(0, 0.0025, 2)
    along = np.linspace(*random.uniform([-0.1, 0.95], [0.15, 1.08]), 400)
    spline = make_interp_spline(np.linspace(0, 1, len(knots)), knots, k=2)
    path, tangent = spline(along), spline(along, 1)
    length = np.hypot(*tangent.T).mean()

    def wobble(size):
        noise = gaussian_filter(random.standard_normal(len(along)), size / length * len(along))
        return (noise - noise.mean()) / max(noise.std(), 0.1)

    normal = tangent[:, ::-1] * [1, -1] / np.hypot(*tangent.T)[:, None]
    normal *= np.sign(normal.mean(axis=0) @ [-1, 0.8])  # up or outwards
    path += 0.0007 * wobble(0.008)[:, None] * normal
    depth = line.depth * random.uniform(0.85, 1.15) * (1 + 0.2 * wobble(0.02))
    depth *= np.sin(np.pi * np.linspace(0, 1, len(along)) ** 0.85).clip(0) ** 0.9

    places = (PLACES - [0, MIDLINE]) * [1, sign]
    distance, nearest = KDTree(path).query(places, distance_upper_bound=6 * line.fold)
    nearest = np.minimum(nearest, len(path) - 1)
    off = np.copysign(np.minimum(distance, 1), ((places - path[nearest]) * normal[nearest]).sum(1))

    def bump(centre, width):
        return np.exp(-(((off - centre) / width) ** 2))

    overhang = np.where(off > 0, bump(0, 1.2 * line.fold), bump(0, 0.3 * line.fold + line.width))
    ridges = 0.25 * bump(-1.2 * line.fold, line.fold) + 0.12 * bump(2.4 * line.fold, line.fold)
    shade = depth[nearest] * (ridges - 0.55 * bump(0, line.width) - 0.55 * overhang)
    return gaussian_filter(shade.reshape(ROWS.shape), 0.5)
