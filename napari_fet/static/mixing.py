"""An expression as people type it: a name, a file, a photograph, or a mix: `0.7*fear+AU4`."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.io.files import StrPath
from napari_fet.io.pictures import SUFFIXES
from napari_fet.landmarks.reading import read_face
from napari_fet.static.expression import Expression, expression_between, read_expression
from napari_fet.static.expression_file import FORMAT, MAX_PARTS
from napari_fet.static.library import is_name

_MAX_LETTERS = 4000
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_OPENING = re.compile(rf"\s*(?:\+\s*)?(-?)\s*(?:({_NUMBER})\s*\*\s*)?")
_WEIGHED = re.compile(rf"(.*?)(?:\*\s*({_NUMBER}))?", re.DOTALL)
# Any other minus may be a hyphen in a file's name.
_SURE_SIGN = re.compile(rf"\+|(?<=\s)-|(?<=\.expression)-|-(?=\s*{_NUMBER}\s*\*)|$", re.IGNORECASE)


class Term(NamedTuple):
    """`name` is a file's path, or else a word that is left for `read_expression` to know."""

    weight: float
    name: Path | str


def parse_expression(text: StrPath, folder: Path = Path()) -> Expression:
    """The expression that a text names, with its files in `folder`."""
    return mixed(terms_of(text, folder))


def mixed(terms: Iterable[Term], face_in: Callable[[Path], Face] = read_face) -> Expression:
    """A photograph has no neutral picture to go with it, so its face at rest is estimated."""

    def read(name: Path | str) -> Expression:
        if is_photograph(name):
            return expression_between(None, face_in(Path(name)))
        return read_expression(name)

    first, *others = (weight * read(name) for weight, name in terms)
    return sum(others, first)


def is_photograph(text: StrPath) -> bool:
    return Path(text).suffix.lower() in SUFFIXES


def is_one_photograph(terms: Iterable[Term]) -> bool:
    """Whether these are no mix, but a photograph as it is."""
    (weight, name), *others = terms
    return not others and weight == 1 and is_photograph(name)


def is_expression_file(text: StrPath) -> bool:
    return Path(text).suffix.lower() == FORMAT.suffix


def terms_of(text: StrPath, folder: Path = Path()) -> list[Term]:
    """Split a text into weighted names. A file that exists is never split, whatever its name."""
    text = os.fspath(text)
    if len(text) > _MAX_LETTERS:
        raise InputError(
            f"an expression's text may have {_MAX_LETTERS} letters. Save a part first."
        )
    terms, rest = list[Term](), text
    if _is_file(text, folder):
        terms, rest = [Term(1, _located(text, folder))], ""
    while rest.strip() or not terms:
        term, rest = _first_term(rest, folder)
        if not term.name or len(terms) == MAX_PARTS:
            raise InputError(
                f"{text!r} is no expression. Give a name or a file, or mix up to {MAX_PARTS}, as "
                'in "0.7*fear + 0.3*frown.expression".'
            )
        terms.append(term)
    return terms


def _first_term(text: str, folder: Path) -> tuple[Term, str]:
    opening = _OPENING.match(text)
    assert opening
    weight, text = float(opening[1] + (opening[2] or "1")), text[opening.end() :]

    def cut(end: int) -> tuple[str, float]:
        weighed = _WEIGHED.fullmatch(text[:end].strip())
        assert weighed
        return weighed[1].strip(), float(weighed[2] or 1)

    ends = [sign.start() for sign in re.finditer("[-+]|$", text)][:MAX_PARTS]
    sure = next(_SURE_SIGN.finditer(text)).start()
    usual = sure if is_expression_file(name := cut(sure)[0]) or is_photograph(name) else ends[0]
    end = next((end for end in reversed(ends) if _is_file(cut(end)[0], folder)), usual)
    name, factor = cut(end)
    is_path = not is_name(name)
    return Term(weight * factor, _located(name, folder) if is_path else name), text[end:]


def _located(name: str, folder: Path) -> Path:
    return folder / os.path.expanduser(name)  # noqa: PTH111


def _is_file(name: str, folder: Path) -> bool:
    return not is_name(name) and os.path.isfile(_located(name, folder))  # noqa: PTH113


def as_text(terms: Iterable[Term]) -> str:
    """What `terms_of` reads back."""
    return " + ".join(f"{weight:g}*{name}" if weight != 1 else f"{name}" for weight, name in terms)


def files_of(terms: Iterable[Term]) -> list[Path]:
    return [name for _, name in terms if isinstance(name, Path)]
