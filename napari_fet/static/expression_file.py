"""`.expression` files: a zip of one JSON document and the arrays that it refers to."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_fet import pixels, scheme
from napari_fet.errors import InputError, OutputError
from napari_fet.face import Face, as_landmarks
from napari_fet.io.archives import ArchiveFormat
from napari_fet.io.files import StrPath, check_output
from napari_fet.pixels import Plane
from napari_fet.static.detail import nose
from napari_fet.static.detail.extraction import Creases
from napari_fet.static.detail.grid import CELLS, COARSE_CELLS, grid_of
from napari_fet.static.gesture import Gesture
from napari_fet.static.lighting import Light
from napari_fet.static.motion import Motion, pose
from napari_fet.static.teeth import Teeth

MAX_WEIGHT, MAX_PARTS = 10, 64
FORMAT = ArchiveFormat("expression", ".expression", 1, 50, "Mix fewer expressions.")
_LEVELS = 4096  # whole numbers to a unit of log luminance; far finer than a picture's own


def write_gestures(path: StrPath, parts: Sequence[tuple[float, Gesture]], overwrite: bool) -> None:
    check_output(path, overwrite, [file for _, gesture in parts for file in gesture.files])
    if len(parts) > MAX_PARTS:
        raise OutputError(f"{path}: a file holds a mix of at most {MAX_PARTS} expressions.")
    FORMAT.write(path, {"parts": [_described(*part) for part in parts]}, overwrite)


def _described(weight: float, gesture: Gesture) -> dict[str, Any]:
    motion, creases, teeth = gesture.motion, gesture.creases(), gesture.teeth()
    planes = creases.change, creases.roughness, creases.relief
    change, roughness, relief = (pixels.to_depth(each, np.int16, _LEVELS) for each in planes)
    return {
        "weight": weight,
        "is_rest": gesture.is_rest,
        "motion": {name: getattr(motion, name).tolist() for name in ("rest", "moved", "gaze")},
        "creases": {
            "cells": creases.cells,
            "change": change,
            "roughness": roughness,
            "relief": relief,
            "nose": creases.nose,
        },
        "teeth": teeth and _described_teeth(teeth),
    }


def _described_teeth(teeth: Teeth) -> dict[str, Any]:
    return {
        "picture": pixels.to_depth(teeth.crop.image, np.uint16, 65535),
        "landmarks": teeth.crop.landmarks.tolist(),
        "white": teeth.light.white.tolist(),
        "cheeks": teeth.light.cheeks.tolist(),
    }


def read_gestures(path: StrPath) -> tuple[tuple[float, Gesture], ...]:
    content = FORMAT.read(path)
    try:
        if not 0 < len(content["parts"]) <= MAX_PARTS:
            raise ValueError("it has no parts, or too many")
        return tuple(_part(part, Path(path)) for part in content["parts"])
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: this expression is damaged ({error}). Save it again.") from error


def _part(part: dict[str, Any], path: Path) -> tuple[float, Gesture]:
    shapes = [
        _numbers(part["motion"][name], (scheme.COUNT, 2), -9, 9) for name in ("rest", "moved")
    ]
    motion = Motion(shapes[0], shapes[1], _numbers(part["motion"]["gaze"], (2, 2), -1, 1))
    pose.refuse_strays("neutral", motion.rest)
    stored, cells = part["creases"], CELLS[CELLS.index(part["creases"]["cells"])]
    change = _plane(stored["change"], cells)
    roughness, relief = (_plane(stored[name], COARSE_CELLS) for name in ("roughness", "relief"))
    flow = _numbers(stored["nose"], nose.flow_shape(), -2 * nose.REACH, 2 * nose.REACH).astype(
        np.float32
    )
    teeth = _teeth(part["teeth"]) if part["teeth"] else None
    weight = float(_numbers(part["weight"], (), -MAX_WEIGHT, MAX_WEIGHT))
    gesture = Gesture.of(motion, Creases(cells, change, roughness, relief, flow), teeth, path)
    return weight, replace(gesture, is_rest=part.get("is_rest") is True)


def _plane(stored: Any, cells: int) -> Plane:
    return pixels.to_unit(_numbers(stored, grid_of(cells).window.shape, -(2**15), 2**15), _LEVELS)


def _teeth(stored: dict[str, Any]) -> Teeth:
    picture, landmarks = pixels.as_image(stored["picture"]), as_landmarks(stored["landmarks"])
    if picture.dtype != np.uint16 or picture.shape[2:] not in ((), (3,)):
        raise ValueError("its teeth are no picture")
    pose.refuse_strays("teeth", _numbers(landmarks, landmarks.shape, -1e4, 1e4))
    white, cheeks = _numbers(stored["white"], (3,), 1e-12, 1e9), stored["cheeks"]
    light = Light(white, _numbers(cheeks, (2, 3), 1e-12, 1e9))
    return Teeth(Face(pixels.to_unit(picture), landmarks, is_part=True), light)


def _numbers(stored: Any, shape: tuple[int, ...], low: float, high: float) -> NDArray[np.float64]:
    numbers = np.asarray(stored, np.float64)
    if numbers.shape != shape or not ((low <= numbers) & (numbers <= high)).all():
        raise ValueError("some of its numbers are missing or out of range")
    return numbers
