"""Tell a head's movement from its expression, by seeing every face from the front."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from napari_fet import scheme
from napari_fet.errors import InputError
from napari_fet.geometry import masks
from napari_fet.geometry.alignment import (
    Similarity,
    as_complex,
    as_points,
    face_width,
    fit_similarity,
    head_frame,
    remembered,
)
from napari_fet.scheme import Points

APART = (0.22, 0.38)
"""Differences in `facing`, from those between frontal portraits to those that need help in full."""

# Sines of a turn. At three-quarter views, the mesh's depth loses the far half of a smile.
_DEPTH_FAILS = (0.3, 0.5)
_FURTHEST = 4  # face widths from the middle of the face
_NOD_WEIGHT = 0.6  # a long or a short face passes for a nod, so a nod is less sure than a turn
_NEIGHBOURHOOD = 0.16  # face widths over which the foreshortening is taken to be the same
# With depth to go by, the tip of the nose is not needed, and it moves with the lips.
_SKULL = np.r_[scheme.LEFT_TEMPLE, scheme.RIGHT_TEMPLE, scheme.NOSE_BRIDGE[:2], scheme.EYE_CORNERS]
_ABOVE_THE_LIPS = slice(scheme.LEFT_MOUTH_CORNER)
_LIDS = np.array([scheme.LEFT_EYE[[1, 2, 4, 5]], scheme.RIGHT_EYE[[1, 2, 4, 5]]])
_JAW_ANGLES = [scheme.LEFT_JAW_CORNER, scheme.RIGHT_JAW_CORNER]
_LOW = [*_JAW_ANGLES, scheme.LEFT_NOSTRIL, scheme.UNDER_NOSE, scheme.RIGHT_NOSTRIL]
_HIGH = [
    *(scheme.LEFT_TEMPLE, scheme.RIGHT_TEMPLE),
    *(scheme.LEFT_EYE_INNER, scheme.NOSE_ROOT, scheme.RIGHT_EYE_INNER),
]


@dataclass(frozen=True, eq=False)
class Shape:
    """Where a face's features are in some picture: as a `Face` has them, without the picture."""

    landmarks: Points
    irises: Points
    depth: Points | None = None

    def placed(self, by: Similarity) -> "Shape":
        depth = None if self.depth is None else self.depth * by.scale
        return Shape(by(self.landmarks), by(self.irises), depth)

    def towards(self, other: "Shape", share: float) -> "Shape":
        def between(start: Points, end: Points) -> Points:
            return start + share * (end - start)

        depth = (
            None if self.depth is None or other.depth is None else between(self.depth, other.depth)
        )
        return Shape(
            between(self.landmarks, other.landmarks), between(self.irises, other.irises), depth
        )


def refuse_strays(role: str, landmarks: Points) -> None:
    """The grids are sized by the face, so a far point would ask for any amount of memory."""
    distances = np.abs(landmarks - landmarks.sum(axis=0) / scheme.COUNT)
    if distances.max() > _FURTHEST * min(head_frame(landmarks).scale, face_width(landmarks)):
        raise InputError(
            f"landmark {distances.argmax() // 2} of the {role} picture is far from the rest of "
            "the face. Put it back."
        )


@remembered
def facing(landmarks: Points) -> Points:
    """About the sines of the nod and the turn: where the head points, as (down, right)."""
    down, across = (_affine_view() @ landmarks[_ABOVE_THE_LIPS])[:3].T
    (a, b, c), (d, e, f) = down.tolist(), across.tolist()
    normal = np.array([b * f - c * e, c * d - a * f, a * e - b * d])
    return -normal[:2] / (np.linalg.norm(normal) + 1e-12)


@cache
def _solid_template() -> Points:
    return np.c_[scheme.template(), scheme.template_depth()]


@cache
def _affine_view() -> Points:
    return np.linalg.pinv(np.c_[_solid_template(), np.ones(scheme.COUNT)][_ABOVE_THE_LIPS])


def from_the_front(neutral: Shape, expressive: Shape) -> tuple[Shape, Shape]:
    """Both shapes with the head where the template's is, and in the template's units."""
    if neutral.depth is None or expressive.depth is None:
        return _without_depth(neutral, expressive)
    solid = _on_template(neutral.landmarks, neutral.irises, neutral.depth)
    rest, moved = _flat(solid), _flat(_laid_on(_solid(expressive), solid))
    turn = max(abs(facing(each.landmarks)[1]) for each in (neutral, expressive))
    if not (doubt := float(masks.smoothstep(turn, *_DEPTH_FAILS))):
        return rest, moved
    before, after = _without_depth(neutral, expressive)
    return rest.towards(before, doubt), moved.towards(after, doubt)


def _without_depth(neutral: Shape, expressive: Shape) -> tuple[Shape, Shape]:
    turned = _turned_share(neutral.landmarks, expressive.landmarks)
    before, after = (_frontal_without_depth(s.landmarks, turned) for s in (neutral, expressive))
    return _with_irises_of(neutral, before), _with_irises_of(expressive, steadied(after, before))


@remembered
def frontal_view(landmarks: Points, depth: Points | None) -> Points:
    """One face's landmarks with the head where the template's is."""
    if depth is None:
        return _frontal_without_depth(landmarks, _turned_share(landmarks))
    return _laid_on(np.column_stack([landmarks, depth]), _solid_template())[:, :2]


def _solid(shape: Shape) -> Points:
    """The landmarks and then the irises, which stand as far forward as their lids."""
    depth = np.asarray(shape.depth)
    depths = np.concatenate([depth, depth[_LIDS].sum(axis=1) / _LIDS.shape[1]])
    return np.column_stack([np.concatenate([shape.landmarks, shape.irises]), depths])


@remembered
def _on_template(landmarks: Points, irises: Points, depth: Points) -> Points:
    return _laid_on(_solid(Shape(landmarks, irises, depth)), _solid_template())


def _flat(solid: Points) -> Shape:
    return Shape(solid[: scheme.COUNT, :2], solid[scheme.COUNT :, :2])


def _laid_on(solid: Points, onto: Points) -> Points:
    """The similarity in three dimensions that fits the rigid points best (Umeyama)."""
    start, end = solid[_SKULL], onto[_SKULL]
    start_centre, end_centre = start.sum(axis=0) / len(start), end.sum(axis=0) / len(end)
    start = start - start_centre
    left, sizes, right = np.linalg.svd(start.T @ end)
    if np.linalg.det(left @ right) < 0:
        left[:, -1], sizes[-1] = -left[:, -1], -sizes[-1]
    scale = sizes.sum() / (np.vdot(start, start) + 1e-300)
    return (solid - start_centre) @ (scale * left @ right) + end_centre


def apart(*shapes: Points) -> float:
    """About the sine of the widest angle between two or three heads."""
    ways = np.array([facing(shape) for shape in shapes]) * [_NOD_WEIGHT, 1]
    return float(np.hypot(*(ways - ways[np.arange(len(ways)) - 1]).T).max())


def _turned_share(*shapes: Points) -> float:
    return float(masks.smoothstep(apart(scheme.template(), *shapes), *APART))


def _frontal_without_depth(landmarks: Points, turned: float) -> Points:
    """A turned head goes through the frontalizer's cascade (Wang et al.)."""
    upright = head_frame(landmarks).inverse(landmarks)
    if not turned:
        return upright
    # Imported here, so that frontal faces pay nothing for the model.
    from napari_fet.frontal import cascade
    from napari_fet.frontal.model import load_frontalizer

    start = fit_similarity(landmarks, scheme.template())(landmarks)
    (frontal,) = cascade.run(load_frontalizer().stages, start[None])[-1]
    return upright + turned * (head_frame(frontal).inverse(frontal) - upright)


def _with_irises_of(seen: Shape, frontal: Points) -> Shape:
    """Each iris keeps its place between its eye's corners."""
    (left, right), (to_left, to_right) = (
        as_complex(shape[scheme.EYE_CORNERS]).reshape(2, 2).T for shape in (seen.landmarks, frontal)
    )
    along = (as_complex(seen.irises) - left) / (right - left + 1e-9)
    return Shape(frontal, as_points(to_left + along * (to_right - to_left)))


def steadied(expression: Points, neutral: Points) -> Points:
    """`expression` with the head put back where it is in `neutral`, where no depth is known.

    A slight turn or nod moves each point in proportion to the template's depth there.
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


def foreshortening(frontal: Points, seen: Points) -> Points:
    """(68, 2, 2): what the view does to a small step from each landmark of the frontal shape."""
    start = as_complex(frontal)
    steps = start - start[:, None]
    weights = np.exp((steps.real**2 + steps.imag**2) * (-0.5 / _NEIGHBOURHOOD**2))
    weights[scheme.JAW[-1] + 1 :, scheme.JAW] *= 0.1  # a turned jaw is an outline, not a feature
    weighted = as_points(steps * weights).swapaxes(1, 2)
    end = as_complex(seen)
    spread = weighted @ as_points(steps) + 1e-9 * np.eye(2)
    return np.asarray(np.linalg.solve(spread, weighted @ as_points(end - end[:, None])), np.float64)


def source_shape(neutral: Points, expression: Points, target: Points) -> Points:
    """The source's own expressive shape and head pose, laid over the target's face."""
    on_target = fit_similarity(neutral, target)(neutral)
    # A turned head is narrower but no shorter, so its height gives the size and the angle.
    gain = _head_axis(on_target) / _head_axis(expression)
    placed = Similarity(gain)(expression)
    return placed + _head_centre(on_target) - _head_centre(placed)


def _head_axis(landmarks: Points) -> complex:
    """From the level of the eyes to that of the jaw's corners and the nose's base."""
    return complex(*(landmarks[_LOW] - landmarks[_HIGH]).mean(axis=0)) or 1


def _head_centre(landmarks: Points) -> Points:
    """Level with the eyes, and midway between the face's sides."""
    across = landmarks[:, 1]
    return np.array([landmarks[scheme.GROUPS["eye"], 0].mean(), (across.min() + across.max()) / 2])
