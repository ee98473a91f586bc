"""Sample faces, and changes planted on them."""

from functools import cache

import cv2
import numpy as np

import napari_fet as fet
from napari_fet.landmarks.samples import sample_face


@cache
def sample(name, width=640):
    face = sample_face(name)
    face = face if width == 640 else scaled(face, width / 640)
    face.image.flags.writeable = False
    return face


def three(width=640):
    return [sample(name, width) for name in ("neutral", "smiling", "target_1")]


def scaled(face, factor):
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    image = cv2.resize(face.image, None, fx=factor, fy=factor, interpolation=method)
    return fet.Face(image, (face.landmarks + 0.5) * factor - 0.5)


def with_image(face, image):
    return fet.Face(image, face.landmarks)


def lit(face, gain):
    return with_image(face, np.clip(np.rint(face.image * gain), 0, 255).astype(np.uint8))


def side_lit(face):
    across = np.arange(face.image.shape[1])[:, None] - face.landmarks[27, 1]
    return lit(face, 0.65 + 0.35 * np.tanh(across / 60))


def mouth_colour(image, landmarks):
    """The mean colour of the middle of the gap between the lips."""
    row, column = np.rint(landmarks[[61, 62, 63, 65, 66, 67]].mean(axis=0)).astype(int)
    return image[row - 3 : row + 4, column - 15 : column + 16].mean(axis=(0, 1))


def distance(one, other):
    return np.abs(np.subtract(one, other, dtype=float))
