"""Depths and channels: what a picture may be, and conversions between its kinds."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from napari_fet.errors import InputError

Image = NDArray[Any]
"""(rows, columns) or (rows, columns, channels): grey, grey and alpha, RGB or RGBA."""

Plane = NDArray[np.float32]
"""Working values, such as colour from 0 to 1, a mask or a wavelet band."""

MAX_PIXELS = 100_000_000
_OPENCV_DEPTHS = {
    np.dtype(np.uint8): cv2.CV_8U,
    np.dtype(np.uint16): cv2.CV_16U,
    np.dtype(np.float32): cv2.CV_32F,
    np.dtype(np.float64): cv2.CV_64F,
}


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_PIXELS:
        raise InputError(
            f"the picture is {columns} x {rows}, over the limit of "
            f"{MAX_PIXELS // 10**6} megapixels. Crop or shrink it."
        )


def as_image(image: ArrayLike) -> Image:
    """Check that `image` is one picture, and return it as an array without copying it."""
    array = np.asarray(image)
    has_channels = array.ndim == 3 and 1 <= array.shape[2] <= 4
    if array.dtype.kind not in "uif" or not (array.ndim == 2 or has_channels) or not array.size:
        raise InputError(
            "a picture must be numbers of shape (rows, columns) or (rows, columns, 1 to 4), "
            f"not {array.dtype} of shape {array.shape}."
        )
    check_size(*array.shape[:2])
    return array


def white_level(image: Image) -> float:
    """The value of white. Other types than uint8 and uint16 do not say, so their values decide."""
    if image.dtype.kind == "u" and image.dtype.itemsize <= 2:
        return float(np.iinfo(image.dtype).max)
    step = max(1, min(image.shape[:2]) // 64)
    sample = colour_channels(image)[::step, ::step]
    sample = sample[np.isfinite(sample)]
    darkest, brightest = float(sample.min(initial=0)), float(sample.max(initial=0))
    # Processed pictures overshoot their black and white a little.
    if darkest < -0.2 * max(brightest, 1):
        raise InputError(
            f"the picture's values run from {darkest:.3g} to {brightest:.3g}, so it is unclear "
            "what is black. Rescale them to run from 0 to 1."
        )
    return next((white for white in (1.0, 255.0, 65535.0) if brightest <= 2 * white), brightest)


def has_alpha(image: Image) -> bool:
    return image.ndim == 3 and image.shape[2] in (2, 4)


def is_colour(image: Image) -> bool:
    return image.ndim == 3 and image.shape[2] >= 3


def colour_channels(image: Image) -> Image:
    """A view without alpha: (rows, columns) for grey, (rows, columns, 3) for colour."""
    if image.ndim == 2:
        return image
    return image[..., :3] if is_colour(image) else image[..., 0]


def for_opencv(image: Image) -> Image:
    """The same values in a type that OpenCV samples, refusing any that are not numbers."""
    if image.dtype.kind == "f" and not np.isfinite(image).all():
        raise InputError("the picture has NaN or infinite values. Replace them first.")
    return image if image.dtype in _OPENCV_DEPTHS else image.astype(np.float32)


def to_unit(image: Image, white: float | None = None) -> Plane:
    """Float32 values from 0 to 1. For a crop, pass the whole picture's white level."""
    return np.multiply(image, 1 / (white or white_level(image)), dtype=np.float32)


def to_depth(values: Image, dtype: DTypeLike, scale: float = 1.0) -> Image:
    """`values` times `scale` as `dtype`; whole-number types are rounded and saturate."""
    dtype = np.dtype(dtype)
    if scale != 1:
        values = values * np.float32(scale)
    if dtype.kind != "f" and values.dtype != dtype:
        limits = np.iinfo(dtype.name)
        values = np.rint(values, out=values if scale != 1 else None)
        values.clip(limits.min, limits.max, out=values)
    return values.astype(dtype, copy=False)


def to_grey(image: Image) -> Image:
    """Luminance, in the picture's own range."""
    image = for_opencv(image)
    if not is_colour(image):
        return colour_channels(image)
    if image.dtype == np.float64:
        image = image.astype(np.float32)
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def to_rgb(image: Image) -> Image:
    """Three channels, in the picture's own type."""
    channels = colour_channels(image)
    return channels if channels.ndim == 3 else np.repeat(channels[..., None], 3, axis=2)


def to_uint8(image: Image, white: float | None = None) -> Image:
    if image.dtype == np.uint8:
        return image
    return to_depth(np.nan_to_num(to_unit(image, white)), np.uint8, 255)


def add(image: Image, change: Plane) -> Image:
    """`image` plus `change`, rounded and saturated to the picture's own type."""
    return cv2.add(image, change, dtype=_OPENCV_DEPTHS[image.dtype]).reshape(image.shape)


def spread(plane: Image, like: Image) -> Plane:
    """`plane` for each channel of `like`, as NumPy is slow to broadcast over so short an axis."""
    plane = plane.astype(np.float32, copy=False)
    return cv2.merge([plane] * like.shape[2]) if like.ndim == 3 else plane


def towards(image: Image, other: Plane, shares: Plane) -> Image:
    """`image` with each pixel that share of the way to `other`, in its own type."""
    return add(image, (other - image).astype(np.float32, copy=False) * spread(shares, image))
