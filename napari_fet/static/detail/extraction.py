"""The creases of one expression: what is left of its change in light after each cleaning step."""

from collections.abc import Collection
from dataclasses import dataclass, field

import cv2
import numpy as np

from napari_fet import scheme
from napari_fet.face import Face
from napari_fet.pixels import Plane
from napari_fet.static import turned
from napari_fet.static.detail import creases, skin
from napari_fet.static.detail.grid import COARSE_CELLS, Grid, grid_of
from napari_fet.static.motion import Motion

RAW = "difference"


@dataclass(frozen=True, eq=False)
class Creases:
    """Planes on the template's shape.

    Attributes
    ----------
    change
        The change in log luminance, with `cells` cells across the face.
    roughness, relief
        The resting skin's fine texture and its broad hollows, on the coarse grid. They are never
        put on a target; they tell what of `change` is beard, and what is identity.
    steps
        The raw difference, and then `change` as each step left it. A file does not keep these.
    """

    cells: int
    change: Plane = field(repr=False)
    roughness: Plane = field(repr=False)
    relief: Plane = field(repr=False)
    steps: dict[str, Plane] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, eq=False)
class RestingSkin:
    """All that is needed of a source's neutral picture, so that a clip works it out once."""

    grid: Grid
    light: Plane
    hair: Plane
    roughness: Plane
    relief: Plane

    @classmethod
    def of(cls, neutral: Face, cells: int) -> "RestingSkin":
        grid, coarse_grid = grid_of(cells), grid_of(COARSE_CELLS)
        light = grid.flattened(neutral)
        coarse = grid.coarse(light)
        hair = skin.hair(coarse, coarse_grid.points)
        relief = creases.relief(coarse, coarse_grid.skin * (1 - hair))
        return cls(
            grid, light, hair, creases.roughness(light, grid) * (coarse_grid.skin > 0.01), relief
        )


def extract_creases(
    resting: RestingSkin, expressive: Face, motion: Motion, skip: Collection[str] = ()
) -> Creases:
    grid, neutral = resting.grid, resting.light
    light = grid.flattened(expressive)
    bare = _without_side_of_nose(grid, expressive)
    if "hair" not in skip:
        hair = skin.hair(grid.coarse(light), grid_of(COARSE_CELLS).points)
        bare = bare * grid.fine(1 - cv2.max(hair, resting.hair))
    cleanings = {
        "lighting": lambda change: creases.without_lighting(change, bare),
        "slip": lambda change: creases.beyond_slip(change, neutral, grid),
        "hair": lambda change: change * bare,
        "smoothing": lambda change: creases.along_creases(change, grid),
    }
    change = light - neutral
    steps = {RAW: change}
    for name, cleaned in cleanings.items():
        if name not in skip:
            change = steps[name] = cleaned(change)
    return Creases(grid.cells, change, resting.roughness, resting.relief, steps)


def _without_side_of_nose(grid: Grid, source: Face) -> Plane:
    """The shading of a nose that is seen from the side is no guide to its front."""
    share = np.float32(turned.far_side_lost(source.landmarks, scheme.template()))
    if not share:
        return grid.skin
    return grid.skin * (1 - share * skin.whole_nose(grid.window.shape, grid.points))
