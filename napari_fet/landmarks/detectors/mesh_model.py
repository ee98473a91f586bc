"""Where MediaPipe's face mesh model comes from: a chosen path, the cache, or its makers."""

import hashlib
import os
import threading
import time
import zipfile
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from napari_fet.errors import FetError, ModelError
from napari_fet.io import downloads

NAME = "face_landmarker.task"
URL = (
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/"
    + NAME
)
VARIABLE = "NAPARI_FET_MESH"
# The file is a zip. Its members are checked, so that a copy that was zipped anew serves too.
_SHA256 = {
    "face_detector.tflite": "b4578f35940bf5a1a655214a1cce5cab13eba73c1297cd78e1a04c2380b0152f",
    "face_landmarks_detector.tflite": (
        "c7d54204ce0448474c7f3fa9af494787c0965cbdd6f20fc72867e43046bd43d5"
    ),
    "geometry_pipeline_metadata_landmarks.binarypb": (
        "bdbcda96dfcb7da883da124aaa2c55dee49770d934f0fcc71747f8c21bdc75b4"
    ),
}
_LARGEST_MEMBER = 2**22
_TIMEOUT = 3  # seconds of silence, after which dlib's predictor may as well serve
_PAUSE = 24 * 3600  # seconds from a failed download to the next that nobody asked for

_loading = threading.Lock()


class MeshModel(NamedTuple):
    """The members of the model's file that are used."""

    finder: bytes
    placer: bytes
    geometry: bytes


def load_mesh(insist: bool = True) -> MeshModel | None:
    """The model, read once for each version of its file.

    If it cannot be downloaded, that is refused when you `insist`. Otherwise the answer is None,
    and no process tries again for a day. A wrong path in `VARIABLE` is always refused.
    """
    with _loading:
        if model := mesh_at_hand():
            return model
        path = downloads.cached_path(NAME)
        marker = path.with_suffix(".failed")
        if not insist and _has_just_failed(marker):
            return None
        try:
            return _downloaded(path)
        except (FetError, OSError) as error:
            with suppress(OSError):
                marker.touch()
            if not insist:
                return None
            raise ModelError(
                f"There is no face mesh model: {error} Set {VARIABLE} to a copy of {NAME}, "
                "or choose the detector dlib."
            ) from error


def mesh_at_hand() -> MeshModel | None:
    """The model, if it needs no download."""
    if chosen := os.environ.get(VARIABLE):
        if not Path(chosen).is_file():
            raise ModelError(f"{chosen}: there is no such face mesh model. Check {VARIABLE}.")
        return _read(Path(chosen))
    with suppress(ModelError, OSError):
        return _read(downloads.cached_path(NAME))
    return None


def _downloaded(path: Path) -> MeshModel:
    path.unlink(missing_ok=True)  # a damaged copy
    downloads.download(URL, NAME, None, _TIMEOUT)
    try:
        return _read(path)
    except ModelError as error:
        path.unlink(missing_ok=True)
        raise ModelError(f"{URL} sent another file than expected.") from error


def _has_just_failed(marker: Path) -> bool:
    try:
        return abs(time.time() - marker.stat().st_mtime) < _PAUSE
    except OSError:
        return False


def _read(path: Path) -> MeshModel:
    return _checked(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _checked(path: Path, _modified: int) -> MeshModel:
    refusal = ModelError(f"{path}: this is not MediaPipe's {NAME}, version 1. Get it from {URL}.")
    try:
        with zipfile.ZipFile(path) as archive:
            members = [archive.open(name).read(_LARGEST_MEMBER) for name in _SHA256]
    except PermissionError as error:
        raise ModelError(f"{path}: you may not read this file. Check its permissions.") from error
    except (OSError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise refusal from error
    if [hashlib.sha256(member).hexdigest() for member in members] != list(_SHA256.values()):
        raise refusal
    return MeshModel(*members)
