"""A face's shape as it was seen and from the front, and the meshes that join the two."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from napari_fet.face import Face
from napari_fet.frontal import atlas, cascade
from napari_fet.geometry.alignment import Similarity
from napari_fet.scheme import Points


@dataclass(frozen=True, eq=False)
class Pose:
    """One face's way through the cascade, in template units."""

    to_units: Similarity
    steps: Points
    """(stages + 1, 68, 2): the landmarks as seen, then after each stage."""
    size: tuple[int, ...]
    """The rows and columns of its picture."""

    @classmethod
    def of(cls, face: Face, stages: Sequence[cascade.Stage]) -> "Pose":
        to_units = atlas.upright(face.landmarks)
        return cls(to_units, cascade.run(stages, to_units(face.landmarks)), face.image.shape[:2])

    @cached_property
    def pan(self) -> float:
        """About the sine of the turn to the picture's right. The shape does not depend on it."""
        return float(atlas.parallax(self.steps[0], self.steps[-1])[1])

    @cached_property
    def seen(self) -> Points:
        """The mesh's vertices as they were seen."""
        return atlas.seen_vertices(self.steps[0], self.steps[-1])

    @cached_property
    def frontal(self) -> Points:
        return atlas.frontal_vertices(self.steps[-1])

    @cached_property
    def in_picture(self) -> Points:
        """`seen`, in the picture's pixels."""
        return self.to_units.inverse(self.seen)
