"""Small JPEG pictures for the contact sheet and the widget."""

import cv2
import numpy as np

from napari_fet import colour, pixels, scheme
from napari_fet.face import Face
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.geometry.warp import resample
from napari_fet.pixels import Image

SHAPE = (200, 160)
_FACE_SHARE = 0.74  # of the thumbnail's width, for the detector's box
_QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 82]


def close_up(face: Face) -> bytes:
    """The face and a little round it."""
    box = fit_similarity(scheme.template(), face.landmarks)
    centre = complex(*box(np.array([[0.4, 0.5]]))[0])
    zoom = box.scale / (_FACE_SHARE * SHAPE[1])
    to_image = Similarity(zoom, centre - zoom * complex(*SHAPE) / 2)
    small = colour.convert(resample(face.image, to_image, SHAPE), face.profile, white=face.white)
    return _encoded(small, face.image)


def whole(image: Image) -> bytes:
    """All of a picture, whose framing matters too."""
    size = np.array(image.shape[:2])
    zoom = float((size / SHAPE).max())
    rows, columns = np.maximum(np.rint(size / zoom), 1).astype(int)
    to_image = Similarity(zoom, (zoom - 1) / 2 * (1 + 1j))
    return _encoded(resample(image, to_image, (rows, columns)), image)


def _encoded(small: Image, original: Image) -> bytes:
    small = pixels.to_uint8(small, pixels.white_level(original))
    return cv2.imencode(".jpg", pixels.to_rgb(small)[..., ::-1], _QUALITY)[1].tobytes()
