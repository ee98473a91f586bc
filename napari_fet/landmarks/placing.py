"""68 points for a face that the detector missed, from a box or from three clicks."""

from os import fspath

import numpy as np
from numpy.typing import ArrayLike

from napari_fet import scheme
from napari_fet.errors import InputError, ModelError
from napari_fet.face import Face
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.io.files import StrPath
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks.detectors import load_detector
from napari_fet.landmarks.detectors.protocol import Fit, refined
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.pixels import Image
from napari_fet.scheme import Points

_SMALLEST = 8  # pixels
_BOX_TOLERANCE = 0.3  # of the box's side
_CLICK_TOLERANCE = 0.15  # of the distance from the eyes to the mouth


def from_box(
    image: Image, corners: ArrayLike, predictor: StrPath = "", detector: str = "auto"
) -> FaceRecord:
    """Landmarks for the face in the upright box that has these (row, column) corners."""
    low, high = np.sort(np.array(corners, dtype=np.float64), axis=0)[[0, -1]]
    if min(high - low) < _SMALLEST:
        raise InputError("the box is too small. Drag it from the brows to the chin, ear to ear.")
    side = float(np.sqrt(np.prod(high - low)))
    box = Similarity(side, complex(*((low + high - side) / 2)))
    fitted = _fitted(image, box, DetectionSettings(fspath(predictor), detector=detector))
    mean_face = low + scheme.template() * (high - low)
    if (
        fitted is not None
        and np.linalg.norm(fitted.landmarks - mean_face, axis=1).mean() > _BOX_TOLERANCE * side
    ):
        fitted = None  # it has wandered off
    return _record(image, fitted, mean_face)


def from_clicks(
    image: Image, clicks: ArrayLike, predictor: StrPath = "", detector: str = "auto"
) -> FaceRecord:
    """Landmarks from the (row, column) of both eyes, in either order, and then of the mouth."""
    clicked = np.array(clicks, dtype=np.float64)
    area = np.linalg.det(np.c_[clicked, np.ones(3)])
    if abs(area) < _SMALLEST**2 / 2:
        raise InputError("the three clicks lie on one line. Click both eyes, then the mouth.")
    if area > 0:
        clicked = clicked[[1, 0, 2]]
    anchors = _eyes_and_mouth(scheme.template())
    settings = DetectionSettings(fspath(predictor), detector=detector)
    fitted = _fitted(image, fit_similarity(anchors, clicked), settings)
    tolerance = _CLICK_TOLERANCE * np.linalg.norm(clicked[:2].mean(axis=0) - clicked[2])
    if (
        fitted is not None
        and np.linalg.norm(_eyes_and_mouth(fitted.landmarks) - clicked, axis=1).max() > tolerance
    ):
        fitted = None  # the user knows better where the face is
    affine = np.linalg.solve(np.c_[anchors, np.ones(3)], clicked)
    return _record(image, fitted, scheme.template() @ affine[:2] + affine[2])


def _eyes_and_mouth(points: Points) -> Points:
    parts = (scheme.LEFT_EYE, scheme.RIGHT_EYE, scheme.OUTER_LIPS)
    return np.array([points[part].mean(axis=0) for part in parts])


def _fitted(image: Image, box: Similarity, settings: DetectionSettings) -> Fit | None:
    try:
        detector = load_detector(settings)
        fit = detector.in_box(image, box)
        for _ in range(2):  # a hand-drawn box is further off than the detector's
            fit = refined(detector, image, fit.landmarks)
        Face(image, fit.landmarks)
        return fit
    except ModelError:
        if settings.predictor:
            raise
        return None  # placing by hand works without any model
    except InputError:
        return None


def _record(image: Image, fitted: Fit | None, mean_face: Points) -> FaceRecord:
    if fitted is None:
        return FaceRecord.of(Face(image, mean_face).landmarks, size=image.shape[:2])
    return FaceRecord.of(
        fitted.landmarks, DETECTED, size=image.shape[:2], irises=fitted.irises, depth=fitted.depth
    )
