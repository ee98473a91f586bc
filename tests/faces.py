"""Faces, landmarks and picture files for tests, made from the averaged samples."""

import shutil
from functools import cache

import cv2
import numpy as np

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry import mesh
from napari_fet.geometry.alignment import Similarity
from napari_fet.geometry.warp import resample, warp
from napari_fet.geometry.window import Window
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks import editing, samples
from napari_fet.landmarks.reading import read_faces
from napari_fet.landmarks.session import Session
from napari_fet.static import motion
from napari_fet.static.motion import eyes
from napari_fet.static.motion.pose import Shape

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


@cache
def sample(name, width=640):
    face = samples.sample_face(name)
    face = face if width == 640 else scaled(face, width / 640)
    face.image.flags.writeable = False
    return face


def three(width=640):
    return [sample(name, width) for name in ("neutral", "smiling", "target_1")]


def acting(face, act):
    """The face warped to the landmarks that `act` makes of its own, in place."""
    points = face.landmarks.copy()
    act(points)
    start = mesh.vertices(face.landmarks)
    end = start.copy()
    end[:68] = points
    end[mesh.UNDER_BROWS] += (points - face.landmarks)[mesh.THICK_BROWS]
    whole = Window(0, 0, *face.image.shape[:2])
    image = warp(face.image, start, end, mesh.triangulate(start), whole, outside=Similarity())
    return fet.Face(image, points)


def raise_brows(points):
    points[scheme.GROUPS["brow"], 0] -= 12


def knit_brows(points):
    points[[20, 21, 22, 23]] += [[2, 3], [4, 6], [4, -6], [2, -3]]


def shut_eyes(points):
    points[scheme.UPPER_LIDS] = points[scheme.LOWER_LIDS]


def retarget(neutral, expression, target, depths=(None, None, None)):
    """The target's displacement, from three sets of landmarks alone."""
    pair = zip((neutral, expression), depths, strict=False)
    source = (Shape(points, eyes.middles(points), depth) for points, depth in pair)
    return motion.retarget([(1, motion.Motion.between(*source))], target, depths[2])


def scaled(face, factor):
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    image = cv2.resize(face.image, None, fx=factor, fy=factor, interpolation=method)
    return fet.Face(image, (face.landmarks + 0.5) * factor - 0.5)


def with_image(face, image):
    return fet.Face(image, face.landmarks)


def lit(face, gain):
    return with_image(face, np.clip(np.rint(face.image * gain), 0, 255).astype(np.uint8))


def side_lit(face):
    across = np.arange(face.image.shape[1])[:, None] - face.landmarks[27, 1]
    return lit(face, 0.65 + 0.35 * np.tanh(across / 60))


def mouth_colour(image, landmarks):
    """The mean colour of the middle of the gap between the lips."""
    row, column = np.rint(landmarks[[61, 62, 63, 65, 66, 67]].mean(axis=0)).astype(int)
    return image[row - 3 : row + 4, column - 15 : column + 16].mean(axis=(0, 1))


def distance(one, other):
    return np.abs(np.subtract(one, other, dtype=float))


# Views of a sample: the step and turn of a pixel, the corner, and the size.
AWKWARD = {
    "40 px wide": (9, 0, (88, 70)),
    "a tight crop": (8.5, 260 + 115j, (48, 48)),
    "tilted": (2 * np.exp(0.52j), 210 - 160j, (400, 320)),
    "cut by the edge": (2, 180j, (400, 230)),
}


def awkward(kind):
    gain, shift, size = AWKWARD[kind]
    face, view = sample("target_1"), Similarity(gain, shift)
    return fet.Face(resample(face.image, view, size), view.inverse(face.landmarks))


def assert_like_a_transfer(image, target):
    """`image` is much nearer to the transfer with the true landmarks than the target is."""
    wanted = fet.transfer(*three()[:2], target).image
    assert (
        np.square(distance(image, wanted)).sum()
        < 0.6 * np.square(distance(target.image, wanted)).sum()
    )
