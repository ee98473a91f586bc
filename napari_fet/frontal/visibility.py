"""How well the camera saw each cell of the atlas."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.frontal import atlas
from napari_fet.frontal.pose import Pose
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.alignment import Similarity
from napari_fet.geometry.masks import blur, smoothstep
from napari_fet.geometry.warp import coordinate_map
from napari_fet.pixels import Plane
from napari_fet.scheme import Points

_SMOOTHING = 0.03 * atlas.CELLS
_SEEN_WELL = (0.25, 0.6)  # foreshortening from useless to good enough
_EDGE_ON = (0.03, 0.15)
# At this parallax the nose hides the far cheek, and the outline cuts through it.
_FAR_SIDE_HIDDEN = (0.36, 0.46)
_FAR_HAIR_HIDDEN = (0.41, 0.43)  # brief, as two outlines show through each other meanwhile
_MIDLINE = 0.03
_WINK = (0.3, 0.45)  # how much narrower one eye is
_GLANCE = (0.018, 0.028)  # how far the iris is from the eye's middle


def _stretch(seen: Points, frontal: Points) -> Plane:
    """The area that each cell had in the picture, as a share of its area from the front."""
    own, in_picture, from_front = (
        mesh.signed_areas(points, atlas.triangles()) for points in (atlas.vertices(), seen, frontal)
    )
    # Lips or lids that were shut, or crossed, from the front too are not hidden by the turn.
    least = 0.1 * np.abs(own) / atlas.CELLS**2
    ratios = (in_picture * np.sign(from_front) + least) / (np.abs(from_front) + least)
    return blur(ratios.clip(0, 1.6).astype(np.float32).take(_triangle_numbers()), _SMOOTHING)


def visibility(pose: Pose) -> Plane:
    """1 where the picture is kept, and 0 where it must be filled.

    A place that the other side shows no better is kept.
    """
    stretch = _stretch(pose.seen, pose.frontal)
    best = np.maximum(stretch, stretch[:, ::-1]).clip(1e-6, 1)
    face = blur(atlas.face_mask(), 0.01 * atlas.CELLS)
    skin, rest = (
        float(smoothstep(abs(pose.pan), *span)) for span in (_FAR_SIDE_HIDDEN, _FAR_HAIR_HIDDEN)
    )
    hidden = far_side(pose.pan) * (rest + face * (skin - rest))
    poor = 1 - smoothstep(stretch / best, *_SEEN_WELL) * smoothstep(best, *_EDGE_ON)
    # Hair and background are not symmetric, so a poor view of them beats patches of another.
    seen = (1 - poor * face) * (1 - hidden)
    cut_off = beyond_edge(pose)
    return seen * (1 - cut_off * np.maximum(atlas.face_mask(), (seen * (1 - cut_off))[:, ::-1]))


def far_side(pan: float) -> Plane:
    """1 on the half that is turned away, as (1, columns)."""
    return smoothstep(atlas.across() * float(np.sign(pan)), -_MIDLINE, _MIDLINE)


def own_eyes(texture: Plane, pose: Pose) -> Plane:
    """1 on the eyes if the far one must be kept, however poorly seen, and else 0.

    The near eye's mirror image would undo a wink, and make a sideways glance a squint.
    """
    seen = pose.steps[0]
    gaps = np.linalg.norm(seen[scheme.UPPER_LIDS] - seen[scheme.LOWER_LIDS], axis=1)
    narrow, wide = sorted(gaps.reshape(2, 2).mean(axis=1))
    wink = smoothstep(1 - narrow / (wide + 1e-9), *_WINK)
    near, grey = _eyes() * (1 - far_side(pose.pan)), texture.mean(axis=2)
    iris = near * np.maximum(np.median(grey[near > 0.3]) - grey, 0) + 1e-6 * near
    glance = np.vdot(iris.sum(axis=0) / iris.sum() - near.sum(axis=0) / near.sum(), atlas.across())
    wanted = max(wink, smoothstep(abs(glance), *_GLANCE)) * smoothstep(abs(pose.pan), 0.1, 0.2)
    return _eyes() * float(wanted)


def beyond_edge(pose: Pose) -> Plane:
    """1 on the cells that lie beyond the picture's edge."""
    where = coordinate_map(
        pose.in_picture, atlas.vertices(), atlas.triangles(), atlas.WINDOW.shape, Similarity()
    )
    outside = 255 - cv2.inRange(where, (-1.0, -1.0), (float(pose.size[1]), float(pose.size[0])))
    return blur(outside / np.float32(255), 0.01 * atlas.CELLS)


@cache
def _triangle_numbers() -> NDArray[np.int32]:
    numbers = np.zeros(atlas.WINDOW.shape, np.int32)
    for number, corners in enumerate(atlas.vertices()[atlas.triangles()]):
        cv2.fillConvexPoly(numbers, np.rint(corners[:, ::-1]).astype(np.int32), number)
    return numbers


@cache
def _eyes() -> Plane:
    outlines = [atlas.vertices()[eye] for eye in (scheme.LEFT_EYE, scheme.RIGHT_EYE)]
    return masks.draw(atlas.WINDOW.shape, outlines, 0.01 * atlas.CELLS, 0.008 * atlas.CELLS)
