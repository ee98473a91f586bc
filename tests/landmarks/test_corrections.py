import errno
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.io.landmarks import read_records
from napari_fet.landmarks import editing
from napari_fet.landmarks.corrections import CorrectionStore, choose_folder, saved_records
from napari_fet.landmarks.reading import read_faces
from napari_fet.landmarks.session import Session
from tests.faces import RECORD, copy_sample, correct, two_faces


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
