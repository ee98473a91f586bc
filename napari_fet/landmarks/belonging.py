"""Whether stored points still sit on a picture's face.

A fingerprint settles it. Without one, the picture under the points must look like a face. Where it
does not, the points stand unless there is a better place for them, since a person may have put
them on a profile or a drawing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import InputError, ModelError
from napari_fet.face import Face
from napari_fet.geometry.alignment import as_complex, fit_similarity
from napari_fet.io.record import DETECTED, FaceRecord, radius
from napari_fet.landmarks import fingerprints
from napari_fet.landmarks.support import support
from napari_fet.pixels import Image
from napari_fet.scheme import Points

# Support: enough with no detector, more than chance gives, and a clear lead.
_SURE, _SOME, _LEAD = 0.4, 0.25, 0.12
_LIPS_LAG = 0.55  # of the whole face's support
# Shares of the template's box: the same point, a near one, and a profile's from the template.
_SAME, _NEAR, _PROFILE = 0.012, 0.035, 0.12
_LIPS = scheme.GROUPS["lips"]

_ALTERED = "it seems to have been resized, cropped, mirrored, turned or replaced"
_ELSEWHERE = f"they do not sit on this picture's face; {_ALTERED}"


class Verdict(NamedTuple):
    """Why a face's points must not be used, or else why they are worth a look."""

    cause: str = ""
    doubt: str = ""


def verdicts(image: Image, records: Sequence[FaceRecord], **detection: Any) -> list[Verdict]:
    """A verdict for each of the faces that one file holds for this picture."""
    judge = _Judge(image, detection)
    quick = [judge.at_a_glance(record) for record in records]
    is_confirmed = Verdict() in quick
    return [
        judge.closely(record, records, is_confirmed) if verdict is None else verdict
        for record, verdict in zip(records, quick, strict=True)
    ]


def fitted_to(image: Image, record: FaceRecord) -> FaceRecord:
    """A file's record as one of this picture's, refusing one that is known to be another's.

    The points need not sit well, so this suits those whose error is to be measured.
    """
    if cause := _other_picture(image, record):
        raise InputError(
            f"these landmarks are not used: {cause}. Restore the picture, or move this file away."
        )
    _check_shape(image, record)
    return replace(record, frame=None, picture=None, size=image.shape[:2])


def _check_shape(image: Image, record: FaceRecord) -> None:
    Face(image, record.points)
    points, template = (as_complex(p - p.mean(axis=0)) for p in (record.points, scheme.template()))
    if abs(template @ points) > 0.8 * np.linalg.norm(points) * np.linalg.norm(template):
        raise InputError(
            "these landmarks are a face's mirror image. Swap x and y, or number the jaw "
            "from the picture's left."
        )


def plainly_belongs(image: Image, record: FaceRecord) -> bool:
    """Whether the record fits this picture beyond doubt. No detector is asked."""
    try:
        return _Judge(image, {}).at_a_glance(record) == Verdict()
    except InputError:
        return False


def _other_picture(image: Image, record: FaceRecord) -> str:
    """How the record itself shows that it was saved for another picture, if it does."""
    rows, columns = image.shape[:2]
    if record.size and record.size != (rows, columns):
        height, width = record.size
        return f"they are for a {width} x {height} picture, but this one is {columns} x {rows}"
    if record.fingerprint and fingerprints.change(image, record.fingerprint) > fingerprints.CHANGED:
        return f"the picture has changed since they were saved; {_ALTERED}"
    return ""


class _Judge:
    def __init__(self, image: Image, detection: dict[str, Any]) -> None:
        self._image, self._detection = image, detection

    def at_a_glance(self, record: FaceRecord) -> Verdict | None:
        """None if it takes a closer look."""
        image = self._image
        if cause := _other_picture(image, record):
            return Verdict(cause)
        _check_shape(image, record)
        if (
            record.fingerprint
            and fingerprints.change(image, record.fingerprint) <= fingerprints.UNCHANGED
        ):
            return Verdict()
        for points in _versions(record):
            whole = support(image, points)
            # A face in the middle of a picture stays nearly in place when that is mirrored.
            if (
                whole >= max(_SURE, support(image[:, ::-1], points) - _LEAD)
                and support(image, points, _LIPS) >= _LIPS_LAG * whole
            ):
                return Verdict()
        return None

    def closely(
        self, record: FaceRecord, together: Sequence[FaceRecord], is_confirmed: bool
    ) -> Verdict:
        """`is_confirmed` says that others of the faces `together` plainly belong."""
        own, points = max(
            ((support(self._image, each), each) for each in _versions(record)), key=lambda x: x[0]
        )
        reoriented = max(support(view, points) for view in _reoriented(self._image))
        if reoriented > max(own + _LEAD, _SOME + _LEAD / 2):
            return Verdict("they fit this picture only when it is mirrored or turned")
        if self._detected is None:
            if own >= _SOME:
                return Verdict()
            if not record.is_edited and record.size is None:
                return Verdict(
                    "they do not seem to sit on a face, and there is no landmark model to check "
                    "them with"
                )
        for found, theirs in self._detected or ():
            if any(_agree(each, found) for each in _versions(record)):
                return self._by_the_lips(record, found)
            is_taken = any(_agree(other.points, found) for other in together)
            if is_taken or theirs < max(own + _LEAD, _SOME):
                continue
            apart = np.linalg.norm(points.mean(axis=0) - found.mean(axis=0))
            if apart < radius(points) + radius(found):
                return Verdict(_ELSEWHERE)
            # Somebody else may be in the picture with a face that was placed by hand.
            if own < _SOME - _LEAD / 2 and not is_confirmed and not _is_profile(points):
                return Verdict(_ELSEWHERE)
        if own >= _SOME or record.is_edited:
            return Verdict()
        return Verdict(doubt="no face could be made out under them")

    def _by_the_lips(self, record: FaceRecord, found: Points) -> Verdict:
        """The same head may stand in the same place with another expression."""
        theirs = support(self._image, found, _LIPS)
        if theirs < _SURE or any(
            _distances(points, found)[_LIPS].mean() < 2 * _SAME
            or support(self._image, points, _LIPS) >= _LIPS_LAG * theirs
            for points in _versions(record)
        ):
            return Verdict()
        if record.fingerprint or record.source == DETECTED:  # so no hand put them there
            return Verdict("their lips are not on this picture's mouth; it seems to be replaced")
        return Verdict(doubt="their lips do not seem to be on the mouth")

    @cached_property
    def _detected(self) -> list[tuple[Points, float]] | None:
        """The detector's faces with their support; None without a model."""
        from napari_fet.landmarks.detection import detect_faces  # slow to import

        try:
            faces = detect_faces(self._image, **self._detection)
        except ModelError:
            return None
        return [(face.landmarks, support(self._image, face.landmarks)) for face in faces]


def _versions(record: FaceRecord) -> list[Points]:
    """However far a person moved the points, where they began tells of the picture."""
    return [record.points, record.initial] if record.corrected.any() else [record.points]


def _reoriented(image: Image) -> Iterator[Image]:
    for turns in range(4):
        turned = np.rot90(image, turns)
        yield from [turned[:, ::-1], turned][: 2 if turns else 1]


def _distances(points: Points, found: Points) -> NDArray[np.float64]:
    side = fit_similarity(scheme.template(), found).scale
    return np.asarray(np.linalg.norm(points - found, axis=1) / side)


def _agree(points: Points, found: Points) -> bool:
    """Most points are near the detector's, or a good part is on them and the rest was corrected."""
    quarter, half = np.percentile(_distances(points, found), [25, 50])
    return bool(half < _NEAR or quarter < _SAME)


def _is_profile(points: Points) -> bool:
    upright = fit_similarity(points, scheme.template())(points)
    return bool(np.linalg.norm(upright - scheme.template(), axis=1).mean() > _PROFILE)
