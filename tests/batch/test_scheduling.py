import socket
import subprocess
import sys
import time

import psutil
import pytest

from napari_fet.batch import scheduling
from napari_fet.batch.running import run_batch
from napari_fet.landmarks.corrections import choose_folder
from tests.faces import correct
from tests.studies import JPEGS, SECOND_SOURCE, contents, stamps, study

TEXT = JPEGS + SECOND_SOURCE
# Without a __main__ guard, as people write scripts. It is killed just before or after a rename.
KILLED = """
import os, pathlib, signal, sys, psutil
from napari_fet.batch import running, scheduling

def replace(partial, path, original=pathlib.Path.replace, written=[]):
    written.append(path)
    if len(written) < 3 or sys.argv[2] == "after":
        original(partial, path)
    if len(written) == 3:
        print(*(child.pid for child in psutil.Process().children()), flush=True)
        os.kill(os.getpid(), signal.SIGKILL)

pathlib.Path.replace = replace
scheduling.PROCESSES_FROM = 0
running.run_batch(sys.argv[1], workers=int(sys.argv[3]))
"""


@pytest.fixture
def expected(tmp_path):
    recipe = study(tmp_path / "plain", TEXT)
    assert not run_batch(recipe, workers=1).failed
    return contents(recipe)


@pytest.mark.parametrize("processes_from", [0, 1000], ids=["processes", "threads"])
def test_any_workers_write_the_same_bytes(tmp_path, monkeypatch, expected, processes_from):
    monkeypatch.setattr(scheduling, "PROCESSES_FROM", processes_from)
    run_batch(recipe := study(tmp_path, TEXT), workers=3 if processes_from else 2)
    assert contents(recipe) == expected


def test_frontalized_stimuli_are_the_same_from_threads_and_processes(tmp_path, monkeypatch):
    text = JPEGS + "[frontalize]\n[stimuli]\nalign = true\nmatch_luminance = true"
    threads, processes = (study(tmp_path / name, text) for name in "ab")
    assert not run_batch(threads, workers=2).failed
    monkeypatch.setattr(scheduling, "PROCESSES_FROM", 0)
    run_batch(processes, workers=2)
    assert contents(processes) == contents(threads)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize(("moment", "workers", "kept"), [("before", 1, 2), ("after", 2, 3)])
def test_a_run_after_a_kill_finishes_the_rest(tmp_path, expected, moment, workers, kept):
    recipe, script = study(tmp_path, TEXT + '[transfer]\nside = "left"'), tmp_path / "killed.py"
    run_batch(recipe)  # so that the kill comes while a file is being replaced
    recipe.write_text(TEXT)
    script.write_text(KILLED)
    old = stamps(recipe)
    words = [sys.executable, script, recipe, moment, str(workers)]
    killed = subprocess.run(words, capture_output=True, timeout=120)
    children = list(map(int, killed.stdout.split()))
    assert (killed.returncode, len(children) >= 2) == (-9, workers == 2)
    deadline = time.monotonic() + 10
    while not all(map(has_ended, children)):
        assert time.monotonic() < deadline, "a worker outlived the batch"
        time.sleep(0.05)
    assert len(stamps(recipe)) == len(old) + (moment == "before")  # the half-written file
    assert run_batch(recipe).kept == kept
    assert contents(recipe) == expected


def test_a_cluster_of_two_processes_writes_the_same_bytes(tmp_path, run, expected):
    distributed = pytest.importorskip("distributed")
    recipe = study(tmp_path, TEXT)
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    quiet = {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local, **quiet) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        assert run("batch", recipe, "--scheduler", cluster.scheduler_address).exit_code == 0
        assert contents(recipe) == expected
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert [count > 0 for count in executed.values()] == [True, True]

        # Corrections in this user's own folder reach workers that have no such folder.
        choose_folder(tmp_path / "faces", tmp_path / "corrections")
        correct(tmp_path / "faces" / "target_1.jpg")
        (tmp_path / "faces" / "broken.jpg").write_bytes(b"no picture")
        result = run("batch", recipe, "--scheduler", cluster.scheduler_address)
    assert result.exit_code == 1
    assert result.stdout.startswith("4 made, 4 up to date, 4 failed")
    assert contents(recipe)["smile_target_1_1.0.jpg"] != expected["smile_target_1_1.0.jpg"]


def test_an_absent_scheduler_is_refused(tmp_path, run, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(scheduling, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        result = run("batch", study(tmp_path), "--scheduler", address)
    assert (result.exit_code, "no Dask scheduler answers" in result.stderr) == (1, True)
