"""A detector with a lesson on top: where one team's corrections put the points instead."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import InputError, ModelError
from napari_fet.face import as_numbers
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.io.archives import ArchiveFormat
from napari_fet.io.files import StrPath
from napari_fet.pixels import Image
from napari_fet.scheme import Points

if TYPE_CHECKING:
    from napari_fet.landmarks.detectors.protocol import Detector, Fit, Nudges

FORMAT = ArchiveFormat("lesson", ".lesson", 1, max_megabytes=2, remedy="Train it again.")
_SIZE = 2 * scheme.COUNT
_SHAPES = {"offsets": (_SIZE,), "slopes": (_SIZE, _SIZE), "limits": (2, _SIZE)}


@dataclass(frozen=True, eq=False)
class Lesson:
    """Shifts of the 136 coordinates, in the template's frame, that are linear in the face's shape.

    They stay within the `limits` of the corrections that taught them.
    """

    detector: str
    offsets: NDArray[np.float64]
    slopes: NDArray[np.float64]
    limits: NDArray[np.float64]

    def __call__(self, points: Points) -> Points:
        frame = fit_similarity(scheme.template(), points)
        shifts = self.offsets + self.slopes @ frame.inverse(points).ravel()
        return points + frame.vectors(shifts.clip(*self.limits).reshape(-1, 2))

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        FORMAT.write(path, vars(self), overwrite)


def is_lesson(path: StrPath) -> bool:
    return Path(path).suffix.lower() == FORMAT.suffix


def read_lesson(path: StrPath) -> Lesson:
    if not Path(path).is_file():
        raise ModelError(f"{path}: there is no such landmark model. Check the path.")
    return _read(Path(path).resolve(), Path(path).stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _read(path: Path, _modified: int) -> Lesson:
    try:
        content = FORMAT.read(path)
    except InputError as error:
        raise ModelError(str(error)) from error
    try:
        arrays = [as_numbers(name, content[name], shape) for name, shape in _SHAPES.items()]
        return Lesson({"mesh": "mesh", "dlib": "dlib"}[content["detector"]], *arrays)
    except (InputError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: this lesson is damaged. Train it again.") from error


class TaughtDetector:
    """A `Detector` that corrects another's points."""

    def __init__(self, pupil: "Detector", lesson: Lesson) -> None:
        self._pupil, self._lesson = pupil, lesson
        self.name, self.look_nudge, self.notes = pupil.name, pupil.look_nudge, pupil.notes

    def find(self, image: Image, smallest: int) -> list["Fit"]:
        return list(map(self._taught, self._pupil.find(image, smallest)))

    def in_box(self, image: Image, box: Similarity) -> "Fit":
        return self._taught(self._pupil.in_box(image, box))

    def follow(
        self, image: Image, expected: Points, *nudges: Any, **named: "Nudges"
    ) -> list["Fit"]:
        return list(map(self._taught, self._pupil.follow(image, expected, *nudges, **named)))

    def confirms(self, image: Image, fit: "Fit") -> bool:
        return self._pupil.confirms(image, fit)

    def _taught(self, fit: "Fit") -> "Fit":
        return fit._replace(landmarks=self._lesson(fit.landmarks))
