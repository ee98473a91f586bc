"""A picture with its 68 landmarks."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from napari_fet import scheme
from napari_fet.errors import InputError
from napari_fet.pixels import Image, as_image, white_level
from napari_fet.scheme import Points

_SMALLEST_SPREAD = 1.0  # pixels, as a standard deviation
_THINNEST = 0.02  # spread across the points' long axis, as a share of that along it


def as_landmarks(landmarks: ArrayLike) -> Points:
    """A read-only float copy of 68 points, refusing any that cannot be a face."""
    try:
        points = np.array(landmarks, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("landmarks must be 68 (row, column) pairs of numbers.") from error
    if points.shape != (scheme.COUNT, 2):
        raise InputError(f"landmarks must have shape (68, 2), not {points.shape}.")
    if not (usable := np.abs(points) < 1e9).all():
        number = np.flatnonzero(~usable.all(axis=1))[0]
        raise InputError(f"landmark {number} is NaN or no position in a picture. Place it again.")
    # As complex numbers, the mean square's size is the difference of the two axes' variances.
    numbers = points @ np.array([1, 1j])
    numbers -= numbers.sum() / scheme.COUNT
    total, difference = np.vdot(numbers, numbers).real, abs(numbers @ numbers)
    across, along = (
        math.sqrt(abs(total + sign * difference) / 2 / scheme.COUNT) for sign in (-1, 1)
    )
    if across < _THINNEST * along or along == 0:
        raise InputError("the landmarks all lie on one line. Place them on the face.")
    if along < _SMALLEST_SPREAD:
        raise InputError("the landmarks span only a few pixels. Give them in pixels, not 0 to 1.")
    points.flags.writeable = False
    return points


def as_numbers(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Points:
    try:
        numbers = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers of shape {shape}.") from error
    if numbers.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {numbers.shape}.")
    if not (np.abs(numbers) < 1e9).all():
        raise InputError(f"{name} must be finite, in pixels. Give None if it is not known.")
    numbers.flags.writeable = False
    return numbers


@dataclass(frozen=True, eq=False)
class Face:
    """A picture and the landmarks of one face in it.

    Parameters
    ----------
    image
        Grey or RGB, with or without alpha, of any depth. It is never changed, and not copied.
    landmarks
        (68, 2) positions as (row, column), counted from 0.
    path
        The file that the picture came from. Saving a result never replaces it.
    profile
        The picture's ICC colour profile, which a saved result keeps.
    notes
        What the user should know of where the landmarks came from.
    is_part
        The picture is meant to hold only a part of the face, such as the mouth.
    irises
        (2, 2) centres of the picture's left and right iris, if they are known.
    depth
        (68,) how far each landmark stands towards the camera, in pixels, if it is known.
    """

    image: Image = field(repr=False)
    landmarks: Points = field(repr=False)
    path: Path | None = None
    profile: bytes | None = field(default=None, repr=False)
    notes: tuple[str, ...] = ()
    is_part: bool = field(default=False, repr=False)
    irises: Points | None = field(default=None, repr=False)
    depth: Points | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        image, points = as_image(self.image), as_landmarks(self.landmarks)
        size = np.array(image.shape[:2])
        overshoot = np.maximum(-points, points - size).max(axis=1)
        is_far = overshoot.max() > size.max() or np.count_nonzero(overshoot <= 0) < scheme.COUNT / 4
        if is_far and not self.is_part:
            raise InputError(
                f"the landmarks lie far outside the {size[1]} x {size[0]} picture. "
                "Check that they belong to it, as (row, column)."
            )
        object.__setattr__(self, "image", image)
        object.__setattr__(self, "landmarks", points)
        for name, shape in (("irises", (2, 2)), ("depth", (scheme.COUNT,))):
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, as_numbers(name, values, shape))

    @cached_property
    def white(self) -> float:
        """The value of white in the picture."""
        return white_level(self.image)

    def with_landmarks(self, landmarks: Points) -> "Face":
        """The same picture with other points. Its irises and depth stay as they are."""
        return replace(self, landmarks=landmarks)
