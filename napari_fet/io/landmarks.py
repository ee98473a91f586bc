"""Landmark files. The suffix picks the format."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from napari_fet.errors import InputError, naming
from napari_fet.io.files import StrPath, check_input, check_output, check_suffix, write_bytes
from napari_fet.io.formats import columns, imglab, ljson, pairs
from napari_fet.io.record import FaceRecord, NoLandmarksError
from napari_fet.io.tables import read_text
from napari_fet.scheme import Points

MAX_MEGABYTES = {".ljson": 50, ".pts": 1, ".xml": 50, ".csv": 100, ".txt": 1, ".tem": 1}
_TEXT_PARSERS: dict[str, Callable[[str], list[FaceRecord]]] = {
    ".ljson": ljson.parse,
    ".pts": pairs.parse_pts,
    ".csv": columns.parse,
    ".txt": columns.parse,
}
_ENCODERS: dict[str, Callable[[Sequence[FaceRecord]], bytes]] = {
    ".ljson": ljson.encode,
    ".pts": pairs.encode_pts,
    ".xml": imglab.encode,
    ".csv": columns.encode,
}
READABLE = (".ljson", ".pts", ".xml", ".csv", ".txt")
WRITABLE = tuple(_ENCODERS)

logger = logging.getLogger(__name__)
# What each file held when this process last read or wrote it.
_last_seen: dict[Path, bytes] = {}
_last_written: dict[Path, bytes] = {}


def read_landmarks(path: StrPath) -> Points:
    """Read the landmarks in a .ljson, .pts, imglab .xml, .csv or CK+ .txt file.

    Returns
    -------
    (68, 2) positions as (row, column), counted from 0, or (n, 68, 2) for several faces or
    frames. `read_records` also says which picture and frame each belongs to.
    """
    faces = np.array([record.points for record in read_records(path)])
    return faces[0] if len(faces) == 1 else faces


def write_landmarks(
    path: StrPath, landmarks: ArrayLike, *, picture: StrPath | None = None, overwrite: bool = False
) -> None:
    """Write landmarks atomically as .ljson, .pts, imglab .xml or .csv.

    Parameters
    ----------
    path
        Its suffix picks the format. Only .xml rounds to whole pixels.
    landmarks
        (68, 2) positions as (row, column), counted from 0, or (n, 68, 2).
    picture
        The picture that they belong to, for the formats that name it.
    overwrite
        Replace an existing file. If that has changed since it was read, a copy of it is kept.
    """
    with naming(path):
        try:
            faces = np.asarray(landmarks, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError("landmarks must be 68 (row, column) pairs of numbers.") from error
        named = Path(picture) if picture else None
        several = faces if faces.ndim == 3 and len(faces) else [faces]
        records = [FaceRecord.of(face, picture=named) for face in several]
    write_records(path, records, overwrite=overwrite)


def read_records(path: StrPath) -> list[FaceRecord]:
    """Every face in a landmark file, in the file's order; at least one."""
    records = parse_file(path)
    if not records:
        raise NoLandmarksError(f"{path}: there is no face in this file. Use another.")
    _last_seen[Path(path).resolve()] = _digest(Path(path))
    return records


def parse_file(path: StrPath) -> list[FaceRecord]:
    """`read_records` for look-ups: it may find no face, and does not count as having seen it."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix == ".tem":
        raise InputError(
            f"{path}: a WebMorph template has other points than the 68. "
            "Use it as the reference of `napari-fet evaluate landmarks`."
        )
    if suffix not in READABLE:
        raise InputError(f"{path}: a landmark file ends with one of {', '.join(READABLE)}.")
    limit = MAX_MEGABYTES[suffix]
    # XML declares its own encoding.
    content = check_input(path, limit).read_bytes() if suffix == ".xml" else read_text(path, limit)
    with naming(path):
        parsed = (
            _TEXT_PARSERS[suffix](content) if isinstance(content, str) else imglab.parse(content)
        )
    return [
        replace(record, picture=absolute(path.parent / record.picture))
        if record.picture
        else record
        for record in parsed
    ]


def read_template(path: StrPath) -> Points:
    """All the points of a WebMorph .tem file, as (row, column)."""
    text = read_text(path, MAX_MEGABYTES[".tem"])
    with naming(path):
        return pairs.parse_tem(text)


def check_landmark_name(path: StrPath) -> str:
    """Refuse a name whose suffix is no writable format's, and return the suffix."""
    return check_suffix(path, WRITABLE)


def write_records(
    path: StrPath,
    records: Sequence[FaceRecord],
    *,
    overwrite: bool = False,
    inputs: Iterable[StrPath | None] = (),
    keep_foreign: bool = False,
    as_rows: bool = False,
) -> Path | None:
    """Write faces atomically. Only .ljson keeps all of a record. `inputs` are never replaced.

    A file that has changed since this process read or wrote it is first copied, and the copy's
    path is returned. With `keep_foreign`, so is any file that this process did not write.
    With `as_rows`, a .csv has a row a face even for one face.
    """
    suffix = check_landmark_name(path)
    path, copy = check_output(path, overwrite, inputs), None
    with naming(path):
        encode = columns.encode_rows if as_rows and suffix == ".csv" else _ENCODERS[suffix]
        content = encode([_seen_from(path.parent, record) for record in records])
    seen = (_last_written if keep_foreign else _last_seen).get(path.resolve())
    if path.is_file() and (seen or keep_foreign) and seen != _digest(path):
        copy = keep_copy(path)
        logger.warning("%s held other landmarks; they are kept as %s.", path, copy)
    write_bytes(path, content)
    _last_seen[path.resolve()] = _last_written[path.resolve()] = hashlib.sha256(content).digest()
    return copy


def free_copy_name(path: Path) -> Path:
    """The first free name like face.kept-1.pts."""
    names = (path.with_suffix(f".kept-{number}{path.suffix}") for number in count(1))
    return next(name for name in names if not name.exists())


def keep_copy(path: Path, like: Path | None = None) -> Path:
    """Copy a file that is about to be replaced."""
    copy = free_copy_name(like or path)
    write_bytes(copy, path.read_bytes())
    return copy


def absolute(path: StrPath) -> Path:
    """One name for a file however its folder is reached. A linked file keeps its own name."""
    return Path(os.path.realpath(Path(path).parent)) / Path(path).name


def _seen_from(folder: Path, record: FaceRecord) -> FaceRecord:
    if not record.picture:
        return record
    picture, folder = absolute(record.picture), folder.resolve()
    same_drive = picture.drive == folder.drive
    return replace(
        record, picture=Path(os.path.relpath(picture, folder)) if same_drive else picture
    )


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
