"""The faces of one picture while they are corrected: which is chosen, undo, and saving."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from napari_fet.face import Face
from napari_fet.io.record import IMPORTED, FaceRecord, largest_first, radius
from napari_fet.landmarks import editing
from napari_fet.landmarks.corrections import CorrectionStore
from napari_fet.landmarks.fingerprints import stamped
from napari_fet.landmarks.reading import FoundFaces
from napari_fet.scheme import Points

_UNDO_STEPS = 1000


class _State(NamedTuple):
    records: tuple[FaceRecord, ...]
    chosen: int


class History(NamedTuple):
    """What is left of a session once its picture is put away; see `Session.resume`."""

    past: tuple[_State, ...]
    state: _State
    future: tuple[_State, ...]
    is_saved: bool


class Session:
    """Every change is one undo step, and `save` writes what is not saved yet.

    Parameters
    ----------
    found
        The picture and its faces, perhaps none. Without a path or a key, nothing is saved.
    chosen
        The index of the face to edit.
    """

    def __init__(self, found: FoundFaces, chosen: int = 0) -> None:
        self.found = found
        self._state = _State(found.records, chosen)
        self._past: deque[_State] = deque(maxlen=_UNDO_STEPS)
        self._future: list[_State] = []
        self._saved = found.records
        self._replaced: tuple[FaceRecord, ...] = ()
        key = found.key or found.path
        known = self._in_frame(found.records)
        self._store = CorrectionStore(key, known, found.stale) if key else None

    @property
    def history(self) -> History:
        return History(tuple(self._past), self._state, tuple(self._future), self.is_saved)

    def resume(self, history: History) -> None:
        """Carry on from an earlier session on this picture. A change since then is one step."""
        now = self._state
        self._past.extend(history.past)
        self._state, self._future = history.state, list(history.future)
        is_unstored = self.found.frame is not None and not self.found.file  # a frame with no face
        if history.is_saved and set(now.records) != set(self.records) and not is_unstored:
            self._change(*now)
        elif history.is_saved:
            self._saved = self.records  # perhaps in another order

    @property
    def records(self) -> tuple[FaceRecord, ...]:
        return self._state.records

    @property
    def chosen(self) -> int:
        return self._state.chosen

    @property
    def record(self) -> FaceRecord:
        return self.records[self.chosen]

    def face(self, points: Points | None = None) -> Face:
        """The chosen face, or the picture with other `points`."""
        return self.face_of(self.record if points is None else FaceRecord.of(points))

    def face_of(self, record: FaceRecord) -> Face:
        return record.face(self.found.image, path=self.found.path, profile=self.found.profile)

    def choose(self, index: int) -> None:
        self._state = _State(self.records, range(len(self.records))[index])

    def face_at(self, position: ArrayLike) -> int | None:
        """The index of the face under a click."""
        distances = [
            np.linalg.norm(record.points.mean(axis=0) - np.asarray(position))
            / radius(record.points)
            for record in self.records
        ]
        return int(np.argmin(distances)) if min(distances, default=np.inf) < 1.7 else None

    def edit(self, record: FaceRecord) -> None:
        """Replace the chosen face; points that cannot be a face in this picture are refused."""
        self.face_of(record)
        before, after = self.records[: self.chosen], self.records[self.chosen + 1 :]
        self._change((*before, record, *after), self.chosen)

    def place(self, record: FaceRecord) -> None:
        """Add a face and choose it. If it is there already, only its corrections are kept."""
        twins = [index for index, other in enumerate(self.records) if other.is_same_face(record)]
        if twins:
            self.choose(twins[0])
            self._swap(editing.redetected(self.record, record))
        else:
            self._change((*self.records, record), len(self.records))

    def take_points(self, points: Points) -> None:
        """Move the face that is there, or else the chosen one, to `points`, as corrections."""
        record = FaceRecord.of(points, size=self.found.image.shape[:2])
        if not self.records:
            self.face_of(record)
            self.place(record)
            return
        twins = [index for index, other in enumerate(self.records) if other.is_same_face(record)]
        self.choose(twins[0] if twins else self.chosen)
        self._swap(self.record.with_points(points))

    def take_import(self, imported: Sequence[FaceRecord]) -> None:
        """Take a file's faces in the place of those that they lie on, as one undo step.

        A face to which the file adds nothing stays as it is, since most formats hold less.
        """
        new = [next((old for old in self.records if old.includes(one)), one) for one in imported]
        kept = [old for old in self.records if not any(map(old.is_same_face, new))]
        records = largest_first([*new, *kept])
        if any(old.is_worked_on and old not in records for old in self.records):
            self._replaced = self._replaced or self.records
        self._replace(tuple(records), records.index(new[0]))

    def take_version(self, records: Sequence[FaceRecord]) -> None:
        """Go over to another version of all the faces, as one undo step."""
        self._replace(tuple(records), self.chosen if self.chosen < len(records) else 0)

    def remove_face(self) -> None:
        self._replace(self.records[: self.chosen] + self.records[self.chosen + 1 :], 0)

    def take_detection(self, detected: Sequence[FaceRecord]) -> None:
        """Take over a new detection of the whole picture. Corrections and missed faces stay."""
        records = list(self.records)
        for new in detected:
            twin = next((i for i, old in enumerate(self.records) if old.is_same_face(new)), None)
            if twin is None:
                records.append(new)
            else:
                records[twin] = editing.redetected(records[twin], new)
        self._replace(tuple(records), self.chosen)

    def mark_done(self, done: bool = True) -> None:
        """Mark the chosen face as done, or open it again."""
        self.edit(replace(self.record, done=done, rejected=False))

    def reject(self) -> None:
        """Rule the chosen face out of exports and training. It keeps its points and its number."""
        self.edit(replace(self.record, done=False, rejected=True))

    def next_open(self) -> int | None:
        """The index of the first open face after the chosen one, or else before it."""
        order = [*range(self.chosen + 1, len(self.records)), *range(self.chosen)]
        return next((index for index in order if self.records[index].is_open), None)

    def _swap(self, record: FaceRecord) -> None:
        """`edit`, for points that no hand moved."""
        self.face_of(record)
        if not np.array_equal(record.points, self.record.points):
            record = replace(record, done=False)
        before, after = self.records[: self.chosen], self.records[self.chosen + 1 :]
        self._replace((*before, record, *after), self.chosen)

    def _replace(self, records: tuple[FaceRecord, ...], chosen: int) -> None:
        """A change of whole faces. If a person's points go, the next save keeps a copy."""
        if not self._replaced and any(_is_lost(old, records) for old in self.records):
            self._replaced = self.records
        self._change(records, chosen)

    def _change(self, records: tuple[FaceRecord, ...], chosen: int) -> None:
        if records != self.records:
            self._past.append(self._state)
            self._future.clear()
            self._state = _State(records, chosen)

    @property
    def has_work(self) -> bool:
        """Whether anything here would not come back by detecting again."""
        return self.can_undo or any(record.is_edited for record in self.records)

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        if self._past:
            self._future.append(self._state)
            self._state = self._past.pop()

    def redo(self) -> None:
        if self._future:
            self._past.append(self._state)
            self._state = self._future.pop()

    @property
    def is_saved(self) -> bool:
        return self._store is None or self.records == self._saved

    def save(self, even_unchanged: bool = False) -> tuple[Path, Path | None] | None:
        """Save if anything changed; see `CorrectionStore.save`."""
        if self._store is None or (self.is_saved and not even_unchanged):
            return None
        outcome = self._store.save(self.stamped(self.records), self.stamped(self._replaced))
        self._saved, self._replaced = self.records, ()
        return outcome

    def stamped(self, records: Sequence[FaceRecord]) -> list[FaceRecord]:
        """Records of this picture as they are stored: with its fingerprint, and its frame."""
        return self._in_frame([stamped(self.found.image, record) for record in records])

    def _in_frame(self, records: Sequence[FaceRecord]) -> list[FaceRecord]:
        frame = self.found.frame
        return [record if frame is None else replace(record, frame=frame) for record in records]


def _is_lost(old: FaceRecord, records: Sequence[FaceRecord]) -> bool:
    """Whether points that a person moved, passed or brought are in none of the `records`."""
    theirs = old.placed | old.done | (old.source == IMPORTED)
    stays = (np.array_equal(old.points[theirs], new.points[theirs]) for new in records)
    return bool(theirs.any()) and not any(stays)
