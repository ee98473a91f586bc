"""The inside of an opened mouth. A closed one has no teeth to warp, so they are the source's."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import colour, pixels, scheme
from napari_fet.geometry import curves, masks
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points
from napari_fet.static import jaws
from napari_fet.static.aligned import Aligned
from napari_fet.static.lighting import Lighting, light_on, relative_lighting
from napari_fet.static.motion.lips import opening
from napari_fet.static.teeth import Teeth

_INNER = np.r_[scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP]
_OUTER = np.r_[scheme.UPPER_OUTER_LIP, scheme.LOWER_OUTER_LIP]
_ROUND_INNER = np.r_[
    scheme.LEFT_MOUTH_CORNER,
    scheme.UPPER_OUTER_LIP,
    scheme.RIGHT_MOUTH_CORNER,
    scheme.LOWER_OUTER_LIP[::-1],
]
_REACH = np.array([0.8, 0.25, 0.25, 0.25] * 2)[:, None]  # shares of the way across the lips
_BRIGHTEST_TEETH = 0.85  # brightening stops here, before teeth lose their edges
_BRIGHTEST_DRAWN = 1.08  # the same, as a factor on teeth that are drawn
_IVORY, _FLESH = np.array([1.07, 0.99, 0.89], np.float32), np.array([1.5, 0.8, 0.78], np.float32)
_SEAM_TINT = np.array([0.8, 1.15, 1.15], np.float32)  # red darkens least
_CHEEKS_APART = 0.5  # face widths


@dataclass(frozen=True, eq=False)
class Mouth:
    """The source's mouth on the result's shape, from 0 to 1, and where it shows in `window`."""

    window: Window
    image: Plane
    mask: Plane
    lighting: Lighting

    def apply(self, patch: Image, white: float) -> Image:
        return pixels.towards(patch, self.image * white, self.mask)


def teeth_to_show(aligned: Aligned) -> tuple[Teeth | None, float]:
    """Whose mouth shows, and how much: none unless the transfer parts the lips further.

    Of several open mouths, that is the one that parts them most.
    """
    if aligned.settings.method != "detail" or aligned.settings.mouth == "target":
        return None, 0.0
    gained = opening(aligned.points) - max(opening(aligned.start), 0)
    share = float(masks.smoothstep(gained, 0.01, 0.06))
    mouths = [(weight, each.teeth()) for weight, each in aligned.gestures if share]
    gaps = [(weight * teeth.opening, teeth) for weight, teeth in mouths if teeth and weight > 0]
    if not gaps:
        return None, 0.0
    _, teeth = max(gaps, key=lambda pair: pair[0])
    return teeth, share * float(masks.smoothstep(teeth.opening, 0.02, 0.06))


def clear_of_the_gap(aligned: Aligned, teeth_share: float) -> Points:
    """The target's vertices, with the inner lips moved a little into the lips.

    Lips that part would each be edged by the dark line between them, and lips that close by teeth.
    """
    vertices = aligned.start.copy()
    parting = teeth_share * (1 - masks.smoothstep(opening(vertices), 0.05, 0.12))
    shares = parting * np.repeat([0.1, 0.3], 3) + _closing(aligned) * 0.25
    vertices[_INNER] += shares[:, None] * (vertices[_OUTER] - vertices[_INNER])
    return vertices


def _closing(aligned: Aligned) -> float:
    """How far the detail method shuts a mouth that was open."""
    if aligned.settings.method != "detail":
        return 0.0
    before, after = opening(aligned.start), opening(aligned.points)
    return float(masks.smoothstep(before - after, 0.02, 0.05) * masks.smoothstep(after, 0.06, 0.01))


def draw_seam(aligned: Aligned, patch: Image) -> None:
    """Lips that were open get the dark line between them, in `patch` over `aligned.window`."""
    if not (share := _closing(aligned)):
        return
    width = aligned.width
    window, slices = aligned.window.part(aligned.points[scheme.GROUPS["lips"]], 0.04 * width)
    inner = window.local(aligned.points[scheme.INNER_LIPS])
    line = masks.draw(window.shape, [curves.curve(inner, closed=True)], 0.002 * width)
    shade = 1 - share * (
        0.45 * masks.blur(line, 0.002 * width + 0.4) + 0.7 * masks.blur(line, 0.01 * width)
    )
    shade = (
        np.maximum(shade, 0.15)[..., None] ** _SEAM_TINT
        if patch.ndim == 3
        else np.maximum(shade, 0.15)
    )
    patch[slices] = pixels.to_depth(patch[slices] * shade, patch.dtype)


def opened_mouth(aligned: Aligned, teeth: Teeth, share: float, warped: Image) -> Mouth:
    """The source's mouth, lit as the target is. `warped` is the target over `aligned.window`."""
    width = aligned.width
    window, slices = aligned.window.part(aligned.points[scheme.GROUPS["lips"]], 0.02 * width)
    if teeth.is_drawn:
        return _drawn_mouth(aligned, teeth, share, window, warped[slices])
    points = window.local(aligned.points)
    source = aligned.unit_of(teeth.crop, window)
    if source.ndim == 3:
        source = source if pixels.is_colour(teeth.crop.image) else _coloured(source[..., 0])
        source = colour.convert(source, None, aligned.target.profile, white=1)

    inner = points[scheme.INNER_LIPS]
    inside = masks.draw(window.shape, [curves.curve(inner, closed=True)])
    # The part shown reaches into the lips, as the landmarks seldom follow their edge exactly.
    outline = curves.curve(inner + _REACH * (points[_ROUND_INNER] - inner), closed=True)
    mask = masks.draw(window.shape, [outline], 0.002 * width, 0.006 * width)

    lips = (
        masks.draw(window.shape, [curves.curve(points[scheme.OUTER_LIPS], closed=True)]) - mask
        > 0.6
    ).view(np.uint8)
    source_lip = _mean_colour(source, lips)
    target_lip = _mean_colour(warped[slices], lips, aligned.white)
    lighting = relative_lighting(light_on(aligned.target), teeth.light)
    exposure = lighting.exposure if source.ndim == 3 else lighting.exposure.mean(keepdims=True)
    lipness, brightest = _lip_likeness(source, source_lip, masks.blur(inside, 0.01 * width))
    exposure = exposure * min(max(_BRIGHTEST_TEETH / brightest, 1) / np.max(exposure), 1)
    side_light = _side_light(window, lighting, width)
    gains = [
        (float(inner) + lipness * float(lip - inner)) * side_light
        for inner, lip in zip(exposure, target_lip / source_lip, strict=True)
    ]
    return Mouth(window, source * cv2.merge(gains), aligned.chosen(mask * share, window), lighting)


def _drawn_mouth(
    aligned: Aligned, teeth: Teeth, share: float, window: Window, lips: Image
) -> Mouth:
    inside, cover, curl = jaws.drawn_mouth(aligned.start, aligned.points, window)
    light = light_on(aligned.target)
    lighting = relative_lighting(light, teeth.light)
    # Beside pale skin the same teeth would look grey, and beside dark skin they would glare.
    paleness = np.clip(
        light.cheeks.mean() / teeth.light.cheeks.mean() / lighting.exposure.mean(), 0.8, 1.4
    )
    exposure = lighting.exposure * paleness**0.3
    exposure /= max(exposure.max() / _BRIGHTEST_DRAWN, 1)
    gains = exposure * _side_light(window, lighting, aligned.width)[:, None]
    inside = (inside * gains).clip(0, 1).astype(np.float32)
    if not pixels.is_colour(aligned.target.image):
        inside, curl = (pixels.to_grey(each).reshape(lips.shape) for each in (inside, curl))
    else:
        inside = colour.convert(inside, None, aligned.target.profile, white=1)
    lips = pixels.to_unit(lips, aligned.white) * curl
    image = lips + (inside - lips) * (cover[..., None] if lips.ndim == 3 else cover)
    mask = np.maximum(cover, masks.smoothstep(np.atleast_3d(curl).min(axis=2), 1, 0.9))
    # Where lips have parted there is nothing else to show, even beyond the chosen side.
    mask = np.maximum(aligned.chosen(mask, window), masks.smoothstep(cover, 0.6, 1))
    return Mouth(window, image, mask * share, lighting)


def _side_light(window: Window, lighting: Lighting, width: float) -> Plane:
    across = np.arange(window.columns, dtype=np.float32) - window.columns / 2
    return np.exp(np.float32(lighting.slope / (_CHEEKS_APART * width)) * across)


def _coloured(grey: Plane) -> Plane:
    """A grey mouth for a colour face: what is bright is teeth, and the rest is red."""
    brightest = max(float(np.percentile(grey[::2, ::2], 98)), 0.3)
    flesh = masks.smoothstep(grey, 0.6 * brightest, 0.25 * brightest)[..., None]
    return grey[..., None] * (_IVORY + flesh * (_FLESH - _IVORY))


def _mean_colour(picture: Image, where: Image, white: float = 1) -> NDArray[np.float64]:
    channels = 3 if picture.ndim == 3 else 1
    return np.maximum(cv2.mean(picture, where)[:channels], 0) / white + 0.01


def _lip_likeness(picture: Plane, lip: NDArray[np.float64], depth: Plane) -> tuple[Plane, float]:
    """1 for what takes the colour of the target's lips, 0 for teeth and deep in the mouth.

    Also returns the brightness of the teeth.
    """
    # Green tells teeth from lips best.
    pale, level = (
        (picture[..., 1], float(lip[1])) if picture.ndim == 3 else (picture, float(lip[0]))
    )
    brightest = max(cv2.minMaxLoc(cv2.blur(pale * (depth > 0.4), (5, 5)))[1], 1.4 * level)
    teeth = masks.smoothstep(pale, level + 0.1 * (brightest - level), (level + brightest) / 2)
    teeth *= masks.smoothstep(depth, 0.1, 0.35)
    return (1 - teeth) * (1 - masks.smoothstep(depth, 0.3, 0.85)), brightest
