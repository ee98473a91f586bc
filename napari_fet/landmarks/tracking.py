"""Follow one person through a clip."""

import logging
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import FetError, NoFaceError, naming
from napari_fet.face import Face
from napari_fet.geometry.alignment import Similarity, face_width, fit_similarity, head_frame
from napari_fet.geometry.masks import smoothstep
from napari_fet.geometry.warp import resample
from napari_fet.io.record import FaceRecord
from napari_fet.io.video import Clip, Progress
from napari_fet.landmarks import detection
from napari_fet.landmarks.likeness import Look, look_of
from napari_fet.landmarks.model import load_detector
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.steadying import Steadier, flow
from napari_fet.pixels import Image
from napari_fet.scheme import Points

# Likeness to the views of the person so far: well known, enough without the detector's word,
# and enough with it, straight after a frame that had them in the same place.
_FAMILIAR, _SAME, _CONTINUING = 0.8, 0.58, 0.45
_VIEWS = 32
# Boxes take turns, so that the smoother averages the predictor's errors at no extra cost.
_BOXES = np.array([[1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]]) * 0.02

_STRANGER = "somebody else was passed over. If that is the same person, lower likeness."

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Track:
    """One person's landmarks in every frame.

    Attributes
    ----------
    landmarks
        (frames, 68, 2). Across a gap they pass evenly from one side's to the other's.
    found
        For each frame, whether the person was seen.
    notes
        What the user should know: other faces, and gaps.
    """

    landmarks: NDArray[np.float32] = field(repr=False)
    found: NDArray[np.bool_] = field(repr=False)
    notes: tuple[str, ...] = ()

    @property
    def gaps(self) -> list[range]:
        """The runs of frames without the person."""
        edges = np.flatnonzero(np.diff(np.r_[True, self.found, True]))
        return [range(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]

    def nearest_found(self, index: int) -> int:
        if self.found[index]:
            return index
        seen = np.flatnonzero(self.found)
        return int(seen[np.abs(seen - index).argmin()])


def track_face(
    clip: Clip,
    person: int,
    likeness: float,
    settings: DetectionSettings,
    progress: Progress | None = None,
) -> Track:
    """Follow the face numbered `person`, by size, in the first frame that has so many.

    After a gap, only a face with at least that `likeness` to them is taken up again.
    """
    follower = _Follower(person, likeness, settings)
    landmarks, found = np.zeros((len(clip), scheme.COUNT, 2), np.float32), np.zeros(len(clip), bool)
    steadier, before = None, None
    for index, image in enumerate(clip):
        if steadier and before is not None:
            flowed, change = flow(before, image, steadier.landmarks)
            detected = follower.near(image, flowed, index)
            if detected is None:
                steadier = None
            else:
                steadier.advance(flowed, change, detected)
        if not steadier and (detected := follower.anywhere(image)) is not None:
            steadier = Steadier(landmarks, index, detected)
        found[index], before = steadier is not None, image
        if progress:
            progress(index + 1, len(clip))
    if not found.any():
        with naming(clip.name):
            raise NoFaceError(
                f"no {'face' if person == 1 else f'frame with {person} faces'} was found. Choose "
                "a clip that shows the face from the front, lower smallest_face, or give landmarks."
            )
    return _bridged(Track(landmarks, found, tuple(follower.notes)), clip)


class _Follower:
    """Remembers how the person looks, so as never to carry on with somebody else."""

    def __init__(self, person: int, likeness: float, settings: DetectionSettings) -> None:
        self._enough = likeness or -1
        self._person, self._settings, self._width = person, settings, 0.0
        self._first: list[Look] = []
        self._views: deque[Look] = deque(maxlen=_VIEWS)
        self.notes: list[str] = []

    def near(self, image: Image, expected: Points, index: int) -> Points | None:
        """The person's landmarks, if they are about where `expected`."""
        box = _BOXES[index % len(_BOXES)][None]
        try:
            points = detection.refit(image, expected, self._settings.predictor, box)[0]
            look = look_of(image, Face(image, points).landmarks)
        except FetError:  # the points have left the picture, or collapsed
            return None
        likeness = self._likeness(look)
        if likeness < _FAMILIAR:
            if likeness >= min(_CONTINUING, self._enough) and _is_face(image, points):
                self._views.append(look)
            elif likeness < _SAME:
                return None
        self._width = face_width(points)
        return points

    def anywhere(self, image: Image) -> Points | None:
        """The person's landmarks, wherever in the frame they are."""
        # Searching every empty frame of a large video for tiny faces would take hours.
        usual = max(0.5 * self._width or min(image.shape[:2]) / 12, detection.SMALLEST_FACE)
        smallest = self._settings.smallest_face or min(round(usual), 2000)
        faces = detection.detect_faces(
            image, predictor=self._settings.predictor, smallest_face=smallest
        )
        if self._first:
            scores = [self._likeness(look_of(image, face.landmarks)) for face in faces]
            if faces and max(scores) >= self._enough:
                return faces[np.argmax(scores)].landmarks
            if faces and _STRANGER not in self.notes:
                self.notes.append(_STRANGER)
            return None
        if len(faces) < self._person:
            return None
        if len(faces) > 1:
            chosen = "the largest" if self._person == 1 else f"face {self._person}"
            self.notes.append(f"{len(faces)} faces were found; {chosen} is followed.")
        points = faces[self._person - 1].landmarks
        self._first, self._width = [look_of(image, points)], face_width(points)
        return points

    def _likeness(self, look: Look) -> float:
        return max(float(look @ view) for view in (*self._first, *self._views))


def _is_face(image: Image, landmarks: Points) -> bool:
    to_image = Similarity(1 / 80, -0.3 - 0.3j).then(fit_similarity(scheme.template(), landmarks))
    grey = resample(image, to_image, (128, 128), grey=True)
    chip = cv2.normalize(grey, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return bool(len(load_detector()(chip, 0)))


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
    return _bridged(Track(landmarks, found), clip)


def _bridged(track: Track, clip: Clip) -> Track:
    """Fill the gaps in place, and list them."""
    points, gaps = track.landmarks, track.gaps
    for gap in gaps:
        start = points[gap.start - 1] if gap.start else points[gap.stop]
        end = points[gap.stop] if gap.stop < len(points) else start
        shares = np.linspace(0, 1, len(gap) + 2, dtype=np.float32)[1:-1, None, None]
        points[gap.start : gap.stop] = start + shares * (end - start)
    notes = list(track.notes)
    if gaps:
        listed = ", ".join(f"{g[0]}" if len(g) == 1 else f"{g[0]} to {g[-1]}" for g in gaps)
        frames = "frames" if (~track.found).sum() > 1 else "frame"
        notes.append(
            f"the person is not seen in {frames} {listed}; the expression is bridged there."
        )
    named = tuple(f"{clip.name}: {note}" for note in notes)
    for note in named:
        logger.warning("%s", note)
    return replace(track, notes=named)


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
