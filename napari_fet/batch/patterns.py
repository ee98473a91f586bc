"""A recipe's patterns: those that find pictures, and the one that names results."""

import glob
import os
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Formatter
from typing import Any

from napari_fet.errors import InputError, SettingError
from napari_fet.io.folders import pictures_among, pictures_to_use
from napari_fet.io.landmarks import absolute
from napari_fet.io.pictures import VIDEO_SUFFIXES, natural_order
from napari_fet.settings import refuse_unknown

_EXAMPLE = {
    "source": "smile",
    "target": "anna",
    "folder": "faces",
    "extension": "jpg",
    "method": "detail",
    "strength": 0.5,
    "percent": 50,
}
_CLIP_SUFFIXES = (*VIDEO_SUFFIXES, ".gif")
_WILDCARD = re.compile(r"(\*\*/|\*+|\?)")
_MEANING = {"**/": "((?:.*/)?)", "?": "(.)"}
_FORMAT = re.compile(r"0?[0-9]{0,2}(\.[0-9]{1,2})?[dfgs]?")


def located(folder: Path, entry: str) -> Path:
    """A recipe's path, which is relative to its folder."""
    return absolute(folder / os.path.expanduser(entry))  # noqa: PTH111


def find_pictures(folder: Path, entry: str, results: Container[Path] = ()) -> dict[Path, str]:
    """The pictures that a file, folder or pattern names, with what tells each from the others.

    That is nothing for a file, the name in a folder, and what the wildcards stand for in a
    pattern. Only a file's own name finds one of the batch's earlier `results`.
    """
    path = located(folder, entry)
    if os.path.isfile(path):  # noqa: PTH113
        return {path: ""}
    if os.path.isdir(path):  # noqa: PTH112
        found = {absolute(each): each.stem for each in pictures_to_use(path)}
    elif _WILDCARD.search(entry):
        found = matches(folder, entry, lambda paths: pictures_among(paths, entry))
    else:
        raise InputError(f"there is no file or folder {path}. Check the path.")
    found = {each: label for each, label in found.items() if each not in results}
    if not found:
        raise InputError(f"{entry!r} names no picture in {folder}. Check the path.")
    return found


def find_clips(folder: Path, entry: str, results: Container[Path] = ()) -> dict[Path, str]:
    """The same for videos. A folder is one clip, whose frames are its pictures."""

    def videos(paths: Iterable[Path]) -> list[Path]:
        return sorted((p for p in paths if p.suffix.lower() in _CLIP_SUFFIXES), key=natural_order)

    path = located(folder, entry)
    if os.path.exists(path):  # noqa: PTH110
        return {path: ""}
    found = matches(folder, entry, videos)
    if found := {each: label for each, label in found.items() if each not in results}:
        return found
    raise InputError(f"{entry!r} names no video or folder of frames in {folder}. Check the path.")


def matches(
    folder: Path, entry: str, wanted: Callable[[Iterable[Path]], Iterable[Path]]
) -> dict[Path, str]:
    """The `wanted` files that a pattern finds, each with what its wildcards stand for.

    Only * and ? are wildcards, as people's folders have brackets. .jpg also finds .JPG.
    """
    pattern = Path(os.path.expanduser(entry)).as_posix()  # noqa: PTH111
    stem, suffix = os.path.splitext(pattern)  # noqa: PTH122
    any_case = re.sub("[a-zA-Z]", lambda c: f"[{c[0].lower()}{c[0].upper()}]", suffix)
    names = glob.glob(stem.replace("[", "[[]") + any_case, root_dir=folder, recursive=True)  # noqa: PTH207
    parts = _WILDCARD.split(pattern)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = (_MEANING.get(wildcard, "(.*)") for wildcard in parts[1::2])
    reading, found = re.compile("".join(parts), re.IGNORECASE | re.DOTALL), {}
    files = {folder / name: Path(name) for name in names if not (folder / name).is_dir()}
    for path in wanted(files):
        match = reading.fullmatch(files[path].as_posix())
        label = "".join(match.groups()) if match else path.stem
        found[absolute(path)] = label.removesuffix(path.suffix).replace("/", "_")
    return found


@dataclass(frozen=True)
class OutputPattern:
    """The folder that holds every result, and the pattern of their names inside it."""

    folder: Path
    names: str

    @classmethod
    def parse(cls, folder: Path, pattern: str) -> "OutputPattern":
        parts = Path(pattern).parts
        fixed = next((n for n, part in enumerate(parts) if "{" in part), len(parts) - 1)
        names = "/".join(parts[fixed:])
        try:
            for _, field, style, conversion in Formatter().parse(names):
                refuse_unknown([] if field is None else [field], _EXAMPLE, "field")
                if conversion or not _FORMAT.fullmatch(style or ""):
                    raise ValueError(f"{field} has a format that is no width or precision")
            names.format_map(_EXAMPLE)
        except SettingError:
            raise
        except ValueError as error:
            raise SettingError(
                f"{pattern!r} is no pattern ({error}). Write fields such as {{target}}, "
                "{strength:.2f} or {percent:03d}."
            ) from error
        return cls(located(folder, str(Path(*parts[:fixed]))).resolve(), names)

    @property
    def suffix(self) -> str:
        return Path(self.names).suffix.lower()

    def name(self, fields: Mapping[str, Any]) -> str:
        name = self.names.format_map(fields)
        if not {"", ".", ".."}.isdisjoint(name.split("/")):
            raise SettingError(f"{name!r} is no name inside {self.folder}. Change the pattern.")
        return name
