"""Each action unit, from the ICT model's shapes and the drawn lines, and their mixes."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry.masks import smoothstep
from napari_fet.landmarks.samples import sample_face
from napari_fet.static.detail.extraction import Creases
from napari_fet.static.detail.grid import COARSE_CELLS, grid_of
from napari_fet.static.gesture import Gesture
from napari_fet.static.library import SIDES
from napari_fet.static.lighting import light_on
from napari_fet.static.motion import Motion, eyes, lips
from napari_fet.static.motion.folds import uncrossed
from napari_fet.static.teeth import Teeth
from scripts.library.canvas import GRID, SIGNS, half
from scripts.library.lines import lines_of

REST = lips.without_slit(uncrossed(scheme.template(), scheme.template()))
SHAPES = {
    "AU1": {"browInnerUp": 1.2},
    "AU2": {"browOuterUp": 0.8},
    "AU4": {"browDown": 1},
    "AU5": {"eyeWide": 1.1},
    "AU6": {"cheekSquint": 0.9},
    "AU7": {"eyeSquint": 1},
    "AU9": {"noseSneer": 0.7, "cheekSquint": 0.7, "browDown": 0.5},
    "AU10": {"mouthUpperUp": 0.7},
    "AU12": {"mouthSmile": 1},
    "AU14": {"mouthDimple": 1},
    "AU15": {"mouthFrown": 1},
    "AU16": {"mouthLowerDown": 0.9},
    "AU17": {"mouthShrugLower": 0.5, "mouthShrugUpper": 0.4},
    "AU18": {"mouthPucker": 1.2},
    "AU20": {"mouthStretch": 1},
    "AU22": {"mouthFunnel": 0.8},
    "AU24": {"mouthPress": 1},
    "AU25": {"mouthShrugUpper": 0.35, "mouthLowerDown": 0.5, "jawOpen": 0.04},
    "AU26": {"jawOpen": 0.38, "mouthFunnel": 0.1, "mouthPucker": 0.12},
    "AU27": {"jawOpen": 0.75, "mouthFunnel": 0.15},
    "AU28": {"mouthRollLower": 0.8, "mouthRollUpper": 0.8},
    "AU29": {"jawForward": 1},
    "AU30": {"jawLeft": 0.8},
    "AU34": {"cheekPuff": 1},
    "AU45": {"eyeBlink": 1},
}
"""Each unit at full strength, as weights of the ICT model's shapes."""
# Thousandths of a unit that are added, down and outwards, to points of the left side. The model's
# brows are gentle and its lips keep their thickness, and a warp needs more of both to be read.
_ADDED = {
    "AU1": {"brow": [(7, 0), (12, 0), (12, 0), (5, -2), (-11, -5)]},
    "AU2": {"brow": [(-6, 0), (-6, 0), (-3, 0), (-4, 0), (6, 0)]},
    "AU4": {"brow": [(-6, 0), (-5, 0), (-1, 0), (9, 0), (15, -2)]},
    "AU7": {"upper lid": [(4, 0), (5, 0)]},
    "AU9": {"upper lip": [(0, 0), (5, 0), (5, 0), (4, 0)]},
    "AU10": {"upper lip": [(0, 0), (3, 0), (4, 0), (4, 0)]},
    "AU12": {"upper lip": [(0, 0), (7, 0), (11, 0), (9, 0)], "lower lip": [(-4, 0), (-8, 0), (-8, 0)]},
    "AU20": {"upper lip": [(0, 0), (5, 0), (8, 0), (7, 0)], "lower lip": [(-4, 0), (-6, 0), (-6, 0)]},
    "AU24": {"upper lip": [(8, -6), (6, 0), (8, 0), (7, 0)], "lower lip": [(-4, 0), (-7, 0), (-7, 0)]},
    "AU34": {"jaw": [(0, 0), (0, 2), (0, 10), (0, 24), (2, 32), (6, 24), (4, 8), (0, 0)]},
}  # fmt: skip
_LEFT = {
    "brow": scheme.LEFT_BROW,
    "upper lid": scheme.UPPER_LIDS[:2],
    "upper lip": scheme.OUTER_LIPS[:4],
    "lower lip": scheme.OUTER_LIPS[:8:-1],
    "jaw": scheme.JAW[: scheme.CHIN],
}
# The model's jaw points are on the cheeks, which lag behind the bone: the chin would be a point.
_WITH_THE_CHIN = np.interp(np.abs(scheme.JAW - scheme.CHIN), [0, 1, 2, 3, 4, 6, 8], [1, 1, 0.92, 0.75, 0.5, 0.12, 0])  # fmt: skip
_LIP_MIDDLES = (
    *(scheme.UPPER_INNER_LIP, scheme.UPPER_OUTER_LIP),
    *(scheme.LOWER_INNER_LIP, scheme.LOWER_OUTER_LIP),
)
_ROUNDING = 0.2  # how far the lips' points spread for each step apart, which makes a lens an O
_PART_THE_LIPS = ("AU9", "AU10", "AU16", "AU22", "AU25", "AU26", "AU27")
# The share of the model's shading that is kept where all of it would look like blotches.
_SHADING = {"AU1": 0.35, "AU2": 0.5, "AU9": 0.8, "AU14": 0.6, "AU24": 0.7, "AU28": 0.5}
_LEVELS = 512  # to a unit of log luminance: too fine to see, and the files compress well


class Action(NamedTuple):
    """What adds up when units are mixed."""

    steps: np.ndarray
    change: np.ndarray
    nose: np.ndarray


def mixed(head, weights):
    """Units by name, with or without a side, and their weights."""
    parts = [
        (weight, _action(head, name.rstrip("LR"), name[-1] if name[-1] in SIDES else "LR"))
        for name, weight in weights.items()
    ]
    return Action(*(sum(weight * part[field] for weight, part in parts) for field in range(3)))


@cache
def _action(head, unit, sides):
    offsets = head.offsets(SHAPES[unit], sides)
    steps = _adjusted(head.steps(offsets), unit, sides)
    change = _SHADING.get(unit, 1) * head.shading(offsets) + sum(
        lines_of(unit, side) for side in sides
    )
    if unit == "AU12":
        photographed = london_smile("_2").creases().change * sum(map(half, sides))
        change = 0.4 * change + photographed
    return Action(steps, change, head.nose_flow(offsets, steps))


def _adjusted(steps, unit, sides):
    for part, added in _ADDED.get(unit, {}).items():
        for side in sides:
            points = _LEFT[part] if side == "L" else scheme.MIRRORED[_LEFT[part]]
            share = np.where(points == scheme.MIRRORED[points], 0.5, 1)[:, None]
            steps[points] += share * np.array(added) * [1, SIGNS[side]] / 1000
    if "jawOpen" in SHAPES[unit]:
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


def _with_round_lips(shape):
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
    shape[scheme.OUTER_LIPS[[1, 5, 11, 7]], 1] += 0.25 * np.tile(spread[::2], 2)
    return shape


@cache
def london_smile(sample=""):
    faces = (sample_face(name + sample) for name in ("neutral", "smiling"))
    ((_, gesture),) = fet.extract_expression(*faces).parts
    return gesture


def gesture_of(action, gaze=(0, 0)):
    motion = Motion(
        REST, _with_round_lips(REST + action.steps).round(5), np.tile(np.array(gaze, float), (2, 1))
    )
    none = np.zeros(grid_of(COARSE_CELLS).window.shape, np.float32)
    creases = Creases(GRID.cells, _stored(action.change), none, none, _rounded(action.nose, 32))
    return Gesture.of(motion, creases, _teeth(motion))


def happiness(head):
    """London's averaged smile, with the lines that averaging wiped out drawn in again."""
    smile = london_smile()
    creases = smile.creases()
    lines = sum(lines_of(unit, side) for unit in ("AU6", "AU12") for side in SIDES)
    change = _stored(creases.change + lines)
    creases = Creases(creases.cells, change, creases.roughness, creases.relief, creases.nose)
    cheeks = mixed(head, {"AU6": 0.4, "AU12": 0.25}).steps
    # The photograph's nose and upper lip are high enough already; any more would be a sneer.
    cheeks[scheme.GROUPS["nose"]] = 0
    cheeks[scheme.GROUPS["lips"], 0] -= cheeks[scheme.UPPER_LIP_INSIDE, 0] - 0.004
    motion = replace(smile.motion, moved=smile.motion.moved + cheeks, gaze=np.zeros((2, 2)))
    return Gesture.of(motion, creases, _teeth(motion))


def _teeth(motion):
    teeth = Teeth.to_draw(motion.moved, light_on(sample_face("neutral")))
    return teeth if teeth.opening > 0.02 else None


def _stored(change):
    return _rounded(change * GRID.skin, _LEVELS)


def _rounded(plane, levels):
    return (np.rint(plane * levels) / levels + 0.0).astype(np.float32)
