"""Keyframes on their mean shape (Wei et al., section 5.1), ready to be mixed pixel by pixel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from napari_fet import pixels, scheme
from napari_fet.dynamic.settings import MAX_KEYFRAMES
from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.alignment import Similarity, face_width, fit_similarity, head_frame
from napari_fet.geometry.averaging import shape_free
from napari_fet.geometry.warp import Triangles
from napari_fet.geometry.window import Window
from napari_fet.pixels import Plane
from napari_fet.scheme import Points
from napari_fet.static.irises import shape_of
from napari_fet.static.motion.lips import opening
from napari_fet.static.motion.pose import Shape

_LIPS = scheme.GROUPS["lips"]
_MARGIN = 0.06  # face widths round the outline


@dataclass(frozen=True, eq=False)
class Textures:
    """(N, K, rows, columns[, 3]) pictures from 0 to 1, which all have the same `landmarks`.

    `between_lips` is a mask over the window `lips`.
    """

    images: Plane = field(repr=False)
    landmarks: Points = field(repr=False)
    triangles: Triangles = field(repr=False)
    lips: Window
    between_lips: Plane = field(repr=False)


@dataclass(frozen=True, eq=False)
class Keyframes:
    """N expressions of K sources.

    Attributes
    ----------
    faces
        For each source, its keyframes as they were given.
    shapes
        (N, K, 68, 2) landmarks with every head upright and in the same place.
    irises, depths
        (N, K, 2, 2) and (N, K, 68), which go with `shapes`. Depths may be unknown.
    skin
        The whole faces on the mean shape.
    mouths
        The mouths alone, where they need more pixels than `skin` has.
    """

    faces: list[list[Face]] = field(repr=False)
    shapes: Points = field(repr=False)
    irises: Points = field(repr=False)
    depths: Points | None = field(repr=False)
    skin: Textures
    mouths: Textures | None


def by_source(keyframes: Any) -> list[list[Face]]:
    """One source's keyframes, or several sources', as a list for each source."""
    given = list(keyframes) if np.iterable(keyframes) else [keyframes]
    nested = given and all(isinstance(each, list | tuple) for each in given)
    sources = [list(each) for each in given] if nested else [given]
    if not all(isinstance(face, Face) for faces in sources for face in faces):
        raise InputError("keyframes must be Faces. Make them with read_face or detect_faces.")
    counts = [len(faces) for faces in sources]
    if min(counts) < 2:
        raise InputError("An animation needs two keyframes or more, the neutral one first.")
    if min(counts) != max(counts):
        raise InputError(f"The sources have {counts} keyframes. Give each the same number.")
    if sum(counts) > MAX_KEYFRAMES:
        raise InputError(f"{sum(counts)} keyframes are over the limit of {MAX_KEYFRAMES}.")
    return sources


def split_evenly(keyframes: Sequence[Any], sources: int) -> list[list[Any]]:
    """A flat list, which holds one source's keyframes after another's, as a list for each."""
    count, extra = divmod(len(keyframes), sources)
    if extra:
        raise InputError(
            f"{len(keyframes)} keyframes do not divide among {sources} sources. "
            "Give each source the same number."
        )
    return [list(keyframes[source * count : (source + 1) * count]) for source in range(sources)]


def align_keyframes(sources: list[list[Face]], skin_width: float, mouth_width: float) -> Keyframes:
    """Warp the keyframes to their mean shape, at no more than those face widths in pixels."""
    upright = list(zip(*map(_upright, sources), strict=True))
    shapes, irises = (
        np.array([[getattr(shape, name) for shape in row] for row in upright])
        for name in ("landmarks", "irises")
    )
    has_depth = all(face.depth is not None for faces in sources for face in faces)
    depths = np.array([[shape.depth for shape in row] for row in upright]) if has_depth else None
    mean = _mean_with_open_lips(shapes)
    available = max(face_width(face.landmarks) for faces in sources for face in faces)
    skin_width, mouth_width = min(skin_width, available), min(mouth_width, available)
    skin = _textures(sources, mean, mesh.vertices(mean)[: mesh.PINS[0]], skin_width)
    mouths = None
    if mouth_width > 1.1 * skin_width and opening(mean) > 0.02:
        mouths = _textures(sources, mean, mean[_LIPS], mouth_width)
    return Keyframes(sources, shapes, irises, depths, skin, mouths)


def _upright(faces: list[Face]) -> list[Shape]:
    neutral = head_frame(faces[0].landmarks).inverse(faces[0].landmarks)
    return [
        shape_of(face).placed(fit_similarity(face.landmarks, neutral, scheme.RIGID))
        for face in faces
    ]


def _mean_with_open_lips(shapes: Points) -> Points:
    """The mean shape, with room for the most open mouth: teeth squeezed once stay blurred."""
    every = shapes.reshape(-1, scheme.COUNT, 2)
    mean, widest = every.mean(axis=0), max(every, key=opening)
    if opening(widest) > 0.04:
        lower_face = np.r_[scheme.JAW[3:-3], _LIPS]
        mean[lower_face] = widest[lower_face] + (mean - widest)[scheme.NOSE_BASE].mean(axis=0)
    return mean


def _textures(sources: list[list[Face]], mean: Points, covered: Points, width: float) -> Textures:
    scaled = Similarity(width / face_width(mean))
    window = Window.around(scaled(covered), _MARGIN * width + 2)
    landmarks = window.local(scaled(mean))
    triangles = mesh.fitting_triangles(mesh.vertices(landmarks))
    in_colour = any(pixels.is_colour(face.image) for faces in sources for face in faces)
    shape = (len(sources[0]), len(sources), *window.shape, *([3] if in_colour else []))
    images = np.empty(shape, np.float32)
    for source, faces in enumerate(sources):
        for index, face in enumerate(faces):
            texture = shape_free(face, landmarks, window.shape, triangles)
            images[index, source] = pixels.to_rgb(texture) if in_colour else texture
    lips = Window.around(landmarks[_LIPS], 0, window.shape)
    outline = lips.local(landmarks[scheme.INNER_LIPS])
    inside = masks.draw(lips.shape, [outline], 0.004 * width, 0.003 * width)
    return Textures(images, landmarks, triangles, lips, inside[..., None] if in_colour else inside)
