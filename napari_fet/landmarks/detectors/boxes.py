"""Boxes round faces, as the searches give them."""

from typing import NamedTuple

import cv2
import numpy as np

from napari_fet.geometry.alignment import Similarity
from napari_fet.pixels import Image
from napari_fet.scheme import Points


class Hit(NamedTuple):
    box: Similarity  # from the template's unit square to the picture
    score: float

    @property
    def centre(self) -> Points:
        return self.box(np.array([[0.5, 0.5]]))[0]

    def overlaps(self, other: "Hit") -> bool:
        apart = np.linalg.norm(self.centre - other.centre)
        return bool(apart <= 0.5 * max(self.box.scale, other.box.scale))


def distinct(hits: list[Hit]) -> list[Hit]:
    """The surest hit on each face."""
    kept: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: -hit.score):
        if not any(map(hit.overlaps, kept)):
            kept.append(hit)
    return kept


def as_bytes(image: Image) -> Image:
    """8 bits. Deeper pictures are stretched, as a 12-bit camera fills few of 16 bits."""
    if image.dtype == np.uint8:
        return image
    return cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
