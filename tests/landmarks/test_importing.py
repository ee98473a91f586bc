"""A delivered folder or track goes back into the workbench."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.dynamic.performance import read_performance
from napari_fet.dynamic.settings import ReenactSettings
from napari_fet.io.landmarks import read_records, write_records
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks import editing
from napari_fet.landmarks.corrections import kept_copies, saved_records
from napari_fet.landmarks.folder import DONE, mark_of
from napari_fet.landmarks.importing import import_landmarks
from napari_fet.landmarks.settings import DetectionSettings
from tests.clips import smile_frames, write_clip
from tests.faces import copy_sample, correct, sample, two_faces


def marks(records):
    return [(one.points.tolist(), one.status, one.hidden, one.done) for one in records]


@pytest.fixture
def annotated(tmp_path):
    """A finished portrait and a started group, and a copy of the pictures alone."""
    pictures = [copy_sample(tmp_path / "set" / "a"), two_faces(tmp_path / "set" / "b" / "two.png")]
    shutil.copytree(tmp_path / "set", tmp_path / "copy")
    session = correct(pictures[0])
    session.edit(replace(editing.hidden_toggled(session.record, [2, 3]), done=True))
    session.save()
    correct(pictures[1], face=1)
    return pictures


@pytest.mark.parametrize("suffix", [".csv", ".ljson", ".json", ".xml"])
def test_each_face_goes_back_to_its_picture_with_its_marks(annotated, tmp_path, run, suffix):
    run("landmarks", tmp_path / "set", "--all-faces", "-o", file := tmp_path / f"all{suffix}")
    result = run("import", file, tmp_path / "copy")
    assert (result.exit_code, result.stdout) == (0, "Faces imported: 3, into 2 files.\n")
    for picture in annotated:
        copy = tmp_path / "copy" / picture.relative_to(tmp_path / "set")
        before, after = saved_records(picture), saved_records(copy)
        np.testing.assert_allclose(*([r.points for r in each] for each in (before, after)), 0, 0.5)
        if suffix != ".xml":
            assert (marks(after), mark_of(copy)) == (marks(before), mark_of(picture))


def test_a_folders_own_table_changes_nothing_and_later_work_is_kept(annotated, tmp_path, run):
    run("landmarks", tmp_path / "set", "--all-faces", "-o", tmp_path / "all.csv")
    before = saved_records(annotated[0])
    later = correct(annotated[1], 8).records
    assert import_landmarks(tmp_path / "all.csv").problems == []
    assert (saved_records(annotated[0]), kept_copies(annotated[0])) == (before, [])
    assert mark_of(annotated[0]) == DONE
    assert not saved_records(annotated[1])[0].corrected.any()
    assert tuple(read_records(*kept_copies(annotated[1]))) == later


def test_whatever_is_left_out_is_named_and_stops_nothing(tmp_path):
    for folder in "ab":
        copy_sample(tmp_path / folder, "smiling")
    good, stale = (copy_sample(tmp_path / "a", name) for name in ("neutral", "turned"))
    (tmp_path / "a" / "broken.jpg").write_text("no picture")
    names = ("NEUTRAL.JPG", "turned.jpg", "smiling.jpg", "broken.jpg", "gone.jpg")
    faces = [FaceRecord.of(sample("neutral").landmarks, picture=tmp_path / n) for n in names]
    faces[1] = faces[1].with_points(faces[1].points + 60)
    write_records(tmp_path / "all.xml", faces)
    report = import_landmarks(tmp_path / "all.xml", [tmp_path])
    assert (report.faces, saved_records(stale)) == ({good: 1}, [])
    assert len(report.problems) == 4
    for cause in ("which picture smiling.jpg is", "gone.jpg is not", "not a picture", "not used"):
        assert cause in " ".join(report.problems)


def test_a_file_that_names_no_picture_is_refused(tmp_path):
    picture = copy_sample(tmp_path, with_points=True)
    with pytest.raises(fet.FetError, match="does not name the picture"):
        import_landmarks(picture.with_suffix(".pts"), [tmp_path])


@pytest.mark.parametrize("suffix", [".csv", ".ljson"])
def test_a_tracks_marks_come_back(tmp_path, suffix):
    def read(clip, landmarks=None):
        return read_performance(clip, ReenactSettings(), DetectionSettings(), landmarks)

    performance = read(video := write_clip(tmp_path / "a.mp4", smile_frames()))
    edited = editing.hidden_toggled(editing.moved(performance.record(4), [48], (3, 0)), [2])
    performance = performance.with_correction(replace(edited, done=True))
    performance.export(track := tmp_path / f"track{suffix}")
    given = read(video, track)
    assert import_landmarks(track).faces == {video: 1}
    for again in (given, read(video)):
        assert marks(again.corrections.values()) == marks(performance.corrections.values())
        np.testing.assert_allclose(again.track.landmarks, performance.track.landmarks, atol=1e-3)
