"""An expression's motion: measured on its source, and fitted to any target's own features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.geometry.alignment import fit_similarity, remembered
from napari_fet.scheme import Points
from napari_fet.static.motion import eyes, lips, pose
from napari_fet.static.motion.folds import uncrossed
from napari_fet.static.motion.pose import Shape


def _jaw_smoothing() -> NDArray[np.float64]:
    """A detector's jaw points slide along the outline, so only their broad motion is real."""
    spread = np.exp(-0.5 * (np.subtract.outer(scheme.JAW, scheme.JAW) / 1.2) ** 2)
    from_ears = np.minimum(scheme.JAW, scheme.JAW[::-1])
    return spread / spread.sum(axis=1, keepdims=True) * np.minimum(from_ears / 3, 1)[:, None]


_JAW_SMOOTHING = _jaw_smoothing()
# Most of what departs from a rise and a tilt in dlib's brow points is noise, and would kink a brow.
_BROW_LINE = np.vander(np.arange(5), 2)
_BROW_SMOOTHING = 0.25 * np.eye(5) + 0.75 * _BROW_LINE @ np.linalg.pinv(_BROW_LINE)
# The mesh leans towards the mean face: move a brow in a picture, and its points go 0.7 as far.
# The share of each step that is made good, and the most that is added, in face widths.
_SHORTFALL, _MOST_ADDED = np.zeros((scheme.COUNT, 2)), np.full((scheme.COUNT, 1), 0.012)
_SHORTFALL[scheme.GROUPS["brow"]], _MOST_ADDED[scheme.GROUPS["brow"]] = 0.5, 0.025
_SHORTFALL[np.r_[scheme.JAW, scheme.GROUPS["lips"]]] = 0.12, 0.15
_GAZE_SHORTFALL, _DLIB_SHORTFALL = 0.2, 0.15


@dataclass(frozen=True, eq=False)
class Motion:
    """What a face did, seen from the front in the template's units, with its head held still.

    Attributes
    ----------
    rest, moved
        (68, 2) landmarks before and after.
    gaze
        (2, 2) the step of each iris, in eye widths.
    seen
        The two shapes as the camera saw them, head pose and all. A file does not keep these.
    """

    rest: Points
    moved: Points
    gaze: Points
    seen: tuple[Points, Points] | None = None

    @classmethod
    def between(cls, neutral: Shape, expressive: Shape) -> "Motion":
        before, after = pose.from_the_front(neutral, expressive)
        rest, moved = (
            lips.without_slit(uncrossed(shape.landmarks, scheme.template()))
            for shape in (before, after)
        )
        if np.array_equal(neutral.landmarks, expressive.landmarks):
            moved = rest  # and not a rounding error away
        by_mesh = neutral.depth is not None and expressive.depth is not None
        steps, gaze = moved - rest, eyes.gaze(before, after).round(9)
        steps[scheme.JAW] = _JAW_SMOOTHING @ steps[scheme.JAW]
        if by_mesh:
            steps += _MOST_ADDED * np.tanh(_SHORTFALL * steps / _MOST_ADDED)
            gaze *= 1 + _GAZE_SHORTFALL
        else:
            for brow in (scheme.LEFT_BROW, scheme.RIGHT_BROW):
                steps[brow] = _BROW_SMOOTHING @ steps[brow] * (1 + _DLIB_SHORTFALL)
        moved = eyes.with_lids_shut(rest, rest + steps, by_mesh)
        return cls(rest, moved, gaze, (neutral.landmarks, expressive.landmarks))

    def steps_for(self, own: Points) -> Points:
        """The step of each landmark that repeats this motion on the frontal shape `own`."""
        to_own = fit_similarity(self.rest, own)
        rest, steps = to_own(self.rest), to_own.vectors(self.moved - self.rest)
        eyes.fit_lids(steps, rest, own)
        lips.fit_lips(steps, rest, own)
        return steps


def retarget(
    motions: Sequence[tuple[float, Motion]], landmarks: Points, depth: Points | None = None
) -> Points:
    """The displacement, in the target's picture, of each landmark under these weighted motions.

    Each motion is fitted to the target before they are mixed. Steps add up, but the lids'
    openings multiply, so that whatever joins a blink leaves the eyes shut.
    """
    own, view = _frontal(landmarks, depth)
    steps, open_shares = np.zeros_like(own), np.ones(2)
    for weight, motion in motions:
        if weight and not np.array_equal(motion.rest, motion.moved):
            steps += weight * motion.steps_for(own)
            open_shares *= np.maximum(
                1 + weight * (eyes.openness(motion.rest, motion.moved) - 1), 0
            )
    if steps.any():
        eyes.open_to(steps, own, open_shares)
    return (steps[:, None] @ view)[:, 0]


@remembered
def _frontal(landmarks: Points, depth: Points | None) -> tuple[Points, Points]:
    """A target's frontal shape and foreshortening."""
    own = pose.frontal_view(landmarks, depth)
    return own, pose.foreshortening(own, landmarks)
