"""A track from a landmark file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from napari_fet.errors import NoFaceError
from napari_fet.io.record import BRIDGED, FaceRecord
from napari_fet.io.video import Clip
from napari_fet.landmarks.tracking.track import Track, bridged


def track_from_records(clip: Clip, records: Sequence[FaceRecord]) -> Track:
    """Stored landmarks as they are, from at most one record a frame."""
    records = [record for record in records if record.source != BRIDGED or record.is_edited]
    frames = [record.frame or 0 for record in records]
    if not frames or not 0 <= min(frames) <= max(frames) < len(clip):
        raise NoFaceError(f"these landmarks are not for the {len(clip)} frames of {clip.name}.")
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
