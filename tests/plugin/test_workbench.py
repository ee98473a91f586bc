import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

import napari_fet as fet
from napari_fet.io.landmarks import read_records
from napari_fet.landmarks.samples import sample_face
from tests.detectors import needs_mesh
from tests.driving import canvas_of, click, mouse, open_widget, settle
from tests.faces import copy_sample, correct, two_faces

KEY, HELD = Qt.Key, Qt.KeyboardModifier


def press(widget, key, held=HELD.NoModifier):
    QTest.keyClick(canvas_of(widget), key, held)
    settle(widget)


def drag(widget, layer, start, end):
    for action, at in (("press", start), ("drag", np.add(start, end) / 2), ("drag", end)):
        mouse(widget, action, layer, at)
    mouse(widget, "release", layer, end)


def click_at(widget, layer, position):
    mouse(widget, "press", layer, position)
    mouse(widget, "release", layer, position)


def corrected(picture):
    return np.flatnonzero(read_records(f"{picture}.ljson")[0].placed).tolist()


@pytest.fixture
def bench(viewer):
    return open_widget(viewer, "Landmark workbench")


def opened(bench, path, **looks):
    bench.viewer.open(path, **looks)
    click(bench, "Find landmarks")
    return bench.landmarks.points


def transferring(viewer, folder, target):
    widget = open_widget(viewer, "Transfer expression")
    sources = [viewer.open(copy_sample(folder, name, True))[0] for name in ("neutral", "smiling")]
    for control, layer in zip(widget.inputs.values(), [*sources, target], strict=True):
        control.choose(layer)
    click(widget, "Transfer")
    return widget


def test_the_result_follows_a_drag_before_release_and_undo_and_delete_keep_the_order(
    viewer, tmp_path
):
    (target,) = viewer.open(copy_sample(tmp_path, "target_1", with_points=True))
    widget = transferring(viewer, tmp_path, target)
    points, result = widget.landmarks[1].points, viewer.layers["Result"]
    start, before = points.data.copy(), result.data.copy()
    mouse(widget, "hover", points, start[8])
    mouse(widget, "press", points, start[8])
    for step in (15, 30):
        earlier = result.data.copy()
        mouse(widget, "drag", points, start[8] + [step, 0])
        assert not np.array_equal(result.data, earlier)
    mouse(widget, "release", points, start[8] + [30, 0])
    assert corrected(tmp_path / "smiling.jpg") == [8]
    press(widget, KEY.Key_Z, HELD.ControlModifier)
    np.testing.assert_array_equal(result.data, before)
    assert points.selected_data == {8}
    press(widget, KEY.Key_Delete)
    np.testing.assert_array_equal(points.data, start)
    assert points.features["number"].tolist() == list(range(68))


def test_the_transfer_follows_a_folder(bench, tmp_path):
    pictures = [copy_sample(tmp_path / "set", name, True) for name in ("target_1", "target_2")]
    bench.open_folder(pictures[1])
    settle(bench)
    widget = transferring(bench.viewer, tmp_path, bench.folder.layer)
    assert widget.result.aligned.faces["target"].path == pictures[1]
    press(bench, KEY.Key_PageUp)
    settle(widget)
    faces = map(fet.read_face, (tmp_path / "neutral.jpg", tmp_path / "smiling.jpg", pictures[0]))
    np.testing.assert_array_equal(bench.viewer.layers["Result"].data, fet.transfer(*faces).image)


def test_mouse_and_keys_edit_and_save_a_scaled_and_moved_picture(bench, tmp_path):
    picture = copy_sample(tmp_path, with_points=True)
    points = opened(bench, picture, scale=(0.5, 0.5), translate=(100, -40))
    start = points.data.copy()
    np.testing.assert_allclose(points.data_to_world(start[8]), start[8] / 2 + [100, -40])

    drag(bench, points, start[8], start[8] + [20, 10])
    np.testing.assert_allclose(fet.read_face(picture).landmarks[8], start[8] + [20, 10], atol=1.5)
    np.testing.assert_array_equal(bench.landmarks.outlines.data[8, 0], points.data[8])
    assert points.features["status"][7:9].tolist() == ["imported", "corrected"]
    assert "8: chin (corrected by 2" in bench.points.description.text()
    press(bench, KEY.Key_Z, HELD.ControlModifier)
    assert corrected(picture) == []
    press(bench, KEY.Key_Z, HELD.ControlModifier | HELD.ShiftModifier)
    assert corrected(picture) == [8]

    press(bench, KEY.Key_R)
    press(bench, KEY.Key_Up)
    press(bench, KEY.Key_Right, HELD.ShiftModifier)
    np.testing.assert_allclose(points.data[8] - start[8], [-1, 0.25])
    press(bench, KEY.Key_H)
    assert read_records(f"{picture}.ljson")[0].hidden == {8}

    click_at(bench, points, start[19])
    press(bench, KEY.Key_G)
    drag(bench, points, start[19], start[19] - [15, 0])
    assert corrected(picture) == [8, 17, 18, 19, 20, 21]
    click(bench, "Reset")
    bench.points.following.click()
    drag(bench, points, start[51], start[51] - [12, 0])
    assert corrected(picture) == [8, 51]
    assert start[50, 0] - points.data[50, 0] > 5


def test_deleting_adding_pasting_and_reordering_never_shift_the_numbers(bench, tmp_path):
    points = opened(bench, copy_sample(tmp_path, with_points=True))
    start, colours = points.data.copy(), points.face_color.copy()

    def paste():
        press(bench, KEY.Key_C, HELD.ControlModifier)
        press(bench, KEY.Key_V, HELD.ControlModifier)

    def delete_all():
        points.selected_data = set(range(68))
        points.remove_selected()

    for mishap in (
        lambda: press(bench, KEY.Key_Delete),
        lambda: points.add([10, 10]),
        paste,
        lambda: setattr(points, "data", start[::-1]),
        delete_all,
    ):
        points.selected_data = {3, 40}
        mishap()
        np.testing.assert_array_equal(points.data, start)
        np.testing.assert_array_equal(points.face_color, colours)
        assert points.features["number"].tolist() == list(range(68))
    assert not list(tmp_path.glob("*.ljson"))
    points.data = start + 9000
    np.testing.assert_array_equal(points.data, start)


def test_stepping_zooms_in_and_starts_with_the_most_suspect(bench, tmp_path):
    correct(picture := copy_sample(tmp_path, with_points=True), 44, (20, 20))
    points, camera = opened(bench, picture), bench.viewer.scene.camera
    whole = camera.zoom
    press(bench, KEY.Key_W)
    assert (points.selected_data, bench.points.diagram.suspect) == ({44}, [44])
    press(bench, KEY.Key_N)
    np.testing.assert_allclose(camera.center[-2:], points.data[45])
    assert (camera.zoom > 2 * whole, bench.points.diagram.selected) == (True, [45])
    press(bench, KEY.Key_Escape)
    assert camera.zoom == pytest.approx(whole)


def test_a_folder_by_keyboard(bench, tmp_path):
    first, second = (copy_sample(tmp_path, name) for name in ("neutral", "smiling"))
    (tmp_path / "t_broken.png").write_text("no picture")
    fet.write_picture(
        tmp_path / "u_grey.png", sample_face("target_1").image[..., 1] * np.uint16(257)
    )
    bench.open_folder(tmp_path)
    settle(bench)
    layers = list(bench.viewer.layers)
    press(bench, KEY.Key_D)
    assert bench.landmarks.face().path == second
    press(bench, KEY.Key_C)
    np.testing.assert_array_equal(fet.read_face(second).landmarks, fet.read_face(first).landmarks)
    press(bench, KEY.Key_PageDown)
    assert "t_broken.png" in bench.activity.status.text()
    assert not any(layer.visible for layer in layers)
    press(bench, KEY.Key_D)  # must not mark the picture that is still showing
    press(bench, KEY.Key_PageDown)
    assert bench.landmarks.face().image.dtype == np.uint16
    assert list(bench.viewer.layers) == layers
    assert all(layer.visible for layer in layers)

    bench.open_folder(tmp_path)
    settle(bench)
    assert [bench.folder.list.item(n).text()[0] for n in range(4)] == list("✓◐○○")
    assert bench.landmarks.face().path == second
    click(bench, "Worst first")
    assert [path.stem for path in bench.folder.pictures[::3]] == ["t_broken", "neutral"]
    bench.delivery.export_training(tmp_path / "set.xml")
    settle(bench)
    assert [record.picture for record in read_records(tmp_path / "set.xml")] == [first]


def test_a_click_chooses_another_face_and_detecting_again_keeps_its_corrections(bench, tmp_path):
    picture = two_faces(tmp_path / "two.png")
    points, other = opened(bench, picture), fet.read_face(picture, face=2).landmarks
    click_at(bench, points, other.mean(axis=0))
    np.testing.assert_array_equal(points.data, other)
    bench.choose_corrections_folder(tmp_path / "mine")
    drag(bench, points, other[8], other[8] + [9, 0])
    click(bench, "Detect again")
    assert points.data[8, 0] == fet.read_face(picture, face=2).landmarks[8, 0] > other[8, 0] + 8
    assert [path.parent.name for path in tmp_path.rglob("*.ljson")] == ["mine"]


def test_other_detector_settings_detect_again_and_keep_corrections(bench, tmp_path):
    points = opened(bench, picture := two_faces(tmp_path / "two.png"))
    bench.faces.detection.set_values({"smallest_face": 2000})
    click(bench, "Find landmarks")
    assert len(points.data) == 0
    bench.faces.detection.set_values({"smallest_face": 0})
    click(bench, "Find landmarks")
    assert not list(tmp_path.glob("*.ljson"))
    points.data = points.data + (np.arange(68) == 8)[:, None]
    bench.faces.detection.set_values({"smallest_face": 60})
    click(bench, "Find landmarks")
    assert corrected(picture) == [8]


def test_a_missed_face_is_placed_by_a_box_or_by_three_clicks(bench, tmp_path):
    face = sample_face("target_1")
    fet.write_picture(tmp_path / "upside down.png", face.image[::-1, ::-1][::2, ::2])
    truth = (np.array(face.image.shape[:2]) - 1 - face.landmarks) / 2
    points = opened(bench, tmp_path / "upside down.png")
    assert (len(points.data), "No face" in bench.whereabouts.text()) == (0, True)

    click(bench, "Draw a box")
    drag(bench, points, truth.min(axis=0), truth.max(axis=0))
    assert len(points.data) == 68
    assert np.linalg.norm(points.data.mean(axis=0) - truth.mean(axis=0)) < 50
    click(bench, "Remove")
    click(bench, "Click eyes and mouth")
    for part in (slice(36, 42), slice(42, 48), slice(48, 60)):
        click_at(bench, points, truth[part].mean(axis=0))
    assert np.abs(fet.read_face(tmp_path / "upside down.png").landmarks - truth).mean() < 2
    assert points.shown.all()


def test_a_stacks_slices_keep_their_edits_and_files_go_in_and_out(bench, tmp_path):
    viewer = bench.viewer
    stack = viewer.add_image(np.stack([sample_face(n).image for n in ("neutral", "target_1")]))

    def show(index):
        viewer.dims.set_point(0, index)
        settle(bench)
        return bench.landmarks.points.data.copy()

    click(bench, "Find landmarks")
    first = show(0)
    fet.write_landmarks(tmp_path / "in.csv", first + 2)
    bench.import_file(tmp_path / "in.csv")
    settle(bench)
    assert not np.allclose(show(1), first + 2, atol=0.5)
    np.testing.assert_array_equal(show(0), first + 2)
    bench.save_as(tmp_path / "out.pts")
    np.testing.assert_allclose(fet.read_landmarks(tmp_path / "out.pts"), first + 2)
    fet.write_landmarks(tmp_path / "far.pts", first + 5000)
    bench.import_file(tmp_path / "far.pts")
    settle(bench)
    assert "far.pts: the landmarks lie far outside" in bench.activity.status.text()

    viewer.layers.remove(stack)
    settle(bench)
    assert not len(viewer.layers)
    viewer.window.remove_dock_widget("all")
    assert not viewer.keymap


def test_an_iris_is_dragged_saved_and_undone_and_the_result_follows(viewer, tmp_path):
    (target,) = viewer.open(copy_sample(tmp_path, "target_1", with_points=True))
    widget = transferring(viewer, tmp_path, target)
    landmarks, result = widget.landmarks[1], viewer.layers["Result"]
    viewer.scene.camera.zoom *= 3
    viewer.scene.camera.center = landmarks.points.data_to_world(landmarks.irises()[0])
    landmarks.fit_sizes()
    start, before, centre = landmarks.irises(), result.data.copy(), viewer.scene.camera.center
    mouse(widget, "hover", landmarks.points, start[0])
    drag(widget, landmarks.points, start[0], start[0] + [0, 9])
    moved = fet.read_face(tmp_path / "smiling.jpg").irises - start
    np.testing.assert_allclose(moved, [[0, 9], [0, 0]], atol=1)
    assert (corrected(tmp_path / "smiling.jpg"), len(landmarks.points.data)) == ([], 68)
    assert (viewer.scene.camera.center, landmarks.points.mode) == (centre, "select")
    assert not np.array_equal(result.data, before)
    press(widget, KEY.Key_Z, HELD.ControlModifier)
    np.testing.assert_array_equal(result.data, before)


@needs_mesh
def test_the_dense_mesh_follows_a_drag(bench, tmp_path):
    bench.faces.detection.set_values({"detector": "mesh"})
    points = opened(bench, copy_sample(tmp_path))
    bench.dense.click()
    settle(bench)
    before, chin = bench.viewer.layers["Dense mesh"].data[:, 0].copy(), points.data[8].copy()
    drag(bench, points, chin, chin + np.array([20, 0]))
    moved = bench.viewer.layers["Dense mesh"].data[:, 0] - before
    assert moved[np.linalg.norm(before - chin, axis=1).argmin(), 0] > 15
    assert np.median(np.abs(moved)) < 1
    bench.dense.click()
    assert "Dense mesh" not in bench.viewer.layers
