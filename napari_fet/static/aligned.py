"""The three faces on one shape: the target's, moved as the source moved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from napari_fet import pixels, scheme
from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.alignment import (
    Similarity,
    face_width,
    fit_similarity,
    head_frame,
    remembered,
)
from napari_fet.geometry.warp import Triangles, warp
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points
from napari_fet.static import motion, regions, turned
from napari_fet.static.settings import TransferSettings

ROLES = ("neutral", "expression", "target")
TITLES = {"neutral": "Source neutral", "expression": "Source expression", "target": "Target"}
_FURTHEST = 4  # face widths from the middle of the face
# For each vertex but the pins, the two landmarks whose mean motion it has when a head turns.
_LEADERS = np.array(
    [(number, number) for number in range(scheme.COUNT)]
    + [(0, 0), (0, 0), (0, 19), (19, 24), (16, 24), (16, 16), (16, 16)]
    + [(number, number) for number in (*scheme.UPPER_LIDS, *mesh.THICK_BROWS)]
)


@dataclass(frozen=True, eq=False)
class Aligned:
    """One mesh, with its vertices on each of the three faces and on the result.

    Attributes
    ----------
    faces, vertices
        By role: `neutral`, `expression` and `target`; an animation may add `teeth`.
    points
        The result's vertices, in the target's picture.
    window
        The pixels of the target that may change.
    limit
        The painted limit over `window`, softened, if there is one.
    """

    faces: dict[str, Face]
    vertices: dict[str, Points]
    points: Points
    triangles: Triangles
    window: Window
    limit: Plane | None
    settings: TransferSettings

    @cached_property
    def width(self) -> float:
        """The resting target's width in pixels, which sizes everything else."""
        return face_width(self.faces["target"].landmarks)

    @cached_property
    def face_window(self) -> Window:
        """The part of `window` that holds the face and its forehead."""
        return self.window.part(self.points[: mesh.PINS[0]], 0.02 * self.width)[0]

    @property
    def white(self) -> float:
        return self.faces["target"].white

    @property
    def views(self) -> tuple[Points, Points]:
        """The source's and the target's landmarks, which tell how each of them is turned."""
        return self.faces["expression"].landmarks, self.faces["target"].landmarks

    def warped(
        self, role: str, window: Window, grey: bool = False, vertices: Points | None = None
    ) -> Image:
        """The face `role` on the result's shape, in its own type, without alpha."""
        outside = Similarity() if role == "target" and window.step == 1 else None
        start = self.vertices[role] if vertices is None else vertices
        image = self.faces[role].image

        def moved(start: Points) -> Image:
            return pixels.colour_channels(
                warp(image, start, self.points, self.triangles, window, outside=outside, grey=grey)
            )

        if role == "target" or self.settings.shape == "source":
            return moved(start)
        target = self.faces["target"].landmarks
        return turned.from_near_side(moved, start, target, window.local(self.points))

    def unit(self, role: str, window: Window, grey: bool = False) -> Plane:
        """The same from 0 to 1, and in colour only if the target is and `grey` is not asked."""
        grey = grey or not pixels.is_colour(self.faces["target"].image)
        moved = self.warped(role, window, grey)
        values = pixels.to_unit(moved, self.faces[role].white)
        return values if grey else pixels.to_rgb(values)

    def face_mask(self, window: Window, inset: float = 0.035) -> Plane:
        """1 well inside the face's outline, fading to 0 at it; `inset` is in face widths."""
        cells, points = inset * self.width / window.step, window.local(self.points)
        if self.settings.shape == "target":
            return masks.draw(window.shape, [points[mesh.OUTLINE]], -cells, 0.45 * cells)
        # In profile the jaw line no longer goes round the nose and the lips.
        on_face = self.triangles[mesh.within(self.triangles, np.arange(mesh.PINS[0]))]
        covered = masks.draw(window.shape, points[on_face], feather=cells)
        return masks.smoothstep(covered, 0.6, 0.99)

    def chosen(self, mask: Plane, window: Window) -> Plane:
        """`mask`, less the regions that the settings leave out."""
        shares = regions.region_mask(self.settings, self.points[: scheme.COUNT], window)
        return mask if shares is None else mask * shares


def align(
    neutral: Face,
    expression: Face,
    target: Face,
    settings: TransferSettings,
    limit: ArrayLike | None = None,
    shapes: tuple[Points, Points] | None = None,
    teeth: Face | None = None,
) -> Aligned:
    """Move the target's mesh, and find the same vertices on the source's two pictures."""
    for role, face in zip(ROLES, (neutral, expression, target), strict=True):
        _refuse_strays(role, face.landmarks, head_frame(face.landmarks).scale)
    _refuse_strays("target", target.landmarks, face_width(target.landmarks))
    shapes = shapes or (neutral.landmarks, expression.landmarks)
    rest = target.landmarks
    if settings.shape == "source":
        whole = motion.source_shape(*shapes, rest) - rest
    else:
        whole = motion.retarget(*shapes, rest)
    displacement = whole * settings.strength * regions.landmark_shares(settings)[:, None]

    room = _room(rest, rest + displacement, settings)
    start = _vertices(rest) if room is None else mesh.vertices(rest, room)
    window = Window.around(start, within=target.image.shape)
    soft = None if limit is None else regions.soft_limit(limit, target, window)
    if soft is not None:
        displacement *= regions.painted_shares(soft, window, rest)[:, None]

    faces = {"neutral": neutral, "expression": expression} | ({"teeth": teeth} if teeth else {})
    vertices = {role: _vertices(face.landmarks) for role, face in faces.items()}
    faces["target"], vertices["target"] = target, start
    points, triangles = start.copy(), _resting_triangles(rest)
    if settings.shape == "source":
        points = _posed(start, displacement)
        onto_source = fit_similarity(rest + whole, expression.landmarks)
        vertices["expression"] = onto_source(_posed(start, whole))
        vertices["expression"][: scheme.COUNT] = expression.landmarks
        triangles = _read_only(turned.seen_triangles(points, triangles))
    else:
        points[: scheme.COUNT] = motion.uncrossed(rest + displacement, rest)
        points[mesh.LASHES] = mesh.lashes(points, head_frame(rest).scale)
        points[mesh.UNDER_BROWS] += displacement[mesh.THICK_BROWS]
        points = motion.unfolded(points, start, triangles)
    return Aligned(faces, vertices, points, triangles, window, soft, settings)


def _refuse_strays(role: str, landmarks: Points, width: float) -> None:
    """The grids are sized by the face, so a far point would ask for any amount of memory."""
    distances = np.abs(landmarks - landmarks.sum(axis=0) / scheme.COUNT)
    if distances.max() > _FURTHEST * width:
        raise InputError(
            f"landmark {distances.argmax() // 2} of the {role} picture is far from the rest of "
            "the face. Put it back."
        )


def _posed(start: Points, displacement: Points) -> Points:
    """The mesh in another head's pose. The forehead goes with the brows and temples under it."""
    points = start.copy()
    points[: mesh.PINS[0]] += displacement[_LEADERS].mean(axis=1)
    return points


def _room(rest: Points, moved: Points, settings: TransferSettings) -> Points | None:
    """What the pins must enclose besides the resting face."""
    if settings.shape == "source":
        both = np.concatenate([_vertices(rest)[: mesh.PINS[0]], moved])
        return both + 0.3 * (both - rest[30])  # a turning head needs more slack
    # Their margin is enough for a small motion.
    reach = np.abs(moved - rest).max() / face_width(rest)
    share = masks.smoothstep(reach, 0.12, 0.3)
    return rest + (moved - rest) * share if share else None


@remembered
def _vertices(landmarks: Points) -> Points:
    return _read_only(mesh.vertices(landmarks))


@remembered
def _resting_triangles(landmarks: Points) -> Triangles:
    return _read_only(mesh.fitting_triangles(_vertices(landmarks)))


def _read_only(array: Image) -> Image:
    array.flags.writeable = False
    return array
