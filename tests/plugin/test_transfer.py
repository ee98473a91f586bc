import numpy as np
import pytest
from napari.layers import Image

import napari_fet as fet
from napari_fet import pixels
from napari_fet.io.pictures import read_picture
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.detectors import dlib_model as model
from napari_fet.plugin.demo import open_demo
from napari_fet.plugin.pictures import RECORDS, placement_of
from napari_fet.views.lesson import VIEWS
from tests.driving import click, mouse, open_widget, settle
from tests.faces import AWKWARD, assert_like_a_transfer, awkward, distance, sample, three
from tests.pictures import PROFILE, save


def add(viewer, name, face, **options):
    metadata = {RECORDS: [FaceRecord.of(face.landmarks)]}
    return viewer.add_image(
        options.pop("data", face.image), name=name, metadata=metadata, **options
    )


def with_source(viewer):
    for name in ("neutral", "smiling"):
        add(viewer, name, sample(name, 320))
    return open_widget(viewer, "Transfer expression")


@pytest.fixture
def widget(viewer):
    widget = with_source(viewer)
    add(viewer, "someone", sample("target_1", 320))
    click(widget, "Transfer")
    return widget


def visible(viewer):
    return {layer.name for layer in viewer.layers if layer.visible}


def test_the_demo_needs_no_model_and_shows_four_labelled_pictures(viewer, monkeypatch):
    monkeypatch.setenv(model.VARIABLE, "absent.dat")
    widget = open_demo(viewer)
    settle(widget)
    assert np.array_equal(viewer.layers["Result"].data, fet.transfer(*three()).image)
    captions = ["Source neutral", "Source expression", "Target", "Result"]
    assert list(viewer.layers["Captions"].text.values) == captions
    pictures = [each for each in viewer.layers if each.visible and isinstance(each, Image)]
    assert len({tuple(each.translate) for each in pictures}) == len(pictures) == 4
    assert viewer.screenshot(flash=False)[..., :3].mean() > 60


def test_the_result_follows_a_point_of_each_face_before_the_mouse_is_released(viewer, widget):
    for landmarks in widget.landmarks:
        points, before = landmarks.points, viewer.layers["Result"].data
        start = points.data[54].copy()
        for action, offset in (("hover", 0), ("press", 0), ("drag", 4), ("drag", 9)):
            mouse(widget, action, points, start + offset)
        assert points.data[54] - start == pytest.approx([9, 9], abs=5)
        during = viewer.layers["Result"].data
        assert distance(before, during).max() > 30
        mouse(widget, "release", points, start + 9)
        assert np.array_equal(during, fet.transfer(*(e.face() for e in widget.landmarks)).image)


def test_views_share_their_layers_which_hold_the_raw_numbers(viewer, widget):
    layers = list(viewer.layers)
    for view in VIEWS:
        click(widget, view)
        assert not widget.activity.refused
        assert widget.sentence.text()
        assert list(viewer.layers) == layers
    click(widget, "weights")
    assert {"Weight", "Difference", "Backdrop"} <= visible(viewer)
    assert not {"Method: paper", "Skin mask", "Result"} & visible(viewer)
    low, high = viewer.layers["Difference"].contrast_limits
    assert low == -high
    assert {f"{low:.2g}", f"{high:.2g}"} <= set(viewer.layers["Captions"].text.values)
    widget.controls.basics.controls["strength"].value = 0.5
    widget.band.setCurrentText("horizontal3")
    click(widget, "Transfer")
    blend = fet.transfer(*three(320), strength=0.5).blend
    assert np.array_equal(viewer.layers["Weight"].data, blend.weights["horizontal3"])
    corner = viewer.layers["Extracted detail"].data_to_world([-0.5, -0.5])
    np.testing.assert_allclose(corner, widget.board.cells[6].box[:2])

    viewer.layers["Result"].visible = True
    settle(widget)
    assert widget.picker.current == "in place"


def test_pin_probe_and_mixer(viewer, widget):
    first = viewer.layers["Result close-up"].data
    click(widget, "Pin")
    widget.wavelet_section.expand(animate=False)
    widget.controls.wavelets.mixer.channels["vertical2"].solo.click()
    click(widget, "Flip")
    assert np.array_equal(viewer.layers["Pinned result"].data, first)
    assert "Pinned result" in visible(viewer) - {"Result close-up"}
    click(widget, "Flip")
    assert [band for band, weight in widget.result.blend.weights.items() if weight.any()] == [
        "vertical2"
    ]
    assert widget.controls.wavelets.energy.figure.axes[0].get_title() == "Energy by band"

    widget.probe.click()
    settle(widget)
    target = widget.landmarks[2]
    mouse(widget, "hover", target.points, target.points.data[[2, 31]].mean(axis=0))
    text = viewer.canvas.overlays.text.text
    assert "(6) B = T + X" in text
    lit = {widget.board.locate(start)[0] for start in viewer.layers["Probed triangle"].data[:, 0]}
    assert lit == {0, 1, 2, 3}
    click(widget, "Reset")
    assert viewer.canvas.overlays.text.text.splitlines()[2] != text.splitlines()[2]


def test_painting_limits_the_transfer(viewer, widget):
    click(widget, "Paint a limit")
    target, limit = sample("target_1", 320), viewer.layers["Transfer limit"]
    assert np.array_equal(widget.result.image, target.image)
    for action, number in (("press", 48), ("drag", 62), ("drag", 54), ("release", 54)):
        mouse(widget, action, limit, target.landmarks[number])
    changed = distance(widget.result.image, target.image).max(axis=2) > 0
    assert changed.sum() > 500
    assert not changed[limit.data == 0].any()


def test_renaming_deleting_and_closing_break_nothing(viewer, widget):
    result = viewer.layers["Result"]
    result.name, viewer.layers["someone"].name = "mine", "<b>other"
    for name in ("Result close-up", "Captions", "smiling landmarks"):
        viewer.layers.remove(name)
    widget.controls.basics.controls["strength"].value = 2
    settle(widget)
    assert np.array_equal(result.data, fet.transfer(*three(320), strength=2).image)
    assert {"Result close-up", "Captions"} <= visible(viewer)

    neutral = widget.landmarks[0]
    viewer.layers.remove("<b>other")
    assert {"neutral", "smiling"} <= visible(viewer)
    click(widget, "Transfer")
    assert "Choose a layer for the target" in widget.activity.status.text()
    widget.inputs["target"].choose(add(viewer, "next", sample("target_2", 320)))
    click(widget, "Transfer")
    shown = result.data
    viewer.window.remove_dock_widget(widget)
    neutral.edit(neutral.session.record.with_points(neutral.points.data + 3))
    settle(widget)
    assert result.data is shown


@pytest.mark.parametrize("kind", ["moved", "multiscale", "stack"])
def test_the_result_lines_up_with_its_layer(viewer, kind):
    widget, face = with_source(viewer), sample("target_1", 320)
    place = {"scale": (2, 3), "translate": (40, -7)}
    options = {
        "moved": place | {"rotate": 20},
        "multiscale": place | {"data": [face.image, face.image[::2, ::2]]},
        "stack": {"data": np.stack([face.image] * 2), "scale": (1, 2, 3), "translate": (0, 40, -7)},
    }[kind]
    target = add(viewer, "target", face, **options)
    before = placement_of(target)
    click(widget, "in place")
    assert np.array_equal(viewer.layers["Result"].data, fet.transfer(*three(320)).image)
    for layer in (target, viewer.layers["Result"], widget.landmarks[2].points):
        np.testing.assert_allclose(placement_of(layer), before)


def test_files_that_naparis_reader_gets_wrong_give_the_right_result(viewer, tmp_path):
    widget, face = with_source(viewer), sample("target_1", 320)
    for name in ("cmyk.jpg", "grey with alpha.png", "one frame.gif", "deep.png", "sideways.jpg"):
        path = save(tmp_path, name, face.image)
        (layer,) = viewer.open(path, plugin="napari")
        widget.inputs["target"].choose(layer)
        click(widget, "Transfer")
        wanted = fet.transfer(*three(320)[:2], fet.read_face(path)).image
        assert np.array_equal(widget.result.image, wanted), name
    assert layer.data.shape == face.image.shape
    widget.ask_save_path = lambda *_: tmp_path / "saved.png"
    click(widget, "Result…")
    assert read_picture(tmp_path / "saved.png").profile == PROFILE


def test_awkward_faces_smile_and_a_huge_layer_is_refused(viewer):
    widget = with_source(viewer)
    layer = viewer.add_image(np.zeros((9, 9, 3), np.uint8), name="target")
    for kind in AWKWARD:
        layer.data = awkward(kind).image
        click(widget, "Transfer")
        assert_like_a_transfer(widget.result.image, awkward(kind))
    levels = [np.broadcast_to(np.uint8(0), (side, side)) for side in (12_000, 120)]
    widget.inputs["target"].choose(viewer.add_image(levels, name="slide"))
    settle(widget)
    assert "slide: the picture is 12000 x 12000" in widget.activity.status.text()


def test_a_picture_without_a_face_points_to_the_workbench(viewer):
    widget = with_source(viewer)
    viewer.add_image(np.zeros((90, 90)), name="wall")
    click(widget, "Transfer")
    assert widget.activity.refused
    assert "wall: no face was found" in widget.activity.status.text()


def test_the_exported_recipe_makes_the_same_picture(viewer, tmp_path, run):
    for name in ("neutral", "smiling", "target_1"):
        fet.write_picture(tmp_path / f"{name}.png", sample(name, 320).image)
        viewer.open(tmp_path / f"{name}.png", plugin="napari")
    widget = open_widget(viewer, "Transfer expression")
    widget.set_settings({"strength": 0.6, "side": "left", "gains": {"vertical2": 2}})
    click(widget, "Transfer")
    widget.ask_save_path = lambda _, name, __: tmp_path / name
    for control in ("Recipe…", "Figure…"):
        click(widget, control)
    assert run("batch", tmp_path / "recipe.toml").exit_code == 0
    (made,) = (tmp_path / "results").glob("*.png")
    assert np.array_equal(read_picture(made).image, widget.result.image)
    assert read_picture(tmp_path / "stages.png").image.shape[1] > 2000


def test_the_mesh_and_band_widgets_work_alone(viewer):
    face = sample("target_1", 320)
    viewer.add_image(face.image, name="picture", scale=(2, 2))
    points = viewer.add_points(face.landmarks.copy(), name="mine", scale=(2, 2))
    click(open_widget(viewer, "Mesh"), "Triangulate")
    points.data = points.data + 5
    corners = np.concatenate(viewer.layers["mine mesh"].data)
    assert distance(corners[:, None], points.data).sum(axis=2).min(axis=0).max() < 0.01
    assert viewer.layers["mine mesh"].scale.tolist() == [2, 2]

    bands = open_widget(viewer, "Wavelet bands")
    click(bands, "Decompose")
    mean = viewer.layers["Band approximation"]
    assert mean.data[0, 0] == pytest.approx(4 * pixels.to_grey(face.image)[:4, :4].mean() / 255)
    assert mean.data_to_world([0, 0]) == pytest.approx((3, 3))
    bands.band.value = "Band vertical2"
    assert {name for name in visible(viewer) if name.startswith("Band")} == {"Band vertical2"}


def test_a_large_face_is_previewed_while_it_moves_and_then_made_in_full(viewer):
    widget, large = with_source(viewer), sample("target_1", 1400)
    add(viewer, "target", large)
    click(widget, "Transfer")
    shown = viewer.layers["Result close-up"]
    rows, corner = len(shown.data), shown.data_to_world([-0.5, -0.5])
    widget.controls.basics.controls["strength"].value = 0.5
    settle(widget.activity)
    preview = shown.data
    assert len(preview) == (rows + 1) // 2
    assert shown.data_to_world([-0.5, -0.5]) == pytest.approx(corner)
    settle(widget)
    assert np.array_equal(
        widget.result.image, fet.transfer(*three(320)[:2], large, strength=0.5).image
    )
    assert distance(preview, shown.data[::2, ::2]).mean() < 1
