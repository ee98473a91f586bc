"""A picture file's face."""

import logging
from pathlib import Path
from typing import Any

from napari_fet.errors import NoFaceError
from napari_fet.face import Face
from napari_fet.io.files import StrPath
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks.detection import detect_faces

logger = logging.getLogger(__name__)


def read_face(path: StrPath, face: int = 1, **settings: Any) -> Face:
    """Read a picture and find its landmarks."""
    image, profile = read_picture(path)
    found = detect_faces(image, **settings)
    if len(found) < face:
        raise NoFaceError(f"{path}: no face was found. Place the landmarks by hand in napari.")
    return Face(image, found[face - 1].landmarks, Path(path), profile)
