"""A transfer's stages as panels, which napari, `--stages` and the slide figure all show."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from napari_fet import pixels, scheme
from napari_fet.face import Face
from napari_fet.geometry import masks
from napari_fet.geometry.alignment import as_complex, as_points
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
from napari_fet.scheme import Points
from napari_fet.static.aligned import ROLES, TITLES
from napari_fet.static.applying import Transfer
from napari_fet.static.bands import APPROXIMATION, Bands, as_plane
from napari_fet.static.blend import Blend
from napari_fet.static.irises import irises_of
from napari_fet.static.motion.eyes import CORNERS
from napari_fet.static.shading import Shading
from napari_fet.views.equations import equations_of

STAGES = {
    "landmarks": "68 points and two irises on each face. The arrows are the source's motion, "
    "fitted to the target. Drag any point, and everything follows.",
    "mesh": "The same triangles on every face. They cover the forehead, and a ring of pins holds "
    "the background still.",
    "warp": "All three faces on the result's shape. What still differs between the source's two "
    "pictures is what a warp cannot give: creases and teeth.",
    "bands": "One wavelet band of each aligned picture. Red is positive and blue negative. The "
    "mosaic has every band of the source's difference, the finest outermost.",
    "weights": "The band's difference between expression and neutral, the weight that the method "
    "gives it, and the detail that is extracted.",
    "blend": "The masks that say where skin, mouth and eyes may change, the band after "
    "blending, and all that was added to the warped target.",
    "result": "The three inputs, and the target with the source's expression.",
}
RESULT = "Result close-up"
_ALIGNED = {
    "neutral": "Warped source neutral",
    "expression": "Aligned source expression",
    "target": "Warped target",
}

Framing = Mapping[str, Window]
"""What to show of each role's picture, and of the `aligned` ones. Kept while points are dragged."""


def frames_of(transfer: Transfer) -> Framing:
    frames = {role: portrait_frame(face) for role, face in transfer.aligned.faces.items() if face}
    return frames | {"aligned": transfer.aligned.face_window}


def usual_band(transfer: Transfer) -> str:
    """The band in which a smile's folds show best."""
    levels = transfer.blend.transform.levels if transfer.blend else 0
    return f"vertical{max(levels - 3, 1)}" if levels else APPROXIMATION


def stage_panels(
    transfer: Transfer, stage: str, band: str = "", frames: Framing | None = None
) -> list[Panel]:
    """The three inputs and the result, and under them the four panels of `stage`, if it has any."""
    frames = frames or frames_of(transfer)
    aligned, blend = transfer.aligned, transfer.blend
    top = [] if aligned.photographs else _stored_panels(transfer)
    top += [face_panel(TITLES[r], face, frames[r]) for r, face in aligned.faces.items() if face]
    frame = frames["target"]
    top.append(
        Panel("Result", frame, (picture_view(RESULT, transfer.image, frame),), transfer.landmarks)
    )
    if stage == "landmarks":
        motion = np.stack([aligned.start, aligned.points], axis=1)[: scheme.COUNT]
        motion = np.concatenate([motion, _iris_motion(transfer)])
        marks = (
            View("Motion", motion, "arrows", colour="yellow"),
            View("Result landmarks", transfer.landmarks, "points"),
        )
        return [*top[:3], top[3].plus(*marks)]
    if stage == "mesh":
        shapes = [*aligned.vertices.values(), aligned.points]
        return [_with_mesh(transfer, *each) for each in zip(top, shapes, strict=True)]
    if stage == "result":
        return top
    # Without photographs, the warped target is what lies under every plane.
    roles = ROLES if aligned.photographs else ("target",) * 3
    under = [
        Panel(
            f"Warped {role}",
            frames["aligned"],
            (_aligned_view(transfer, role, place),),
            transfer.landmarks,
        )
        for role, place in zip(roles, ROLES, strict=True)
    ]
    if stage == "warp" or blend is None:
        warped = under if aligned.photographs else under[2:]
        return [*top, *warped, *_source_change(transfer, frames["aligned"])]
    band = band if band in blend.weights else usual_band(transfer)
    return top + _BAND_STAGES[stage](transfer, blend, band, under)


def every_stage(transfer: Transfer, band: str, frames: Framing) -> dict[str, list[Panel]]:
    """Each stage's own panels, without the four over them. The result is among the first's."""
    wanted = (stage for stage in STAGES if transfer.blend or stage not in BAND_STAGES)
    stages = {stage: stage_panels(transfer, stage, band, frames) for stage in wanted}
    stages["landmarks"] = with_input_landmarks(transfer, stages["landmarks"])
    return {stage: panels[4:] or panels for stage, panels in stages.items() if stage != "result"}


def face_panel(title: str, face: Face, frame: Window) -> Panel:
    return Panel(
        title, frame, (picture_view(f"{title} close-up", face.image, frame),), face.landmarks
    )


def rest_panels(transfer: Transfer, frames: Framing) -> list[Panel]:
    """The target as given, at rest, the shading that this took, and the result."""
    *_, target, result = stage_panels(transfer, "result", frames=frames)
    if (rest := transfer.rest) is None:
        return [target, result]
    at_rest = face_panel("Target at rest", rest.face, frames["target"])
    return [
        target,
        at_rest,
        replace(_added(rest, frames["target"]), caption="Light added to bring it to rest"),
        result,
    ]


def _iris_motion(transfer: Transfer) -> Points:
    """An arrow for each iris, from where it lies in the target to where it is looking."""
    aligned = transfer.aligned
    irises, across = (
        irises_of(aligned.target),
        np.diff(as_complex(aligned.target.landmarks[CORNERS]))[:, 0],
    )
    return np.stack([irises, irises + as_points(as_complex(aligned.gaze) * across / 1j)], axis=1)


def _stored_panels(transfer: Transfer) -> list[Panel]:
    """What stands in for the source's two pictures: the creases and teeth of the largest part."""
    _, gesture = max(transfer.aligned.gestures, key=lambda part: abs(part[0]))
    change, teeth = gesture.creases().change, gesture.teeth()
    mouth = teeth.crop.image if teeth else None
    if teeth and teeth.is_drawn:  # it has no pixels until it is behind the result's lips
        drawn = transfer.mouth
        mouth = (drawn.image.T * drawn.mask.T).T if drawn else None
    title = "No teeth" if mouth is None else "Expression's teeth"
    mouth = np.full((2, 4), 0.5, np.float32) if mouth is None else mouth
    views = {
        "Expression's creases": signed_view("Expression's creases", change, None),
        title: View("Expression's teeth", mouth, limits=(0, 1)),
    }
    return [Panel(name, Window(0, 0, *v.data.shape[:2]), (v,)) for name, v in views.items()]


def _with_mesh(transfer: Transfer, panel: Panel, vertices: Points | None) -> Panel:
    if vertices is None:
        return panel
    lines = mesh_lines(vertices, transfer.aligned.triangles)
    return panel.plus(
        View(f"{panel.caption} mesh", lines, "lines", polygons=vertices[transfer.aligned.triangles])
    )


def _aligned_view(transfer: Transfer, role: str, place: str) -> View:
    aligned = transfer.aligned
    window, face = aligned.face_window, aligned.faces[role] or aligned.target
    if role == "target":
        image = transfer.warped_target[window.inside(aligned.window).slices]
    else:
        image = aligned.warped(role, window)
    return View(_ALIGNED[place], image, window=window, limits=(0, face.white))


def _source_change(transfer: Transfer, frame: Window) -> list[Panel]:
    aligned, blend = transfer.aligned, transfer.blend
    if aligned.photographs:
        caption, window = "Expression less neutral", aligned.face_window
        neutral, expression = (aligned.unit(role, window, grey=True) for role in ROLES[:2])
        change = (expression - neutral) * aligned.face_mask(window)
    elif isinstance(blend, Shading):
        caption, window, change = "Warped creases", blend.window, blend.change
    else:
        return []
    return [
        Panel(caption, frame, (signed_view("Source change", change, window),), transfer.landmarks)
    ]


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
    return Panel(
        f"{name} (levels scaled)",
        Window(0, 0, *mosaic.shape),
        (View(name, mosaic, "signed", limits=(-1, 1)),),
    )


def _bands(_transfer: Transfer, blend: Blend, band: str, under: list[Panel]) -> list[Panel]:
    three = blend.neutral_bands, blend.expression_bands, blend.target_bands
    like = as_plane((blend.expression_bands or blend.target_bands)[band])
    panels = [
        _over(
            panel,
            f"{title.split()[-1][0].upper()}: {title.split()[-1].lower()}\n{band}",
            _band_view(f"{title} band", blend, bands, band, like),
        )
        for panel, title, bands in zip(under, TITLES.values(), three, strict=True)
        if bands
    ]
    return [*panels, _mosaic("Mosaic of differences", blend, blend.differences)]


def _weights(_transfer: Transfer, blend: Blend, band: str, under: list[Panel]) -> list[Panel]:
    weight = View("Weight", as_plane(blend.weights[band]), "share", blend.band_window(band))
    equations = equations_of(blend)
    return [
        _over(
            under[0],
            f"Difference, {band}\n{equations.difference}",
            _band_view("Difference", blend, blend.differences, band),
        ),
        _over(under[1], f"Weight\n{equations.weight}", weight),
        _over(
            under[2],
            f"Extracted detail\n{equations.detail}",
            _band_view("Extracted detail", blend, blend.details, band),
        ),
        _mosaic("Mosaic of details", blend, blend.details),
    ]


def _blend(transfer: Transfer, blend: Blend, band: str, under: list[Panel]) -> list[Panel]:
    blended = _band_view("Blended band", blend, blend.blended, band)
    return [
        _over(under[0], "Skin mask", View("Skin mask", blend.mask, "share", blend.window)),
        _drawn_parts(transfer, under[1]),
        _over(under[2], f"Blended, {band}\n{equations_of(blend).blend}", blended),
        _added(transfer, under[2].frame),
    ]


def _drawn_parts(transfer: Transfer, under: Panel) -> Panel:
    """The mouth's mask; and where eyeballs or lids were drawn, those with their masks too."""
    window, mouth, eyes = transfer.aligned.face_window, transfer.mouth, transfer.eyes
    if not eyes:
        view = View("Mouth mask", np.zeros(window.shape, np.float32), "share", window)
        view = replace(view, data=mouth.mask, window=mouth.window) if mouth else view
        return _over(under, "Mouth mask" if mouth else "Mouth mask (none)", view)
    limits, parts = (0, transfer.aligned.white), filter(None, [mouth, *eyes])
    drawn = [
        View(f"Drawn eye {n}", eye.image, window=eye.window, limits=limits)
        for n, eye in enumerate(eyes, 1)
    ]
    mask = np.max([masks.regrid(part.mask, part.window, window) for part in parts], axis=0)
    return _over(
        under.plus(*drawn),
        "Mouth and eyes",
        View("Mouth and eye masks", mask, "share", window),
    )


def _added(transfer: Transfer, frame: Window) -> Panel:
    aligned = transfer.aligned
    window = aligned.face_window
    before = transfer.warped_target[window.inside(aligned.window).slices]
    after = pixels.to_grey(transfer.image[window.slices]).astype(np.float32)
    added = (after - pixels.to_grey(before)) / aligned.white
    view = signed_view("Added to the warp", added, window, added / 3)
    return Panel("Added to the warp", frame, (view,), transfer.landmarks)


_BAND_STAGES: dict[str, Callable[[Transfer, Blend, str, list[Panel]], list[Panel]]] = {
    "bands": _bands,
    "weights": _weights,
    "blend": _blend,
}
BAND_STAGES = tuple(_BAND_STAGES)


def with_input_landmarks(transfer: Transfer, panels: list[Panel]) -> list[Panel]:
    """Draw the inputs' landmarks too, where no editable layers stand in for them."""
    faces = transfer.aligned.faces
    marked = [
        panel.plus(View(f"{TITLES[role]} landmarks", face.landmarks, "points")) if face else panel
        for (role, face), panel in zip(faces.items(), panels, strict=False)
    ]
    return marked + panels[len(marked) :]
