"""Landmarks and picture files for tests, made from the averaged samples."""

import shutil

import numpy as np

import napari_fet as fet
from napari_fet import scheme
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks import editing, samples
from napari_fet.landmarks.reading import read_faces
from napari_fet.landmarks.session import Session

POINTS = (scheme.template() * 300 + [200.125, 150.5]).round(3)
RECORD = FaceRecord.of(POINTS, DETECTED)


def copy_sample(folder, name="neutral", with_points=False):
    folder.mkdir(parents=True, exist_ok=True)
    for suffix in (".jpg", ".pts")[: 1 + with_points]:
        shutil.copy(samples.FOLDER / f"{name}{suffix}", folder)
    return folder / f"{name}.jpg"


def two_faces(path):
    """A small face on the left and a larger one on the right."""
    small = samples.sample_face("target_1").image[::3, ::3]
    large = samples.sample_face("target_2").image[::2, ::2]
    small = np.pad(small, [(0, len(large) - len(small)), (0, 0), (0, 0)], mode="edge")
    fet.write_picture(path, np.hstack([small, large]))
    return path


def correct(picture, number=48, offset=(3.5, -2), face=0):
    """Move one point and save it, as the workbench does. Returns the session."""
    session = Session(read_faces(picture), face)
    session.edit(editing.moved(session.record, [number], offset))
    session.save()
    return session
