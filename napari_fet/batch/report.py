"""A batch's table of what was made from what, and its contact sheet."""

import base64
import json
import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from itertools import chain, islice, repeat
from typing import Any
from urllib.parse import quote

import jinja2

from napari_fet.batch.inputs import Picture
from napari_fet.batch.ledger import Ledger, open_ledger
from napari_fet.batch.plan import Batch, Row
from napari_fet.batch.recipe import Recipe, relative_mix
from napari_fet.dynamic.settings import ReenactSettings
from napari_fet.io.tables import encode_table

SHEET_ROWS = 5000  # a browser copes with no larger page
_PIECE_LINES = 5000
_ROLES = ("neutral", "expression", "target")


def write_reports(batch: Batch, ledger: Ledger) -> None:
    ledger.write(batch.recipe.table.name, table(batch))
    ledger.write(batch.recipe.sheet.name, sheet(batch, ledger))


def input_name(picture: Picture, recipe: Recipe) -> str:
    name_of = recipe.shared_name
    return relative_mix(picture.mix, name_of) if picture.mix else name_of(picture.path)


def table(batch: Batch) -> bytes:
    """A line for every row. Results are named from the table's folder, inputs from the recipe's."""
    name, message = cache(batch.recipe.shared_name), cache(batch.recipe.without_folders)
    scores = sorted({score for row in batch.rows for score in row.scores})
    transfers = {id(each): each for each in batch.recipe.transfers}

    @cache
    def settings(number: int, clip: ReenactSettings | None) -> str:
        values = {"transfer": transfers[number].as_mapping()} if batch.recipe.sources else {}
        values |= {"clip": clip.as_mapping()} if clip else {}
        return json.dumps(values | batch.shared_settings, ensure_ascii=False)

    @cache
    def described(pictures: tuple[Picture, ...]) -> list[str]:
        cells = [(input_name(each, batch.recipe), each.sha256) for each in pictures]
        return [" | ".join(column) for column in zip(*cells, strict=True)] or [""] * 2

    def origin(picture: Picture, used: str) -> str:
        file = {"stored": picture.stored, "fallback": picture.fallback}.get(used)
        return name(file.path) if file else "detected"

    def lines() -> Iterator[list[Any]]:
        for row in batch.rows:
            source = row.source.pictures if row.source else ()
            split = int(row.roles[0] == "neutral")
            parts = source[:split], source[split:], (row.target,)
            paths, digests = zip(*map(described, parts), strict=True)
            # Release 0.1.0 passed no file over, and a failed row has not got as far.
            used = chain(row.origins.split(), repeat("stored"))
            landmarks = [
                " | ".join(origin(each, next(used)) for one in part for each in one.with_faces)
                for part in parts
            ]
            how = (row.settings.method, row.settings.strength) if row.source else (None, None)
            yield [
                *(row.name, row.status, row.source and row.source.name, *paths, *how),
                row.doubt if row.status == "done" else None,
                *(row.scores.get(score) for score in scores),
                *(" ".join(map(message, row.warnings)), message(row.error), *landmarks),
                settings(id(row.settings), row.pictures[0].clip),
                *(row.versions, row.sha256, *digests),
                *(row.detector, row.source and row.source.frame, " ".join(row.notes)),
            ]

    header = [
        *("output", "status", "source", *_ROLES, "method", "strength", "doubt"),
        *(score.replace(" ", "_") for score in scores),
        *("warnings", "error", *(f"{role}_landmarks" for role in _ROLES)),
        *("settings", "versions", *(f"{role}_sha256" for role in ("output", *_ROLES))),
        *("detector", "frame", "notes"),
    ]
    return _encoded(chain([header], lines()))


def _encoded(lines: Iterator[list[Any]]) -> bytes:
    """A piece at a time, as a million lines in one text would take gigabytes more."""
    pieces = []
    while piece := list(islice(lines, _PIECE_LINES)):
        pieces.append(encode_table(piece[0], piece[1:]).removeprefix(BOM_UTF8))
    return b"".join([b"" if all(map(bytes.isascii, pieces)) else BOM_UTF8, *pieces])


def sheet(batch: Batch, ledger: Ledger) -> bytes:
    """One page with its pictures inside it: a list by doubt, from which it lays out a grid."""
    rows = batch.by_doubt()[:SHEET_ROWS]
    keys = dict.fromkeys(picture.key for row in rows for picture in row.pictures)
    faces = {key: ledger.face(key) for key in keys}
    page = _template().render(
        batch=batch,
        rows=rows,
        faces={key: _inline(kept[1]) for key, kept in faces.items() if kept},
        failed=len(batch.failed),
        earlier=len(batch.earlier),
        warned=sum(bool(row.warnings) for row in batch.rows),
        thumbnail=lambda row: _inline(ledger.thumbnail(row.entry)),
        link=_link,
        place=_places(batch),
        message=batch.recipe.without_folders,
        zip=zip,
    )
    return page.encode("utf-8", "replace")


def _places(batch: Batch) -> Callable[[Row], dict[str, Any]]:
    """What gives a row's line and column in the grid, in the recipe's order, and their titles."""
    lines = {each: n for n, each in enumerate(dict.fromkeys(row.target for row in batch.rows))}
    sources = {each: n for n, each in enumerate(dict.fromkeys(row.source for row in batch.rows))}
    transfers = {id(each): number for number, each in enumerate(batch.recipe.transfers)}
    has_methods = len({each.method for each in batch.recipe.transfers}) > 1

    def place(row: Row) -> dict[str, Any]:
        how = f"{row.settings.method} " * has_methods + f"{row.settings.strength:g}"
        return {
            "line": lines[row.target],
            "column": sources[row.source] * len(transfers) + transfers[id(row.settings)],
            "target": input_name(row.target, batch.recipe),
            "source": row.source.name if row.source else "",
            "how": how if row.source else "",
        }

    return place


def previews(batch: Batch) -> list[tuple[Row, bytes]]:
    """The contact sheet's rows, each with the thumbnail of its result, if it has one."""
    with open_ledger(batch.recipe.ledger, create=False) as ledger:
        rows = batch.by_doubt()[:SHEET_ROWS]
        return [(row, ledger.thumbnail(row.entry) if row.entry else b"") for row in rows]


def _link(name: str) -> str:
    return f"./{quote(os.fsencode(name))}"


def _inline(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


@cache
def _template() -> jinja2.Template:
    text = (files("napari_fet") / "batch" / "sheet.html").read_text(encoding="utf-8")
    return jinja2.Template(
        text,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
