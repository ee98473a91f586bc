"""File > Open Sample."""

from pathlib import Path
from typing import Any

from qtpy.QtWidgets import QDialog, QVBoxLayout

from napari_fet.face import Face
from napari_fet.io.pictures import read_picture
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks import samples
from napari_fet.landmarks.fingerprints import stamped
from napari_fet.plugin.pictures import PATH, RECORDS
from napari_fet.plugin.work import Activity
from napari_fet.views.lesson_faces import lesson_face
from napari_fet.views.lesson_parts import GRAINY

LayerData = tuple[Any, dict[str, Any], str]
_GAP = 16


def smile() -> list[LayerData]:
    names = {"neutral": "Source, neutral", "smiling": "Source, smiling"}
    names |= {"neutral_2": "Source 2, neutral", "smiling_2": "Source 2, smiling"}
    names |= {file: file.replace("_", " ").capitalize() for file in samples.TARGETS}
    return _with_landmarks({name: samples.sample_face(file) for file, name in names.items()})


def emotions() -> list[LayerData]:
    names = {"Source, neutral": "neutral"}
    names |= {f"Source, {name}": file for name, file in samples.EMOTIONS.items()}
    names |= {"Target": samples.TARGETS[0]}
    return _with_landmarks({name: samples.sample_face(file) for name, file in names.items()})


def keyframes() -> list[LayerData]:
    faces = {
        f"Keyframe {number}": samples.sample_face(file)
        for number, file in enumerate(samples.KEYFRAMES, 1)
    }
    return _with_landmarks(faces | {"Target": samples.sample_face(samples.TARGETS[0])})


def grainy() -> list[LayerData]:
    return _with_landmarks({name: lesson_face(file) for name, file in GRAINY.items()})


def turned() -> list[LayerData]:
    return _with_landmarks({"Turned face": samples.sample_face("turned")})


def photographs() -> list[LayerData]:
    """Download the real photographs behind a progress bar. Cancelling opens nothing."""
    dialog, activity, paths = QDialog(), Activity(), dict[str, Path]()
    dialog.setWindowTitle("Real photographs")
    dialog.setMinimumWidth(420)
    QVBoxLayout(dialog).addWidget(activity)
    activity.cancel_button.clicked.connect(dialog.reject)

    def arrived(files: dict[str, Path]) -> None:
        paths.update(files)
        dialog.accept()

    activity.run(f"Downloading from the {samples.CREDIT}", samples.download_photographs, arrived)
    dialog.exec()
    activity.stop()
    pictures = {name: (read_picture(path).image, {PATH: path}) for name, path in paths.items()}
    return _side_by_side(pictures)


def _with_landmarks(faces: dict[str, Face]) -> list[LayerData]:
    return _side_by_side(
        {
            name: (face.image, {RECORDS: [stamped(face.image, FaceRecord.of(face.landmarks))]})
            for name, face in faces.items()
        }
    )


def _side_by_side(pictures: dict[str, tuple[Any, dict[str, Any]]]) -> list[LayerData]:
    layers: list[LayerData] = []
    for index, (name, (image, metadata)) in enumerate(pictures.items()):
        cell = zip(divmod(index, 4), image.shape, strict=False)
        translate = [count * (size + _GAP) for count, size in cell]
        metadata["credit"] = samples.CREDIT
        layers.append(
            (image, {"name": name, "translate": translate, "metadata": metadata}, "image")
        )
    return layers
