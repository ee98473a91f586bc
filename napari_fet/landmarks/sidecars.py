"""Which file, if any, holds a picture's landmarks."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from napari_fet.errors import InputError
from napari_fet.io.files import StrPath, change_stamp
from napari_fet.io.landmarks import READABLE, absolute, parse_file
from napari_fet.io.pictures import SUFFIXES
from napari_fet.io.record import FaceRecord, NoLandmarksError, largest_first
from napari_fet.landmarks.corrections import corrections_file

_ENDINGS = (*READABLE, "_landmarks.txt")
_MOST_SHARED = 30
_SHARED_SUFFIXES = (".xml", ".json")
_FURTHER_FACE = re.compile(r"(.*)\.face-[0-9]+\.pts", re.IGNORECASE | re.DOTALL)
_ONLY_FOR_LANDMARKS = (".ljson", ".pts")

logger = logging.getLogger(__name__)


class Stored(NamedTuple):
    path: Path
    records: list[FaceRecord]
    is_corrections: bool = False


def stored_landmarks(picture: StrPath) -> Stored | None:
    """The first of `stored_in_turn`. Whether it fits the pixels is not checked."""
    return next(stored_in_turn(picture), None)


def stored_in_turn(picture: StrPath) -> Iterator[Stored]:
    """A picture's saved corrections, and then what `imported_landmarks` finds.

    Corrections with no face come last, and say that what the detector finds is no face.
    """
    saved = stored_corrections(picture)
    if saved and saved.records:
        yield saved
    if imported := imported_landmarks(picture):
        yield imported
    if saved and not saved.records:
        yield saved


def stored_corrections(key: StrPath, frame: int | None = None) -> Stored | None:
    """What the store holds for a picture, or for one frame of a clip or a stack."""
    if not (path := corrections_file(key)):
        return None
    everything = parse_file(path)
    records = largest_first(record for record in everything if record.frame == frame)
    is_emptied = not everything and frame is None
    return Stored(path, records, is_corrections=True) if records or is_emptied else None


def imported_landmarks(picture: StrPath) -> Stored | None:
    """The faces in a file with the picture's name, or in an imglab or COCO file that lists it."""
    picture = absolute(picture)
    if stored := beside(picture):
        return stored
    for folder in picture.parents[:2]:
        for path in _listing(folder, change_stamp(folder)).shared:
            if listed := _by_picture(path, change_stamp(path)).get(picture):
                return Stored(path, largest_first(listed))
    return None


def beside(picture: Path) -> Stored | None:
    """The faces in the first file with the picture's name that has any.

    A .pts file holds one face, so NAME.face-2.pts and so on count as parts of NAME.pts.
    """
    further = _listing(picture.parent, change_stamp(picture.parent)).further.get(picture.stem, [])
    for ending in _ENDINGS:
        paths = [*files_named_after(picture, (ending,)), *(further if ending == ".pts" else ())]
        if records := faces_of(picture, [one for path in paths for one in _unless_foreign(path)]):
            return Stored(paths[0], records)
    return None


def landmark_files(picture: StrPath) -> list[Path]:
    """Find the file that would be tried first for a picture's landmarks.

    Parameters
    ----------
    picture
        The picture's path. It is not opened, so the file may yet prove stale.

    Returns
    -------
    list of Path
        That file, or nothing if the landmarks would be detected.
    """
    stored = stored_landmarks(picture)
    return [stored.path] if stored else []


def files_named_after(picture: Path, endings: tuple[str, ...]) -> Iterator[Path]:
    for ending in endings:
        spellings = (picture.with_name(picture.stem + end) for end in (ending, ending.upper()))
        if path := next(filter(os.path.isfile, spellings), None):
            yield path


def faces_of(picture: Path, records: list[FaceRecord]) -> list[FaceRecord]:
    """Those of the records in a file named after `picture` that are its own, largest first."""
    picture = absolute(picture)
    records = [one for one in records if one.picture == picture] or records
    names = {record.picture.name for record in records if record.picture}
    # A file that names one picture still fits after both were renamed, but not that one's twin.
    if len(names) > 1 or any(_is_twin(picture, name) for name in names):
        records = [one for one in records if one.picture and one.picture.name == picture.name]
    is_video = len({record.frame for record in records}) > 1
    return [] if is_video else largest_first(records)


def _is_twin(picture: Path, name: str) -> bool:
    return Path(name).stem == picture.stem and os.path.isfile(picture.parent / name)  # noqa: PTH113


def _unless_foreign(path: Path) -> list[FaceRecord]:
    """Captions, tables and other annotations also take a picture's name; they are passed over."""
    if path.suffix.lower() in _ONLY_FOR_LANDMARKS:
        return parse_file(path)
    try:
        return parse_file(path) if path.stat().st_size else []
    except NoLandmarksError:
        return []


class _Listing(NamedTuple):
    """A folder's files that may list many pictures, and by picture its further .pts files."""

    shared: list[Path]
    further: dict[str, list[Path]]


@lru_cache(maxsize=64)
def _listing(folder: Path, _stamp: object) -> _Listing:
    listing = _Listing([], {})
    try:
        names = sorted(name for name in os.listdir(folder) if name[0] != ".")  # noqa: PTH208
    except OSError:
        return listing
    parts = list(map(os.path.splitext, names))
    stems = {stem for stem, suffix in parts if suffix.lower() in SUFFIXES}
    for suffix in _SHARED_SUFFIXES:
        shared = [stem + end for stem, end in parts if end.lower() == suffix and stem not in stems]
        # Many such files are annotations of single pictures, and too slow to ask about each.
        if len(shared) <= _MOST_SHARED:
            listing.shared.extend(folder / name for name in shared)
    for match in filter(None, map(_FURTHER_FACE.fullmatch, names)):
        if match[0][:-4] not in stems:
            listing.further.setdefault(match[1], []).append(folder / match[0])
    return listing


@lru_cache(maxsize=64)
def _by_picture(path: Path, _stamp: object) -> dict[Path | None, list[FaceRecord]]:
    faces = defaultdict(list)
    try:
        for record in _unless_foreign(path):
            faces[record.picture].append(record)
    except (InputError, OSError) as error:
        logger.warning("Not used for landmarks: %s", error)
    return faces
