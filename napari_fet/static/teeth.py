"""The inside of a source's open mouth, cut out of its picture."""

from dataclasses import dataclass, replace

import numpy as np

from napari_fet import pixels, scheme
from napari_fet.face import Face
from napari_fet.geometry import masks
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.warp import shrink
from napari_fet.geometry.window import Window
from napari_fet.static.lighting import Light
from napari_fet.static.motion.lips import opening

_WIDEST_FACE = 1400  # pixels; no portrait is sharp enough for more to show in its teeth
_MARGIN = 0.03  # face widths round the lips


@dataclass(frozen=True, eq=False)
class Teeth:
    """A `crop` of the mouth from 0 to 1, with the whole face's landmarks, and the light on it."""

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
        return cls(Face(crop.clip(0, 1), window.local(face.landmarks), is_part=True), light)

    @property
    def opening(self) -> float:
        return opening(self.crop.landmarks)

    def without_skin(self) -> "Teeth":
        """Blank beyond the lips, for a file that others may get."""
        image, landmarks = self.crop.image, self.crop.landmarks
        reach = _MARGIN / 2 * face_width(landmarks) + 2
        kept = masks.draw(image.shape[:2], [landmarks[scheme.OUTER_LIPS]], reach) > 0
        blanked = np.where(kept if image.ndim == 2 else kept[..., None], image, image[kept].mean(0))
        return Teeth(replace(self.crop, image=blanked), self.light)
