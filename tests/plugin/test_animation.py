import json

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QPushButton

from napari_fet.io.record import FaceRecord
from napari_fet.io.video import open_clip
from napari_fet.landmarks.corrections import saved_records
from napari_fet.plugin.animate import display
from napari_fet.plugin.landmarks.layer import known_landmarks
from napari_fet.plugin.pictures import RECORDS
from napari_fet.views import animation as views
from tests.clips import difference, small, smile_frames, write_clip
from tests.driving import click, mouse, open_widget, settle


def add(viewer, sample, name, image=None, **options):
    face = small(sample)
    metadata = {RECORDS: [FaceRecord.of(face.landmarks)]}
    picture = face.image if image is None else image
    return viewer.add_image(picture, name=name, metadata=metadata, **options)


def show(widget, layout):
    widget.shown.setCurrentText(layout)
    settle(widget)
    assert not widget.activity.refused, widget.activity.status.text()


def drag(widget, layer, number, offset):
    start = layer.data[number].copy()
    for action, share in (("hover", 0), ("press", 0), ("drag", 0.5), ("drag", 1), ("release", 1)):
        mouse(widget, action, layer, start + share * np.array(offset))


def test_the_sample_plays_with_its_stages_and_plots(viewer, qtbot):
    viewer.open_sample("napari-fet", "keyframes")
    widget = open_widget(viewer, "Animate")
    click(widget, "Animate")
    layers = viewer.layers
    assert layers[views.RESULT].data.shape == (60, 800, 640, 3)
    np.testing.assert_array_equal(layers[views.RESULT].data[0], layers["Target"].data)

    viewer.dims.set_point(0, 0)
    buttons = widget.window().findChildren(QPushButton)
    (play,) = (each for each in buttons if "Play" in type(each).__name__ and each.isVisible())
    qtbot.mouseClick(play, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: viewer.dims.point[0] >= 3, timeout=20_000)
    qtbot.mouseClick(play, Qt.MouseButton.LeftButton)

    widget.with_landmarks.setChecked(True)
    widget.with_mesh.setChecked(True)
    show(widget, display.BANDS)
    points = layers[views.LANDMARKS].data.reshape(60, 68, 3)
    np.testing.assert_allclose(points[..., 1:], widget.frames.landmarks)
    band = layers["Horizontal detail"].data
    assert len(band) == 60
    assert not band[0].any()
    assert band[25].any()

    ring, spot = widget.plots.rings[1], {}
    for frame in (50, 12):
        viewer.dims.set_point(0, frame)
        spot[frame] = ring.geometry().center()
        ends = layers[views.MESH].data[:, 0]
        assert np.isclose(ends, widget.frames.landmarks[frame, 19]).all(axis=1).any()
    qtbot.mouseClick(widget.plots, Qt.MouseButton.LeftButton, pos=spot[50])
    assert viewer.dims.point[0] == pytest.approx(50, abs=1)

    show(widget, display.COMPARED)
    rows = [layer.data[59] for layer in layers if layer.visible and layer.name.endswith("close-up")]
    assert min(difference(rows[i], rows[i - 1]) for i in range(3)) > 0.2
    assert layers["Synthesized source"].visible
    show(widget, display.FACTORS)
    assert layers[views.MODES].data.shape[:2] == (3, 60)
    assert viewer.dims.axis_labels[:2] == ("mode", "frame")
    widget.keyframes.timing.set_values({"frames": 20})
    settle(widget)
    assert viewer.dims.nsteps[1] == 20
    layers[views.RESULT].visible = True
    settle(widget)
    assert widget.shown.currentText() == display.ALONE
    assert viewer.dims.nsteps[:-2] == (20,)
    assert viewer.dims.axis_labels[0] == "frame"


def test_dragging_a_keyframes_point_updates_the_animation(viewer):
    for name in ("neutral", "smiling"):
        add(viewer, name, name)
    grey = small("target_1").image[..., 1] / 255
    target = add(viewer, "target_1", "target", grey, scale=(2, 2), translate=(30, 600))
    widget = open_widget(viewer, "Animate")
    widget.keyframes.timing.set_values({"frames": 9})
    widget.shown.setCurrentText(display.EDITING)
    click(widget, "Animate")
    result = viewer.layers[views.RESULT]
    np.testing.assert_array_equal(result.extent.world[:, 1:], target.extent.world)
    before, picture = widget.frames.landmarks[-1, 48], result.data[8]
    viewer.dims.set_point(0, 0)
    drag(widget, known_landmarks(viewer.layers["smiling"]).points, 48, (-8, 0))
    assert widget.frames.landmarks[-1, 48, 0] < before[0] - 4
    assert viewer.layers[views.RESULT] is result
    assert not np.array_equal(result.data[8], picture)
    assert viewer.dims.point[0] == 8


def test_two_sources_are_mixed_exported_and_restored(viewer, tmp_path, monkeypatch):
    widget = open_widget(viewer, "Animate")
    click(widget, "Animate")
    assert "Tick two keyframes" in widget.activity.status.text()
    for sample in ("neutral", "smiling", "neutral_2", "smiling_2"):
        add(viewer, sample, f"Source{sample[7:]}, {sample[:7]}")
    add(viewer, "target_1", "Target")
    widget.keyframes.timing.set_values({"frames": 6, "loop": True})
    click(widget, "Animate")
    widget.keyframes.weights[0].setValue(0)
    settle(widget)
    assert widget.frames.model.shares.tolist() == [0, 1]

    monkeypatch.setattr(widget, "ask_save_path", lambda *_: tmp_path / "out.gif")
    click(widget, "Export…")
    assert len(open_clip(tmp_path / "out.gif")) == 10

    state, expected = json.loads(json.dumps(widget.state())), widget.frames[5]
    viewer.window.remove_dock_widget("all")
    again = open_widget(viewer, "Animate")
    settle(again)
    assert json.loads(json.dumps(again.state())) == state
    np.testing.assert_array_equal(again.frames[5], expected)


def test_a_clip_is_tracked_corrected_and_keyframed(viewer, tmp_path):
    frames = [np.full_like(smile_frames()[0], 200), *smile_frames()]
    video = write_clip(tmp_path / "a.mp4", frames)
    add(viewer, "target_1", "Target")
    widget = open_widget(viewer, "Animate")
    widget.tabs.setCurrentWidget(widget.clip)
    widget.clip.open(tmp_path / "missing.mp4")
    click(widget, "Animate")
    assert "missing.mp4: there is no such file" in widget.activity.status.text()
    widget.clip.open(video)
    show(widget, display.EDITING)
    assert "not seen in frame 0" in widget.activity.status.text()

    viewer.dims.set_point(0, 3)
    before = widget.frames.landmarks
    drag(widget, viewer.layers["Clip landmarks"], 57, (-6, 0))
    raised = (before - widget.frames.landmarks)[:, 57, 0]
    assert raised[3] > 1
    assert raised[2] > 0.8 * raised[3]
    (record,) = saved_records(video)
    assert (record.frame, np.flatnonzero(record.placed).tolist()) == (3, [57])
    with widget.clip_points.changing() as session:
        session.undo()
    settle(widget)
    np.testing.assert_allclose(widget.frames.landmarks, before)
    assert saved_records(video) == []

    viewer.dims.set_point(0, 14)
    click(widget, "This frame is neutral")
    widget.clip.way.setCurrentText("Keyframes, listed")
    for frame in (1, 7):
        viewer.dims.set_point(0, frame)
        click(widget, "Add this frame")
    assert (widget.frames.keyframes, widget.frames.neutral) == ([1, 7, 14], 14)

    viewer.add_image(np.array(smile_frames()[6:]), name="stack")
    widget.clip.stack.activated.emit(widget.clip.stack.currentIndex())
    settle(widget)
    assert len(widget.frames) == 8
