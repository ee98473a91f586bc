"""Shape-free textures (Wei et al., figure 9), and the average face that they give."""

from collections.abc import Sequence

import numpy as np

from napari_fet import colour, pixels, scheme
from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.geometry import mesh
from napari_fet.geometry.alignment import fit_similarity, mean_shape
from napari_fet.geometry.warp import Triangles, warp
from napari_fet.geometry.window import Window
from napari_fet.pixels import Plane
from napari_fet.scheme import Points


def shape_free(
    face: Face, shape: Points, size: tuple[int, int], triangles: Triangles | None = None
) -> Plane:
    """`face` warped to the landmarks `shape`, in a picture of `size` (rows, columns).

    The surroundings follow the face rigidly. Values are from 0 to 1, without alpha. To warp
    there and back without an edge flipping, give the same `triangles` both ways.
    """
    to_points, points = mesh.vertices(shape), mesh.vertices(face.landmarks).copy()
    to_face = fit_similarity(shape, face.landmarks, scheme.RIGID)
    points[mesh.PINS] = to_face(to_points[mesh.PINS])
    triangles = mesh.triangulate(to_points) if triangles is None else triangles
    warped = warp(face.image, points, to_points, triangles, Window(0, 0, *size), outside=to_face)
    return pixels.to_unit(pixels.colour_channels(warped), face.white)


def average_faces(faces: Sequence[Face], like: Face | None = None) -> Face:
    """The mean texture on the mean shape.

    The result has the size and depth of `like`, or else of the first face, and its face is
    where that one's is. It is in sRGB, and in colour if any of the faces is.
    """
    if not len(faces):
        raise InputError("there are no faces to average. Give at least one.")
    like = like or faces[0]
    shapes, colours = zip(*((f.landmarks, pixels.is_colour(f.image)) for f in faces), strict=True)
    shape, in_colour = mean_shape(shapes), any(colours)
    shape = fit_similarity(shape, like.landmarks)(shape)
    # A turned face would sit to one side, so the jaw's ends are centred too.
    shape[:, 1] += (like.landmarks - shape)[[0, 16], 1].mean()
    size = like.image.shape[:2]
    total = np.zeros((*size, 3) if in_colour else size, np.float32)
    for face in faces:
        texture = colour.convert(shape_free(face, shape, size), face.profile, white=1)
        total += pixels.to_rgb(texture) if in_colour else texture
        del texture  # or two large ones would be held at once
    image = pixels.to_depth(total, like.image.dtype, like.white / len(faces))
    still_fits = in_colour == pixels.is_colour(like.image) and colour.agree(like.profile)
    return Face(image, shape, profile=like.profile if still_fits else None)


def blank_portrait(like: Face, width: int) -> Face:
    """A white 4:5 picture of the depth of `like`, with an upright face's landmarks in it."""
    shape = (width * 5 // 4, width, *like.image.shape[2:])
    image = np.full(shape, like.white, like.image.dtype)
    landmarks = (scheme.template() - [0, 0.5]) * 0.6 * width + np.array([0.4, 0.5]) * width
    return Face(image, landmarks, profile=like.profile)
