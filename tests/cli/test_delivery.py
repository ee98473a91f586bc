"""What an annotator hands over: tables, tracks, training sets and lessons."""

import csv
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.errors import ModelError
from napari_fet.io.landmarks import read_records
from napari_fet.io.record import SKETCHED, FaceRecord
from napari_fet.landmarks import editing, folder
from napari_fet.landmarks.detectors import hog
from napari_fet.landmarks.reading import FoundFaces, read_faces
from napari_fet.landmarks.session import Session
from napari_fet.landmarks.teaching import Example, taught_by
from scripts.measure_drags import errors
from scripts.measure_teaching import PLANTED, with_habit
from tests.clips import small, smile_frames, write_clip
from tests.detectors import each_detector  # noqa: F401
from tests.faces import copy_sample, two_faces

NAMES = ("neutral", "neutral_2", "smiling", "smiling_2", "keyframe_2", "keyframe_3")
NAMES += ("target_1", "target_2", "target_3", "target_4")


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def worked_on(picture, *steps):
    session = Session(read_faces(picture))
    for step in steps:
        step(session)
    session.save()


@pytest.fixture
def pictures(tmp_path):
    """A group with one face done and one open, a rejected face, and a rejected blank."""
    root = tmp_path / "set"
    worked_on(copy_sample(root), Session.reject)
    worked_on(
        two_faces(root / "two.png"),
        lambda each: each.choose(1),
        lambda each: each.edit(editing.hidden_toggled(editing.moved(each.record, [8, 9], 3), [2])),
        Session.mark_done,
    )
    fet.write_picture(root / "wall.png", np.zeros((90, 90), np.uint8))
    folder.reject_picture(root / "wall.png")
    return root


def test_the_table_says_what_became_of_each_face(run, pictures, tmp_path):
    assert run("landmarks", pictures, "--all-faces", "-o", tmp_path / "all.csv").exit_code == 0
    assert run("landmarks", pictures, "--only-done", "-o", tmp_path / "done.csv").exit_code == 0
    names = ("input", "face", "frame", "done", "corrected", "hidden")
    every, done = (
        [[row[name] for name in names] for row in rows_of(tmp_path / file)]
        for file in ("all.csv", "done.csv")
    )
    assert done == [["set/two.png", "2", "", "1", "8 9", "2"]]
    assert every == [["set/two.png", "1", "", "0", "", ""], *done]
    assert fet.read_landmarks(tmp_path / "all.csv").shape == (2, 68, 2)
    run("landmarks", pictures, "--all-faces", "--format", "pts", "-o", tmp_path / "pts")
    assert {path.name for path in (tmp_path / "pts").iterdir()} == {"two.pts", "two.face-2.pts"}
    assert "rejected" in fet.read_face(pictures / "neutral.jpg").notes[-1]


def test_training_takes_only_finished_faces_in_the_detectors_boxes(run, pictures, tmp_path):
    sketched = copy_sample(pictures, "target_1")
    session = Session(FoundFaces(fet.read_face(sketched).image, (), sketched))
    session.place(FaceRecord.of(scheme.template() * 330 + [270, 150], SKETCHED))
    session.save()
    imported = copy_sample(pictures, "target_2", with_points=True)
    copy_sample(pictures, "target_3").with_suffix(".pts").write_text(
        "version: 1\nn_points: 19\n{\n" + "1 2\n" * 19 + "}\n"
    )
    result = run("landmarks", pictures, "--training", "-o", tmp_path / "set.xml")
    assert ("target_3.pts" in result.output, "train landmarks" in result.output) == (True, True)
    written = [record.picture.name for record in read_records(tmp_path / "set.xml")]
    assert written == ["target_2.jpg", "two.png"]
    box = ElementTree.parse(tmp_path / "set.xml").find(".//box").attrib
    (found,) = hog.search(fet.read_face(imported).image, 0)
    own = [int(box[name]) for name in ("top", "left", "width")]
    np.testing.assert_allclose(own, [*found.box(np.zeros((1, 2)))[0], found.box.scale], atol=1.5)


@pytest.mark.parametrize("suffix", [".csv", ".ljson"])
def test_a_clips_track_has_every_frame_and_reads_back(run, tmp_path, suffix):
    frames = list(smile_frames())
    frames[6:8] = [np.zeros_like(frames[0])] * 2
    video, track = write_clip(tmp_path / "a.mp4", frames), tmp_path / f"track{suffix}"
    assert run("landmarks", video, "-o", track).exit_code == 0
    records = read_records(track)
    assert [record.frame for record in records] == list(range(14))
    assert [record.frame for record in records if record.source == "bridged"] == [6, 7]
    own, read = (fet.reenact(video, small("target_1"), landmarks=each) for each in (None, track))
    assert read.gaps == own.gaps
    np.testing.assert_allclose(read.performance.track.landmarks, own.performance.track.landmarks)
    assert "exists" in run("landmarks", video, "-o", track).output
    assert "hold frames" in run("landmarks", video, "-o", tmp_path / "a.pts").output
    assert run("landmarks", video, "-o", f"{video}.ljson").exit_code == 1


def annotated(root, change):
    for name in NAMES:
        root.mkdir(exist_ok=True)
        fet.write_picture(root / f"{name}.png", small(name).image)
        worked_on(
            root / f"{name}.png",
            lambda each: each.edit(each.record.with_points(change(each.record.points))),
            Session.mark_done,
        )
    return root


@pytest.mark.usefixtures("each_detector")
def test_a_habit_is_learnt_and_used(run, tmp_path, monkeypatch):
    result = run("train", "landmarks", annotated(tmp_path / "set", with_habit))
    assert (result.exit_code, "before" in result.output) == (0, True)
    lesson, image = tmp_path / "set" / "landmarks.lesson", small("turned").image
    (plain,), (taught,) = fet.detect_faces(image), fet.detect_faces(image, predictor=lesson)
    before, after = (
        errors(face.landmarks, with_habit(plain.landmarks)) for face in (plain, taught)
    )
    assert after[PLANTED].mean() < before[PLANTED].mean() / 2
    assert after[~PLANTED].max() < 1e-6
    assert (taught.depth is None) == (plain.depth is None)
    monkeypatch.setenv("NAPARI_FET_PREDICTOR", str(lesson))
    np.testing.assert_array_equal(fet.detect_faces(image)[0].landmarks, taught.landmarks)
    lesson.write_text("no lesson")
    with pytest.raises(ModelError, match="damaged"):
        fet.detect_faces(image)


def test_noise_or_too_few_faces_write_no_lesson(run, pictures, tmp_path):
    random = np.random.default_rng(0)
    noisy = annotated(tmp_path / "noisy", lambda points: points + random.normal(0, 1, (68, 2)))
    assert "no clear gain" in run("train", "landmarks", noisy).output
    assert "too few" in run("train", "landmarks", pictures).output
    assert not list(tmp_path.rglob("*.lesson"))


def test_hidden_points_teach_nothing():
    detected = [small(name).landmarks for name in NAMES]
    finished = [
        replace(editing.moved(FaceRecord.of(with_habit(each)), [30], 40), hidden=frozenset([30]))
        for each in detected
    ]
    lesson = taught_by(list(map(Example, detected, finished)), "mesh").lesson
    np.testing.assert_allclose(lesson(detected[0])[30], detected[0][30])
