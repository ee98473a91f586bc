"""Where a picture's corrections are kept, and saving them without losing anyone's."""

import hashlib
import json
import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import platformdirs

from napari_fet.errors import InputError, OutputError
from napari_fet.io.files import StrPath, write_bytes
from napari_fet.io.formats import ljson
from napari_fet.io.landmarks import absolute, keep_copy, parse_file
from napari_fet.io.pictures import pictures_in
from napari_fet.io.record import IMPORTED, FaceRecord
from napari_fet.io.tables import read_text

VARIABLE = "NAPARI_FET_CONFIG"
_VERSION = 1

logger = logging.getLogger(__name__)


def config_folder() -> Path:
    return Path(os.environ.get(VARIABLE) or platformdirs.user_config_path("napari-fet"))


def _choices() -> dict[str, list[str]]:
    """For each folder of pictures, the folders ever chosen for its corrections, latest first."""
    path = config_folder() / "corrections.json"
    if not path.is_file():
        return {}
    try:
        stored = json.loads(read_text(path))
        if stored["version"] != _VERSION:
            raise ValueError("another version")
        return {key: list(map(os.fspath, chosen)) for key, chosen in stored["folders"].items()}
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(
            f"{path}: this list of correction folders is damaged or too new. "
            "Remove it, and choose the folders again."
        ) from error


def _unique_name(folder: Path) -> str:
    return f"{folder.name}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]}"


def choose_folder(pictures: StrPath, corrections: StrPath) -> Path:
    """From now on, save the corrections of the folder `pictures` in the folder `corrections`.

    The choice is remembered, and earlier corrections are still found. Returns the folder that
    will be used: a subfolder, if other pictures, whose names may be the same, use that one.
    """
    pictures, chosen, choices = Path(pictures).resolve(), Path(corrections).resolve(), _choices()
    earlier = choices.pop(str(pictures), [])
    is_new = chosen != pictures and str(chosen) not in earlier
    if is_new and (any(str(chosen) in taken for taken in choices.values()) or pictures_in(chosen)):
        chosen /= _unique_name(pictures)
    probe = chosen / f".{_unique_name(pictures)}"
    write_bytes(probe, b"")  # refuses now what would fail at the first correction
    probe.unlink()
    choices[str(pictures)] = list(dict.fromkeys([str(chosen), *earlier]))
    content = json.dumps({"version": _VERSION, "folders": choices}, indent=1)
    write_bytes(config_folder() / "corrections.json", content.encode())
    return chosen


def places(picture: StrPath) -> list[Path]:
    """Where this picture's corrections may be. The first is saved to, or failing that the last.

    The name keeps the picture's suffix, so it is never that of a landmark file of the user's.
    """
    picture, choices = absolute(picture), _choices()
    chosen = [
        Path(folder) / picture.parent.relative_to(parent)
        for parent in picture.parents
        for folder in choices.get(str(parent), [])
    ]
    last_resort = config_folder() / "corrections" / _unique_name(picture.parent)
    return [folder / f"{picture.name}.ljson" for folder in (*chosen, picture.parent, last_resort)]


def corrections_file(picture: StrPath) -> Path | None:
    """The file with this picture's or video's latest corrections."""
    existing = filter(os.path.isfile, places(picture))
    return max(existing, key=lambda path: path.stat().st_mtime_ns, default=None)


def saved_records(picture: StrPath) -> list[FaceRecord]:
    path = corrections_file(picture)
    return parse_file(path) if path else []


class CorrectionStore:
    """Saves the faces of one picture, or the corrected frames of one video.

    Parameters
    ----------
    picture
        The picture or video.
    known
        The records that editing starts from; by default, those saved now.
    """

    def __init__(self, picture: StrPath, known: Sequence[FaceRecord] | None = None) -> None:
        self.picture = absolute(picture)
        self.known = list(saved_records(picture) if known is None else known)

    def save(self, records: Sequence[FaceRecord]) -> tuple[Path, Path | None]:
        """Save all the faces atomically, keeping what others have saved meanwhile.

        Returns
        -------
        The file, and the copy of its other version if the same face was changed in both.
        """
        current = corrections_file(self.picture)
        try:
            merged, clash = self._merged(records, parse_file(current) if current else [])
        except InputError:
            merged, clash = list(records), True
        content = ljson.encode([replace(record, picture=None) for record in merged])
        path, *_, last_resort = places(self.picture)
        try:
            copy = _replace(path, content, current if clash else None)
        except OutputError as error:
            path, copy = last_resort, _replace(last_resort, content, current if clash else None)
            if current != path:
                logger.warning("%s The corrections are saved as %s instead.", error, path)
        if copy:
            logger.warning("%s had changed on disk; that version is kept as %s.", current, copy)
        self.known = list(records)
        return path, copy

    def _merged(
        self, ours: Sequence[FaceRecord], on_disk: list[FaceRecord]
    ) -> tuple[list[FaceRecord], bool]:
        """Our faces with those that only others changed, and whether both changed any."""
        merged, known, clash = list(ours), set(self.known), False
        in_frame = defaultdict(list)
        for index, record in enumerate(ours):
            in_frame[record.frame].append(index)
        for theirs in on_disk:
            if theirs in known:
                continue
            twins = (index for index in in_frame[theirs.frame] if ours[index].is_same_face(theirs))
            if (twin := next(twins, None)) is None:
                merged.append(theirs)
            elif ours[twin] in known:
                merged[twin] = theirs
            else:
                clash |= theirs != ours[twin] and (theirs.is_edited or theirs.source == IMPORTED)
        return merged, clash


def _replace(path: Path, content: bytes, keep: Path | None) -> Path | None:
    copy = keep_copy(keep, like=path) if keep else None
    write_bytes(path, content)
    return copy
