"""Random heads from the ICT face model, which stands in for BU-3DFE (Wang et al., section 3.1)."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator

from napari_fet import scheme
from napari_fet.errors import InputError
from napari_fet.frontal import atlas
from napari_fet.frontal.archive import read_arrays
from napari_fet.frontal.training.rendering import Solid, project, render
from napari_fet.geometry import masks
from napari_fet.geometry.warp import Triangles
from napari_fet.io.files import StrPath
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points

PANS, TILTS = (-45, -30, -15, 0, 15, 30, 45), (-30, -15, 0, 15, 30)
VIEWS = tuple(product(PANS, TILTS))

# The usual action units of each emotion, as weights of the model's shapes.
EXPRESSIONS: dict[str, dict[str, float]] = {
    "angry": {"browDown": 1, "eyeWide": 0.3, "eyeSquint": 0.7, "mouthPress": 0.8},
    "disgust": {"noseSneer": 0.9, "mouthFrown": 0.5, "mouthLowerDown": 0.4, "mouthUpperUp": 0.5},
    "fear": {
        "browInnerUp": 0.9, "browOuterUp": 0.4, "browDown": 0.4, "eyeWide": 0.8,
        "mouthStretch": 0.8, "jawOpen": 0.2,
    },
    "happy": {"cheekSquint": 0.6, "mouthSmile": 0.9, "jawOpen": 0.1},
    "neutral": {},
    "sadness": {"browInnerUp": 0.9, "browDown": 0.5, "mouthFrown": 0.9, "mouthShrugLower": 0.4},
    "surprise": {"browInnerUp": 0.9, "browOuterUp": 0.9, "eyeWide": 0.7, "jawOpen": 0.55},
}  # fmt: skip

_KEYS = ("neutral", "triangles", "identity", "expression", "expression_names", "landmarks")
# ICT's left and right are the sitter's.
_JAW_SIDES = {"jaw_right": scheme.JAW[: scheme.CHIN], "jaw_left": scheme.JAW[scheme.CHIN + 1 :]}
_LIDS_BY_EYE = np.hstack([scheme.UPPER_LIDS.reshape(2, -1), scheme.LOWER_LIDS.reshape(2, -1)])
_GRID = 17
_ACROSS, _UP = (axis.ravel() for axis in np.meshgrid(*2 * [np.linspace(-1, 1, _GRID)]))


@dataclass(frozen=True, eq=False)
class Head:
    """One person with one expression, ready to be seen from any side."""

    solid: Solid
    triangles: Triangles
    colours: Plane
    landmarks: Solid

    def projected(self, pan: float, tilt: float) -> Points:
        return project(self.landmarks, pan, tilt)[:, :2]

    def picture(self, pan: float, tilt: float, random: np.random.Generator) -> Image:
        """A render under a lamp at a random place near the camera."""
        light = np.array([-0.3, 0, 1]) + random.normal(0, [0.2, 0.3, 0])
        return render(project(self.solid, pan, tilt), self.triangles, self.colours, light)


class HeadModel:
    """The ICT face model, from a .npz file; docs/reference.md lists its arrays."""

    def __init__(self, path: StrPath) -> None:
        arrays = read_arrays(path, "an ICT face model", max_megabytes=200)
        try:
            neutral, triangles, identity, expression, names, landmarks = map(arrays.pop, _KEYS)
            self._neutral = neutral.reshape(-1, 3).astype(float)
            count = np.arange(len(neutral))
            self._triangles = count[triangles].reshape(-1, 3).astype(np.int32)
            self._landmarks = count[landmarks].reshape(scheme.COUNT)
            self._identity = identity.reshape(-1, neutral.size).astype(np.float32)
            self._expression = expression.reshape(len(names), neutral.size).astype(np.float32)
            self._names = np.array([str(name).split("_")[0] for name in names])
            self._jaw_line = self._landmarks.copy()
            for key, side in _JAW_SIDES.items():
                self._jaw_line[side] = count[arrays.get(key, landmarks[side])]
        except (KeyError, ValueError, IndexError, TypeError) as error:
            raise InputError(
                f"{path}: this is not an ICT face model. It needs the arrays {', '.join(_KEYS)}, "
                "of sizes that agree."
            ) from error

    def identity(self, random: np.random.Generator) -> Solid:
        weights = random.standard_normal(len(self._identity), np.float32)
        return self._neutral + (weights @ self._identity).reshape(-1, 3)

    def expression(self, name: str, random: np.random.Generator) -> NDArray[np.float32]:
        """The shapes' weights for one of `EXPRESSIONS`, at a random strength and a bit uneven."""
        weights = np.zeros(len(self._names), np.float32)
        strength = random.uniform(0.55, 1.05)
        for shape, weight in EXPRESSIONS[name].items():
            weights[self._names == shape] = weight * strength * random.uniform(0.75, 1.15)
        return weights * random.uniform(0.9, 1.1, len(weights)).astype(np.float32)

    def grimace(self, random: np.random.Generator) -> NDArray[np.float32]:
        """Weights for a few shapes at random, such as a wink or a smirk."""
        chosen = random.random(len(self._names)) < 0.07
        chosen &= self._names != "mouthClose"  # which only undoes an open jaw
        return (chosen * random.uniform(0.2, 0.9, len(chosen))).astype(np.float32)

    def head(
        self, identity: Solid, expression: NDArray[np.float32], skin: Plane, jaw_line: bool = False
    ) -> Head:
        """A head that wears the atlas texture `skin`.

        With `jaw_line`, its jaw landmarks follow the bone instead of the frontal outline.
        """
        solid = identity + (expression.clip(0, 1) @ self._expression).reshape(-1, 3)
        solids, colours, triangles = [solid], [self._colours(skin)], [self._triangles]
        for patch, colour in _eyes_and_teeth(identity[self._landmarks], solid[self._landmarks]):
            triangles.append(_grid_triangles() + sum(map(len, solids)))
            solids.append(patch)
            colours.append(colour)
        landmarks = solid[self._jaw_line if jaw_line else self._landmarks]
        return Head(np.vstack(solids), np.vstack(triangles), np.vstack(colours), landmarks)

    def _colours(self, skin: Plane) -> Plane:
        """Each vertex's colour. The scalp, the sides and the neck are plain."""
        colours = cv2.remap(
            skin, self._cells[None, :, ::-1].astype(np.float32), None, cv2.INTER_LINEAR
        )[0]
        from_centre = (atlas.TO_CELLS.inverse(self._cells) - 0.5) / [0.56, 0.46]
        reach = np.linalg.norm(from_centre, ord=3, axis=1, keepdims=True)
        plain = np.median(colours[reach[:, 0] < 0.8], axis=0)
        return colours + masks.smoothstep(reach, 0.85, 1) * (plain - colours)

    @cached_property
    def _cells(self) -> Points:
        """Each vertex's place in the atlas."""
        flat = self._neutral[:, [1, 0]]
        marks = np.delete(np.arange(scheme.COUNT), scheme.INNER_LIPS)  # the inner lips coincide
        return RBFInterpolator(flat[self._landmarks[marks]], atlas.vertices()[marks])(flat)


def _eyes_and_teeth(at_rest: Solid, moved: Solid) -> list[tuple[Solid, Plane]]:
    """Curved patches behind the model's openings, which are empty."""

    def patch(
        near: Solid,
        up: float,
        back: float,
        width: float,
        height: float,
        bend: float,
        droop: float = 0,
    ) -> Solid:
        return (
            near
            + np.c_[width * _ACROSS, up + height * _UP, -back - bend * _ACROSS**2 - droop * _UP**2]
        )

    def plain(*colour: float) -> Plane:
        return np.tile(np.array(colour, np.float32), (_GRID**2, 1))

    radius = np.hypot(1.6 * _ACROSS, 1.0 * _UP)[:, None]
    eye = np.where(radius < 0.6, radius * [0.5, 0.4, 0.3], [0.75, 0.7, 0.68])
    eyes = [
        (patch(at_rest[lids].mean(axis=0), 0.05, 0.15, 1.6, 1.0, 1.0, 0.5), eye)
        for lids in _LIDS_BY_EYE
    ]
    bite, jaw_drop = at_rest[scheme.UPPER_LIP_INSIDE], (moved - at_rest)[scheme.CHIN]
    return [
        *eyes,
        (patch(bite, 0.3, 0.8, 2.6, 0.55, 1.9), plain(0.8, 0.76, 0.68)),
        (patch(bite + 0.8 * jaw_drop, -0.7, 1.1, 2.4, 0.45, 1.8), plain(0.65, 0.6, 0.53)),
        (patch(bite, -1.0, 2.8, 3.4, 2.4, 1.6, 1.0), plain(0.2, 0.07, 0.07)),
    ]


def _grid_triangles() -> Triangles:
    corner = np.arange(_GRID**2, dtype=np.int32).reshape(_GRID, _GRID)[:-1, :-1].reshape(-1, 1)
    halves = np.array([[0, 1, _GRID], [1, _GRID + 1, _GRID]], np.int32)
    return np.vstack([corner + half for half in halves])
