"""Where a face's irises are, for faces whose landmarks came without them."""

import numpy as np

from napari_fet import pixels
from napari_fet.face import Face
from napari_fet.scheme import Points
from napari_fet.static.motion.eyes import EYES
from napari_fet.static.motion.pose import Shape

_ALONG = np.linspace(0, 1, 31)
_IRIS = np.ones(11) / 11  # an iris is about two fifths as wide as its eye
_RISE = 0.09  # of the eye's width, above the line between its corners
_AT_CORNERS_AND_LIDS = np.maximum(1 - np.abs(3 * _ALONG[:, None] - np.arange(4)), 0)
_DOWN = np.array([0.35, 0.5, 0.65, 0.8])[:, None, None]  # clear of the lashes


def shape_of(face: Face) -> Shape:
    return Shape(face.landmarks, irises_of(face), face.depth)


def irises_of(face: Face) -> Points:
    """The face's own, or else the darkest stretch along each eye."""
    if face.irises is not None:
        return face.irises
    return np.array([_darkest(face, eye) for eye in face.landmarks[EYES]])


def _darkest(face: Face, points: Points) -> Points:
    upper, lower = (_AT_CORNERS_AND_LIDS @ points[lid] for lid in ([0, 1, 2, 3], [0, 5, 4, 3]))
    spots = np.rint(upper + _DOWN * (lower - upper)).astype(int)
    rows, columns = np.moveaxis(spots.clip(0, np.array(face.image.shape[:2]) - 1), -1, 0)
    profile = pixels.to_grey(face.image[rows, columns]).mean(axis=0)
    darkness = -np.convolve(profile, _IRIS, "valid")
    weights = np.exp(8 * (darkness - darkness.max()) / (np.ptp(darkness) + 1e-9))
    along = weights @ np.convolve(_ALONG, _IRIS, "valid") / weights.sum()
    left, right = points[[0, 3]]
    down, across = right - left
    return left + along * (right - left) - _RISE * np.array([across, -down])
