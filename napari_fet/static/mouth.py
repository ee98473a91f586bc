"""The inside of an opened mouth. A closed one has no teeth to warp, so they are the source's."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import pixels, scheme
from napari_fet.face import Face
from napari_fet.geometry import masks
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.geometry.warp import resample
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points
from napari_fet.static.aligned import Aligned

P: dict = {}
_INNER = np.r_[scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP]
_OUTER = np.r_[scheme.UPPER_OUTER_LIP, scheme.LOWER_OUTER_LIP]


@dataclass(frozen=True, eq=False)
class Mouth:
    """The source's mouth on the result's shape, from 0 to 1, and where it shows in `window`."""

    window: Window
    image: Plane
    mask: Plane
    exposure: float

    def apply(self, patch: Image, white: float) -> Image:
        mask = self.mask[..., None] if patch.ndim == 3 else self.mask
        return pixels.add(patch, (self.image * white - patch) * mask)


def opening(landmarks: Points) -> float:
    """The gap between the lips, as a share of the mouth's width."""
    across = landmarks[54] - landmarks[48]
    gap = (landmarks[scheme.LOWER_INNER_LIP] - landmarks[scheme.UPPER_INNER_LIP]).mean(axis=0)
    return float((gap[0] * across[1] - gap[1] * across[0]) / max(across @ across, 1e-9))


def teeth_share(aligned: Aligned) -> float:
    """How much of the source's mouth shows: 0 unless the transfer parts the lips further."""
    if aligned.settings.method != "detail" or aligned.settings.mouth == "target":
        return 0.0
    gained = opening(aligned.points) - max(opening(aligned.vertices["target"]), 0)
    source = opening(aligned.vertices["expression"])
    return float(masks.smoothstep(gained, 0.01, 0.06) * masks.smoothstep(source, 0.02, 0.06))


def lips_without_seam(vertices: Points, share: float) -> Points:
    """Sample shut lips from clear of the dark line between them, which would edge both."""
    share *= 1 - masks.smoothstep(opening(vertices), 0.05, 0.12)
    moved = vertices.copy()
    moved[_INNER] += (
        share * np.repeat([0.1, 0.3], 3)[:, None] * (vertices[_OUTER] - vertices[_INNER])
    )
    return moved


def opened_mouth(aligned: Aligned, share: float, warped: Image) -> Mouth:
    """The source's mouth, lit as the target is. `warped` is the target over `aligned.window`."""
    lips = aligned.window.local(aligned.points[scheme.GROUPS["lips"]])
    part = Window.around(lips, 0.03 * aligned.width, aligned.window.shape)
    window = Window(aligned.window.top + part.top, aligned.window.left + part.left, *part.shape)
    points, width = window.local(aligned.points), aligned.width
    source = np.maximum(aligned.unit("expression", window), 0)
    target = pixels.to_unit(warped[part.slices], aligned.white)

    corners = (points[[60, 64]] + points[[48, 54]]) / 2
    upper, lower = (
        masks.curve(np.r_[corners[:1], points[lip], corners[1:]])
        for lip in (scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP)
    )
    inside = masks.draw(window.shape, [np.r_[upper, lower[::-1]]], 0, 0.004 * width)
    # The shown part reaches into the lips, as the landmarks seldom follow their edge exactly.
    halfway = points.copy()
    halfway[_INNER] += P.get("mh", 0.4) * (points[_OUTER] - points[_INNER])
    upper, lower = (
        masks.curve(np.r_[points[[48]], halfway[lip], points[[54]]])
        for lip in (scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP)
    )
    mask = masks.draw(window.shape, [np.r_[upper, lower[::-1]]], 0.002 * width, 0.006 * width)

    exposure = relative_exposure(aligned.faces["target"], aligned.faces["neutral"])
    lip_band = masks.draw(window.shape, [points[scheme.OUTER_LIPS]]) * (1 - mask)
    band = (lip_band > 0.6).view(np.uint8)
    channels = source.shape[2] if source.ndim == 3 else 1
    source_lip, target_lip = (
        np.array(cv2.mean(picture, band)[:channels], np.float32) + 0.01
        for picture in (source, target)
    )
    lipness = _lip_likeness(source, source_lip) * (1 - P.get("mi", 0.6) * inside)
    if source.ndim == 3:
        lipness = lipness[..., None]
    image = source * (exposure + lipness * (target_lip / source_lip - exposure))
    return Mouth(window, image, aligned.chosen(mask * share, window), exposure)


def _lip_likeness(picture: Plane, lip: NDArray[np.float32]) -> Plane:
    """1 for lips, gums and shadow, and 0 for teeth, which are paler."""
    pale = picture[..., 1] if picture.ndim == 3 else picture
    level = float(lip[1 if len(lip) == 3 else 0])
    return 1 - masks.smoothstep(pale, 1.15 * level, 1.55 * level)


def relative_exposure(target: Face, source: Face) -> float:
    """How much brighter white is in the target's picture, judged by the whites of the eyes."""
    stops = np.log(_eye_white(target) / _eye_white(source))
    # Eyes differ a little between people under one lamp.
    return float(np.exp(np.clip(stops * masks.smoothstep(abs(stops), 0.15, 0.5), -3, 1.5)))


def _eye_white(face: Face) -> float:
    eyes = scheme.GROUPS["eye"]
    to_grid = Similarity(96, complex(-20, -14))
    cells = to_grid(scheme.template())
    to_image = fit_similarity(cells, face.landmarks, eyes)
    strip = pixels.to_unit(
        resample(face.image, to_image, (32, 68), grey=True), pixels.white_level(face.image)
    )
    points = to_image.inverse(face.landmarks)
    inside = masks.draw(strip.shape, [points[scheme.LEFT_EYE], points[scheme.RIGHT_EYE]]) > 0
    values = np.sort(strip[inside])
    whites = float(values[int(0.9 * len(values))]) if len(values) else 0
    # Behind dark glasses there are no whites, but they would be no darker than the cheeks.
    return max(whites, 0.8 * float(strip[-6:].mean()), 1e-4)
