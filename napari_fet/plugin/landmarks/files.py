"""Landmark files in napari's File > Open and File > Save Selected Layers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from napari.utils.notifications import show_warning
from napari_builtins.io import napari_write_points

from napari_fet import scheme
from napari_fet.errors import InputError, OutputError
from napari_fet.io import landmarks
from napari_fet.io.files import StrPath
from napari_fet.io.formats.pairs import count_error
from napari_fet.io.pictures import SUFFIXES, is_picture, natural_order
from napari_fet.io.record import FaceRecord, NoLandmarksError, radius
from napari_fet.plugin.landmarks import style
from napari_fet.plugin.pictures import RECORDS

LayerData = tuple[Any, dict[str, Any], str]


def get_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    """Text and XML of other kinds are left to other readers."""
    if not isinstance(path, str):
        return None
    if Path(path).suffix.lower() == ".tem":
        return _read_template
    try:
        records = landmarks.read_records(path)
    except NoLandmarksError:
        return None if Path(path).suffix.lower() != ".ljson" else _read
    except InputError:
        return _read  # which says why
    return lambda _path: [_layer(path, records)]


def _read(path: str) -> list[LayerData]:
    return [_layer(path, landmarks.read_records(path))]


def _read_template(path: str) -> list[LayerData]:
    points = landmarks.read_template(path)
    looks = {"face_color": "red", "border_width": 0, "canvas_size_limits": style.DRAWN_SIZES}
    return [
        (points, {"name": Path(path).name, "size": radius(points) / 30 or 1, **looks}, "points")
    ]


def _layer(path: str, records: list[FaceRecord]) -> LayerData:
    """Several frames or pictures get a slider; pictures are in the order of their names."""
    if not any(record.picture or record.frame for record in records):
        records = [replace(record, picture=_picture_beside(path)) for record in records]
    data = np.concatenate([record.points for record in records])
    features = style.features(records)
    pictures = sorted({record.picture or Path() for record in records}, key=natural_order)
    slices = [record.frame or 0 for record in records]
    if len(pictures) > 1:
        places = {picture: place for place, picture in enumerate(pictures)}
        slices = [places[record.picture or Path()] for record in records]
        names = [record.picture.name if record.picture else "" for record in records]
        features["picture"] = np.repeat(names, scheme.COUNT)
    if any(slices):
        data = np.c_[np.repeat(slices, scheme.COUNT), data]
    if len(records) > 1:
        features["face"] = np.repeat(np.arange(1, len(records) + 1), scheme.COUNT)
    attributes = {
        "name": Path(path).name,
        "features": features,
        "size": np.repeat([radius(record.points) / 16 for record in records], scheme.COUNT),
        "canvas_size_limits": style.DRAWN_SIZES,
        "metadata": {RECORDS: tuple(records)},
    }
    return data, attributes | style.marks(records), "points"


def _picture_beside(path: StrPath) -> Path | None:
    """The picture that a landmark file is named after, if there is just one."""
    stem = Path(path).stem
    names = {stem, *(stem + end for suffix in SUFFIXES for end in (suffix, suffix.upper()))}
    found = [
        each for each in Path(path).parent.iterdir() if each.name in names and is_picture(each)
    ]
    return found[0] if len(found) == 1 else None


def write_points(path: str, data: Any, attributes: dict[str, Any]) -> list[str]:
    """Save a Points layer of whole faces. napari has asked before replacing a file."""
    if Path(path).suffix.lower() == ".csv" and RECORDS not in attributes.get("metadata", {}):
        # napari may pick this writer for any points, and its own CSV holds those and faces too.
        return [napari_write_points(str(path), data, attributes)]
    try:
        records = _records(np.asarray(data), attributes)
    except InputError as error:  # napari would swallow a ValueError
        raise OutputError(f"{path}: {error}") from error
    if Path(path).suffix.lower() == ".xml" and not any(record.picture for record in records):
        if not (picture := _picture_beside(path)):
            show_warning(f"{Path(path).name} names no picture, as none has the points' name.")
        records = [replace(record, picture=picture) for record in records]
    if copy := landmarks.write_records(path, records, overwrite=True, keep_foreign=True):
        show_warning(f"What {Path(path).name} held before is kept as {copy.name}.")
    return [str(path)]


def _records(data: Any, attributes: dict[str, Any]) -> list[FaceRecord]:
    if not len(data) or len(data) % scheme.COUNT:
        raise count_error(len(data))
    if data.shape[1] > 3:
        raise InputError("the points have over three axes. Keep the frame, row and column.")
    features = attributes.get("features", {})
    numbers = np.tile(np.arange(scheme.COUNT), len(data) // scheme.COUNT)
    if "number" in features:
        order = np.lexsort(
            [features["number"], features.get("face", np.arange(len(data)) // scheme.COUNT)]
        )
        if not np.array_equal(np.asarray(features["number"])[order], numbers):
            raise InputError(
                "points were deleted and others added, so their numbers are lost. "
                "Open the file again, and only move points."
            )
        data = data[order]
    faces = data.reshape(-1, scheme.COUNT, data.shape[1])
    known: Sequence[FaceRecord] = attributes.get("metadata", {}).get(RECORDS, ())
    if len(known) == len(faces):
        return [record.with_points(face[:, -2:]) for record, face in zip(known, faces, strict=True)]
    frames = [round(face[0, 0]) if data.shape[1] == 3 else None for face in faces]
    return [
        FaceRecord.of(face[:, -2:], frame=frame) for face, frame in zip(faces, frames, strict=True)
    ]
