"""The one rule for stale landmarks, which no longer fit their picture or frame.

Points with a fingerprint are stale if the picture no longer matches it. Points without one are
stale if they clearly miss the face: they fit the picture better once it is mirrored or turned, or
the detector finds a better face or mouth than the one under them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from napari_fet import scheme
from napari_fet.errors import InputError, ModelError
from napari_fet.face import Face
from napari_fet.geometry.alignment import EVERY, Selection, as_complex, fit_similarity
from napari_fet.io.record import FaceRecord, radius
from napari_fet.landmarks import fingerprints
from napari_fet.landmarks.support import support
from napari_fet.pixels import Image
from napari_fet.scheme import Points

# These are levels of `support`.
CLEAR_FACE, _CLEAR_LIPS = 0.4, 0.25  # enough that no detector is asked
_FACE_LEAD, _LIPS_LEAD = 0.12, 0.25  # by how much another place must be better
_CHANCE = 0.17  # the most that points get on something that is no face
# These are shares of the face's width.
_SAME_PLACE = 0.02
_PROFILE = 0.14  # the mean distance from a frontal shape, beyond which support means nothing

_LIPS = scheme.GROUPS["lips"]
_ALTERED = "it seems to have been resized, cropped, mirrored, turned or replaced"


class Verdict(NamedTuple):
    """Why a face's points are stale. The cause is empty if they are not."""

    cause: str = ""


def verdicts(image: Image, records: Sequence[FaceRecord], **detection: Any) -> list[Verdict]:
    """Judge the faces that one file holds for this picture. `detection` chooses the detector."""

    @cache
    def detected() -> list[Points] | None:
        from napari_fet.landmarks.detection import detect_faces  # slow to import

        try:
            return [face.landmarks for face in detect_faces(image, **detection)]
        except ModelError:
            return None

    def cause(record: FaceRecord) -> str:
        if changed := _changed_picture(image, record):
            return changed
        _check_shape(image, record)
        if record.fingerprint:
            return ""
        # However far a person has moved the points, it is enough that the first ones fit.
        others = [other.points for other in records if other is not record]
        missed = _missed_face(image, record.initial, others, detected)
        return missed and _missed_face(image, record.points, others, detected)

    return [Verdict(cause(record)) for record in records]


def fitted_to(image: Image, record: FaceRecord) -> FaceRecord:
    """A file's record as one of this picture's, refusing one that was saved for another.

    The points need not sit well, so this suits those whose error is to be measured.
    """
    if cause := _changed_picture(image, record):
        raise InputError(
            f"these landmarks are not used: {cause}. Restore the picture, or move this file away."
        )
    _check_shape(image, record)
    return replace(record, frame=None, picture=None, size=image.shape[:2])


def _changed_picture(image: Image, record: FaceRecord) -> str:
    rows, columns = image.shape[:2]
    if record.size and record.size != (rows, columns):
        height, width = record.size
        return f"they are for a {width} x {height} picture, but this one is {columns} x {rows}"
    if record.fingerprint and not fingerprints.matches(image, record.fingerprint):
        return f"the picture has changed since they were saved; {_ALTERED}"
    return ""


def _check_shape(image: Image, record: FaceRecord) -> None:
    Face(image, record.points)
    points, template = (as_complex(p - p.mean(axis=0)) for p in (record.points, scheme.template()))
    if abs(template @ points) > 0.8 * np.linalg.norm(points) * np.linalg.norm(template):
        raise InputError(
            "these landmarks are a face's mirror image. Swap x and y, or number the jaw "
            "from the picture's left."
        )


def _missed_face(
    image: Image, points: Points, others: list[Points], detect: Callable[[], list[Points] | None]
) -> str:
    """How `points` clearly miss the face, if they do. `others` are their file's other faces."""
    own, own_lips = support(image, points), support(image, points, _LIPS)
    # A face in the middle of a picture stays nearly in place when that is mirrored.
    views = [image[:, ::-1]]
    if own < CLEAR_FACE:
        views += [np.rot90(image, turns)[:, ::side] for turns in (1, 2, 3) for side in (1, -1)]
    if any(support(view, points) > own + _FACE_LEAD for view in views):
        return "they fit this picture only when it is mirrored or turned"
    if own >= CLEAR_FACE and own_lips >= _CLEAR_LIPS:
        return ""
    # Points that lie on some face of their own are not stale for the sake of somebody else's.
    is_on_nothing = own < _CHANCE and not _is_profile(points)
    if (faces := detect()) is None:
        return "they lie on no face, and there is no landmark model to look for one" * is_on_nothing
    for face in faces:
        apart = np.linalg.norm(points.mean(axis=0) - face.mean(axis=0))
        is_rival = is_on_nothing or apart < radius(points) + radius(face)
        if not is_rival or any(_lie_on(other, face) for other in others):
            continue
        if not _lie_on(points, face) and support(image, face) > own + _FACE_LEAD:
            return f"they do not sit on this picture's face; {_ALTERED}"
        lips_lead = support(image, face, _LIPS) - own_lips
        if own_lips < _CLEAR_LIPS and lips_lead > _LIPS_LEAD and not _lie_on(points, face, _LIPS):
            return "their lips are not on this picture's mouth; it seems to have been replaced"
    return ""


def _lie_on(points: Points, face: Points, part: Selection = EVERY) -> bool:
    """Whether a quarter of the points are at the face's, as a person may have moved the rest."""
    apart = np.percentile(np.linalg.norm(points - face, axis=1)[part], 25)
    return bool(apart < _SAME_PLACE * fit_similarity(scheme.template(), face).scale)


def _is_profile(points: Points) -> bool:
    upright = fit_similarity(points, scheme.template())(points)
    return bool(np.linalg.norm(upright - scheme.template(), axis=1).mean() > _PROFILE)
