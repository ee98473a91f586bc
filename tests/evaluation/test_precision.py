import shutil

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.evaluation.precision import distance_precision, measure_landmarks
from tests import london
from tests.faces import copy_sample, correct


def with_truth(folder, name, share):
    """A picture whose true landmarks lie that share of the face's width right of the detector's."""
    picture = copy_sample(folder, name)
    points = fet.read_face(picture).landmarks
    fet.write_landmarks(picture.with_suffix(".pts"), points + np.ptp(points, axis=0) * [0, share])
    return picture, points


def test_equation_12():
    true, found = np.array([[10.0, 20], [0, 0]]), np.array([[14.0, 17], [0, 0]])
    assert distance_precision(true, found, np.array([200, 100])).tolist() == [0.02 + 0.03, 0]


def test_table_1(tmp_path):
    with_truth(tmp_path / "calm", "neutral", 0.01)
    with_truth(tmp_path / "calm", "target_1", 0.03)
    _, points = with_truth(tmp_path / "happy", "smiling", 0.04)
    copy_sample(tmp_path / "happy", "smiling_2")
    report = measure_landmarks(tmp_path)
    calm, happy, average = report.rows()
    assert calm[:6] == pytest.approx(("calm", 2, 0.02, 0.01, 0.03, 0.01))
    assert average[:6] == pytest.approx(("average", 3, 0.03, 0.005, 0.035, 0.025))
    eyes = np.linalg.norm(points[36] - points[45])
    assert happy.ocular_error == pytest.approx(4 * np.ptp(points[:, 1]) / eyes)
    assert [face.picture.stem for face in report.worst()] == ["target_1", "smiling", "neutral"]
    assert report.notes() == ["Pictures with no true landmarks: 1, such as smiling_2.jpg."]


def test_corrections_are_the_truth_if_there_is_no_other_and_else_are_measured(tmp_path):
    picture = copy_sample(tmp_path / "pictures")
    session = correct(picture, 30, (0, 17))
    expected = 17 / np.ptp(session.record.points[:, 1]) / 68
    assert measure_landmarks(picture.parent).faces[0].precision == pytest.approx(expected)
    fet.write_landmarks(tmp_path / "truth" / "neutral.csv", session.record.points)
    fet.write_landmarks(tmp_path / "all.ljson", session.record.points, picture=picture)
    for reference in (tmp_path / "truth", tmp_path / "all.ljson"):
        assert measure_landmarks(picture.parent, reference=reference).faces[0].precision == 0
    detector = measure_landmarks(picture.parent, reference=reference, measured="detector")
    assert detector.faces[0].precision == pytest.approx(expected)


def test_imported_points_are_measured_only_on_request_and_never_against_themselves(tmp_path):
    picture, points = with_truth(tmp_path / "pictures", "neutral", 0.02)
    correct(picture, 30, (0, 0.001))
    fet.write_landmarks(tmp_path / "truth" / "neutral.pts", points)
    for settings, expected in [
        ({}, 0.02),
        ({"measured": "files"}, 0.02),
        ({"reference": tmp_path / "truth"}, 0),
        ({"reference": tmp_path / "truth", "measured": "files"}, 0.02),
    ]:
        (face,) = measure_landmarks(picture.parent, **settings).faces
        assert face.precision == pytest.approx(expected, abs=1e-6)


def test_a_missed_face_is_counted_and_no_truth_at_all_is_refused(tmp_path):
    fet.write_picture(tmp_path / "blank.png", np.zeros((100, 80), np.uint8))
    with pytest.raises(fet.FetError, match="no picture has true landmarks"):
        measure_landmarks(tmp_path)
    _, points = with_truth(tmp_path, "neutral", 0)
    fet.write_landmarks(tmp_path / "blank.pts", points / 8)
    assert measure_landmarks(tmp_path).missed == [tmp_path / "blank.png"]


def test_a_file_that_cannot_be_used_is_named_and_skipped(tmp_path, run):
    with_truth(tmp_path / "set", "neutral", 0.01)
    short = "version: 1\nn_points: 19\n{\n" + "1 2\n" * 19 + "}\n"
    copy_sample(tmp_path / "set", "smiling").with_suffix(".pts").write_text(short)
    result = run("evaluate", "landmarks", tmp_path / "set", "-o", tmp_path / "report")
    _, row, note = result.stdout.splitlines()
    assert (result.exit_code, row.split()[1]) == (0, "1")
    assert "smiling.pts: there are 19 points" in note
    assert (
        (tmp_path / "report" / "faces.csv").read_text().splitlines()[1].startswith("neutral.jpg,")
    )


@london.needs_shared
def test_against_the_london_templates(tmp_path):
    for path in map(london.path_of, london.people()[:4]):
        shutil.copy(path, tmp_path)
        shutil.copy(path.with_suffix(".tem"), tmp_path)
    report = measure_landmarks(tmp_path)
    assert [len(face.compared) for face in report.faces] == [10] * 4
    assert 0.5 < report.rows()[0].ocular_error < 3
