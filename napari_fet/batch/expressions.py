"""The expressions that a recipe names without a neutral picture: one, or a folder or pattern."""

import os
import re
from collections.abc import Container, Iterable
from pathlib import Path

from napari_fet.batch.patterns import find_pictures, located, matches
from napari_fet.errors import InputError
from napari_fet.io.pictures import is_picture, natural_order, visible_in
from napari_fet.static.library import NAMES, NEUTRAL
from napari_fet.static.mixing import Term, is_expression_file, terms_of

Mix = tuple[Term, ...]
_NAMES = {name.lower() for name in (NEUTRAL, *NAMES)}


def find_expressions(folder: Path, entry: str, results: Container[Path]) -> dict[Mix, str]:
    """Each with what tells it from the others, as `find_pictures` gives pictures.

    A folder or a pattern gives its .expression files or, if it has none, its photographs.
    """
    path = located(folder, entry)
    inside = visible_in(path) if os.path.isdir(path) else None  # noqa: PTH112
    if entry.lower() in _NAMES:
        usable = (each for each in inside or () if is_picture(each) or is_expression_file(each))
        if any(each not in results for each in usable):
            raise InputError(
                f"{entry!r} is both a folder and a name in the library. Write {entry + '/'!r} "
                f"for the folder, or {'1*' + entry!r} for the library's."
            )
        return {_terms(folder, entry): ""}
    if inside is not None:
        found = {each: each.stem for each in _stored_among(inside)}
    elif _is_pattern(folder, entry):
        found = matches(folder, entry, _stored_among)
    else:
        return {_terms(folder, entry): ""}
    found = found or find_pictures(folder, entry, results)
    return {(Term(1, each),): label for each, label in found.items()}


def _stored_among(paths: Iterable[Path]) -> list[Path]:
    return sorted(filter(is_expression_file, paths), key=natural_order)


def is_stored(folder: Path, entry: str) -> bool:
    """Whether an entry beside a neutral picture is no picture. A folder wins over a name."""
    if is_expression_file(entry):
        return True
    try:
        words = {name.lower() for _, name in terms_of(entry, folder) if isinstance(name, str)}
    except InputError:
        return False
    return bool(words) and words <= _NAMES and not os.path.exists(located(folder, entry))  # noqa: PTH110


def _terms(folder: Path, entry: str) -> Mix:
    return tuple(
        Term(weight, located(folder, str(name)) if isinstance(name, Path) else name)
        for weight, name in terms_of(entry, folder)
    )


def _is_pattern(folder: Path, entry: str) -> bool:
    """A * after a weight multiplies, and any other is a wildcard."""
    try:
        names = [Path(name) for _, name in terms_of(entry, folder)]
    except InputError:
        return bool(re.search("[*?]", entry))
    return any(
        re.search("[*?]", str(name)) or (name.name.startswith(".") and "*" in entry)
        for name in names
    )


def short_name(mix: Mix) -> str:
    """A source's name, fit for a file, where the recipe gives none."""
    parts = (f"{weight:g}" * (weight != 1) + Path(name).stem for weight, name in mix)
    return "+".join(parts).replace("+-", "-")
