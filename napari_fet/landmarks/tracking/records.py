"""Points that were not detected here: another tool's track, and a person's corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_fet.errors import NoFaceError
from napari_fet.geometry.alignment import head_frame
from napari_fet.geometry.masks import smoothstep
from napari_fet.io.record import FaceRecord
from napari_fet.io.video import Clip
from napari_fet.landmarks.tracking.track import Track, bridged


def track_from_records(clip: Clip, records: Sequence[FaceRecord]) -> Track:
    """Stored landmarks as they are, from at most one record a frame."""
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


def corrected(
    track: Track, records: Mapping[int, FaceRecord], times: NDArray[np.float64], carry: float
) -> Track:
    """The track with each frame's corrected points, which fade over `carry` seconds round it.

    Between two corrections of one point that are nearer than that, one passes into the other.
    """
    if not records:
        return track
    landmarks, frames = track.landmarks.copy(), np.array(sorted(records))
    moved = np.array([records[frame].corrected for frame in frames])
    for frame, points in zip(frames, moved, strict=True):
        # Offsets turn and grow with the head.
        own = track.landmarks[frame].astype(np.float64)
        offsets = head_frame(own).inverse.vectors(records[frame].points - own) * points[:, None]
        apart = np.where(moved, (times[frames] - times[frame])[:, None], 0)
        reaches = [np.where(side > 0, side, np.inf).min(axis=0) for side in (-apart, apart)]
        since = times[: len(landmarks)] - times[frame]
        for index in np.flatnonzero(np.abs(since) <= carry):
            reach = np.minimum(reaches[int(since[index] > 0)], carry + 1e-9)
            shares = smoothstep(abs(since[index]) / reach, 1, 0)[:, None]
            landmarks[index] += shares * head_frame(track.landmarks[index]).vectors(offsets)
    irises = None if track.irises is None else track.irises.copy()
    for frame, record in records.items():
        if irises is not None and record.placed_irises is not None:
            irises[frame] = record.placed_irises
    return replace(track, landmarks=landmarks, irises=irises)
