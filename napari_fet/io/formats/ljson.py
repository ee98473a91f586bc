"""landmarker.io's .ljson, with a group for each face and a key of our own for its record."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from napari_fet import scheme
from napari_fet.errors import InputError, naming
from napari_fet.io.formats import filled_in, parse_json, picture_named
from napari_fet.io.formats.pairs import count_error
from napari_fet.io.record import FaceRecord

RECORD_KEY = "napari_fet"
_LABELS = [{"label": name, "mask": mask.tolist()} for name, mask in scheme.GROUPS.items()]


def parse(text: str) -> list[FaceRecord]:
    records, others = [], []
    for name, group in _groups(text).items():
        with naming(f"group {name[:40]!r}"):
            match group:
                case {"landmarks": {"points": list(points)}}:
                    if len(points) == scheme.COUNT or RECORD_KEY in group:
                        records.append(_record(points, group.get(RECORD_KEY)))
                    else:
                        others.append(len(points))  # such as the pupils
                case _:
                    raise InputError("this has no landmarks with points. Save the file again.")
    if others and not records:
        raise count_error(max(others))
    return records


def _groups(text: str) -> dict[str, Any]:
    match content := parse_json(text):
        case {"version": 3, "groups": dict(groups)}:
            return groups
        case {"version": 2}:
            return {"LJSON": content}
    raise InputError("this is not LJSON of version 2 or 3. Save it again as one of those.")


def _record(points: list[Any], ours: Any) -> FaceRecord:
    """landmarker.io gives [null, null] for a point that was not placed."""
    missing = np.array([point == [None, None] for point in points])
    complete = filled_in(points, missing)
    if not isinstance(ours, dict):
        ours, record = {}, FaceRecord.of(complete)
    else:
        record = FaceRecord.from_dict(ours | {"points": complete})
    picture = picture_named(name) if isinstance(name := ours.get("picture"), str) else None
    hidden = record.hidden.union(np.flatnonzero(missing).tolist())
    return replace(record, picture=picture, hidden=hidden)


def encode(records: Sequence[FaceRecord]) -> bytes:
    groups = {}
    for number, record in enumerate(records, 1):
        ours = record.to_dict()
        if record.picture:
            ours["picture"] = record.picture.as_posix()
        landmarks = {"points": ours.pop("points"), "connectivity": scheme.OUTLINE_EDGES.tolist()}
        # menpo calls a file's only group LJSON. Padded numbers survive programs that sort keys.
        name = "LJSON" if len(records) == 1 else f"face {number:0{len(str(len(records)))}}"
        groups[name] = {"labels": _LABELS, "landmarks": landmarks, RECORD_KEY: ours}
    return json.dumps({"version": 3, "groups": groups}).encode() + b"\n"
