"""A turned source: its near side stands in for the side that the camera hardly saw."""

from collections.abc import Callable

import numpy as np

from napari_fet import scheme
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.alignment import head_frame, mirrored
from napari_fet.geometry.warp import Triangles
from napari_fet.pixels import Image, to_depth
from napari_fet.scheme import Points
from napari_fet.static.motion.pose import APART, facing

_FAR_SIDE_LOST = (0.25, 0.45)
_MIDLINE = [
    *(*scheme.NOSE_BRIDGE, scheme.UNDER_NOSE, scheme.UPPER_LIP_TOP, scheme.UPPER_LIP_INSIDE),
    *(scheme.LOWER_LIP_INSIDE, scheme.LOWER_LIP_BOTTOM, scheme.CHIN),
]
_FOREHEAD_BULGE = 0.4 * np.sin(np.linspace(0, np.pi, len(mesh.FOREHEAD)))


def far_side_lost(source: Points, target: Points) -> float:
    """From 0 to 1: how far the target shows a side of the face that the source does not."""
    turn = facing(source)[1]
    if abs(turn) <= _FAR_SIDE_LOST[0]:
        return 0.0
    further = (turn - facing(target)[1]) * np.sign(turn)
    return float(masks.smoothstep(abs(turn), *_FAR_SIDE_LOST) * masks.smoothstep(further, *APART))


def _with_forehead_forward(vertices: Points, turn: float) -> Points:
    """The mesh hangs the forehead between the temples, but it stands well in front of them."""
    moved = vertices.copy()
    moved[mesh.FOREHEAD] += head_frame(vertices).vectors(np.outer(_FOREHEAD_BULGE, [0, turn]))
    return moved


def seen_triangles(points: Points, triangles: Triangles) -> Triangles:
    """Those that face the camera at `points`, in the order to paint them: the nearest last."""
    turn = facing(points)[1]
    nearness = np.full(len(points), -9.0)
    nearness[: scheme.COUNT] = scheme.template_depth() - 2 * turn * (scheme.template()[:, 1] - 0.5)
    nearness[scheme.COUNT : mesh.PINS[0]] = 0
    seen = triangles[mesh.signed_areas(points, triangles) > 0]
    return seen[np.argsort(nearness[seen].sum(axis=1), kind="stable")]


def from_near_side(
    warped: Callable[[Points], Image], vertices: Points, target: Points, cells: Points
) -> Image:
    """A source's warp, with its far side mirrored in where the target would show more of it.

    `warped` warps the source from the vertices it is given. `vertices` are the source's own,
    `target` is the target's landmarks, and `cells` is the result's vertices on the warp's grid.
    """
    landmarks = vertices[: scheme.COUNT]
    if not (share := far_side_lost(landmarks, target)):
        return warped(vertices)
    turn, target_turn = facing(landmarks)[1], facing(target)[1]
    own = _with_forehead_forward(vertices, share * (turn - target_turn))
    twin = _with_forehead_forward(mesh.vertices(mirrored(landmarks)), -share * (turn + target_turn))
    twin *= [1, -1]
    near, mirror = warped(own), warped(twin)

    midline = np.r_[cells[mesh.FOREHEAD].mean(axis=0, keepdims=True), cells[_MIDLINE]]
    along = midline[-1] - midline[0]
    across = (cells[scheme.RIGHT_TEMPLE] - cells[scheme.LEFT_TEMPLE]) * np.sign(turn)
    top, bottom = midline[0] - along, midline[-1] + along
    outline = np.r_[[top], midline, [bottom, bottom + 2 * across, top + 2 * across]]
    far = share * masks.draw(near.shape[:2], [outline], feather=0.02 * np.hypot(*across))
    far = far[..., None] if near.ndim == 3 else far
    return to_depth(near * (1 - far) + mirror * far, near.dtype)
