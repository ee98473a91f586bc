"""What every animation is: an expression for each frame, applied on demand."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_fet import scheme
from napari_fet.dynamic.lazy import WORKERS, LazyStack, ReadAhead
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.io.files import StrPath
from napari_fet.pixels import Image
from napari_fet.scheme import Points
from napari_fet.static.aligned import Weighted, align
from napari_fet.static.applying import RestingTarget, Transfer, replacing
from napari_fet.static.diagnostics import Finding, Sources, diagnose, diagnose_inputs, warn_of
from napari_fet.static.expression import Expression
from napari_fet.static.gesture import Gesture
from napari_fet.static.motion import Motion
from napari_fet.static.settings import TransferSettings

if TYPE_CHECKING:
    from napari_fet.io.video import Progress

_THREADS_FROM = 150
_CHECKED_FRAMES = 24
_AHEAD_BYTES = 64 * 2**20


@dataclass(frozen=True, eq=False)
class Playback:
    """When frames show. `times` has each one's start in seconds, and then the last one's end."""

    times: NDArray[np.float64]
    sound: Path | None = None
    inputs: tuple[Path | None, ...] = ()


class Frames(LazyStack, ABC):
    """A lazy sequence of pictures of the target: `len()`, `[i]`, slices and iteration.

    Each picture has the target's size, channels and depth. Memory does not grow with the length.
    """

    def __init__(
        self, target: Face, settings: TransferSettings, playback: Playback, limit: ArrayLike | None
    ) -> None:
        self.target, self.settings, self.playback, self.limit = target, settings, playback, limit
        self._resting = RestingTarget(target, settings, limit)
        self.shape, self.dtype = (len(self.times), *target.image.shape), target.image.dtype
        ahead = int(np.clip(_AHEAD_BYTES // target.image.nbytes, 1, 2 * WORKERS))
        # A small face's transfer is mostly Python, which threads only slow down.
        workers = WORKERS if face_width(target.landmarks) > _THREADS_FROM else 1
        self._transfers = ReadAhead[Transfer](len(self), ahead, workers)

    def with_settings(self, settings: TransferSettings) -> Self:
        """The same source and timing through another transfer, as in the rows of figure 15."""
        other = copy(self)
        vars(other).pop("landmarks", None)
        Frames.__init__(other, self.target, settings, self.playback, self.limit)
        return other

    @abstractmethod
    def expression(self, index: int) -> Expression:
        """What the source does in a frame."""

    @abstractmethod
    def motions(self, index: int) -> list[tuple[float, Motion]]:
        """The weighted motions of that expression, without making a picture."""

    @abstractmethod
    def taken_off(self, index: int) -> float:
        """How much of a clear expression of the target's own is taken off in a frame."""

    def _taken_off(self, index: int) -> float:
        return self.taken_off(index) if self._resting.has_expression else 0

    def _eased_in(self, keyframes: Iterable[Weighted], times: ArrayLike, moment: float) -> float:
        """`taken_off`, from none at the first keyframe. Once it is off, it stays off."""
        strength = self.settings.strength * self.settings.shape_strength
        shares = [0, *(min(strength * replacing(each), 1) for each in list(keyframes)[1:])]
        return float(np.interp(moment, np.asarray(times), np.maximum.accumulate(shares)))

    @abstractmethod
    def sources(self) -> Sources:
        """The photographs to check: for each person, the neutral one first."""

    @property
    def findings(self) -> list[Finding]:
        """Reasons to doubt the inputs, which `save` logs, or the frame that has moved most."""

        def moved(index: int) -> float:
            return np.square(sum(w * (m.moved - m.rest) for w, m in self.motions(index))).sum()

        return diagnose(self.transfer(max(self._spread(), key=moved)), self.sources())

    def _spread(self) -> list[int]:
        """A few frames that stand for all."""
        return np.unique(np.linspace(0, len(self) - 1, _CHECKED_FRAMES).astype(int)).tolist()

    @property
    def times(self) -> NDArray[np.float64]:
        """When each frame starts, in seconds."""
        return self.playback.times[:-1]

    @property
    def rate(self) -> float:
        """The mean number of frames a second."""
        return len(self) / float(self.playback.times[-1] - self.playback.times[0])

    @property
    def summary(self) -> str:
        """What the user should know of this animation."""
        return f"{len(self)} frames at {self.rate:.4g} a second."

    def transfer(self, index: int) -> Transfer:
        """A frame's static transfer, with every stage."""
        return self._transfers.get(self.counted(index), self._transfer)

    def _transfer(self, index: int) -> Transfer:
        return self._resting.apply(self.expression(index).parts, self._taken_off(index))

    def frame(self, index: int) -> Image:
        return self.transfer(index).image

    def placed(self, index: int, points: Points) -> Points:
        """Positions in a frame's transfer as positions in the frame."""
        return points

    def landmarks_of(self, frames: Iterable[int]) -> Points:
        """The result's landmarks in those frames, without making their pictures."""
        found = []
        for index in frames:
            gestures = [(weight, Gesture(motion)) for weight, motion in self.motions(index)]
            start = self._resting.shape(self._taken_off(index))
            aligned = align(gestures, start, self.settings, self.limit, self.target)
            found.append(self.placed(index, aligned.points[: scheme.COUNT]))
        return np.array(found)

    @cached_property
    def landmarks(self) -> Points:
        """(frames, 68, 2) landmarks of the result."""
        return self.landmarks_of(range(len(self)))

    def save(
        self, path: StrPath, overwrite: bool = False, progress: "Progress | None" = None
    ) -> None:
        """Write an MP4, a GIF, a TIFF stack, or for a name without a suffix a folder of PNGs.

        `progress` is called with (done, total). If it raises, nothing is written.
        """
        from napari_fet.io.video_export import write_frames

        write_frames(
            path,
            self,
            times=self.playback.times,
            sound=self.playback.sound,
            profile=self.target.profile,
            overwrite=overwrite,
            inputs=(*self.playback.inputs, self.target.path),
            progress=progress,
        )
        start = self._resting.shape(max(map(self._taken_off, self._spread())))
        warn_of(diagnose_inputs(self.sources(), start))
