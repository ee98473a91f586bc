"""A track from a landmark file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from napari_fet.errors import NoFaceError
from napari_fet.io.record import FaceRecord, by_frame, largest_first
from napari_fet.io.video import Clip
from napari_fet.landmarks.tracking.track import Track, bridged


def track_from_records(clip: Clip, records: Sequence[FaceRecord]) -> Track:
    """Stored landmarks as they are, from at most one record a frame. The rest is bridged."""
    frames = [record.frame or 0 for record in records]
    image = clip.frame(0)
    faces = [record.face(image) for record in records]

    def gathered(name: str) -> Any:
        values = [getattr(face, name) for face in faces]
        if any(value is None for value in values):
            return None
        every = np.zeros((len(clip), *values[0].shape), np.float32)
        every[frames] = values
        return every

    found = np.isin(np.arange(len(clip)), frames)
    track = Track(gathered("landmarks"), found, irises=gathered("irises"), depth=gathered("depth"))
    return bridged(track, clip.name)


def frames_of_person(records: Sequence[FaceRecord], person: int) -> list[FaceRecord]:
    """One record a frame, of the face numbered `person`, by size, in the first with so many.

    A record without a frame counts as that of its place in the file.
    """
    frames = by_frame(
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
