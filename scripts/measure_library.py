"""Does the face mesh see each emotion's action units?

python -m scripts.measure_library LONDON_FOLDER [SHEET_FOLDER]

Prints each unit's least and mean movement over ten people, in per cent of the distance between
the outer eye corners. The mesh is placed afresh on each result.
"""

import sys
from pathlib import Path

import numpy as np

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry.alignment import head_frame
from napari_fet.geometry.panels import portrait_frame
from napari_fet.io.pictures import read_picture
from napari_fet.static.library import EMOTIONS

# From the darkest skin to the lightest. The library was adjusted on twenty other people.
PEOPLE = ["099", "008", "129", "067", "063", "125", "136", "018", "081", "102"]
STRENGTHS = (0.5, 1)
_INNER_BROWS = [scheme.LEFT_BROW_INNER, scheme.RIGHT_BROW_INNER]
_OUTER_BROWS = [scheme.LEFT_BROW_OUTER, scheme.RIGHT_BROW_OUTER]
_NOSTRILS = [scheme.LEFT_NOSTRIL, scheme.RIGHT_NOSTRIL]
_EYES, _DOWN, _ACROSS = scheme.EYE_CORNERS, 0, 1
# Each unit lengthens the way from some points to others, down or across.
SIGNS = {
    "AU1": (_INNER_BROWS, _EYES, _DOWN),
    "AU2": (_OUTER_BROWS, _EYES, _DOWN),
    "AU4": (_EYES, _INNER_BROWS, _DOWN),
    "AU5": (scheme.UPPER_LIDS, scheme.LOWER_LIDS, _DOWN),
    "AU6": (scheme.LOWER_LIDS, scheme.UPPER_LIDS, _DOWN),
    "AU7": (scheme.LOWER_LIDS, scheme.UPPER_LIDS, _DOWN),
    "AU9": (_NOSTRILS, _INNER_BROWS, _DOWN),
    "AU10": (scheme.UPPER_INNER_LIP, _EYES, _DOWN),
    "AU12": (scheme.MOUTH_CORNERS, _EYES, _DOWN),
    "AU15": (scheme.UPPER_LIP_INSIDE, scheme.MOUTH_CORNERS, _DOWN),
    "AU16": (scheme.CHIN, scheme.LOWER_INNER_LIP, _DOWN),
    "AU17": (scheme.LOWER_OUTER_LIP, _EYES, _DOWN),
    "AU20": (*scheme.MOUTH_CORNERS, _ACROSS),
    "AU24": (scheme.LOWER_OUTER_LIP, scheme.UPPER_OUTER_LIP, _DOWN),
    "AU25": (scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP, _DOWN),
    "AU26": (_EYES, scheme.CHIN, _DOWN),
}


def seen(image):
    return fet.detect_faces(image, detector="mesh")[0]


def movements(target, name, strength):
    """The picture of `target` with an emotion, and how far each of its units is seen to move."""
    emotion, units = fet.read_expression(name), EMOTIONS[name]
    image, upright = emotion.apply(target, strength).image, head_frame(target.landmarks).inverse
    rest, after = upright(target.landmarks), upright(seen(image).landmarks)
    before = dict.fromkeys(units, rest)
    if {"AU1", "AU4"} <= units.keys():  # AU1 lifts the brows, and AU4 only holds them back
        without = emotion - units["AU4"] * fet.read_expression("AU4")
        before["AU4"] = upright(seen(without.apply(target, strength).image).landmarks)
    moved = {}
    for unit in units:
        start, end, axis = SIGNS[unit]
        steps = 100 * (after - before[unit])[:, axis] / np.ptp(rest[_EYES, _ACROSS])
        moved[unit] = steps[end].mean() - steps[start].mean()
    return image, moved


def main(london, sheets=None):
    moved = {}
    for person in PEOPLE:
        path = next(Path(london, "neutral_front").glob(f"{person}_*.jpg"))
        target, tiles = seen(read_picture(path).image), {each: [] for each in STRENGTHS}
        for name in EMOTIONS:
            for strength in STRENGTHS:
                image, steps = movements(target, name, strength)
                tiles[strength].append(image[portrait_frame(target).slices])
                for unit, step in steps.items():
                    moved.setdefault((name, unit), {}).setdefault(strength, []).append(step)
        if sheets:
            sheet = np.vstack([np.hstack(row) for row in tiles.values()])
            fet.write_picture(Path(sheets, f"{person}.jpg"), sheet, overwrite=True)
    print(f"{'':15}", *(f"{f'least, mean at {each}':>20}" for each in STRENGTHS))
    for (name, unit), by_strength in moved.items():
        print(
            f"{name:10}{unit:5}",
            *(f"{min(s):13.1f}{np.mean(s):7.1f}" for s in by_strength.values()),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
