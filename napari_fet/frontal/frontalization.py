"""Turn a face to the front and keep its expression (Wang, Yu, Liu, Dong and Jian)."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from napari_fet import pixels
from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.frontal import atlas, visibility
from napari_fet.frontal.eigenfaces import Eigenfaces
from napari_fet.frontal.model import Frontalizer, load_frontalizer
from napari_fet.frontal.pose import Pose
from napari_fet.frontal.settings import FrontalSettings
from napari_fet.frontal.texture import Filling, Mix, fill
from napari_fet.geometry.alignment import Similarity
from napari_fet.geometry.masks import blur, smoothstep
from napari_fet.geometry.warp import coordinate_map, warp
from napari_fet.geometry.window import Window
from napari_fet.io.files import StrPath
from napari_fet.io.pictures import write_picture
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points
from napari_fet.threads import one_blas_thread

_FACE_WIDTHS = (16, 6000)  # in the result; the upper one keeps it under 100 megapixels
_BACKDROP = np.float32(0.5)


@dataclass(frozen=True, eq=False)
class Frontalization:
    """A frontal picture of a face, and every stage on the way.

    The picture is an upright portrait at the input's resolution, with its channels and depth.
    All stages lie on that portrait, and are worked out when first asked for.
    """

    face: Face
    settings: FrontalSettings
    model: Frontalizer = field(repr=False)
    pose: Pose = field(repr=False)
    painted: Plane = field(repr=False)
    """The occluders that the user marked, in the atlas."""
    width: float
    """The face's width in the portrait, in pixels."""

    @cached_property
    def steps(self) -> Points:
        """(stages + 1, 68, 2): the input's landmarks, then the shape after each stage."""
        return self._frame[0](self.pose.steps)

    @property
    def landmarks(self) -> Points:
        """The frontal shape, on `image`."""
        return self.steps[-1]

    @cached_property
    def image(self) -> Image:
        """The result."""
        if self.settings.texture == "warp":
            return self.warp
        if self._is_filled:
            return self._mixed(self.filling.colour, self.filling.alpha)
        nothing = np.zeros_like(self.texture)
        return self._mixed(Mix(nothing, nothing, _on_backdrop(self._fit)))

    @cached_property
    def warp(self) -> Image:
        """The input's face warped to the frontal shape, on plain grey."""
        nothing = np.zeros_like(self.texture)
        return self._mixed(Mix(nothing + _face_alone(), nothing, _on_backdrop(nothing)))

    @cached_property
    def visibility(self) -> Plane:
        """1 where the camera saw the face well, and 0 where it did not."""
        seen = self.filling.visibility if self._is_filled else visibility.visibility(self.pose)
        return self.on_portrait(seen)

    @cached_property
    def occlusion(self) -> Plane:
        """1 on the occluders that were painted or found, and filled."""
        return self.on_portrait(self.filling.occlusion if self._is_filled else 0 * self.painted)

    @property
    def found_occluder(self) -> bool:
        """Whether anything was filled in besides what was painted."""
        return self._is_filled and self.filling.found_occluder

    @property
    def eigenfaces(self) -> Eigenfaces:
        return self.model.eigenfaces.like(self.texture)

    @cached_property
    def fit(self) -> Image:
        """The eigenfaces' fit, from 0 to 1: robust for `filled`, else by least squares."""
        return np.squeeze(self.on_portrait(_on_backdrop(self._fit).clip(0, 1)))

    @cached_property
    def texture(self) -> Plane:
        """The warp in the shape-free atlas, where it is analysed."""
        return atlas.flattened(self.face.image, self._sources)

    @cached_property
    def filling(self) -> Filling:
        with one_blas_thread():
            return fill(self.texture, self.pose, self.painted, self.model, self.settings)

    def on_portrait(self, texture: Plane) -> Plane:
        """An atlas texture on the frontal shape."""
        return atlas.sampled(texture, self._in_atlas)

    def at_full_size(self) -> "Frontalization":
        """The same at the input's own resolution."""
        return replace(self, width=_own_width(self.pose))

    def as_face(self) -> Face:
        return Face(self.image, self.landmarks, profile=self.face.profile)

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Write the result, with the input's colour profile. The input is never replaced."""
        inputs = [self.face.path, self.settings.model]
        write_picture(path, self.image, self.face.profile, overwrite=overwrite, inputs=inputs)

    @property
    def _is_filled(self) -> bool:
        return self.settings.texture == "filled"

    @property
    def _fit(self) -> Plane:
        if self._is_filled:
            return self.filling.fit
        with one_blas_thread():
            return self.eigenfaces.face(self.eigenfaces.weights(self.texture))

    def _mixed(self, mix: Mix, alpha: Mix | None = None) -> Image:
        if (mix.own == 1).all():
            return self._like_input(self._warped(self._frame[1]))
        if pixels.has_alpha(self.face.image):
            nothing = np.zeros(atlas.WINDOW.shape, np.float32)
            mix = Mix(
                *map(np.dstack, zip(mix, alpha or (nothing + 1, nothing, nothing), strict=True))
            )
        white = np.float32(pixels.white_level(self.face.image))
        total = np.zeros((*self._frame[1].shape, mix.own.shape[2]), np.float32)
        for share, mirrored in ((mix.own, False), (mix.twin, True), (mix.rest * white, None)):
            if window := self._window_of(share):
                part = atlas.sampled(share, self._in_atlas[window.slices])
                if mirrored is not None:
                    part *= np.atleast_3d(self._warped(window, mirrored))
                total[window.slices] += part
        return self._like_input(total)

    def _like_input(self, mixed: Image) -> Image:
        source = self.face.image
        if source.dtype.kind == "f":  # whole numbers saturate by themselves
            near = source[Window.around(self.pose.in_picture, within=source.shape).slices]
            mixed = mixed.clip(min(near.min(), 0), max(near.max(), pixels.white_level(source)))
        return pixels.to_depth(mixed, source.dtype).reshape(*mixed.shape[:2], *source.shape[2:])

    @cached_property
    def _frame(self) -> tuple[Similarity, Window]:
        return atlas.frame(self.width)

    @cached_property
    def _drawn(self) -> Points:
        return atlas.carried(atlas.fine_mesh()[0], self._frame[0](self.pose.frontal))

    @cached_property
    def _sources(self) -> Points:
        return self._source_of(atlas.fine_mesh()[0])

    def _source_of(self, cells: Points) -> Points:
        slipped = (
            self.model.turn_effects.slipped(cells, self.pose.pan) if self._is_filled else cells
        )
        return atlas.carried(slipped, self.pose.in_picture)

    def _warped(self, window: Window, mirrored: bool = False) -> Image:
        cells, triangles = atlas.fine_mesh()
        flipped = cells * [1, -1] + [0, atlas.WINDOW.columns - 1]
        sources = self._source_of(flipped) if mirrored else self._sources
        outside = self.pose.to_units.then(self._frame[0]).inverse
        return warp(self.face.image, sources, self._drawn, triangles, window, outside=outside)

    def _window_of(self, share: Plane) -> Window | None:
        """The part of the portrait where the atlas texture `share` is not 0."""
        rows, columns = self._frame[1].shape
        step = max(columns // atlas.WINDOW.columns, 1)
        used = cv2.dilate(np.ascontiguousarray(share[..., 0] + share[..., -1]), np.ones((3, 3)))
        probes = atlas.sampled(used, np.ascontiguousarray(self._in_atlas[::step, ::step]))
        left, top, width, height = cv2.boundingRect((probes > 1e-3).astype(np.uint8))
        corners = step * np.array([[top - 1, left - 1], [top + height, left + width]], float)
        return Window.around(corners, within=(rows, columns)) if width else None

    @cached_property
    def _in_atlas(self) -> Plane:
        to_portrait, window = self._frame
        points, outside = to_portrait(self.pose.frontal), to_portrait.inverse.then(atlas.TO_CELLS)
        return coordinate_map(atlas.vertices(), points, atlas.triangles(), window.shape, outside)


@cache
def _face_alone() -> Plane:
    """The cells that eigenfaces cover, with a soft edge just beyond them."""
    return smoothstep(blur(atlas.face_mask(), 0.012 * atlas.CELLS), 0, 0.3)[..., None]


def _on_backdrop(texture: Plane) -> Plane:
    """The face of an atlas texture, on plain grey."""
    return _BACKDROP + _face_alone() * (texture - _BACKDROP)


def frontalize(
    face: Face, model: StrPath | None = None, *, occluded: ArrayLike | None = None, **settings: Any
) -> Frontalization:
    """Turn a face to the front, keeping its expression.

    Parameters
    ----------
    face
        Turned by up to about 45 degrees sideways and 30 up or down.
    model
        The path of a model from `napari-fet train frontalizer`; by default the shipped one.
    occluded
        A mask of the picture's rows and columns that is not 0 on whatever covers the face.
    **settings
        `texture`, `find_occluders` and `even_shading`; see `FrontalSettings`.

    Returns
    -------
    The frontal `image`, its `landmarks`, and every stage.

    Examples
    --------
    >>> frontalize(read_face("turned.jpg")).save("frontal.png")  # doctest: +SKIP
    """
    chosen = FrontalSettings.from_mapping({"model": model, **settings})
    return frontalize_with(face, chosen, occluded)


def frontalize_with(
    face: Face,
    settings: FrontalSettings,
    occluded: ArrayLike | None = None,
    width: float | None = None,
) -> Frontalization:
    """`frontalize` with ready settings. The face comes out `width` pixels wide, or as it was."""
    if not isinstance(face, Face):
        raise InputError(
            f"face must be a Face, not {type(face).__name__}. Make one with read_face."
        )
    model = load_frontalizer(settings.model)
    pose = Pose.of(face, model.stages)
    painted = _painted_cells(occluded, pose)
    result = Frontalization(face, settings, model, pose, painted, width or _own_width(pose))
    _ = result.image  # so that a refusal comes from this call
    return result


def _own_width(pose: Pose) -> float:
    return float(np.clip(min(1 / pose.to_units.scale, 2 * max(pose.size)), *_FACE_WIDTHS))


def _painted_cells(mask: ArrayLike | None, pose: Pose) -> Plane:
    if mask is None:
        return np.zeros(atlas.WINDOW.shape, np.float32)
    if np.shape(mask) != pose.size:
        raise InputError(
            f"the occluder mask has shape {np.shape(mask)}, but the picture {pose.size}. "
            "Paint it on this picture."
        )
    near = Window.around(pose.in_picture, within=pose.size)
    marks = (np.asarray(mask)[near.slices] != 0).astype(np.uint8) * 255
    return (atlas.flattened(marks, near.local(pose.in_picture))[..., 0] > 0.2).astype(np.float32)
