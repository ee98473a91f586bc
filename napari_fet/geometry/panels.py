"""A stage of any pipeline, described so that napari, a figure or a file can show it."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from napari_fet import pixels, scheme
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.warp import Triangles
from napari_fet.geometry.window import Window
from napari_fet.pixels import Plane
from napari_fet.scheme import Points

Kind = Literal["picture", "signed", "share", "flag", "points", "lines", "arrows"]

# Colour maps as RGBA stops. A signed plane is faint at 0, so that the face shows through it.
COLOURS = {
    "signed": [
        [0, 0.15, 0.7, 1],
        [0.25, 0.55, 1, 0.9],
        [1, 1, 1, 0.65],
        [1, 0.45, 0.25, 0.9],
        [0.65, 0, 0.1, 1],
    ],
    "share": [
        [0.1, 0, 0.25, 0.7],
        [0.15, 0.45, 0.55, 0.7],
        [0.35, 0.8, 0.4, 0.7],
        [1, 0.9, 0.1, 0.7],
    ],
    "flag": [[1, 0, 0.8, 0], [1, 0, 0.8, 0.55]],
}


@dataclass(frozen=True, eq=False)
class View:
    """One named array.

    Attributes
    ----------
    kind
        A `picture`; a plane that is `signed`, a `share` from 0 to 1, or a `flag` that marks
        cells; (n, 2) `points`; or (n, 2, 2) `lines` or `arrows`, each a start and an end.
        Any of them may have a time axis first, as napari's layers do.
    window
        Where an image's cells lie in its picture. None is the whole picture.
    limits
        The values at the two ends of the colour map, where the kind's own would not serve.
    colour
        Of marks: a name, or a name for each.
    polygons
        For `lines` that are the edges of triangles, those triangles' corners.
    """

    name: str
    data: Any = field(repr=False)
    kind: Kind = "picture"
    window: Window | None = None
    limits: tuple[float, float] | None = None
    colour: Any = "cyan"
    polygons: Any = field(default=None, repr=False)

    @property
    def is_image(self) -> bool:
        return self.kind not in ("points", "lines", "arrows")

    @property
    def is_colour(self) -> bool:
        return self.kind == "picture" and self.data.ndim > 2 and self.data.shape[-1] in (3, 4)

    @property
    def leading_axes(self) -> int:
        """How many axes, such as time, come before the rows and columns."""
        if not self.is_image:
            return self.data.shape[-1] - 2
        has_channels = self.kind == "picture" and self.data.ndim > 2 and self.data.shape[-1] <= 4
        return self.data.ndim - 2 - has_channels

    @property
    def colour_limits(self) -> tuple[float, float]:
        is_at_hand = isinstance(self.data, np.ndarray) and self.data.ndim <= 3
        if self.limits:
            return self.limits
        if self.kind == "signed":
            peak = typical_peak(self.data) if is_at_hand else 1
            return -peak, peak
        if self.kind != "picture":
            return 0, 1
        return 0, pixels.white_level(self.data if is_at_hand else np.zeros((1, 1), self.data.dtype))


@dataclass(frozen=True, eq=False)
class Panel:
    """Views that lie over one another, lowest first, and the part of their picture to show.

    By their `landmarks`, panels of different faces zoom in on the same spot.
    """

    caption: str
    frame: Window
    views: tuple[View, ...]
    landmarks: Points | None = field(default=None, repr=False)

    @property
    def measured(self) -> View | None:
        """The top view whose colours stand for numbers, and so need a colour bar."""
        for view in reversed(self.views):
            is_band = view.kind == "picture" and view.limits and view.data.ndim == 2
            if view.kind in ("signed", "share") or (is_band and view.data.dtype.kind == "f"):
                return view
        return None

    def plus(self, *views: View) -> "Panel":
        return replace(self, views=self.views + views)


def portrait_frame(face: Face) -> Window:
    """The head with a margin, or the whole picture if that is not much more."""
    width = face_width(face.landmarks)
    low, high = face.landmarks.min(axis=0), face.landmarks.max(axis=0)
    corners = np.array([low, high]) + width * np.array([[-0.62, -0.27], [0.33, 0.27]])
    frame = Window.around(corners, within=face.image.shape)
    rows, columns = face.image.shape[:2]
    return (
        Window(0, 0, rows, columns) if frame.rows * frame.columns > 0.8 * rows * columns else frame
    )


def picture_view(name: str, image: Any, frame: Window) -> View:
    """The part of a whole picture that a panel shows."""
    return View(name, image[frame.slices], "picture", frame)


def typical_peak(values: Plane) -> float:
    """A magnitude that all but a few of `values` stay under; a good limit for a colour map."""
    sample = np.abs(values.ravel()[:: max(1, values.size // 20_000) | 1])
    return float(np.percentile(sample, 99.7)) or float(np.abs(values).max()) or 1.0


def signed_view(name: str, plane: Plane, window: Window | None, like: Plane | None = None) -> View:
    """A view whose colour map is centred on 0, and scaled to `like` or else to itself."""
    # The scale moves in steps, so that the colours hold still while a point is dragged.
    peak = 1.5 ** round(np.log(typical_peak(plane if like is None else like)) / np.log(1.5))
    return View(name, plane, "signed", window, (-peak, peak))


def mesh_lines(points: Points, triangles: Triangles) -> Points:
    """Each edge of a mesh once."""
    edges = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    codes = np.unique(edges[:, 0] * len(points) + edges[:, 1])
    return points[np.stack(np.divmod(codes, len(points)), axis=1)]


def outline_lines(landmarks: Points) -> Points:
    return landmarks[scheme.OUTLINE_EDGES]
