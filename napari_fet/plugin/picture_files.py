"""File > Open for the pictures that napari has no reader of its own for, such as a phone's HEIC."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from napari_fet import pixels
from napari_fet.io.pictures import read_picture
from napari_fet.plugin.pictures import PATH, PROFILE

LayerData = tuple[Any, dict[str, Any], str]


def get_reader(path: str | list[str]) -> Callable[[str | list[str]], list[LayerData]]:
    return lambda paths: list(map(_layer, [paths] if isinstance(paths, str) else paths))


def _layer(path: str) -> LayerData:
    image, profile = read_picture(path)
    attributes = {
        "name": Path(path).stem,
        "rgb": pixels.is_colour(image),
        "contrast_limits": (0, pixels.white_level(image)),
        "metadata": {PATH: Path(path), PROFILE: profile},
    }
    return image, attributes, "image"
