"""One mesh on the target, and on the result: the target's shape, moved as the source moved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from napari_fet import pixels, scheme
from napari_fet.errors import SettingError
from napari_fet.face import Face
from napari_fet.geometry import curves, masks, mesh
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
from napari_fet.static import regions, turned
from napari_fet.static.detail.grid import grid_of
from napari_fet.static.detail.skin import skin_mask
from napari_fet.static.gesture import Gesture, Photographs
from napari_fet.static.motion import eyes, folds, pose, retarget
from napari_fet.static.settings import TransferSettings

ROLES = ("neutral", "expression", "target")
TITLES = {"neutral": "Source neutral", "expression": "Source expression", "target": "Target"}
_LEFT, _RIGHT = scheme.LEFT_TEMPLE, scheme.RIGHT_TEMPLE
_LEFT_BROW, _RIGHT_BROW = scheme.LEFT_BROW_MIDDLE, scheme.RIGHT_BROW_MIDDLE
# For each vertex but the pins, the two landmarks whose mean motion it has when a head turns.
_LEADERS = np.array(
    [(number, number) for number in range(scheme.COUNT)]
    + [(_LEFT, _LEFT), (_LEFT, _LEFT), (_LEFT, _LEFT_BROW), (_LEFT_BROW, _RIGHT_BROW)]
    + [(_RIGHT, _RIGHT_BROW), (_RIGHT, _RIGHT), (_RIGHT, _RIGHT)]
    + [(number, number) for number in (*scheme.UPPER_LIDS, *mesh.THICK_BROWS)]
)

Weighted = Sequence[tuple[float, Gesture]]


@dataclass(frozen=True, eq=False)
class Aligned:
    """One mesh, with its vertices on each face and on the result.

    Attributes
    ----------
    given, target
        The target as it was given, and as it is moved from: at rest, if its own expression was
        taken off.
    gestures
        The expression's parts, each with its share of `scale`, the largest of their weights.
    start, points
        The target's and the result's vertices, in the target's picture.
    gaze
        (2, 2) the step of each iris, down and across, in eye widths.
    window
        The pixels of the target that may change.
    limit
        The painted limit over `window`, softened, if there is one.
    erased
        Where no shading may arrive, likewise.
    """

    given: Face
    target: Face
    gestures: Weighted
    scale: float
    start: Points
    points: Points
    gaze: Points
    triangles: Triangles
    window: Window
    limit: Plane | None
    settings: TransferSettings
    erased: Plane | None = None

    @property
    def photographs(self) -> Photographs | None:
        """The source's pictures. A stored expression has none, and nor has a mix of several."""
        return self.gestures[0][1].photographs if len(self.gestures) == 1 else None

    @property
    def faces(self) -> dict[str, Face | None]:
        """By role: `neutral` and `expression`, which are None without photographs, and `target`."""
        source = self.photographs
        pair = (source.neutral, source.expressive) if source else (None, None)
        return dict(zip(ROLES, (*pair, self.given), strict=True))

    @cached_property
    def vertices(self) -> dict[str, Points | None]:
        """The mesh on each of the `faces`."""
        source = self.photographs
        pair = (
            map(self.vertices_on, (source.neutral, source.expressive)) if source else (None, None)
        )
        own = self.start.copy()
        own[: mesh.PINS[0]] = mesh.vertices(self.given.landmarks)[: mesh.PINS[0]]
        return dict(zip(ROLES, (*pair, own), strict=True))

    def vertices_on(self, source: Face) -> Points:
        photographs = self.photographs
        seen = self.gestures[0][1].motion.seen
        is_posed = (
            self.settings.shape == "source" and photographs and photographs.expressive is source
        )
        if not (is_posed and seen):
            return mesh.vertices(source.landmarks)
        # A head in profile has no forehead between its temples, so it takes the result's.
        rest = self.target.landmarks
        posed = _posed(self.start, pose.source_shape(*seen, rest) - rest)
        vertices = fit_similarity(posed[: scheme.COUNT], source.landmarks)(posed)
        vertices[: scheme.COUNT] = source.landmarks
        return vertices

    @property
    def shading_strength(self) -> float:
        return self.scale * self.settings.strength * self.settings.shading_strength

    @property
    def nose_strength(self) -> float:
        taking_part = regions.landmark_shares(self.settings)[scheme.NOSE_BASE].mean()
        return self.scale * self.settings.strength * self.settings.shape_strength * taking_part

    @cached_property
    def width(self) -> float:
        """The resting target's width in pixels, which sizes everything else."""
        return face_width(self.target.landmarks)

    @cached_property
    def face_window(self) -> Window:
        """The part of `window` that holds the face and its forehead."""
        return self.window.part(self.points[: mesh.PINS[0]], 0.02 * self.width)[0]

    @property
    def white(self) -> float:
        return self.target.white

    def warped_target(self, start: Points, bend: Callable[[Plane], None] | None) -> Image:
        """The target over `window`, moved from the vertices `start`, without alpha."""
        return self._moved(self.target.image, start, self.window, outside=Similarity(), bend=bend)

    def _moved(self, image: Image, start: Points, window: Window, **options: Any) -> Image:
        start, end = map(curves.curved_vertices, (start, self.points))
        moved = warp(image, start, end, curves.curved_triangles(self.triangles), window, **options)
        return pixels.colour_channels(moved)

    def warped(self, role: str, window: Window, grey: bool = False) -> Image:
        """The source's picture `role` on the result's shape, in its own type, without alpha."""
        return self._warped(self._source(role), window, grey)

    def unit(self, role: str, window: Window, grey: bool = False) -> Plane:
        return self.unit_of(self._source(role), window, grey)

    def unit_of(self, source: Face, window: Window, grey: bool = False) -> Plane:
        """The same from 0 to 1, and in colour only if the target is and `grey` is not asked."""
        grey = grey or not pixels.is_colour(self.target.image)
        values = pixels.to_unit(self._warped(source, window, grey), source.white)
        return values if grey else pixels.to_rgb(values)

    def _source(self, role: str) -> Face:
        if (face := self.faces[role]) is None:
            raise SettingError(f"a stored or mixed expression has no {role} photograph to show.")
        return face

    def _warped(self, source: Face, window: Window, grey: bool) -> Image:
        def moved(start: Points) -> Image:
            return self._moved(source.image, start, window, grey=grey)

        if self.settings.shape == "source":
            return moved(self.vertices_on(source))
        start, cells = self.vertices_on(source), window.local(self.points)
        return turned.from_near_side(moved, start, self.target.landmarks, cells)

    def on_result(self, planes: Plane, cells: int, window: Window) -> Plane:
        """Planes on the template's shape with `cells` cells across, moved to the result's."""
        sampling = cv2.INTER_CUBIC if planes.ndim == 2 else cv2.INTER_LINEAR
        start = grid_of(cells).points
        return warp(planes, start, self.points, self.triangles, window, interpolation=sampling)

    def face_mask(self, window: Window, inset: float = 0.035) -> Plane:
        """1 well inside the face's outline, fading to 0 at it; `inset` is in face widths."""
        cells, points = inset * self.width / window.step, window.local(self.points)
        if self.settings.shape == "target":
            return masks.draw(window.shape, [points[mesh.OUTLINE]], -cells, 0.45 * cells)
        # In profile the jaw line no longer goes round the nose and the lips.
        on_face = self.triangles[mesh.within(self.triangles, np.arange(mesh.PINS[0]))]
        covered = masks.draw(window.shape, points[on_face], feather=cells)
        return masks.smoothstep(covered, 0.6, 0.99)

    def skin(self, window: Window) -> Plane:
        """The face without its eyes, brows and lips."""
        return skin_mask(window.shape, window.local(self.points), self.width / window.step)

    def chosen(self, mask: Plane, window: Window) -> Plane:
        """`mask`, less the regions that the settings leave out."""
        shares = regions.region_mask(self.settings, self.points[: scheme.COUNT], window)
        return mask if shares is None else mask * shares

    def shaded(self, mask: Plane, window: Window) -> Plane:
        """The `chosen` part of `mask`, less what was erased."""
        if self.erased is not None:
            mask = mask * (1 - masks.regrid(self.erased, self.window, window))
        return self.chosen(mask, window)


def align(
    gestures: Weighted,
    target: Face,
    settings: TransferSettings,
    limit: ArrayLike | None = None,
    given: Face | None = None,
    erase: ArrayLike | None = None,
) -> Aligned:
    """Move the target's mesh."""
    rest, strength = target.landmarks, settings.strength * settings.shape_strength
    pose.refuse_strays("target", rest)
    scale = max(abs(weight) for weight, _ in gestures)
    weight, first = gestures[0]
    if settings.shape == "source" and first.motion.seen:
        displacement = (pose.source_shape(*first.motion.seen, rest) - rest) * strength * weight
    else:
        motions = [(strength * weight, gesture.motion) for weight, gesture in gestures]
        displacement = retarget(motions, rest, target.depth)
    taking_part = regions.landmark_shares(settings)
    displacement *= taking_part[:, None]

    room = _room(rest, rest + displacement, settings)
    if given is not None and given is not target:  # the window then holds all that changed
        room = np.r_[given.landmarks, rest if room is None else room]
    start = mesh.vertices(rest, room)
    window = Window.around(start, within=target.image.shape)
    soft = None if limit is None else regions.soft_limit(limit, target, window)
    if soft is not None:
        painted = regions.painted_shares(soft, window, rest)
        displacement, taking_part = displacement * painted[:, None], taking_part * painted
    gaze = strength * np.sum([weight * each.motion.gaze for weight, each in gestures], axis=0)
    gaze = (
        gaze.clip(-eyes.FURTHEST_GAZE, eyes.FURTHEST_GAZE) * taking_part[eyes.EYES].mean(1)[:, None]
    )

    points, triangles = start.copy(), _resting_triangles(rest)
    if settings.shape == "source":
        points = _posed(start, displacement)
        triangles = _read_only(turned.seen_triangles(points, triangles))
    else:
        points[: scheme.COUNT] = folds.uncrossed(rest + displacement, rest)
        points[mesh.LASHES] = mesh.lashes(points, head_frame(rest).scale)
        points[mesh.UNDER_BROWS] += displacement[mesh.THICK_BROWS]
        points = folds.unfolded(points, start, triangles)
    shares = [(weight / (scale or 1), gesture) for weight, gesture in gestures]
    return Aligned(
        given or target,
        target,
        shares,
        scale,
        start,
        points,
        gaze,
        triangles,
        window,
        soft,
        settings,
        None if erase is None else regions.soft_eraser(erase, target, window),
    )


def _posed(start: Points, displacement: Points) -> Points:
    """The mesh in another head's pose. The forehead goes with the brows and temples under it."""
    points = start.copy()
    points[: mesh.PINS[0]] += displacement[_LEADERS].mean(axis=1)
    return points


def _room(rest: Points, moved: Points, settings: TransferSettings) -> Points | None:
    """What the pins must enclose besides the resting face."""
    if settings.shape == "source":
        both = np.concatenate([mesh.vertices(rest)[: mesh.PINS[0]], moved])
        return both + 0.3 * (both - rest[scheme.NOSE_TIP])  # a turning head needs more slack
    # Their margin is enough for a small motion.
    reach = np.abs(moved - rest).max() / face_width(rest)
    share = masks.smoothstep(reach, 0.12, 0.3)
    return rest + (moved - rest) * share if share else None


@remembered
def _resting_triangles(landmarks: Points) -> Triangles:
    return _read_only(mesh.fitting_triangles(mesh.vertices(landmarks)))


def _read_only(array: Image) -> Image:
    array.flags.writeable = False
    return array
