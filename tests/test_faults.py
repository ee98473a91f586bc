"""A failing disk, lock or console, or a kill, is reported truly and loses nothing."""

import errno
import multiprocessing
import os
import signal
import zipfile
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import napari_fet as fet
from napari_fet.batch.running import run_batch
from napari_fet.cli.main import main
from napari_fet.io.figures import write_figure
from napari_fet.io.files import check_output, write_bytes
from napari_fet.io.pictures import read_picture
from napari_fet.io.tables import write_table
from napari_fet.io.video_export import write_frames
from napari_fet.io.workspace import read_workspace, write_workspace
from tests.faces import POINTS, copy_sample, correct
from tests.pictures import huge_png
from tests.studies import rename, study

resource = pytest.importorskip("resource", reason="needs POSIX resource limits")

NOISE = np.random.default_rng(0).integers(0, 255, (4, 64, 64, 3), np.uint8)
SAVES = {
    "a.png": lambda path: fet.write_picture(path, NOISE[0], overwrite=True),
    "a.ljson": lambda path: fet.write_landmarks(path, POINTS, overwrite=True),
    "a.pts": lambda path: fet.write_landmarks(path, POINTS, overwrite=True),
    "a.csv": lambda path: write_table(path, ["n"], [[n] for n in range(999)], overwrite=True),
    "a.fet": lambda path: write_workspace(path, {"a": NOISE}, overwrite=True),
    "a.pdf": lambda path: write_figure(path, lambda figure: figure.subplots(), overwrite=True),
    "a.mp4": lambda path: write_frames(path, list(NOISE), overwrite=True),
    "a.gif": lambda path: write_frames(path, list(NOISE), overwrite=True),
    "a.tif": lambda path: write_frames(path, list(NOISE), overwrite=True),
}


def save_all_with_little_room(folder, names, killed):
    """In another process. A write past the limit fails as on a full disk, or kills the process."""
    for name in names:
        SAVES[name](folder / "warm" / name)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL if killed else signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
    for name in names:
        with pytest.raises(fet.FetError, match=name):
            SAVES[name](folder / name)


def in_another_process(function, *arguments):
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    process.join()
    return process.exitcode


def test_a_full_disk_is_refused_and_leaves_every_old_file(tmp_path):
    for name in SAVES:
        (tmp_path / name).write_text("old")
    assert in_another_process(save_all_with_little_room, tmp_path, list(SAVES), False) == 0
    left = {path.name: path.read_text() for path in tmp_path.iterdir() if path.is_file()}
    assert left == dict.fromkeys(SAVES, "old")


@pytest.mark.parametrize("name", SAVES)
def test_a_kill_in_mid_write_leaves_the_old_file(name, tmp_path):
    (tmp_path / name).write_text("old")
    assert in_another_process(save_all_with_little_room, tmp_path, [name], True) == -signal.SIGXFSZ
    assert (tmp_path / name).read_text() == "old"


def save_a_pdf_with_room_for(folder, sizes):
    def draw(figure):
        figure.subplots().imshow(NOISE[0])

    write_figure(folder / "warm.pdf", draw)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    for size in sizes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        with pytest.raises(fet.FetError, match="Free some space"):
            write_figure(folder / "a.pdf", draw)


def test_a_disk_that_fills_anywhere_in_a_pdf_is_refused(tmp_path):
    assert in_another_process(save_a_pdf_with_room_for, tmp_path, [20_000, 9000, 3000, 100]) == 0


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_file_that_appears_after_the_check_is_replaced_only_on_request(overwrite, tmp_path):
    path = check_output(tmp_path / "a.txt", overwrite)
    path.write_text("theirs")
    with nullcontext() if overwrite else pytest.raises(fet.FetError, match="exists already"):
        write_bytes(path, b"ours")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["ours" if overwrite else "theirs"]


def failing_with(code):
    def fail(*_arguments, **_options):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.mark.parametrize(
    ("code", "remedy"),
    [(errno.EACCES, "Check the permissions"), (errno.EROFS, "Choose another place")],
)
@pytest.mark.parametrize("name", ["a.png", "a.mp4"])
def test_a_failed_write_gives_its_true_cause(name, code, remedy, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "mkdir", failing_with(code))
    with pytest.raises(fet.FetError, match=rf"{os.strerror(code)}\). {remedy}"):
        SAVES[name](tmp_path / name)


def test_a_drive_without_locks_still_takes_corrections_and_a_batch(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("fcntl.flock", failing_with(errno.ENOLCK))
    correct(copy_sample(tmp_path / "one", with_points=True))
    suffixes = sorted(path.suffix for path in (tmp_path / "one").iterdir())
    assert suffixes == [".jpg", ".ljson", ".pts"]
    recipe = study(tmp_path, targets=1)
    assert [run_batch(recipe).kept for _ in range(2)] == [0, 2]
    assert "no locks" in caplog.text


def test_a_console_that_lacks_a_letter_shows_its_code(tmp_path):
    rename(copy_sample(tmp_path, with_points=True), "李")
    words = ["landmarks", str(tmp_path / "李.jpg"), "-o", str(tmp_path / "李.csv")]
    result = CliRunner(charset="cp1252").invoke(main, words, catch_exceptions=False)
    assert (result.exit_code, "\\u674e.csv" in result.stdout) == (0, True)


def read_under_a_memory_cap(folder):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 150 * 2**20,) * 2)
    for read, name, cause in (
        (read_picture, "wide.png", "100 megapixels"),
        (read_picture, "long.jpg", "over the limit"),
        (fet.read_landmarks, "long.csv", "over the limit"),
        (fet.read_landmarks, "laughs.xml", "(?i)entit"),
        (read_workspace, "bomb.fet", "unpacked"),
    ):
        with pytest.raises(fet.FetError, match=cause):
            read(folder / name)


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")
def test_inputs_past_each_limit_are_refused_within_a_memory_cap(tmp_path):
    (tmp_path / "wide.png").write_bytes(huge_png(12_000))
    for name in ("long.jpg", "long.csv"):
        with (tmp_path / name).open("wb") as file:
            file.truncate(5 * 10**9)
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    (tmp_path / "laughs.xml").write_text(f'<!DOCTYPE d [<!ENTITY e0 "ha">{entities}]><d>&e10;</d>')
    with zipfile.ZipFile(tmp_path / "bomb.fet", "w") as archive:
        archive.writestr("workspace.json", "{}")
        archive.writestr("0.npy", b"")
        archive.getinfo("0.npy").file_size = 10**11
    assert in_another_process(read_under_a_memory_cap, tmp_path) == 0
