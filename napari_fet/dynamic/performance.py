"""A clip with its tracked person, and the user's corrections to single frames."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from napari_fet.dynamic.settings import ReenactSettings
from napari_fet.errors import InputError, OutputError, naming
from napari_fet.face import Face
from napari_fet.io.files import StrPath
from napari_fet.io.landmarks import absolute, read_records, write_records
from napari_fet.io.record import BRIDGED, DETECTED, FaceRecord
from napari_fet.io.video import Clip, Progress, open_clip
from napari_fet.landmarks.clip_records import StoredFrames, checked_frames, clip_key, saved_frames
from napari_fet.landmarks.corrections import CorrectionStore
from napari_fet.landmarks.fingerprints import stamped
from napari_fet.landmarks.places import places
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.tracking import Track, frames_of_person, track_face, track_from_records
from napari_fet.landmarks.tracking.spreading import Spreader

_SAMPLED_FRAMES = 5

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
        Seconds over which a correction fades, where its error lasts longer than it can hold.
    stale
        The saved records that no longer fit their frames.
    dragged
        The frame in which a point is on the move. Its correction spreads once that is let go.
    """

    clip: Clip
    tracked: Track
    corrections: dict[int, FaceRecord] = field(repr=False)
    saved: tuple[FaceRecord, ...] = field(repr=False)
    carry: float
    stale: tuple[FaceRecord, ...] = field(default=(), repr=False)
    dragged: int | None = None
    _spreader: Spreader | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        # Each new correction makes a new performance, which need not measure the others again.
        if self._spreader is None or self._spreader.track is not self.tracked:
            object.__setattr__(self, "_spreader", Spreader(self.clip, self.tracked))

    @cached_property
    def track(self) -> Track:
        """The landmarks with the corrections carried over to their neighbours."""
        assert self._spreader
        return self._spreader.corrected(self.corrections, self.carry, self.dragged)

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
            source = DETECTED if self.tracked.found[index] else BRIDGED
            return FaceRecord.of(shown, source, frame=index, **seen)
        stays = own.corrected | own.done
        points, initial = np.where(stays[:, None], [own.points, own.initial], shown)
        return replace(own, points=points, initial=initial, **seen)

    def with_correction(self, record: FaceRecord, is_final: bool = True) -> "Performance":
        """With an edited `record` for its frame. One with nothing moved removes the correction."""
        corrections = self.corrections | {record.frame or 0: record}
        kept = {index: each for index, each in corrections.items() if each.is_edited}
        return replace(self, corrections=kept, dragged=None if is_final else record.frame)

    def export(
        self, path: StrPath, only_done: bool = False, overwrite: bool = False, person: int = 1
    ) -> int:
        """Write every frame's landmarks as .csv, .ljson or .json, and return their number.

        A point that a neighbour's correction has moved counts as corrected.
        """
        check_track_name(path)
        if absolute(path) in places(clip_key(self.clip)):
            raise OutputError(f"{path}: the clip's corrections are kept here. Use another name.")
        records = []
        for index, tracked in enumerate(self.tracked.landmarks):
            record = self.record(index)
            if record.done or not only_done:
                initial = np.where(record.corrected[:, None], record.initial, tracked)
                followed = np.flatnonzero((record.points != initial).any(axis=1) & ~record.placed)
                fitted = frozenset(followed.tolist())
                record = replace(record, initial=initial, fitted=fitted, picture=self.clip.path)
                records.append(stamped(self.clip.frame(index), replace(record, number=person)))
        if not records:
            raise InputError(f"{self.clip.name}: no frame is marked as done. Export them all.")
        write_records(path, records, overwrite=overwrite, as_rows=True)
        return len(records)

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


def check_track_name(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".csv", ".ljson", ".json"):
        raise OutputError(f"{path}: only .csv, .ljson and .json hold frames. Use one of those.")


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
        given = _read_track(clip, Path(landmarks), settings.person, detection)
        track = track_from_records(clip, given.records)
    else:
        given = StoredFrames(None)
        track = track_face(clip, settings.person, settings.likeness, detection, progress)
    saved = saved_frames(clip, detection)
    own = [record for record in saved.records if _is_of(track, record)]
    if own:
        logger.info("%s: using the saved corrections in %s.", clip.name, saved.file)
    marked = [record for record in given.records if record.is_worked_on]
    corrections = {record.frame or 0: record for record in (*marked, *own)}
    notes = [f"{clip.name}: {warning}" for warning in (*given.warnings, *saved.warnings)]
    for note in notes:
        logger.warning("%s", note)
    track = replace(track, notes=(*clip.notes, *track.notes, *notes))
    return Performance(clip, track, corrections, saved.records, settings.carry, saved.stale)


def _read_track(clip: Clip, file: Path, person: int, detection: DetectionSettings) -> StoredFrames:
    """One person's frames in a landmark file, which is refused if it is for another clip."""
    every = read_records(file)
    with naming(file):
        frames = frames_of_person(every, person)
        records = [record for record in frames if record.source != BRIDGED or record.is_worked_on]
        # Any tracker loses a face now and then, so it takes most of a sample to refuse the file.
        places = np.linspace(0, len(records) - 1, min(len(records), _SAMPLED_FRAMES)).astype(int)
        sample = checked_frames(clip, file, [records[place] for place in places], detection)
        if len(sample.stale) >= len(sample.records):
            raise InputError(
                f"these landmarks are not for {clip.name}. {' '.join(sample.warnings[:1])} "
                "Make them again from this clip, or let it be tracked."
            )
    return checked_frames(clip, file, records, detection)


def _is_of(track: Track, record: FaceRecord) -> bool:
    """Whether the record corrects this person."""
    if not record.is_edited or record.frame is None or not 0 <= record.frame < len(track.found):
        return False
    try:
        return record.is_same_face(FaceRecord.of(track.landmarks[record.frame], frame=record.frame))
    except InputError:
        return False
