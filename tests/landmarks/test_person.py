import cv2
import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.errors import InputError, NoFaceError
from napari_fet.geometry.alignment import Similarity
from napari_fet.geometry.warp import resample
from napari_fet.landmarks.person import are_two_people, compare_faces, matching_face
from napari_fet.landmarks.source import read_source
from tests import london
from tests.detectors import each_detector  # noqa: F401
from tests.faces import correct, lit, sample, scaled, side_lit, with_image


def viewed(face, gain, shift, size):
    view = Similarity(gain, shift)
    return fet.Face(resample(face.image, view, size), view.inverse(face.landmarks))


CHANGES = {
    "none": lambda face: face,
    "grey": lambda face: with_image(face, cv2.cvtColor(face.image, cv2.COLOR_RGB2GRAY)),
    "12 of 16 bits": lambda face: with_image(face, face.image.astype(np.uint16) * 16),
    "float": lambda face: with_image(face, face.image / 255),
    "alpha": lambda face: with_image(face, cv2.cvtColor(face.image, cv2.COLOR_RGB2RGBA)),
    "dim and blue": lambda face: lit(face, np.array([0.3, 0.4, 0.6])),
    "side lit": side_lit,
    "small": lambda face: scaled(face, 0.15),
    "tilted": lambda face: viewed(face, 2 * np.exp(0.52j), 210 - 160j, (400, 320)),
    "cut": lambda face: viewed(face, 2, 180j, (400, 230)),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_stranger_is_noticed_and_the_same_person_is_not(change):
    assert not are_two_people(sample("neutral"), change(sample("smiling")))
    assert not are_two_people(sample("neutral_2"), change(sample("smiling_2")))
    assert are_two_people(sample("target_2"), change(sample("smiling")))


@pytest.mark.parametrize("name", ["keyframe_2", "keyframe_3", "turned"])
def test_other_expressions_and_views_are_the_same_person(name):
    assert not are_two_people(sample("neutral"), sample(name))


def test_a_stranger_seen_from_the_side_is_not_judged():
    assert not are_two_people(sample("target_2"), sample("turned"))
    assert compare_faces(sample("target_2"), sample("turned")).limit < 0.1


def test_a_blank_picture_has_a_likeness_like_any_other():
    blank = lit(sample("neutral"), 0)
    assert compare_faces(blank, blank).likeness == pytest.approx(1)


def test_a_mouth_alone_is_not_judged():
    face = sample("smiling")
    top = int(face.landmarks[scheme.UNDER_NOSE, 0])
    mouth = fet.Face(face.image[top:], face.landmarks - [top, 0], is_part=True)
    assert not compare_faces(sample("target_2"), mouth).can_tell
    assert not are_two_people(sample("target_2"), mouth)


@london.needs_shared
@pytest.mark.parametrize("view", ["surprised", "sleepy", "glasses", "leftlight", "rightlight"])
@pytest.mark.usefixtures("each_detector")
def test_grimaces_and_lamps_that_training_never_saw_raise_no_alarm(view):
    for person in ("subject01", "subject03"):
        paths = (london.DATA / "yale" / f"{person}.{name}.gif" for name in ("normal", view))
        assert not are_two_people(*map(fet.read_face, paths))


def side_by_side(*sitters):
    """The faces of one picture of these (sample, picture width)."""
    image, faces = np.full((400, 320 * len(sitters), 3), 220, np.uint8), []
    for place, sitter in enumerate(sitters):
        face = sample(*sitter)
        rows, columns = face.image.shape[:2]
        image[:rows, 320 * place : 320 * place + columns] = face.image
        faces.append(fet.Face(image, np.add(face.landmarks, [0, 320 * place])))
    return faces


def test_likeness_outweighs_place_and_size():
    first, second = side_by_side(("neutral", 320), ("neutral_2", 240))
    swapped = side_by_side(("smiling_2", 320), ("smiling", 240))
    assert [matching_face(first, swapped), matching_face(second, swapped)] == [1, 0]


def test_twins_are_told_apart_by_place():
    before, after = (side_by_side((name, 320), (name, 320)) for name in ("neutral", "smiling"))
    assert [matching_face(face, after) for face in before] == [0, 1]
    with pytest.raises(NoFaceError):
        matching_face(before[0], [])


def written(path, *sitters):
    fet.write_picture(path, side_by_side(*sitters)[0].image)
    return path


def is_on_the_left(face):
    return face.landmarks[scheme.NOSE_TIP, 1] < 320


@pytest.fixture
def couple(tmp_path):
    return written(tmp_path / "neutral.png", ("neutral", 320), ("target_2", 240))


@pytest.mark.usefixtures("each_detector")
def test_a_source_stays_one_person_when_the_largest_face_changes(couple, tmp_path):
    smiling = written(tmp_path / "smiling.png", ("smiling", 240), ("target_2", 320))
    assert are_two_people(fet.read_face(couple), fet.read_face(smiling))
    faces = read_source([couple, smiling])
    assert all(map(is_on_the_left, faces))
    assert "face 2 is used" in faces[1].notes[-1]
    assert not any(map(is_on_the_left, read_source([couple, smiling], face=2)))


@pytest.mark.usefixtures("each_detector")
def test_a_person_who_stepped_far_back_is_found(couple, tmp_path):
    smiling = written(tmp_path / "smiling.png", ("smiling", 104), ("target_2", 320))
    assert is_on_the_left(read_source([couple, smiling])[1])


def test_a_person_is_found_beside_another_s_landmark_file(couple, tmp_path):
    smiling = written(tmp_path / "smiling.png", ("smiling", 240), ("target_2", 320))
    fet.write_landmarks(smiling.with_suffix(".pts"), fet.read_face(smiling).landmarks)
    assert is_on_the_left(read_source([couple, smiling])[1])


def test_the_person_s_corrections_are_used(couple, tmp_path):
    smiling = written(tmp_path / "smiling.png", ("smiling", 240), ("target_2", 320))
    corrected = correct(smiling, face=1).record.points
    assert np.allclose(read_source([couple, smiling])[1].landmarks, corrected, atol=0.01)


def test_bad_sources_are_refused(couple, tmp_path):
    fet.write_picture(tmp_path / "wall.png", np.full((90, 90), 200, np.uint8))
    with pytest.raises(NoFaceError, match=r"wall\.png"):
        read_source([couple, tmp_path / "wall.png"])
    for paths in ([], couple, str(couple)):
        with pytest.raises(InputError, match="list of pictures"):
            read_source(paths)
