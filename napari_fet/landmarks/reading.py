"""A picture's faces: from saved corrections, from a landmark file, or detected."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from napari_fet import scheme
from napari_fet.errors import InputError, NoFaceError, SettingError, naming
from napari_fet.face import Face
from napari_fet.geometry.alignment import as_complex
from napari_fet.io.files import StrPath
from napari_fet.io.landmarks import read_records
from napari_fet.io.pictures import read_picture
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.sidecars import faces_of, stored_landmarks
from napari_fet.pixels import Image

NO_FACE = (
    "no face was found. Place the landmarks by hand in napari's Landmark workbench, "
    "or put a .pts or .ljson file with the picture's name beside it."
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class FoundFaces:
    """The faces of one picture, largest first, and the landmark file that they came from."""

    image: Image = field(repr=False)
    records: tuple[FaceRecord, ...]
    path: Path | None = None
    profile: bytes | None = field(default=None, repr=False)
    file: Path | None = None
    notes: tuple[str, ...] = ()

    def face(self, number: int = 1) -> Face:
        """The face of that number, counted from 1. Its notes are also logged."""
        count, notes = len(self.records), self.notes
        with naming(self.path or "The picture"):
            if not count:
                removed = f" Its faces were removed by hand, in {self.file}." if self.file else ""
                raise NoFaceError(NO_FACE + removed)
            if number > count:
                raise NoFaceError(
                    f"there is no face {number}, only {count}. Choose another, or look for "
                    "smaller ones with smallest_face."
                )
        if count > 1:
            chosen = "the largest" if number == 1 else f"face {number}"
            notes += (f"{count} faces were found; {chosen} is used.",)
        if self.path:
            notes = tuple(f"{self.path}: {note}" for note in notes)
        for note in notes:
            logger.log(logging.WARNING if count > 1 else logging.INFO, "%s", note)
        return Face(self.image, self.records[number - 1].points, self.path, self.profile, notes)


def read_face(path: StrPath, face: int = 1, **settings: Any) -> Face:
    """Read a picture with the landmarks of one of its faces.

    Saved corrections come first, then a landmark file with the picture's name, then an imglab
    file that lists the picture, and last the detector. `Face.notes` says which file was used.

    Parameters
    ----------
    path
        The picture.
    face
        Which face, counted from 1 for the largest.
    **settings
        `predictor` and `smallest_face`; see `DetectionSettings`.
    """
    if not isinstance(face, Integral) or face < 1:
        raise SettingError(f"face must be a whole number from 1, the largest, not {face!r}.")
    return read_faces(path, at_least=face, **settings).face(face)


def read_faces(path: StrPath, at_least: int = 1, **settings: Any) -> FoundFaces:
    """Read a picture with all of its faces; see `find_faces`."""
    image, profile = read_picture(path)
    return find_faces(image, path, at_least, profile, **settings)


def find_faces(
    image: Image,
    path: StrPath | None = None,
    at_least: int = 1,
    profile: bytes | None = None,
    **settings: Any,
) -> FoundFaces:
    """The faces of a picture that is already decoded, and upright; perhaps none.

    The detector runs only if the files that belong to `path` hold fewer than `at_least`.
    """
    DetectionSettings.from_mapping(settings)
    stored = stored_landmarks(path) if path else None
    records, notes = [], []
    if stored:
        with naming(stored.path):
            records = [fitted_to(image, record) for record in stored.records]
        kind = "saved corrections" if stored.is_corrections else "landmarks"
        notes.append(f"using the {kind} in {stored.path}.")
    were_removed = stored and not records
    if len(records) < at_least and not were_removed:
        with naming(path or "The picture"):
            records += new_faces(image, records, **settings)
    file = stored.path if stored else None
    return FoundFaces(
        image, tuple(records), Path(path) if path else None, profile, file, tuple(notes)
    )


def import_faces(image: Image, picture: Path | None, path: StrPath) -> list[FaceRecord]:
    """The faces that a landmark file of any name holds for this picture, largest first."""
    records = faces_of(picture or Path(), read_records(path))
    with naming(path):
        if not records:
            raise InputError(
                "this file is for other pictures, or for a video. Choose one for this picture."
            )
        return [fitted_to(image, record) for record in records]


def new_faces(image: Image, known: Sequence[FaceRecord] = (), **settings: Any) -> list[FaceRecord]:
    """The faces that the detector finds, but for those already `known`."""
    from napari_fet.landmarks.detection import detect_faces  # files need neither dlib nor numba

    size = image.shape[:2]
    faces = detect_faces(image, **settings)
    found = (FaceRecord.of(face.landmarks, DETECTED, size=size) for face in faces)
    return [record for record in found if not any(map(record.is_same_face, known))]


def fitted_to(image: Image, record: FaceRecord) -> FaceRecord:
    """A file's record as one of this picture's, refusing one that cannot belong to it."""
    rows, columns = image.shape[:2]
    if record.size not in (None, (rows, columns)):
        height, width = record.size or ()
        raise InputError(
            f"these landmarks are for a {width} x {height} picture, but this one is "
            f"{columns} x {rows}. Restore the picture, or move this file away."
        )
    Face(image, record.points)
    points, template = (as_complex(p - p.mean(axis=0)) for p in (record.points, scheme.template()))
    if abs(template @ points) > 0.8 * np.linalg.norm(points) * np.linalg.norm(template):
        raise InputError(
            "these landmarks are a face's mirror image. Swap x and y, or number the jaw "
            "from the picture's left."
        )
    return replace(record, frame=None, picture=None, size=(rows, columns))
