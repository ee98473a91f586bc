import dlib
import numpy as np
import PIL.Image
import pytest

import napari_fet as fet
from napari_fet.io.landmarks import WRITABLE, read_records
from napari_fet.io.tables import read_table
from napari_fet.landmarks.reading import read_faces
from napari_fet.landmarks.samples import sample_face
from tests.faces import POINTS, copy_sample, correct, two_faces


def test_a_folder_gets_a_file_a_picture_and_a_bad_one_does_not_stop_the_rest(tmp_path, run):
    picture = copy_sample(tmp_path / "in")
    (tmp_path / "in" / "broken.jpg").write_text("no picture")
    result = run("landmarks", tmp_path / "in", "-o", tmp_path / "out", "--format", "pts")
    assert (result.exit_code, "broken.jpg" in result.stderr) == (1, True)
    (written,) = (tmp_path / "out").iterdir()
    np.testing.assert_allclose(fet.read_landmarks(written), fet.read_face(picture).landmarks)


def test_the_largest_face_another_or_all(tmp_path, run):
    picture = two_faces(tmp_path / "two.png")
    assert "the largest is used" in run("landmarks", picture, "-o", tmp_path / "1.csv").stderr
    run("landmarks", picture, "-o", tmp_path / "2.csv", "--face", 2)
    run("landmarks", picture, "-o", tmp_path / "all.csv", "--all-faces")
    first, second, both = (fet.read_landmarks(tmp_path / f"{n}.csv") for n in (1, 2, "all"))
    np.testing.assert_array_equal(both, [first, second])


@pytest.mark.parametrize("suffix", WRITABLE)
def test_every_face_comes_back_from_files_beside_the_picture(tmp_path, run, suffix):
    picture = two_faces(tmp_path / "two.png")
    detected = [record.points for record in read_faces(picture).records]
    run("landmarks", picture, "--all-faces", "--format", suffix[1:], "-o", tmp_path)
    found = read_faces(picture)
    assert found.file == picture.with_suffix(suffix)
    np.testing.assert_allclose([record.points for record in found.records], detected, atol=0.5)


def test_a_coco_file_among_its_pictures_can_be_written_again(tmp_path, run):
    words = "landmarks", tmp_path, "-o", tmp_path / "keypoints.json", "--overwrite"
    picture, _ = (copy_sample(tmp_path, name) for name in ("neutral", "smiling"))
    run(*words)
    corrected = correct(picture).record
    assert run(*words).exit_code == 0
    assert read_records(tmp_path / "keypoints.json")[0] == corrected


def test_files_are_used_and_never_overwritten_and_detecting_keeps_corrections(tmp_path, run):
    picture, points = copy_sample(tmp_path), tmp_path / "neutral.pts"
    detected = fet.read_face(picture).landmarks
    fet.write_landmarks(points, detected + 5)
    assert "one of the inputs" in run("landmarks", picture, "-o", points, "--overwrite").stderr
    assert "neutral.pts" in run("landmarks", picture, "-o", tmp_path / "a.ljson").stderr
    assert "exists already" in run("landmarks", picture, "-o", tmp_path / "a.ljson").stderr
    session = correct(picture, 30)
    run("landmarks", picture, "-o", tmp_path / "a.ljson", "--detect", "--overwrite")
    (record,) = read_records(tmp_path / "a.ljson")
    np.testing.assert_array_equal(record.points[29:31], [detected[29], session.record.points[30]])


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("out", "both neutral.jpg and neutral.png"),
        ("a.pts", "one face"),
        ("a.yaml", "end the name"),
    ],
)
def test_outputs_that_cannot_work_are_refused_before_any_is_written(tmp_path, run, output, cause):
    copy_sample(tmp_path)
    (tmp_path / "neutral.png").touch()
    assert cause in run("landmarks", tmp_path, "-o", tmp_path / output).stderr
    assert not (tmp_path / output).exists()


def test_a_bad_landmark_file_is_refused_without_a_traceback(tmp_path, run):
    fet.write_landmarks(tmp_path / "neutral.pts", POINTS + 4000)
    result = run("landmarks", copy_sample(tmp_path), "-o", tmp_path / "a.csv")
    assert (result.exit_code, (tmp_path / "a.csv").exists()) == (1, False)
    assert "neutral.pts: the landmarks lie far outside" in result.stderr


def test_dlib_trains_on_a_corrected_folder_and_its_predictor_can_be_chosen(tmp_path, run):
    folder, data, model = tmp_path / "in", tmp_path / "set" / "a.xml", tmp_path / "own.dat"
    untouched = copy_sample(folder, "target_3")
    exif = PIL.Image.Exif()
    exif[274] = 6
    PIL.Image.fromarray(np.rot90(sample_face("target_2").image)).save(
        folder / "on its side.jpg", exif=exif
    )
    for picture in (copy_sample(folder, "target_1"), folder / "on its side.jpg"):
        session = correct(picture, 30, (0, 40))
        session.mark_done()
        session.save()
    assert "a.xml: 2." in run("landmarks", folder, "-o", data, "--training").stdout
    assert dlib.load_rgb_image(str(read_records(data)[0].picture)).shape == (800, 640, 3)
    options = dlib.shape_predictor_training_options()
    options.cascade_depth, options.num_trees_per_cascade_level, options.tree_depth = 3, 20, 2
    dlib.train_shape_predictor(str(data), str(model), options)
    assert dlib.test_shape_predictor(str(data), str(model)) < 2

    run("landmarks", untouched, "-o", tmp_path / "own.pts", "--predictor", model)
    shift = fet.read_landmarks(tmp_path / "own.pts") - fet.read_face(untouched).landmarks
    # Two faces teach it a shape, but not to make up for where the detector's box lies.
    shift -= np.median(shift, axis=0)
    assert shift[30, 1] == pytest.approx(40, abs=10)  # it learnt the correction
    assert np.median(np.abs(shift)) < 8


def test_evaluate_prints_the_table_and_writes_the_report(tmp_path, run):
    picture = copy_sample(tmp_path, with_points=True)
    (tmp_path / "labels.csv").write_text(f"picture,label\n{picture.name},=$\\a{{$\n")
    words = ("evaluate", "landmarks", tmp_path / "labels.csv", "-o", tmp_path / "report")
    header, row = run(*words).stdout.splitlines()
    assert header.split()[2:6] == ["avgDP", "stdDP", "maxDP", "minDP"]
    table = read_table(tmp_path / "report" / "precision.csv", ["avgdp"])
    assert table.numbers("avgdp")[0, 0] == pytest.approx(float(row.split()[2]), abs=5e-5)
    assert "'=$" in (tmp_path / "report" / "faces.csv").read_text()
    for name in ("cumulative.png", "worst.png"):
        assert np.std(PIL.Image.open(tmp_path / "report" / name)) > 10
    assert "exists already" in run(*words).stderr
