"""One thing that one face did: its motion, its creases and the inside of its mouth."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from napari_fet import scheme
from napari_fet.face import Face
from napari_fet.geometry.masks import smoothstep
from napari_fet.static.detail.extraction import Creases, RestingSkin, extract_creases
from napari_fet.static.lighting import Light, light_of_expression, light_on
from napari_fet.static.motion import Motion
from napari_fet.static.settings import SOURCE_STEPS
from napari_fet.static.teeth import Teeth

_MOVES_MOUTH = (0.01, 0.018)  # face widths; less is a detector's error


class Neutral:
    """A source's neutral picture. The frames of an animation share one, and so its analysis.

    The creases are worked out with `cells` cells across the face.
    """

    def __init__(self, face: Face, cells: int, is_estimated: bool = False) -> None:
        self.face, self._cells, self.is_estimated = face, cells, is_estimated
        self._skin: RestingSkin | None = None
        self._light: Light | None = None

    # Not `cached_property`: before Python 3.12, that makes all instances wait for one another.
    def skin(self) -> RestingSkin:
        self._skin = self._skin or RestingSkin.of(self.face, self._cells)
        return self._skin

    def light(self) -> Light:
        self._light = self._light or light_on(self.face)
        return self._light


@dataclass(frozen=True, eq=False)
class Photographs:
    """A source's own pictures. `mouth` may be a sharper one of the mouth than `expressive`."""

    rest: Neutral
    expressive: Face
    mouth: Face | None = None

    @property
    def neutral(self) -> Face:
        return self.rest.face


@dataclass(frozen=True, eq=False)
class Gesture:
    """With photographs, creases and teeth are made when they are first needed, and then kept."""

    motion: Motion
    photographs: Photographs | None = None
    path: Path | None = None  # of the file that it was read from
    is_rest: bool = False  # it does nothing but take a target's own expression off
    _creases: dict[frozenset[str], Creases] = field(default_factory=dict, repr=False)
    _teeth: list[Teeth | None] = field(default_factory=list, repr=False)

    @classmethod
    def of(
        cls, motion: Motion, creases: Creases, teeth: Teeth | None, path: Path | None = None
    ) -> "Gesture":
        """One that has no photographs."""
        return cls(motion, None, path, False, {frozenset(): creases}, [teeth])

    @property
    def takes_mouth(self) -> float:
        """1 if it moves the mouth, or is the face at rest; 0 for a blink or a frown alone."""
        if self.is_rest:
            return 1.0
        steps = (self.motion.moved - self.motion.rest)[scheme.GROUPS["lips"]]
        return float(smoothstep(float(np.abs(steps).max()), *_MOVES_MOUTH))

    @property
    def files(self) -> list[Path | None]:
        source = self.photographs
        return [source.neutral.path, source.expressive.path] if source else [self.path]

    def creases(self, skip: Collection[str] = ()) -> Creases:
        skipped = frozenset(SOURCE_STEPS).intersection(skip)
        if skipped not in self._creases and (source := self.photographs):
            resting = source.rest.skin()
            self._creases[skipped] = extract_creases(
                resting, source.expressive, self.motion, skipped
            )
        return self._creases[skipped]

    def teeth(self) -> Teeth | None:
        if not self._teeth and (source := self.photographs):
            light = light_of_expression(source.rest.light(), light_on(source.expressive))
            self._teeth.append(Teeth.cut_from(source.mouth or source.expressive, light))
        return self._teeth[0]
