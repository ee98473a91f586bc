"""Formats with one `x y` pair a line: iBUG's .pts, CK+'s text and WebMorph's .tem."""

import re
from collections.abc import Sequence

from napari_fet import scheme
from napari_fet.errors import InputError, OutputError
from napari_fet.io.record import FaceRecord, NoLandmarksError
from napari_fet.io.tables import lines_of, parse_numbers
from napari_fet.scheme import Points

TEM_COUNT = 189
TEM_TWINS = {8: 129, 33: 55, 36: 18, 39: 22, 42: 23, 45: 27, 48: 87, 51: 90, 54: 93, 57: 106}
"""The landmarks that coincide, on average, with a point of WebMorph's 189-point template."""

NO_LANDMARKS = (
    "there are no landmarks here. Give an x and a y on each of 68 lines, or a table "
    "with the columns x and y, axis-0 and axis-1, or x_0 to y_67."
)
_MOST_CHARACTERS = 2_000_000
_NUMBER = r"(?:[-+]?[.,]?[0-9][0-9.,e+-]*|nan)"
_PAIR = re.compile(rf"{_NUMBER} {_NUMBER}", re.IGNORECASE)
Line = tuple[int, list[str]]


def _cells(line: str) -> list[str]:
    cells = [cell.strip(",") for cell in re.split(r'[\s;"]+', line) if cell.strip(",")]
    return cells[0].split(",") if len(cells) == 1 else cells


def _lines(text: str) -> list[Line]:
    """The numbered lines that hold anything but a comment."""
    lines = enumerate(lines_of(text), 1)
    return [(number, row) for number, line in lines if (row := _cells(line.partition("#")[0]))]


def _is_pair(line: Line) -> bool:
    return len(line[1]) == 2 and bool(_PAIR.fullmatch(" ".join(line[1])))


def _points(lines: list[Line]) -> Points:
    for number, cells in lines:
        if len(cells) != 2:
            raise InputError(f"line {number} has {len(cells)} values, not x and y. Correct it.")
    numbers = parse_numbers([cells for _, cells in lines], [number for number, _ in lines])
    return numbers.reshape(-1, 2)[:, ::-1]


def count_error(count: int) -> InputError:
    return InputError(f"there are {count} points, and a face needs 68. Use a 68-point file.")


def parse_pts(text: str) -> list[FaceRecord]:
    head, opening, rest = text.partition("{")
    body, closing, tail = rest.partition("}")
    if not opening or not closing or "{" in tail:
        raise InputError(
            "a .pts file has its points between one { and one }. "
            "This one is cut short or of another kind; save it again."
        )
    points = _points(_lines("\n" * head.count("\n") + body))
    if len(points) != scheme.COUNT:
        raise count_error(len(points))
    return [FaceRecord.of(points - 1)]


def encode_pts(records: Sequence[FaceRecord]) -> bytes:
    if len(records) != 1:
        raise OutputError(f".pts holds one face, not {len(records)}. Use .ljson, .csv or .xml.")
    pairs = "".join(f"{x!r} {y!r}\n" for y, x in (records[0].points + 1).tolist())
    return f"version: 1\nn_points: {scheme.COUNT}\n{{\n{pairs}}}\n".encode()


def parse_plain(text: str) -> list[FaceRecord]:
    """Bare pairs, counted from 0, perhaps under a title."""
    if len(text) > _MOST_CHARACTERS:
        raise NoLandmarksError("a file of over 2 MB needs a header that names x and y. Add one.")
    lines = _lines(text)
    pairs = [index for index, line in enumerate(lines) if _is_pair(line)]
    if len(pairs) < max(len(lines) / 2, 3):
        raise NoLandmarksError(NO_LANDMARKS)
    if pairs[0]:
        number, cells = lines[pairs[0] - 1]
        names = [cell[0].lower() for cell in cells if cell[:1].isalpha()]
        is_header = re.fullmatch(r"[^,;\t]+[,;\t][^,;\t]+", text.split("\n")[number - 1])
        if names[:1] == ["y"] and "x" in names:
            lines = [(number, cells[::-1]) for number, cells in lines]
        elif is_header and not (names[:1] == ["x"] and "y" in names):
            raise NoLandmarksError(f"line {number} names other columns than x and y. Rename them.")
    points = _points(lines[pairs[0] :])
    if len(points) % scheme.COUNT:
        raise count_error(len(points))
    return [FaceRecord.of(face) for face in points.reshape(-1, scheme.COUNT, 2)]


def parse_tem(text: str) -> Points:
    """All of a WebMorph template's points, without the lines that follow them."""
    match _lines(text):
        case [(_, [count]), *lines] if re.fullmatch("[1-9][0-9]{0,4}", count):
            points = _points(lines[: int(count)])
            if len(points) == int(count) and (abs(points) < 1e9).all():
                return points
    raise InputError(
        "a WebMorph template has a count and then that many x and y. "
        "This one is cut short or of another kind; save it again."
    )
