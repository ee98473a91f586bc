import numpy as np
import pytest
from napari.components import ViewerModel

import napari_fet as fet
from napari_fet.io.landmarks import read_records, write_records
from napari_fet.io.record import FaceRecord
from napari_fet.plugin.landmarks.files import get_reader
from tests.faces import POINTS, RECORD, copy_sample


def opened(path):
    (layer,) = ViewerModel().open(path, plugin="napari-fet")
    return layer


@pytest.mark.parametrize("suffix", [".ljson", ".pts", ".xml", ".csv"])
def test_open_and_save(tmp_path, suffix):
    first = tmp_path / f"a{suffix}".replace(".csv", ".pts")  # napari opens CSV files itself
    fet.write_landmarks(first, POINTS.round())
    layer = opened(first)
    np.testing.assert_array_equal(layer.data, POINTS.round())
    assert layer.features["name"][8] == "chin"
    layer.data = layer.data + 2
    layer.save(str(tmp_path / f"b{suffix}"), plugin="napari-fet")
    np.testing.assert_array_equal(fet.read_landmarks(tmp_path / f"b{suffix}"), layer.data)


def test_each_face_goes_to_its_picture_and_naparis_own_csv_holds_them_all(tmp_path):
    names = ["10.jpg", "2.jpg", "10.jpg"]
    faces = [POINTS.round() + 50 * index for index in range(3)]
    records = [FaceRecord.of(p, picture=tmp_path / n) for p, n in zip(faces, names, strict=True)]
    write_records(tmp_path / "a.ljson", records)
    layer = opened(tmp_path / "a.ljson")
    assert layer.data[::68, 0].tolist() == [1, 0, 1]
    layer.save(str(tmp_path / "a.csv"), plugin="napari")
    np.testing.assert_array_equal(fet.read_landmarks(tmp_path / "a.csv"), faces)


def test_saving_over_the_opened_file_keeps_it_and_what_was_corrected(tmp_path):
    write_records(path := tmp_path / "a.ljson", [RECORD])
    path.write_text(path.read_text() + " ")  # as another program left it
    layer = opened(path)
    for _ in range(2):
        layer.data[8] += 1
        layer.save(str(path), plugin="napari-fet")
    assert read_records(path)[0].status[7:9] == ["detected", "corrected"]
    assert [read_records(copy) for copy in tmp_path.glob("*.kept-*")] == [[RECORD]]


def test_a_layer_whose_numbering_is_lost_is_not_saved(tmp_path):
    fet.write_landmarks(tmp_path / "a.pts", POINTS)
    layer = opened(tmp_path / "a.pts")
    layer.remove([3])
    layer.add(POINTS[3])
    with pytest.raises(fet.FetError, match="numbers are lost"):
        layer.save(str(tmp_path / "b.pts"), plugin="napari-fet")


def test_other_files_are_left_to_other_readers_and_damaged_ones_are_refused(tmp_path):
    (tmp_path / "ages.txt").write_text("name,age\nA,3\n")
    (tmp_path / "short.pts").write_text("{\n1 2\n}")
    (tmp_path / "a.tem").write_text("2\n1 2\n3 4\n0\n")
    assert get_reader(str(tmp_path / "ages.txt")) is None
    assert opened(tmp_path / "a.tem").data.tolist() == [[2, 1], [4, 3]]
    with pytest.raises(fet.FetError, match=r"short\.pts.*needs 68"):
        opened(tmp_path / "short.pts")


def test_points_that_are_no_face_still_save_as_csv(tmp_path):
    ViewerModel().add_points([[1, 2], [3, 4]]).save(str(tmp_path / "cells.csv"))
    assert ViewerModel().open(tmp_path / "cells.csv")[0].data.tolist() == [[1, 2], [3, 4]]


def test_points_saved_as_imglab_name_the_picture_that_they_were_named_after(tmp_path):
    picture = copy_sample(tmp_path, with_points=True)
    opened(picture.with_suffix(".pts")).save(str(tmp_path / "set.xml"), plugin="napari-fet")
    assert read_records(tmp_path / "set.xml")[0].picture == picture
