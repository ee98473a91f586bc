"""Stored expressions, steps and findings in the Transfer and Animate widgets."""

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QCheckBox, QFileDialog

import napari_fet as fet
from napari_fet.plugin import workspace
from tests.driving import click, open_widget, settle
from tests.faces import distance, three
from tests.sources import write_company, write_sample


def test_an_expression_is_dropped_mixed_animated_and_kept(viewer, qtbot, tmp_path, monkeypatch):
    fet.extract_expression(*three(320)[:2]).save(path := tmp_path / "smile.expression")
    smile, target = fet.read_expression(path), fet.read_face(write_sample(tmp_path, "target_1"))
    viewer.open(target.path)
    viewer.open(path, plugin="napari-fet")
    qtbot.waitUntil(lambda: "Result" in viewer.layers, timeout=60_000)
    settle(widget := open_widget(viewer, "Transfer expression"))
    assert np.array_equal(viewer.layers["Result"].data, smile.apply(target).image)

    widget.sources.text.home(False)
    qtbot.keyClicks(widget.sources.text, "0.5*")
    qtbot.keyClick(widget.sources.text, Qt.Key.Key_Return)
    settle(widget)
    half = (0.5 * smile).apply(target).image
    assert np.array_equal(widget.result.image, half)

    animate = open_widget(viewer, "Animate")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    click(animate, "Add an expression…")
    click(animate, "Animate")
    assert np.array_equal(animate.frames[-1], smile.apply(target).image)

    workspace.capture(viewer)(tmp_path / "kept.fet")
    path.unlink()
    animate.keyframes.choose([])
    widget.sources.text.clear()
    assert widget.sources.stored is None
    shown, frames = widget.shown, animate.frames
    workspace.open_workspace(viewer, tmp_path / "kept.fet")
    qtbot.waitUntil(
        lambda: widget.shown is not shown and animate.frames is not frames, timeout=60_000
    )
    assert np.array_equal(widget.result.image, half)
    assert np.array_equal(animate.frames[-1], frames[-1])


def test_a_person_is_followed_checked_and_saved_as_an_expression(viewer, tmp_path):
    pair = list(write_company(tmp_path))
    for path in (*pair, write_sample(tmp_path, "target_1")):
        viewer.open(path)
    widget = open_widget(viewer, "Transfer expression")
    click(widget, "Transfer")
    source, target = fet.read_source(pair), fet.read_face(tmp_path / "target_1.png")
    assert np.array_equal(widget.result.landmarks, fet.transfer(*source, target).landmarks)
    assert "different person" not in widget.activity.status.text()

    widget.ask_save_path = lambda *_: tmp_path / "smile.expression"
    click(widget, "Expression…")
    stored = fet.read_expression(tmp_path / "smile.expression")
    assert distance(stored.apply(target).image, widget.result.image).max() <= 3

    ticks = widget.controls.steps.findChildren(QCheckBox)
    assert all(tick.isChecked() for tick in ticks)
    ticks[-1].click()
    widget.controls.strengths.controls["shape_strength"].value = 0.5
    with widget.landmarks[1].changing() as session:
        session.choose(0)  # as the workbench does
    settle(widget)
    assert widget.result.settings.skip == (ticks[-1].text(),)
    assert widget.result.settings.shape_strength == 0.5
    assert "different person" in widget.activity.status.text()
