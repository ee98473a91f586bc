"""The upright frame that a frontal face is drawn in, and the shape-free atlas that fills it.

Lengths are in the template's units, in which a face is about 1 wide.
"""

from functools import cache

import cv2
import numpy as np
from scipy.spatial import Delaunay

from napari_fet import pixels, scheme
from napari_fet.errors import InputError
from napari_fet.geometry import masks
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.geometry.warp import Triangles, warp
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points

_CORNER, _EXTENT = np.array([-0.4, -0.2]), np.array([1.65, 1.4])
# Vertices that no landmark marks, as (row, column, depth towards the camera): those on the
# midline, and those to its left. An outline stands further back than the skin that shows there
# from the front, because a turn brings the back of the head and neck into view.
_ON_MIDLINE = [(-0.4, 0.5, -0.25), (-0.04, 0.5, 0.0), (1.065, 0.5, -0.45), (1.25, 0.5, -0.55)]
_LEFT = [
    (0.1, 0.04, -0.38), (-0.14, 0.13, -0.36), (-0.04, 0.3, -0.05),  # forehead
    (-0.14, -0.04, -0.85), (0.3, -0.1, -0.8), (0.6, -0.08, -0.75),  # hair and ear
    (0.8, 0.02, -0.8), (1.08, 0.14, -0.75), (1.25, 0.14, -0.75),  # neck
    (0.92, 0.165, -0.42), (1.0, 0.265, -0.45), (1.052, 0.378, -0.45),  # just under the jaw
    (-0.4, 0.15, -0.75), (-0.4, -0.2, -1.2), (0, -0.2, -1.3), (0.45, -0.2, -1.2),  # border
    (0.85, -0.2, -1.0), (1.25, -0.2, -0.9),
]  # fmt: skip
_SOLID_EXTRAS = np.r_[_LEFT, np.array(_LEFT) * [1, -1, 1] + [0, 1, 0], _ON_MIDLINE]
_EXTRAS = _SOLID_EXTRAS[:, :2]
_FREE = (np.abs(_EXTRAS - _CORNER - _EXTENT / 2) < 0.49 * _EXTENT).all(axis=1, keepdims=True)
_BESIDE_HEAD = (np.abs(_EXTRAS[:, 1] - 0.5) > 0.1) & (_SOLID_EXTRAS[:, 2] < -0.4)
_FOREHEAD = scheme.COUNT + np.array([len(_LEFT), len(_LEFT) + 2, 2, 0])

_CHIN = scheme.JAW[np.abs(scheme.JAW - scheme.CHIN) <= 2]
_CHIN_INSET = np.array([0.02, 0.05, 0.06, 0.05, 0.02])
_LOWER_LIP = np.r_[
    scheme.OUTER_LIPS[scheme.OUTER_LIPS > scheme.RIGHT_MOUTH_CORNER], scheme.LOWER_INNER_LIP
]

_UNLIKE_A_FACE = 0.16  # a profile differs from the template by about 0.1

CELLS = 100
"""The atlas's cells to a face's width."""


def frame(scale: float) -> tuple[Similarity, Window]:
    """The map from template units to a picture of `scale` pixels a unit, and its pixels."""
    rows, columns = np.maximum(np.rint(_EXTENT * scale), 2).astype(int).tolist()
    middle = complex(rows - 1, columns - 1) / 2
    return Similarity(scale, middle - scale * complex(*_CORNER + _EXTENT / 2)), Window(
        0, 0, rows, columns
    )


TO_CELLS, WINDOW = frame(CELLS)


def upright(landmarks: Points) -> Similarity:
    """The map from a picture to template units."""
    to_units = fit_similarity(landmarks, scheme.template())
    if np.abs(to_units(landmarks) - scheme.template()).mean() > _UNLIKE_A_FACE:
        raise InputError("the landmarks do not have the shape of a face. Place them again.")
    return to_units


def frontal_vertices(shape: Points) -> Points:
    """A frontal shape in template units, then its forehead and the frame's border."""
    return np.r_[shape, _EXTRAS + _FREE * (_nearness() @ (shape - scheme.template()))]


def seen_vertices(seen: Points, shape: Points) -> Points:
    """Where the vertices of the frontal `shape` lie among the landmarks `seen`.

    No landmark marks the forehead or the border. They move as the nearest landmarks do, plus
    the parallax that their depth gives them.
    """
    nearness, extras = _nearness(), frontal_vertices(shape)[scheme.COUNT :]
    offsets = np.c_[extras, _SOLID_EXTRAS[:, 2]] - nearness @ np.c_[shape, scheme.template_depth()]
    slopes = _slopes(seen, shape)
    # A slight turn leaves the surroundings attached to the face, as any parallax tears them.
    offsets[:, 2] *= masks.smoothstep(float(np.hypot(*slopes[2] * [0.5, 1])), 0.05, 0.5)
    # So does the far side, which would otherwise slide behind the face and show that again.
    far = masks.smoothstep(np.sign(_EXTRAS[:, 1] - 0.5) * slopes[2, 1], 0, 0.1)
    offsets[:, 2] *= 1 - far * _BESIDE_HEAD
    points = np.r_[seen, extras + nearness @ (seen - shape) + offsets @ slopes]
    # A turned chin stands against the background, of which the warp must take none.
    points[_CHIN, 0] -= _CHIN_INSET * slopes[2, 1] ** 2
    return points


def parallax(seen: Points, shape: Points) -> Points:
    """How far the turn moved a point (down, right) for each unit that it stands forward.

    That is about the sine of the tilt and of the pan, and 0 for a frontal face.
    """
    return _slopes(seen, shape)[2]


def _slopes(seen: Points, shape: Points) -> Points:
    solid, moves = np.c_[shape, scheme.template_depth()], seen - shape
    return np.linalg.lstsq(solid - solid.mean(axis=0), moves - moves.mean(axis=0))[0]


@cache
def _nearness() -> Points:
    weights = np.linalg.norm(_EXTRAS[:, None] - scheme.template(), axis=2) ** -6.0
    return weights / weights.sum(axis=1, keepdims=True)


@cache
def vertices() -> Points:
    """The atlas's own vertices, in its cells. The lips are parted to make room for teeth."""
    points = frontal_vertices(scheme.template())
    points[_LOWER_LIP, 0] += 0.025
    return TO_CELLS(points)


@cache
def _delaunay() -> Delaunay:
    return Delaunay(vertices())


def triangles() -> Triangles:
    """One mesh for all faces, so that a result never jumps during a drag."""
    return _delaunay().simplices


def carried(cells: Points, points: Points) -> Points:
    """Where the atlas positions `cells` lie in a picture in which the vertices are `points`."""
    inside = cells.clip(vertices().min(axis=0) + 1e-9, vertices().max(axis=0) - 1e-9)
    holding = _delaunay().find_simplex(inside)
    transform, corners = _delaunay().transform[holding], points[triangles()[holding]]
    shares = np.einsum("nij,nj->ni", transform[:, :2], inside - transform[:, 2])
    return corners[:, 2] + np.einsum("ni,nij->nj", shares, corners[:, :2] - corners[:, 2:])


@cache
def fine_mesh() -> tuple[Points, Triangles]:
    """The mesh with each triangle cut into 16, so that a warp can bend between landmarks."""
    corners = vertices()[triangles()]
    for _ in range(2):
        middles = (corners + np.roll(corners, -1, axis=1)) / 2
        tips = np.stack([corners, middles, np.roll(middles, 1, axis=1)], axis=2)
        corners = np.r_[tips.reshape(-1, 3, 2), middles]
    cells, numbers = np.unique(corners.reshape(-1, 2), axis=0, return_inverse=True)
    return cells, numbers.reshape(-1, 3).astype(np.int32)


def sampled(texture: Plane, where: Plane) -> Plane:
    """An atlas texture at a grid of (x, y) positions."""
    values = cv2.remap(texture, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(*where.shape[:2], *texture.shape[2:])


def region(left_half: list[tuple[float, float]], feather: float) -> Plane:
    """A soft, symmetric mask, from its outline's left half."""
    outline = np.r_[left_half, np.array(left_half[::-1]) * [1, -1] + [0, 1]]
    mask = masks.draw(WINDOW.shape, [TO_CELLS(outline)], feather=feather * CELLS)
    return (mask + mask[:, ::-1]) / 2


@cache
def face_mask() -> Plane:
    """1 on the cells that eigenfaces cover: the face up to mid-forehead, below most hair."""
    outline = vertices()[[*scheme.JAW, *_FOREHEAD]]
    half = masks.draw(WINDOW.shape, [outline])
    return np.minimum(half, half[:, ::-1])


@cache
def across() -> Plane:
    """Each column's distance to the right of the midline, as (1, columns)."""
    columns = np.arange(WINDOW.columns, dtype=np.float32)[None]
    return (columns - columns.mean()) / CELLS


def flattened(image: Image, points: Points) -> Plane:
    """A face in the atlas: (rows, columns, 1 or 3), from 0 to 1.

    `points` are its vertices, or those of the fine mesh.
    """
    own = (vertices(), triangles()) if len(points) == len(vertices()) else fine_mesh()
    cells = warp(image, points, *own, WINDOW)
    unit = pixels.to_unit(pixels.colour_channels(cells), pixels.white_level(image))
    return np.atleast_3d(unit.clip(0, 2))
