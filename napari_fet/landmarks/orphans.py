"""Corrections whose picture is gone from its folder, and may be there under another name."""

import hashlib
import os
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from napari_fet.errors import InputError
from napari_fet.io.files import StrPath, change_stamp
from napari_fet.io.landmarks import absolute, parse_file
from napari_fet.io.pictures import SUFFIXES
from napari_fet.landmarks.places import places

_PIECES, _PIECE = 32, 4096


def signature_of(path: Path) -> str | None:
    """A hash of a file's length and of pieces from all over it, so a long video costs no more."""
    try:
        size = path.stat().st_size
        digest = hashlib.sha256(str(size).encode())
        with path.open("rb") as file:
            for piece in range(_PIECES):
                file.seek(max(size - _PIECE, 0) * piece // (_PIECES - 1))
                digest.update(file.read(_PIECE))
    except OSError:
        return None
    return digest.hexdigest()[:32]


def saved_under_other_names(picture: StrPath) -> list[Path]:
    """The corrections that were saved for this very file before it was renamed."""
    picture = absolute(picture)
    folders = _orphans_near(picture)
    signature = signature_of(picture) if any(any(each) for each in folders) else None
    paths = (path for each in folders for path in each.get(signature, ()) if signature)
    return [path for path in paths if _kind(path) in (picture.suffix.lower(), *SUFFIXES)]


def unsigned_orphans(picture: StrPath) -> list[Path]:
    """Those left by a file of this kind, which do not say what that file held."""
    picture = absolute(picture)
    paths = (path for each in _orphans_near(picture) for path in each.get(None, ()))
    return [path for path in paths if _kind(path) == picture.suffix.lower()]


def _kind(corrections: Path) -> str:
    return Path(corrections.stem).suffix.lower()


def _orphans_near(picture: Path) -> list[dict[str | None, list[Path]]]:
    folders = dict.fromkeys(place.parent for place in places(picture))
    return [
        _by_signature(folder, picture.parent, stamp, change_stamp(picture.parent))
        for folder in folders
        if (stamp := change_stamp(folder))
    ]


@lru_cache(maxsize=64)
def _by_signature(folder: Path, pictures: Path, *_stamps: object) -> dict[str | None, list[Path]]:
    try:
        names = os.listdir(folder)  # noqa: PTH208
        present = set(names if pictures == folder else os.listdir(pictures))  # noqa: PTH208
    except OSError:
        return {}
    owners = (name.removesuffix(".ljson") for name in names if name.endswith(".ljson"))
    orphans = defaultdict(list)
    for owner in sorted(set(owners) - present):
        if Path(owner).suffix[1:].isalnum():  # unlike a file of the user's, or a kept copy
            try:
                records = parse_file(folder / f"{owner}.ljson")
            except (InputError, OSError):
                continue
            for signature in {record.signature for record in records}:
                orphans[signature].append(folder / f"{owner}.ljson")
    return orphans
