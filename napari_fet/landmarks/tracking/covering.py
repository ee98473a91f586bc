"""Which frames have a hand or the like in front of the face.

Whatever covers a face reaches in from outside, so its edges cross the jaw's outline and go on
inwards. A crease stops short of the outline, and a misplaced outline runs along its edge.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import pixels, scheme
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.geometry.warp import resample
from napari_fet.landmarks.tracking.track import runs
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points

SPOKES = 128
"""Lines from the nose's tip through the jaw's outline, along which edges are followed."""

_CELLS, _MARGIN = 96, 32  # the face's width and margin where the edges are measured
_RINGS, _SAMPLES = 4, 4  # stretches of a spoke, and samples in each
_REACH = np.linspace(1.1, 0.62, _RINGS * _SAMPLES)  # as shares of the way to the outline
_SLANT = 9  # spokes, within which an edge counts as the same from ring to ring
_SHORTEST = 0.8  # of its frontal length; a crease or a rim would span a shorter spoke
_CLEAREST = 10  # percent of the frames; an edge that even they have is hair or a rim
_SLIP = 5  # spokes, by which such an edge wanders
# In log light a spoke. Hard light and noise make every edge stronger, a crease's too.
_FAINTEST, _OVER_USUAL = 0.075, 2
_FADING = 0.5  # of that strength: enough beside frames that have all of it
_BRIEFEST = 3  # frames


def crossing_edges(image: Image, landmarks: Points) -> Plane:
    """For each spoke, the strength of an edge that runs along all of it.

    It is NaN on the far side of a turned head, and where the spoke leaves the picture.
    """
    grid = Similarity(1 / _CELLS, -_MARGIN / _CELLS * (1 + 1j))
    to_image = grid.then(fit_similarity(scheme.template(), landmarks))
    chip = resample(image, to_image, (_CELLS + 2 * _MARGIN, _CELLS + 2 * _MARGIN))
    light = pixels.to_unit(pixels.to_rgb(chip), 1).clip(0)
    points = to_image.inverse(landmarks)
    spokes = _spokes(points)
    samples = points[scheme.NOSE_TIP] + _REACH[:, None, None] * spokes
    where = samples[..., ::-1].astype(np.float32)
    strip = cv2.remap(light, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    strip = cv2.GaussianBlur(np.log(strip + 0.2 * strip.mean() + 1e-6), (3, 3), 0)
    across, along = (np.abs(np.gradient(strip, axis=axis)).max(axis=2) for axis in (1, 0))
    crossing = np.maximum(across - 0.3 * along, 0).reshape(_RINGS, _SAMPLES, SPOKES)
    widened = cv2.dilate(crossing.reshape(-1, SPOKES), np.ones((1, _SLANT), np.uint8))
    edges = widened.reshape(crossing.shape).mean(axis=1).min(axis=0)
    ends, usual = to_image(samples[0]), _CELLS * _spokes(scheme.template())
    is_short = np.linalg.norm(spokes, axis=1) < _SHORTEST * np.linalg.norm(usual, axis=1)
    edges[is_short | ((ends < 0) | (ends >= image.shape[:2])).any(axis=1)] = np.nan
    return edges


def _spokes(points: Points) -> Points:
    places, jaw = np.linspace(0, len(scheme.JAW) - 1, SPOKES), points[scheme.JAW]
    outline = np.transpose([np.interp(places, scheme.JAW, axis) for axis in jaw.T])
    return outline - points[scheme.NOSE_TIP]


def covered_frames(edges: Plane, found: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether each frame has crossing `edges`, (frames, SPOKES), that the clearest ones lack."""
    covered, seen = np.zeros_like(found), np.isfinite(edges[found]).any(axis=0)
    if not seen.any():
        return covered
    usual = np.nanpercentile(edges[found][:, seen], _CLEAREST, axis=0)
    nearby = cv2.dilate(usual[None], np.ones((1, _SLIP), np.uint8))
    excess = np.nan_to_num(edges[:, seen] - 2 * nearby).max(axis=1)
    strength = excess / (_FAINTEST + _OVER_USUAL * np.median(usual))
    for run in runs(strength > _FADING):
        if np.count_nonzero(strength[run] > 1) >= _BRIEFEST:
            covered[max(run.start - 1, 0) : run.stop + 1] = True  # it comes and goes in a blur
    return covered & found
