"""The first picture of a TIFF file, in its true colours."""

from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from napari_fet import colour, pixels
from napari_fet.errors import InputError
from napari_fet.pixels import Image

_LAB = (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)
_COLOUR_SAMPLES = {
    **dict.fromkeys((PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE), 1),
    **dict.fromkeys((PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, *_LAB), 3),
    PHOTOMETRIC.SEPARATED: 4,
}
_MOST_SAMPLES = 8  # with the limit on pixels, this bounds the memory that a file can ask for


class Decoded(NamedTuple):
    """A file's first picture as it is stored, its EXIF orientation, and whether more follow."""

    image: Image
    profile: bytes | None
    orientation: int | None
    has_more: bool


def read_tiff(path: Path) -> Decoded:
    with tifffile.TiffFile(path) as tiff:
        page, series = tiff.pages.first, tiff.series[0]
        _check(page)
        profile, orientation = map(page.tags.valueof, ("InterColorProfile", "Orientation"))
        imagej, pages = tiff.imagej_metadata or {}, 1
        channels = series.shape[-3] if series.axes.endswith("CYX") else 0
        if imagej.get("channels", 1) > 1 and "C" not in series.axes:
            raise ValueError("some of its channels are missing")
        is_mixed = imagej.get("mode") == "composite" and "LUTs" in imagej
        if channels == 3 or (is_mixed and 1 < channels <= _MOST_SAMPLES):
            planes, pages = series.asarray(key=slice(channels)), channels
            image = _mixed(np.moveaxis(planes, 0, -1), imagej["LUTs"] if is_mixed else None)
        elif series.axes == "QYX" and series.shape[2] in (3, 4):  # an RGB array, saved as grey rows
            pixels.check_size(*series.shape[:2])
            image, pages = series.asarray(), len(series)
        elif page.photometric == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG:
            # tifffile leaves these unconverted. OpenCV converts them, and turns them upright.
            image, orientation = cv2.imdecode(np.fromfile(path, "u1"), cv2.IMREAD_COLOR_RGB), None
        else:
            image = _true_colours(page, profile)
        if page.photometric in (PHOTOMETRIC.SEPARATED, *_LAB):
            profile = None
        count = sum(len(each) for each in tiff.series if not each.keyframe.is_reduced)
        return Decoded(image, profile, orientation, count > pages)


def has_colour_planes(path: Path) -> bool:
    """Whether the file is one picture whose three colours are stored one after another."""
    with tifffile.TiffFile(path) as tiff:
        return tiff.series[0].axes in ("CYX", "SYX") and tiff.series[0].shape[0] == 3


def _check(page: Any) -> None:
    pixels.check_size(page.imagelength * page.imagedepth, page.imagewidth)
    if page.photometric not in _COLOUR_SAMPLES or page.samplesperpixel > _MOST_SAMPLES:
        kind = getattr(page.photometric, "name", page.photometric)
        raise InputError(
            f"this TIFF holds raw or other data that is no photograph ({kind}, with "
            f"{page.samplesperpixel} values a pixel). Export it as RGB."
        )


def _mixed(planes: Image, tables: Any) -> Image:
    """ImageJ gives each channel a colour table, and adds them up. Without any they are RGB."""
    if tables is None:
        return planes
    tints = np.array(tables, np.float32)[: planes.shape[2], :, -1] / 255
    return pixels.to_depth(planes.astype(np.float32) @ tints, planes.dtype)


def _true_colours(page: Any, profile: bytes | None) -> Image:
    kind, stored = page.photometric, page.asarray()
    stored = np.atleast_3d(np.moveaxis(stored, 0, -1) if page.axes[0] == "S" else stored)
    count = _COLOUR_SAMPLES[kind]
    if stored.shape[2] < count:  # L* alone, or a single ink
        raise InputError("this TIFF lacks some of its colour channels. Export it as RGB or grey.")
    if kind == PHOTOMETRIC.MINISBLACK and stored.shape[2] in (3, 4):
        count = 3  # scientific programs often leave RGB unmarked
    samples = _at_full_range(stored, page.bitspersample)
    values, alpha = samples[..., :count], samples[..., count : count + 1]
    extra = page.extrasamples[count - _COLOUR_SAMPLES[kind] :][:1]
    if extra == (EXTRASAMPLE.ASSOCALPHA,):
        cover = pixels.to_unit(alpha, pixels.white_level(values))
        values = pixels.to_depth(values / np.where(cover > 0, cover, 1), values.dtype)

    if kind == PHOTOMETRIC.PALETTE:
        table = page.colormap.T  # of 16 bits, though some programs fill only 8
        values = (table >> 8 * (table.max() > 255)).astype(np.uint8)[stored[..., 0].astype(np.intp)]
    elif kind == PHOTOMETRIC.MINISWHITE:
        values = values.dtype.type(pixels.white_level(values)) - values
    elif kind == PHOTOMETRIC.SEPARATED:
        values = colour.from_cmyk(values, profile)
    elif kind in _LAB:
        values = _from_lab(values, is_signed=kind == PHOTOMETRIC.CIELAB)
    has_alpha = alpha.size and extra != (EXTRASAMPLE.UNSPECIFIED,)
    image = np.dstack([values, alpha]) if has_alpha else values
    return image[..., 0] if image.shape[2] == 1 else image


def _at_full_range(samples: Image, bits: Any) -> Image:
    """Samples of 1, 4 or 12 bits, say, as 8 or 16."""
    if samples.dtype.kind not in "ub" or not isinstance(bits, int) or bits in (8, 16) or bits > 16:
        return samples
    dtype = np.uint8 if bits < 8 else np.uint16
    return pixels.to_depth(samples, dtype, np.iinfo(dtype).max / (2**bits - 1))


def _from_lab(values: Image, is_signed: bool) -> Image:
    if values.dtype.kind == "f":
        return colour.from_lab(values.astype(np.float32))
    white, step = pixels.white_level(values), 256 ** (values.itemsize - 1)
    lab = pixels.to_unit(values, white / 100)
    chroma = values[..., 1:]
    lab[..., 1:] = chroma.view(f"i{values.itemsize}") / step if is_signed else chroma / step - 128
    return pixels.to_depth(colour.from_lab(lab), values.dtype, white)
