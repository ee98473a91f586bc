"""Picture files: read upright and at full depth, and written without camera or location tags."""

import io
import logging
import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image
import tifffile
from PIL import ExifTags

from napari_fet import colour, pixels
from napari_fet.errors import FetError, InputError, OutputError, naming
from napari_fet.io import hdr, xmp
from napari_fet.io.files import (
    StrPath,
    check_input,
    check_output,
    check_suffix,
    is_system_file,
    write_bytes,
)
from napari_fet.io.tiff import Decoded, read_tiff
from napari_fet.pixels import Image

WRITABLE = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".pgm", ".ppm", ".gif")
SUFFIXES = (*WRITABLE, ".jfif", ".jpe", ".jp2", ".pnm", ".heic", ".heif", ".hif", ".avif")
"""Those of the pictures that are read."""
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".webm", ".mkv", ".avi"),
    *(".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".wmv"),
)
MAX_MEGABYTES = 2000
_TIFF = (".tif", ".tiff")
_PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "I", "I;16", "I;16B", "F")
# EXIF orientation: quarter turns anticlockwise, and whether to mirror afterwards.
_UPRIGHT = {2: (0, 1), 3: (2, 0), 4: (2, 1), 5: (3, 1), 6: (3, 0), 7: (1, 1), 8: (1, 0)}
_SAVE_OPTIONS: dict[str, dict[str, int]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 1},
    "WEBP": {"quality": 95},
}

logger = logging.getLogger(__name__)


class Picture(NamedTuple):
    image: Image
    profile: bytes | None = None


def natural_order(path: Path) -> list[int | str]:
    """A sort key that puts 2.png before 10.png."""
    parts = re.split(r"([0-9]+)", str(path).lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def pictures_in(folder: StrPath, recursive: bool = False) -> list[Path]:
    """The folder's picture files in natural order, without hidden ones."""
    return sorted(filter(is_picture, visible_in(folder, recursive)), key=natural_order)


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and path.is_file()


def visible_in(folder: StrPath, recursive: bool = False) -> list[Path]:
    """What a folder holds, without system files, hidden files and what is in hidden folders."""
    paths, depth = Path(folder).glob("**/*" if recursive else "*"), len(Path(folder).parts)
    return [
        path
        for path in paths
        if not is_system_file(path) and not any(name[0] == "." for name in path.parts[depth:])
    ]


def read_picture(path: StrPath) -> Picture:
    """Read a picture upright, at its own depth. Palette, CMYK and Lab pictures become RGB."""
    if Path(path).suffix.lower() in VIDEO_SUFFIXES:
        raise InputError(f"{path}: this is a video, and a still is needed. Save one of its frames.")
    path = check_input(path, MAX_MEGABYTES)
    with naming(path), warnings.catch_warnings():
        warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)  # ours is stricter
        try:
            decoded = read_tiff(path) if path.suffix.lower() in _TIFF else _read_with_pillow(path)
        except FetError:
            raise
        except PIL.Image.DecompressionBombError as error:
            raise InputError(
                f"the picture is over the limit of {pixels.MAX_PIXELS // 10**6} megapixels. "
                "Crop or shrink it."
            ) from error
        except Exception as error:  # decoders raise a dozen types on a damaged file
            raise InputError(
                f"this is not a picture, or it is damaged or cut short ({error}). "
                "Save it again as JPEG, PNG or TIFF."
            ) from error
        image = _upright(pixels.as_image(decoded.image), decoded.orientation)
        pixels.white_level(image)  # which refuses a picture whose black is not 0
    if decoded.has_more:
        logger.warning("%s holds several pages or frames; the first is used.", path)
    return Picture(np.ascontiguousarray(image), decoded.profile)


def _read_with_pillow(path: Path) -> Decoded:
    from pillow_heif import register_heif_opener

    register_heif_opener()  # whatever the suffix, as phones also call such files .jpg
    with PIL.Image.open(path) as opened:
        pixels.check_size(opened.height, opened.width)
        profile = opened.info.get("icc_profile") or None
        # Pillow cuts 16-bit colour to 8 bits; only its decoder's arguments tell.
        stored = str(opened.tile[0].args) if opened.tile else ""
        is_deep = opened.mode in ("RGB", "RGBA") and (";16B" in stored or "65535" in stored)
        opened.load()
        if is_deep:
            image = _decode_with_opencv(path)
            image = image[..., [0, 3]] if stored.startswith("LA") else image
        elif opened.mode == "CMYK":
            image, profile = colour.from_cmyk(np.asarray(opened), profile), None
        else:
            image = np.asarray(_in_plain_mode(opened))
        if image.dtype.kind in "iu" and image.dtype != np.uint8:
            image = image.astype(np.uint16)
        if coding := hdr.coding_of(opened, path):
            image, profile = hdr.tone_mapped(image, *coding), None
        orientation = opened.getexif().get(ExifTags.Base.Orientation)
        # A camera's JPEG has previews and gain maps as further frames.
        has_more = opened.format != "MPO" and getattr(opened, "is_animated", False)
        return Decoded(image, profile, orientation, has_more)


def _in_plain_mode(opened: PIL.Image.Image) -> PIL.Image.Image:
    if opened.mode in _PLAIN_MODES:
        return opened
    if opened.has_transparency_data:
        return opened.convert("RGBA")
    return opened.convert("L" if opened.mode == "1" else "RGB")


def _decode_with_opencv(path: Path) -> Image:
    return _swap_red_and_blue(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED))


def _swap_red_and_blue(image: Image) -> Image:
    return image[..., [2, 1, 0, 3][: image.shape[2]]] if pixels.is_colour(image) else image


def _upright(image: Image, orientation: int | None) -> Image:
    turns, mirror = _UPRIGHT.get(orientation or 1, (0, 0))
    turned = np.rot90(image, turns)
    return turned[:, ::-1] if mirror else turned


def check_picture_name(path: StrPath) -> str:
    """Refuse a name whose suffix is that of no format that is written, and return the suffix."""
    return check_suffix(path, WRITABLE)


def write_picture(
    path: StrPath,
    image: Image,
    profile: bytes | None = None,
    *,
    overwrite: bool = False,
    inputs: Iterable[StrPath | None] = (),
    altered: bool = True,
) -> None:
    """Write a picture atomically, in the format that its suffix names.

    Parameters
    ----------
    path
        The file. TIFF keeps any depth, PNG keeps 16 bits, and the other formats keep 8.
    image
        Grey or RGB, with or without alpha.
    profile
        The picture's ICC colour profile.
    overwrite
        Replace an existing file.
    inputs
        Files that are never replaced.
    altered
        Tag the file as an altered picture, unless its format has no tags (BMP, PGM and PPM).

    Returns
    -------
    None
    """
    suffix = check_picture_name(path)
    check_output(path, overwrite, inputs)
    with naming(path):
        try:
            content = encode_picture(pixels.as_image(image), suffix, profile, altered)
        except FetError:
            raise
        except (OSError, ValueError) as error:  # such as WebP's limit of 16,383 pixels a side
            raise OutputError(f"{suffix} cannot hold this picture ({error}). Use .png.") from error
    write_bytes(path, content)


def encode_picture(
    image: Image, suffix: str, profile: bytes | None = None, altered: bool = True
) -> bytes:
    """The bytes of a picture file of the format that `suffix` names."""
    image = image[..., 0] if image.shape[2:] == (1,) else image
    if suffix in _TIFF:
        buffer = io.BytesIO()
        tifffile.imwrite(
            buffer,
            image,
            photometric="rgb" if pixels.is_colour(image) else "minisblack",
            extrasamples=["unassalpha"] if pixels.has_alpha(image) else None,
            iccprofile=profile,
            extratags=[xmp.TIFF_TAG] if altered else None,
        )
        return buffer.getvalue()
    if suffix == ".png" and image.dtype != np.uint8:
        content = _encode_deep_png(image, profile)
    else:
        content = _encode_with_pillow(image, suffix, profile, xmp.ALTERED if altered else b"")
    return xmp.tag_picture(content) if altered else content


def _encode_with_pillow(image: Image, suffix: str, profile: bytes | None, packet: bytes) -> bytes:
    if image.dtype != np.uint8:
        logger.warning("A %s file holds 8 bits a sample; PNG and TIFF keep more.", suffix)
    image = pixels.to_uint8(image)
    if pixels.has_alpha(image) and suffix not in (".png", ".webp"):
        if image[..., -1].min() < 255:
            raise OutputError(f"{suffix} cannot hold this picture's transparency. Use .png.")
        image = pixels.colour_channels(image)
    kind, buffer = PIL.Image.registered_extensions()[suffix], io.BytesIO()
    PIL.Image.fromarray(image).save(
        buffer, kind, icc_profile=profile, xmp=packet, **_SAVE_OPTIONS.get(kind, {})
    )
    return buffer.getvalue()


def _encode_deep_png(image: Image, profile: bytes | None) -> bytes:
    deep = pixels.to_depth(image, np.uint16, 65535 / pixels.white_level(image))
    if deep.shape[2:] == (2,):  # OpenCV writes no grey with alpha, and a grey profile fits no RGB
        deep, profile = deep[..., [0, 0, 0, 1]], None
    kinds = [cv2.IMAGE_METADATA_ICCP] if profile else []
    metadata = [np.frombuffer(profile, np.uint8)] if profile else []
    _, encoded = cv2.imencodeWithMetadata(".png", _swap_red_and_blue(deep), kinds, metadata)
    return encoded.tobytes()
