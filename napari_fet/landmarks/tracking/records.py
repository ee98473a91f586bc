"""Points that were not detected here: another tool's track, and a person's corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import NoFaceError
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width, head_frame
from napari_fet.geometry.masks import smoothstep
from napari_fet.io.record import FaceRecord
from napari_fet.io.video import Clip
from napari_fet.landmarks.tracking.track import Track, bridged
from napari_fet.scheme import Points


def track_from_records(clip: Clip, records: Sequence[FaceRecord]) -> Track:
    """Another tool's landmarks, as they are. Of several faces in a frame, the nearest counts."""
    landmarks, found = np.zeros((len(clip), scheme.COUNT, 2), np.float32), np.zeros(len(clip), bool)
    by_frame: dict[int, list[Points]] = {}
    for place, record in enumerate(records):
        by_frame.setdefault(place if record.frame is None else record.frame, []).append(
            record.points
        )
    if not by_frame or not 0 <= min(by_frame) <= max(by_frame) < len(clip):
        raise NoFaceError(f"these landmarks are not for the {len(clip)} frames of {clip.name}.")
    image, last = clip.frame(0), max(by_frame[min(by_frame)], key=face_width)
    for index in sorted(by_frame):
        last = by_frame[index][np.abs(np.array(by_frame[index]) - last).sum(axis=(1, 2)).argmin()]
        landmarks[index], found[index] = Face(image, last).landmarks, True
    return bridged(Track(landmarks, found), clip.name)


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
    return replace(track, landmarks=landmarks)
