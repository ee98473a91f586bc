"""Each action unit, from the ICT model's shapes and the drawn lines, and their mixes."""

from functools import cache
from typing import NamedTuple

import numpy as np

import napari_fet as fet
from napari_fet import scheme
from napari_fet.landmarks.samples import sample_face
from napari_fet.static.detail.extraction import Creases
from napari_fet.static.detail.grid import COARSE_CELLS, grid_of
from napari_fet.static.gesture import Gesture
from napari_fet.static.library import SIDES
from napari_fet.static.lighting import light_on
from napari_fet.static.motion import Motion, eyes, lips
from napari_fet.static.motion.folds import uncrossed
from napari_fet.static.teeth import Teeth
from scripts.library.canvas import GRID, half
from scripts.library.lines import lines_of

REST = lips.without_slit(uncrossed(scheme.template(), scheme.template()))
SHAPES = {
    "AU1": {"browInnerUp": 1.2},
    "AU2": {"browOuterUp": 0.8},
    "AU4": {"browDown": 1},
    "AU5": {"eyeWide": 1.1},
    "AU6": {"cheekSquint": 0.9},
    "AU7": {"eyeSquint": 1},
    "AU9": {"noseSneer": 0.8, "cheekSquint": 0.5, "browDown": 0.4},
    "AU10": {"mouthUpperUp": 0.7},
    "AU12": {"mouthSmile": 0.85},
    "AU14": {"mouthDimple": 1},
    "AU15": {"mouthFrown": 1},
    "AU16": {"mouthLowerDown": 0.9},
    "AU17": {"mouthShrugLower": 0.5, "mouthShrugUpper": 0.4},
    "AU18": {"mouthPucker": 1.2},
    "AU20": {"mouthStretch": 1},
    "AU22": {"mouthFunnel": 0.8},
    "AU24": {"mouthPress": 1},
    "AU25": {"mouthShrugUpper": 0.35, "mouthLowerDown": 0.5, "jawOpen": 0.04},
    "AU26": {"jawOpen": 0.4},
    "AU27": {"jawOpen": 0.8},
    "AU28": {"mouthRollLower": 0.8, "mouthRollUpper": 0.8},
    "AU29": {"jawForward": 1},
    "AU30": {"jawLeft": 0.8},
    "AU34": {"cheekPuff": 1},
    "AU45": {"eyeBlink": 1},
}
"""Each unit at full strength, as weights of the ICT model's shapes."""
_PART_THE_LIPS = ("AU9", "AU10", "AU16", "AU22", "AU25", "AU26", "AU27")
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
    steps = head.steps(offsets)
    if unit not in _PART_THE_LIPS:
        upper, lower = scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP
        steps[upper] = steps[lower] = (steps[upper] + steps[lower]) / 2
    if unit == "AU16":  # the skin slides over the chin, whose outline stays
        steps[scheme.JAW] = 0
    if unit == "AU45":
        for eye in map(SIDES.index, sides):
            steps[eyes.UPPER[eye]] = (REST + steps)[eyes.LOWER[eye]] - REST[eyes.UPPER[eye]]
    change = head.shading(offsets) + sum(lines_of(unit, side) for side in sides)
    if unit == "AU12":
        photographed = london_smile("_2").creases().change * sum(map(half, sides))
        change = 0.5 * change + 0.8 * photographed
    return Action(steps, change, head.nose_flow(offsets, steps))


@cache
def london_smile(sample=""):
    faces = (sample_face(name + sample) for name in ("neutral", "smiling"))
    ((_, gesture),) = fet.extract_expression(*faces).parts
    return gesture


def gesture_of(action, gaze=(0, 0)):
    motion = Motion(REST, (REST + action.steps).round(5), np.tile(np.array(gaze, float), (2, 1)))
    none = np.zeros(grid_of(COARSE_CELLS).window.shape, np.float32)
    creases = Creases(GRID.cells, _stored(action.change), none, none, _rounded(action.nose, 32))
    teeth = Teeth.to_draw(motion.moved, light_on(sample_face("neutral")))
    return Gesture.of(motion, creases, teeth if teeth.opening > 0.02 else None)


def happiness():
    """London's averaged smile, with the lines that averaging wiped out drawn in again."""
    smile = london_smile()
    creases = smile.creases()
    lines = sum(lines_of(unit, side) for unit in ("AU6", "AU12") for side in SIDES)
    change = _stored(creases.change + 0.7 * lines)
    creases = Creases(creases.cells, change, creases.roughness, creases.relief, creases.nose)
    return Gesture.of(smile.motion, creases, smile.teeth())


def _stored(change):
    return _rounded(change * GRID.skin, _LEVELS)


def _rounded(plane, levels):
    return (np.rint(plane * levels) / levels + 0.0).astype(np.float32)
