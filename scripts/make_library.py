"""Synthesize the library of expressions: python -m scripts.make_library ICT_FACE.npz

It is made from the ICT face model and the averaged London samples alone. The samples of the
emotions are then made from it.
"""

import sys

import numpy as np

import napari_fet as fet
from napari_fet.landmarks import samples
from napari_fet.static import jaws, library
from napari_fet.static.expression import Expression
from scripts.library.head import Head
from scripts.library.jaws import layers
from scripts.library.units import Action, gesture_of, happiness, mixed

# The step of the irises, down and across in eye widths, and what the lids and brows do with it.
GAZES = {
    "look_left": ((0, -0.22), {}),
    "look_right": ((0, 0.22), {}),
    "look_up": ((-0.13, 0), {"eyeLookUp": 0.7}),
    "look_down": ((0.16, 0), {"eyeLookDown": 0.85}),
}
WINK = {"AU45": 1, "AU6": 0.8, "AU12": 0.35, "AU4": 0.3}


def gestures(head):
    yield "happiness", happiness(head)
    mixes = {name: units for name, units in library.EMOTIONS.items() if name != "happiness"}
    mixes |= {name: {name: 1} for name in library.NAMES if name.startswith("AU")}
    for name, side in zip(("wink_left", "wink_right"), library.SIDES, strict=True):
        mixes[name] = {unit + side: weight for unit, weight in WINK.items()}
    for name, units in mixes.items():
        yield name, gesture_of(mixed(head, units))
    for name, (gaze, shapes) in GAZES.items():
        offsets = head.offsets(shapes)
        steps = head.steps(offsets)
        action = Action(steps, head.shading(offsets), head.nose_flow(offsets, steps))
        yield name, gesture_of(action, gaze)


def main(ict):
    np.savez_compressed(jaws.FILE, **layers())
    for name, gesture in gestures(Head(ict)):
        Expression.of(gesture).save(library.file_of(name), overwrite=True)
    for name in samples.EMOTIONS.keys() - {"happiness"}:
        posed = fet.read_expression(name).apply(samples.sample_face("neutral"))
        fet.write_picture(samples.FOLDER / f"{name}.jpg", posed.image, overwrite=True)
        fet.write_landmarks(samples.FOLDER / f"{name}.pts", posed.landmarks, overwrite=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
