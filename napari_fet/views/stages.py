"""A transfer's stages as panels, which napari, `--stages` and the slide figure all show."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from napari_fet import pixels, scheme
from napari_fet.geometry.panels import (
    Panel,
    View,
    mesh_lines,
    picture_view,
    portrait_frame,
    signed_view,
)
from napari_fet.geometry.window import Window
from napari_fet.pixels import Plane
from napari_fet.static.aligned import ROLES, TITLES
from napari_fet.static.bands import APPROXIMATION, Bands, as_plane
from napari_fet.static.blend import Blend
from napari_fet.static.transfer import Transfer

STAGES = {
    "landmarks": "68 points on each face. The arrows are the source's motion, fitted to the "
    "target. Drag any point, and everything follows.",
    "mesh": "The same triangles on every face. They cover the forehead, and a ring of pins holds "
    "the background still.",
    "warp": "All three faces on the result's shape. What still differs between the source's two "
    "pictures is what a warp cannot give: creases and teeth.",
    "bands": "One wavelet band of each aligned picture. Red is positive and blue negative. The "
    "mosaic has every band of the source's difference, the finest outermost.",
    "weights": "The band's difference between expression and neutral, the weight that the method "
    "gives it, and the detail that is extracted.",
    "blend": "The band after blending, the masks that say where skin and mouth may change, and "
    "all that was added to the warped target.",
    "result": "The three inputs, and the target with the source's expression.",
}
RESULT = "Result close-up"
_ALIGNED = {
    "neutral": "Warped source neutral",
    "expression": "Aligned source expression",
    "target": "Warped target",
}

Frames = Mapping[str, Window]
"""What to show of each role's picture, and of the `aligned` ones. Kept while points are dragged."""


def frames_of(transfer: Transfer) -> Frames:
    frames = {role: portrait_frame(transfer.aligned.faces[role]) for role in ROLES}
    return frames | {"aligned": transfer.aligned.face_window}


def usual_band(transfer: Transfer) -> str:
    """The band in which a smile's folds show best."""
    levels = transfer.blend.transform.levels if transfer.blend else 0
    return f"vertical{max(levels - 3, 1)}" if levels else APPROXIMATION


def stage_panels(
    transfer: Transfer, stage: str, band: str = "", frames: Frames | None = None
) -> list[Panel]:
    """The three inputs and the result, and under them the four panels of `stage`, if it has any."""
    frames = frames or frames_of(transfer)
    aligned, blend = transfer.aligned, transfer.blend
    pictures = [
        (f"{TITLES[r]} close-up", TITLES[r], aligned.faces[r].image, frames[r]) for r in ROLES
    ]
    pictures.append((RESULT, "Result", transfer.image, frames["target"]))
    top = [
        Panel(title, frame, (picture_view(name, image, frame),))
        for name, title, image, frame in pictures
    ]
    shapes = [*(aligned.vertices[role] for role in ROLES), aligned.points]
    if stage == "landmarks":
        motion = np.stack([shapes[2], shapes[3]], axis=1)[: scheme.COUNT]
        marks = (
            View("Motion", motion, "arrows", colour="yellow"),
            View("Result landmarks", transfer.landmarks, "points"),
        )
        return [*top[:3], top[3].plus(*marks)]
    if stage == "mesh":
        return [
            panel.plus(View(f"{panel.caption} mesh", mesh_lines(shape, aligned.triangles), "lines"))
            for panel, shape in zip(top, shapes, strict=True)
        ]
    if stage == "result":
        return top
    under = [
        Panel(f"Warped {role}", frames["aligned"], (_aligned_view(transfer, role),))
        for role in ROLES
    ]
    if stage == "warp" or blend is None:
        return [*top, *under, _source_change(transfer, frames["aligned"])]
    band = band if band in blend.weights else usual_band(transfer)
    return top + _BAND_STAGES[stage](transfer, blend, band, under)


def _aligned_view(transfer: Transfer, role: str) -> View:
    aligned = transfer.aligned
    window = aligned.face_window
    if role == "target":
        image = transfer.warped_target[window.inside(aligned.window).slices]
    else:
        image = aligned.warped(role, window)
    return View(
        _ALIGNED[role],
        image,
        window=window,
        limits=(0, pixels.white_level(aligned.faces[role].image)),
    )


def _source_change(transfer: Transfer, frame: Window) -> Panel:
    window = transfer.aligned.face_window
    neutral, expression = (transfer.aligned.unit(role, window, grey=True) for role in ROLES[:2])
    change = (expression - neutral) * transfer.aligned.face_mask(window)
    return Panel("Expression less neutral", frame, (signed_view("Source change", change, window),))


def _band_view(name: str, blend: Blend, bands: Bands, band: str, like: Plane | None = None) -> View:
    """One band over its face. Views that are `like` the same plane share a colour scale."""
    plane, window = as_plane(bands[band]), blend.band_window(band)
    if band == APPROXIMATION and bands is not blend.differences and bands is not blend.details:
        return View(name, plane, "picture", window, (float(plane.min()), float(plane.max()) + 1e-6))
    return signed_view(name, plane, window, like)


def _over(panel: Panel, caption: str, view: View) -> Panel:
    return replace(panel.plus(view), caption=caption)


def _mosaic(name: str, blend: Blend, bands: Bands) -> Panel:
    mosaic = blend.transform.mosaic(bands)
    return Panel(name, Window(0, 0, *mosaic.shape), (View(name, mosaic, "signed", limits=(-1, 1)),))


def _bands(_transfer: Transfer, blend: Blend, band: str, under: list[Panel]) -> list[Panel]:
    three = blend.neutral_bands, blend.expression_bands, blend.target_bands
    like = as_plane(blend.expression_bands[band])
    panels = [
        _over(
            panel,
            f"{title.split()[-1].capitalize()}: {band}",
            _band_view(f"{title} band", blend, bands, band, like),
        )
        for panel, title, bands in zip(under, TITLES.values(), three, strict=True)
    ]
    return [*panels, _mosaic("Mosaic of differences", blend, blend.differences)]


def _weights(_transfer: Transfer, blend: Blend, band: str, under: list[Panel]) -> list[Panel]:
    weight = View("Weight", as_plane(blend.weights[band]), "share", blend.band_window(band))
    return [
        _over(
            under[0],
            f"Difference: {band}",
            _band_view("Difference", blend, blend.differences, band),
        ),
        _over(under[1], "Weight", weight),
        _over(
            under[2], "Extracted detail", _band_view("Extracted detail", blend, blend.details, band)
        ),
        _mosaic("Mosaic of details", blend, blend.details),
    ]


def _blend(transfer: Transfer, blend: Blend, band: str, under: list[Panel]) -> list[Panel]:
    aligned, mouth = transfer.aligned, transfer.mouth
    window = aligned.face_window
    teeth = View("Mouth mask", np.zeros((1, 1), np.float32), "share", window)
    if mouth:
        teeth = replace(teeth, data=mouth.mask, window=mouth.window)
    after = pixels.to_grey(transfer.image[window.slices]).astype(np.float32)
    added = (after - pixels.to_grey(under[2].views[0].data)) / aligned.white
    return [
        _over(under[0], "Skin mask", View("Skin mask", blend.mask, "share", blend.window)),
        _over(under[1], "Mouth mask" if mouth else "Mouth mask (none)", teeth),
        _over(under[2], f"Blended: {band}", _band_view("Blended band", blend, blend.blended, band)),
        Panel(
            "Added to the warp",
            under[2].frame,
            (signed_view("Added to the warp", added, window, added / 3),),
        ),
    ]


_BAND_STAGES: dict[str, Callable[[Transfer, Blend, str, list[Panel]], list[Panel]]] = {
    "bands": _bands,
    "weights": _weights,
    "blend": _blend,
}
BAND_STAGES = tuple(_BAND_STAGES)


def with_input_landmarks(transfer: Transfer, panels: list[Panel]) -> list[Panel]:
    """Draw the inputs' landmarks too, where no editable layers stand in for them."""
    marked = [
        panel.plus(
            View(f"{TITLES[role]} landmarks", transfer.aligned.faces[role].landmarks, "points")
        )
        for role, panel in zip(ROLES, panels, strict=False)
    ]
    return marked + panels[len(marked) :]
