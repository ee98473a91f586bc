"""The frame that belongs to no face: the template's shape, on a grid of square cells."""

from bisect import bisect
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from napari_fet import pixels, scheme
from napari_fet.face import Face
from napari_fet.geometry import mesh
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.warp import Triangles, warp
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points
from napari_fet.static import turned
from napari_fet.static.detail import skin

COARSE_CELLS = 64
CELLS = (64, 128, 256, 512)
_WIDER_GRID_FROM = (112, 302, 604)  # face widths in pixels
_BLACK = 0.04  # share of the mean brightness; it keeps the logarithm of a shadow's noise small


def working_width(width: float) -> int:
    """Cells across a face: about two pixels each, which leaves out pores and sensor noise."""
    return CELLS[bisect(_WIDER_GRID_FROM, width)]


@dataclass(frozen=True, eq=False)
class Grid:
    """The template's mesh with `cells` cells across the face, and its masks."""

    cells: int
    window: Window
    points: Points
    triangles: Triangles
    skin: Plane
    tight: Plane
    beside_nose: Plane

    def flattened(self, face: Face) -> Plane:
        """The face's log luminance on the template's shape."""

        def moved(start: Points) -> Image:
            return warp(face.image, start, self.points, self.triangles, self.window, grey=True)

        vertices = mesh.vertices(face.landmarks)
        grey = turned.from_near_side(moved, vertices, scheme.template(), self.points)
        return logarithm(pixels.to_unit(grey, face.white))

    def coarse(self, plane: Plane) -> Plane:
        """The same on the grid of `COARSE_CELLS`."""
        for _ in range((self.cells // COARSE_CELLS).bit_length() - 1):
            plane = halved(plane)
        return plane

    def fine(self, coarse: Plane) -> Plane:
        return cv2.resize(coarse, self.window.shape[::-1])


@cache
def grid_of(cells: int) -> Grid:
    vertices = mesh.vertices(scheme.template() * COARSE_CELLS / face_width(scheme.template()))
    around, zoom = Window.around(vertices[: mesh.PINS[0]], 1), cells // COARSE_CELLS
    window, points = Window(0, 0, around.rows * zoom, around.columns * zoom), around.local(vertices)
    points = (points + 0.5) * zoom - 0.5
    return Grid(
        cells,
        window,
        points,
        mesh.fitting_triangles(points),
        skin.skin_mask(window.shape, points, cells),
        skin.tight_zone(window.shape, points, cells),
        1 - skin.lower_nose(window.shape, points, cells),
    )


def halved(plane: Plane) -> Plane:
    return cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def logarithm(luminance: Plane) -> Plane:
    luminance = np.maximum(luminance, 0)
    luminance += _BLACK * cv2.mean(luminance)[0] + 1e-6
    return cv2.log(luminance)
