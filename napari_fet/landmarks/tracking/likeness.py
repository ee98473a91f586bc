"""Whether a face is the one that was being followed, judged within one clip by its upper half.

This is no face recognition: it relies on the light and the camera staying much the same.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import pixels, scheme
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.alignment import fit_similarity
from napari_fet.geometry.warp import Triangles, warp
from napari_fet.geometry.window import Window
from napari_fet.landmarks.samples import TARGETS, sample_face
from napari_fet.pixels import Image
from napari_fet.scheme import Points

Look = NDArray[np.float32]
"""A unit vector. The product of two is 1 for the same picture, and near 0 for strangers."""

_CELLS = 48  # across the face
_GRID = Window(0, 0, 58, 58)


@cache
def _layout() -> tuple[Points, Triangles, NDArray[np.bool_]]:
    points = mesh.vertices((scheme.template() + np.array([0.6, 0.1])) * _CELLS)
    upper_face = masks.draw(_GRID.shape, [points[mesh.OUTLINE]], -1) > 0
    upper_face[int(points[scheme.UNDER_NOSE, 0]) :] = False  # the mouth changes too much
    eyes = [points[scheme.LEFT_EYE], points[scheme.RIGHT_EYE]]
    upper_face &= masks.draw(_GRID.shape, eyes, 1) == 0  # and so does the gaze
    return points, mesh.fitting_triangles(points), upper_face


def _pattern(image: Image, landmarks: Points) -> Look:
    points, triangles, upper_face = _layout()
    outside = fit_similarity(points[: scheme.COUNT], landmarks)
    grey = warp(
        image, mesh.vertices(landmarks), points, triangles, _GRID, outside=outside, grey=True
    )
    light = pixels.to_unit(grey, 1).clip(0)
    light = np.log(light + 0.06 * light[upper_face].mean() + 1e-6)
    return _unit((light - cv2.GaussianBlur(light, (0, 0), 3))[upper_face])


def _unit(vector: Look) -> Look:
    vector = vector - vector.mean()
    return vector / (np.linalg.norm(vector) + 1e-3)


@cache
def _anyone() -> Look:
    faces = map(sample_face, ("neutral", "neutral_2", *TARGETS))
    return _unit(np.sum([_pattern(face.image, face.landmarks) for face in faces], axis=0))


def look_of(image: Image, landmarks: Points) -> Look:
    """The face's shape-free pattern, less what all faces share."""
    pattern, shared = _pattern(image, landmarks), _anyone()
    return _unit(pattern - (pattern @ shared) * shared)
