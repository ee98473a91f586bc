"""Which of a clip's frames need a person's eye."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.dynamic.performance import Performance
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks import suspects
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.tracking.track import runs

_AT_A_TIME = 8  # frames
_NEARBY = 0.15  # seconds either way, within which frames show much the same


class Review:
    """The suspect points of one track, found a few frames at a time."""

    def __init__(self, performance: Performance, detection: DetectionSettings) -> None:
        self._clip, self._tracked, self._detection = (
            performance.clip,
            performance.tracked,
            detection,
        )
        self._unsteady = np.zeros((len(self._clip), scheme.COUNT), np.float32)
        self._is_checked = ~self._tracked.found

    @property
    def unchecked(self) -> int:
        return int(np.count_nonzero(~self._is_checked))

    def check_some(self, start: int = 0) -> None:
        """Check the next few frames that wait, from `start` on and then from the beginning."""
        waiting, chosen = np.flatnonzero(~self._is_checked), self._detection
        for frame in np.r_[waiting[waiting >= start], waiting[waiting < start]][:_AT_A_TIME]:
            record = FaceRecord.of(self._tracked.landmarks[frame], DETECTED)
            self._unsteady[frame] = suspects.unsteadiness(
                self._clip.frame(int(frame)), record, chosen.predictor, chosen.detector
            )
            self._is_checked[frame] = True

    def unsteady(self, performance: Performance, frame: int) -> NDArray[Any] | None:
        """A frame's `suspects.unsteadiness`, once it is checked."""
        return self._still_wrong(performance, frame) if self._is_checked[frame] else None

    def _still_wrong(self, performance: Performance, frames: int | slice) -> NDArray[Any]:
        is_as_tracked = performance.track.landmarks[frames] == self._tracked.landmarks[frames]
        return self._unsteady[frames] * is_as_tracked.all(axis=-1)

    def _scores(self, performance: Performance) -> NDArray[np.float64]:
        """Above 1 for a suspect frame, infinite for a lost one, and 0 once it is closed."""
        scores = suspects.face_suspicion(self._still_wrong(performance, slice(None)))
        scores = np.where(self._tracked.found, scores + self._tracked.covered, np.inf)
        for frame, record in performance.corrections.items():
            if not record.is_open or (record.placed.any() and not self._tracked.found[frame]):
                scores[frame] = 0
        return scores

    def lanes(self, performance: Performance) -> dict[str, NDArray[Any]]:
        """A value a frame for each kind. One that only follows a correction is half corrected."""
        corrected = (performance.track.landmarks != self._tracked.landmarks).any(axis=(1, 2)) / 2
        done = np.zeros(len(corrected))
        for frame, record in performance.corrections.items():
            if record.placed.any() or record.placed_irises is not None:
                corrected[frame] = 1
            done[frame] = record.done
        suspect = (self._scores(performance) > suspects.FLAGGED) & self._tracked.found
        return {
            "corrected": corrected,
            "done": done,
            "suspect": suspect,
            "lost": ~self._tracked.found,
        }

    def worst_first(self, performance: Performance) -> list[int]:
        """The frames that are open: the lost ones, and then by their most suspect points."""
        closed = {frame for frame, record in performance.corrections.items() if not record.is_open}
        ranked = np.argsort(-self._scores(performance), kind="stable").tolist()
        return [frame for frame in ranked if frame not in closed]

    def stretch_of(self, frame: int) -> range:
        """The frames for which a look at this one will do: its gap, or its close neighbours."""
        times = self._clip.times[:-1]
        (near,) = runs(np.abs(times - times[frame]) <= _NEARBY)
        return next((gap for gap in self._tracked.gaps if frame in gap), near)
