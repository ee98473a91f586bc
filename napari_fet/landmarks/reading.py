"""A picture's faces: from saved corrections, from a landmark file, or detected."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any

from napari_fet.errors import InputError, ModelError, NoFaceError, SettingError, naming
from napari_fet.face import Face
from napari_fet.io.files import StrPath
from napari_fet.io.landmarks import parse_file, read_records
from napari_fet.io.pictures import read_picture
from napari_fet.io.record import DETECTED, FaceRecord, largest_first
from napari_fet.landmarks.belonging import CLEAR_FACE, fitted_to, verdicts
from napari_fet.landmarks.detectors import asked_for
from napari_fet.landmarks.detectors.mesh_model import mesh_at_hand
from napari_fet.landmarks.fingerprints import matches
from napari_fet.landmarks.orphans import unsigned_orphans
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.sidecars import Stored, faces_of, stored_in_turn
from napari_fet.landmarks.support import support
from napari_fet.pixels import Image

NO_FACE = (
    "no face was found. Place the landmarks by hand in napari's Landmark workbench, "
    "or put a .pts or .ljson file with the picture's name beside it."
)

_MOST_ORPHANS = 30

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class FoundFaces:
    """The faces of one picture, largest first, and the landmark file that they came from.

    Attributes
    ----------
    warnings
        Stored points that were passed over, and why.
    stale
        The records that were passed over.
    later
        Saved corrections that differ from `records`, which came from a workspace.
    key, frame
        Where the store keeps the corrections, if that is not under `path`.
    """

    image: Image = field(repr=False)
    records: tuple[FaceRecord, ...]
    path: Path | None = None
    profile: bytes | None = field(default=None, repr=False)
    file: Path | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    stale: tuple[FaceRecord, ...] = field(default=(), repr=False)
    later: tuple[FaceRecord, ...] = field(default=(), repr=False)
    key: Path | None = None
    frame: int | None = None

    def face(self, number: int = 1) -> Face:
        """The face of that number, counted from 1. Its notes are also logged."""
        count = len(self.records)
        with naming(self.path or "The picture"):
            if not count:
                removed = f" Its faces were removed by hand, in {self.file}." if self.file else ""
                raise NoFaceError(" ".join([NO_FACE + removed, *self.warnings]))
            if number > count:
                raise NoFaceError(
                    f"there is no face {number}, only {count}. Choose another, or look for "
                    "smaller ones with smallest_face."
                )
        several = []
        if count > 1:
            chosen = "the largest" if number == 1 else f"face {number}"
            several.append(f"{count} faces were found; {chosen} is used.")
        record = self.records[number - 1]
        several += ["this face is marked as rejected."] * record.rejected
        notes = self.told(several)
        return record.face(self.image, path=self.path, profile=self.profile, notes=notes)

    def told(self, warnings: Sequence[str] = ()) -> tuple[str, ...]:
        """Log the notes and the warnings, and these further ones, and return them."""
        told = []
        for note in (*self.notes, *self.warnings, *warnings):
            told.append(f"{self.path}: {note}" if self.path else note)
            logger.log(logging.INFO if note in self.notes else logging.WARNING, "%s", told[-1])
        return tuple(told)


def read_face(path: StrPath, face: int = 1, **settings: Any) -> Face:
    """Read a picture with the landmarks of one of its faces.

    Saved corrections come first, then a landmark file with the picture's name, then an imglab or
    COCO file that lists the picture, and last the detector. Stale points are passed over. Where the
    face mesh's model is at hand, points from a file gain irises.

    Parameters
    ----------
    path
        The picture.
    face
        Which face, counted from 1 for the largest.
    **settings
        `detector`, `predictor` and `smallest_face`; see `DetectionSettings`.

    Returns
    -------
    Face
        Its `notes` say which landmark file was used, and which was not.
    """
    if not isinstance(face, Integral) or face < 1:
        raise SettingError(f"face must be a whole number from 1, the largest, not {face!r}.")
    return read_faces(path, at_least=face, **settings).face(face)


def read_faces(path: StrPath, at_least: int = 1, **settings: Any) -> FoundFaces:
    """Read a picture with all of its faces.

    Parameters
    ----------
    path
        The picture.
    at_least
        The detector runs only if the picture's landmark files hold fewer faces than this.
    **settings
        `detector`, `predictor` and `smallest_face`; see `DetectionSettings`.

    Returns
    -------
    FoundFaces
        Its `records` are the faces, largest first. There may be none.
    """
    image, profile = read_picture(path)
    return find_faces(image, path, at_least, profile, **settings)


def find_faces(
    image: Image,
    path: StrPath | None = None,
    at_least: int = 1,
    profile: bytes | None = None,
    **settings: Any,
) -> FoundFaces:
    """Find all the faces of a picture that is already decoded.

    Parameters
    ----------
    image
        The upright picture.
    path
        Its file, if it has one, by which its landmark files are found.
    at_least
        The detector runs only if the picture's landmark files hold fewer faces than this.
    profile
        The picture's ICC colour profile.
    **settings
        `detector`, `predictor` and `smallest_face`; see `DetectionSettings`.

    Returns
    -------
    FoundFaces
        Its `records` are the faces, largest first. There may be none.
    """
    DetectionSettings.from_mapping(settings)
    blank = FoundFaces(image, (), Path(path) if path else None, profile)
    found = faces_from(blank, stored_in_turn(path) if path else (), at_least, **settings)
    if path and not (found.file and found.file.stem == Path(path).name):
        found = replace(found, warnings=(*found.warnings, *_perhaps_renamed(found, path)))
    return found


def faces_from(
    blank: FoundFaces, files: Iterable[Stored], at_least: int = 1, **settings: Any
) -> FoundFaces:
    """`blank` with the faces of the first of `files` that fits its picture, or else detected."""
    found, is_short = blank, False
    for stored in files:
        stale_before = len(found.stale)
        found = _with_stored(found, stored, settings)
        is_short = len(found.stale) > stale_before
        if found.file:
            break
    if at_least:
        found = replace(found, records=_with_irises(found.image, found.records, settings))
    were_removed = found.file and not found.records
    if were_removed or not at_least or (len(found.records) >= at_least and not is_short):
        return found
    try:
        with naming(found.path or "The picture"):
            records = [*found.records, *new_faces(found.image, found.records, **settings)]
    except ModelError as error:
        raise ModelError(" ".join([str(error), *found.warnings])) from error
    return replace(found, records=tuple(largest_first(records) if is_short else records))


def _with_irises(
    image: Image, records: Sequence[FaceRecord], settings: dict[str, Any]
) -> tuple[FaceRecord, ...]:
    """Stored faces with what the mesh adds to them, if its model is at hand."""
    is_wanted = any(record.irises is None for record in records)
    if (
        not is_wanted
        or asked_for(DetectionSettings.from_mapping(settings)) == "dlib"
        or not mesh_at_hand()
    ):
        return tuple(records)
    from napari_fet.landmarks.detection import with_irises  # slow to import

    def completed(record: FaceRecord) -> FaceRecord:
        face = with_irises(Face(image, record.initial), **settings)
        return replace(record, irises=face.irises, depth=face.depth)

    return tuple(completed(record) if record.irises is None else record for record in records)


def _with_stored(found: FoundFaces, stored: Stored, settings: dict[str, Any]) -> FoundFaces:
    kind = "saved corrections" if stored.is_corrections else "landmarks"
    records, stale, warnings = [], list(found.stale), list(found.warnings)
    with naming(stored.path):
        judged = verdicts(found.image, stored.records, **settings)
    for number, (record, (cause,)) in enumerate(zip(stored.records, judged, strict=True), 1):
        which = f"The {kind}{f' of face {number}' * (len(judged) > 1)} in {stored.path}"
        if cause:
            stale.append(record)
            warnings.append(f"{which} are not used: {cause}. The file is kept.")
        else:
            records.append(fitted_to(found.image, record))
    found = replace(found, stale=tuple(stale), warnings=tuple(warnings))
    if stored.records and not records:
        return found
    notes = (f"using the {kind} in {stored.path}.",)
    return replace(found, records=tuple(records), file=stored.path, notes=notes)


def _perhaps_renamed(found: FoundFaces, path: StrPath) -> list[str]:
    """Name the corrections that may be this picture's, but cannot prove it."""
    orphans = unsigned_orphans(path)
    if len(orphans) > _MOST_ORPHANS:
        return [
            f"{len(orphans)} files of corrections, such as {orphans[0]}, are named after pictures "
            "that are gone. If those were renamed, rename the files too."
        ]
    return [
        f"The corrections in {orphan} fit this picture, and theirs is gone. If it was renamed, "
        f"rename that file to {Path(path).name}.ljson."
        for orphan in orphans
        if any(support(found.image, one.points) >= CLEAR_FACE for one in parse_file(orphan))
    ]


def import_faces(
    image: Image, picture: Path | None, path: StrPath, frame: int | None = None, **settings: Any
) -> list[FaceRecord]:
    """The faces that a landmark file of any name holds for this picture or frame, largest first.

    The user has chosen the file, so it may be of another picture, if its points sit on this face.
    """
    records = read_records(path)
    in_frame = [record for record in records if frame is not None and record.frame == frame]
    records = [
        one
        if one.fingerprint and matches(image, one.fingerprint)
        else replace(one, fingerprint=None)
        for one in faces_of(picture or Path(), in_frame or records)
    ]
    with naming(path):
        if not records:
            raise InputError(
                "this file is for other pictures or frames. Choose one for this picture."
            )
        for (cause,) in verdicts(image, records, **settings):
            if cause:
                raise InputError(f"these landmarks are not used: {cause}. Choose another file.")
        return list(_with_irises(image, [fitted_to(image, one) for one in records], settings))


def new_faces(image: Image, known: Sequence[FaceRecord] = (), **settings: Any) -> list[FaceRecord]:
    """The faces that the detector finds, but for those already `known`."""
    from napari_fet.landmarks.detection import detect_faces  # files need neither dlib nor numba

    size = image.shape[:2]
    faces = detect_faces(image, **settings)
    found = (
        FaceRecord.of(face.landmarks, DETECTED, size=size, irises=face.irises, depth=face.depth)
        for face in faces
    )
    return [record for record in found if not any(map(record.is_same_face, known))]
