"""A frontalization's stages as captioned panels, for napari or a figure."""

from functools import lru_cache

import numpy as np

from napari_fet import pixels
from napari_fet.frontal import atlas
from napari_fet.frontal.eigenfaces import Eigenfaces
from napari_fet.frontal.frontalization import Frontalization
from napari_fet.geometry.panels import Panel, View, outline_lines, picture_view, portrait_frame
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image

VIEWS = {
    "result": "The picture as it was taken, and the same face from the front.",
    "shape": "Each stage of the cascade moves the landmarks nearer to their frontal places. The "
    "arrows are the stage's own step.",
    "texture": "The warp is kept where the camera saw it well and nothing covers it. The rest "
    "comes from the other side, or else from the fit.",
    "eigenfaces": "The fit is the mean face plus a weighted sum of eigenfaces. napari's slider "
    "goes through them; the first picture is the mean.",
    "all": "Every stage, from the picture to the result.",
}
_PARTS = {
    "result": ("input", "result"),
    "shape": ("input", "shape", "result"),
    "texture": ("input", "warp", "visibility", "occlusion", "fit", "result"),
    "eigenfaces": ("input", "warp", "eigenfaces", "fit"),
    "all": ("input", "shape", "warp", "visibility", "occlusion", "eigenfaces", "fit", "result"),
}


def stage_panels(
    done: Frontalization, view: str = "all", step: int = -1, frame: Window | None = None
) -> list[Panel]:
    """The panels of one of `VIEWS`, with the cascade's shape after `step` of its stages.

    `frame` is the part of the input to show.
    """
    portrait, frame = Window(0, 0, *done.image.shape[:2]), frame or portrait_frame(done.face)
    limits = (0, pixels.white_level(done.face.image))

    def picture(name: str, image: Image) -> View:
        return View(name, image, limits=limits)

    def alone(caption: str, *views: View) -> Panel:
        return Panel(caption, portrait, views)

    makers = {
        "input": lambda: Panel("Input", frame, (picture_view("Input", done.face.image, frame),)),
        "shape": lambda: _shape_panel(done, step % len(done.steps), portrait),
        "warp": lambda: alone("Warp", picture("Warp", done.warp)),
        "visibility": lambda: alone(
            "Visibility (yellow: seen)",
            picture("Under visibility", done.image),
            View("Visibility", done.visibility, "share"),
        ),
        "occlusion": lambda: alone(
            "Occlusion",
            picture("Under occlusion", done.warp),
            View("Occlusion", 0.6 * done.occlusion, "flag"),
        ),
        "eigenfaces": lambda: Panel(
            "Eigenfaces", atlas.WINDOW, (View("Eigenfaces", _stack(done.eigenfaces)),)
        ),
        "fit": lambda: alone("Fit", View("Fit", done.fit, limits=(0, 1))),
        "result": lambda: alone("Frontal", picture("Frontal", done.image)),
    }
    return [makers[part]() for part in _PARTS[view]]


def figure_rows(done: Frontalization) -> list[tuple[str, list[Panel]]]:
    """Labelled rows for one slide, like the paper's figure 1."""
    first, *texture = stage_panels(done, "texture")
    steps = range(1, len(done.steps))
    return [
        ("Shape", [first, *(_shape_panel(done, n, texture[0].frame) for n in steps)]),
        ("Texture", texture),
    ]


def _shape_panel(done: Frontalization, step: int, portrait: Window) -> Panel:
    shape, before = done.steps[step], done.steps[max(step - 1, 0)]
    moved = np.linalg.norm(shape - before, axis=1).mean() / done.width
    caption = f"Stage {step}: moved {moved:.2%}" if step else "Shape as seen"
    size = (0, done.width)
    views = (
        View("Displacement", np.stack([before, shape], axis=1), "arrows", None, size, "orange"),
        View("Cascade outline", outline_lines(shape), "lines", limits=size, colour="dodgerblue"),
        View("Cascade shape", shape, "points", limits=size, colour="dodgerblue"),
    )
    return Panel(caption, portrait, views)


@lru_cache(maxsize=2)
def _stack(eigenfaces: Eigenfaces) -> Image:
    return pixels.to_uint8(
        np.broadcast_to(eigenfaces.pictures(), (len(eigenfaces.modes) + 1, *atlas.WINDOW.shape, 3)),
        1,
    )
