"""Smooth outlines through landmarks, and a mesh whose lips and lids follow them."""

from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

from napari_fet import scheme
from napari_fet.geometry import mesh
from napari_fet.geometry.warp import Triangles
from napari_fet.scheme import Points

_PIECES = 4  # from one landmark to the next
_EYES = (scheme.LEFT_EYE, scheme.RIGHT_EYE)
UPPER_LID_LINES = np.array([eye[:4] for eye in _EYES])
LOWER_LID_LINES = np.array([eye[[0, 5, 4, 3]] for eye in _EYES])
# A loop's corners are as round as it is tall, so shut lips keep their points and an O has none.
_LINES = [(line, False) for line in (*UPPER_LID_LINES, *LOWER_LID_LINES)]
_LINES += [(scheme.OUTER_LIPS, True), (scheme.INNER_LIPS, True)]


def curve(corners: Points, closed: bool = False) -> Points:
    """A smooth line through `corners` (Catmull and Rom)."""
    return _weights(corners.shape[-2], closed) @ corners


@cache
def _weights(count: int, closed: bool) -> Points:
    corners = np.eye(count)
    slopes = np.asarray(np.gradient(corners, axis=0))
    if closed:
        slopes = (np.roll(corners, -1, axis=0) - np.roll(corners, 1, axis=0)) / 2
        corners, slopes = np.r_[corners, corners[:1]], np.r_[slopes, slopes[:1]]
    t = (np.arange(_PIECES) / _PIECES)[:, None, None]
    spans = (1 - t) ** 2 * ((1 + 2 * t) * corners[:-1] + t * slopes[:-1])
    spans += t**2 * ((3 - 2 * t) * corners[1:] + (t - 1) * slopes[1:])
    return np.r_[spans.transpose(1, 0, 2).reshape(-1, count), corners[-1:]]


@cache
def _added() -> tuple[Points, dict[tuple[int, int], list[int]]]:
    """The added vertices as weights of the landmarks, and their numbers along each edge."""
    rows: list[Points] = []
    along = {}
    for line, closed in _LINES:
        points = curve(np.eye(scheme.COUNT)[line], closed)
        ends = np.r_[line, line[:1]] if closed else line
        for span, (start, end) in enumerate(pairwise(ends.tolist())):
            numbers = [int(mesh.PINS[-1]) + len(rows) + step for step in range(1, _PIECES)]
            along[start, end], along[end, start] = numbers, numbers[::-1]
            rows += list(points[span * _PIECES + 1 : (span + 1) * _PIECES])
    return np.array(rows), along


def curved_vertices(vertices: Points) -> Points:
    """A mesh's vertices, and after them more along its lips and lids."""
    return np.concatenate([vertices, _added()[0] @ vertices[: scheme.COUNT]])


def curved_triangles(triangles: Triangles) -> Triangles:
    """The same triangles in the same order, split at `curved_vertices`."""
    return _split_all(np.asarray(triangles, np.int32).tobytes())


@lru_cache(maxsize=8)
def _split_all(content: bytes) -> Triangles:
    triangles = np.frombuffer(content, np.int32).reshape(-1, 3).tolist()
    return np.array([part for each in triangles for part in _split(*each)], np.int32).reshape(-1, 3)


def _split(a: int, b: int, c: int) -> list[tuple[int, int, int]]:
    along = _added()[1]
    for start, end, tip in ((a, b, c), (b, c, a), (c, a, b)):
        if (start, end) in along:
            line = [start, *along[start, end], end]
            return [part for ends in pairwise(line) for part in _split(*ends, tip)]
    return [(a, b, c)]
