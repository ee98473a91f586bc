"""In a real viewer, no correction is lost and none is used on other pixels."""

import cv2
import numpy as np
import pytest
from napari.layers._source import layer_source
from napari.utils.notifications import notification_manager

import napari_fet as fet
from napari_fet.dynamic.performance import read_performance
from napari_fet.dynamic.settings import ReenactSettings
from napari_fet.io.landmarks import read_records
from napari_fet.io.video import open_clip
from napari_fet.landmarks.clip_records import clip_key
from napari_fet.landmarks.corrections import saved_records
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin.animate.display import EDITING
from napari_fet.plugin.workspace import capture
from tests.clips import keyframes, small, write_clip
from tests.driving import click, mouse, open_widget, settle
from tests.faces import copy_sample, correct, sample
from tests.plugin.test_workbench import HELD, KEY, drag, opened, press
from tests.plugin.test_workspace import STORED, drop, start_afresh


def workbench(viewer):
    bench = open_widget(viewer, "Landmark workbench")
    click(bench, "Find landmarks")
    return bench


def pull(bench, number):
    points = bench.landmarks.points
    drag(bench, points, points.data[number].copy(), points.data[number] + [6, 0])


def corrected(bench):
    return np.flatnonzero(bench.landmarks.session.record.placed).tolist()


def show(bench, index):
    bench.viewer.dims.set_point(0, index)
    settle(bench)


def reopened(viewer, path):
    start_afresh(viewer)
    drop(viewer, path)
    return workbench(viewer)


def stack():
    return np.array([face.image for face in keyframes()])


def test_a_workspace_holds_every_corrected_slice(viewer, tmp_path, monkeypatch):
    viewer.add_image(stack())
    bench = workbench(viewer)
    for index, number in ((0, 8), (2, 7)):
        show(bench, index)
        pull(bench, number)
    capture(viewer)(tmp_path / "a.fet")
    monkeypatch.setenv("NAPARI_FET_CONFIG", str(tmp_path / "another machine"))
    bench = reopened(viewer, tmp_path / "a.fet")
    for index, numbers in enumerate([[8], [], [7]]):
        show(bench, index)
        assert corrected(bench) == numbers
    pull(bench, 9)
    show(bench, 0)
    show(bench, 2)
    assert corrected(bench) == [7, 9]
    press(bench, KEY.Key_Z, HELD.ControlModifier)
    assert corrected(bench) == [7]
    as_clip = read_performance(stack(), ReenactSettings(), DetectionSettings())
    assert sorted(as_clip.corrections) == [0, 2]


def test_a_version_1_stack_has_its_correction_on_the_slice_that_showed(viewer):
    drop(viewer, STORED / "version-1-stack.fet")
    viewer.dims.set_point(0, 0)
    bench = workbench(viewer)
    assert corrected(bench) == []
    show(bench, 2)
    assert corrected(bench) == [8]


def test_a_correction_made_after_saving_a_workspace_is_offered_next_time(viewer, tmp_path):
    viewer.open(copy_sample(tmp_path, with_points=True))
    capture(viewer)(tmp_path / "a.fet")
    bench = reopened(viewer, tmp_path / "a.fet")
    assert bench.versions.later.isHidden()
    pull(bench, 8)
    bench = reopened(viewer, tmp_path / "a.fet")
    assert corrected(bench) == []
    assert "corrections that the workspace lacks" in bench.landmarks.notes[0]
    click(bench, "Take later corrections")
    assert (corrected(bench), bench.versions.later.isHidden()) == ([8], True)
    press(bench, KEY.Key_Z, HELD.ControlModifier)
    offer = [each for each in notification_manager.records if each.actions][-1]
    offer.actions[0][1](None)
    assert corrected(bench) == [8]


def test_a_layer_with_no_file_gets_its_corrections_back_and_other_pixels_do_not(viewer):
    viewer.add_image(small("neutral").image)
    pull(workbench(viewer), 8)
    start_afresh(viewer)
    layer = viewer.add_image(small("neutral").image.copy())
    bench = workbench(viewer)
    assert corrected(bench) == [8]
    layer.data = layer.data[:, ::-1]
    click(bench, "Find landmarks")
    assert corrected(bench) == []


def test_a_clips_frames_are_all_saved_and_reach_reenact(viewer, tmp_path):

    video = write_clip(tmp_path / "a.mp4", list(stack()))
    with layer_source(path=str(video)):
        viewer.add_image(np.array(list(open_clip(video))))
    bench = workbench(viewer)
    for index in (1, 3):
        show(bench, index)
        pull(bench, 8)
    show(bench, 0)
    for name in ("all.ljson", "all.csv"):
        bench.save_as(tmp_path / name)
        assert [record.frame for record in read_records(tmp_path / name)] == [1, 3]
    assert "with frame 1, 3" in bench.activity.status.text()
    bench.save_as(tmp_path / "all.pts")
    assert (bench.activity.refused, (tmp_path / "all.pts").exists()) == (True, False)
    assert sorted(fet.reenact(video, small("target_1")).performance.corrections) == [1, 3]


@pytest.mark.parametrize(
    "replacing", [lambda bench: press(bench, KEY.Key_C), lambda bench: click(bench, "Detect again")]
)
def test_replaced_points_come_back_after_the_picture_was_left(viewer, tmp_path, replacing):
    _, picture = (copy_sample(tmp_path, name, True) for name in ("neutral", "smiling"))
    session = correct(picture)
    session.mark_done()
    session.save()

    def folder():
        bench = open_widget(viewer, "Landmark workbench")
        bench.open_folder(tmp_path)
        settle(bench)
        press(bench, KEY.Key_PageDown)
        return bench

    replacing(bench := folder())
    assert bench.folder.list.item(1).text()[0] == "◐"
    press(bench, KEY.Key_PageUp)
    press(bench, KEY.Key_PageDown)
    press(bench, KEY.Key_Z, HELD.ControlModifier)
    assert saved_records(picture) == [session.record]
    press(bench, KEY.Key_Z, HELD.ControlModifier | HELD.ShiftModifier)
    assert saved_records(picture) != [session.record]

    start_afresh(viewer)
    menu = (bench := folder()).versions.menu
    menu.popup(bench.pos())
    (version,) = menu.actions()
    version.trigger()
    menu.close()
    settle(bench)
    assert saved_records(picture) == [session.record]


def test_the_workbench_says_why_points_are_not_used(viewer, tmp_path):
    picture = copy_sample(tmp_path, with_points=True)
    smaller = cv2.resize(sample("neutral").image, None, fx=0.7, fy=0.7)
    fet.write_picture(picture, smaller, overwrite=True)
    points = opened(bench := open_widget(viewer, "Landmark workbench"), picture)
    assert np.abs(points.data - 0.7 * sample("neutral").landmarks).mean() < 3
    assert "neutral.pts are not used" in bench.whereabouts.text()
    bench.import_file(picture.with_suffix(".pts"))
    settle(bench)
    assert "do not sit on this picture's face" in bench.activity.status.text()


def test_animate_keeps_a_stacks_corrections_and_each_frames_undo(viewer):
    viewer.add_image(small("target_1").image, name="Target")
    viewer.add_image(stack(), name="stack")
    widget = open_widget(viewer, "Animate")
    widget.tabs.setCurrentWidget(widget.clip)
    widget.shown.setCurrentText(EDITING)
    click(widget, "Animate")
    points, key = widget.clip_points.points, clip_key(open_clip(stack()))
    for index in (1, 2):
        show(widget, index)
        viewer.layers.selection.active = points
        start = points.data[19].copy()
        mouse(widget, "hover", points, start)
        drag(widget, points, start, start - [8, 0])
    assert [record.frame for record in saved_records(key)] == [1, 2]
    show(widget, 1)
    press(widget, KEY.Key_Z, HELD.ControlModifier)
    assert [record.frame for record in saved_records(key)] == [2]


def test_the_first_save_says_where_it_went_for_a_picture_behind_a_link(viewer, tmp_path):
    real = copy_sample(tmp_path / "real", with_points=True).parent
    (tmp_path / "link").symlink_to(real)
    viewer.open(tmp_path / "link" / "neutral.jpg", plugin="napari")
    pull(workbench(viewer), 54)
    saved = (real / "neutral.jpg.ljson").resolve()
    assert saved.exists()
    said = notification_manager.records[-1].message
    assert said == f"Corrections saved beside the picture:\n{saved}"
