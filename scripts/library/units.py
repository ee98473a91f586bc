"""Each action unit, from the ICT model's shapes and the drawn lines, and their mixes."""

from dataclasses import replace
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
from napari_fet.static.motion import Motion
from napari_fet.static.teeth import Teeth
from scripts.library.canvas import GRID, half
from scripts.library.lines import lines_of
from scripts.library.steps import REST, adjusted, with_round_lips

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
    steps = adjusted(head.steps(offsets), unit, sides)
    change = _SHADING.get(unit, 1) * head.shading(offsets) + sum(
        lines_of(unit, side) for side in sides
    )
    if unit == "AU12":
        photographed = london_smile("_2").creases().change * sum(map(half, sides))
        change = 0.4 * change + photographed
    return Action(steps, change, head.nose_flow(offsets, steps))


@cache
def london_smile(sample=""):
    faces = (sample_face(name + sample) for name in ("neutral", "smiling"))
    ((_, gesture),) = fet.extract_expression(*faces).parts
    return gesture


def gesture_of(action, gaze=(0, 0)):
    motion = Motion(
        REST, with_round_lips(REST + action.steps).round(5), np.tile(np.array(gaze, float), (2, 1))
    )
    none = np.zeros(grid_of(COARSE_CELLS).window.shape, np.float32)
    creases = Creases(GRID.cells, _stored(action.change), none, none, _rounded(action.nose, 32))
    return Gesture.of(motion, creases, _teeth(motion))


def happiness(head):
    """London's averaged smile, with the lines that averaging wiped out drawn in again."""
    smile = london_smile()
    creases = smile.creases()
    lines = sum(lines_of("AU6", side) + 0.4 * lines_of("AU12", side) for side in SIDES)
    change = _stored(creases.change + lines)
    creases = Creases(creases.cells, change, creases.roughness, creases.relief, creases.nose)
    cheeks = mixed(head, {"AU6": 0.4, "AU12": 0.25}).steps
    # The photograph's nose and upper lip are high enough already; any more would be a sneer.
    cheeks[scheme.GROUPS["nose"]] = 0
    cheeks[scheme.GROUPS["lips"], 0] -= cheeks[scheme.UPPER_LIP_INSIDE, 0] - 0.004
    cheeks[[scheme.LOWER_INNER_LIP, scheme.LOWER_OUTER_LIP], 0] -= 0.012  # over the lower teeth
    motion = replace(smile.motion, moved=smile.motion.moved + cheeks, gaze=np.zeros((2, 2)))
    return Gesture.of(motion, creases, _teeth(motion))


def _teeth(motion):
    teeth = Teeth.to_draw(motion.moved, light_on(sample_face("neutral")))
    return teeth if teeth.opening > 0.02 else None


def _stored(change):
    return _rounded(change * GRID.skin, _LEVELS)


def _rounded(plane, levels):
    return (np.rint(plane * levels) / levels + 0.0).astype(np.float32)
