"""Stored landmarks of a clip's frames: whose they are, and whether they still fit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from napari_fet.errors import InputError, NoFaceError, naming
from napari_fet.io.landmarks import parse_file
from napari_fet.io.record import FaceRecord, largest_first
from napari_fet.io.video import Clip
from napari_fet.landmarks.belonging import Verdict, verdicts
from napari_fet.landmarks.corrections import corrections_file
from napari_fet.landmarks.orphans import unsigned_orphans
from napari_fet.landmarks.places import stack_key
from napari_fet.landmarks.settings import DetectionSettings

_CHECKED_FRAMES = 5


class SavedFrames(NamedTuple):
    """What the store holds for a clip: what fits its frames, what does not, and why."""

    file: Path | None
    records: tuple[FaceRecord, ...] = ()
    stale: tuple[FaceRecord, ...] = ()
    warnings: tuple[str, ...] = ()


def clip_key(clip: Clip) -> Path:
    """Where the store keeps this clip's corrections."""
    return clip.path or stack_key(len(clip), clip.frame)


def saved_frames(clip: Clip, detection: DetectionSettings) -> SavedFrames:
    if not (file := corrections_file(clip_key(clip))):
        orphans = unsigned_orphans(clip.path) if clip.path and clip.path.is_file() else []
        advice = "are named after a clip that is gone. If it was renamed, rename that file too."
        return SavedFrames(
            None, warnings=tuple(f"The corrections in {o} {advice}" for o in orphans)
        )
    kept, stale, causes = [], [], defaultdict(list)
    with naming(file):
        for frame, records in _by_frame(r for r in parse_file(file) if r.frame is not None).items():
            if frame in range(len(clip)):
                judged = verdicts(clip.frame(frame), records, **detection.as_mapping())
            else:
                judged = [Verdict(f"the clip has {len(clip)} frames")] * len(records)
            for record, (cause, _) in zip(records, judged, strict=True):
                if cause:
                    stale.append(record)
                    causes[cause].append(str(frame))
                else:
                    kept.append(record)
    warnings = (
        f"The saved corrections of frame {', '.join(dict.fromkeys(frames))} in {file} are not "
        f"used: {cause}. The file is kept."
        for cause, frames in causes.items()
    )
    return SavedFrames(file, tuple(kept), tuple(stale), tuple(warnings))


def check_frames(clip: Clip, records: Sequence[FaceRecord], detection: DetectionSettings) -> None:
    """Refuse one person's landmarks if they are off the face in most of a few frames.

    Any tracker loses a face now and then, so a single frame proves nothing.
    """
    spread = np.unique(np.linspace(0, len(records) - 1, _CHECKED_FRAMES).astype(int))
    causes = []
    for record in (records[index] for index in spread):
        ((cause, _),) = verdicts(clip.frame(record.frame or 0), [record], **detection.as_mapping())
        causes += [(record.frame, cause)] * bool(cause)
    if 2 * len(causes) > len(spread):
        frame, cause = causes[0]
        raise InputError(
            f"these landmarks are not for {clip.name}. In frame {frame}, {cause}. "
            "Make them again from this clip, or let it be tracked."
        )


def frames_of_person(records: Sequence[FaceRecord], person: int) -> list[FaceRecord]:
    """One record a frame, of the face numbered `person`, by size, in the first with so many.

    A record without a frame counts as that of its place in the file.
    """
    frames = _by_frame(
        replace(record, frame=place) if record.frame is None else record
        for place, record in enumerate(records)
    )
    faces = list(frames.values())
    start = next((index for index, each in enumerate(faces) if len(each) >= person), None)
    if start is None:
        raise NoFaceError(f"no frame in this file has {person} faces. Choose a lower person.")
    people = largest_first(faces[start])
    before = list(_followed(people, person - 1, faces[:start][::-1]))
    return [*before[::-1], *_followed(people, person - 1, faces[start:])]


def _followed(
    people: list[FaceRecord], wanted: int, frames: Iterable[list[FaceRecord]]
) -> Iterator[FaceRecord]:
    """Everybody is followed, so that where the person is missing nobody else stands in."""
    last = [record.points for record in people]
    for faces in frames:
        pairs = sorted(
            (float(np.abs(face.points - points).sum()), number, who)
            for number, face in enumerate(faces)
            for who, points in enumerate(last)
        )
        owners: dict[int, int] = {}
        for _, number, who in pairs:
            if number not in owners and who not in owners.values():
                owners[number], last[who] = who, faces[number].points
        last += [face.points for number, face in enumerate(faces) if number not in owners]
        yield from (faces[number] for number, who in owners.items() if who == wanted)


def _by_frame(records: Iterable[FaceRecord]) -> dict[int, list[FaceRecord]]:
    frames = defaultdict(list)
    for record in records:
        frames[record.frame or 0].append(record)
    return dict(sorted(frames.items()))
