"""Each point's name, group and outline. Left and right are the picture's."""

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme


def _eye(side: str, first: str, last: str) -> list[str]:
    places = (
        f"{first} corner",
        f"upper lid, {first}",
        f"upper lid, {last}",
        f"{last} corner",
        f"lower lid, {last}",
        f"lower lid, {first}",
    )
    return [f"{side} eye, {place}" for place in places]


_BROW = ("outer end", "outer arch", "middle", "inner arch", "inner end")
_FIVE = ("far left", "left", "middle", "right", "far right")
NAMES = (
    *(f"left jaw {step}" for step in range(1, 9)),
    "chin",
    *(f"right jaw {step}" for step in range(8, 0, -1)),
    *(f"left brow, {place}" for place in _BROW),
    *(f"right brow, {place}" for place in _BROW[::-1]),
    *("nose bridge, top", "nose bridge, upper", "nose bridge, lower", "nose tip"),
    *(f"nose base, {place}" for place in _FIVE),
    *_eye("left", "outer", "inner"),
    *_eye("right", "inner", "outer"),
    "left mouth corner",
    *(f"upper lip, {place}" for place in _FIVE),
    "right mouth corner",
    *(f"lower lip, {place}" for place in _FIVE[::-1]),
    "left mouth corner, inside",
    *(f"upper lip, inside {place}" for place in _FIVE[1:4]),
    "right mouth corner, inside",
    *(f"lower lip, inside {place}" for place in _FIVE[3:0:-1]),
)
GROUP_OF = tuple(name for name, numbers in scheme.GROUPS.items() for _ in numbers)
_PARTS = (
    scheme.JAW,
    scheme.LEFT_BROW,
    scheme.RIGHT_BROW,
    scheme.GROUPS["nose"],
    scheme.LEFT_EYE,
    scheme.RIGHT_EYE,
    scheme.GROUPS["lips"],
)
PART_OF = np.repeat(np.arange(len(_PARTS)), list(map(len, _PARTS)))
"""For each point, the number of its part: the jaw, a brow, the nose, an eye or the lips."""


def part_with(number: int) -> NDArray[np.intp]:
    """The points that move as a group with this one."""
    return _PARTS[PART_OF[number]]
