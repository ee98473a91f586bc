"""What was learned of how faces come to rest. scripts/make_rest_model.py fits it."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.geometry import masks
from napari_fet.pixels import Plane
from napari_fet.scheme import Points
from napari_fet.static.detail import creases
from napari_fet.static.detail.grid import Grid

Vector = NDArray[np.float64]

SHADING_CELLS = 128
_BLURS = (0.012, 0.04, 0.09)  # face widths; they part lines from folds, and folds from cheeks
_MOUTH = np.r_[scheme.NOSE_BASE, scheme.GROUPS["lips"]]
_FEATURES = np.r_[scheme.JAW[6:-6], scheme.JAW[-1] + 1 : scheme.COUNT]  # a turn moves the rest


def shape_terms(frontal: Points) -> Vector:
    return np.r_[(frontal - scheme.template())[_FEATURES].ravel(), 1]


def mouth_terms(frontal: Points) -> Vector:
    """The mouth alone, wherever it is in the face."""
    offsets = (frontal - scheme.template())[_MOUTH]
    return np.r_[(offsets - offsets.mean(axis=0)).ravel(), 1]


def shading_terms(light: Plane, grid: Grid) -> list[Plane]:
    """The lines, folds and hollows of a log luminance, without its pores and moles."""
    weight = grid.skin + np.float32(0.01)
    both = cv2.merge([light * weight, weight])
    blurred = [cv2.divide(*cv2.split(masks.blur(both, blur * grid.cells))) for blur in _BLURS]
    lines = creases.along_creases(((light - blurred[0]) * grid.skin).clip(-0.4, 0.2), grid)
    return [lines, *((fine - broad).clip(-0.4, 0.3) for fine, broad in pairwise(blurred))]


@dataclass(frozen=True, eq=False)
class ShapeRegression:
    """Linear maps for one detector's points.

    Attributes
    ----------
    smile
        From `mouth_terms` to the log odds of a smile.
    from_smile, from_other
        From `shape_terms` to each landmark's step to rest, for a smile and for anything else.
    """

    smile: Vector
    from_smile: Vector
    from_other: Vector


@dataclass(frozen=True, eq=False)
class RestModel:
    """Each detector's shapes, and a smile's shading and nose as shares of the `usual_width`.

    Attributes
    ----------
    shading
        Planes on the grid of `SHADING_CELLS`: a gain for each of `shading_terms`, a constant,
        and what a smile of the usual width adds.
    nose
        The nose's flow in a smile of the usual width.
    usual_width
        How much the usual smile widens the mouth, in face widths.
    """

    mesh: ShapeRegression
    dlib: ShapeRegression
    shading: Plane
    nose: Plane
    usual_width: float

    def smile_shading(self, light: Plane, grid: Grid, size: float) -> Plane:
        """The change that a smile of `size` times the usual has made to this log luminance."""
        *gains, constant, usual = (grid.fine(plane) for plane in self.shading)
        own = sum(gain * term for gain, term in zip(gains, shading_terms(light, grid), strict=True))
        return (own + constant + np.float32(size) * usual) * grid.skin

    def as_arrays(self) -> dict[str, Any]:
        shapes = {
            f"{detector}_{name}": values.astype(np.float32)
            for detector in ("mesh", "dlib")
            for name, values in vars(getattr(self, detector)).items()
        }
        planes = {"shading": self.shading.astype(np.float16), "nose": self.nose.astype(np.float16)}
        return shapes | planes | {"usual_width": self.usual_width}


@cache
def rest_model() -> RestModel:
    with (files("napari_fet") / "data" / "rest_model.npz").open("rb") as file:
        stored = np.load(file)
        mesh, dlib = (
            ShapeRegression(*(stored[f"{each}_{name}"] for name in ShapeRegression.__annotations__))
            for each in ("mesh", "dlib")
        )
        shading, nose = (stored[name].astype(np.float32) for name in ("shading", "nose"))
        return RestModel(mesh, dlib, shading, nose, float(stored["usual_width"]))
