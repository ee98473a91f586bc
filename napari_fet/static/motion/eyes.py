"""What lids and eyeballs do, in shares of an eye, so that a blink shuts any eye."""

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.geometry.masks import smoothstep
from napari_fet.scheme import Points
from napari_fet.static.motion.pose import Shape

EYES = np.array([scheme.LEFT_EYE, scheme.RIGHT_EYE])
CORNERS = scheme.EYE_CORNERS.reshape(2, 2)
UPPER, LOWER = scheme.UPPER_LIDS.reshape(2, 2), scheme.LOWER_LIDS.reshape(2, 2)

# How open a detector leaves an eye that is surely shut, and one that is surely not.
_SHUT_BY_MESH, _SHUT_BY_DLIB = (0.25, 0.44), (0.32, 0.5)
_WINK = (0.16, 0.25)  # the difference in openness between the two eyes
_WIDEST = 1.7  # times its resting height
FURTHEST_GAZE = 0.28  # eye widths


def heights(landmarks: Points) -> NDArray[np.float64]:
    """Each eye's opening in an upright face."""
    return (landmarks[LOWER, 0] - landmarks[UPPER, 0]).sum(axis=1) / 2


def widths(landmarks: Points) -> NDArray[np.float64]:
    return np.hypot(*(landmarks[CORNERS[:, 1]] - landmarks[CORNERS[:, 0]]).T) + 1e-9


def middles(landmarks: Points) -> Points:
    return landmarks[CORNERS].sum(axis=1) / 2


def openness(rest: Points, moved: Points) -> NDArray[np.float64]:
    """Each eye's height as a share of its resting one."""
    before = heights(rest)
    return (1 + (heights(moved) - before) / np.maximum(before, 0.1 * widths(rest))).clip(0, _WIDEST)


def with_lids_shut(rest: Points, moved: Points, by_mesh: bool) -> Points:
    """`moved` with the lids together where a detector's habit leaves a shut eye ajar."""
    shares = openness(rest, moved)
    shut = 1 - smoothstep(shares, *(_SHUT_BY_MESH if by_mesh else _SHUT_BY_DLIB))
    if by_mesh:  # it gives both eyes a part of a wink
        winking = shares.argmin()
        wink = smoothstep(np.ptp(shares), *_WINK) * smoothstep(shares[winking], 0.7, 0.55)
        shut[winking] = max(shut[winking], wink)
        other = shares[1 - winking]
        shut[1 - winking] += wink * (-0.4 * max(1 - other, 0) / max(other, 0.2) - shut[1 - winking])
    moved = moved.copy()
    moved[UPPER] += shut[:, None, None] * (moved[LOWER] - moved[UPPER])
    return moved


def gaze(rest: Shape, moved: Shape) -> Points:
    """Each iris's step in eye widths. A shut eye shows none, so there the other one counts."""
    before, after = ((s.irises - middles(s.landmarks)) for s in (rest, moved))
    steps = (after - before) / widths(rest.landmarks)[:, None]
    seen = smoothstep(openness(rest.landmarks, moved.landmarks), 0.3, 0.6)[:, None]
    # Eyes move together, so their mean halves a detector's error.
    shared = (steps * seen).sum(axis=0) / max(seen.sum(), 1)
    return np.tile(shared.clip(-FURTHEST_GAZE, FURTHEST_GAZE), (2, 1))


def fit_lids(steps: Points, rest: Points, own: Points) -> None:
    """Scale the source's `steps` to the eyes of `own`, in place. The eyes stay in their sockets."""
    scale = (heights(own) / np.maximum(heights(rest), 1e-3)).clip(0, 2.5)
    lids = steps[EYES] - middles(steps)[:, None]
    steps[EYES] = lids * np.c_[scale, [0.5, 0.5]][:, None]


def open_to(steps: Points, own: Points, shares: NDArray[np.float64]) -> None:
    """Give each eye of `own` that share of its height, in place.

    The upper lid makes up the difference, and meets the lower one exactly when the eye shuts.
    """
    lower = own[LOWER] + steps[LOWER]
    steps[UPPER, 0] += (heights(own + steps) - shares * heights(own))[:, None]
    closing = 1 - smoothstep(shares, 0, 0.4)[:, None, None]
    evenly = lower - shares[:, None, None] * (own[LOWER] - own[UPPER])
    upper = own[UPPER] + steps[UPPER]
    steps[UPPER] += closing * (evenly - upper)
