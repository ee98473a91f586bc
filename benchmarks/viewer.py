"""What people wait for in the transfer widget."""

import tempfile
from pathlib import Path

import numpy as np
from napari.layers import Image
from qtpy.QtWidgets import QApplication

from benchmarks import harness, screen
from benchmarks.harness import Row
from napari_fet.landmarks.detection import detect_faces
from napari_fet.plugin.workspace import capture, open_workspace
from napari_fet.views.lesson import VIEWS
from tests.driving import open_widget, settle
from tests.viewers import real_viewer

WIDGETS = (
    "Transfer expression",
    "Landmark workbench",
    "Mesh",
    "Wavelet bands",
    "Animate",
    "Frontalize",
    "Measure landmarks",
    "Batch",
)


def rows():
    with real_viewer() as viewer:
        QApplication.processEvents()
        for name in WIDGETS:
            yield Row(
                f"Open {name}", "napari", "", harness.clock(lambda n=name: open_widget(viewer, n))
            )
        # The models' load and napari's first layer of each kind are not the plugin's to shorten.
        detect_faces(np.zeros((64, 64), np.uint8))
        viewer.add_image(np.zeros((9, 9, 3), np.uint8))
        viewer.add_points([[0, 0]], text={"string": ["a"]})
        viewer.add_vectors(np.ones((1, 2, 2)))
        QApplication.processEvents()
    for name, side in harness.SIZES.items():
        with real_viewer() as viewer:
            yield from at_one_size(viewer, name, harness.triples(side, 1)[0])


def timed(feature, name, widget, action):
    ms, hold = screen.watched(widget, action)
    yield Row(feature, "napari", name, ms, hold_ms=hold)


def change_stage(widget, view):
    times = screen.until_drawn(widget, lambda: widget.picker.pick(view))
    settle(widget)
    top = [each for each in widget.viewer.layers if each.visible and isinstance(each, Image)][-1]
    return *times, np.median([screen.bare_repaint(top) for _ in range(3)])


def at_one_size(viewer, name, faces):
    widget = open_widget(viewer, "Transfer expression")
    for control, face in zip(widget.inputs.values(), faces, strict=True):
        control.choose(viewer.add_image(face.image))
    settle(widget)
    layers = viewer.layers
    seen, hold = screen.watched(widget, widget.run, lambda: "Result close-up" in layers)
    seen += harness.clock(QApplication.processEvents)
    rest, later_hold = screen.until_drawn(widget, lambda: None)
    yield Row("First click, with detection, to the result", "napari", name, seen, hold_ms=hold)
    yield Row("First click, to the last layer", "napari", name, seen + rest, hold_ms=later_hold)
    settle(widget)
    points, shown = widget.landmarks[2].points, layers["Result close-up"]
    yield screen.drag("Transfer: a drag", name, widget, points, shown)
    strength = widget.controls.basics.controls["strength"]
    slides = (lambda to=to: setattr(strength, "value", to) for to in np.linspace(0.5, 1, 11))
    yield screen.against_a_repaint("Transfer: a slider", name, widget, shown, slides)
    for when in ("first time", "again"):
        times = [change_stage(widget, view) for view in list(VIEWS)[:7]]
        for which, (ms, hold, bare) in ("Median", np.median(times, 0)), ("Slowest", max(times)):
            feature = f"{which} change of stage, {when}, against a bare repaint"
            yield Row(feature, "napari", name, ms, bare, hold_ms=hold)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.fet")
        yield Row("Save a workspace", "napari", name, harness.clock(lambda: capture(viewer)(path)))
        yield from timed("Open a workspace", name, widget, lambda: open_workspace(viewer, path))
