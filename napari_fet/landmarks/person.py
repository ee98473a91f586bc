"""The one way to tell whether two faces are one person, in a source's pictures or in a clip.

This is no face recognition: it expects pictures from one sitting.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import NoFaceError
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.landmarks.appearance import Appearance, Region
from napari_fet.pixels import Plane

SHIPPED = Path(__file__).parent.parent / "data" / "person_metric.npz"

_LEAST_SEEN = 0.5  # of the upper face, in both pictures
_HAIR_WEIGHT = 0.5  # against the face's 1, as hair moves and backgrounds change
_PLACE_WEIGHT = 0.15  # the most likeness that staying in place is worth; people do change seats


@dataclass(frozen=True)
class Comparison:
    """How alike two faces are, and how alike one person's would be."""

    likeness: float
    """1 for the same picture, and about 0 for strangers."""
    limit: float
    """One person is hardly ever less alike, under such a change of light and turn.

    It is 0 or less where that cannot be told.
    """

    @property
    def can_tell(self) -> bool:
        return self.limit > 0

    @property
    def are_two_people(self) -> bool:
        return self.can_tell and self.likeness < self.limit


@dataclass(frozen=True, eq=False)
class RegionMetric:
    """A likeness for one region, from what sets it apart from the `mean` of all people."""

    mean: Plane
    variations: Plane
    """A row for each of the main ways in which one person's values vary. These are damped."""

    def likeness(self, first: Region, second: Region) -> float:
        own = (np.array([first.values, second.values]) - self.mean) * _seen(first, second)[:, None]
        own = own.reshape(2, -1)
        one, other = own - (own @ self.variations.T) @ self.variations
        return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))


@dataclass(frozen=True, eq=False)
class PersonMetric:
    """What scripts/make_person_metric.py learns."""

    edges: RegionMetric
    hair: RegionMetric
    limit_weights: NDArray[np.float64]
    """The limit for no change, then its slope with each of `changes`."""
    highest_limit: float
    """Just above most strangers. The rest is room for grimaces, which training never saw."""

    def likeness(self, first: Appearance, second: Appearance) -> float:
        of_face = self.edges.likeness(first.edges, second.edges)
        of_hair = self.hair.likeness(first.hair, second.hair)
        weight = _HAIR_WEIGHT * float(_seen(first.hair, second.hair).mean())
        return (of_face + weight * of_hair) / (1 + weight)

    def compare(self, first: Appearance, second: Appearance) -> Comparison:
        limit = 0.0
        if _seen(first.edges, second.edges).mean() >= _LEAST_SEEN:
            limit = float(self.limit_weights @ [1, *changes(first, second)])
        return Comparison(self.likeness(first, second), min(limit, self.highest_limit))


def changes(first: Appearance, second: Appearance) -> tuple[float, float]:
    """How much the head's turn and the fall of the light differ."""
    light = (first.light.values - second.light.values)[_seen(first.light, second.light)]
    return float(np.linalg.norm(first.turn - second.turn)), float(light.std())


def _seen(first: Region, second: Region) -> NDArray[np.bool_]:
    return first.is_seen & second.is_seen


@cache
def shipped_metric() -> PersonMetric:
    with np.load(SHIPPED) as stored:
        edges, hair = (
            RegionMetric(stored[f"{name}_mean"], stored[f"{name}_variations"].astype(np.float32))
            for name in ("edges", "hair")
        )
        return PersonMetric(edges, hair, stored["limit_weights"], float(stored["highest_limit"]))


def compare_faces(first: Face, second: Face) -> Comparison:
    """The likeness of two faces, whatever their expressions, sizes, tilts and exposures."""
    return shipped_metric().compare(Appearance.of(first), Appearance.of(second))


def are_two_people(first: Face, second: Face) -> bool:
    """Whether these faces are too unlike to be one person's. False where that cannot be told."""
    return compare_faces(first, second).are_two_people


def matching_face(person: Face, candidates: Sequence[Face]) -> int:
    """The index, from 0, of the face of another picture that is most likely `person`.

    Likeness decides, and place and size in the picture settle a close call. One is always
    chosen; `are_two_people` says whether even that one is somebody else.
    """
    if not candidates:
        raise NoFaceError("there is no face to choose from. Give at least one.")
    metric, wanted = shipped_metric(), Appearance.of(person)
    scores = [
        metric.likeness(wanted, Appearance.of(face))
        + _PLACE_WEIGHT * _stayed_in_place(person, face)
        for face in candidates
    ]
    return int(np.argmax(scores))


def _stayed_in_place(before: Face, after: Face) -> float:
    """1 for the same place and size in the picture, falling to 0 a few face widths away."""
    places, widths = [], []
    for face in (before, after):
        size = np.array(face.image.shape[:2])
        places.append((face.landmarks[scheme.RIGID].mean(axis=0) - size / 2) / size.max())
        widths.append(face_width(face.landmarks) / size.max())
    moved = np.linalg.norm(places[0] - places[1]) / max(widths)
    return float(np.exp(-moved) * min(widths) / max(widths))
