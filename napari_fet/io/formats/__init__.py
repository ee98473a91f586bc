"""Landmark formats. Each converts its own origin and axis order to (row, column) from 0.

A parser takes a file's content and gives records, whose pictures are named as in the file.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import InputError
from napari_fet.face import as_landmarks, as_numbers
from napari_fet.scheme import Points

_FEWEST_KNOWN = 6  # points, from which the others can be estimated
_NEARBY = 0.1  # face widths


def picture_named(name: str) -> Path | None:
    """A picture's name as a file gives it, perhaps from Windows."""
    return Path(name.replace("\\", "/")) if name and "\0" not in name else None


def picture_size(height: object, width: object) -> tuple[int, int] | None:
    """The (rows, columns) that a file gives as numbers or as text, if it does."""
    rows, columns = (str(side).removesuffix(".0") for side in (height, width))
    is_known = all(side.isdecimal() and len(side) < 9 and int(side) for side in (rows, columns))
    return (int(rows), int(columns)) if is_known else None


def parse_json(content: str | bytes) -> Any:
    try:
        return json.loads(content, parse_int=lambda digits: int(digits[:18]))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"this is not JSON, or it is cut short ({error}). Save it again."
        ) from error


def filled_in(points: Any, missing: NDArray[np.bool_]) -> Points:
    """The 68 points, with the `missing` ones where the mean face and their neighbours put them."""
    if not missing.any() or len(missing) != scheme.COUNT:
        return as_landmarks(points)
    if (count := int(np.count_nonzero(~missing))) < _FEWEST_KNOWN:
        raise InputError(f"only {count} points have a position. Place more, or remove the face.")
    template = scheme.template()
    given = [point for point, is_missing in zip(points, missing, strict=True) if not is_missing]
    known = as_numbers("the landmarks", given, (count, 2))
    # Any view of a head is linear in its three coordinates.
    head = np.c_[template, scheme.template_depth(), np.ones(scheme.COUNT)]
    estimate = head @ np.linalg.lstsq(head[~missing], known)[0]
    distances = np.linalg.norm(template[:, None] - template[~missing], axis=2)
    weights = np.exp(-((distances / _NEARBY) ** 2)) + 1e-3
    estimate += weights @ (known - estimate[~missing]) / weights.sum(axis=1, keepdims=True)
    estimate[~missing] = known
    return estimate
