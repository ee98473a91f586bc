"""Which parts of the face take part: named regions, one half, and a painted limit."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_fet import pixels, scheme
from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.geometry import masks
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points
from napari_fet.static.settings import REGIONS, TransferSettings

_LANDMARKS = {
    "brows": np.r_[scheme.GROUPS["brow"], scheme.NOSE_ROOT],
    "eyes": np.r_[scheme.GROUPS["eye"], scheme.LEFT_TEMPLE, scheme.RIGHT_TEMPLE],
    "cheeks": np.r_[scheme.JAW[1:5], scheme.JAW[-5:-1], scheme.GROUPS["nose"][1:]],
    "mouth": np.r_[scheme.JAW[5:-5], scheme.GROUPS["lips"]],
}
_REACH = 0.07  # how far, in face widths, one region's shading fades into the next
_COARSE_CELLS = 24  # across the face; shares vary slowly


def landmark_shares(settings: TransferSettings) -> NDArray[np.float64]:
    """How much of its motion each landmark gets, from 0 to 1."""
    shares = np.zeros(scheme.COUNT)
    for region in settings.regions:
        shares[_LANDMARKS[region]] = 1
    if settings.side != "both":
        rightwards = masks.smoothstep(scheme.template()[:, 1], 0.42, 0.58)
        shares *= rightwards if settings.side == "right" else 1 - rightwards
    return shares


def region_mask(settings: TransferSettings, landmarks: Points, window: Window) -> Plane | None:
    """The same shares, spread over `window`; None where the whole face takes part."""
    if set(settings.regions) == set(REGIONS) and settings.side == "both":
        return None
    width = face_width(landmarks)
    coarse = window.resampled(max(width, max(window.shape) * window.step / 4) / _COARSE_CELLS)
    cells = np.moveaxis(np.indices(coarse.shape), 0, -1)[:, :, None] * coarse.step + coarse.origin
    distance = np.square(cells - landmarks).sum(axis=-1) / (_REACH * width) ** 2
    nearness = np.exp(distance.min(axis=-1, keepdims=True) - distance)
    shares = nearness @ landmark_shares(settings) / nearness.sum(axis=-1)
    return masks.regrid(shares.astype(np.float32), coarse, window)


def soft_limit(limit: ArrayLike, target: Face, window: Window) -> Plane:
    """A painted mask over `window`: 0 wherever it is unpainted, rising to 1 just inside."""
    inside, blurred = _painted(limit, "limit", target, window)
    return cv2.multiply(masks.smoothstep(blurred, 0.5, 0.98), inside).reshape(window.shape)


def soft_eraser(erase: ArrayLike, target: Face, window: Window) -> Plane:
    """A painted mask over `window`: 1 wherever it is painted, falling to 0 just outside."""
    inside, blurred = _painted(erase, "eraser's mask", target, window)
    return np.maximum(masks.smoothstep(blurred, 0.02, 0.5), inside)


def _painted(mask: ArrayLike, name: str, target: Face, window: Window) -> tuple[Plane, Plane]:
    """The mask over `window`, sharp and blurred."""
    painted = np.asarray(mask)
    if painted.shape != target.image.shape[:2]:
        raise InputError(
            f"the {name} has shape {painted.shape}, but the target {target.image.shape[:2]}. "
            "Paint it on the target."
        )
    inside = (painted[window.slices] != 0).astype(np.float32)
    return inside, masks.blur(inside, 0.012 * face_width(target.landmarks))


def painted_shares(soft: Plane, window: Window, landmarks: Points) -> NDArray[np.float32]:
    """The painted mask's value under each landmark."""
    cells = np.rint(window.local(landmarks)).astype(int).clip(0, np.array(window.shape) - 1)
    return soft[cells[:, 0], cells[:, 1]]


def painted_in(picture: Image) -> NDArray[np.bool_]:
    """Where a mask's picture is neither black nor clear, allowing for JPEG's noise."""
    grey = pixels.to_grey(picture)
    painted = grey > 0.1 * grey.max()
    if pixels.has_alpha(picture) and (alpha := picture[..., -1]).min() < alpha.max():
        return (alpha > alpha.max() / 2) & (painted | ~painted.any())
    return painted
