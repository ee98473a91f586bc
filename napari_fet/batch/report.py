"""A batch's table of what was made from what, and its contact sheet."""

import base64
import json
import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import cache, partial
from importlib.resources import files
from itertools import chain, islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from napari_fet.batch.inputs import Picture
from napari_fet.batch.ledger import Ledger, open_ledger
from napari_fet.batch.plan import Batch, Row
from napari_fet.batch.recipe import relative_mix, relative_name
from napari_fet.io.tables import encode_table

SHEET_ROWS = 5000  # a browser copes with no larger page
_PIECE_LINES = 5000
_ROLES = ("neutral", "expression", "target")


def write_reports(batch: Batch, ledger: Ledger) -> None:
    ledger.write(batch.recipe.table.name, table(batch))
    ledger.write(batch.recipe.sheet.name, sheet(batch, ledger))


def problem(batch: Batch, row: Row) -> str:
    """Why a row failed, with files named as the recipe names them."""
    folder = batch.recipe.path.parent
    return row.error.replace(f"{folder}{os.sep}", "") if folder.name else row.error


def input_name(picture: Picture, folder: Path) -> str:
    return relative_mix(picture.mix, folder) if picture.mix else relative_name(picture.path, folder)


def table(batch: Batch) -> bytes:
    """A line for every row. Results are named from the table's folder, inputs from the recipe's."""
    folder = batch.recipe.path.parent
    scores = sorted({score for row in batch.rows for score in row.scores})
    settings = {}
    for each in batch.recipe.transfers:
        transfer = {"transfer": each.as_mapping()} if batch.recipe.sources else {}
        settings[id(each)] = json.dumps(transfer | batch.shared_settings, ensure_ascii=False)

    def origin(picture: Picture) -> str:
        if picture.stored:
            return relative_name(picture.stored.path, folder)
        return "detected" if picture.is_detected else ""

    @cache
    def described(pictures: tuple[Picture, ...]) -> list[str]:
        cells = [(input_name(each, folder), each.sha256, origin(each)) for each in pictures]
        return [" | ".join(column) for column in zip(*cells, strict=True)] or [""] * 3

    def lines() -> Iterator[list[Any]]:
        for row in batch.rows:
            source = row.source.pictures if row.source else ()
            split = int(row.roles[0] == "neutral")
            parts = described(source[:split]), described(source[split:]), described((row.target,))
            paths, digests, landmarks = zip(*parts, strict=True)
            how = (row.settings.method, row.settings.strength) if row.source else (None, None)
            yield [
                *(row.name, row.status, row.source and row.source.name, *paths, *how),
                row.doubt if row.status == "done" else None,
                *(row.scores.get(score) for score in scores),
                *(" ".join(row.warnings), problem(batch, row), *landmarks),
                *(settings[id(row.settings)], row.versions, row.sha256, *digests),
                row.detector,
            ]

    header = [
        *("output", "status", "source", *_ROLES, "method", "strength", "doubt"),
        *(score.replace(" ", "_") for score in scores),
        *("warnings", "error", *(f"{role}_landmarks" for role in _ROLES)),
        *("settings", "versions", *(f"{role}_sha256" for role in ("output", *_ROLES))),
        "detector",
    ]
    return _encoded(chain([header], lines()))


def _encoded(lines: Iterator[list[Any]]) -> bytes:
    """A piece at a time, as a million lines in one text would take gigabytes more."""
    pieces = []
    while piece := list(islice(lines, _PIECE_LINES)):
        pieces.append(encode_table(piece[0], piece[1:]).removeprefix(BOM_UTF8))
    return b"".join([b"" if all(map(bytes.isascii, pieces)) else BOM_UTF8, *pieces])


def sheet(batch: Batch, ledger: Ledger) -> bytes:
    """One page with its pictures inside it, the most doubtful first."""
    rows = batch.by_doubt()[:SHEET_ROWS]
    keys = {picture.key: picture.first_key for row in rows for picture in row.pictures}
    faces = {key: ledger.face(key) or ledger.face(first) for key, first in keys.items()}
    page = _template().render(
        batch=batch,
        rows=rows,
        faces={key: _inline(kept[1]) for key, kept in faces.items() if kept},
        failed=len(batch.failed),
        earlier=len(batch.earlier),
        warned=sum(bool(row.warnings) for row in batch.rows),
        thumbnail=lambda row: _inline(ledger.thumbnail(row.entry)),
        link=_link,
        problem=partial(problem, batch),
        zip=zip,
    )
    return page.encode("utf-8", "replace")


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
