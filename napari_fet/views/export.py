"""A transfer's stages as files: every array on its own, or one figure for a slide."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from napari_fet.errors import OutputError
from napari_fet.geometry.panels import Panel, View
from napari_fet.io.files import StrPath, check_output, write_bytes
from napari_fet.io.pictures import encode_picture
from napari_fet.static.applying import Transfer
from napari_fet.static.bands import Bands
from napari_fet.views.rendering import draw_rows, render
from napari_fet.views.stages import BAND_STAGES, STAGES, stage_panels, with_input_landmarks
from napari_fet.views.steps import step_panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The views that show one band, and the blend's field with that band's raw numbers.
_BAND_FIELDS = {
    "Source neutral band": "neutral_bands",
    "Source expression band": "expression_bands",
    "Target band": "target_bands",
    "Difference": "differences",
    "Weight": "weights",
    "Extracted detail": "details",
    "Blended band": "blended",
}
_FOLDERS = {stage: f"{number}-{stage}" for number, stage in enumerate(STAGES, 1)} | {
    "steps": "steps"
}


def check_stages_folder(folder: StrPath, overwrite: bool) -> None:
    """Refuse, before any work, a folder that holds the stages of an earlier run."""
    if Path(folder).is_file():
        raise OutputError(f"{folder}: this is a file. Name a folder for the stages.")
    for subfolder in _FOLDERS.values():
        check_output(Path(folder, subfolder), overwrite)


def write_stages(transfer: Transfer, folder: StrPath, overwrite: bool = False) -> None:
    """Write a subfolder a stage, with each array as a PNG to look at and a .npy to compute with."""
    check_stages_folder(folder, overwrite)
    for stage, subfolder in _FOLDERS.items():
        for name, panel, numbers in _arrays(transfer, stage):
            stem = Path(folder, subfolder, name.lower().replace("'s", "").replace(" ", "-"))
            raw = io.BytesIO()
            np.save(raw, numbers)
            for suffix, content in (
                (".png", encode_picture(render(panel), ".png")),
                (".npy", raw.getvalue()),
            ):
                write_bytes(check_output(stem.with_suffix(suffix), True, transfer.inputs), content)


def _arrays(transfer: Transfer, stage: str) -> Iterator[tuple[str, Panel, np.ndarray]]:
    """Each array of a stage once: its name, the panel that shows it, and its numbers."""
    blend, seen = transfer.blend, set()
    if stage == "steps":
        yield from (
            (each.views[0].name, each, each.views[0].data) for each in step_panels(transfer)
        )
        return
    if stage in BAND_STAGES and blend is None:
        return
    for band in blend.weights if blend and stage in BAND_STAGES else [""]:
        panels = stage_panels(transfer, stage, band)
        if stage == "landmarks":
            panels = with_input_landmarks(transfer, panels)
        for panel in panels[4:] or panels:
            for view in panel.views[1:] or panel.views:
                name, numbers = view.name, view.data
                if name in _BAND_FIELDS:
                    bands: Bands = getattr(blend, _BAND_FIELDS[name])
                    name, numbers = f"{name} {band}", bands[band]
                if name not in seen:
                    seen.add(name)
                    yield name, _alone(panel, view), numbers


def _alone(panel: Panel, view: View) -> Panel:
    return Panel(panel.caption, panel.frame, tuple(dict.fromkeys([panel.views[0], view])))


def draw_pipeline(figure: "Figure", transfer: Transfer, band: str = "") -> None:
    """The way from three pictures to the result on one slide, like the paper's figure 3."""

    def panels(stage: str) -> list[Panel]:
        return stage_panels(transfer, stage, band)

    *inputs, result = panels("result")
    first = [*inputs, *panels("warp")[4:7]]
    if transfer.blend is None:
        draw_rows(figure, [("Inputs and warp", [*first, result])])
        return
    bands, weights, blend = (panels(stage)[4:] for stage in BAND_STAGES)
    last = [blend[0], blend[1], blend[2], weights[3], blend[3], result]
    rows = [
        ("Inputs and warp", first),
        ("Bands and weights", bands[:-1] + weights[:3]),
        ("Blend and result", last),
    ]
    draw_rows(figure, rows)
