"""How landmarks look: a colour a group, and marks for corrected, hidden and suspect points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari.layers import Points
from napari.utils.colormaps.standardize_color import transform_color

from napari_fet import scheme
from napari_fet.io.record import FaceRecord, radius
from napari_fet.landmarks.names import GROUP_OF, NAMES

COLOURS = {
    "jaw": "#56b4e9",
    "brow": "#f0e442",
    "nose": "#c9a0ff",
    "eye": "#2fe0b0",
    "lips": "#ffa63d",
}
SUSPECT, CORRECTED, PLAIN, OTHER_FACE = "#ff2020", "#ffffff", "#101010", "#d0d0d0"
ON_SCREEN = (6, 12)
"""The smallest and largest size of a point, in screen pixels."""
DRAWN_SIZES = (2, 14)  # wider, as napari thickens the rim of a point that it has to resize

NUMBERS = {"string": "  {number}", "size": 8, "color": "white", "anchor": "lower_left"}
POINT_COLOURS = transform_color([COLOURS[group] for group in GROUP_OF])
_BORDERS = transform_color([PLAIN, CORRECTED, SUSPECT])
_TURNS = np.pi / 6 * (np.arange(12)[:, None] + [0, 1])
_RING = np.stack([np.sin(_TURNS), np.cos(_TURNS)], axis=2)


def features(records: Sequence[FaceRecord]) -> dict[str, Any]:
    """What napari's status bar and feature table show of each point."""
    return {
        "number": np.tile(np.arange(scheme.COUNT), len(records)),
        "name": np.tile(NAMES, len(records)),
        "group": np.tile(GROUP_OF, len(records)),
        "status": np.array([record.status for record in records], str).ravel(),
        "hidden": np.array([~record.visible for record in records], bool).ravel(),
    }


def marks(records: Sequence[FaceRecord], suspect: Any = False) -> dict[str, Any]:
    """A Points layer's attributes for these faces, of which there is at least one."""
    corrected = np.concatenate([record.placed for record in records])
    visible = np.concatenate([record.visible for record in records])
    kind = np.where(suspect, 2, corrected)
    return {
        "face_color": np.tile(POINT_COLOURS, (len(records), 1)),
        "border_color": _BORDERS[kind],
        "border_width": np.array([0.1, 0.2, 0.35])[kind],
        "symbol": np.where(visible, "disc", "x"),
    }


def restyle(layer: Points, record: FaceRecord, suspect: Any) -> None:
    """Set only what differs, as each setter redraws the layer."""
    table = features([record])
    if not all(np.array_equal(layer.features.get(name), table[name]) for name in table):
        layer.features = table
    for name, values in marks([record], suspect).items():
        now = [str(symbol) for symbol in layer.symbol] if name == "symbol" else getattr(layer, name)
        if not np.array_equal(now, values):
            setattr(layer, name, values)


def iris_radius(points: scheme.Points) -> float:
    """Of the ring that marks an iris; about a pupil's, so that it hides no lid."""
    return radius(points) / 22


def outline_vectors(faces: Sequence[Any], irises: Any, crosses: Any = (), arm: float = 0) -> Any:
    """napari's (start, direction) for the outlines of `faces`, a ring an iris, a cross a spot."""
    lines = [points[scheme.OUTLINE_EDGES] for points in faces]
    lines += [iris + iris_radius(faces[0]) * _RING for iris in irises]
    lines += [spot + arm * np.array([[[-1, 0], [1, 0]], [[0, -1], [0, 1]]]) for spot in crosses]
    ends = np.concatenate([np.empty((0, 2, 2)), *lines])
    return np.stack([ends[:, 0], ends[:, 1] - ends[:, 0]], axis=1)


def outline_colours(count: int, has_face: bool) -> Any:
    """The chosen face's outlines come first, in their groups' colours."""
    colours = np.tile(transform_color(OTHER_FACE), (count, 1))
    if has_face:
        colours[: len(scheme.OUTLINE_EDGES)] = POINT_COLOURS[scheme.OUTLINE_EDGES[:, 0]]
    return colours
