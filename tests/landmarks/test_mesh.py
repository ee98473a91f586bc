"""What the face mesh adds to dlib's 68 points."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry.alignment import face_width
from napari_fet.io import downloads
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks import editing
from napari_fet.landmarks.detection import dense_mesh, with_irises
from napari_fet.landmarks.detectors import hog, mesh_scheme
from napari_fet.landmarks.detectors.mesh_mapping import mapping
from napari_fet.landmarks.face_files import FaceFiles
from napari_fet.landmarks.reading import read_faces
from napari_fet.landmarks.session import Session
from napari_fet.landmarks.source import read_source
from tests import london
from tests.detectors import needs_mesh
from tests.faces import copy_sample, correct, sample

pytestmark = needs_mesh


@pytest.fixture(autouse=True)
def _mesh(monkeypatch):
    monkeypatch.setenv("NAPARI_FET_DETECTOR", "mesh")


def yale(name):
    return fet.detect_faces(read_picture(london.DATA / "yale" / f"subject{name}.gif").image)[0]


def openings(face):
    gaps = face.landmarks[scheme.LOWER_LIDS, 0] - face.landmarks[scheme.UPPER_LIDS, 0]
    return gaps.reshape(2, 2).mean(axis=1)


@london.needs_shared
def test_irises_lie_on_the_templates_pupils_and_shut_lips_have_no_gap():
    for who in london.people()[:12:3]:
        path = london.path_of(who)
        face = fet.detect_faces(read_picture(path).image)[0]
        pupils = np.loadtxt(path.with_suffix(".tem"), skiprows=1, max_rows=2)[:, ::-1]
        gap = face.landmarks[scheme.LOWER_INNER_LIP] - face.landmarks[scheme.UPPER_INNER_LIP]
        assert np.abs(face.irises - pupils).max() < 0.012 * face_width(face.landmarks)
        assert np.abs(gap).max() < 0.008 * face_width(face.landmarks)


@london.needs_shared
def test_a_wink_shuts_one_eye():
    left, right = openings(yale("03.wink")) / openings(yale("03.normal"))
    assert right < 0.3
    assert left > 2 * right  # the other eye narrows too


def test_the_nose_stands_towards_the_camera():
    (face,) = fet.detect_faces(sample("neutral", 320).image)
    ahead = face.depth[scheme.NOSE_TIP] - face.depth[[scheme.LEFT_TEMPLE, scheme.RIGHT_TEMPLE]]
    assert face.depth.argmax() == scheme.NOSE_TIP
    assert np.abs(ahead / face_width(face.landmarks) - 0.65).max() < 0.2


def test_each_point_is_a_mean_of_at_most_four_vertices():
    weights = mapping().weights
    assert weights.min() >= 0
    assert np.allclose(weights.sum(axis=1), 1)
    assert np.count_nonzero(weights, axis=1).max() <= 4


def test_a_clear_portrait_needs_no_hog_detector(monkeypatch):
    monkeypatch.setattr(hog, "scanner", lambda: pytest.fail("it takes long to make"))
    assert len(fet.detect_faces(sample("smiling").image)) == 1


def test_a_dark_picture_is_placed_as_well():
    face = sample("target_2", 320)
    (bright,), (dark,) = (fet.detect_faces(image) for image in (face.image, face.image // 14))
    assert np.abs(dark.landmarks - bright.landmarks).mean() < 0.01 * face_width(face.landmarks)


def test_threads_get_their_own_faces():
    images = [sample(f"target_{number}", 200).image for number in (1, 2, 3, 4)]
    wanted = [fet.detect_faces(image)[0].landmarks for image in images]
    with ThreadPoolExecutor(4) as pool:
        found = [faces[0].landmarks for faces in pool.map(fet.detect_faces, images * 4)]
    assert np.allclose(found, wanted * 4, atol=1e-3)


def test_irises_are_added_to_given_points_which_stay():
    given = sample("smiling", 320)
    given = replace(given, irises=None, depth=None)
    face, (detected,) = with_irises(given), fet.detect_faces(given.image)
    assert np.array_equal(face.landmarks, given.landmarks)
    assert np.abs(face.irises - detected.irises).max() < 1
    assert face.depth is None  # these points are dlib's
    dragged = replace(given, irises=face.irises + 3)
    assert np.array_equal(with_irises(dragged).irises, dragged.irises)
    blank = replace(given, image=np.zeros_like(given.image))
    assert with_irises(blank) is blank
    assert dense_mesh(blank) is None


def test_the_dense_mesh_follows_a_corrected_lip_and_leaves_the_other():
    (face,) = fet.detect_faces(sample("neutral").image)
    points = face.landmarks.copy()
    points[scheme.LOWER_INNER_LIP, 0] += 8
    before, after = dense_mesh(face), dense_mesh(face.with_landmarks(points))
    moved = (after.points - before.points)[:, 0]
    assert np.abs(moved[mesh_scheme.LOWER_INNER_LIP[4:7]] - 8).max() < 1
    assert np.abs(moved[mesh_scheme.UPPER_INNER_LIP[4:7]]).max() < 1
    assert np.abs(moved[mesh_scheme.LEFT_UPPER_LID]).max() < 1
    # Euler's count for a disc with three holes.
    assert len(after.points) - len(after.edges) + len(after.triangles) == -2


@pytest.mark.parametrize(
    "fields", [{"irises": np.zeros((3, 2))}, {"irises": "eyes"}, {"depth": np.full(68, np.nan)}]
)
def test_unusable_irises_or_depth_are_refused(fields):
    with pytest.raises(fet.FetError, match=next(iter(fields))):
        replace(sample("neutral", 160), **fields)


def test_irises_and_depth_are_read_only_and_outlast_a_correction():
    (face,) = fet.detect_faces(sample("neutral", 160).image)
    moved = face.with_landmarks(face.landmarks + 1)
    for name in ("irises", "depth"):
        assert np.array_equal(getattr(moved, name), getattr(face, name))
        assert not getattr(moved, name).flags.writeable


def test_a_read_face_is_the_detected_one_also_from_an_exported_file(tmp_path):
    picture = copy_sample(tmp_path, "smiling")
    (detected,) = fet.detect_faces(read_picture(picture).image)
    faces = [fet.read_face(picture)]
    fet.write_landmarks(picture.with_suffix(".pts"), detected.landmarks)
    files = FaceFiles([picture])
    faces += [fet.read_face(picture), files[0], files[0], read_source([picture, picture])[1]]
    correct(picture, scheme.CHIN, (9, 0))
    for face in (*faces, fet.read_face(picture)):
        np.testing.assert_allclose(face.irises, detected.irises)
        np.testing.assert_allclose(face.depth, detected.depth)


def test_other_points_gain_only_irises_and_never_by_a_download(tmp_path, monkeypatch):
    picture = copy_sample(tmp_path, "smiling", with_points=True)
    face = fet.read_face(picture)
    assert (face.irises is None, face.depth is None) == (False, True)
    assert fet.read_face(picture, detector="dlib").irises is None
    monkeypatch.delenv("NAPARI_FET_MESH")
    monkeypatch.setattr(downloads, "download", lambda *_: pytest.fail("it downloads"))
    assert fet.read_face(picture).irises is None


def test_an_iris_stays_unless_its_eye_is_moved_away(tmp_path):
    session = Session(read_faces(copy_sample(tmp_path)))
    seen = session.face().irises
    session.edit(editing.moved(session.record, scheme.UPPER_LIDS, (3, 0)))
    assert np.array_equal(session.face().irises, seen)
    session.edit(editing.moved(session.record, scheme.LEFT_EYE, (60, 0)))
    np.testing.assert_allclose(session.face().irises - seen, [[61, 0], [0, 0]])
