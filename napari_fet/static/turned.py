"""Bring the source into the target's view, so that head movement is not taken for expression.

Where the two face different ways, the motion passes through the frontal shape, and the source's
near side stands in for the side that the camera hardly saw.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from napari_fet import scheme
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.alignment import (
    as_complex,
    as_points,
    fit_similarity,
    head_frame,
    mirrored,
    remembered,
)
from napari_fet.geometry.warp import Triangles
from napari_fet.pixels import Image, Plane, to_depth
from napari_fet.scheme import Points

# Differences in `facing`, from those between frontal portraits to those that need help in full.
_APART = (0.22, 0.38)
_FAR_SIDE_LOST = (0.25, 0.45)
_NOD_WEIGHT = 0.6  # a long or a short face passes for a nod, so a nod is less sure than a turn
_NEIGHBOURHOOD = 0.16  # face widths over which the foreshortening is taken to be the same
_MIDLINE = [27, 28, 29, 30, 33, 51, 62, 66, 57, 8]
_FOREHEAD_BULGE = 0.4 * np.sin(np.linspace(0, np.pi, len(mesh.FOREHEAD)))


@remembered
def facing(landmarks: Points) -> Points:
    """About the sines of the nod and the turn: where the head points, as (down, right)."""
    down, across = (_affine_view() @ landmarks[:48])[:3].T
    (a, b, c), (d, e, f) = down.tolist(), across.tolist()
    normal = np.array([b * f - c * e, c * d - a * f, a * e - b * d])
    return -normal[:2] / (np.linalg.norm(normal) + 1e-12)


@cache
def _affine_view() -> Points:
    solid = np.c_[scheme.template(), scheme.template_depth(), np.ones(scheme.COUNT)]
    return np.linalg.pinv(solid[:48])


def steadied(expression: Points, neutral: Points) -> Points:
    """`expression` with the head put back where it is in `neutral`.

    A slight turn or nod moves each point in proportion to its depth, and that is undone too.
    """
    moved, (terms, fit) = as_complex(expression), _parallax()
    # What neither a shift nor depth explains decides the rotation and the scale.
    rigid = np.array([moved[scheme.RIGID], as_complex(neutral)[scheme.RIGID]])
    shares = rigid @ fit
    start, end = rigid - shares @ terms[:, scheme.RIGID]
    gain = np.vdot(start, end) / (np.vdot(start, start).real + 1e-300)
    return as_points(gain * moved + (shares[1] - gain * shares[0]) @ terms)


@cache
def _parallax() -> tuple[Points, Points]:
    terms = np.array([np.ones(scheme.COUNT), scheme.template_depth()])
    return terms, np.linalg.pinv(terms[:, scheme.RIGID])


def in_target_view(neutral: Points, expression: Points, target: Points) -> tuple[Points, Points]:
    """The source's two shapes as they would look with its head where the target's is."""
    to_target = fit_similarity(neutral, target)
    direct = np.array([to_target(neutral), to_target(steadied(expression, neutral))])
    ways = np.array([facing(shape) for shape in (neutral, expression, target)]) * [_NOD_WEIGHT, 1]
    apart = float(np.linalg.norm(ways - ways[[1, 2, 0]], axis=1).max())
    if share := masks.smoothstep(apart, *_APART):
        direct += share * (_through_the_front(neutral, expression, target) - direct)
    return direct[0], direct[1]


def _through_the_front(neutral: Points, expression: Points, target: Points) -> Points:
    # Imported here, so that frontal faces pay nothing for the model.
    from napari_fet.frontal import cascade
    from napari_fet.frontal.model import load_frontalizer

    shapes = np.array(
        [fit_similarity(s, scheme.template())(s) for s in (neutral, expression, target)]
    )
    before, after, own = cascade.run(load_frontalizer().stages, shapes)[-1]
    to_own = fit_similarity(before, own)
    offsets = np.array([to_own(before), to_own(steadied(after, before))]) - own
    return target + np.einsum("snj,njk->snk", offsets, foreshortening(own, target))


def foreshortening(frontal: Points, seen: Points) -> Points:
    """(68, 2, 2): what the view does to a small step from each landmark of the frontal shape."""
    steps, seen_steps = (shape - shape[:, None] for shape in (frontal, seen))
    weights = np.exp(-0.5 * (steps**2).sum(axis=2) / _NEIGHBOURHOOD**2)
    weights[scheme.JAW[-1] + 1 :, scheme.JAW] *= 0.1  # a turned jaw is an outline, not a feature
    weighted = (steps * weights[..., None]).swapaxes(1, 2)
    return np.linalg.solve(weighted @ steps + 1e-6 * np.eye(2), weighted @ seen_steps)


def far_side_lost(source: Points, target: Points) -> float:
    """From 0 to 1: how far the target shows a side of the face that the source does not."""
    turn = facing(source)[1]
    if abs(turn) <= _FAR_SIDE_LOST[0]:
        return 0.0
    further = (turn - facing(target)[1]) * np.sign(turn)
    return float(masks.smoothstep(abs(turn), *_FAR_SIDE_LOST) * masks.smoothstep(further, *_APART))


def without_nose(mask: Plane, source: Points, target: Points, cells: Points) -> Plane:
    """`mask`, less the nose if the source shows it from the side, where its shading is no guide."""
    if not (share := far_side_lost(source, target)):
        return mask
    wing, length = 0.05 * (cells[35] - cells[31]), float(np.hypot(*cells[33] - cells[27]))
    outline = np.array(
        [cells[21], cells[22], cells[42], cells[35] + wing, cells[33], cells[31] - wing, cells[39]]
    )
    return mask * (1 - share * masks.draw(mask.shape, [outline], 0.05 * length, 0.05 * length))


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
    along, across = midline[-1] - midline[0], (cells[16] - cells[0]) * np.sign(turn)
    top, bottom = midline[0] - along, midline[-1] + along
    outline = np.r_[[top], midline, [bottom, bottom + 2 * across, top + 2 * across]]
    far = share * masks.draw(near.shape[:2], [outline], feather=0.02 * np.hypot(*across))
    far = far[..., None] if near.ndim == 3 else far
    return to_depth(near * (1 - far) + mirror * far, near.dtype)
