"""Follow one person from frame to frame, and find them again after a gap."""

from collections import deque
from dataclasses import replace

import numpy as np

from napari_fet import scheme
from napari_fet.errors import FetError, NoFaceError, naming
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.io.video import Clip, Progress
from napari_fet.landmarks.appearance import Appearance
from napari_fet.landmarks.detectors import load_detector
from napari_fet.landmarks.detectors.protocol import SMALLEST_FACE, Detector, Fit, faces_in
from napari_fet.landmarks.person import shipped_metric
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.tracking.covering import SPOKES, covered_frames, crossing_edges
from napari_fet.landmarks.tracking.steadying import Steadier, flow, steady_depth
from napari_fet.landmarks.tracking.track import Track, bridged, runs
from napari_fet.pixels import Image
from napari_fet.scheme import Points

# Likeness to the views of the person so far: well known, enough without the detector's word,
# and enough with it, straight after a frame that had them in the same place.
_FAMILIAR, _SAME, _CONTINUING = 0.8, 0.58, 0.45
_VIEWS = 32
# Nudges take turns, so that the smoother averages the detector's errors at no extra cost.
_NUDGES = np.array([[1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]]) * 0.02

_STRANGER = "somebody else was passed over. If that is the same person, lower likeness."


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
    follower = _Follower(load_detector(settings), person, likeness, settings.smallest_face)
    points = np.zeros((len(clip), scheme.COUNT + 2, 2), np.float32)  # the last two are the irises
    depth, found = np.zeros((len(clip), scheme.COUNT), np.float32), np.zeros(len(clip), bool)
    edges = np.zeros((len(clip), SPOKES), np.float32)
    steadier, before, is_solid = None, None, False
    for index, image in enumerate(clip):
        fit = None
        if steadier and before is not None:
            flowed, change = flow(before, image, steadier.landmarks)
            if fit := follower.near(image, flowed[: scheme.COUNT], index):
                steadier.advance(flowed, change, _points(fit))
        if not fit:
            steadier = None
            if fit := follower.anywhere(image):
                steadier = Steadier(points[:, : len(_points(fit))], index, _points(fit))
        if fit:
            edges[index] = crossing_edges(image, fit.landmarks)
            if fit.depth is not None:
                depth[index], is_solid = fit.depth, True
        found[index], before = fit is not None, image
        if progress:
            progress(index + 1, len(clip))
    if not found.any():
        with naming(clip.name):
            raise NoFaceError(
                f"no {'face' if person == 1 else f'frame with {person} faces'} was found. Choose "
                "a clip that shows the face from the front, lower smallest_face, or give landmarks."
            )
    for run in runs(found):
        depth[run] = steady_depth(depth[run])
    landmarks, irises = (part.copy() for part in np.split(points, [scheme.COUNT], axis=1))
    covered = covered_frames(edges, found)
    track = Track(landmarks, found, tuple(follower.notes), covered=covered, faces=follower.faces)
    return bridged(replace(track, irises=irises, depth=depth) if is_solid else track, clip.name)


def _points(fit: Fit) -> Points:
    return fit.landmarks if fit.irises is None else np.r_[fit.landmarks, fit.irises]


class _Follower:
    """Remembers how the person looks, so as never to carry on with somebody else."""

    def __init__(self, detector: Detector, person: int, likeness: float, smallest: int) -> None:
        self._detector, self._person, self._smallest = detector, person, smallest
        self._enough, self._width = likeness or -1, 0.0
        self._first: list[Appearance] = []
        self._views: deque[Appearance] = deque(maxlen=_VIEWS)
        self.notes, self.faces = list(detector.notes), 0

    def near(self, image: Image, expected: Points, index: int) -> Fit | None:
        """The person's points, if they are about where `expected`."""
        try:
            (fit,) = self._detector.follow(image, expected, _NUDGES[index % len(_NUDGES)][None])
            look = Appearance.of(Face(image, fit.landmarks))
        except FetError:  # the points have left the picture, or collapsed
            return None
        likeness = self._likeness(look)
        if likeness < _FAMILIAR:
            if likeness >= min(_CONTINUING, self._enough) and self._detector.confirms(image, fit):
                self._views.append(look)
            elif likeness < _SAME:
                return None
        self._width = face_width(fit.landmarks)
        return fit

    def anywhere(self, image: Image) -> Fit | None:
        """The person's points, wherever in the frame they are."""
        # Searching every empty frame of a large video for tiny faces would take hours.
        usual = max(0.5 * self._width or min(image.shape[:2]) / 12, SMALLEST_FACE)
        fits = faces_in(self._detector, image, self._smallest or round(usual))
        if self._first:
            scores = [self._likeness(Appearance.of(Face(image, fit.landmarks))) for fit in fits]
            if fits and max(scores) >= self._enough:
                return fits[np.argmax(scores)]
            if fits and _STRANGER not in self.notes:
                self.notes.append(_STRANGER)
            return None
        if len(fits) < self._person:
            return None
        if len(fits) > 1:
            chosen = "the largest" if self._person == 1 else f"face {self._person}"
            self.notes.append(f"{len(fits)} faces were found; {chosen} is followed.")
        fit, self.faces = fits[self._person - 1], len(fits)
        self._first = [Appearance.of(Face(image, fit.landmarks))]
        self._width = face_width(fit.landmarks)
        return fit

    def _likeness(self, look: Appearance) -> float:
        """The likeness to the most alike view so far, or to the latest that is familiar."""
        best = -1.0
        for view in (*reversed(self._views), *self._first):
            if (best := max(best, shipped_metric().likeness(look, view))) >= _FAMILIAR:
                break
        return best
