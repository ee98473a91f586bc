"""Drive a target with a clip: frame by frame, or through a few keyframes and K-TensorFace."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from napari_fet.dynamic.animation import Animation, aligned_for
from napari_fet.dynamic.choosing import (
    in_plain_view,
    neutral_frame,
    paced,
    pick_keyframes,
    shape_in,
)
from napari_fet.dynamic.head import head_motion, with_head_moved
from napari_fet.dynamic.model import fit_model
from napari_fet.dynamic.performance import Performance, read_performance
from napari_fet.dynamic.sequence import Frames, Playback
from napari_fet.dynamic.settings import MAX_KEYFRAMES, ModelSettings, ReenactSettings
from napari_fet.errors import SettingError, naming
from napari_fet.face import Face
from napari_fet.geometry.alignment import Similarity, face_width
from napari_fet.io.files import StrPath
from napari_fet.io.video import Progress
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.pixels import Image
from napari_fet.scheme import Points
from napari_fet.settings import Settings, refuse_unknown
from napari_fet.static.applying import check_face
from napari_fet.static.detail.grid import working_width
from napari_fet.static.diagnostics import Sources
from napari_fet.static.expression import Expression, estimated_neutral
from napari_fet.static.gesture import Gesture, Neutral, Photographs
from napari_fet.static.irises import shape_of
from napari_fet.static.motion import Motion
from napari_fet.static.rest import OwnExpression
from napari_fet.static.settings import TransferSettings

SETTINGS: tuple[type[Settings], ...] = (
    ReenactSettings, ModelSettings, TransferSettings, DetectionSettings,
)  # fmt: skip
_MOST_LOOKS = 200

logger = logging.getLogger(__name__)


class Reenactment(Frames):
    """The target, driven by a clip, with the clip's timing and sound.

    Attributes
    ----------
    performance
        The clip and its tracked landmarks.
    neutral
        The number of the frame that shows no expression.
    never_rests
        Even that frame has a clear expression, so the face at rest was estimated from it.
    keyframes, animation
        The frames that stand for the whole clip, and their animation; or else [] and None.
    """

    def __init__(
        self,
        performance: Performance,
        target: Face,
        settings: TransferSettings,
        neutral: int,
        head_movement: float = 0,
        keyframes: Sequence[int] = (),
        model: ModelSettings | None = None,
        limit: ArrayLike | None = None,
        may_estimate: bool = False,
    ) -> None:
        clip = performance.clip
        super().__init__(target, settings, Playback(clip.times, clip.sound, clip.files), limit)
        self.performance, self.neutral, self.head_movement = performance, neutral, head_movement
        self.keyframes, self.animation = list(keyframes), None
        self._track, resting = performance.track, performance.face(neutral)
        self._resting_shape = shape_in(self._track, neutral)
        width = min(face_width(resting.landmarks), face_width(target.landmarks))
        self.never_rests = may_estimate and OwnExpression.of(self._face(neutral)).plainness() > 0.5
        if self.never_rests:
            resting = estimated_neutral(self._face(neutral))
            self._resting_shape = shape_of(resting)
        self._rest = Neutral(resting, working_width(width), self.never_rests)
        # Whoever corrected a frame, or chose it, has seen that the face is there.
        self._plain = np.union1d(
            np.flatnonzero(in_plain_view(self._track)), [neutral, *performance.corrections]
        )
        if self.keyframes:
            # An estimated rest comes before the first keyframe, and no frame goes back to it.
            pictures = [resting] * self.never_rests + list(map(self._face, keyframes))
            faces = aligned_for(pictures, target, settings)
            fitted = fit_model(faces, model or ModelSettings())
            places = paced(performance.tracked, clip.times, self.keyframes)
            moments = fitted.moments_at(places + self.never_rests)
            rest = 0 if self.never_rests else self.keyframes.index(neutral)
            self.animation = Animation(
                fitted, moments, target, settings, self.playback, limit, rest
            )

    @property
    def gaps(self) -> list[range]:
        """The runs of frames in which the person was not seen."""
        return self._track.gaps

    @property
    def summary(self) -> str:
        notes = list(self._track.notes)
        if self.performance.corrections:
            notes.append(f"Corrected frames: {str(sorted(self.performance.corrections))[1:-1]}.")
        return "\n".join([f"{super().summary} {self.choices}", *(shorten(n, 400) for n in notes)])

    @property
    def choices(self) -> str:
        picked = f" The keyframes are {', '.join(map(str, self.keyframes))}."
        rest = f"Frame {self.neutral} is the neutral one."
        if self.never_rests:
            rest = f"No frame looks neutral, so rest is an estimate from frame {self.neutral}."
        return rest + picked * bool(self.keyframes)

    def expression(self, index: int) -> Expression:
        if self.animation:
            return self.animation.expression(index)
        ((_, motion),), nearest = (
            self.motions(index),
            min(self._around(index), key=lambda n: abs(n - index)),
        )
        return Expression.of(Gesture(motion, Photographs(self._rest, self._face(nearest))))

    def motions(self, index: int) -> list[tuple[float, Motion]]:
        if self.animation:
            return self.animation.motions(index)
        before, after = self._around(index)
        shape = shape_in(self._track, before)
        if after != before:
            shape = shape.towards(shape_in(self._track, after), (index - before) / (after - before))
        return [(1, Motion.between(self._resting_shape, shape))]

    def taken_off(self, index: int) -> float:
        """The same in every frame: the target starts from rest, unless the mouth never moves."""
        return min(self.settings.strength * self.settings.shape_strength, 1) * self._takes_mouth

    @cached_property
    def _takes_mouth(self) -> float:
        frames = range(0, len(self), 1 + len(self) // _MOST_LOOKS)
        return max(Gesture(motion).takes_mouth for i in frames for _, motion in self.motions(i))

    def _around(self, index: int) -> tuple[int, int]:
        """The frame twice, or where the face is gone or covered, those on either side of that."""
        before = max(bisect_right(self._plain, index) - 1, 0)
        after = min(bisect_left(self._plain, index), len(self._plain) - 1)
        return int(self._plain[before]), int(self._plain[after])

    def _face(self, index: int) -> Face:
        shape = shape_in(self._track, index)
        return replace(self.performance.face(index), irises=shape.irises, depth=shape.depth)

    def sources(self) -> Sources:
        return [[self._rest.face]]  # the tracker has kept to one person

    def source(self, index: int) -> Face:
        return self.animation.source(index) if self.animation else self.performance.face(index)

    def frame(self, index: int) -> Image:
        image = super().frame(index)
        if not self.head_movement or index == self.neutral:
            return image
        return with_head_moved(image, self.target.landmarks, self._head(index))

    def placed(self, index: int, points: Points) -> Points:
        return self._head(index)(points) if self.head_movement else points

    def _head(self, index: int) -> Similarity:
        neutral, moved = self._track.landmarks[[self.neutral, index]]
        return head_motion(neutral, moved, self.target.landmarks, self.head_movement)


def reenact(
    video_path: Any,
    target: Face,
    *,
    keyframes: int | Sequence[int] | None = None,
    landmarks: StrPath | None = None,
    limit: ArrayLike | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Reenactment:
    """Make `target` do what the person in a clip does.

    The clip is tracked now; pictures are made when they are asked for.

    Parameters
    ----------
    video_path
        An MP4, MOV, WebM, AVI or GIF file, a folder of frames, or a stack of pictures.
    target
        A Face with no expression.
    keyframes
        Go through K-TensorFace with so many frames, picked automatically, or with the frames of
        these numbers, counted from 0. The neutral frame is then one of them.
    landmarks
        A landmark file with a face for each frame, such as OpenFace's, to use instead of tracking.
    limit
        An array of the target's rows and columns. Pixels where it is 0 do not change.
    progress
        Called with (done, total) while the clip is read and tracked.
    **settings
        Any setting of `Expression.apply` or `detect_faces`, K-TensorFace's as in `animate`, and
        those below.

    Other Parameters
    ----------------
    person : int
        Whom to follow: 1 is the largest face of the first frame that has any.
    likeness : float
        How alike a face must look to count as that person after a gap; 0 takes any face.
    neutral_frame : int
        The frame, counted from 0, that shows no expression. -1, the default, finds it.
    head_movement : float
        From 0 to 1: how much of the head's shift, tilt and approach the target repeats.
    carry : float
        Seconds over which a corrected landmark fades, before and after its frame.
    folder_rate : float
        Frames a second of a folder or stack of frames.

    Returns
    -------
    A lazy sequence of pictures, with `landmarks`, `gaps`, `expression(i)`, `transfer(i)` and
    `save(path)`.

    Examples
    --------
    >>> fet.reenact("smile.mp4", fet.read_face("target.jpg")).save("result.mp4")
    """
    refuse_unknown(settings, [name for kind in SETTINGS for name in kind.declarations()], "setting")
    for kind in SETTINGS:
        kind.picked_from(settings)  # a wrong value is refused before the wait
    check_face(target, "target")
    chosen, detection = (
        ReenactSettings.picked_from(settings),
        DetectionSettings.picked_from(settings),
    )
    performance = read_performance(video_path, chosen, detection, landmarks, progress)
    result = reenact_performance(performance, target, keyframes, limit, **settings)
    also = (*result.playback.inputs, Path(landmarks) if landmarks else None)
    result.playback = replace(result.playback, inputs=also)
    level = logging.WARNING if result.never_rests else logging.INFO
    logger.log(level, "%s: %s", performance.clip.name, result.choices)
    return result


def reenact_performance(
    performance: Performance,
    target: Face,
    keyframes: int | Sequence[int] | None = None,
    limit: ArrayLike | None = None,
    **settings: Any,
) -> Reenactment:
    """`reenact` for a clip that is tracked already."""
    chosen = ReenactSettings.picked_from(settings)
    with naming(performance.clip.name):
        neutral, numbers = _frames_to_use(performance, chosen.neutral_frame, keyframes)
    transfer, model = TransferSettings.picked_from(settings), ModelSettings.picked_from(settings)
    return Reenactment(
        performance,
        target,
        transfer,
        neutral,
        chosen.head_movement,
        numbers,
        model,
        limit,
        chosen.neutral_frame < 0,
    )


def _frames_to_use(performance: Performance, neutral: int, keyframes: Any) -> tuple[int, list[int]]:
    """The neutral frame and the keyframes. Corrections play no part, so a drag changes neither."""
    track = performance.tracked
    by_hand = list(keyframes) if np.iterable(keyframes) else []
    for number in [*by_hand, *([neutral] if neutral >= 0 else [])]:
        if not isinstance(number, Integral) or int(number) not in range(len(track.found)):
            raise SettingError(f"there is no frame {number!r}. Use 0 to {len(track.found) - 1}.")
        if not track.found[int(number)]:
            raise SettingError(f"the person is not seen in frame {number}. Choose another.")
    if neutral < 0:
        among = np.isin(np.arange(len(track.found)), by_hand) if by_hand else track.found
        neutral = neutral_frame(replace(track, found=among))
    if keyframes is None:
        return neutral, []
    if isinstance(keyframes, Integral) and 2 <= int(keyframes) <= MAX_KEYFRAMES:
        by_hand = pick_keyframes(track, performance.clip.times, int(keyframes), neutral)
    numbers = sorted({neutral, *map(int, by_hand)})
    if len(numbers) < 2:
        raise SettingError(
            f"{keyframes!r} gives fewer than two keyframes. Give a count from 2 to "
            f"{MAX_KEYFRAMES}, or the numbers of two frames or more."
        )
    return neutral, numbers
