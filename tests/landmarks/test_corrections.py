import errno
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.io.landmarks import read_records
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks import editing
from napari_fet.landmarks.corrections import (
    CorrectionStore,
    choose_folder,
    kept_copies,
    saved_records,
)
from napari_fet.landmarks.folder import DONE, STARTED, mark_of
from napari_fet.landmarks.reading import new_faces, read_faces
from napari_fet.landmarks.session import Session
from tests.faces import RECORD, copy_sample, correct, two_faces

STORED = Path(__file__).parent.parent / "records"


def move_and_save(session, number):
    session.edit(editing.moved(session.record, [number], (1, 1)))
    return session.save()


def corrected(records):
    return [np.flatnonzero(record.corrected).tolist() for record in records]


def test_a_chosen_folder_is_found_with_no_flag_and_keeps_data_sets_apart(tmp_path):
    pictures = [copy_sample(tmp_path / name / "sub", with_points=True) for name in "ab"]
    for number, picture in enumerate(pictures):
        choose_folder(picture.parents[1], tmp_path / "mine")
        correct(picture, number)
        assert sorted(path.suffix for path in picture.parent.iterdir()) == [".jpg", ".pts"]
    assert (tmp_path / "mine" / "sub" / "neutral.jpg.ljson").is_file()
    choose_folder(tmp_path / "a", tmp_path / "elsewhere")
    assert [corrected(read_faces(picture).records) for picture in pictures] == [[[0]], [[1]]]


def test_corrections_for_a_read_only_folder_are_not_lost(tmp_path, monkeypatch):
    picture, write = copy_sample(tmp_path, with_points=True), Path.write_bytes

    def refuse_here(path, content):
        if path.parent == tmp_path:
            raise OSError(errno.EROFS, "Read-only file system")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", refuse_here)
    correct(picture, 5)
    assert not list(tmp_path.glob("*.ljson"))
    assert corrected(read_faces(picture).records) == [[5]]


def test_a_full_disk_leaves_the_old_file_whole_and_the_edit_waiting(tmp_path, monkeypatch):
    session = correct(picture := copy_sample(tmp_path, with_points=True), 5)

    def full(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(fet.FetError, match="No space"):
            move_and_save(session, 6)
    assert (corrected(saved_records(picture)), session.is_saved) == ([[5]], False)
    session.save()
    assert corrected(saved_records(picture)) == [[5, 6]]


def test_a_process_killed_while_saving_leaves_its_earlier_corrections(tmp_path):
    picture = copy_sample(tmp_path, with_points=True)
    program = (
        "import os, sys; from tests.faces import correct; correct(sys.argv[1], 5);"
        "os.fsync = lambda file: os.kill(os.getpid(), 9); correct(sys.argv[1], 6)"
    )
    ended = subprocess.run([sys.executable, "-c", program, picture], cwd=Path(__file__).parents[2])
    assert abs(ended.returncode) == 9
    assert corrected(read_faces(picture).records) == [[5]]


def test_two_people_on_one_face_lose_neither_version(tmp_path):
    picture = copy_sample(tmp_path, with_points=True)
    first, second = Session(read_faces(picture)), Session(read_faces(picture))
    assert move_and_save(first, 1)[1] is None
    path, copy = move_and_save(second, 2)
    assert (corrected(read_records(path)), corrected(read_records(copy))) == ([[2]], [[1]])
    assert move_and_save(second, 3)[1] is None


def test_two_people_on_two_faces_of_one_picture_are_merged(tmp_path):
    found = read_faces(two_faces(tmp_path / "two.png"))
    first, second = Session(found, 0), Session(found, 1)
    copies = [move_and_save(session, n)[1] for n, session in enumerate([first, second] * 2)]
    assert copies == [None] * 4
    assert corrected(saved_records(found.path)) == [[0, 2], [1, 3]]


def test_a_file_damaged_meanwhile_is_kept(tmp_path):
    session = correct(copy_sample(tmp_path, with_points=True))
    (tmp_path / "neutral.jpg.ljson").write_text("<<<<<<< a merge")
    assert move_and_save(session, 1)[1].read_text() == "<<<<<<< a merge"


def test_a_videos_frames_are_kept_apart(tmp_path):
    stores = [CorrectionStore(tmp_path / "a.mp4") for _ in range(2)]
    for frame, store in enumerate(stores):
        store.save([replace(RECORD, frame=frame)])
    assert {record.frame for record in saved_records(tmp_path / "a.mp4")} == {0, 1}


def test_processes_that_save_different_faces_at_once_lose_none_and_leave_no_lock(tmp_path):
    program = """if True:
        import sys
        from dataclasses import replace
        from napari_fet import scheme
        from napari_fet.io.record import FaceRecord
        from napari_fet.landmarks.corrections import CorrectionStore
        face = FaceRecord.of(scheme.template() * 100 + 300 * int(sys.argv[2]))
        print(flush=True), input()
        for frame in range(12):
            CorrectionStore(sys.argv[1], []).save([replace(face, frame=frame)])
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    savers = [
        subprocess.Popen([sys.executable, "-c", program, tmp_path / "a.mp4", face], **pipes)
        for face in "012"
    ]
    for saver in savers:
        saver.stdout.readline()
    for saver in savers:
        os.write(saver.stdin.fileno(), b"\n")
    for saver in savers:
        saver.communicate()
    assert len(set(saved_records(tmp_path / "a.mp4"))) == 36
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4.ljson"]


@pytest.mark.parametrize(
    "replacing",
    [
        lambda session: session.take_points(RECORD.points),
        lambda session: session.take_detection([FaceRecord.of(session.record.points + 2)]),
        lambda session: session.take_import([FaceRecord.of(session.record.points + 2)]),
        lambda session: session.place(FaceRecord.of(session.record.points + 2)),
        Session.remove_face,
    ],
)
def test_what_replaces_a_persons_points_keeps_a_copy_and_clears_the_mark(tmp_path, replacing):
    session = correct(picture := copy_sample(tmp_path, with_points=True))
    session.mark_done()
    session.save()
    assert kept_copies(picture) == []
    before = session.records
    replacing(session)
    session.save()
    assert mark_of(picture) != DONE
    assert [tuple(read_records(copy)) for copy in kept_copies(picture)] == [before]


def test_the_same_detection_again_keeps_the_mark_and_needs_no_copy(tmp_path):
    session = correct(picture := copy_sample(tmp_path))
    session.mark_done()
    session.take_detection(new_faces(session.found.image))
    session.save()
    assert (mark_of(picture), kept_copies(picture)) == (DONE, [])


def test_a_renamed_pictures_corrections_are_found_and_given_to_no_other(tmp_path):
    correct(picture := copy_sample(tmp_path, with_points=True), 5)
    renamed = picture.rename(tmp_path / "anna.jpg")
    assert "neutral.jpg.ljson" in fet.read_face(renamed).notes[0]
    assert mark_of(renamed) == STARTED
    other = read_faces(copy_sample(tmp_path, "target_1", with_points=True))
    assert (corrected(other.records), other.warnings) == ([[]], ())
    correct(renamed, 6)
    assert corrected(read_records(tmp_path / "anna.jpg.ljson")) == [[5, 6]]
    assert corrected(read_faces(renamed.rename(picture)).records) == [[5, 6]]
    correct(picture, 7)
    assert [corrected(read_records(copy)) for copy in kept_copies(picture)] == [[[5]]]


def test_a_backup_of_the_users_is_not_taken_for_a_renamed_pictures(tmp_path):
    correct(picture := copy_sample(tmp_path, with_points=True), 5)
    backup = Path(f"{picture}.ljson").read_bytes()
    correct(picture, 6)
    Path(f"{picture}.old.ljson").write_bytes(backup)
    assert corrected(saved_records(picture)) == [[5, 6]]


def test_version_1_opens_whole_and_is_named_once_its_picture_is_renamed(tmp_path):
    picture = copy_sample(tmp_path, "target_1")
    old = shutil.copy(STORED / "version-1.jpg.ljson", f"{picture}.ljson")
    stored = json.loads(Path(old).read_text())["groups"]["LJSON"]
    (record,) = read_faces(picture).records
    assert (record.points.tolist(), record.initial.tolist()) == (
        stored["landmarks"]["points"],
        stored["napari_fet"]["initial"],
    )
    assert (record.source, record.hidden, record.done) == ("detected", {3}, True)
    (note,) = fet.read_face(picture.rename(tmp_path / "anna.jpg")).notes
    assert "target_1.jpg.ljson fit this picture" in note
    assert "rename that file to anna.jpg.ljson" in note
