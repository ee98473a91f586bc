import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import napari_fet as fet
from napari_fet.batch.running import run_batch
from napari_fet.io.landmarks import read_records
from napari_fet.landmarks import samples
from napari_fet.landmarks.corrections import kept_copies, saved_records
from napari_fet.landmarks.folder import TO_DO, mark_of
from napari_fet.landmarks.reading import import_faces, read_faces
from tests.faces import copy_sample, correct, sample, two_faces
from tests.profiles import PROFILES, profile
from tests.studies import study, table_of

STORED = Path(__file__).parent.parent / "records"
ALTERED = {
    "resized": lambda image: cv2.resize(image, None, fx=0.7, fy=0.7),
    "enlarged": lambda image: cv2.resize(image, None, fx=1.2, fy=1.2),
    "cropped": lambda image: image[60:, 40:],
    "mirrored": lambda image: image[:, ::-1],
    "turned": np.rot90,
    "upside down": lambda image: image[::-1, ::-1],
    "replaced": lambda _: sample("target_2").image,
}
HARMLESS = {
    "brightened": lambda image: cv2.convertScaleAbs(image, alpha=1.5, beta=10),
    "darkened": lambda image: (255 * (image / 255) ** 2.5).astype(np.uint8),
    "grey": lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2GRAY),
    "re-saved": lambda image: cv2.imdecode(cv2.imencode(".jpg", image, [1, 15])[1], -1),
}


def alter(picture, change):
    fet.write_picture(picture, change(sample(picture.stem).image), overwrite=True)


def assert_passed_over(picture, file):
    """The face has the detector's points, or there is none; either way the file is named."""
    content, found = file.read_bytes(), read_faces(picture)
    detected = [face.landmarks.tolist() for face in fet.detect_faces(found.image)]
    assert [record.points.tolist() for record in found.records] == detected
    assert f"{file.name} are not used: " in found.warnings[0]
    if not detected:
        with pytest.raises(fet.FetError, match=f"{file.name} are not used: "):
            found.face()
    assert file.read_bytes() == content


@pytest.mark.parametrize("how", ALTERED)
def test_a_landmark_file_of_an_altered_picture_is_passed_over(tmp_path, how):
    alter(picture := copy_sample(tmp_path, "turned", with_points=True), ALTERED[how])
    assert_passed_over(picture, tmp_path / "turned.pts")


@pytest.mark.parametrize("how", [*ALTERED, "smiling"])
def test_corrections_are_passed_over_even_where_the_new_face_is_much_alike(tmp_path, how):
    correct(picture := copy_sample(tmp_path, with_points=True))
    picture.with_suffix(".pts").unlink()
    alter(picture, ALTERED.get(how, lambda _: sample("smiling").image))
    assert_passed_over(picture, tmp_path / "neutral.jpg.ljson")
    assert mark_of(picture) == TO_DO


@pytest.mark.parametrize(
    "change",
    [ALTERED["resized"], lambda _: sample("turned").image, lambda _: sample("smiling").image],
)
def test_version_1_corrections_are_checked_from_the_pixels(tmp_path, change):
    alter(picture := copy_sample(tmp_path, "target_1"), change)
    assert_passed_over(
        picture, Path(shutil.copy(STORED / "version-1.jpg.ljson", f"{picture}.ljson"))
    )


@pytest.mark.parametrize("how", HARMLESS)
def test_light_and_compression_change_nothing(tmp_path, how):
    plain, edited = (copy_sample(tmp_path, name, True) for name in ("neutral", "smiling"))
    points = sample("neutral").landmarks, correct(edited).record.points
    for picture, expected in zip((plain, edited), points, strict=True):
        alter(picture, HARMLESS[how])
        found = read_faces(picture)
        assert (found.records[0].points.tolist(), found.warnings) == (expected.tolist(), ())


def test_passed_over_corrections_outlive_new_ones_and_can_be_imported(tmp_path):
    old = correct(picture := copy_sample(tmp_path), 5).record
    alter(picture, ALTERED["cropped"])
    new = correct(picture, 6).record
    (copy,) = kept_copies(picture)
    assert (saved_records(picture), read_records(copy)) == ([new], [old])
    assert import_faces(sample("neutral").image, picture, copy) == [old]
    with pytest.raises(fet.FetError, match="for a 640 x 800 picture, but this one is 600 x 740"):
        import_faces(fet.read_face(picture).image, picture, copy)


def test_a_new_landmark_file_takes_over_from_old_corrections(tmp_path):
    correct(picture := copy_sample(tmp_path))
    alter(picture, ALTERED["cropped"])
    fet.write_landmarks(tmp_path / "neutral.pts", sample("neutral").landmarks - [60, 40])
    assert read_faces(picture).file == tmp_path / "neutral.pts"


def test_in_a_group_only_the_face_that_changed_loses_its_corrections(tmp_path):
    picture = two_faces(tmp_path / "two.png")
    for face in (0, 1):
        correct(picture, face=face)
    image = fet.read_face(picture).image.copy()
    image[:, 214:] = image[:, :213:-1]
    fet.write_picture(picture, image, overwrite=True)
    assert [record.is_edited for record in read_faces(picture).records] == [False, True]


def test_heavily_corrected_points_are_used(tmp_path):
    picture, points = copy_sample(tmp_path), sample("neutral").landmarks.copy()
    points[::2] += np.random.default_rng(0).normal(0, 25, (34, 2))
    fet.write_landmarks(tmp_path / "neutral.pts", points)
    np.testing.assert_allclose(fet.read_face(picture).landmarks, points, atol=1e-3)
    everything_moved = correct(picture)
    everything_moved.edit(everything_moved.record.with_points(points + 40))
    everything_moved.save()
    assert read_faces(picture).records == everything_moved.records


@pytest.mark.parametrize("key", list(PROFILES)[::4])
def test_points_on_a_profile_are_used_alone_or_beside_a_face_that_is_detected(tmp_path, key):
    face = profile(key)
    beside = np.hstack([face.image, sample("neutral", 360).image])
    for name, image in (("alone", face.image), ("beside", beside)):
        fet.write_picture(tmp_path / f"{name}.png", image)
        fet.write_landmarks(tmp_path / f"{name}.csv", face.landmarks)
        found = read_faces(tmp_path / f"{name}.png")
        np.testing.assert_allclose(found.records[0].points, face.landmarks)
        assert found.warnings == ()


def test_points_on_a_picture_too_hard_for_any_detector_are_not_doubted(tmp_path):
    face = sample("neutral", 320)
    fet.write_picture(picture := tmp_path / "a.png", cv2.GaussianBlur(face.image, (0, 0), 25))
    fet.write_landmarks(tmp_path / "a.pts", face.landmarks)
    found = read_faces(picture)
    assert (found.file, found.warnings) == (tmp_path / "a.pts", ())


def test_a_fingerprint_that_release_0_2_wrote_still_knows_its_picture(tmp_path):
    picture = copy_sample(tmp_path, "target_1")
    file = Path(shutil.copy(STORED / "version-2.jpg.ljson", f"{picture}.ljson"))
    alter(picture, HARMLESS["re-saved"])
    assert list(read_faces(picture).records) == read_records(file)
    alter(picture, ALTERED["mirrored"])
    assert_passed_over(picture, file)


def test_a_frontalized_picture_does_not_take_the_turned_ones_points(tmp_path, run):
    run("frontalize", copy_sample(tmp_path, "turned", True), "-o", tmp_path / "turned.png")
    sources = samples.FOLDER / "neutral.jpg", samples.FOLDER / "smiling.jpg"
    result = run("transfer", *sources, tmp_path / "turned.png", "-o", tmp_path / "out.png")
    assert (result.exit_code, "turned.pts are not used" in result.stderr) == (0, True)
    assert_passed_over(tmp_path / "turned.png", tmp_path / "turned.pts")


def test_a_batch_doubts_the_row_and_a_training_set_leaves_it_out(tmp_path, run):
    recipe = study(tmp_path)
    alter(tmp_path / "faces" / "target_1.jpg", ALTERED["resized"])
    run_batch(recipe)
    for line in table_of(recipe):
        is_resized = "target_1" in line["target"]
        assert ("target_1.pts are not used" in line["warnings"]) == is_resized
        assert float(line["doubt"]) >= 0.45 or not is_resized
    run("landmarks", tmp_path / "faces", "-o", tmp_path / "set.xml", "--training")
    assert [one.picture.stem for one in read_records(tmp_path / "set.xml")] == ["target_2"]


def test_the_samples_need_no_detector_and_a_resized_one_is_refused_without_a_model(tmp_path):
    alter(picture := copy_sample(tmp_path, with_points=True), ALTERED["resized"])
    program = (
        "import sys, napari_fet as fet; *samples, resized = sys.argv[1:];"
        "list(map(fet.read_face, samples)); print('dlib' in sys.modules); fet.read_face(resized)"
    )
    ended = subprocess.run(
        [sys.executable, "-c", program, *samples.FOLDER.glob("*.jpg"), picture],
        env=os.environ | {"NAPARI_FET_PREDICTOR": str(tmp_path / "none.dat")},
        capture_output=True,
        text=True,
    )
    assert ended.stdout.strip() == "False"
    assert "neutral.pts are not used" in ended.stderr.splitlines()[-1]
