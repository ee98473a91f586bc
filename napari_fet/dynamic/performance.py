"""A clip with its tracked person, and the user's corrections to single frames."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from napari_fet.dynamic.settings import ReenactSettings
from napari_fet.errors import InputError, naming
from napari_fet.face import Face
from napari_fet.io.files import StrPath
from napari_fet.io.landmarks import read_records
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.io.video import Clip, Progress, open_clip
from napari_fet.landmarks.clip_records import check_frames, clip_key, frames_of_person, saved_frames
from napari_fet.landmarks.corrections import CorrectionStore
from napari_fet.landmarks.fingerprints import stamped
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.tracking import Track, corrected, track_face, track_from_records

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Performance:
    """One person in a clip.

    Attributes
    ----------
    tracked
        The landmarks before any correction.
    corrections
        This person's corrected frames, by number.
    saved
        The records in the clip's file of corrections, other people's too.
    carry
        Seconds over which a correction fades.
    stale
        The saved records that no longer fit their frames.
    """

    clip: Clip
    tracked: Track
    corrections: dict[int, FaceRecord] = field(repr=False)
    saved: tuple[FaceRecord, ...] = field(repr=False)
    carry: float
    stale: tuple[FaceRecord, ...] = field(default=(), repr=False)

    @cached_property
    def track(self) -> Track:
        """The landmarks with the corrections carried over to their neighbours."""
        return corrected(self.tracked, self.corrections, self.clip.times, self.carry)

    def face(self, index: int) -> Face:
        with naming(f"{self.clip.name}, frame {index}"):
            return self.record(index).face(self.clip.frame(index))

    def record(self, index: int) -> FaceRecord:
        """A frame's landmarks, in which only those that were moved in that frame are corrected."""
        shown, own = self.track.landmarks[index], self.corrections.get(index)
        seen: dict[str, Any] = {
            name: None if values is None else values[index]
            for name, values in (("irises", self.tracked.irises), ("depth", self.tracked.depth))
        }
        if own is None:
            return FaceRecord.of(shown, DETECTED, frame=index, **seen)
        points, initial = np.where(own.corrected[:, None], [own.points, own.initial], shown)
        return replace(own, points=points, initial=initial, **seen)

    def with_correction(self, record: FaceRecord) -> "Performance":
        """With an edited `record` for its frame. One with nothing moved removes the correction."""
        corrections = self.corrections | {record.frame or 0: record}
        return replace(self, corrections={i: r for i, r in corrections.items() if r.is_edited})

    def save(self) -> "Performance":
        """Put the corrections into the store."""
        others = [record for record in self.saved if not self._takes_the_place_of(record)]
        unchanged = {record: record for record in self.saved}
        own = (
            unchanged.get(record) or stamped(self.clip.frame(index), record)
            for index, record in self.corrections.items()
        )
        records = (*others, *own)
        if set(records) != set(self.saved):
            CorrectionStore(clip_key(self.clip), self.saved, self.stale).save(records)
        return replace(self, saved=records)

    def _takes_the_place_of(self, saved: FaceRecord) -> bool:
        own = self.corrections.get(saved.frame or 0)
        return _is_of(self.tracked, saved) or bool(own and own.is_same_face(saved))


def read_performance(
    video: Any,
    settings: ReenactSettings,
    detection: DetectionSettings,
    landmarks: StrPath | None = None,
    progress: Progress | None = None,
) -> Performance:
    """Open a clip, track its person or read the file `landmarks`, and load saved corrections."""
    clip = open_clip(video, settings.folder_rate, progress)
    if landmarks:
        records = read_records(landmarks)
        with naming(landmarks):
            records = frames_of_person(records, settings.person)
            track = track_from_records(clip, records)
            check_frames(clip, records, detection)
    else:
        track = track_face(clip, settings.person, settings.likeness, detection, progress)
    saved = saved_frames(clip, detection)
    own = {record.frame or 0: record for record in saved.records if _is_of(track, record)}
    if own:
        logger.info("%s: using the saved corrections in %s.", clip.name, saved.file)
    notes = tuple(f"{clip.name}: {warning}" for warning in saved.warnings)
    for note in notes:
        logger.warning("%s", note)
    track = replace(track, notes=(*track.notes, *notes))
    return Performance(clip, track, own, saved.records, settings.carry, saved.stale)


def _is_of(track: Track, record: FaceRecord) -> bool:
    """Whether the record corrects this person."""
    if not record.is_edited or record.frame is None or not 0 <= record.frame < len(track.found):
        return False
    try:
        return record.is_same_face(FaceRecord.of(track.landmarks[record.frame], frame=record.frame))
    except InputError:
        return False
