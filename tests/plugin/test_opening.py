"""What happens when files and folders are given to napari."""

import npe2
import numpy as np
import pytest
from napari.utils.notifications import notification_manager

from napari_fet.io.pictures import SUFFIXES, read_picture
from napari_fet.landmarks.folder import pictures_of
from napari_fet.plugin.pictures import Snapshot
from napari_fet.plugin.workspace import capture, open_workspace
from tests.driving import open_widget, settle
from tests.faces import sample
from tests.pictures import save

PORTRAIT = sample("target_1", 160).image


@pytest.mark.parametrize("suffix", [".csv", ".pts", ".ljson", ".xml", ".txt", ".fet", *SUFFIXES])
def test_one_reader_takes_each_file_so_that_napari_need_not_ask(suffix):
    plugins = npe2.PluginManager.instance()
    assert len(list(plugins.iter_compatible_readers(f"a{suffix}"))) == 1


@pytest.mark.parametrize(
    "name", ["phone.HEIC", "white is zero.tif", "deep cmyk.tif", "composite in another order.tif"]
)
def test_an_opened_picture_is_used_in_its_true_colours(viewer, name, tmp_path):
    path = save(tmp_path, name, PORTRAIT)
    (layer,) = viewer.open(path, plugin=None)
    picture = Snapshot(viewer, layer).read()
    assert np.array_equal(picture.image, read_picture(path).image)
    assert picture.path == path


def test_a_composite_gets_a_result_in_colour_also_from_a_workspace(viewer, tmp_path):
    viewer.open(save(tmp_path, "composite.tif", PORTRAIT), plugin=None)
    settle(gallery := open_widget(viewer, "Expression gallery"))
    result = gallery.result.image
    assert result.shape == PORTRAIT.shape
    capture(viewer)(tmp_path / "kept.fet")
    viewer.layers.clear()
    settle(open_workspace(viewer, tmp_path / "kept.fet"))
    settle(gallery)
    assert np.array_equal(gallery.result.image, result)


def test_a_widget_says_what_its_job_left_out_of_a_folder(viewer, tmp_path):
    save(tmp_path, "phone.HEIC", PORTRAIT)
    (tmp_path / "raw.cr2").touch()
    widget, found = open_widget(viewer, "Landmark workbench"), []
    widget.activity.run("Listing", lambda _: pictures_of([tmp_path]), found.extend)
    settle(widget)
    assert found == [tmp_path / "phone.HEIC"]
    assert "1 left out" in notification_manager.records[-1].message
