"""What the tracked shapes say of a clip: its neutral frame, its keyframes and its pace."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.geometry.alignment import fit_similarity, head_frame
from napari_fet.landmarks.tracking import Track
from napari_fet.scheme import Points

Vector = NDArray[np.float64]

_MOST_CANDIDATES = 2000
_BLINK = 0.65  # of the usual height of the eyes
_STILL = 0.06  # a slight change of shape, in face widths over all the points
_EXPRESSIVE = np.r_[6:11, 17:27, 31:36, 48:68]  # without lids: a blink is no keyframe


def _candidates(track: Track) -> tuple[NDArray[np.intp], Points]:
    """Frames spread over the clip in which the face is seen, and their upright shapes."""
    seen = np.flatnonzero(track.found)
    frames = seen[np.linspace(0, len(seen) - 1, min(len(seen), _MOST_CANDIDATES)).astype(int)]
    return frames, np.array([head_frame(each).inverse(each) for each in track.landmarks[frames]])


def _gap(shapes: Points, upper: NDArray[np.intp], lower: NDArray[np.intp]) -> Vector:
    return (shapes[..., lower, 0] - shapes[..., upper, 0]).mean(axis=-1)


def _blinking(shapes: Points) -> NDArray[np.bool_]:
    eyes = _gap(shapes, scheme.UPPER_LIDS, scheme.LOWER_LIDS)
    return eyes < _BLINK * np.percentile(eyes, 75)


def neutral_frame(track: Track) -> int:
    """The most frontal frame with open eyes, shut and level lips, and resting brows."""
    frames, shapes = _candidates(track)
    template = scheme.template()
    parted = np.abs(_gap(shapes, scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP))
    width = (shapes[:, 54, 1] - shapes[:, 48, 1]) / (template[54, 1] - template[48, 1])
    lift = _gap(shapes, np.array([48, 54]), np.array([62, 66]))
    brows = _gap(shapes, np.array([19, 21, 22, 24]), np.array([36, 39, 42, 45]))
    score = (
        3 * parted
        + 0.3 * np.abs(width - 0.85)  # narrower than that is a pout
        + np.abs(lift)
        + np.abs(brows - np.median(brows))
        + 2 * np.linalg.norm(shapes - template, axis=2).mean(axis=1)
        + _blinking(shapes)
    )
    return int(frames[score.argmin()])


def pick_keyframes(track: Track, times: Vector, count: int, neutral: int) -> list[int]:
    """`count` frames, `neutral` among them, whose straight path stays near the tracked one."""
    frames, shapes = _candidates(track)
    usable = ~_blinking(shapes)
    own = track.landmarks[neutral]
    frames, first = np.unique(np.r_[neutral, frames[usable]], return_index=True)
    shapes = np.r_[[head_frame(own).inverse(own)], shapes[usable]][first]
    path, clock = shapes[:, _EXPRESSIVE].reshape(len(frames), -1), times[frames]

    def errors(places: list[int]) -> Vector:
        places = sorted(places)
        along = np.interp(clock, clock[places], np.arange(len(places)))
        before = along.astype(int)
        start = path[places][before]
        whole = path[places][np.minimum(before + 1, len(places) - 1)] - start
        shares = _shares(path - start, whole, along % 1)
        squares = np.square(start + shares[:, None] * whole - path).sum(axis=1)
        squares[places] = -1e-12
        return squares

    # Add the worst-predicted frame again and again, then let each find a better place.
    chosen = [int(np.searchsorted(frames, neutral))]
    while len(chosen) < min(count, len(frames)):
        chosen.append(int(errors(chosen).argmax()))
    steps = 2 ** np.arange(int(np.log2(len(frames))) + 1)
    for _ in range(4 if count <= 12 else 0):
        for slot in range(1, len(chosen)):
            others = chosen[:slot] + chosen[slot + 1 :]
            places = np.unique((chosen[slot] + np.r_[0, steps, -steps]).clip(0, len(frames) - 1))
            free = [int(place) for place in places if place not in others]
            chosen[slot] = min(free, key=lambda place: errors([*others, place]).sum())
    return sorted(frames[chosen].tolist())


def paced(track: Track, times: Vector, keyframes: Sequence[int]) -> Vector:
    """For each frame, how far the face has got along the keyframes: 1.5 is halfway from 1 to 2.

    Faces rest and then move quickly, so the clock alone would smear a smile over the rests.
    """
    places = np.interp(times[: len(track.found)], times[list(keyframes)], range(len(keyframes)))
    for number, (first, last) in enumerate(pairwise(keyframes)):
        start = head_frame(track.landmarks[first]).inverse(track.landmarks[first])

        def change(index: int, start: Points = start) -> Vector:
            shape = track.landmarks[index]
            return (fit_similarity(shape, start, scheme.RIGID)(shape) - start)[_EXPRESSIVE].ravel()

        whole = change(last)
        for index in range(first + 1, last):
            places[index] = number + _shares(change(index), whole, places[index] - number)
    return places


def _shares(change: Vector, whole: Vector, by_clock: Vector) -> Vector:
    """How much of `whole` a change of shape is. Where `whole` is slight, the clock decides."""
    along, length = (change * whole).sum(axis=-1), (whole * whole).sum(axis=-1)
    return np.clip((along + by_clock * _STILL**2) / (length + _STILL**2), 0, 1)
