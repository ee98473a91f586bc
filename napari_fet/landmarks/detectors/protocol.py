"""What tracking, suspects and placing ask of a detector."""

from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.geometry.alignment import Similarity, face_width
from napari_fet.pixels import Image
from napari_fet.scheme import Points

SMALLEST_FACE = 40
"""Pixels across. A smaller face is looked for only on request."""

Nudges = NDArray[np.float64]
"""(n, 3) shifts down and across, and growths, of a detector's box, as shares of its side."""

NO_NUDGE: Nudges = np.zeros((1, 3))
_SMALL_NUDGES: Nudges = np.array([[0, 0, 0], [1, -0.7, 0.7], [-1, 0.7, -0.7]]) * 0.025


class Fit(NamedTuple):
    """A detector's points on one face. The first three fields are as in `Face`."""

    landmarks: Points
    irises: Points | None = None
    depth: NDArray[np.float64] | None = None
    certainty: float | None = None
    """The log odds that this is a face, if the detector says."""


class Detector(Protocol):
    """Finds faces and places their points. Any thread may call it."""

    @property
    def name(self) -> str:
        """`mesh` or `dlib`."""

    @property
    def look_nudge(self) -> float:
        """How far, in box sides, to nudge it for a second opinion."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should know of the choice of this detector."""

    def find(self, image: Image, smallest: int) -> list[Fit]:
        """The faces from `smallest` pixels wide. With 0, the largest and those half as wide."""

    def in_box(self, image: Image, box: Similarity) -> Fit:
        """Rough points in `box`, which maps the template's unit square into the picture."""

    def follow(self, image: Image, expected: Points, nudges: Nudges = NO_NUDGE) -> list[Fit]:
        """The points of the face that lies about where `expected` does; one fit a nudge."""

    def confirms(self, image: Image, fit: Fit) -> bool:
        """Whether there is a face at `fit`, since points can be placed on anything."""


def faces_in(detector: Detector, image: Image, smallest: int) -> list[Fit]:
    """What the detector finds, largest first."""
    fits = []
    for fit in detector.find(image, smallest):
        with suppress(InputError):  # too little of it is in the picture
            Face(image, fit.landmarks)
            fits.append(fit)
    return sorted(fits, key=lambda fit: -face_width(fit.landmarks))


def refined(detector: Detector, image: Image, rough: Points) -> Fit:
    """The mean of three fits round `rough`, which is steadier than any one."""
    fields = zip(*detector.follow(image, rough, _SMALL_NUDGES), strict=True)
    return Fit._make(None if each[0] is None else np.mean(each, axis=0) for each in fields)
