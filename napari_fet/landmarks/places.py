"""Where corrections are kept: beside a file, in a chosen folder, or under the pixels' own name."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import platformdirs

from napari_fet.errors import InputError
from napari_fet.io.files import StrPath, write_bytes
from napari_fet.io.landmarks import absolute
from napari_fet.io.locks import locked
from napari_fet.io.pictures import pictures_in
from napari_fet.io.tables import read_text
from napari_fet.pixels import Image, to_rgb

VARIABLE = "NAPARI_FET_CONFIG"
_VERSION = 1
_KEYED_PICTURES = 5


def config_folder() -> Path:
    return Path(os.environ.get(VARIABLE) or platformdirs.user_config_path("napari-fet"))


def _choices() -> dict[str, list[str]]:
    """For each folder of pictures, the folders ever chosen for its corrections, latest first."""
    path = config_folder() / "corrections.json"
    if not path.is_file():
        return {}
    try:
        stored = json.loads(read_text(path))
        if stored["version"] != _VERSION:
            raise ValueError("another version")
        return {key: list(map(os.fspath, chosen)) for key, chosen in stored["folders"].items()}
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(
            f"{path}: this list of correction folders is damaged or too new. "
            "Remove it, and choose the folders again."
        ) from error


def _unique_name(folder: Path) -> str:
    return f"{folder.name}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]}"


def choose_folder(pictures: StrPath, corrections: StrPath) -> Path:
    """Choose where a folder's corrections are saved from now on.

    The choice is remembered, and earlier corrections are still found.

    Parameters
    ----------
    pictures
        The folder of pictures. Its subfolders count too.
    corrections
        The folder to save in.

    Returns
    -------
    Path
        The folder that will be used. It is a subfolder if other pictures, whose names may be the
        same, already use the chosen one.
    """
    with locked(config_folder() / "corrections.json"):
        return _choose(Path(pictures).resolve(), Path(corrections).resolve())


def _choose(pictures: Path, chosen: Path) -> Path:
    choices = _choices()
    earlier = choices.pop(str(pictures), [])
    is_new = chosen != pictures and str(chosen) not in earlier
    if is_new and (any(str(chosen) in taken for taken in choices.values()) or pictures_in(chosen)):
        chosen /= _unique_name(pictures)
    probe = chosen / f".{_unique_name(pictures)}"
    write_bytes(probe, b"")  # refuses now what would fail at the first correction
    probe.unlink()
    choices[str(pictures)] = list(dict.fromkeys([str(chosen), *earlier]))
    content = json.dumps({"version": _VERSION, "folders": choices}, indent=1)
    write_bytes(config_folder() / "corrections.json", content.encode())
    return chosen


def places(picture: StrPath) -> list[Path]:
    """Where this picture's corrections may be. The first is saved to, or failing that the last.

    The name keeps the picture's suffix, so it is never that of a landmark file of the user's.
    """
    picture, choices = absolute(picture), _choices()
    chosen = [
        Path(folder) / picture.parent.relative_to(parent)
        for parent in picture.parents
        for folder in choices.get(str(parent), [])
    ]
    last_resort = config_folder() / "corrections" / _unique_name(picture.parent)
    return [folder / f"{picture.name}.ljson" for folder in (*chosen, picture.parent, last_resort)]


def pixel_key(image: Image) -> Path:
    """What stands for the file of a picture that has none. Nothing is written at this path."""
    return _key(1, [image])


def stack_key(count: int, picture: Callable[[int], Image]) -> Path:
    """The same for a stack or a clip, from a few of its pictures."""
    spread = np.unique(np.linspace(0, count - 1, _KEYED_PICTURES).astype(int))
    return _key(count, (to_rgb(picture(index)) for index in spread.tolist()))


def _key(count: int, images: Iterable[Image]) -> Path:
    digest = hashlib.sha256()
    for image in images:
        digest.update(f"{count} {image.shape} {image.dtype}".encode())
        digest.update(np.ascontiguousarray(image).data)
    return config_folder() / "corrections" / "layers" / digest.hexdigest()[:32]
