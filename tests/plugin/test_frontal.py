import json

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.io.pictures import read_picture
from tests.driving import click, mouse, open_widget, settle


@pytest.fixture
def widget(viewer):
    viewer.open_sample("napari-fet", "turned")
    widget = open_widget(viewer, "Frontalize")
    click(widget, "Frontalize")
    return widget


def stroke(widget, layer, start, offset):
    for action, share in (("hover", 0), ("press", 0), ("drag", 0.5), ("drag", 1), ("release", 1)):
        mouse(widget, action, layer, start + share * np.array(offset))


def test_every_stage_is_a_layer_that_follows_a_drag_and_the_slider(viewer, widget):
    layers, done = viewer.layers, widget.result
    stages = {"Frontal": "image", "Warp": "warp", "Visibility": "visibility", "Fit": "fit"}
    for name, stage in stages.items():
        np.testing.assert_array_equal(layers[name].data, getattr(done, stage))
    assert layers["Eigenfaces"].data.shape[0] == 81
    assert viewer.dims.axis_labels[0] == "eigenface"
    for step in (0, 4):
        widget.step.setValue(step)
        settle(widget)
        np.testing.assert_allclose(layers["Cascade shape"].data, done.steps[step])

    points, count = widget.landmarks[0].points, len(layers)
    stroke(widget, points, points.data[12].copy(), (0, 25))
    assert widget.result.face.landmarks[12, 1] > done.face.landmarks[12, 1] + 15
    assert layers["Frontal"].data is widget.result.image
    assert not np.array_equal(widget.result.image, done.image)
    assert len(layers) == count


def test_a_painted_occluder_is_filled_saved_and_restored(viewer, widget, tmp_path, monkeypatch):
    click(widget, "texture")
    click(widget, "Paint an occluder")
    labels, face = viewer.layers["Occluders"], widget.result.face
    stroke(widget, labels, face.landmarks[[14, 35]].mean(axis=0), (20, 0))
    assert viewer.layers["Occlusion"].data.max() > 0.5

    monkeypatch.setattr(widget, "ask_save_path", lambda *_: tmp_path / "out.png")
    click(widget, "Save…")
    wanted = fet.frontalize(face, occluded=labels.data).image
    np.testing.assert_array_equal(read_picture(tmp_path / "out.png").image, wanted)

    state = json.loads(json.dumps(widget.state()))
    widget.occluders.choose(None)
    widget.basics.set_values({"texture": "paper"})
    click(widget, "result")
    widget.restore(state)
    settle(widget)
    assert widget.state() == state
    assert widget.result.occlusion.max() > 0.99

    click(widget, "Add as a picture")
    np.testing.assert_array_equal(viewer.layers["Turned face from the front"].data, wanted)


def test_refusals_go_to_the_status_line(viewer):
    widget = open_widget(viewer, "Frontalize")
    click(widget, "Save…")
    assert "first" in widget.activity.status.text()
    viewer.add_image(np.zeros((60, 60), np.uint8), name="blank")
    click(widget, "Frontalize")
    assert "blank: no face" in widget.activity.status.text()
