"""Edits of one face. Each takes a record and gives a new one, with the same 68 numbers."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from napari_fet import scheme
from napari_fet.io.record import FaceRecord
from napari_fet.scheme import Points


def moved(record: FaceRecord, numbers: Iterable[int], offset: ArrayLike) -> FaceRecord:
    """The points `numbers` shifted by (rows, columns)."""
    points = record.points.copy()
    points[list(numbers)] += np.asarray(offset)
    return record.with_points(points)


def reset(record: FaceRecord, numbers: Iterable[int]) -> FaceRecord:
    """The points `numbers` back where the detector or the landmark file put them."""
    points, chosen = record.points.copy(), list(numbers)
    points[chosen] = record.initial[chosen]
    return record.with_points(points)


def hidden_toggled(record: FaceRecord, numbers: Iterable[int]) -> FaceRecord:
    """The points `numbers` marked as hidden, or as visible if all of them were hidden."""
    chosen = frozenset(map(int, numbers))
    hidden = record.hidden - chosen if chosen <= record.hidden else record.hidden | chosen
    return replace(record, hidden=hidden)


def irises_placed(record: FaceRecord, irises: Points | None) -> FaceRecord:
    """The irises where a person put them, or with None back where they were detected."""
    return replace(record, placed_irises=irises)


def redetected(record: FaceRecord, detected: FaceRecord) -> FaceRecord:
    """A new detection, which moves every point that nobody placed, and so undoes "done"."""
    points = np.where(record.placed[:, None], record.points, detected.points)
    return replace(
        record,
        points=points,
        initial=detected.points,
        source=detected.source,
        done=record.done and np.array_equal(points, record.points),
        irises=detected.irises,
        depth=detected.depth,
        fitted=frozenset(),
    )


def copied(previous: FaceRecord, size: tuple[int, int]) -> Points:
    """Another picture's points, at the same place in a picture of `size`."""
    scale = min(np.divide(size, previous.size or size))
    return previous.points if scale == 1 else (previous.points + 0.5) * scale - 0.5


def repaired(known: Points, rows: ArrayLike, numbers: ArrayLike = ()) -> Points:
    """The 68 points in order, from the `rows` of a table that held `known` and was then changed.

    Moved points are taken over. Deleting, adding, pasting and reordering are undone. `numbers`
    are the rows' own numbers, if they travelled with them.
    """
    rows = np.array(rows, dtype=np.float64)
    if rows.shape != known.shape or not np.isfinite(rows).all():
        return known
    if set(np.asarray(numbers).tolist()) == set(range(scheme.COUNT)):
        rows = rows[np.argsort(numbers)]
    changed = np.flatnonzero((rows != known).any(axis=1))
    distances = np.linalg.norm(known[changed, None] - rows[changed], axis=2)
    # A group nudged by one pixel puts a few points where others were; a reordering, most of them.
    if (distances == 0).any(axis=0).sum() > len(changed) / 2:
        from scipy.optimize import linear_sum_assignment  # slow to import and seldom needed

        cost = np.where(distances == 0, -distances.sum() - 1, distances)
        rows[changed] = rows[changed[linear_sum_assignment(cost)[1]]]
    return rows
