import json

import numpy as np
import pytest
from qtpy.QtCore import QPoint
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QSlider

import napari_fet as fet
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks.samples import sample_face
from napari_fet.plugin import docking
from napari_fet.static.mixing import parse_expression
from tests.driving import LEFT, click, mouse, open_widget, settle


@pytest.fixture
def widget(viewer):
    widget = open_widget(viewer, "Expression gallery")
    assert "Open a portrait" in widget.activity.status.text()
    viewer.add_image(sample_face("target_1").image, name="Portrait of one")
    settle(widget)
    return widget


def press(widget, name):
    QTest.mouseClick(widget.thumbnails.buttons[name], LEFT)
    settle(widget)


def expected(widget, text):
    return parse_expression(text).apply(widget.landmarks[0].face()).image


def icons(widget):
    images = (each.icon().pixmap(55, 68).toImage() for each in widget.thumbnails.buttons.values())
    return [[image.pixel(x, y) for x in range(5, 50) for y in range(10, 60)] for image in images]


def test_a_click_and_a_slider_make_the_mix_that_is_named(viewer, widget, tmp_path, monkeypatch):
    assert len(set(map(tuple, icons(widget)))) == len(widget.thumbnails.buttons)
    np.testing.assert_array_equal(widget.result.image, expected(widget, "happiness"))
    press(widget, "fear")
    widget.strength.setValue(0.7)
    widget.units.sides["AU4"].setCurrentText("L")
    groove, shown = widget.units.sliders["AU4"].findChild(QSlider), []
    QTest.mousePress(groove, LEFT, pos=QPoint(5, groove.height() // 2))
    for x in (groove.width() // 2, groove.width()):
        QTest.mouseMove(groove, QPoint(x, groove.height() // 2))
        settle(widget.activity)
        shown.append(viewer.layers["Result close-up"].data.copy())
    QTest.mouseRelease(groove, LEFT, pos=QPoint(x, groove.height() // 2))
    settle(widget)
    assert not np.array_equal(*shown)
    assert widget.text.text() == "0.7*fear + 1.5*AU4L"
    wanted = expected(widget, widget.text.text())
    np.testing.assert_array_equal(widget.result.image, wanted)

    monkeypatch.setattr(widget, "ask_save_path", lambda _, name, __: tmp_path / name)
    click(widget, "Save picture…")
    np.testing.assert_array_equal(read_picture(tmp_path / "result.png").image, wanted)
    click(widget, "Save mix…")
    saved = fet.read_expression(tmp_path / "mix.expression").apply(widget.landmarks[0].face())
    np.testing.assert_allclose(saved.image, wanted, atol=2)

    state = json.loads(json.dumps(widget.state()))
    click(widget, "Reset")
    np.testing.assert_array_equal(widget.result.image, widget.landmarks[0].face().image)
    click(widget, "Save mix…")
    assert widget.activity.refused
    widget.restore(state)
    settle(widget)
    np.testing.assert_array_equal(widget.result.image, wanted)

    click(widget, "Stages")
    settle(transfer := open_widget(viewer, "Transfer expression"))
    np.testing.assert_array_equal(transfer.result.image, wanted)


def test_thumbnails_and_result_follow_a_corrected_point_and_another_portrait(viewer, widget):
    before, pictured = widget.result.image, icons(widget)
    widget.show_points.click()
    settle(widget)
    points = widget.landmarks[0].points
    corner = points.data[54].copy()
    for action, way in (("hover", 0), ("press", 0), ("drag", 10), ("drag", 20), ("release", 20)):
        mouse(widget, action, points, corner + way)
    assert not np.array_equal(widget.result.image, before)
    assert icons(widget) != pictured

    widget.input.choose(viewer.add_image(sample_face("smiling").image))
    press(widget, "neutral")
    assert widget.result.taken_off == 1
    click(widget, "six emotions")
    assert [panel.caption for panel in widget.board.panels][:2] == ["happiness", "surprise"]


def test_behind_another_tab_it_leaves_an_opened_picture_alone(viewer):
    gallery = open_widget(viewer, "Expression gallery")
    settle(docking.open_widget(viewer, "Batch"))
    layer = viewer.add_image(sample_face("target_1").image)
    settle(gallery)
    assert layer.visible
    assert gallery.result is None
    settle(docking.open_widget(viewer, "Expression gallery"))
    assert gallery.result is not None
