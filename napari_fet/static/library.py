"""The expressions that ship with the package. `scripts/make_library.py` synthesizes them.

Left and right are the picture's.
"""

from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeGuard

from napari_fet.errors import InputError
from napari_fet.static.expression_file import FORMAT, read_gestures
from napari_fet.static.gesture import Gesture
from napari_fet.static.rest import at_rest

FOLDER = Path(__file__).parent.parent / "data" / "library"
SIDES = ("L", "R")
NEUTRAL = "neutral"
"""It has no file: it only takes a target's own expression off."""


class ActionUnit(NamedTuple):
    """One that `has_sides` also comes with each of `SIDES` after its name, as in `AU12L`."""

    description: str
    has_sides: bool


ACTION_UNITS = {
    "AU1": ActionUnit("inner brow raiser", True),
    "AU2": ActionUnit("outer brow raiser", True),
    "AU4": ActionUnit("brow lowerer", True),
    "AU5": ActionUnit("upper lid raiser", True),
    "AU6": ActionUnit("cheek raiser", True),
    "AU7": ActionUnit("lid tightener", True),
    "AU9": ActionUnit("nose wrinkler", True),
    "AU10": ActionUnit("upper lip raiser", True),
    "AU12": ActionUnit("lip corner puller", True),
    "AU14": ActionUnit("dimpler", True),
    "AU15": ActionUnit("lip corner depressor", True),
    "AU16": ActionUnit("lower lip depressor", True),
    "AU17": ActionUnit("chin raiser", False),
    "AU18": ActionUnit("lip pucker", False),
    "AU20": ActionUnit("lip stretcher", True),
    "AU22": ActionUnit("lip funneler", False),
    "AU24": ActionUnit("lip pressor", True),
    "AU25": ActionUnit("lips part", False),
    "AU26": ActionUnit("jaw drop", False),
    "AU27": ActionUnit("mouth stretch", False),
    "AU28": ActionUnit("lip suck", False),
    "AU29": ActionUnit("jaw thrust", False),
    "AU30": ActionUnit("jaw to the right", False),
    "AU34": ActionUnit("cheek puff", True),
    "AU45": ActionUnit("blink", True),
}
EMOTIONS: dict[str, dict[str, float]] = {
    "happiness": {"AU6": 1, "AU12": 1, "AU25": 1},
    "surprise": {"AU1": 0.8, "AU2": 1, "AU5": 0.8, "AU25": 0.3, "AU26": 1.3},
    "anger": {"AU4": 1.35, "AU7": 0.8, "AU17": 0.5, "AU24": 1},
    "sadness": {"AU1": 1.35, "AU4": 0.65, "AU15": 1.15, "AU17": 0.8},
    "disgust": {"AU9": 1, "AU10": 0.4, "AU15": 0.7, "AU16": 0.45},
    "fear": {
        "AU1": 1.4,
        "AU2": 0.8,
        "AU4": 0.8,
        "AU5": 1.15,
        "AU20": 0.9,
        "AU25": 0.6,
        "AU26": 0.6,
    },
}
"""Each emotion's action units, with their weights. Happiness is photographed, not mixed."""
GAZES = ("look_left", "look_right", "look_up", "look_down")

_SAME_AS = {"blink": "AU45", "wink": "wink_left"}
NAMES = (
    *EMOTIONS,
    *("blink", "wink", "wink_left", "wink_right"),
    *GAZES,
    *(
        name + side
        for name, unit in ACTION_UNITS.items()
        for side in (("", *SIDES) if unit.has_sides else ("",))
    ),
)
_BY_LOWER_CASE = {name.lower(): name for name in (NEUTRAL, *NAMES)}


def is_name(text: object) -> TypeGuard[str]:
    """Plain text with no suffix and no folder means the library, whatever files there are."""
    return isinstance(text, str) and not set(text) & set("./\\")


def gestures_named(name: str) -> tuple[tuple[float, Gesture], ...]:
    """The parts of `neutral` or one of `NAMES`, in any case. Each is read once."""
    if name.strip().lower() == NEUTRAL:
        return ((1.0, at_rest()),)
    if known := _BY_LOWER_CASE.get(name.strip().lower()):
        return _read(file_of(known))
    nearest = [_BY_LOWER_CASE[each] for each in get_close_matches(name.lower(), _BY_LOWER_CASE)]
    hint = f"Did you mean {' or '.join(nearest)}?" if nearest else f"Try {', '.join(EMOTIONS)}."
    raise InputError(
        f"the library has no expression {name!r}. {hint} A file's name ends with {FORMAT.suffix}."
    )


def file_of(name: str) -> Path:
    return FOLDER / f"{_SAME_AS.get(name, name)}{FORMAT.suffix}"


_read = cache(read_gestures)
