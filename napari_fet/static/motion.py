"""Where the target's landmarks go: the source's motion, fitted to the target's own features."""

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.compiled import compiled
from napari_fet.geometry import mesh
from napari_fet.geometry.alignment import Similarity, fit_similarity, head_frame
from napari_fet.geometry.masks import smoothstep
from napari_fet.geometry.warp import Triangles
from napari_fet.scheme import Points
from napari_fet.static.turned import in_target_view

_LIPS = scheme.GROUPS["lips"]
_EYE_PAIRS = (slice(0, 2), slice(2, 4))
_UPPER = np.r_[scheme.UPPER_INNER_LIP, scheme.UPPER_LIDS]
_LOWER = np.r_[scheme.LOWER_INNER_LIP, scheme.LOWER_LIDS]
_UPPER_GIVES = np.repeat([0.5, 0.8], [3, 4])[:, None]  # its share of an overlap
_THICKEST = 0.35  # a pout thickens a lip by this share; more is a misplaced landmark
_SMALLEST_AREA = 0.12  # share of its own area that a triangle keeps


def _jaw_smoothing() -> NDArray[np.float64]:
    """The detector's jaw points slide along the outline, so only their broad motion is real."""
    spread = np.exp(-0.5 * (np.subtract.outer(scheme.JAW, scheme.JAW) / 1.2) ** 2)
    from_ears = np.minimum(scheme.JAW, scheme.JAW[::-1])
    return spread / spread.sum(axis=1, keepdims=True) * np.minimum(from_ears / 3, 1)[:, None]


_JAW_SMOOTHING = _jaw_smoothing()
# A brow rises and tilts. Most of what departs from that line is the detector's, and would kink it.
_BROW_LINE = np.vander(np.arange(5), 2)
_BROW_SMOOTHING = 0.25 * np.eye(5) + 0.75 * _BROW_LINE @ np.linalg.pinv(_BROW_LINE)


def retarget(neutral: Points, expression: Points, target: Points) -> Points:
    """The displacement of each of the target's landmarks that repeats the source's expression."""
    if np.array_equal(neutral, expression):
        return np.zeros_like(target)
    head = head_frame(target)
    before, after = map(head.inverse, in_target_view(neutral, expression, target))
    before, after = (
        _without_slit(uncrossed(shape, scheme.template())) for shape in (before, after)
    )
    own = head.inverse(target)
    motion = after - before
    motion[scheme.JAW] = _JAW_SMOOTHING @ motion[scheme.JAW]
    for brow in (scheme.LEFT_BROW, scheme.RIGHT_BROW):
        motion[brow] = _BROW_SMOOTHING @ motion[brow]
    _fit_eyes(motion, before, own)
    _fit_lips(motion, before, own)
    return head.vectors(motion)


def _without_slit(shape: Points) -> Points:
    """Shut lips that the detector left a hair apart, which would smear the target's lip line."""
    gaps = shape[scheme.LOWER_INNER_LIP] - shape[scheme.UPPER_INNER_LIP]
    slit = 1 - smoothstep(gaps[:, 0].sum() / 3 / max(shape[54, 1] - shape[48, 1], 1e-3), 0.02, 0.06)
    shape[scheme.UPPER_INNER_LIP] += slit * gaps / 2
    shape[scheme.LOWER_INNER_LIP] -= slit * gaps / 2
    return shape


def _gaps(points: Points, upper: NDArray[np.intp], lower: NDArray[np.intp]) -> NDArray[np.float64]:
    return points[lower, 0] - points[upper, 0]


def _ratio(own: float, source: float, low: float, high: float) -> float:
    return min(max(own / max(source, 1e-3), low), high)


def _fit_eyes(motion: Points, before: Points, own: Points) -> None:
    """Lids close by the same share of the eye's height, so a blink shuts any eye."""
    for eye, pairs in zip((scheme.LEFT_EYE, scheme.RIGHT_EYE), _EYE_PAIRS, strict=True):
        upper, lower = scheme.UPPER_LIDS[pairs], scheme.LOWER_LIDS[pairs]
        height, change = (_gaps(shape, upper, lower).sum() for shape in (before, motion))
        whole_eye = (motion[eye[0]] + motion[eye[3]]) / 2
        scale = _ratio(_gaps(own, upper, lower).sum(), height, 0, 2.5)
        motion[eye] = (motion[eye] - whole_eye) * [scale, 0.5]
        # The detector leaves a shut eye about a third open.
        shut = smoothstep(-change / max(height, 1e-3), 0.5, 0.68)
        motion[upper] += shut * (own[lower] + motion[lower] - own[upper] - motion[upper])


def _fit_lips(motion: Points, before: Points, own: Points) -> None:
    """The mouth moves in proportion to its width, and each lip thins by a share of itself."""
    own_width, source_width = (shape[54, 1] - shape[48, 1] for shape in (own, before))
    centre = motion[_LIPS].mean(axis=0)
    scale = _ratio(own_width, source_width, 0.75, 1.33)
    motion[_LIPS] = centre + (motion[_LIPS] - centre) * scale
    for outer, inner in (
        (scheme.UPPER_OUTER_LIP, scheme.UPPER_INNER_LIP),
        (scheme.LOWER_OUTER_LIP, scheme.LOWER_INNER_LIP),
    ):
        own_lip, source_lip = (abs(_gaps(shape, outer, inner).sum()) for shape in (own, before))
        share = _ratio(own_lip, source_lip, 0.3, 2) / scale
        lip, change = own[outer, 0] - own[inner, 0], (motion[outer, 0] - motion[inner, 0]) * share
        change = np.where(change * lip > _THICKEST * lip * lip, _THICKEST * lip, change)
        motion[outer, 0] = motion[inner, 0] + change


def source_shape(neutral: Points, expression: Points, target: Points) -> Points:
    """The source's own expressive shape and head pose, laid over the target's face."""
    on_target = fit_similarity(neutral, target)(neutral)
    # A turned head is narrower but no shorter, so its height gives the size and the angle.
    gain = _head_axis(on_target) / _head_axis(expression)
    placed = Similarity(gain)(expression)
    return placed + _head_centre(on_target) - _head_centre(placed)


def _head_axis(landmarks: Points) -> complex:
    """From the level of the eyes to that of the jaw's corners and the nose's base."""
    low, high = landmarks[[4, 12, 31, 33, 35]], landmarks[[0, 16, 39, 27, 42]]
    return complex(*(low - high).mean(axis=0)) or 1


def _head_centre(landmarks: Points) -> Points:
    """Level with the eyes, and midway between the face's sides."""
    return np.array(
        [
            landmarks[scheme.GROUPS["eye"], 0].mean(),
            np.ptp(landmarks[:, 1]) / 2 + landmarks[:, 1].min(),
        ]
    )


def uncrossed(landmarks: Points, rest: Points) -> Points:
    """Stop lips and lids where they meet. Any that overlap in `rest` may stay as they are."""
    head = head_frame(rest)
    down = np.array([head.gain.real, head.gain.imag]) / head.scale
    gap, rest_gap = ((shape[_LOWER] - shape[_UPPER]) @ down for shape in (landmarks, rest))
    overlap = np.maximum(np.minimum(rest_gap, 0) - gap, 0)[:, None] * down
    landmarks = landmarks.copy()
    landmarks[_UPPER] -= _UPPER_GIVES * overlap
    landmarks[_LOWER] += (1 - _UPPER_GIVES) * overlap
    return landmarks


def unfolded(points: Points, rest: Points, triangles: Triangles) -> Points:
    """The nearest vertices to `points` at which no triangle has turned over since `rest`."""
    areas = mesh.signed_areas(rest, triangles)
    floors = np.minimum(areas, _SMALLEST_AREA * areas)
    for opening in (scheme.INNER_LIPS, scheme.LEFT_EYE, scheme.RIGHT_EYE):
        inside = mesh.within(triangles, opening)
        floors[inside] = np.minimum(areas[inside], 0)
    movable = np.ones(len(points))
    movable[mesh.FOREHEAD] = movable[mesh.PINS] = 0
    for share in (1, 0.8, 0.6, 0.4, 0.2):
        trial = points.copy() if share == 1 else rest + share * (points - rest)
        if _push_apart(trial, triangles, floors, movable, 1e-6 * np.abs(areas).mean()):
            return trial
    return rest.copy()


@compiled()
def _push_apart(
    points: Points,
    triangles: Triangles,
    floors: NDArray[np.float64],
    movable: NDArray[np.float64],
    tolerance: float,
) -> bool:
    """Move the corners of each triangle that is too small up its area's gradient, in place."""
    slope = np.empty((3, 2))
    for _ in range(400):
        settled = True
        for index in range(len(triangles)):
            corners = triangles[index]
            area, steepness = 0.0, 0.0
            for corner in range(3):
                here, after, before = corners[corner], corners[corner - 2], corners[corner - 1]
                slope[corner, 0] = (points[after, 1] - points[before, 1]) / 2
                slope[corner, 1] = (points[before, 0] - points[after, 0]) / 2
                area += points[here, 0] * slope[corner, 0]
                steepness += movable[here] * (slope[corner, 0] ** 2 + slope[corner, 1] ** 2)
            if area < floors[index] - tolerance:
                settled = False
                step = (floors[index] + 20 * tolerance - area) / (steepness + 1e-12)
                for corner in range(3):
                    for axis in range(2):
                        points[corners[corner], axis] += (
                            step * movable[corners[corner]] * slope[corner, axis]
                        )
        if settled:
            return True
    return False
