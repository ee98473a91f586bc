"""Edits of one face. Each takes a record and gives a new one, with the same 68 numbers."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from napari_fet import scheme
from napari_fet.io.record import FaceRecord
from napari_fet.scheme import Points


def moved(record: FaceRecord, numbers: Iterable[int], offset: ArrayLike) -> FaceRecord:
    """Shift some points.

    Parameters
    ----------
    record
        The face.
    numbers
        The numbers of the points, from 0 to 67.
    offset
        The shift in pixels, as (rows, columns).

    Returns
    -------
    FaceRecord
        The edited face.
    """
    points = record.points.copy()
    points[list(numbers)] += np.asarray(offset)
    return record.with_points(points)


def reset(record: FaceRecord, numbers: Iterable[int]) -> FaceRecord:
    """Put some points back where the detector or the landmark file had them.

    Parameters
    ----------
    record
        The face.
    numbers
        The numbers of the points, from 0 to 67.

    Returns
    -------
    FaceRecord
        The edited face.
    """
    points, chosen = record.points.copy(), list(numbers)
    points[chosen] = record.initial[chosen]
    return record.with_points(points)


def hidden_toggled(record: FaceRecord, numbers: Iterable[int]) -> FaceRecord:
    """Mark some points as hidden, or as visible if all of them are hidden already.

    Parameters
    ----------
    record
        The face.
    numbers
        The numbers of the points, from 0 to 67.

    Returns
    -------
    FaceRecord
        The edited face.
    """
    chosen = frozenset(map(int, numbers))
    hidden = record.hidden - chosen if chosen <= record.hidden else record.hidden | chosen
    return replace(record, hidden=hidden)


def irises_placed(record: FaceRecord, irises: Points | None) -> FaceRecord:
    """Place the irises by hand.

    Parameters
    ----------
    record
        The face.
    irises
        (2, 2) centres of the left and the right iris, or None for the detected ones.

    Returns
    -------
    FaceRecord
        The edited face.
    """
    return replace(record, placed_irises=irises)


def redetected(record: FaceRecord, detected: FaceRecord) -> FaceRecord:
    """Move every point that nobody placed to a new detection.

    Parameters
    ----------
    record
        The face.
    detected
        The same face, as the detector has just found it.

    Returns
    -------
    FaceRecord
        The edited face. If any point has moved, it is no longer done.
    """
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
    """Carry another picture's points over to this one.

    Parameters
    ----------
    previous
        The face in the other picture.
    size
        This picture's (rows, columns).

    Returns
    -------
    ndarray
        (68, 2) points, scaled if the pictures differ in size.
    """
    scale = min(np.divide(size, previous.size or size))
    return previous.points if scale == 1 else (previous.points + 0.5) * scale - 0.5


def repaired(known: Points, rows: ArrayLike, numbers: ArrayLike = ()) -> Points:
    """Recover the 68 points from a table that a user has changed.

    Moved points are taken over. Deleting, adding, pasting and reordering are undone.

    Parameters
    ----------
    known
        The (68, 2) points that the table held before.
    rows
        What it holds now.
    numbers
        Each row's point number, if the table has them.

    Returns
    -------
    ndarray
        (68, 2) points in their order.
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
