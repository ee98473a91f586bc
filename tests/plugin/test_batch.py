import shutil
from pathlib import Path

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from napari_fet.io.pictures import read_picture
from tests.driving import click, mouse, open_widget, settle
from tests.faces import correct
from tests.studies import JPEGS, SMALLEST, contents, stamps, study


@pytest.fixture
def widget(viewer):
    return open_widget(viewer, "Batch")


def choose(widget, number):
    middle = widget.rows.visualRect(widget.model.index(number)).center()
    QTest.mouseClick(widget.rows.viewport(), Qt.MouseButton.LeftButton, pos=middle)


def test_a_doubtful_row_opens_its_transfer_and_a_correction_redoes_it(widget, viewer, tmp_path):
    recipe = study(tmp_path, SMALLEST.replace("0.5, 1.0", "0.7") + '[transfer]\nside = "left"', 3)
    correct(tmp_path / "faces" / "target_2.jpg", 48, (60, -40))
    widget.recipe.setText(str(recipe))
    click(widget, "List")
    assert (widget.activity.status.text(), widget.model.rowCount()) == ("3 to make.", 3)
    assert not (tmp_path / "results").exists()
    click(widget, "Run")
    assert widget.model.index(0).data().startswith("smile_target_2_0.7.png")

    choose(widget, 0)
    transfer, made = open_widget(viewer, "Transfer expression"), tmp_path / "results"
    settle(transfer)
    doubtful = read_picture(made / "smile_target_2_0.7.png").image
    np.testing.assert_array_equal(transfer.result.image, doubtful)

    points = transfer.landmarks[2].points
    viewer.layers.selection.active, wrong = points, points.data[48].copy()
    for action, share in (("press", 0), ("drag", 0.5), ("drag", 1), ("release", 1)):
        mouse(transfer, action, points, wrong + share * np.array([-60, 40]))
    click(widget, "Run")
    assert widget.activity.status.text().startswith("1 made, 2 up to date")
    mended = read_picture(made / "smile_target_2_0.7.png").image
    assert (mended != doubtful).any()
    np.testing.assert_array_equal(transfer.result.image, mended)


def test_a_row_without_a_source_opens_in_the_workbench(widget, viewer, tmp_path):
    text = 'targets = "faces"\noutput = "results/{target}.jpg"\n[stimuli]\ngrey = true'
    widget.recipe.setText(str(study(tmp_path, text, targets=1)))
    click(widget, "Run")
    choose(widget, 0)
    settle(bench := open_widget(viewer, "Landmark workbench"))
    assert bench.landmarks.picture.path == tmp_path / "faces" / "target_1.jpg"


def test_refusals_are_plain_and_a_cancelled_run_resumes(widget, tmp_path):
    click(widget, "Run")
    assert "Choose a recipe" in widget.activity.status.text()
    recipe = study(tmp_path, '"<b>" = 1\n' + JPEGS)
    widget.recipe.setText(str(recipe))
    click(widget, "Run")
    assert "Unknown key '<b>'" in widget.activity.status.text()

    recipe.write_text(JPEGS)
    (tmp_path / "faces" / "bad.jpg").touch()
    widget.run()
    click(widget, "Cancel")
    assert "study.csv" not in (contents(recipe) if (tmp_path / "results").exists() else {})
    click(widget, "Run")
    assert len(stamps(recipe)) == 4
    assert "the file is empty" in widget.model.index(0).data()


def test_an_earlier_releases_results_are_made_again_only_when_ticked(viewer, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "batch/version-1-study.zip", tmp_path)
    widget = open_widget(viewer, "Batch")
    widget.recipe.setText(str(tmp_path / "study.toml"))
    click(widget, "Run")
    assert "2 kept from an earlier release" in widget.activity.status.text()
    widget.remake.controls["remake_earlier"].native.click()
    click(widget, "Run")
    assert "2 made" in widget.activity.status.text()
