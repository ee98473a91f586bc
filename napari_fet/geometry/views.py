"""A stage of any pipeline, described so that napari, a figure or a file can show it."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from napari_fet import scheme
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.warp import Triangles
from napari_fet.geometry.window import Window
from napari_fet.scheme import Points

Kind = Literal["picture", "signed", "share", "flag", "points", "lines", "arrows"]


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
    """

    name: str
    data: Any = field(repr=False)
    kind: Kind = "picture"
    window: Window | None = None
    limits: tuple[float, float] | None = None
    colour: str = "cyan"

    @property
    def is_image(self) -> bool:
        return self.kind not in ("points", "lines", "arrows")


@dataclass(frozen=True, eq=False)
class Panel:
    """Views that lie over one another, lowest first, and the part of their picture to show."""

    caption: str
    frame: Window
    views: tuple[View, ...]


def portrait_frame(face: Face) -> Window:
    """The head with a margin, or the whole picture if that is not much more."""
    width = face_width(face.landmarks)
    low, high = face.landmarks.min(axis=0), face.landmarks.max(axis=0)
    corners = np.array([low - [0.62 * width, 0.27 * width], high + [0.33 * width, 0.27 * width]])
    frame = Window.around(corners, within=face.image.shape)
    rows, columns = face.image.shape[:2]
    return (
        Window(0, 0, rows, columns) if frame.rows * frame.columns > 0.6 * rows * columns else frame
    )


def picture_view(name: str, image: Any, frame: Window) -> View:
    """The part of a whole picture that a panel shows."""
    return View(name, image[frame.slices], "picture", frame)


def mesh_lines(points: Points, triangles: Triangles) -> Points:
    """Each edge of a mesh once."""
    edges = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    codes = np.unique(edges[:, 0] * len(points) + edges[:, 1])
    return points[np.stack(np.divmod(codes, len(points)), axis=1)]


def outline_lines(landmarks: Points) -> Points:
    return landmarks[scheme.OUTLINE_EDGES]
