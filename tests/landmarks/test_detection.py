import numpy as np
import pytest

import napari_fet as fet
from napari_fet.geometry.alignment import Similarity, face_width
from napari_fet.geometry.warp import resample
from napari_fet.io.pictures import read_picture
from tests import london
from tests.detectors import each_detector, needs_mesh  # noqa: F401
from tests.faces import sample, scaled

pytestmark = pytest.mark.usefixtures("each_detector")


def error(found, wanted):
    return np.linalg.norm(found.landmarks - wanted, axis=1).mean() / face_width(wanted)


def group(*widths, size=(900, 1400)):
    """Faces of these widths in a row, and their landmarks."""
    image, left, shapes = np.full((*size, 3), 215, np.uint8), 0, []
    for number, width in enumerate(widths, 1):
        face = sample(f"target_{number}")
        face = scaled(face, width / face_width(face.landmarks))
        image[50 : 50 + len(face.image), left : left + face.image.shape[1]] = face.image
        shapes.append(face.landmarks + np.array([50, left]))
        left += face.image.shape[1]
    return image, shapes


def test_the_largest_face_and_those_half_as_wide_are_found_once_each():
    image, shapes = group(155, 300, 60)
    faces = fet.detect_faces(image)
    assert len(faces) == 2
    assert max(error(faces[0], shapes[1]), error(faces[1], shapes[0])) < 0.02
    assert error(fet.detect_faces(image, smallest_face=50)[2], shapes[2]) < 0.03


def test_a_face_40_pixels_wide_is_found_in_a_large_picture():
    image, (shape,) = group(40, size=(1100, 1300))
    (face,) = fet.detect_faces(image)
    assert error(face, shape) < 0.04


@pytest.mark.parametrize("name", ["target_1", "target_2"])
def test_a_tight_48_pixel_crop_is_found(name):
    face = sample(name)
    low = face.landmarks.min(axis=0) - [25, 5]
    view = Similarity((np.ptp(face.landmarks[:, 0]) + 30) / 48, complex(*low))
    (found,) = fet.detect_faces(resample(face.image, view, (48, 48), grey=True))
    assert error(found, view.inverse(face.landmarks)) < 0.04


@pytest.mark.parametrize("degrees", [-45, -30, 30])
def test_a_tilted_head_is_placed_as_well_as_an_upright_one(degrees):
    face, turn = sample("smiling"), np.exp(1j * np.radians(degrees))
    view = Similarity(turn, (400 + 320j) * (1 - turn))
    (found,) = fet.detect_faces(resample(face.image, view, (800, 640)))
    assert error(found, view.inverse(face.landmarks)) < 0.015


def test_a_face_cut_by_the_edge_is_found():
    face = sample("target_3")
    left = round(face.landmarks[17, 1])
    (found,) = fet.detect_faces(face.image[:, left:])
    assert error(found, face.landmarks - [0, left]) < 0.03


@pytest.mark.parametrize("convert", [lambda i: i.astype(np.uint16) * 16, lambda i: i / 255])
def test_depth_changes_nothing(convert):
    face = sample("target_1", 320)
    assert error(fet.detect_faces(convert(face.image))[0], face.landmarks) < 0.015


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (300, 300, 3)])
def test_no_face_gives_an_empty_list(shape):
    assert fet.detect_faces(np.random.default_rng(0).integers(0, 255, shape, np.uint8)) == []


@london.needs_shared
def test_a_profile_is_refused_rather_than_misplaced():
    for person in ("001", "002", "004"):
        for view in ("neutral_left_profile", "smiling_right_profile"):
            with pytest.raises(fet.FetError, match="by hand"):
                fet.read_face(london.path_of(person, view))


@london.needs_shared
def test_a_dog_has_no_face_and_a_painted_person_has():
    dog = read_picture(london.DATA / "faults" / "dog.jpg").image
    for image in (dog, dog[:, ::-1], dog[::2, ::2, 1]):
        assert fet.detect_faces(image) == []
    assert len(fet.detect_faces(read_picture(london.DATA / "faults" / "painting.jpg").image)) == 1


@london.needs_shared
@needs_mesh
def test_the_mesh_finds_a_pout_under_a_fringe_either_way_round():
    image = read_picture(london.DATA / "wild" / "fringe.jpg").image
    for view in (image, image[:, ::-1], image[::2, ::2]):
        assert len(fet.detect_faces(view, detector="mesh")) == 1
