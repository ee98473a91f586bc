"""The inside of a source's open mouth, cut out of its picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_fet import colour, pixels, scheme
from napari_fet.face import Face
from napari_fet.geometry import masks
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.curves import curve
from napari_fet.geometry.warp import shrink
from napari_fet.geometry.window import Window
from napari_fet.scheme import Points
from napari_fet.static.lighting import Light
from napari_fet.static.motion.lips import opening

_WIDEST_FACE = 1400  # pixels; no portrait is sharp enough for more to show in its teeth
_MARGIN = 0.03  # face widths round the lips


@dataclass(frozen=True, eq=False)
class Teeth:
    """A `crop` of the mouth in sRGB from 0 to 1, with all 68 landmarks, and the light on it."""

    crop: Face
    light: Light

    @classmethod
    def cut_from(cls, face: Face, light: Light) -> "Teeth | None":
        """None if the lips are shut."""
        if opening(face.landmarks) <= 0.02:
            return None
        width = face_width(face.landmarks)
        lips = face.landmarks[scheme.GROUPS["lips"]]
        window = Window.around(lips, _MARGIN * width + 2, face.image.shape)
        crop = pixels.for_opencv(pixels.colour_channels(face.image)[window.slices])
        crop, window = shrink(pixels.to_unit(crop, face.white), window, width / _WIDEST_FACE)
        crop = colour.convert(crop.clip(0, 1), face.profile, white=1)
        landmarks, reach = window.local(face.landmarks), _MARGIN / 2 * width / window.step + 2
        kept = masks.draw(window.shape, [curve(landmarks[scheme.OUTER_LIPS], closed=True)], reach)
        # Beyond the lips it is blank, as it may go into a file that others get.
        blank = np.float32(cv2.mean(crop, kept.astype(np.uint8))[: crop[0, 0].size])
        crop = np.where(kept if crop.ndim == 2 else kept[..., None], crop, blank).clip(0, 1)
        return cls(Face(crop, landmarks, is_part=True), light)

    @classmethod
    def to_draw(cls, shape: Points, light: Light) -> "Teeth":
        """For an open mouth of which there is no picture; `jaws` draws it on each result."""
        blank = np.zeros((1, 1, 3), np.float32)
        return cls(Face(blank, shape * _WIDEST_FACE, is_part=True), light)

    @property
    def is_drawn(self) -> bool:
        return self.crop.image.shape[:2] == (1, 1)

    @property
    def opening(self) -> float:
        return opening(self.crop.landmarks)
