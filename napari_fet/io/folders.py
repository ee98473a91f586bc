"""A folder's pictures, and a word on whatever else is in it."""

import logging
from collections.abc import Iterable
from itertools import filterfalse
from pathlib import Path

from napari_fet.io.files import StrPath, is_system_file
from napari_fet.io.landmarks import READABLE
from napari_fet.io.pictures import is_picture, natural_order, visible_in

_NAMED = 5

logger = logging.getLogger(__name__)


def pictures_to_use(folder: StrPath, recursive: bool = False) -> list[Path]:
    """`pictures_in`, with a warning that counts what is left out."""
    entries = visible_in(folder, recursive)
    return pictures_among([each for each in entries if not (recursive and each.is_dir())], folder)


def pictures_among(paths: Iterable[Path], origin: object) -> list[Path]:
    """The pictures in natural order. A warning counts the rest, but for their landmark files."""
    pictures, others = list[Path](), list[Path]()
    for path in sorted(filterfalse(is_system_file, paths), key=natural_order):
        (pictures if is_picture(path) else others).append(path)
    owners = set(map(_owner, pictures))
    names = [
        path.name + "/" * path.is_dir()
        for path in others
        if path.suffix.lower() not in (*READABLE, ".tem") or _owner(path) not in owners
    ]
    if pictures and names:
        shown = ", ".join(names[:_NAMED]) + ", ..." * (len(names) > _NAMED)
        logger.warning(
            "%s: %d left out, as not among the kinds of picture that are read: %s",
            origin,
            len(names),
            shown,
        )
    return pictures


def _owner(path: Path) -> str:
    return path.name.lower().split(".")[0].removesuffix("_landmarks")
