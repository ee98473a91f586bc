"""Pictures with expression labels: from a table, class folders, a name pattern or CK+'s layout."""

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from unicodedata import normalize

from napari_fet.errors import InputError, SettingError, naming
from napari_fet.io.files import StrPath
from napari_fet.io.folders import pictures_to_use
from napari_fet.io.formats import picture_named
from napari_fet.io.tables import read_table, read_text

COLUMNS = {
    "picture": ("picture", "image", "path", "file", "filename", "file_name", "photo"),
    "label": ("label", "expression", "emotion", "class"),
    "person": ("person", "subject", "identity"),
    "split": ("split", "set", "usage"),
    "reference": ("reference", "landmarks"),
}
_SPLITS = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}
_CK_PICTURES = "cohn-kanade-images"
_CK_LABELS = ("neutral", "anger", "contempt", "disgust", "fear", "happy", "sadness", "surprise")
_CK_PEAK_FRAMES = 3

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labelled:
    """A picture and what is known of it; "" and None where nothing is.

    `label` is in lower case. `reference` is a file of true landmarks.
    """

    path: Path
    label: str = ""
    person: str = ""
    split: str = ""
    reference: Path | None = None


def read_labels(source: StrPath, pattern: str = "", need_labels: bool = True) -> list[Labelled]:
    """List a data set's pictures, without opening any.

    Parameters
    ----------
    source
        A CSV table with the columns picture and label, and perhaps person, split and reference,
        whose paths are relative to it. Or CK+'s folder, which holds `cohn-kanade-images` and
        `Emotion`. Or a folder with a subfolder for each label, perhaps inside `train` and `test`.
    pattern
        Take the labels from the end of each path in the folder instead, as in
        "{person}.{label}?.*" or "{label}_*/{person}_*". `*` and `?` are as in a shell. Pictures
        that do not match are left out, and counted in a warning.
    need_labels
        Refuse a picture that has no label.
    """
    source = Path(source)
    if not source.is_dir():
        found = list(_from_table(source))
    elif pattern:
        found = list(_from_pattern(source, pattern))
    elif source.name == _CK_PICTURES or (source / _CK_PICTURES).is_dir():
        found = list(_from_ck(source.parent if source.name == _CK_PICTURES else source))
    else:
        found = list(_from_folders(source))
    if not found:
        cause = f"no picture matches {pattern!r}" if pattern else "no pictures were found"
        raise InputError(f"{source}: {cause}. Check the path, and how the labels are given.")
    if need_labels and (bare := next((one for one in found if not one.label), None)):
        raise InputError(
            f"{source}: {bare.path.name} has no label. Give it one in a table's label column, "
            "by a folder for each label, or by a pattern with {label}."
        )
    return found


def _labelled(
    path: Path, label: str = "", person: str = "", split: str = "", reference: Path | None = None
) -> Labelled:
    split = _SPLITS.get(split.lower(), split.lower())
    return Labelled(path, " ".join(label.lower().split()), person, split, reference)


def _from_table(path: Path) -> Iterator[Labelled]:
    table = read_table(path, [name for names in COLUMNS.values() for name in names])
    chosen = {key: name for key, names in COLUMNS.items() if (name := table.first_of(*names))}
    if "picture" not in chosen:
        raise InputError(f"{path}: no column names the pictures. Call one of them picture.")
    seen: dict[Path, int] = {}
    for row, line in enumerate(table.lines):
        cells = {key: table.columns[name][row] for key, name in chosen.items()}
        with naming(f"{path}, line {line}"):
            picture = _beside(path, cells.pop("picture"))
            if seen.setdefault(picture, line) != line:
                raise InputError(f"{picture.name} is also on line {seen[picture]}. Remove one.")
            reference = cells.pop("reference", "")
            found = _beside(path, reference) if reference else None
        yield _labelled(picture, reference=found, **cells)


def _beside(table: Path, name: str) -> Path:
    # macOS spells accented names in another form than most tables do.
    for spelling in (name, normalize("NFC", name), normalize("NFD", name)):
        if os.path.isfile(path := table.parent / (picture_named(spelling) or "")):  # noqa: PTH113
            return path
    raise InputError(f"there is no file {name[:200]!r}. Give its path from the table's folder.")


def _from_pattern(folder: Path, pattern: str) -> Iterator[Labelled]:
    parts = re.split(r"(\{[^{}]*\}|\*+|\?)", pattern.replace("\\", "/"))
    fields = [part[1:-1] for part in parts[1::2] if part.startswith("{")]
    if len(set(fields) & {"label", "person", "split"}) != len(fields):
        raise SettingError(
            f"the pattern {pattern!r} may have {{label}}, {{person}} and {{split}}, once each."
        )
    wild = {"*": "[^/]*", "?": "[^/]", "{": "(?P<{}>[^/]+?)"}
    parts[1::2] = [wild[part[0]].format(part[1:-1]) for part in parts[1::2]]
    parts[::2] = map(re.escape, parts[::2])
    expression = re.compile(rf"(?:^|/){''.join(parts)}(?:\.\w+)?$", re.IGNORECASE)
    unmatched = []
    for path in pictures_to_use(folder, recursive=True):
        if match := expression.search(path.relative_to(folder).as_posix()):
            yield _labelled(path, reference=None, **match.groupdict())
        else:
            unmatched.append(path.name)
    if unmatched:
        logger.warning(
            "Pictures left out, as they do not match %r: %d, such as %s.",
            pattern,
            len(unmatched),
            unmatched[0],
        )


def _from_folders(folder: Path) -> Iterator[Labelled]:
    for path in pictures_to_use(folder, recursive=True):
        parents = list(path.relative_to(folder).parts[:-1])
        split = parents.pop(0) if parents and parents[0].lower() in _SPLITS else ""
        yield _labelled(path, parents[0] if parents else "", split=split)


def _from_ck(root: Path) -> Iterator[Labelled]:
    """Of each labelled sequence: its first frame as neutral, and its last three."""
    pictures = root / _CK_PICTURES
    for folder, group in groupby(
        pictures_to_use(pictures, recursive=True), key=lambda path: path.parent
    ):
        sequence, frames = folder.relative_to(pictures), list(group)
        coded = next((root / "Emotion" / sequence).glob("[!.]*_emotion.txt"), None)
        if coded is None:
            continue
        try:
            label = dict(enumerate(_CK_LABELS))[float(read_text(coded, 1))]  # type: ignore[index]
        except (ValueError, KeyError) as error:
            raise InputError(f"{coded}: this is not a number from 0 to 7. Restore it.") from error
        peak = (frames[1:] or frames)[-_CK_PEAK_FRAMES:]
        for path in dict.fromkeys([frames[0], *peak]):
            truth = root / "Landmarks" / sequence / f"{path.stem}_landmarks.txt"
            name = label if path in peak else "neutral"
            yield Labelled(path, name, folder.parent.name, "", truth if truth.is_file() else None)
