"""CSV dialects: a row a face (OpenFace, py-feat) or a row a point (napari, plain x and y)."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import InputError, naming
from napari_fet.io.formats import pairs, picture_named
from napari_fet.io.record import (
    BRIDGED,
    IMPORTED,
    SOURCES,
    FaceRecord,
    Fingerprint,
    NoLandmarksError,
)
from napari_fet.io.tables import NoHeaderError, Table, encode_table, parse_table

_XS, _YS = ([f"{axis}_{number}" for number in range(scheme.COUNT)] for axis in "xy")
_AXES = (
    ("axis_1", "axis_2"),
    ("axis_0", "axis_1"),
    ("y", "x"),
    ("row", "column"),
    ("row", "col"),
)
_PICTURE = ("picture", "input", "image", "file", "filename")
_NUMBERING = ("number", "point", "landmark", "index", "id")
_WIDE = frozenset([*_XS, *_YS])
_MARKS = ("face", "done", "rejected", "corrected", "hidden", "source", "fitted", "fingerprint")
_NAMES = _WIDE.union(
    *_AXES, _PICTURE, _NUMBERING, _MARKS, ["frame", "success", "axis_3", "z_0", "x_68"]
)
_YES, _NO = ("1", "true", "yes"), ("0", "false", "no", "")
# The picture's rows and columns, the box's top, left, rows and columns, and the hash.
_FINGERPRINT = re.compile(r"(\d{1,8})x(\d{1,8})" + r":(\d{1,8})" * 4 + r":([0-9a-f]{64})")

logger = logging.getLogger(__name__)


def parse(text: str) -> list[FaceRecord]:
    try:
        table = parse_table(text, _NAMES, may_repeat=_WIDE)
    except NoHeaderError:
        return pairs.parse_plain(text)
    if "x_1" in table.columns:
        return _row_a_face(table)
    for axes in _AXES:
        if set(axes) <= set(table.columns):
            return _row_a_point(table, axes)
    raise NoLandmarksError(pairs.NO_LANDMARKS)


def _row_a_face(table: Table) -> list[FaceRecord]:
    if "x_68" in table.columns or not set(table.columns) >= _WIDE:
        raise InputError("the columns are not x_0 to x_67 and y_0 to y_67. Use a 68-point file.")
    # OpenFace adds X_0, Y_0 and Z_0, in millimetres, after the pixels.
    if bool(table.repeated) != ("z_0" in table.columns):
        raise InputError(
            "it is unclear which columns are pixels. Keep one x_0 to y_67, and no 3-D points "
            "(OpenFace writes pixels with -2Dfp)."
        )
    faces = table.numbers(*_YS, *_XS).reshape(-1, 2, scheme.COUNT).transpose(0, 2, 1)
    lost = np.isnan(faces).all(axis=(1, 2))
    is_openface = "success" in table.columns
    if is_openface:
        lost |= table.numbers("success")[:, 0] == 0
    frames = _frames(table, "frame", first=1 if is_openface else 0)
    pictures, records = _texts(table, *_PICTURE), []
    marks = {name: _texts(table, name) for name in _MARKS}
    if "corrected" not in table.columns:  # another program's source may be a camera or a data set
        marks["source"] = [BRIDGED * (text == BRIDGED) for text in marks["source"]]
    for row in np.flatnonzero(~lost):
        with naming(f"line {table.lines[row]}"):
            face = FaceRecord.of(
                faces[row], frame=frames[row], picture=picture_named(pictures[row])
            )
            # Spreadsheets and pandas may change a word's case, and write 1 as 1.0.
            cells = {name: re.sub(r"[.,]0+$", "", marks[name][row].lower()) for name in _MARKS}
            records.append(_marked(face, cells) if any(cells.values()) else face)
    if lost.any() and records:
        logger.warning(
            "Rows without a face are left out: %s, from line %s.",
            lost.sum(),
            table.lines[lost.argmax()],
        )
    return records


def _marked(face: FaceRecord, cells: dict[str, str]) -> FaceRecord:
    """The face with what `encode_rows` wrote of it."""
    if cells["source"] not in ("", *SOURCES):
        raise InputError(f"source is {cells['source'][:40]!r}. Write one of {', '.join(SOURCES)}.")
    # The table does not say where a corrected point began, so that is as near as a number can be.
    corrected, initial = sorted(_point_numbers(cells, "corrected")), face.points.copy()
    initial[corrected] = np.nextafter(initial[corrected], np.inf)
    size, fingerprint = _parse_fingerprint(cells["fingerprint"])
    return replace(
        face,
        initial=initial,
        source=cells["source"] or IMPORTED,
        hidden=_point_numbers(cells, "hidden"),
        fitted=_point_numbers(cells, "fitted").intersection(corrected),
        done=_flag(cells, "done"),
        rejected=_flag(cells, "rejected"),
        number=int(cells["face"]) if re.fullmatch("[0-9]{1,4}", cells["face"]) else None,
        size=size,
        fingerprint=fingerprint,
    )


def _flag(cells: dict[str, str], name: str) -> bool:
    if cells[name] not in _YES + _NO:
        raise InputError(f"{name} is {cells[name][:40]!r}. Write 1 or 0.")
    return cells[name] in _YES


def _point_numbers(cells: dict[str, str], name: str) -> frozenset[int]:
    words = cells[name].split()
    if not all(re.fullmatch("[0-9]{1,2}", word) and int(word) < scheme.COUNT for word in words):
        raise InputError(
            f"{name} is {cells[name][:40]!r}. Write numbers from 0 to 67, with spaces between them."
        )
    return frozenset(map(int, words))


def _parse_fingerprint(text: str) -> tuple[tuple[int, int] | None, Fingerprint | None]:
    if not text:
        return None, None
    if not (match := _FINGERPRINT.fullmatch(text)):
        raise InputError("the fingerprint is damaged. Restore it, or empty its cell.")
    height, width, *box = map(int, match.groups()[:-1])
    return (height, width), Fingerprint.from_dict({"box": box, "bits": match[7]})


def _fingerprint_text(face: FaceRecord) -> str:
    if not (face.size and face.fingerprint):
        return ""
    (height, width), (box, bits) = face.size, face.fingerprint
    return ":".join([f"{height}x{width}", *map(str, box), bits.hex()])


def _row_a_point(table: Table, axes: tuple[str, str]) -> list[FaceRecord]:
    if "axis_3" in table.columns:
        raise InputError("the points have over three axes. Keep the frame, row and column.")
    points = table.numbers(*axes)
    frames = _frames(table, "axis_0" if "axis_2" in axes else "frame")
    numbers = _numbering(table)
    groups = defaultdict(list)
    keys = zip(_texts(table, *_PICTURE), frames, _texts(table, "face"), strict=True)
    for row, key in enumerate(keys):
        groups[key].append(row)
    records = []
    for (name, frame, _), rows in groups.items():
        with naming(f"from line {table.lines[rows[0]]}"):
            for face in _faces_in_order(np.array(rows), numbers):
                records.append(
                    FaceRecord.of(points[face], frame=frame, picture=picture_named(name))
                )
    return records


def _numbering(table: Table) -> NDArray[np.float64]:
    """Each row's number, which still gives the order after a spreadsheet has sorted the rows."""
    for name in _NUMBERING:
        cells = table.columns.get(name, [])
        if len(set(cells)) > scheme.COUNT / 2 and all(cell[:1].isdecimal() for cell in cells):
            return table.numbers(name)[:, 0]
    return np.arange(len(table.lines), dtype=np.float64)


def _faces_in_order(rows: NDArray[np.intp], numbers: NDArray[np.float64]) -> NDArray[np.intp]:
    if len(rows) % scheme.COUNT:
        raise pairs.count_error(len(rows))
    if len(np.unique(numbers[rows])) == len(rows):
        rows = rows[np.argsort(numbers[rows])]
    faces = rows.reshape(-1, scheme.COUNT)
    faces = np.take_along_axis(faces, np.argsort(numbers[faces]), axis=1)
    if not (numbers[faces[:, 1:]] > numbers[faces[:, :-1]]).all():
        raise InputError("two points of a face have the same number. Give each number once.")
    return faces


def _texts(table: Table, *names: str) -> list[str]:
    name = table.first_of(*names)
    return table.columns[name] if name else [""] * len(table.lines)


def _frames(table: Table, name: str, first: int = 0) -> list[int | None]:
    if name not in table.columns:
        return [None] * len(table.lines)
    numbers = table.numbers(name)[:, 0]
    return [max(round(number) - first, 0) if abs(number) < 1e9 else None for number in numbers]


def encode(records: Sequence[FaceRecord]) -> bytes:
    """Plain x and y for one face; for several, `encode_rows`."""
    if len(records) == 1 and records[0].frame is None:
        return encode_table(["x", "y"], records[0].points[:, ::-1].tolist())
    return encode_rows(records)


def encode_rows(records: Sequence[FaceRecord]) -> bytes:
    """A row a face, with py-feat's column names, and then what became of it in the workbench."""
    counts: Counter[object] = Counter()

    def row(face: FaceRecord) -> list[object]:
        counts[face.picture, face.frame] += 1
        return [
            face.picture and face.picture.as_posix(),
            face.frame,
            *face.points.T[::-1].ravel().tolist(),
            face.number or counts[face.picture, face.frame],
            int(face.done),
            int(face.rejected),
            *(" ".join(map(str, np.flatnonzero(each))) for each in (face.corrected, ~face.visible)),
            face.source,
            " ".join(map(str, sorted(face.fitted))),
            _fingerprint_text(face),
        ]

    return encode_table(["input", "frame", *_XS, *_YS, *_MARKS], map(row, records))
