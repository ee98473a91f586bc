"""Give one person's facial expression to another person's photograph.

Points are (row, column), counted from 0 at the centre of the top left pixel. Pictures are
(rows, columns) or (rows, columns, channels) arrays: grey or RGB, with or without alpha.
"""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that the command line and napari start quickly.
_HOMES = {
    "Face": "face",
    "FetError": "errors",
    "animate": "dynamic.animation",
    "average_faces": "geometry.averaging",
    "detect_faces": "landmarks.detection",
    "frontalize": "frontal.frontalization",
    "read_face": "landmarks.reading",
    "read_landmarks": "io.landmarks",
    "reenact": "dynamic.reenactment",
    "transfer": "static.transfer",
    "write_landmarks": "io.landmarks",
    "write_picture": "io.pictures",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
