"""Procrustes alignment and mean shapes (Wei et al., section 3)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import InputError
from napari_fet.scheme import Points

Selection = slice | NDArray[np.intp]
EVERY = slice(None)
Arrays = ParamSpec("Arrays")
Result = TypeVar("Result")


def as_complex(points: Points) -> NDArray[np.complex128]:
    """Points as row + i * column, so that a product rotates and scales them."""
    return np.ascontiguousarray(points, dtype=np.float64).view(np.complex128)[..., 0]


def as_points(numbers: NDArray[Any]) -> Points:
    return np.ascontiguousarray(numbers, dtype=np.complex128)[..., None].view(np.float64)


@dataclass(frozen=True)
class Similarity:
    """A rotation and scaling (`gain`), then a shift. Call it on points."""

    gain: complex = 1
    shift: complex = 0

    def __call__(self, points: Points) -> Points:
        return as_points(as_complex(points) * self.gain + self.shift)

    @property
    def scale(self) -> float:
        return abs(self.gain)

    @property
    def degrees(self) -> float:
        return float(np.angle(self.gain, deg=True))

    @property
    def inverse(self) -> "Similarity":
        return Similarity(1 / self.gain, -self.shift / self.gain)

    def then(self, other: "Similarity") -> "Similarity":
        return Similarity(other.gain * self.gain, other.gain * self.shift + other.shift)

    def vectors(self, vectors: Points) -> Points:
        """Rotate and scale displacements, which a shift does not change."""
        return as_points(as_complex(vectors) * self.gain)


def fit_similarity(points: Points, onto: Points, using: Selection = EVERY) -> Similarity:
    """The least-squares similarity from `points` to `onto`, judged on the points `using`."""
    start, end = as_complex(points)[using], as_complex(onto)[using]
    start_centre, end_centre = start.sum() / len(start), end.sum() / len(end)
    start = start - start_centre
    spread, agreement = np.vdot(start, start).real, np.vdot(start, end)
    if spread < 1e-12 or abs(agreement) < 1e-6 * spread:
        raise InputError("the landmarks do not have the shape of a face. Place them again.")
    gain = complex(agreement / spread)
    return Similarity(gain, complex(end_centre - gain * start_centre))


def remembered(function: Callable[Arrays, Result]) -> Callable[Arrays, Result]:
    """Keep a function's last few results by its arrays' values; they must then not be changed.

    Most shapes stay the same from one frame of an animation, or of a drag, to the next.
    """

    @lru_cache(maxsize=8)
    def by_value(*keys: tuple[bytes, tuple[int, ...]] | None) -> Result:
        call: Any = function
        return call(*(key and np.frombuffer(key[0]).reshape(key[1]) for key in keys))

    def key_of(array: Any) -> tuple[bytes, tuple[int, ...]] | None:
        return None if array is None else (np.asarray(array, np.float64).tobytes(), np.shape(array))

    remembering: Any = wraps(function)(lambda *arrays: by_value(*map(key_of, arrays)))
    return remembering


@remembered
def head_frame(landmarks: Points) -> Similarity:
    """Where the head is, whatever its expression: the template's place in the picture."""
    return fit_similarity(scheme.template(), landmarks, scheme.RIGID)


@remembered
def face_width(landmarks: Points) -> float:
    """The width in pixels that this face has when upright and seen from the front."""
    template = scheme.template()
    width = template[scheme.RIGHT_TEMPLE, 1] - template[scheme.LEFT_TEMPLE, 1]
    return fit_similarity(template, landmarks).scale * float(width)


def mean_shape(shapes: Sequence[Points], using: Selection = EVERY) -> Points:
    """The generalized Procrustes mean, at the place, size and angle of the first shape."""
    mean = shapes[0]
    for _ in range(3):
        mean = np.mean([fit_similarity(shape, mean, using)(shape) for shape in shapes], axis=0)
        mean = fit_similarity(mean, shapes[0], using)(mean)
    return mean


def mirrored(landmarks: Points, width: float = 1) -> Points:
    """The landmarks of the picture flipped left to right; `width` is its number of columns."""
    return landmarks[..., scheme.MIRRORED, :] * [1, -1] + [0, width - 1]
