"""One face's landmarks, with where each came from."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_fet import scheme
from napari_fet.errors import InputError
from napari_fet.face import Face, as_landmarks, as_numbers
from napari_fet.pixels import Image
from napari_fet.scheme import Points

VERSION = 2
# For each version, the fields that it added, with what they are in a record from before it.
_ADDED: dict[int, dict[str, Any]] = {
    2: dict.fromkeys(["fingerprint", "signature", "irises", "placed_irises", "depth"])
}
_SHAPES = {"irises": (2, 2), "placed_irises": (2, 2), "depth": (scheme.COUNT,)}
_EYES = np.array([scheme.LEFT_EYE, scheme.RIGHT_EYE])
DETECTED, IMPORTED, CORRECTED = "detected", "imported", "corrected"
_DAMAGED = "the record of corrections is damaged. Restore the file, or remove it."


class NoLandmarksError(InputError):
    """The file is of another kind, such as a caption or a table of ages, rather than damaged."""


class Fingerprint(NamedTuple):
    """A hash of the picture in `box`, which is its top, left, rows and columns."""

    box: tuple[int, int, int, int]
    bits: bytes


@dataclass(frozen=True, eq=False)
class FaceRecord:
    """The 68 points of one face. Make one with `FaceRecord.of`.

    Parameters
    ----------
    points
        (68, 2) positions as (row, column), counted from 0.
    initial
        Where the detector or a file put them. A point that is elsewhere now is corrected.
    source
        Who gave `initial`: "detected" or "imported".
    hidden
        The numbers of the points that the user marked as not visible in the picture.
    done
        Whether the user has finished with this face.
    frame
        The video frame, counted from 0.
    picture
        The picture or video, where a landmark file names it.
    size
        The (rows, columns) of that picture, where they are known.
    fingerprint
        What that picture showed round the face when the record was saved.
    signature
        A hash of the picture's or video's file, by which it is known under another name.
    irises, depth
        As in `Face`, from the face mesh. Only the mesh's own points, corrected or not, have depth.
    placed_irises
        Where a person put the irises instead.
    """

    points: Points = field(repr=False)
    initial: Points = field(repr=False)
    source: str = IMPORTED
    hidden: frozenset[int] = frozenset()
    done: bool = False
    frame: int | None = None
    picture: Path | None = None
    size: tuple[int, int] | None = None
    fingerprint: Fingerprint | None = field(default=None, repr=False)
    signature: str | None = field(default=None, repr=False)
    irises: Points | None = field(default=None, repr=False)
    depth: Points | None = field(default=None, repr=False)
    placed_irises: Points | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        points = as_landmarks(self.points)
        initial = points if self.initial is self.points else as_landmarks(self.initial)
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "initial", initial)
        for name, shape in _SHAPES.items():
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, as_numbers(name, values, shape))

    @classmethod
    def of(cls, points: Any, source: str = IMPORTED, **details: Any) -> "FaceRecord":
        """A face with nothing corrected yet."""
        return cls(points, points, source, **details)

    def face(self, image: Image, **details: Any) -> Face:
        """The face that these points, irises and depth make in a picture."""
        return Face(image, self.points, irises=self._irises_now(), depth=self.depth, **details)

    def _irises_now(self) -> Points | None:
        """An iris stays where it was seen, unless its eye has been moved away from it."""
        if self.placed_irises is not None or self.irises is None:
            return self.placed_irises
        eyes = self.points[_EYES]
        half_widths = np.linalg.norm(eyes[:, 0] - eyes[:, 3], axis=1) / 2
        is_left_behind = np.linalg.norm(self.irises - eyes.mean(axis=1), axis=1) > half_widths
        return self.irises + is_left_behind[:, None] * (eyes - self.initial[_EYES]).mean(axis=1)

    @property
    def corrected(self) -> NDArray[np.bool_]:
        return np.asarray((self.points != self.initial).any(axis=1))

    @property
    def visible(self) -> NDArray[np.bool_]:
        return ~np.isin(np.arange(scheme.COUNT), list(self.hidden))

    @property
    def status(self) -> list[str]:
        """For each point: "detected", "imported" or "corrected"."""
        return [CORRECTED if moved else self.source for moved in self.corrected]

    @property
    def is_edited(self) -> bool:
        has_moved = self.corrected.any() or self.placed_irises is not None
        return bool(self.done or self.hidden or has_moved)

    @property
    def is_trusted(self) -> bool:
        """Whether a person or a file stands behind it, and not only the detector."""
        return self.is_edited or self.source == IMPORTED

    def with_points(self, points: ArrayLike) -> "FaceRecord":
        return replace(self, points=np.asarray(points))

    def is_same_face(self, other: "FaceRecord") -> bool:
        """Whether both lie on one face of one frame, however each has been corrected."""
        if self.frame != other.frame:
            return False
        if np.array_equal(self.initial, other.initial):
            return True
        apart = np.linalg.norm(self.points - other.points, axis=1).mean()
        return bool(apart < 0.75 * max(radius(self.points), radius(other.points)))

    def _identity(self) -> tuple[Any, ...]:
        marks = (self.source, self.hidden, self.done, self.frame)
        irises = None if self.placed_irises is None else self.placed_irises.tobytes()
        return (self.points.tobytes(), self.initial.tobytes(), irises, *marks)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FaceRecord) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def to_dict(self) -> dict[str, Any]:
        """Everything but `picture`, in types that JSON holds exactly."""
        return {
            "version": VERSION,
            "points": self.points.tolist(),
            "source": self.source,
            "initial": self.initial.tolist(),
            "corrected": np.flatnonzero(self.corrected).tolist(),  # for other programs to read
            "hidden": sorted(map(int, self.hidden)),
            "done": self.done,
            "frame": None if self.frame is None else int(self.frame),
            "size": self.size and list(map(int, self.size)),
            "fingerprint": self.fingerprint
            and {"box": list(self.fingerprint.box), "bits": self.fingerprint.bits.hex()},
            "signature": self.signature,
        } | {name: _listed(getattr(self, name)) for name in _SHAPES}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "FaceRecord":
        """The reverse of `to_dict`, refusing anything that it could not have written."""
        match stored := _upgraded(stored):
            case {
                "points": points,
                "source": "detected" | "imported" as source,
                "initial": initial,
                "hidden": list(hidden),
                "done": bool(done),
                "frame": None | int() as frame,
                "size": None | [int(), int()] as size,
                "fingerprint": fingerprint,
                "signature": None | str() as signature,
            } if all(number in range(scheme.COUNT) for number in hidden):
                return cls(
                    points,
                    initial,
                    source,
                    frozenset(map(int, hidden)),
                    done,
                    frame,
                    size=(size[0], size[1]) if size else None,
                    fingerprint=_fingerprint(fingerprint),
                    signature=signature,
                    **{name: stored.get(name) for name in _SHAPES},
                )
        raise InputError(_DAMAGED)


def _listed(values: Points | None) -> list[Any] | None:
    return None if values is None else values.tolist()


def _upgraded(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored record of any version, with the fields of today's."""
    match stored:
        case {"version": int(version)} if version > VERSION:
            raise InputError("a newer napari-fet saved these landmarks. Update napari-fet.")
        case {"version": int(version)}:
            later = (fields for since, fields in _ADDED.items() if since > version)
            return {**stored} | {name: value for fields in later for name, value in fields.items()}
    raise InputError(_DAMAGED)


def _fingerprint(stored: Any) -> Fingerprint | None:
    match stored:
        case None:
            return None
        case {"box": [int(top), int(left), int(rows), int(columns)], "bits": str(bits)}:
            if min(top, left, rows - 1, columns - 1) >= 0 and re.fullmatch("[0-9a-f]{64}", bits):
                return Fingerprint((top, left, rows, columns), bytes.fromhex(bits))
    raise InputError(_DAMAGED)


def radius(points: Points) -> float:
    """The root-mean-square distance of the points from their centre."""
    return float(np.sqrt(points.var(axis=0).sum()))


def largest_first(records: Iterable[FaceRecord]) -> list[FaceRecord]:
    """In frame order, then by size before correction, so that correcting renumbers no face."""
    return sorted(records, key=lambda record: (record.frame or 0, -radius(record.initial)))
