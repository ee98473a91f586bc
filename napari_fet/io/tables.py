"""CSV tables: read as people save them, and written so that a spreadsheet keeps text as text."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_fet.errors import InputError, naming
from napari_fet.io.files import StrPath, check_input, check_output, write_bytes

MAX_MEGABYTES = 100
MAX_LINES = 1_000_000
MAX_CELLS = 5_000_000  # of the columns that are wanted
_LONGEST_LINE = 1_000_000
_TITLE_LINES = 30
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_GROUPED = re.compile(r"-?[1-9][0-9]?[.,][0-9]{3}")
_NO_VALUE = ("", "na", "n/a", "null", "none")


class NoHeaderError(InputError):
    """No line of the table has any of the column names that were asked for."""


@dataclass(frozen=True)
class Table:
    """The wanted columns of a table, as text, with each row's line in the file."""

    columns: dict[str, list[str]]
    lines: list[int]
    repeated: frozenset[str] = frozenset()

    def first_of(self, *names: str) -> str | None:
        """The first of `names` that the table has."""
        return next((name for name in names if name in self.columns), None)

    def numbers(self, *names: str) -> NDArray[np.float64]:
        """(rows, len(names)) numbers; an empty cell is NaN."""
        rows = list(zip(*(self.columns[name] for name in names), strict=True))
        return parse_numbers(rows, self.lines).reshape(-1, len(names))


def read_text(path: StrPath, max_megabytes: int = MAX_MEGABYTES) -> str:
    """A UTF-8 file's text, whatever its line endings, without a byte-order mark."""
    path = check_input(path, max_megabytes)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: this is not UTF-8 text. Save it again as UTF-8.") from error


def lines_of(text: str) -> Iterator[str]:
    """The lines with their endings, within limits that bound the memory of any parser."""
    if text.count("\n") > MAX_LINES:
        raise InputError(f"the file is over the limit of {MAX_LINES:,} lines. Split it.")
    for line in re.finditer(".*\n|.+", text):
        if line.end() - line.start() > _LONGEST_LINE:
            raise InputError(f"a line is over the limit of {_LONGEST_LINE:,} characters. Split it.")
        yield line[0]


def read_table(path: StrPath, names: Collection[str]) -> Table:
    """Read those of the columns `names` that a CSV file has.

    Commas, semicolons or tabs may separate the cells. A title above the header, blank rows,
    and the header's case, spacing and units in brackets make no difference. Give `names` in
    lower case, with underscores for spaces and hyphens.
    """
    text = read_text(path)
    with naming(path):
        return parse_table(text, names)


def parse_table(text: str, names: Collection[str], may_repeat: Collection[str] = ()) -> Table:
    """`read_table` for text. Of a name in `may_repeat`, the first column is taken."""
    try:
        start, delimiter, header = _find_header(list(islice(lines_of(text), _TITLE_LINES)), names)
        places, repeated = _places(header, names, may_repeat)
        reader = csv.reader(
            islice(lines_of(text), start + 1, None), delimiter=delimiter, skipinitialspace=True
        )
        table = Table({name: [] for name in places}, [], frozenset(repeated))
        for row in reader:
            if row == header or not "".join(row).strip():
                continue
            table.lines.append(start + 1 + reader.line_num)
            if len(table.lines) * len(places) > MAX_CELLS:
                raise InputError(f"the table is over the limit of {MAX_CELLS:,} cells. Split it.")
            if "".join(row[len(header) :]).strip():
                raise InputError(
                    f"line {table.lines[-1]} has {len(row)} cells, but the header has "
                    f"{len(header)}. Put quotes round any cell that holds {delimiter!r}."
                )
            for name, place in places.items():
                table.columns[name].append(_unguarded(row[place]) if place < len(row) else "")
    except csv.Error as error:
        raise InputError(f"this is not a CSV table ({error}). Check its quotes.") from error
    return table


def _plain(name: str) -> str:
    without_unit = re.split(r"[(\[]", name)[0]
    return "_".join(without_unit.lower().lstrip("# ").replace("-", " ").split())


def _find_header(lines: list[str], names: Collection[str]) -> tuple[int, str, list[str]]:
    """The line and the delimiter that give the most known names."""
    readings = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for number, line in enumerate(lines)
        for delimiter in ",;\t"
    ]
    scores = [len({_plain(cell) for cell in cells} & set(names)) for *_, cells in readings]
    if not any(scores):
        examples = ", ".join(islice(names, 6))
        raise NoHeaderError(f"the table has no header with names such as {examples}. Add one.")
    return readings[scores.index(max(scores))]


def _places(
    header: list[str], names: Collection[str], may_repeat: Collection[str]
) -> tuple[dict[str, int], set[str]]:
    places: dict[str, int] = {}
    repeated = set()
    for place, cell in enumerate(header):
        if (name := _plain(cell)) in names and places.setdefault(name, place) != place:
            if name not in may_repeat or cell.islower() > header[places[name]].islower():
                raise InputError(f"two columns are called {name!r}. Remove or rename one.")
            repeated.add(name)
    return places, repeated


def parse_numbers(rows: Sequence[Sequence[str]], lines: Sequence[int]) -> NDArray[np.float64]:
    """The cells of `rows` as one flat array. The decimal mark is a point or a comma throughout."""
    values: list[float] = []
    marks: dict[str, str] = {}
    only_grouped, has_whole_hundreds = True, False
    for line, row in zip(lines, rows, strict=True):
        for cell in row:
            try:
                values.append(float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")))
            except ValueError:
                if cell.lower() not in _NO_VALUE:
                    raise InputError(
                        f"line {line}: {cell[:40]!r} is not a plain number. Correct it."
                    ) from None
                values.append(np.nan)
            mark = "." if "." in cell else "," if "," in cell else ""
            if not mark:
                has_whole_hundreds |= abs(values[-1]) >= 100
                continue
            if mark not in marks:
                marks[mark] = f"{cell[:40]!r} on line {line}"
            only_grouped = only_grouped and bool(_GROUPED.fullmatch(cell))
    if len(marks) > 1 or (marks and only_grouped and has_whole_hundreds):
        raise InputError(
            f"it is unclear whether {' and '.join(marks.values())} mark decimals or thousands. "
            "Save the numbers with one decimal mark and no thousands separator."
        )
    return np.array(values, np.float64)


def _guarded(cell: Any) -> Any:
    """An apostrophe stops a spreadsheet from running a name as a formula."""
    if cell is None or isinstance(cell, int | float | np.number):
        return cell
    return f"'{cell}" if _FORMULA.match(str(cell)) else str(cell)


def _unguarded(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def encode_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    """The bytes of a CSV file. Numbers keep every digit, and None is an empty cell."""
    stream = io.StringIO()
    csv.writer(stream).writerows(map(_guarded, row) for row in [header, *rows])
    text = stream.getvalue()
    # Excel needs the byte-order mark to show other scripts.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace")


def write_table(
    path: StrPath,
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    overwrite: bool = False,
    inputs: Iterable[StrPath | None] = (),
) -> None:
    """Write a CSV file atomically. `inputs` are never replaced."""
    check_output(path, overwrite, inputs)
    write_bytes(path, encode_table(header, rows))
