"""Fit the points that nobody placed to those that somebody did.

A detector's errors come in stretches: where one point of a lip is low, its neighbours are too.
So the errors are taken as a Gaussian, of which each placed point reveals one. The picture then
draws the points that have moved to the nearest thing that looks like their landmark.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.geometry.alignment import fit_similarity
from napari_fet.io.record import SKETCHED, FaceRecord
from napari_fet.landmarks.names import PART_OF
from napari_fet.landmarks.shape_model import Matrix, posed, shape_model
from napari_fet.landmarks.support import better_places
from napari_fet.pixels import Image
from napari_fet.scheme import Points
from napari_fet.threads import one_blas_thread

# Lengths are shares of the template's box, which is about as wide as the face.
_ERROR, _JAW_ERROR, _OWN_ERROR = 0.02, 0.045, 0.004  # shared along a stretch; a point's own
_STRETCH = {"jaw": 0.3, "brow": 0.15, "nose": 0.12, "eye": 0.08, "lips": 0.12}
_SHAPE_SHARE = 0.07  # of how faces vary: the part that a detector gets wrong
_LOOSE_POSE = 0.15  # how far off a mean face may have been laid
_PICTURE_ERROR = 0.03
_STILL = 0.002  # a point that would move by less stays exactly where it is
_NUDGE, _NUDGE_PIXELS = 0.02, 2  # a part that would move by less than both stays as it is
_LOST = 0.08  # placed points that are so far off tell of another pose
_SHUT = 0.012
_UPPER = np.r_[scheme.UPPER_LIDS, scheme.OUTER_LIPS[1:6], scheme.UPPER_INNER_LIP]
_LOWER = np.r_[scheme.LOWER_LIDS, scheme.OUTER_LIPS[7:], scheme.LOWER_INNER_LIP]


@one_blas_thread()
def refitted(record: FaceRecord, image: Image | None = None) -> FaceRecord:
    """Fit the points that nobody placed to those that somebody did.

    Parameters
    ----------
    record
        The face. Its placed points stay where they are, and a mere nudge moves no others.
    image
        The picture. Without it, only the shape counts.

    Returns
    -------
    FaceRecord
        The face, with the numbers of the points that followed in `fitted`.
    """
    pinned = record.placed
    if pinned.all() or not pinned.any():
        return replace(record, points=_only_placed(record), fitted=frozenset())
    start = _start(record)
    frame, known = fit_similarity(scheme.template(), start), np.repeat(pinned, 2)
    prior = _errors(record.source == SKETCHED)
    gains = np.linalg.solve(prior[known][:, known], prior[known]).T
    shifts = (gains @ frame.inverse.vectors(record.points - start)[pinned].ravel()).reshape(-1, 2)
    lengths = np.linalg.norm(shifts, axis=1, keepdims=True)
    if image is not None and start is record.initial:  # the filters know no profile
        left = prior - gains @ prior[known]
        wanted = better_places(image, frame, start + frame.vectors(shifts)).ravel()
        pull = left @ np.linalg.solve(left + _PICTURE_ERROR**2 * np.eye(len(left)), wanted)
        shifts += np.minimum(lengths / _ERROR, 1) * pull.reshape(-1, 2)
    shifts *= np.clip(lengths / _STILL - 1, 0, 1)
    shifts[pinned] = frame.inverse.vectors(record.points - start)[pinned]
    _keep_apart(shifts, frame.inverse(start), pinned)
    points = np.where(pinned[:, None], record.points, start + frame.vectors(shifts))
    changes = np.linalg.norm(points - record.points, axis=1)
    follows = np.isin(PART_OF, PART_OF[changes >= min(_NUDGE * frame.scale, _NUDGE_PIXELS)])
    points = np.where(follows[:, None], points, record.points)
    moved = (points != record.initial).any(axis=1) & ~pinned
    return replace(record, points=points, fitted=frozenset(np.flatnonzero(moved).tolist()))


def _only_placed(record: FaceRecord) -> Points:
    return np.where(record.placed[:, None], record.points, record.initial)


def _start(record: FaceRecord) -> Points:
    """The detector's points, unless the placed ones show a head that is turned quite otherwise."""
    pinned, initial = record.placed, record.initial
    spots, side = record.points[pinned], fit_similarity(scheme.template(), initial).scale
    errors = np.linalg.norm(spots - initial[pinned], axis=1)
    if len(set(PART_OF[pinned])) < 3 or np.median(errors) < _LOST * side:
        return initial
    shape, miss = posed(np.eye(scheme.COUNT)[pinned], spots)
    moved = fit_similarity(initial[pinned], spots)(initial)
    own_miss = np.sqrt(((moved[pinned] - spots) ** 2).sum(axis=1).mean())
    return shape if miss < own_miss / 2 else moved


@cache
def _errors(is_loose: bool) -> Matrix:
    """The covariance of the errors of the 136 coordinates."""
    template, stretch, side = scheme.template(), np.empty(scheme.COUNT), np.zeros(scheme.COUNT)
    for name, numbers in scheme.GROUPS.items():
        stretch[numbers] = _STRETCH[name]
    side[_UPPER], side[_LOWER] = 1, -1  # so an inner lip follows its outer one, not the other lip
    apart = np.linalg.norm(template[:, None] - template, axis=2) / stretch
    # Points share errors only within a part, and the jaw's two sides only round the chin.
    angles = np.pi / 4 * np.clip((np.arange(scheme.COUNT) - scheme.CHIN) / 2, -1, 1)
    coupling = (PART_OF[:, None] == PART_OF) * np.cos(angles[:, None] - angles)
    near = coupling * np.exp(-(apart**2 + (side[:, None] - side) ** 2) / 2)
    sizes = np.where(np.isin(np.arange(scheme.COUNT), scheme.JAW), _JAW_ERROR, _ERROR)
    local = near * np.outer(sizes, sizes) + _OWN_ERROR**2 * np.eye(scheme.COUNT)
    shape = _SHAPE_SHARE * shape_model().covariance
    if not is_loose:  # a wrong mouth must not drag a right jaw along
        return np.kron(local, np.eye(2)) + shape * np.kron(coupling, np.ones((2, 2)))
    # Any view of a solid is linear in its three coordinates.
    solid = np.c_[template, scheme.template_depth()]
    solid = np.c_[solid - solid.mean(axis=0), np.full(scheme.COUNT, 0.5)]
    return np.kron(local + _LOOSE_POSE**2 * solid @ solid.T, np.eye(2)) + shape


def _keep_apart(shifts: Points, start: Points, pinned: NDArray[np.bool_]) -> None:
    """No fitted lid or lip crosses the other, and only a placed inner point opens shut lips."""
    upper, lower = scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP
    if (start[lower, 0] - start[upper, 0]).max() < _SHUT and not pinned[[upper, lower]].any():
        shifts[upper] = shifts[lower] = (shifts[upper] + shifts[lower]) / 2
    upper, lower = np.r_[upper, scheme.UPPER_LIDS], np.r_[lower, scheme.LOWER_LIDS]
    gaps = start[lower, 0] - start[upper, 0]
    overlaps = np.maximum(shifts[upper, 0] - shifts[lower, 0] - np.maximum(gaps, 0), 0)
    shares = np.where(pinned[upper] | pinned[lower], 1, 0.5)
    shifts[upper, 0] -= shares * overlaps
    shifts[lower, 0] += shares * overlaps
