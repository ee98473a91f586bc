"""One portrait, saved in the many ways that people save them."""

import struct
import zlib

import cv2
import numpy as np
import tifffile
from PIL import Image, ImageCms

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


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
