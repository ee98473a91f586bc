"""What the tracked shapes say of a clip: its neutral frame, its keyframes and its pace."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_fet import scheme
from napari_fet.geometry.alignment import fit_similarity, head_frame
from napari_fet.landmarks.tracking import Track
from napari_fet.scheme import Points
from napari_fet.static.motion import eyes, pose
from napari_fet.static.motion.lips import mouth_width
from napari_fet.static.motion.pose import Shape

Vector = NDArray[np.float64]

_MOST_CANDIDATES = 2000
_BLINK = 0.65  # of the usual height of the eyes
_STILL = 0.06  # a slight change of shape, in face widths over all the points
# Without lids: a blink is no keyframe.
_EXPRESSIVE = np.r_[
    scheme.JAW[6:-6], scheme.GROUPS["brow"], scheme.NOSE_BASE, scheme.GROUPS["lips"]
]
_BROWS = [
    scheme.LEFT_BROW_MIDDLE,
    scheme.LEFT_BROW_INNER,
    scheme.RIGHT_BROW_INNER,
    scheme.RIGHT_BROW_MIDDLE,
]
_OWN_GAPS = (
    (scheme.UPPER_OUTER_LIP, scheme.LOWER_OUTER_LIP),
    ([scheme.UNDER_NOSE], [scheme.UPPER_LIP_TOP]),
    ([scheme.LOWER_LIP_BOTTOM], [scheme.CHIN]),
    (_BROWS, scheme.EYE_CORNERS),
    (scheme.UPPER_LIDS, scheme.LOWER_LIDS),
)
# How much each measure may differ in a face at rest: in face widths, a sine, and eye widths.
_MOUTH_SPREADS, _OWN_SPREADS = (
    np.array([0.006, 0.03, 0.02]),
    np.array([0.01, 0.01, 0.01, 0.008, 0.004]),
)
_TURN_SPREAD, _GAZE_SPREAD = 0.1, 0.04
_FIRST_FRAMES, _HEAD_START = 10, 4  # in those spreads; most performances begin at rest


def shape_in(track: Track, index: int) -> Shape:
    """Without tracked irises the gaze stays still, as a guess from each frame would jitter."""
    landmarks = track.landmarks[index].astype(np.float64)
    irises = eyes.middles(landmarks) if track.irises is None else track.irises[index]
    depth = None if track.depth is None else track.depth[index].astype(np.float64)
    return Shape(landmarks, irises.astype(np.float64), depth)


def in_plain_view(track: Track) -> NDArray[np.bool_]:
    """The frames in which nothing covers the face, or else all that show it."""
    plain = track.found & ~track.covered
    return plain if plain.any() else track.found


def _candidates(track: Track) -> tuple[NDArray[np.intp], Points]:
    """Frames spread over the clip in which the face is in plain view, and their upright shapes."""
    seen = np.flatnonzero(in_plain_view(track))
    frames = seen[np.linspace(0, len(seen) - 1, min(len(seen), _MOST_CANDIDATES)).astype(int)]
    return frames, np.array([head_frame(each).inverse(each) for each in track.landmarks[frames]])


def _gap(shapes: Points, upper: ArrayLike, lower: ArrayLike) -> Vector:
    return (shapes[..., np.array(lower), 0] - shapes[..., np.array(upper), 0]).mean(axis=-1)


def _blinking(shapes: Points) -> NDArray[np.bool_]:
    heights = _gap(shapes, scheme.UPPER_LIDS, scheme.LOWER_LIDS)
    return heights < _BLINK * np.percentile(heights, 75)


def neutral_frame(track: Track) -> int:
    """The frame that is most at rest, and faces the camera.

    A resting mouth is much the same on anyone. Lips, brows and lids differ, so they are held
    against what this person's mostly are while the mouth rests.
    """
    frames, _ = _candidates(track)
    seen = [shape_in(track, frame) for frame in frames]
    shapes = np.array([pose.frontal_view(each.landmarks, each.depth) for each in seen])
    anyone = (np.abs(_mouths(shapes) - _mouths(scheme.template()[None])) / _MOUTH_SPREADS).sum(
        axis=1
    )
    own = np.array([_gap(shapes, upper, lower) for upper, lower in _OWN_GAPS]).T
    open_eyed = ~_blinking(shapes) | _blinking(shapes).all()
    resting = open_eyed & (anyone <= np.median(anyone[open_eyed]))
    unusual = (np.abs(own - np.median(own[resting], axis=0)) / _OWN_SPREADS).sum(axis=1)
    turned = np.array([pose.apart(each.landmarks, scheme.template()) for each in seen])
    aside = [(s.irises - eyes.middles(s.landmarks))[:, 1] / eyes.widths(s.landmarks) for s in seen]
    away = turned / _TURN_SPREAD + np.abs(np.mean(aside, axis=1)) / _GAZE_SPREAD
    return int(frames[(anyone + unusual + away - _HEAD_START * (frames < _FIRST_FRAMES)).argmin()])


def _mouths(shapes: Points) -> Vector:
    """Each mouth's opening, its width, and the lift of its corners."""
    parted = _gap(shapes, scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP)
    lift = _gap(shapes, scheme.MOUTH_CORNERS, [scheme.UPPER_LIP_INSIDE, scheme.LOWER_LIP_INSIDE])
    return np.c_[parted, [mouth_width(shape) for shape in shapes], lift]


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
