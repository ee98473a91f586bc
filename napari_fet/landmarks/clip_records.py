"""Stored landmarks of a clip's frames, sorted into those that still fit and the stale ones."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from napari_fet.errors import InputError
from napari_fet.io.landmarks import parse_file
from napari_fet.io.record import FaceRecord, by_frame
from napari_fet.io.video import Clip
from napari_fet.landmarks.belonging import verdicts
from napari_fet.landmarks.corrections import corrections_file
from napari_fet.landmarks.orphans import unsigned_orphans
from napari_fet.landmarks.places import stack_key
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.tracking.track import frame_list


class StoredFrames(NamedTuple):
    """A file's records that fit their frames, those that are stale, and warnings that say why."""

    file: Path | None
    records: tuple[FaceRecord, ...] = ()
    stale: tuple[FaceRecord, ...] = ()
    warnings: tuple[str, ...] = ()


def clip_key(clip: Clip) -> Path:
    """The key under which the store keeps this clip's corrections."""
    return clip.path or stack_key(len(clip), clip.frame)


def saved_frames(clip: Clip, detection: DetectionSettings) -> StoredFrames:
    """The clip's saved corrections."""
    if file := corrections_file(clip_key(clip)):
        records = (record for record in parse_file(file) if record.frame is not None)
        return checked_frames(clip, file, records, detection)
    orphans = unsigned_orphans(clip.path) if clip.path and clip.path.is_file() else []
    advice = "are named after a clip that is gone. If it was renamed, rename that file too."
    return StoredFrames(None, warnings=tuple(f"The corrections in {o} {advice}" for o in orphans))


def checked_frames(
    clip: Clip, file: Path, records: Iterable[FaceRecord], detection: DetectionSettings
) -> StoredFrames:
    """Judge each frame's records by the rule for a still picture."""
    fitting, stale, frames_by_cause = list[FaceRecord](), list[FaceRecord](), defaultdict(set)
    for frame, faces in by_frame(records).items():
        try:
            if frame not in range(len(clip)):
                raise InputError(f"the clip has {len(clip)} frames")
            judged = verdicts(clip.frame(frame), faces, **detection.as_mapping())
            causes = [verdict.cause for verdict in judged]
        except InputError as error:
            causes = [str(error).removesuffix(".")] * len(faces)
        for face, cause in zip(faces, causes, strict=True):
            (stale if cause else fitting).append(face)
            frames_by_cause[cause].add(frame)
    warnings = (
        f"The landmarks of {frame_list(frames)} in {file} are not used: {cause}. The file is kept."
        for cause, frames in frames_by_cause.items()
        if cause
    )
    return StoredFrames(file, tuple(fitting), tuple(stale), tuple(warnings))
