"""One board for all widgets. Each test is a long walk, as a viewer is slow to make."""

import numpy as np
import pytest
from napari.layers import Points, Shapes
from napari.utils.notifications import notification_manager
from qtpy.QtCore import QPointF
from qtpy.QtWidgets import QComboBox, QListView, QTabBar

import napari_fet as fet
from napari_fet.io.pictures import read_picture
from napari_fet.io.video import open_clip
from napari_fet.plugin.layers import is_ours
from napari_fet.plugin.transfer.widget import TransferWidget
from napari_fet.views.lesson_parts import PARTS
from tests.driving import canvas_of, click, mouse, on_canvas, open_widget, settle, wheel
from tests.faces import distance, sample, three
from tests.plugin.test_transfer import add, visible, with_source


def drag(widget, layer, start, offset):
    for action, share in (("hover", 0), ("press", 0), ("drag", 0.5), ("drag", 1), ("release", 1)):
        mouse(widget, action, layer, start + share * np.array(offset))


def captions(viewer):
    return " ".join(viewer.layers["Captions"].text.values)


def choose_tab(widget, title):
    for bar in widget.window().findChildren(QTabBar):
        for index in range(bar.count()):
            if bar.isVisible() and bar.tabText(index).startswith(title):
                bar.setCurrentIndex(index)
    settle(widget)


def test_the_list_of_layers_keeps_up_during_a_drag_and_after_it(viewer):
    widget = with_source(viewer)
    add(viewer, "someone", sample("target_1", 320))
    click(widget, "Transfer")
    points, heard = widget.landmarks[1].points, []
    start = points.data[54].copy()
    for action, share in (("hover", 0), ("press", 0), ("drag", 0.5)):
        mouse(widget, action, points, start + share * 8)
    viewer.add_layer(late := Points(name="late", visible=False))
    viewer.layers.selection.active = points
    for action in ("drag", "release"):
        mouse(widget, action, points, start + 8)
    np.testing.assert_allclose(points.data[54], start + 8, atol=1.5)

    lists = widget.window().findChildren(QListView)
    (model,) = (each.model() for each in lists if type(each).__name__ == "QtLayerList")
    assert model.rowCount() == len(viewer.layers)
    model.dataChanged.connect(lambda *_: heard.append(True))
    late.name = "renamed"
    assert heard


def test_the_board_makes_way_and_gives_everything_back(viewer):
    widget = with_source(viewer)
    target = add(viewer, "someone", sample("target_1", 320), units="mm")
    viewer.layers["neutral"].visible, viewer.canvas.grid.enabled = False, True
    theirs = list(viewer.layers)
    settle(widget)
    canvas_of(widget).repaint()
    warned = len(notification_manager.records)
    click(widget, "Transfer")
    assert viewer.screenshot(flash=False)[..., :3].mean() > 60
    assert len(notification_manager.records) == warned

    viewer.dims.ndisplay = 3
    settle(widget)
    viewer.dims.ndisplay = 2
    settle(widget)
    points, before = widget.landmarks[1].points, widget.result.image
    drag(widget, points, points.data[54].copy(), (-8, 8))
    assert distance(before, widget.result.image).max() > 30
    place, file = notification_manager.records[-1].message.splitlines()
    assert place == "Corrections saved in their own folder:"
    assert fet.read_landmarks(file)[54] == pytest.approx(points.data[54])

    wavelet = widget.controls.wavelets.transform.controls["wavelet"].native
    widget.wavelet_section.expand(animate=False)
    settle(widget)
    assert isinstance(wavelet, QComboBox)
    assert not wheel(wavelet, QPointF(5, 5), -1).isAccepted()
    assert widget.controls.settings().wavelet == "auto"

    photograph = viewer.add_image(np.zeros((50, 50)), name="photograph")
    assert not {"Result close-up", "Captions"} & visible(viewer)
    click(widget, "warp")
    assert not photograph.visible
    click(open_widget(viewer, "Wavelet bands"), "Decompose")
    assert not {"Result close-up", "Captions", "Backdrop"} & visible(viewer)
    with viewer.layers.batched_update():
        for layer in [e for e in viewer.layers if e is photograph or "band" in e.name.lower()]:
            viewer.layers.remove(layer)

    # napari's menu makes a widget so, and gives its dock another name than a script does.
    viewer.window.add_dock_widget(again := TransferWidget(viewer), name="from the menu")
    assert list(viewer.window.dock_widgets.values()).count(widget) == 1
    assert again is widget

    viewer.canvas.grid.enabled = True
    widget.set_settings({"strength": 0.4})
    settle(widget)
    result = widget.result.image
    viewer.window.remove_dock_widget("all")
    assert list(viewer.layers) == theirs
    assert [layer.visible for layer in theirs] == [False, True, True]
    assert (viewer.canvas.grid.enabled, str(target.units[0])) == (True, "millimeter")
    settle(widget := open_widget(viewer, "Transfer expression"))
    assert np.array_equal(viewer.layers["Result"].data, result)


def test_zoom_eraser_keeping_and_export(viewer, tmp_path):
    widget = with_source(viewer)
    add(viewer, "someone", target := sample("target_1", 320))
    click(widget, "Transfer")
    points, board = widget.landmarks[1].points, widget.board
    wheel(canvas_of(widget), on_canvas(widget, points, points.data[54]), 6)
    click(widget, "weights")
    spots = []
    for cell, panel, placement in zip(
        board.cells[:7], board.panels, board.placements, strict=False
    ):
        assert panel.frame.step == pytest.approx(1.3**-6)
        spots.append(((placement @ [*panel.landmarks[54], 1])[:2] - cell.box[:2]) / cell.box[2:])
    assert np.ptp(spots, axis=0).max() < 0.2
    frames, before = [panel.frame for panel in board.panels], widget.result.image
    drag(widget, points, points.data[54].copy(), (-3, 3))
    assert [panel.frame for panel in board.panels[:4]] == frames[:4]
    assert distance(before, widget.result.image).max() > 10
    wheel(canvas_of(widget), on_canvas(widget, points, points.data[54]), -9)

    before = widget.result
    click(widget, "Erase shading")
    labels = viewer.layers["Erased shading"]
    drag(
        widget, labels, target.landmarks[31], target.landmarks[48] - target.landmarks[31] - [0, 15]
    )
    assert np.array_equal(widget.result.landmarks, before.landmarks)
    assert distance(before.image, widget.result.image)[labels.data > 0].max() > 10
    assert "erase" in widget.controls.changes.text()

    widget.ask_save_path = lambda _, name, __: tmp_path / name
    click(widget, "Export view…")
    assert read_picture(tmp_path / "view.png").image.shape[:2] == (1080, 1920)

    weight = viewer.layers["Weight"].data
    click(widget, "Keep layers", "Every stage")
    click(widget, "Reset")
    viewer.window.remove_dock_widget("all")
    assert np.array_equal(viewer.layers["Weight (weights)"].data, weight)
    assert isinstance(viewer.layers["Result mesh (mesh)"], Shapes)
    assert isinstance(viewer.layers["Result landmarks (landmarks)"], Points)
    assert "Weight (weights)" in visible(viewer)


def test_sources_are_real_pairs_lone_photographs_or_two_frames_of_a_clip(viewer):
    widget, (neutral, smiling, target) = with_source(viewer), three(320)
    add(viewer, "someone", target)
    click(widget, "Transfer")
    others = [
        add(viewer, f"{n}", sample(f"{e}_2", 320)) for n, e in enumerate(["neutral", "smiling"])
    ]
    click(widget, "sources")
    for role, layer in zip(("neutral", "expression"), others, strict=True):
        widget.inputs[role].choose(layer)
        settle(widget)
    first = fet.transfer(neutral, smiling, target).image
    *sources, _, _, result = (panel for panel in widget.shown.panels if panel)
    assert [panel.caption for panel in sources] == ["1", "smiling"]
    assert np.array_equal(result.views[0].data, first[result.frame.slices])

    widget.inputs["neutral"].choose(None)
    widget.inputs["target"].choose(viewer.layers["smiling"])
    click(widget, "rest")
    lone = fet.extract_expression(None, sample("smiling_2", 320)).apply(smiling)
    assert np.array_equal(widget.result.image, lone.image)
    assert "at rest is an estimate" in widget.activity.status.text()
    at_rest = viewer.layers["Target at rest close-up"].data
    assert np.array_equal(at_rest, lone.rest.image[widget.shown.frames["target"].slices])
    widget.controls.existing.controls["existing"].value = "add"
    settle(widget)
    assert "Nothing is taken off" in widget.sentence.text()

    clip = viewer.add_image(np.array([neutral.image, target.image, smiling.image]), name="clip")
    for frame, role in ((0, "neutral"), (2, "expression")):
        viewer.dims.set_point(0, frame)
        widget.inputs[role].choose(clip)
        settle(widget)
    shown = widget.result.aligned.faces
    assert np.array_equal(shown["neutral"].image, neutral.image)
    assert np.array_equal(shown["expression"].image, smiling.image)


def test_the_lesson_on_a_small_screen(viewer, tmp_path):
    viewer.window.resize(1366, 768)
    widget = open_widget(viewer, "Transfer expression")
    for number, part in enumerate(PARTS[:5], 1):
        click(widget, "Lesson", str(number))
        assert (widget.picker.current, widget.controls.settings()) == (
            part.view,
            type(widget.controls.settings())(**part.settings),
        )
        assert [each.layer.name for each in widget.inputs.values()] == list(part.faces)
        assert not any(each.session.record.corrected.any() for each in widget.landmarks)
        assert ("eq. 4" in captions(viewer)) == (part.view == "weights")
        if number == 1:
            points = widget.landmarks[1].points
            drag(widget, points, points.data[54].copy(), (-15, 15))
        if number == 3:
            widget.set_settings({"epsilon_approximation": 0.4, "method": "detail"})
            settle(widget)
            assert "epsilon approximation" in widget.controls.changes.text()
            assert not widget.controls.wavelets.epsilons.isHidden()
    widget.controls.wavelets.mixer.levels[2].mute.click()
    assert widget.controls.settings().gains == {"horizontal2": 0, "vertical2": 0, "diagonal2": 0}

    click(widget, "Lesson", "6")
    settle(animate := open_widget(viewer, "Animate"))
    assert (len(animate.frames), len(animate.frames.model.shares)) == (31, 2)
    assert sum(map(is_ours, viewer.layers)) <= 20
    choose_tab(widget, "Transfer")
    assert ("grain" in captions(viewer), "Synthesized source" in visible(viewer)) == (True, False)
    choose_tab(animate, "Animate")
    assert "Synthesized source" in visible(viewer)
    assert sum(map(is_ours, viewer.layers)) <= 20

    animate.keyframes.timing.set_values({"frames": 3})
    settle(animate)
    animate.ask_save_path = lambda _, name, __: tmp_path / name
    click(animate, "Export view…")
    first, _, last = open_clip(tmp_path / "view.mp4")
    assert first.shape[:2] == (1080, 1920)
    assert distance(first, last).max() > 60


def test_four_keyframes_are_four_among_other_pictures_and_frontalize_leaves_nothing(viewer):
    for name in ("neutral_2", "target_2", "turned"):
        add(viewer, name, sample(name, 320))
    theirs, frontal = list(viewer.layers), open_widget(viewer, "Frontalize")
    click(frontal, "Frontalize")
    viewer.window.remove_dock_widget(frontal)
    assert (list(viewer.layers), viewer.dims.ndim) == (theirs, 2)
    viewer.open_sample("napari-fet", "keyframes")
    widget = open_widget(viewer, "Animate")
    assert [each.name for each in widget.keyframes.layers] == [f"Keyframe {n}" for n in range(1, 5)]
    assert widget.target.layer.name == "Target"
