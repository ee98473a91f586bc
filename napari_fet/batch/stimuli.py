"""Results as stimuli: aligned, cropped, masked, grey, and matched in luminance and contrast."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import ImageColor

from napari_fet import colour, pixels
from napari_fet.batch.settings import StimulusSettings
from napari_fet.errors import InputError, SettingError
from napari_fet.face import Face
from napari_fet.geometry import curves, masks, mesh
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.geometry.warp import resample
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points

_ALIGNED_SHAPE = (800, 600)
_EYE_CORNERS = [[36, 39], [42, 45]]  # lids move with an expression, and corners hardly do
# In eye distances, from between the eyes.
# The oval is longer below its widest part than above, so that it holds a dropped jaw.
_OVAL_DROP, _OVAL_ABOVE, _OVAL_BELOW, _OVAL_ACROSS = 0.32, 1.4, 2.05, 0.97
_INSET, _FEATHER = 0.04, 0.014
_MATCHED = 2e-4  # a twentieth of an 8-bit level
_KNEE = 0.2  # values this near to black or white bend, where they would otherwise be clipped
_NOTICEABLE = 0.001  # of the values inside the mask
_COMPRESSED = (
    "Matching the luminance would have clipped highlights or shadows, which are compressed."
)


@dataclass(frozen=True, eq=False)
class Stimulus:
    """A finished picture, and the framing and grey levels that made it.

    Attributes
    ----------
    face
        The picture with its landmarks. Its notes say if matching compressed any tones.
    mask
        How much of each pixel is the photograph's, and not background.
    levels
        The gain and offset that matched luminance and contrast.
    """

    face: Face
    mask: Plane
    levels: tuple[float, float]


def background_colour(settings: StimulusSettings) -> Plane | None:
    """Red, green and blue from 0 to 1; None for a transparent background."""
    if settings.background.lower() == "transparent":
        return None
    try:
        return np.array(ImageColor.getrgb(settings.background)[:3], np.float32).clip(0, 255) / 255
    except ValueError:
        raise SettingError(
            "background must be a colour's name, #rrggbb or transparent, "
            f"not {settings.background!r}."
        ) from None


def make_stimulus(
    face: Face,
    settings: StimulusSettings,
    steady: Points | None = None,
    levels: tuple[float, float] | None = None,
) -> Stimulus:
    """Frame, mask and match a face. The result is grey or sRGB, at the picture's own depth.

    Parameters
    ----------
    face
        The result, or any other face.
    settings
        What a recipe's [stimuli] table gives.
    steady
        The landmarks to frame by, so that a series of results shares one frame.
    levels
        Another stimulus's `levels`, so that the frames of a film do not flicker.

    Returns
    -------
    Stimulus
        The finished `face`, its `mask`, and its `levels`.
    """
    eyes = (face.landmarks if steady is None else steady)[_EYE_CORNERS].mean(axis=1)
    to_image, shape = _framing(eyes, face.image.shape, settings)
    landmarks, white = to_image.inverse(face.landmarks), face.white
    is_whole = to_image == Similarity() and shape == face.image.shape[:2]
    framed = face.image if is_whole else resample(face.image, to_image, shape)
    # Luminance and the background mean the same in every picture only under one profile.
    srgb = colour.convert(framed, face.profile, white=white)
    values = pixels.to_unit(pixels.to_grey(srgb) if settings.grey else pixels.to_rgb(srgb), white)

    mask = _coverage(face.image, to_image, shape)
    if pixels.has_alpha(framed):
        mask *= pixels.to_unit(framed[..., -1], white).clip(0, 1)
    if settings.mask != "none":
        mask *= _outline_mask(settings, landmarks, to_image.inverse(eyes), shape)
    notes: tuple[str, ...] = ()
    if settings.match_luminance:
        levels = levels or matching_levels(values, mask, settings.luminance, settings.contrast)
        beyond = np.abs(values[mask > 0.99] * levels[0] + levels[1] - 0.5) > 0.5
        notes = (_COMPRESSED,) if beyond.sum() > _NOTICEABLE * beyond.size else ()
        values = _levelled(values, levels)

    image = pixels.to_depth(_on_background(values, mask, settings), face.image.dtype, white)
    same_kind = pixels.is_colour(image) == pixels.is_colour(face.image)
    profile = face.profile if same_kind and colour.agree(face.profile) else None
    return Stimulus(
        Face(image, landmarks, profile=profile, notes=notes), mask, levels or (1.0, 0.0)
    )


def _framing(
    eyes: Points, size: tuple[int, ...], settings: StimulusSettings
) -> tuple[Similarity, tuple[int, int]]:
    """Where each pixel of the stimulus lies in the picture, and the stimulus's shape."""
    if not settings.align and not settings.width:
        return Similarity(), (size[0], size[1])
    rows, columns = (settings.height, settings.width) if settings.width else _ALIGNED_SHAPE
    between = np.array([settings.eye_level * rows, columns / 2]) - 0.5
    if settings.align:
        places = between + np.array([[0, -0.5], [0, 0.5]]) * settings.eye_distance * columns
        return fit_similarity(places, eyes), (rows, columns)
    return Similarity(1, complex(*np.rint(eyes.mean(axis=0) - between))), (rows, columns)


def _coverage(image: Image, to_image: Similarity, shape: tuple[int, int]) -> Plane:
    corners = np.array([[0.0, 0], [0, 1], [1, 1], [1, 0]]) * (np.array(image.shape[:2]) - 1)
    return np.rint(masks.draw(shape, [to_image.inverse(corners)]))


def _outline_mask(
    settings: StimulusSettings, landmarks: Points, eyes: Points, shape: tuple[int, int]
) -> Plane:
    """The oval follows the eyes alone, so that it is the same on every aligned face."""
    # Rounding takes out the last bits by which aligned eyes differ.
    head = fit_similarity(np.array([[0, -0.5], [0, 0.5]]), eyes.round(6))
    if settings.mask == "oval":
        angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
        down = np.cos(angles) * np.where(np.cos(angles) > 0, _OVAL_BELOW, _OVAL_ABOVE)
        oval = np.c_[down, np.sin(angles) * _OVAL_ACROSS] * settings.oval_size
        outline, inset = head(oval + np.array([_OVAL_DROP, 0])), 0.0
    else:
        corners = mesh.vertices(landmarks)[mesh.OUTLINE]
        outline, inset = curves.curve(np.r_[corners, corners[:1]]), _INSET * head.scale
    return masks.draw(shape, [outline], -inset, _FEATHER * head.scale).clip(0, 1)


def matching_levels(values: Plane, mask: Plane, mean: float, spread: float) -> tuple[float, float]:
    """The gain and offset that give luminance this mean and standard deviation inside `mask`.

    Compression near black and white takes some contrast away again, so the fit is repeated.
    """
    inside = values[mask > 0.99][:, None]
    gain, offset = 1.0, 0.0
    for _ in range(50 if inside.size else 0):
        measured = cv2.meanStdDev(pixels.to_grey(_levelled(inside, (gain, offset))))
        has_mean, has_spread = (number.item() for number in measured)
        if max(abs(has_mean - mean), abs(has_spread - spread)) < _MATCHED:
            return gain, offset
        if has_spread < 1e-5:
            break
        more = spread / has_spread
        gain, offset = gain * more, (offset - has_mean) * more + mean
    raise InputError(
        f"the picture cannot reach luminance {mean} with contrast {spread}. Lower the contrast."
    )


def _levelled(values: Plane, levels: tuple[float, float]) -> Plane:
    """Apply a gain and an offset, bending each end so that nothing passes black or white."""
    gain, offset = levels
    result = values.clip(0, 1) * gain + offset
    for knee, outwards, furthest in ((1 - _KNEE, _KNEE, gain + offset), (_KNEE, -_KNEE, offset)):
        if (reach := (furthest - knee) / outwards) > 1:
            # Reinhard's curve: it leaves the knee at a slope of 1, and brings `reach` to 1.
            past = np.maximum((result - knee) / outwards, 0)
            result += outwards * (past / (1 + past * (1 - 1 / reach)) - past)
    return result


def _on_background(values: Plane, mask: Plane, settings: StimulusSettings) -> Plane:
    behind = background_colour(settings)
    if behind is None:
        # What is masked must not stay in the file, where any editor would show it.
        return np.dstack([cv2.copyTo(values, (mask > 1e-4).view(np.uint8)), mask])
    if settings.grey:
        return values * mask + pixels.to_grey(behind[None, None]) * (1 - mask)
    return values * mask[..., None] + behind * (1 - mask[..., None])
