"""Landmark files. The suffix picks the format."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from napari_fet.errors import InputError, naming
from napari_fet.io.files import (
    StrPath,
    check_input,
    check_output,
    check_suffix,
    relative_name,
    write_bytes,
)
from napari_fet.io.formats import coco, columns, imglab, ljson, pairs
from napari_fet.io.record import FaceRecord, NoLandmarksError
from napari_fet.io.tables import read_text
from napari_fet.scheme import Points

MAX_MEGABYTES = {
    ".ljson": 50,
    ".pts": 1,
    ".xml": 50,
    ".csv": 100,
    ".json": 100,
    ".txt": 1,
    ".tem": 1,
}
_TEXT_PARSERS: dict[str, Callable[[str], list[FaceRecord]]] = {
    ".ljson": ljson.parse,
    ".pts": pairs.parse_pts,
    ".csv": columns.parse,
    ".txt": columns.parse,
}
# XML declares its own encoding, and JSON of another kind is told without decoding it.
_BYTE_PARSERS = {".xml": imglab.parse, ".json": coco.parse}
_ENCODERS: dict[str, Callable[[Sequence[FaceRecord]], bytes]] = {
    ".ljson": ljson.encode,
    ".pts": pairs.encode_pts,
    ".xml": imglab.encode,
    ".csv": columns.encode,
    ".json": coco.encode,
}
READABLE = (".ljson", ".pts", ".xml", ".csv", ".txt", ".json")
WRITABLE = tuple(_ENCODERS)

logger = logging.getLogger(__name__)
# What each file held when this process last read or wrote it.
_last_seen: dict[Path, bytes] = {}
_last_written: dict[Path, bytes] = {}


def read_landmarks(path: StrPath) -> Points:
    """Read the points in a landmark file.

    Parameters
    ----------
    path
        A .ljson, .pts, imglab .xml, .csv, COCO .json or CK+ .txt file.

    Returns
    -------
    ndarray
        (68, 2) positions as (row, column), counted from 0, or (n, 68, 2) for several faces or
        frames. `read_records` also says which picture and frame each belongs to.
    """
    faces = np.array([record.points for record in read_records(path)])
    return faces[0] if len(faces) == 1 else faces


def write_landmarks(
    path: StrPath, landmarks: ArrayLike, *, picture: StrPath | None = None, overwrite: bool = False
) -> None:
    """Write landmarks atomically as .ljson, .pts, imglab .xml, .csv or COCO .json.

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

    Returns
    -------
    None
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
    """Read every face in a landmark file, with the marks that its format holds.

    Parameters
    ----------
    path
        As for `read_landmarks`.

    Returns
    -------
    list of FaceRecord
        At least one, in the file's order. A record's `picture` is an absolute path.
    """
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
    if suffix in _BYTE_PARSERS:
        parse = partial(_BYTE_PARSERS[suffix], check_input(path, limit).read_bytes())
    else:
        parse = partial(_TEXT_PARSERS[suffix], read_text(path, limit))
    with naming(path):
        parsed = parse()
    return [
        replace(record, picture=absolute(path.parent / record.picture))
        if record.picture
        else record
        for record in parsed
    ]


def read_template(path: StrPath) -> Points:
    """Read all the points of a WebMorph template.

    Parameters
    ----------
    path
        A .tem file.

    Returns
    -------
    ndarray
        (n, 2) positions as (row, column), counted from 0.
    """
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
    """Write faces atomically, with the marks that the format holds.

    Parameters
    ----------
    path
        Its suffix picks the format. Only .ljson and .json keep all of a record.
    records
        The faces. Their pictures are named by paths from the file's folder.
    overwrite
        Replace an existing file. If that has changed since it was read, a copy of it is kept.
    inputs
        Files that are never replaced.
    keep_foreign
        Also keep a copy of a file that this process did not write.
    as_rows
        Give a .csv a row a face, with its marks, even if there is only one face.

    Returns
    -------
    Path or None
        The copy, if one was kept.
    """
    suffix = check_landmark_name(path)
    path, copy = check_output(path, overwrite, inputs), None
    with naming(path):
        encode = columns.encode_rows if as_rows and suffix == ".csv" else _ENCODERS[suffix]
        content = encode([_seen_from(path.parent, record) for record in records])
    seen = (_last_written if keep_foreign else _last_seen).get(path.resolve())
    if (seen or keep_foreign) and path.is_file() and seen != _digest(path):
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
    name = record.picture and Path(relative_name(absolute(record.picture), folder.resolve()))
    return replace(record, picture=name) if name else record


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
