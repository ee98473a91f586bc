"""One person's points in every frame of a clip."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Track:
    """One person's landmarks in every frame.

    Attributes
    ----------
    landmarks
        (frames, 68, 2). Across a gap they pass evenly from one side's to the other's.
    found
        For each frame, whether the person was seen.
    notes
        What the user should know: other faces, gaps and covered frames.
    irises, depth
        (frames, 2, 2) and (frames, 68), as in `Face`. None unless the face mesh placed the points.
    covered
        For each frame, whether a hand or the like hides part of the face. The points there are
        the detector's guess. If it is left out, no frame is covered.
    faces
        How many there were to choose from, in the frame where the person was first seen.
    """

    landmarks: NDArray[np.float32] = field(repr=False)
    found: NDArray[np.bool_] = field(repr=False)
    notes: tuple[str, ...] = ()
    irises: NDArray[np.float32] | None = field(default=None, repr=False)
    depth: NDArray[np.float32] | None = field(default=None, repr=False)
    covered: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool), repr=False)
    faces: int = 1

    def __post_init__(self) -> None:
        if not len(self.covered):
            object.__setattr__(self, "covered", np.zeros_like(self.found))

    @property
    def gaps(self) -> list[range]:
        """The runs of frames without the person."""
        return runs(~self.found)

    def nearest_found(self, index: int) -> int:
        if self.found[index]:
            return index
        seen = np.flatnonzero(self.found)
        return int(seen[np.abs(seen - index).argmin()])


def runs(marked: NDArray[np.bool_]) -> list[range]:
    edges = np.flatnonzero(np.diff(np.r_[False, marked, False]))
    return [range(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def bridged(track: Track, name: str) -> Track:
    """Fill the gaps in place. The notes gain the gaps and the covered frames, and are logged."""
    for values in (track.landmarks, track.irises, track.depth):
        if values is not None:
            for gap in track.gaps:
                start = values[gap.start - 1] if gap.start else values[gap.stop]
                end = values[gap.stop] if gap.stop < len(values) else start
                values[gap.start : gap.stop] = np.linspace(start, end, len(gap) + 2)[1:-1]
    notes = list(track.notes)
    if track.gaps:
        missing = frame_list(np.flatnonzero(~track.found))
        notes.append(f"the person is not seen in {missing}; the expression is bridged there.")
    if track.covered.any():
        covered = frame_list(np.flatnonzero(track.covered))
        notes.append(f"something covers part of the face in {covered}.")
    named = tuple(f"{name}: {note}" for note in notes)
    for note in named:
        logger.warning("%s", note)
    return replace(track, notes=named)


def frame_list(frames: Iterable[int]) -> str:
    """Frame numbers for a message, as in "frames 0, 5 to 9"."""
    numbers = np.array(sorted(frames))
    spans = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    texts = (f"{span[0]}" if len(span) == 1 else f"{span[0]} to {span[-1]}" for span in spans)
    return f"{'frames' if len(numbers) > 1 else 'frame'} {', '.join(texts)}"
