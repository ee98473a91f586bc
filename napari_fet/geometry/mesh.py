"""The face's mesh: the landmarks, a forehead, and a ring of pins that holds the background."""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.geometry.alignment import Similarity, head_frame, remembered
from napari_fet.geometry.warp import Triangles
from napari_fet.scheme import Points

# Lengths are in the template's units, in which a face is about 1 wide.
_FOREHEAD_ACROSS = np.array([0.02, 0.13, 0.31, 0.5, 0.69, 0.87, 0.98])
_FOREHEAD_HEIGHT = np.array([0.24, 0.43, 0.51, 0.53, 0.51, 0.43, 0.24])
_LASH_HEIGHT = 0.018
_BROW_OVER_LID = np.array([19, 20, 23, 24])
_BROW_THICKNESS = 0.05
_EYE_UNDER_BROW = np.array([36, 37, 38, 39, 42, 43, 44, 45])

_PIN_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_PIN_NORMALS = np.c_[np.cos(_PIN_ANGLES), np.sin(_PIN_ANGLES)]
# Widest under the chin, which has the furthest to go.
_PIN_MARGINS = 0.16 + 0.11 * np.cos(_PIN_ANGLES)
_PIN_SIDES = (np.arange(len(_PIN_ANGLES))[:, None] + [0, 1]) % len(_PIN_ANGLES)
_PIN_CORNERS = np.linalg.inv(_PIN_NORMALS[_PIN_SIDES])

FOREHEAD = scheme.COUNT + np.arange(len(_FOREHEAD_ACROSS))
LASHES = FOREHEAD[-1] + 1 + np.arange(len(scheme.UPPER_LIDS))
THICK_BROWS = np.arange(18, 26)
UNDER_BROWS = LASHES[-1] + 1 + np.arange(len(THICK_BROWS))
"""Vertices under the landmarks `THICK_BROWS`, so that a brow moves whole and the lid stretches."""
PINS = UNDER_BROWS[-1] + 1 + np.arange(len(_PIN_ANGLES))
OUTLINE = np.r_[scheme.JAW, FOREHEAD[::-1]]
"""The vertices round the whole face, in order."""

_KEPT_EDGES = [
    *map(tuple, scheme.OUTLINE_EDGES.tolist()),
    *zip(scheme.UPPER_INNER_LIP.tolist(), scheme.LOWER_INNER_LIP.tolist(), strict=True),
    *zip(scheme.UPPER_LIDS.tolist(), scheme.LOWER_LIDS.tolist(), strict=True),
]
_ROTATIONS = ([0, 1, 2], [1, 2, 0], [2, 0, 1])
_PARTED = np.r_[scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP, scheme.UPPER_LIDS]
_PARTED_TOWARDS = np.r_[scheme.UPPER_OUTER_LIP, scheme.LOWER_OUTER_LIP, LASHES]


@remembered
def vertices(landmarks: Points, room_for: Points | None = None) -> Points:
    """The mesh's vertices: the 68 landmarks, then `FOREHEAD`, `LASHES`, `UNDER_BROWS`, `PINS`.

    The pins also leave room for the positions `room_for`, such as a dropped jaw.
    """
    head = head_frame(landmarks)
    temples = landmarks[0] + np.outer(_FOREHEAD_ACROSS, landmarks[16] - landmarks[0])
    up = head.vectors(np.array([[-1.0, 0]]))
    # The temples sink in the picture when a head tips back, but the eyes do not.
    eye_level = (landmarks[[36, 39, 42, 45]].mean(axis=0) - temples[3]) @ up[0] / head.scale**2
    forehead = temples + (_FOREHEAD_HEIGHT + eye_level - 0.02)[:, None] * up
    brows, eyes = landmarks[THICK_BROWS], landmarks[_EYE_UNDER_BROW]
    under_brows = _towards(brows, eyes, _BROW_THICKNESS * head.scale, at_most=0.45)
    face = np.concatenate([landmarks, forehead, lashes(landmarks, head.scale), under_brows])
    enclosed = face if room_for is None else np.concatenate([face, room_for])
    found = np.concatenate([face, _pins(enclosed, head)])
    found.flags.writeable = False
    return found


def lashes(landmarks: Points, scale: float) -> Points:
    """Vertices just above the upper lids, so that a blink stretches skin and not lashes."""
    lids, brows = landmarks[scheme.UPPER_LIDS], landmarks[_BROW_OVER_LID]
    return _towards(lids, brows, _LASH_HEIGHT * scale, at_most=0.3)


def _towards(starts: Points, ends: Points, distance: float, at_most: float) -> Points:
    """Points `distance` along each way, but no further than the share `at_most` of it."""
    ways = ends - starts
    return starts + np.minimum(distance / (np.hypot(*ways.T) + 1e-9), at_most)[:, None] * ways


def _pins(enclosed: Points, head: Similarity) -> Points:
    reach = (head.inverse(enclosed) @ _PIN_NORMALS.T).max(axis=0) + _PIN_MARGINS
    sides = reach[_PIN_SIDES]
    return head((_PIN_CORNERS @ sides[..., None])[..., 0])


def signed_areas(points: Points, triangles: Triangles) -> NDArray[np.float64]:
    """Each triangle's area: positive as `triangulate` made it, negative once it turns over."""
    corners = points[triangles]
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return (first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2


def triangulate(points: Points) -> Triangles:
    """The Delaunay triangles of `vertices`, with the face's outlines kept as edges.

    No triangle then holds both lip and teeth, or both lid and eye.
    """
    from scipy.spatial import Delaunay  # slow to import, and a widget must open at once

    parted = _with_openings(points)
    # Qhull leaves out a vertex that coincides with another, unless it may joggle them.
    triangles = Delaunay(parted, qhull_options="QJ").simplices.astype(np.int32)
    clockwise = signed_areas(parted, triangles) < 0
    triangles[clockwise] = triangles[clockwise, ::-1]
    # For each edge, taken anticlockwise, the third corner of its triangle.
    starts, ends, tips = (triangles[:, order].ravel().tolist() for order in _ROTATIONS)
    third = dict(zip(zip(starts, ends, strict=True), tips, strict=True))
    missing = [edge for edge in _KEPT_EDGES if edge not in third]
    for start, end in missing:
        _force_edge(parted.tolist(), third, start, end)
    if missing:
        corners = [(a, b, c) for (a, b), c in third.items() if a < b and a < c]
        triangles = np.array(corners, np.int32)
    return triangles


def fitting_triangles(points: Points) -> Triangles:
    """The mean face's triangles if they suit these vertices, and otherwise their own.

    With the mean face's, no edge flips while a point is dragged.
    """
    usual, shares = _usual_triangles()
    areas = signed_areas(_with_openings(points), usual)
    return usual if (areas > 0.1 * shares * areas.sum()).all() else triangulate(points)


@cache
def _usual_triangles() -> tuple[Triangles, NDArray[np.float64]]:
    """`triangulate` of the template, stored so that most faces need no SciPy; and their shares."""
    points = vertices(scheme.template())
    with (files("napari_fet") / "data" / "triangles.csv").open() as file:
        triangles = np.loadtxt(file, np.int32, delimiter=",")
    areas = signed_areas(_with_openings(points), triangles)
    return triangles, areas / areas.sum()


def _with_openings(points: Points) -> Points:
    """Part shut lips and lids a little, so that there are triangles between them to open."""
    parted = points.copy()
    parted[_PARTED] += 0.3 * (points[_PARTED_TOWARDS] - points[_PARTED])
    return parted


def _force_edge(
    positions: list[list[float]], third: dict[tuple[int, int], int], start: int, end: int
) -> None:
    """Flip the edges that cross from `start` to `end`, while flips keep the mesh valid."""

    def turn(a: int, b: int, c: int) -> float:
        (ra, ca), (rb, cb), (rc, cc) = positions[a], positions[b], positions[c]
        return (rb - ra) * (cc - ca) - (cb - ca) * (rc - ra)

    def crosses(a: int, b: int, c: int, d: int) -> bool:
        return turn(a, b, c) * turn(a, b, d) < 0 and turn(c, d, a) * turn(c, d, b) < 0

    for _ in range(8):
        spokes = (
            (tip, a) for tip in (start, end) for a in range(len(positions)) if (tip, a) in third
        )
        for tip, a in spokes:
            b = third[tip, a]
            far = third.get((b, a), tip)
            if crosses(start, end, a, b) and crosses(tip, far, a, b):
                del third[a, b], third[b, a]
                for one, two, three in ((tip, a, far), (tip, far, b)):
                    third[one, two], third[two, three], third[three, one] = three, one, two
                break
        else:
            return
        if (start, end) in third:
            return


def within(triangles: Triangles, outline: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which triangles have all their corners among the vertices `outline`."""
    member = np.zeros(PINS[-1] + 1, bool)
    member[outline] = True
    return member[triangles].min(axis=1)


def triangle_at(points: Points, triangles: Triangles, position: Points) -> int | None:
    """The number of the triangle that holds `position`, if any does."""
    to_corners = points[triangles] - position
    following = np.roll(to_corners, -1, axis=1)
    turns = to_corners[..., 0] * following[..., 1] - to_corners[..., 1] * following[..., 0]
    holding = np.flatnonzero((turns >= 0).all(axis=1) | (turns <= 0).all(axis=1))
    return int(holding[-1]) if len(holding) else None
