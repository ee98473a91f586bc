"""An annotator's day in the workbench: few drags, marks, clips and a delivery."""

# ruff: noqa: F811

import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QScrollArea

import napari_fet as fet
from napari_fet.io.landmarks import read_records
from napari_fet.landmarks.samples import sample_face
from tests.cli.test_delivery import rows_of
from tests.clips import smile_frames, write_clip
from tests.driving import click, settle
from tests.faces import copy_sample, two_faces
from tests.plugin.test_workbench import (
    HELD,
    KEY,
    bench,  # noqa: F401
    click_at,
    corrected,
    drag,
    opened,
    press,
)

LEFT = Qt.MouseButton.LeftButton


def in_folder(bench, folder):
    bench.open_folder(folder)
    settle(bench)
    return bench.landmarks.points


def signs(bench):
    return "".join(bench.folder.list.item(n).text()[0] for n in range(bench.folder.list.count()))


def test_placed_points_stay_and_the_rest_follow(bench, tmp_path):
    points = opened(bench, picture := copy_sample(tmp_path, "smiling"))
    start, placed = points.data.copy(), {}
    for number in (51, 52, 53):
        drag(bench, points, points.data[number].copy(), start[number] - [12, 0])
        placed[number] = points.data[number].copy()
    saved = fet.read_face(picture).landmarks
    np.testing.assert_array_equal(saved[list(placed)], list(placed.values()))
    assert (corrected(picture), start[62, 0] - saved[62, 0] > 6) == ([51, 52, 53], True)
    points.selected_data = set(placed)
    press(bench, KEY.Key_R)
    np.testing.assert_array_equal(points.data, start)
    press(bench, KEY.Key_F)
    drag(bench, points, start[8], start[8] + [12, 0])
    assert (points.data != start).any(axis=1).sum() == 1


def test_keys_work_after_a_click_in_the_panel(bench, tmp_path):
    pictures = [copy_sample(tmp_path, name, True) for name in ("neutral", "smiling", "target_1")]
    points = in_folder(bench, tmp_path)
    bench.window().activateWindow()

    def press_after_clicking(control, key):
        QTest.mouseClick(control, LEFT, pos=QPoint(2, 2))
        QTest.keyClick(QApplication.focusWidget() or control, key)
        settle(bench)

    for index, control in enumerate((bench.whereabouts, bench.findChild(QScrollArea)), 1):
        press_after_clicking(control, KEY.Key_PageDown)
        assert bench.landmarks.face().path == pictures[index]
    click_at(bench, points, points.data[8])
    press_after_clicking(bench.points.description, KEY.Key_Down)
    assert corrected(pictures[2]) == [8]


def test_each_face_and_picture_is_marked_by_itself_and_delivered(bench, tmp_path):
    group = two_faces(tmp_path / "a_two.png")
    fet.write_picture(tmp_path / "b_wall.png", np.zeros((200, 200, 3), np.uint8))
    odd = copy_sample(tmp_path, "target_1")
    odd.with_suffix(".pts").write_text("version: 1\nn_points: 19\n{\n" + "1 2\n" * 19 + "}\n")
    points, camera = in_folder(bench, tmp_path), bench.viewer.scene.camera
    press(bench, KEY.Key_D)
    assert [record.done for record in read_records(f"{group}.ljson")] == [True, False]
    assert (signs(bench), bench.landmarks.session.chosen) == ("◐○○", 1)
    press(bench, KEY.Key_N)
    click(bench, "Whole face")
    np.testing.assert_allclose(camera.center[-2:], (points.data.min(0) + points.data.max(0)) / 2)
    press(bench, KEY.Key_X)
    press(bench, KEY.Key_D)
    assert (signs(bench), "Reject" in bench.activity.status.text()) == ("✓○○", True)
    press(bench, KEY.Key_X)

    assert (signs(bench), bench.folder.layer.name, len(points.data)) == ("✓✗○", odd.name, 0)
    assert "19" in bench.whereabouts.text() and "Detect again" in bench.whereabouts.text()  # noqa: PT018
    bench.delivery.export(tmp_path / "all.csv")
    settle(bench)
    assert (len(rows_of(tmp_path / "all.csv")), odd.stem in bench.activity.status.text()) == (
        1,
        True,
    )
    click(bench, "Detect again")
    press(bench, KEY.Key_D)
    assert bench.activity.status.text() == "Every picture is done."
    bench.delivery.only_done.click()
    bench.delivery.export(tmp_path / "done.pts")
    settle(bench)
    assert {path.name for path in (tmp_path / "done").iterdir()} == {"a_two.pts", "target_1.pts"}
    press(bench, KEY.Key_PageUp)
    press(bench, KEY.Key_D, HELD.ShiftModifier)
    assert signs(bench) == "✓○✓"


def test_detect_again_refits_a_face_that_was_placed_by_hand(bench, tmp_path):
    face = sample_face("target_1")
    fet.write_picture(tmp_path / "upside down.png", face.image[::-2, ::-2])
    truth = (np.array(face.image.shape[:2]) - 1 - face.landmarks) / 2
    points = opened(bench, tmp_path / "upside down.png")
    click(bench, "Detect again")
    assert "No face" in bench.activity.status.text()
    bench.landmarks.session.take_points(truth + 6)
    bench.landmarks.show_session()
    click(bench, "Detect again")
    assert (np.abs(points.data - truth).mean() < 2, bench.activity.status.text()) == (True, "")


def test_a_clip_is_stepped_corrected_and_exported(bench, tmp_path):
    frames = list(smile_frames())
    frames[5] = np.zeros_like(frames[0])
    bench.open_clip(video := write_clip(tmp_path / "a.mp4", frames))
    settle(bench)
    points, clip, timeline = bench.landmarks.points, bench.clip, bench.clip.timeline
    click_at(bench, points, points.data[8])
    press(bench, KEY.Key_Right)
    assert (clip.frame, list(tmp_path.glob("*.ljson"))) == (1, [])
    press(bench, KEY.Key_W, HELD.ShiftModifier)
    assert clip.frame == 5 == np.flatnonzero(timeline.lanes["lost"]).item()
    QTest.mouseClick(timeline, LEFT, pos=QPoint(round(timeline.left_of(12.5)), 5))
    settle(bench)
    start = points.data.copy()
    drag(bench, points, start[3], start[3] + [0, 6])
    assert timeline.lanes["corrected"][11:].tolist() == [0.5, 1, 0.5]
    press(bench, KEY.Key_D)
    assert (clip.frame, np.flatnonzero(timeline.lanes["done"]).tolist()) == (13, [12])

    bench.delivery.export(tmp_path / "track.csv")
    settle(bench)
    rows = rows_of(tmp_path / "track.csv")
    assert [row["done"] for row in rows] == ["0"] * 12 + ["1", "0"]
    assert float(rows[13]["x_3"]) == pytest.approx(start[3, 1] + 6, abs=1)
    assert [record.frame for record in read_records(f"{video}.ljson")] == [12]
    bench.viewer.layers.remove("a.mp4")
    settle(bench)
    assert (len(bench.viewer.layers), bench.landmarks) == (0, None)
