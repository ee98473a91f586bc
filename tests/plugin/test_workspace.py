from pathlib import Path

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.io.workspace import read_workspace, write_workspace
from napari_fet.landmarks import editing
from napari_fet.plugin.pictures import placement_of
from napari_fet.plugin.workspace import capture
from tests.driving import click, open_widget, settle
from tests.faces import distance, sample, three
from tests.pictures import PROFILE, save

STORED = Path(__file__).parent.parent / "workspaces"


def drop(viewer, path):
    viewer.open(path, plugin="napari-fet")
    widget = open_widget(viewer, "Transfer expression")
    settle(widget)
    settle(widget)
    return widget


def start_afresh(viewer):
    viewer.window.remove_dock_widget("all")
    viewer.layers.clear()


def test_a_workspace_gives_the_same_result_without_the_files(viewer, tmp_path):
    folder = tmp_path / "private"
    for name in ("neutral", "smiling"):
        fet.write_picture(folder / f"{name}.png", sample(name, 320).image)
        viewer.open(folder / f"{name}.png", plugin="napari")
    phone = save(folder, "sideways.jpg", sample("target_1", 320).image)
    viewer.open(phone, plugin="napari", scale=(2, 2))
    widget = open_widget(viewer, "Transfer expression")
    click(widget, "Transfer")
    click(widget, "Pin")
    target = widget.landmarks[2]
    target.edit(editing.moved(target.session.record, [54], (-3.3, 4.1)))
    widget.set_settings({"strength": 1.37, "wavelet": "db3", "gains": {"vertical2": 1.5}})
    click(widget, "Paint a limit")
    viewer.layers["Transfer limit"].paint((250, 130), 1)
    click(widget, "weights")
    result, record, pinned = widget.result.image, target.session.record, widget.pin.state()
    widget.ask_save_path = lambda *_: tmp_path / "monday.fet"
    click(widget, "Workspace…")
    start_afresh(viewer)
    folder.rename(tmp_path / "gone")

    other = viewer.add_image(np.zeros((9, 9)), name="neutral")
    widget = drop(viewer, tmp_path / "monday.fet")
    assert np.array_equal(widget.result.image, result)
    assert distance(result, widget.landmarks[2].face().image).max() > 30
    assert np.flatnonzero(widget.landmarks[2].session.record.corrected).tolist() == [54]
    assert np.array_equal(widget.landmarks[2].session.record.initial, record.initial)
    assert np.array_equal(widget.pin.state()["image"], pinned["image"])
    assert (widget.picker.current, widget.result.face.profile) == ("weights", PROFILE)
    assert placement_of(viewer.layers["Result"])[0, 0] == 2
    assert other.name == "neutral"
    assert "private" not in str(read_workspace(tmp_path / "monday.fet"))


def test_an_animation_and_a_frontalization_come_back(viewer, tmp_path):
    viewer.open_sample("napari-fet", "keyframes")
    animation, frontal = open_widget(viewer, "Animate"), open_widget(viewer, "Frontalize")
    animation.run()
    settle(animation)
    frontal.run()
    settle(frontal)
    animation.come_forward()
    states = animation.state(), frontal.state()
    capture(viewer)(tmp_path / "both.fet")
    start_afresh(viewer)
    drop(viewer, tmp_path / "both.fet")
    for name, state in zip(("Animate", "Frontalize"), states, strict=True):
        widget = open_widget(viewer, name)
        settle(widget)
        assert not widget.activity.refused
        assert widget.state() == state
    shown = {each.name for each in viewer.layers if each.visible}
    assert shown == {"Synthesized source", "Result close-up", "Captions"}


@pytest.mark.parametrize("version", [1, 2])
def test_a_workspace_from_before_the_one_board_shows_its_transfer_alone(viewer, version):
    transfer = drop(viewer, STORED / f"version-{version}-widgets.fet")
    animation, frontal = open_widget(viewer, "Animate"), open_widget(viewer, "Frontalize")
    for widget in (animation, frontal, transfer):
        settle(widget)
        assert not widget.activity.refused, widget.activity.status.text()
    assert (transfer.result.settings.strength, transfer.picker.current) == (0.7, "warp")
    assert (len(animation.frames), frontal.result.face.image.shape[1]) == (5, 96)
    shown = {each.name for each in viewer.layers if each.visible}
    assert shown & {"Source change", "Synthesized source", "Frontal"} == {"Source change"}


def test_version_1_opens_whole(viewer):
    widget = drop(viewer, STORED / "version-1.fet")
    neutral, smiling, target = three(96)
    corrected = target.landmarks.copy()
    corrected[54] += 1.5
    limit = np.zeros((120, 96), np.uint8)
    limit[60:] = 1
    faces = neutral, smiling, target.with_landmarks(corrected)
    assert (
        distance(widget.result.image, fet.transfer(*faces, "paper", 0.8, limit=limit).image).max()
        <= 2
    )
    assert np.flatnonzero(widget.landmarks[2].session.record.corrected).tolist() == [54]
    assert widget.pin.flip.isEnabled()


def test_a_workspace_with_parts_missing_is_refused(viewer, tmp_path):
    write_workspace(tmp_path / "odd.fet", {"layers": [{"name": "a"}]})
    assert "odd.fet: this is damaged" in drop(viewer, tmp_path / "odd.fet").activity.status.text()
    assert not len(viewer.layers)
