"""A recipe's inputs: found, paired into sources, and fingerprinted without being decoded."""

import os
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from napari_fet.batch import first_release
from napari_fet.batch.expressions import Mix, find_expressions, short_name
from napari_fet.batch.ledger import file_digest, fingerprint
from napari_fet.batch.patterns import find_pictures
from napari_fet.batch.recipe import Recipe, SourceEntry
from napari_fet.errors import FetError, InputError, naming
from napari_fet.io.files import check_input
from napari_fet.io.pictures import MAX_MEGABYTES
from napari_fet.landmarks.detectors.dlib_model import VARIABLE
from napari_fet.landmarks.sidecars import Stored, stored_in_turn
from napari_fet.static.expression_file import FORMAT
from napari_fet.static.mixing import as_text

Input = Path | Mix


@dataclass(frozen=True, eq=False)
class Picture:
    """An input picture or stored expression. `key` changes whenever its content or landmarks do.

    Attributes
    ----------
    stored
        Its landmarks, if a file has them. They are read here, where the user's corrections are.
    problem
        Why it cannot be used, if that is known already.
    fallback
        The next file's landmarks, in case those of `stored` no longer fit the picture.
    mix
        The terms of a stored expression; `path` is then the first one's.
    person
        The neutral picture of the person to look for, if this is a source's later picture.
    first_key
        The key that release 0.1.0 gave it.
    """

    path: Path
    key: str = ""
    sha256: str = ""
    stored: Stored | None = None
    problem: str = ""
    fallback: Stored | None = None
    mix: Mix = ()
    person: "Picture | None" = None
    first_key: str = ""

    @property
    def is_detected(self) -> bool:
        return not (self.stored or self.mix)

    @property
    def text(self) -> str:
        return as_text(self.mix) if self.mix else str(self.path)


@dataclass(frozen=True, eq=False)
class Source:
    """A neutral picture, followed by its expression or by an animation's other keyframes.

    Stored expressions need no neutral picture before them.
    """

    name: str
    pictures: tuple[Picture, ...]

    @classmethod
    def of(cls, name: str, pictures: list[Picture]) -> "Source":
        """The person of the neutral picture is followed through the others."""
        first, *others = pictures
        followed = (
            each if each.mix else replace(each, key=fingerprint(each.key, first.key), person=first)
            for each in others
        )
        return cls(name, (first, *followed))


def find_inputs(
    recipe: Recipe, results: Container[Path]
) -> tuple[list[tuple[str, list[Input]]], list[Path]]:
    """Each source's name and files, and the targets' files."""
    folder, sources = recipe.path.parent, list[tuple[str, list[Input]]]()
    for number, entry in enumerate(recipe.sources, 1):
        with naming(f"[[sources]] {number}"):
            sources += _paired(folder, entry, results)
    with naming("targets"):
        targets = [path for each in recipe.targets for path in find_pictures(folder, each, results)]
    return sources, list(dict.fromkeys(targets))


def _paired(
    folder: Path, entry: SourceEntry, results: Container[Path]
) -> Iterator[tuple[str, list[Input]]]:
    """One source for each picture of the last expression, with the others of the same label."""
    *others, last = filter(None, [entry.neutral, *entry.expressions])

    def by_label(text: str) -> dict[str, Input]:
        if entry.is_stored(text):
            return _by_label(find_expressions(folder, text))
        return _by_label(find_pictures(folder, text, results))

    partners = list(map(by_label, others))
    for label, path in by_label(last).items():
        files = []
        for other, found in zip(others, partners, strict=True):
            if not (partner := found.get(label) or found.get("")):
                raise InputError(
                    f"no one picture of {other!r} goes with {_text(path)}. Partners have the "
                    "same name in their folders, or the same text in place of a pattern's *."
                )
            files.append(partner)
        stem = path.stem if isinstance(path, Path) else short_name(path)
        yield "_".join(filter(None, [entry.name, label])) or stem, [*files, path]


def _by_label(found: dict[Any, str]) -> dict[str, Input]:
    inputs: dict[str, Input] = {}
    for each, label in found.items():
        if (other := inputs.setdefault(label, each)) != each:
            raise InputError(f"{_text(other)} and {_text(each)} are both {label!r}. Rename one.")
    return inputs


def _text(each: Input) -> str:
    return str(each) if isinstance(each, Path) else as_text(each)


def _stored(path: Path) -> tuple[Stored | None, Stored | None]:
    files = stored_in_turn(path)
    first = next(files, None)
    try:
        return first, next(files, None)
    except InputError:  # a damaged file is no obstacle once corrections have taken its place
        return first, None


def fingerprinted(inputs: list[Input], recipe: Recipe) -> dict[Input, Picture]:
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
            is_usual = chosen == type(chosen)()
            choice = None if faces and is_usual else (*detector(), chosen.detector)
            first = first_release.picture_key(digest, stored, detector)
            key, first = fingerprint(digest, faces, choice), first * (chosen.detector != "mesh")
            return Picture(path, key, digest, stored, fallback=fallback, first_key=first)
        except (FetError, OSError) as error:
            return Picture(path, problem=str(error))

    return {
        each: picture(each) if isinstance(each, Path) else _expression(each)
        for each in dict.fromkeys(inputs)
    }


def _expression(mix: Mix) -> Picture:
    """A name that is no file's counts by itself."""
    files = (check_input(name, FORMAT.max_megabytes) for _, name in mix if isinstance(name, Path))
    digests = list(map(file_digest, files))
    terms = [(float(weight), None if isinstance(name, Path) else name) for weight, name in mix]
    return Picture(Path(mix[0].name), fingerprint(terms, digests), " ".join(digests), mix=mix)
