"""What people wait for in the transfer widget. A hold is the longest that the window is frozen."""

import tempfile
from pathlib import Path

import numpy as np
from qtpy.QtWidgets import QApplication

from benchmarks import harness
from benchmarks.harness import Row
from napari_fet.landmarks.detection import detect_faces
from napari_fet.plugin.workspace import capture, open_workspace
from napari_fet.views.lesson import VIEWS
from tests.driving import canvas_of, mouse, open_widget, settle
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
    ms, hold = harness.watched(widget, action)
    yield Row(feature, "napari", name, ms, hold_ms=hold)


def at_one_size(viewer, name, faces):
    widget = open_widget(viewer, "Transfer expression")
    for control, face in zip(widget.inputs.values(), faces, strict=True):
        control.choose(viewer.add_image(face.image))
    settle(widget)
    yield from timed("First click, with detection", name, widget, widget.run)
    yield drag(widget, name)
    for when in ("first time", "again"):
        times = [
            harness.watched(widget, lambda v=view: widget.picker.pick(v))
            for view in list(VIEWS)[:7]
        ]
        ms, hold = np.max(times, axis=0)
        yield Row(f"Slowest change of stage, {when}", "napari", name, ms, hold_ms=hold)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.fet")
        yield Row("Save a workspace", "napari", name, harness.clock(lambda: capture(viewer)(path)))
        yield from timed("Open a workspace", name, widget, lambda: open_workspace(viewer, path))


def drag(widget, name, moves=16):
    """A mouse move to the repainted result, against new image data and a repaint alone."""
    points, shown = widget.landmarks[2].points, widget.viewer.layers["Result close-up"]
    start, step = points.data[54].copy(), widget.result.aligned.width / 150
    canvas, ours, alone = canvas_of(widget), [], []

    def replace_the_image():
        shown.data = shown.data.copy()
        canvas.update()
        QApplication.processEvents()

    mouse(widget, "hover", points, start)
    mouse(widget, "press", points, start)
    for move in range(1, moves):
        ours.append(
            harness.clock(
                lambda m=move: mouse(widget, "drag", points, start + m * step, wait=False)
            )
        )
        alone.append(harness.clock(replace_the_image))
    mouse(widget, "release", points, start + moves * step)
    return Row(
        "Drag with repaint, against a bare repaint",
        "napari",
        name,
        np.median(ours),
        np.median(alone),
    )
