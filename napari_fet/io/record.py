"""One face's landmarks, with where each came from."""

import re
from collections import defaultdict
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
    | {"fitted": [], "rejected": False}
}
_SHAPES = {"irises": (2, 2), "placed_irises": (2, 2), "depth": (scheme.COUNT,)}
_EYES = np.array([scheme.LEFT_EYE, scheme.RIGHT_EYE])
SOURCES = DETECTED, IMPORTED, SKETCHED, BRIDGED = "detected", "imported", "sketched", "bridged"
CORRECTED, FITTED = "corrected", "fitted"
_DAMAGED = "the record of corrections is damaged. Restore the file, or remove it."


class NoLandmarksError(InputError):
    """The file is of another kind, such as a caption or a table of ages, rather than damaged."""


class Fingerprint(NamedTuple):
    """A hash of the picture in `box`, which is its top, left, rows and columns."""

    box: tuple[int, int, int, int]
    bits: bytes

    @classmethod
    def from_dict(cls, stored: Any) -> "Fingerprint":
        match stored:
            case {"box": [int(top), int(left), int(rows), int(columns)], "bits": str(bits)} if min(
                top, left, rows - 1, columns - 1
            ) >= 0 and re.fullmatch("[0-9a-f]{64}", bits):
                return cls((top, left, rows, columns), bytes.fromhex(bits))
        raise InputError(_DAMAGED)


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
        Who gave `initial`: "detected", "imported", "sketched" for the mean face laid on a box or
        on clicks, or "bridged" for a clip's frame in which the person was not seen.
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
    fitted
        The numbers of the corrected points that no hand moved, but that followed those.
    rejected
        Whether the user has ruled this face out. One that is neither this nor done is open.
    number, box
        For tables and dlib's trainer, and never stored: which face of its picture this is, and
        the top, left and side of the box that a detector found it in.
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
    fitted: frozenset[int] = field(default=frozenset(), repr=False)
    rejected: bool = False
    number: int | None = field(default=None, repr=False)
    box: tuple[float, float, float] | None = field(default=None, repr=False)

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
    def placed(self) -> NDArray[np.bool_]:
        """The corrected points that a person put where they are."""
        return self.corrected & ~np.isin(np.arange(scheme.COUNT), list(self.fitted))

    @property
    def visible(self) -> NDArray[np.bool_]:
        return ~np.isin(np.arange(scheme.COUNT), list(self.hidden))

    @property
    def status(self) -> list[str]:
        """For each point: "corrected" by hand, "fitted" to those, or else the `source`."""
        return np.select([self.placed, self.corrected], [CORRECTED, FITTED], self.source).tolist()

    @property
    def is_open(self) -> bool:
        return not (self.done or self.rejected)

    @property
    def is_finished(self) -> bool:
        """Whether it may count as the truth: it is done, or came from a landmark file."""
        return self.done or (self.source == IMPORTED and not self.rejected)

    @property
    def is_edited(self) -> bool:
        return bool(self.corrected.any() or self.is_worked_on)

    @property
    def is_worked_on(self) -> bool:
        """Whether a person edited this very face, and its points did not merely follow others."""
        has_moved = self.placed.any() or self.placed_irises is not None
        return bool(not self.is_open or self.hidden or has_moved)

    @property
    def is_trusted(self) -> bool:
        """Whether a person or a file stands behind it, and not only the detector."""
        return self.is_edited or self.source in (IMPORTED, SKETCHED)

    def with_points(self, points: ArrayLike) -> "FaceRecord":
        """With those of the `points` that differ placed by hand."""
        new = as_landmarks(points)
        moved = np.flatnonzero((new != self.points).any(axis=1)).tolist()
        return replace(self, points=new, fitted=self.fitted.difference(moved))

    def is_same_face(self, other: "FaceRecord") -> bool:
        """Whether both lie on one face of one frame, however each has been corrected."""
        if self.frame != other.frame:
            return False
        if np.array_equal(self.initial, other.initial):
            return True
        apart = np.linalg.norm(self.points - other.points, axis=1).mean()
        return bool(apart < 0.75 * max(radius(self.points), radius(other.points)))

    def includes(self, other: "FaceRecord") -> bool:
        """Whether `other` has these very points, and no mark or correction that this one lacks."""
        return (
            self.frame == other.frame
            and np.allclose(self.points, other.points, rtol=0, atol=1e-6)
            and (self.done >= other.done and self.rejected >= other.rejected)
            and (self.hidden >= other.hidden and bool((self.corrected >= other.corrected).all()))
            and (other.placed_irises is None or self == other)
        )

    def _identity(self) -> tuple[Any, ...]:
        marks = (self.source, self.hidden, self.fitted, self.done, self.rejected, self.frame)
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
            "fitted": sorted(map(int, self.fitted)),
            "done": self.done,
            "rejected": self.rejected,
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
                "source": str(source),
                "initial": initial,
                "hidden": list(hidden),
                "fitted": list(fitted),
                "done": bool(done),
                "rejected": bool(rejected),
                "frame": None | int() as frame,
                "size": None | [int(), int()] as size,
                "fingerprint": fingerprint,
                "signature": None | str() as signature,
            } if source in SOURCES and all(n in range(scheme.COUNT) for n in hidden + fitted):
                return cls(
                    points,
                    initial,
                    source,
                    frozenset(map(int, hidden)),
                    done,
                    frame,
                    size=(size[0], size[1]) if size else None,
                    fingerprint=None if fingerprint is None else Fingerprint.from_dict(fingerprint),
                    signature=signature,
                    fitted=frozenset(map(int, fitted)),
                    rejected=rejected,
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
            added = {name: value for fields in later for name, value in fields.items()}
            # Version 1 called a mean face that had been laid on the picture imported.
            if (
                version == 1
                and stored.get("source") == IMPORTED
                and _is_mean(stored.get("initial"))
            ):
                added["source"] = SKETCHED
            return {**stored} | added
    raise InputError(_DAMAGED)


def _is_mean(initial: Any) -> bool:
    points, template = as_landmarks(initial), np.c_[scheme.template(), np.ones(scheme.COUNT)]
    return np.allclose(template @ np.linalg.lstsq(template, points)[0], points, rtol=0, atol=1e-6)


def radius(points: Points) -> float:
    """The root-mean-square distance of the points from their centre."""
    return float(np.sqrt(points.var(axis=0).sum()))


def largest_first(records: Iterable[FaceRecord]) -> list[FaceRecord]:
    """In frame order, then by size before correction, so that correcting renumbers no face."""
    return sorted(records, key=lambda record: (record.frame or 0, -radius(record.initial)))


def by_frame(records: Iterable[FaceRecord]) -> dict[int, list[FaceRecord]]:
    """The records of each frame, in the frames' order."""
    frames = defaultdict(list)
    for record in records:
        frames[record.frame or 0].append(record)
    return dict(sorted(frames.items()))
