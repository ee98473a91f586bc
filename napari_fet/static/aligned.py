"""The three faces on one shape: the target's, moved as the source moved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from napari_fet import pixels, scheme
from napari_fet.face import Face
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.alignment import Similarity, face_width, head_frame
from napari_fet.geometry.warp import Triangles, warp
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points
from napari_fet.static import motion, regions, turned
from napari_fet.static.settings import TransferSettings

ROLES = ("neutral", "expression", "target")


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

    @cached_property
    def white(self) -> float:
        return pixels.white_level(self.faces["target"].image)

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
        values = pixels.to_unit(moved, pixels.white_level(self.faces[role].image))
        return values if grey else pixels.to_rgb(values)

    def face_mask(self, window: Window, inset: float = 0.035) -> Plane:
        """1 well inside the face's outline, fading to 0 at it; `inset` is in face widths."""
        cells = inset * self.width / window.step
        outline = window.local(self.points[mesh.OUTLINE])
        return masks.draw(window.shape, [outline], -cells, 0.45 * cells)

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
    shapes = shapes or (neutral.landmarks, expression.landmarks)
    rest = target.landmarks
    if settings.shape == "source":
        whole = motion.source_shape(*shapes, rest) - rest
    else:
        whole = motion.retarget(*shapes, rest)
    displacement = whole * settings.strength * regions.landmark_shares(settings)[:, None]

    start = mesh.vertices(rest, room_for=_room(rest, rest + displacement, settings))
    window = Window.around(start, within=target.image.shape)
    soft = None if limit is None else regions.soft_limit(limit, target, window)
    if soft is not None:
        displacement *= regions.painted_shares(soft, window, rest)[:, None]

    points = start.copy()
    if settings.shape == "source":
        points[: mesh.PINS[0]] = mesh.vertices(rest + displacement)[: mesh.PINS[0]]
        triangles = mesh.triangulate(points)
    else:
        points[: scheme.COUNT] = motion.uncrossed(rest + displacement, rest)
        points[mesh.LASHES] = mesh.lashes(points, head_frame(rest).scale)
        points[mesh.UNDER_BROWS] += displacement[mesh.THICK_BROWS]
        triangles = mesh.triangulate(start)
        points = motion.unfolded(points, start, triangles)

    faces = {"neutral": neutral, "expression": expression} | ({"teeth": teeth} if teeth else {})
    vertices = {role: mesh.vertices(face.landmarks) for role, face in faces.items()}
    faces["target"], vertices["target"] = target, start
    return Aligned(faces, vertices, points, triangles, window, soft, settings)


def _room(rest: Points, moved: Points, settings: TransferSettings) -> Points | None:
    """What the pins must enclose besides the resting face."""
    if settings.shape == "source":
        return mesh.vertices(moved)[: mesh.PINS[0]]
    # Pins that followed every small motion would change the mesh from frame to frame.
    reach = np.abs(moved - rest).max() / face_width(rest)
    return rest + (moved - rest) * masks.smoothstep(reach, 0.12, 0.3)
