"""Finding each picture's true landmarks."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import InputError
from napari_fet.evaluation.labels import Labelled
from napari_fet.io.formats.pairs import TEM_COUNT, TEM_TWINS
from napari_fet.io.landmarks import absolute, parse_file, read_template
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks import sidecars
from napari_fet.scheme import Points

_OUTER_EYE_CORNERS = [scheme.LEFT_EYE_OUTER, scheme.RIGHT_EYE_OUTER]


@dataclass(frozen=True, eq=False)
class Reference:
    """The true positions `points` of the landmarks `numbers`. A template has no `record`."""

    path: Path
    numbers: NDArray[np.intp]
    points: Points
    eye_distance: float
    record: FaceRecord | None = None

    def __post_init__(self) -> None:
        if self.eye_distance < 1:
            raise InputError(f"{self.path}: the outer eye corners coincide. Place them again.")


class References:
    """Looks in `place`, a folder or a file; or without one, wherever a picture's landmarks are."""

    def __init__(self, place: str, source: Path) -> None:
        self._place = Path(place) if place else None
        self.root = source if source.is_dir() else source.parent
        self._listed: dict[Path | None, list[FaceRecord]] = defaultdict(list)
        if self._place and not self._place.is_dir():
            for record in parse_file(self._place):
                self._listed[record.picture].append(record)
            if None in self._listed:
                raise InputError(
                    f"{place}: this file does not say which pictures its faces are in. "
                    "Name it after its picture, and give its folder as the reference."
                )

    def of(self, picture: Labelled) -> list[Reference]:
        path = absolute(picture.path)
        if self._place and self._place.is_dir():
            within = picture.path.is_relative_to(self.root)
            mirrored = picture.path.relative_to(self.root) if within else path.name
            return _named_after(self._place / mirrored) or _named_after(self._place / path.name)
        if self._place:
            return _of_records(self._place, self._listed.get(path, []))
        if picture.reference:
            if picture.reference.suffix.lower() == ".tem":
                return [_of_template(picture.reference)]
            return _of_records(
                picture.reference, sidecars.faces_of(path, parse_file(picture.reference))
            )
        if found := _template_of(path):
            return found
        stored = sidecars.stored_landmarks(path)
        # Corrections of an imported truth replace it; those of detections are only a last resort.
        if stored and all(record.source == DETECTED for record in stored.records):
            stored = sidecars.imported_landmarks(path) or stored
        if stored is None:
            return []
        is_true = [one for one in stored.records if one.is_edited or one.source != DETECTED]
        return _of_records(stored.path, is_true if stored.is_corrections else stored.records)


def _template_of(picture: Path) -> list[Reference]:
    return [_of_template(path) for path in sidecars.files_named_after(picture, (".tem",))]


def _named_after(picture: Path) -> list[Reference]:
    if found := _template_of(picture):
        return found
    stored = sidecars.beside(picture)
    return _of_records(stored.path, stored.records) if stored else []


def _of_records(path: Path, records: list[FaceRecord]) -> list[Reference]:
    references = []
    for record in records:
        if not record.rejected and len(numbers := np.flatnonzero(record.visible)):
            eyes = _distance(record.points[_OUTER_EYE_CORNERS])
            references.append(Reference(path, numbers, record.points[numbers], eyes, record))
    return references


def _of_template(path: Path) -> Reference:
    points = read_template(path)
    if len(points) != TEM_COUNT:
        raise InputError(
            f"{path}: this template has {len(points)} points. "
            f"Use WebMorph's standard one, with {TEM_COUNT}."
        )
    eyes = _distance(points[[TEM_TWINS[number] for number in _OUTER_EYE_CORNERS]])
    return Reference(path, np.array(list(TEM_TWINS)), points[list(TEM_TWINS.values())], eyes)


def _distance(pair: Points) -> float:
    return float(np.linalg.norm(pair[0] - pair[1]))
