"""A recipe's pictures: found, paired into sources, and fingerprinted without being decoded."""

import hashlib
import json
import os
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from napari_fet.batch.ledger import file_digest
from napari_fet.batch.patterns import find_pictures
from napari_fet.batch.recipe import Recipe, SourceEntry
from napari_fet.errors import FetError, InputError, naming
from napari_fet.io.files import check_input
from napari_fet.io.pictures import MAX_MEGABYTES
from napari_fet.landmarks.detectors.dlib_model import VARIABLE
from napari_fet.landmarks.sidecars import Stored, stored_in_turn


@dataclass(frozen=True, eq=False)
class Picture:
    """An input picture. `key` changes whenever its pixels or its own landmarks do.

    Attributes
    ----------
    stored
        Its landmarks, if a file has them. They are read here, where the user's corrections are.
    problem
        Why it cannot be used, if that is known already.
    fallback
        The next file's landmarks, in case those of `stored` no longer fit the picture.
    """

    path: Path
    key: str = ""
    sha256: str = ""
    stored: Stored | None = None
    problem: str = ""
    fallback: Stored | None = None


@dataclass(frozen=True, eq=False)
class Source:
    """A neutral picture, followed by its expression or by an animation's other keyframes."""

    name: str
    pictures: tuple[Picture, ...]


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def find_inputs(
    recipe: Recipe, results: Container[Path]
) -> tuple[list[tuple[str, list[Path]]], list[Path]]:
    """Each source's name and files, and the targets' files."""
    folder, sources = recipe.path.parent, list[tuple[str, list[Path]]]()
    for number, entry in enumerate(recipe.sources, 1):
        with naming(f"[[sources]] {number}"):
            sources += _paired(folder, entry, results)
    with naming("targets"):
        targets = [path for each in recipe.targets for path in find_pictures(folder, each, results)]
    return sources, list(dict.fromkeys(targets))


def _paired(
    folder: Path, entry: SourceEntry, results: Container[Path]
) -> Iterator[tuple[str, list[Path]]]:
    """One source for each picture of the last expression, with the others of the same label."""
    *others, last = (entry.neutral, *entry.expressions)
    partners = [_by_label(folder, other, results) for other in others]
    for label, path in _by_label(folder, last, results).items():
        files = []
        for other, found in zip(others, partners, strict=True):
            if not (partner := found.get(label) or found.get("")):
                raise InputError(
                    f"no one picture of {other!r} goes with {path}. Partners have the same name "
                    "in their folders, or the same text in place of a pattern's *."
                )
            files.append(partner)
        yield "_".join(filter(None, [entry.name, label])) or path.stem, [*files, path]


def _by_label(folder: Path, entry: str, results: Container[Path]) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for path, label in find_pictures(folder, entry, results).items():
        if paths.setdefault(label, path) != path:
            raise InputError(f"{paths[label]} and {path} are both {label!r}. Rename one.")
    return paths


def _stored(path: Path) -> tuple[Stored | None, Stored | None]:
    files = stored_in_turn(path)
    first = next(files, None)
    try:
        return first, next(files, None)
    except InputError:  # a damaged file is no obstacle once corrections have taken its place
        return first, None


def fingerprinted(paths: list[Path], recipe: Recipe) -> dict[Path, Picture]:
    release = version("napari-fet")  # a study must not mix the results of two

    @cache
    def detector() -> tuple[int, str]:
        settings = recipe.steps.detection
        model = settings.predictor or os.environ.get(VARIABLE)
        return settings.smallest_face, file_digest(check_input(model)) if model else ""

    def picture(path: Path) -> Picture:
        try:
            digest = file_digest(check_input(path, MAX_MEGABYTES))
            stored, fallback = _stored(path)
            # The points count, not their file, which may hold other pictures' too.
            faces = [
                (record.points.tolist(), sorted(record.hidden), record.done)
                for file in (stored, fallback)
                if file
                for record in file.records
            ]
            # The detector takes over from points that no longer fit, so a choice of it counts too.
            chosen = recipe.steps.detection
            is_choice = chosen != type(chosen)() if faces else chosen.detector != "auto"
            choices = [repr(chosen)] if is_choice else []
            key = fingerprint(release, digest, faces or detector(), *choices)
            return Picture(path, key, digest, stored, fallback=fallback)
        except (FetError, OSError) as error:
            return Picture(path, problem=str(error))

    return {path: picture(path) for path in dict.fromkeys(paths)}
