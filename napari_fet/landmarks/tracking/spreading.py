"""Carry a frame's corrections to its neighbours, as far as they have the error that it had.

They have it while the picture under the corrected points looks as it does in that frame. A jaw
that has slipped looks the same for seconds, and a blink for a frame or two.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.geometry.alignment import Similarity, head_frame
from napari_fet.geometry.masks import smoothstep
from napari_fet.geometry.warp import resample
from napari_fet.io.record import FaceRecord
from napari_fet.io.video import Clip
from napari_fet.landmarks.names import PART_OF
from napari_fet.landmarks.tracking.track import Track
from napari_fet.pixels import Plane
from napari_fet.scheme import Points

HELD = 1.5
"""Seconds each way for which a correction can hold in full, before it fades."""

_CELLS, _MARGIN = 64, 32  # the face's width and margin where frames are compared
_GRID = Similarity(_CELLS, _MARGIN * (1 + 1j))
_PATCH = np.mgrid[-4:5, -4:5].reshape(2, -1).T
_SHARES = np.linspace(1, 0, 5)  # of the correction, since the tracker may recover by itself
_NEARLY_AS_ALIKE = 0.03
_UNLIKE, _ALIKE = 0.7, 0.9
_FLAT = 0.02  # of the face's brightness; fainter patterns are noise
_BLOCK = 12  # frames that are read in one go, as a video is slow to read backwards
_KEPT_FRAMES = 400


class Spreader:
    """Spreads corrections over one track, and remembers how far each reaches."""

    def __init__(self, clip: Clip, track: Track) -> None:
        self._clip, self.track = clip, track
        self._close_up = lru_cache(_KEPT_FRAMES)(self._read)
        self._persistence = lru_cache(10 * _KEPT_FRAMES)(self._measure)

    def corrected(
        self, records: Mapping[int, FaceRecord], carry: float, dragged: int | None = None
    ) -> Track:
        """The track with these frames' corrections. That of the frame `dragged` stays in it.

        One fades over `carry` seconds after it has been `HELD`; with 0, none spreads at all.
        Between two corrections of one point, one passes into the other. A frame that is done
        counts as a correction of every point, so nothing moves it.
        """
        track, times = self.track, self._clip.times
        if not records:
            return track
        landmarks, frames = track.landmarks.copy(), np.array(sorted(records))
        moved = np.array([records[frame].corrected | records[frame].done for frame in frames])
        for frame, points in zip(frames.tolist(), moved, strict=True):
            # Offsets turn and grow with the head.
            own = track.landmarks[frame].astype(np.float64)
            offsets = head_frame(own).inverse.vectors(records[frame].points - own) * points[:, None]
            apart = np.where(moved, (times[frames] - times[frame])[:, None], 0)
            nexts = [np.where(side > 0, side, np.inf).min(axis=0) for side in (-apart, apart)]
            spreads = carry and frame != dragged
            reached = self._persistence(frame, offsets.tobytes(), HELD + carry) if spreads else {}
            for index, shares in {**reached, frame: np.ones(scheme.COUNT)}.items():
                since, until_next = abs(times[index] - times[frame]), nexts[index > frame]
                fading = smoothstep(since, HELD + carry + 1e-9, HELD)
                is_handed_on = until_next <= HELD + carry
                fading = np.where(is_handed_on, smoothstep(since / until_next, 1, 0), fading)
                shifts = head_frame(track.landmarks[index]).vectors(offsets)
                landmarks[index] += (shares * fading)[:, None] * shifts
        irises = None if track.irises is None else track.irises.copy()
        for frame, record in records.items():
            if irises is not None and record.placed_irises is not None:
                irises[frame] = record.placed_irises
        return replace(track, landmarks=landmarks, irises=irises)

    def _measure(self, frame: int, content: bytes, reach: float) -> dict[int, NDArray[np.float64]]:
        """For each frame that is reached, the share of each point's offset that it needs."""
        offsets = _CELLS * np.frombuffer(content).reshape(-1, 2)
        moved = np.flatnonzero(np.abs(offsets).max(axis=1) > 1e-3)
        if not len(moved):
            return {}
        # Each part of the face is judged as a whole, and most by the points that moved most.
        parts, part_of = np.unique(PART_OF[moved], return_inverse=True)
        weights = (PART_OF[moved] == parts[:, None]) * (offsets[moved] ** 2).sum(axis=1)
        weights /= weights.sum(axis=1, keepdims=True)
        fixed, reached = self._patches(frame, moved, offsets)[0], {}
        for step in (-1, 1):
            shares = np.ones(len(parts))
            for index in self._outwards(frame, step, reach):
                seen = self._patches(index, moved, offsets)
                strength = (seen**2 + fixed**2).mean(axis=2) + 2 * _FLAT**2
                likeness = (1 - ((seen - fixed) ** 2).mean(axis=2) / strength) @ weights.T
                best = likeness.max(axis=0)
                needed = _SHARES[(likeness >= best - _NEARLY_AS_ALIKE).argmax(axis=0)]
                shares = np.minimum(shares, needed * smoothstep(best, _UNLIKE, _ALIKE))
                if not shares.any():
                    break
                reached[index] = np.zeros(scheme.COUNT)
                reached[index][moved] = shares[part_of]
        return reached

    def _outwards(self, frame: int, step: int, reach: float) -> Iterator[int]:
        times = self._clip.times[:-1]
        since = step * (times - times[frame])
        indices = np.flatnonzero((since > 0) & (since < reach))[::step].tolist()
        for start in range(0, len(indices), _BLOCK):
            block = indices[start : start + _BLOCK]
            for index in sorted(block):
                self._close_up(index)
            yield from block

    def _patches(self, index: int, numbers: NDArray[np.intp], offsets: Points) -> Plane:
        """(shares, points, cells): the pattern under each point, at each share of its offset."""
        picture, points = self._close_up(index)
        centres = points[numbers] + _SHARES[:, None, None] * offsets[numbers]
        where = (centres[:, :, None] + _PATCH)[..., ::-1].astype(np.float32)
        flat = where.reshape(-1, len(_PATCH), 2)
        seen = cv2.remap(picture, flat, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return (seen - seen.mean(axis=1, keepdims=True)).reshape(where.shape[:3])

    def _read(self, index: int) -> tuple[Plane, Points]:
        """A frame's head, upright and of brightness 1, and the tracked points in it."""
        points = self.track.landmarks[index].astype(np.float64)
        to_image, side = _GRID.inverse.then(head_frame(points)), _CELLS + 2 * _MARGIN
        grey = resample(self._clip.frame(index), to_image, (side, side), grey=True)
        grey = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.7)
        face = grey[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
        return grey / (face.mean() + 1e-9), to_image.inverse(points)
