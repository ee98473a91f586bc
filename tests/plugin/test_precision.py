import numpy as np
import pytest

import napari_fet as fet
from tests.driving import click, open_widget, settle
from tests.faces import copy_sample


def test_the_table_the_worst_faces_and_the_report(viewer, tmp_path):
    widget = open_widget(viewer, "Measure landmarks")
    click(widget, "Measure")
    assert "Choose a folder" in widget.activity.status.text()
    picture = copy_sample(tmp_path / "set" / "calm")
    points = fet.read_face(picture).landmarks
    truth = points + np.ptp(points, axis=0) * [0.02, 0]
    fet.write_landmarks(picture.with_suffix(".pts"), truth)
    widget.source.setText(str(tmp_path / "set"))
    click(widget, "Measure")
    assert [widget.table.item(0, n).text() for n in range(3)] == ["calm", "1", "0.0200"]
    marks = viewer.layers["Worst 1, true + Worst 1, measured"].data
    drawn = np.array([widget.board.locate(mark)[1] for mark in marks])
    assert drawn == pytest.approx(np.r_[truth, points])
    widget.save_report(tmp_path / "report")
    settle(widget)
    assert (tmp_path / "report" / "worst.png").is_file()
