"""One portrait, saved in the many ways that people save them."""

import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import Image, ImageCms

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
PROPHOTO = imagecodecs.cms_profile(
    "rgb",
    whitepoint=(0.3457, 0.3585, 1),
    primaries=(0.7347, 0.2653, 1, 0.1596, 0.8404, 1, 0.0366, 0.0001, 1),
    gamma=1.8,
)


def in_prophoto(image):
    """8-bit RGB in ProPhoto, by Pillow."""
    profiles = map(io.BytesIO, (PROFILE, PROPHOTO))
    return np.asarray(ImageCms.profileToProfile(Image.fromarray(image), *profiles))


def phone_exif():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "A camera maker", 0x8825: {1: "N", 2: (51.0, 30.0, 0.0)}})
    return exif


def _pillow(mode="RGB", **options):
    return lambda path, image: Image.fromarray(image).convert(mode).save(path, **options)


def _sideways(path, image):
    Image.fromarray(np.rot90(image)).save(path, exif=phone_exif(), icc_profile=PROFILE, quality=95)


def _deep(image):
    return image.astype(np.uint16) * 256 + 77


def _opencv(path, image):
    cv2.imwrite(str(path), _deep(image)[..., ::-1])


def _heic(path, image):
    turned = pillow_heif.from_pillow(Image.fromarray(np.rot90(image)))
    turned.save(path, quality=90, exif=phone_exif().tobytes())


def _tiff(photometric, stored=lambda image: image, **options):
    return lambda p, i: tifffile.imwrite(p, stored(i), photometric=photometric, **options)


def _planes(image):
    return np.moveaxis(image, -1, 0)


def _grey(image):
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def _inks(image):
    return np.dstack([65535 - _deep(image), np.zeros(image.shape[:2], np.uint16)])


def _lab(path, image):
    ImageCms.profileToProfile(
        Image.fromarray(image), io.BytesIO(PROFILE), ImageCms.createProfile("LAB"), outputMode="LAB"
    ).save(path)


def _composite_of_blue_green_and_red(path, image):
    tables = [np.outer(tint, np.arange(256)).astype(np.uint8) for tint in np.eye(3)[::-1]]
    metadata = {"mode": "composite", "LUTs": tables}
    tifffile.imwrite(path, _planes(_deep(image))[::-1], imagej=True, metadata=metadata)


def _half_clear(image):
    return np.dstack([image // 2, np.full(image.shape[:2], 127, np.uint8)])


# File name: how it is written, and the channels and type that it must be read as.
SAVED = {
    "Портрет 写真.JPG": (_pillow(quality=95), (3,), np.uint8),
    "sideways.jpg": (_sideways, (3,), np.uint8),
    "sideways.png": (_sideways, (3,), np.uint8),
    "sideways.webp": (_sideways, (3,), np.uint8),
    "sideways.tif": (
        lambda p, i: Image.fromarray(np.rot90(i)).save(p, tiffinfo={274: 6}),
        (3,),
        np.uint8,
    ),
    "cmyk.jpg": (_pillow("CMYK", quality=95), (3,), np.uint8),
    "palette.png": (
        lambda path, image: Image.fromarray(image).quantize().save(path),
        (3,),
        np.uint8,
    ),
    "one frame.gif": (
        lambda path, image: Image.fromarray(image).quantize().save(path),
        (3,),
        np.uint8,
    ),
    "alpha.png": (_pillow("RGBA"), (4,), np.uint8),
    "grey with alpha.png": (_pillow("LA"), (2,), np.uint8),
    "grey.pgm": (_pillow("L"), (), np.uint8),
    "plain.bmp": (_pillow(), (3,), np.uint8),
    "lzw.tif": (_pillow(compression="tiff_lzw"), (3,), np.uint8),
    "deep.png": (_opencv, (3,), np.uint16),
    "deep.ppm": (_opencv, (3,), np.uint16),
    "deep lzw.tiff": (_opencv, (3,), np.uint16),
    "deep grey.pgm": (
        lambda path, image: cv2.imwrite(str(path), _deep(image)[..., 1]),
        (),
        np.uint16,
    ),
    "deep sideways.tif": (
        lambda p, i: tifffile.imwrite(p, np.rot90(_deep(i)), extratags=[(274, "H", 1, 6)]),
        (3,),
        np.uint16,
    ),
    "float.tif": (
        lambda p, i: tifffile.imwrite(p, np.float32(i / 255), photometric="rgb"),
        (3,),
        np.float32,
    ),
    "phone.HEIC": (_heic, (3,), np.uint8),
    "heic under another name.jpg": (_heic, (3,), np.uint8),
    "sideways.avif": (_sideways, (3,), np.uint8),
    "download.jfif": (_pillow(quality=95), (3,), np.uint8),
    "grey sideways.tif": (
        _tiff("minisblack", lambda i: np.rot90(_grey(i)), extratags=[(274, "H", 1, 6)]),
        (),
        np.uint8,
    ),
    "cmyk.tif": (_pillow("CMYK"), (3,), np.uint8),
    "deep cmyk.tif": (_tiff("separated", _inks), (3,), np.uint16),
    "lab.tif": (_lab, (3,), np.uint8),
    "ycbcr.tif": (_pillow("YCbCr"), (3,), np.uint8),
    "jpeg.tif": (_tiff("rgb", compression="jpeg"), (3,), np.uint8),
    "palette.tif": (lambda p, i: Image.fromarray(i).quantize().save(p), (3,), np.uint8),
    "white is zero.tif": (_tiff("miniswhite", lambda i: 65535 - _deep(_grey(i))), (), np.uint16),
    "planes.tif": (_tiff("rgb", _planes, planarconfig="separate", tile=(64, 64)), (3,), np.uint8),
    "unmarked.tif": (_tiff("minisblack", planarconfig="contig"), (3,), np.uint8),
    "a page a row.tif": (_tiff("minisblack"), (3,), np.uint8),
    "premultiplied.tif": (_tiff("rgb", _half_clear, extrasamples=["assocalpha"]), (4,), np.uint8),
    "predicted float.tif": (
        _tiff("minisblack", lambda i: np.float32(_grey(i) / 255), compression="zlib", predictor=3),
        (),
        np.float32,
    ),
    "composite.tif": (
        _tiff(None, lambda i: _planes(_deep(i)), imagej=True, metadata={"mode": "composite"}),
        (3,),
        np.uint16,
    ),
    "composite in another order.tif": (_composite_of_blue_green_and_red, (3,), np.uint16),
}


def save(folder, name, image):
    SAVED[name][0](folder / name, image)
    return folder / name


def huge_png(side):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", b"") + chunk(b"IEND", b"")
