"""Where dlib's landmark model comes from."""

import bz2
import hashlib
import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from napari_fet import scheme
from napari_fet.errors import FetError, ModelError
from napari_fet.io import downloads
from napari_fet.io.files import StrPath, write_bytes
from napari_fet.landmarks.detectors.taught import is_lesson

NAME = "shape_predictor_68_face_landmarks.dat"
SHA256 = "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f"
URL = f"http://dlib.net/files/{NAME}.bz2"
DEBIAN_PATH = Path("/usr/share/dlib") / NAME
VARIABLE = "NAPARI_FET_PREDICTOR"
_MAX_BYTES = 128 * 2**20

_loading = threading.Lock()


def predictor_path(chosen: StrPath = "") -> Path:
    """The model that the user chose, else Debian's, else dlib's own, downloaded once."""
    if (chosen := chosen or os.environ.get(VARIABLE, "")) and not is_lesson(chosen):
        if not Path(chosen).is_file():
            raise ModelError(f"{chosen}: there is no such landmark model. Check the path.")
        return Path(chosen)
    return DEBIAN_PATH if DEBIAN_PATH.is_file() else _downloaded()


def is_installed() -> bool:
    """Whether dlib's own predictor needs no download."""
    return DEBIAN_PATH.is_file() or downloads.cached_path(NAME).is_file()


def _downloaded() -> Path:
    path = downloads.cached_path(NAME)
    if path.is_file():
        return path
    advice = f"Install Debian's libdlib-data, or set {VARIABLE} to a copy of {NAME}."
    try:
        packed = downloads.download(URL, f"{NAME}.bz2", None)
    except FetError as error:
        raise ModelError(f"There is no landmark model: {error} {advice}") from error
    try:
        model = bz2.BZ2Decompressor().decompress(packed.read_bytes(), _MAX_BYTES)
    except OSError:
        model = b""
    packed.unlink()
    if hashlib.sha256(model).hexdigest() != SHA256:
        raise ModelError(f"The landmark model from {URL} has the wrong checksum. {advice}")
    write_bytes(path, model)
    return path


def load_predictor(chosen: StrPath = "") -> Any:
    """The shape predictor, loaded once for each version of its file."""
    with _loading:
        path = predictor_path(chosen)
        return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _load(path: Path, _modified: int) -> Any:
    import dlib

    try:
        if str(path).isascii():
            predictor = dlib.shape_predictor(str(path))
        else:  # on Windows dlib cannot open it. Its pickled state is the file's content
            predictor = dlib.shape_predictor.__new__(dlib.shape_predictor)
            predictor.__setstate__((path.read_bytes(),))
    except (RuntimeError, MemoryError, ValueError, OSError) as error:
        raise ModelError(f"{path}: this is not a dlib shape predictor. Choose another.") from error
    count = predictor(np.zeros((8, 8), np.uint8), dlib.rectangle(0, 0, 7, 7)).num_parts
    if count != scheme.COUNT:
        raise ModelError(f"{path}: this predictor places {count} points. Choose one for 68.")
    return predictor
