import logging
from dataclasses import replace

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.io.landmarks import write_records
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.folder import Preloader
from napari_fet.landmarks.sidecars import landmark_files
from tests.faces import copy_sample, correct, sample, two_faces

POINTS = sample("neutral").landmarks + 1


@pytest.mark.parametrize("suffix", [".pts", ".PTS", ".ljson", ".csv", ".xml", ".json"])
def test_a_file_with_the_pictures_name_is_used_and_said_so(tmp_path, caplog, suffix):
    picture = copy_sample(tmp_path)
    assert landmark_files(picture) == []
    fet.write_landmarks(picture.with_suffix(suffix), POINTS.round())
    with caplog.at_level(logging.INFO):
        face = fet.read_face(picture)
    np.testing.assert_array_equal(face.landmarks, POINTS.round())
    assert f"neutral{suffix}" in face.notes[0]
    assert caplog.messages == list(face.notes)
    assert landmark_files(picture) == [picture.with_suffix(suffix)]


def test_corrections_come_first_and_leave_the_users_file_alone(tmp_path):
    picture = copy_sample(tmp_path)
    fet.write_landmarks(picture.with_suffix(".ljson"), POINTS)
    correct(picture, 48, (3.5, -2))
    face = fet.read_face(picture)
    np.testing.assert_array_equal(face.landmarks[48], POINTS[48] + [3.5, -2])
    assert "saved corrections" in face.notes[0]
    np.testing.assert_array_equal(fet.read_landmarks(picture.with_suffix(".ljson")), POINTS)


def test_templates_captions_and_other_annotations_are_passed_over(tmp_path):
    picture = copy_sample(tmp_path)
    others = {
        ".tem": "189\n" + "1 2\n" * 189,
        ".txt": "a portrait, 35 mm",
        ".csv": "id,age\n1,30\n2,31\n3,40\n",
        ".json": '{"title": "a portrait"}\n{"title": "another"}',
        ".xml": "<annotation><object/></annotation>",
    }
    for suffix, text in others.items():
        picture.with_suffix(suffix).write_text(text)
    assert fet.read_face(picture).notes == ()


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (FaceRecord.of(POINTS + 3000), "far outside"),
        (FaceRecord.of(POINTS[:, ::-1]), "Swap x and y"),
    ],
)
def test_landmarks_that_cannot_be_this_pictures_are_refused(tmp_path, record, cause):
    write_records(tmp_path / "neutral.ljson", [record])
    with pytest.raises(fet.FetError, match=f"neutral.ljson.*{cause}"):
        fet.read_face(copy_sample(tmp_path))


def test_a_damaged_file_is_refused_rather_than_passed_over(tmp_path):
    (tmp_path / "neutral.csv").write_text("x,y\n1,2\n3,4\n")
    with pytest.raises(fet.FetError, match=r"neutral\.csv.*2 points"):
        fet.read_face(copy_sample(tmp_path))


@pytest.mark.parametrize("name", ["all.xml", "all.json"])
def test_one_imglab_or_coco_file_gives_each_face_to_its_picture(tmp_path, name):
    first, second = (copy_sample(tmp_path / "images", name) for name in ("neutral", "smiling"))
    small, large, other = (POINTS / 3).round(), POINTS.round(), sample("smiling").landmarks.round()
    faces = [(small, first), (other, second), (large, first)]
    write_records(tmp_path / name, [FaceRecord.of(p, picture=path) for p, path in faces])
    for points, arguments in [(large, [first]), (small, [first, 2]), (other, [second])]:
        np.testing.assert_array_equal(fet.read_face(*arguments).landmarks, points)


def test_a_file_that_names_its_picture_is_not_given_to_one_with_the_same_stem(tmp_path):
    picture = copy_sample(tmp_path)
    (tmp_path / "neutral.png").touch()
    record = FaceRecord.of(POINTS, picture=tmp_path / "neutral.png")
    write_records(tmp_path / "neutral.ljson", [record])
    assert landmark_files(picture) == []
    write_records(tmp_path / "neutral.ljson", [replace(record, picture=picture)], overwrite=True)
    assert landmark_files(picture) == [tmp_path / "neutral.ljson"]


def test_each_of_several_faces_keeps_its_own_corrections(tmp_path):
    picture = two_faces(tmp_path / "two.png")
    largest, second = fet.read_face(picture), fet.read_face(picture, face=2)
    assert largest.landmarks[:, 1].min() > second.landmarks[:, 1].max()
    assert "2 faces were found; the largest is used" in largest.notes[0]
    correct(picture, 8, (2, 0), face=1)
    np.testing.assert_array_equal(fet.read_face(picture).landmarks, largest.landmarks)
    assert fet.read_face(picture, face=2).landmarks[8, 0] == second.landmarks[8, 0] + 2
    with pytest.raises(fet.FetError, match="no face 3, only 2"):
        fet.read_face(picture, face=3)


def test_a_removed_face_stays_removed(tmp_path):
    session = correct(picture := copy_sample(tmp_path))
    session.remove_face()
    session.save()
    with pytest.raises(fet.FetError, match="removed by hand"):
        fet.read_face(picture)


def test_no_face_is_refused_until_it_is_placed_by_hand(tmp_path):
    fet.write_picture(tmp_path / "blank.png", np.zeros((120, 120), np.uint8))
    with pytest.raises(fet.FetError, match=r"blank\.png.*by hand"):
        fet.read_face(tmp_path / "blank.png")
    fet.write_landmarks(tmp_path / "blank.pts", POINTS / 5)
    np.testing.assert_allclose(fet.read_face(tmp_path / "blank.png").landmarks, POINTS / 5)


def test_a_picture_loaded_ahead_is_not_decoded_again_but_has_its_latest_corrections(tmp_path):
    picture, ahead = copy_sample(tmp_path, with_points=True), Preloader()
    ahead.keep([picture])
    ahead.keep([picture])
    session = correct(picture)
    assert ahead.load(picture).records == session.records
    assert ahead.load(picture).image is ahead.load(picture).image
