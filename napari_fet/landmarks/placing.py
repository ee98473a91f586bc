"""68 points for a face that the detector missed, from a box or from a few clicks."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from os import fspath

import numpy as np
from numpy.typing import ArrayLike

from napari_fet import scheme
from napari_fet.errors import InputError, ModelError
from napari_fet.face import Face
from napari_fet.geometry.alignment import fit_similarity
from napari_fet.io.files import StrPath
from napari_fet.io.record import DETECTED, SKETCHED, FaceRecord
from napari_fet.landmarks.detectors import load_detector
from napari_fet.landmarks.detectors.protocol import Fit, refined
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.shape_model import posed, turned
from napari_fet.pixels import Image
from napari_fet.scheme import Points

_SMALLEST = 8  # pixels
_BOX_TOLERANCE, _AGAIN_TOLERANCE = 0.3, 0.12  # of the box's side
_CLICK_TOLERANCE = 0.15  # of the distance from the eyes to the mouth
_TURNED = 0.65  # of that distance: eyes that are closer belong to a head that is turned aside
_PROFILE = 75  # degrees
_PROFILE_LEAD = 2  # log odds by which the detector must prefer a profile
_CLICKED = np.array(
    [
        np.isin(np.arange(scheme.COUNT), part) / np.size(part)
        for part in (scheme.LEFT_EYE, scheme.RIGHT_EYE, scheme.OUTER_LIPS, [scheme.NOSE_TIP])
    ]
)


def from_box(
    image: Image, corners: ArrayLike, predictor: StrPath = "", detector: str = "auto"
) -> FaceRecord:
    """Place the landmarks of the face in a box.

    Parameters
    ----------
    image
        The picture.
    corners
        Two opposite corners of an upright box from the brows to the chin, as (row, column).
    predictor, detector
        Which detector to use; see `DetectionSettings`.

    Returns
    -------
    FaceRecord
        The detector's points there, or the mean face if the detector cannot fit any.
    """
    low, high = np.sort(np.array(corners, dtype=np.float64), axis=0)[[0, -1]]
    if min(high - low) < _SMALLEST:
        raise InputError("the box is too small. Drag it from the brows to the chin, ear to ear.")
    starts = [low + scheme.template() * (high - low)]
    for shape in (turned(-_PROFILE), turned(_PROFILE)):
        starts.append(low + (shape - shape.min(axis=0)) / np.ptp(shape, axis=0) * (high - low))
    tolerance = _BOX_TOLERANCE * np.sqrt(np.prod(high - low))

    def has_stayed(points: Points) -> bool:
        return any(np.linalg.norm(points - start, axis=1).mean() < tolerance for start in starts)

    return _fitted(image, starts, has_stayed, predictor, detector) or _sketch(image, starts[0])


def needs_the_nose(clicks: ArrayLike) -> bool:
    """Tell whether the nose must be clicked too, to show which way the head is turned.

    Parameters
    ----------
    clicks
        The (row, column) of both eyes, and then of the mouth.

    Returns
    -------
    bool
        True if the eyes are so close together that the head is turned aside.
    """
    one, other, mouth = np.array(clicks, dtype=np.float64)[:3]
    return bool(np.linalg.norm(one - other) < _TURNED * np.linalg.norm((one + other) / 2 - mouth))


def from_clicks(
    image: Image, clicks: ArrayLike, predictor: StrPath = "", detector: str = "auto"
) -> FaceRecord:
    """Place the landmarks of a face from clicks on its eyes and mouth.

    Parameters
    ----------
    image
        The picture.
    clicks
        The (row, column) of both eyes, in either order, and then of the mouth. For a head that is
        turned aside, add the nose's tip. In a profile, give the one eye twice.
    predictor, detector
        Which detector to use; see `DetectionSettings`.

    Returns
    -------
    FaceRecord
        The detector's points there, or the mean face if the detector cannot fit any.
    """
    clicked = np.array(clicks, dtype=np.float64)
    anchors, corners = _CLICKED[: len(clicked)], np.c_[clicked, np.ones(len(clicked))]
    area = np.linalg.det(corners[-3:])
    if abs(area) < _SMALLEST**2 / 2:
        raise InputError("the clicks lie on one line. Click both eyes, then the mouth.")
    orders = (clicked, np.r_[clicked[1::-1], clicked[2:]])
    if len(clicked) == 3:
        clicked = orders[bool(area > 0)]
        affine = np.linalg.solve(np.c_[anchors @ scheme.template(), np.ones(3)], clicked)
        start = scheme.template() @ affine[:2] + affine[2]
    else:
        clicked = min(orders, key=lambda order: posed(anchors, order)[1])
        start, _ = posed(anchors, clicked)
    tolerance = _CLICK_TOLERANCE * np.linalg.norm(clicked[:2].mean(axis=0) - clicked[2])

    def has_stayed(points: Points) -> bool:  # the user knows better where the face is
        return bool(np.linalg.norm(anchors @ points - clicked, axis=1).max() < tolerance)

    return _fitted(image, [start], has_stayed, predictor, detector) or _sketch(image, start)


def in_place(
    image: Image, record: FaceRecord, predictor: StrPath = "", detector: str = "auto"
) -> FaceRecord | None:
    """Detect a face again where it was placed by hand.

    Parameters
    ----------
    image
        The picture.
    record
        The face.
    predictor, detector
        Which detector to use; see `DetectionSettings`.

    Returns
    -------
    FaceRecord or None
        The new detection, or None if the detector strays from the face.
    """
    tolerance = _AGAIN_TOLERANCE * fit_similarity(scheme.template(), record.points).scale

    def has_stayed(points: Points) -> bool:
        return bool(np.linalg.norm(points - record.points, axis=1).mean() < tolerance)

    return _fitted(image, [record.points], has_stayed, predictor, detector)


def _fitted(
    image: Image,
    starts: Sequence[Points],
    has_stayed: Callable[[Points], bool],
    predictor: StrPath,
    name: str,
) -> FaceRecord | None:
    """The detector's points from the first start, or from another if it is much surer of that."""
    try:
        detector = load_detector(DetectionSettings(fspath(predictor), detector=name))
    except ModelError:
        if predictor:
            raise
        return None  # placing by hand works without any model
    fits: list[tuple[float, Fit]] = []
    for start in starts:
        with suppress(InputError):
            (fit,) = detector.follow(image, start)
            for _ in range(2):  # a hand-drawn box is further off than the detector's
                fit = refined(detector, image, fit.landmarks)
            if has_stayed(Face(image, fit.landmarks).landmarks):
                fits.append(((fit.certainty or 0) + _PROFILE_LEAD * (start is starts[0]), fit))
    if not fits:
        return None
    _, fit = max(fits, key=lambda each: each[0])
    size = image.shape[:2]
    return FaceRecord.of(fit.landmarks, DETECTED, size=size, irises=fit.irises, depth=fit.depth)


def _sketch(image: Image, points: Points) -> FaceRecord:
    return FaceRecord.of(Face(image, points).landmarks, SKETCHED, size=image.shape[:2])
