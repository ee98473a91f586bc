"""Colour profiles, and the other ways than RGB in which files give colours."""

from functools import cache, lru_cache

import numpy as np

from napari_fet import pixels
from napari_fet.pixels import Image, Plane

_RGB, _GREY, _CMYK = b"RGB ", b"GRAY", b"CMYK"
_RAMP = np.linspace(0, 1, 1024, dtype=np.float32)
_PROBE = np.array([[[0.8, 0.45, 0.35], [0.25, 0.6, 0.3], [0.3, 0.3, 0.3]]], np.float32)
_RELATIVE_COLORIMETRIC, _BLACK_TO_BLACK = 1, 0x2000  # Little CMS's intent and flag


def convert(
    image: Image, profile: bytes | None, to: bytes | None = None, white: float | None = None
) -> Image:
    """The same colours in the ICC profile `to`, with the picture's shape, depth and alpha.

    None stands for sRGB, as does a damaged profile. Where the two profiles agree, the picture
    itself is returned. For a crop, pass the whole picture's white level.
    """
    if agree(profile, to):
        return image
    source, target, white = _usable(profile), _usable(to), white or pixels.white_level(image)
    values, converted = pixels.colour_channels(image), image.copy()
    if values.ndim == 3 and values.dtype == np.uint8 and _space(source) == _space(target) == _RGB:
        converted[..., :3] = _transform(values, source, target)  # many times as fast as in floats
    else:
        unit = _converted(pixels.to_unit(values, white), source, target)
        pixels.colour_channels(converted)[:] = pixels.to_depth(unit, image.dtype, white)
    return converted


@lru_cache(32)
def agree(profile: bytes | None, other: bytes | None = None) -> bool:
    """Whether two profiles, such as the many files of sRGB, differ by under an 8-bit level."""
    if profile == other:
        return True
    return bool(np.abs(_converted(_PROBE, _usable(profile), _usable(other)) - _PROBE).max() < 0.004)


def from_cmyk(inks: Image, profile: bytes | None) -> Image:
    """sRGB, at the same depth, from the amounts of four inks."""
    white = 1.0 if inks.dtype.kind == "f" else pixels.white_level(inks)
    unit = pixels.to_unit(inks, white)
    if profile and _space(profile) == _CMYK:
        rgb = _transform(pixels.to_depth(unit, np.uint16, 65535), profile, _srgb())
        return pixels.to_depth(rgb, inks.dtype, white / 65535 if white != 65535 else 1)
    return pixels.to_depth((1 - unit[..., :3]) * (1 - unit[..., 3:]), inks.dtype, white)


def from_lab(lab: Plane) -> Plane:
    """sRGB from 0 to 1, from CIE L*a*b* under D50 with L* from 0 to 100."""
    from imagecodecs import cms_profile

    return _transform(lab, cms_profile("lab4"), _srgb()).clip(0, 1)


def _converted(unit: Plane, source: bytes, target: bytes) -> Plane:
    """A grey profile has only a tone curve, so colours pass through sRGB on their way."""
    if unit.ndim == 2:
        return _toned(unit, source, target)
    first, last = (each if _space(each) == _RGB else _srgb() for each in (source, target))
    return _toned(_transform(_toned(unit, source, first), first, last).clip(0, 1), last, target)


def _toned(unit: Plane, source: bytes, target: bytes) -> Plane:
    if source == target:
        return unit
    greys = pixels.to_rgb(_RAMP[None]) if _space(source) == _RGB else _RAMP[None]
    curve = pixels.to_grey(_transform(greys, source, target))[0].clip(0, 1)
    return np.interp(unit, _RAMP, curve).astype(np.float32)


def _transform(values: Image, source: bytes, target: bytes) -> Image:
    from imagecodecs import cms_transform

    colorspace, outcolorspace = (_space(each).decode().strip().lower() for each in (source, target))
    return cms_transform(
        np.ascontiguousarray(values),
        source,
        target,
        colorspace=colorspace,
        outcolorspace=outcolorspace,
        intent=_RELATIVE_COLORIMETRIC,
        flags=_BLACK_TO_BLACK,
    )


@lru_cache(32)
def _usable(profile: bytes | None) -> bytes:
    if not profile or _space(profile) not in (_RGB, _GREY):
        return _srgb()
    try:
        _toned(_RAMP[None], profile, _srgb())
        _toned(_RAMP[None], _srgb(), profile)
    except RuntimeError:
        return _srgb()
    return profile


def _space(profile: bytes) -> bytes:
    return profile[16:20]


@cache
def _srgb() -> bytes:
    from imagecodecs import cms_profile

    return bytes(cms_profile("srgb"))
