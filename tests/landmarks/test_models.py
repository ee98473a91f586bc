"""Which detector serves, and where its model comes from. Downloads are from loopback."""

import bz2
import contextvars
import hashlib
import os
import shutil
import socket
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.io.downloads import cache_folder, reporting
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks import detectors, samples
from napari_fet.landmarks.detection import dense_mesh, with_irises
from napari_fet.landmarks.detectors import dlib_model, mesh_model, settled
from napari_fet.landmarks.settings import DetectionSettings
from tests import london
from tests.detectors import needs_mesh
from tests.faces import sample

MESH = os.environ.get(mesh_model.VARIABLE)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        with (Path(self.directory) / "requests").open("a") as log:
            print(self.path, file=log)
        super().do_GET()


def requests(served):
    return (served / "requests").read_text().split() if (served / "requests").exists() else []


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that a server on loopback offers in place of the real hosts."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/"
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for variable in (detectors.VARIABLE, dlib_model.VARIABLE, mesh_model.VARIABLE):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(mesh_model, "URL", address + "mesh.task")
    monkeypatch.setattr(dlib_model, "URL", address + "model.bz2")
    monkeypatch.setattr(dlib_model, "DEBIAN_PATH", tmp_path / "absent")
    monkeypatch.setattr(dlib_model, "SHA256", hashlib.sha256(b"a model").hexdigest())
    monkeypatch.setattr(samples, "PHOTOGRAPHS_URL", address)
    yield tmp_path
    server.shutdown()
    server.server_close()


def test_dlibs_model_is_downloaded_once_and_checked(served):
    (served / "model.bz2").write_bytes(bz2.compress(b"a model"))
    path = dlib_model.predictor_path()
    (served / "model.bz2").unlink()
    assert dlib_model.predictor_path().read_bytes() == b"a model"
    assert list(path.parent.iterdir()) == [path]


def test_a_download_reports_its_progress_and_can_be_stopped(served):
    (served / "model.bz2").write_bytes(bytes(10**6))

    def stop_halfway(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    context = contextvars.copy_context()
    context.run(reporting.set, stop_halfway)
    with pytest.raises(KeyboardInterrupt):
        context.run(dlib_model.predictor_path)
    assert not list(cache_folder().iterdir())


@pytest.mark.parametrize("content", [None, b"not packed", bz2.compress(b"another model")])
def test_a_failed_download_says_what_to_do_and_keeps_nothing(served, content):
    if content:
        (served / "model.bz2").write_bytes(content)
    with pytest.raises(fet.FetError, match="libdlib-data"):
        fet.detect_faces(sample("neutral", 160).image, detector="dlib")
    assert not list(cache_folder().iterdir())


@pytest.mark.parametrize(("path", "cause"), [("absent.dat", "no such"), (__file__, "not a dlib")])
def test_a_wrong_predictor_is_refused(path, cause):
    with pytest.raises(fet.FetError, match=cause):
        fet.detect_faces(sample("neutral", 160).image, predictor=path)


@london.needs_shared
def test_the_real_photographs_match_their_checksums(served):
    for view in ("neutral_front", "smiling_front"):
        (served / view).symlink_to(london.DATA / "london" / view)
    paths = samples.download_photographs(lambda done, total: None)
    assert [read_picture(path).image.shape for path in paths.values()] == [(1350, 1350, 3)] * 5


@pytest.fixture
def predictor():
    return dlib_model.predictor_path()


@pytest.fixture
def offline(predictor, served, monkeypatch):
    """dlib's predictor is installed, and the mesh's model cannot be had."""
    monkeypatch.setattr(dlib_model, "DEBIAN_PATH", predictor)
    return served


def detected(**settings):
    (face,) = fet.detect_faces(sample("neutral", 160).image, **settings)
    return face


def test_a_predictor_loads_from_a_path_outside_ascii(predictor, tmp_path, monkeypatch):
    import dlib

    wanted, path = detected(predictor=predictor), tmp_path / "Zoë 李.dat"
    shutil.copy(predictor, path)
    # As on Windows, where dlib cannot open such a path itself.
    monkeypatch.setattr(dlib.shape_predictor, "__init__", lambda *_: pytest.fail("by its path"))
    assert np.array_equal(detected(predictor=path).landmarks, wanted.landmarks)
    path.write_bytes(b"something else")
    with pytest.raises(fet.FetError, match="not a dlib"):
        detected(predictor=path)


@needs_mesh
def test_the_mesh_is_downloaded_once_and_dlibs_predictor_never(served):
    shutil.copy(MESH, served / "mesh.task")
    assert settled(DetectionSettings()).detector == "mesh"
    assert detected().irises is not None
    assert detected().notes == ()
    assert fet.detect_faces(np.zeros((99, 99), np.uint8)) == []
    assert requests(served) == ["/mesh.task"]
    (cache_folder() / mesh_model.NAME).write_bytes(b"damaged")
    assert detected().irises is not None


def test_without_the_mesh_dlib_serves_says_so_and_asks_only_once_a_day(offline, caplog):
    for _ in range(2):
        face = detected()
        assert face.irises is None
        assert "brows" in face.notes[0]
    assert caplog.messages == list(face.notes)
    assert settled(DetectionSettings()).detector == "dlib"
    assert with_irises(face) is face
    assert dense_mesh(face) is None
    another = (
        "from napari_fet.landmarks.detectors import mesh_model as m; "
        f"m.URL = {mesh_model.URL!r}; assert m.load_mesh(insist=False) is None"
    )
    subprocess.run([sys.executable, "-c", another], check=True)
    assert len(requests(offline)) == 1
    os.utime(next(cache_folder().iterdir()), (0, 0))
    detected()
    assert len(requests(offline)) == 2


@needs_mesh
def test_a_cache_that_cannot_be_written_costs_a_download_and_a_message(served, monkeypatch, caplog):
    shutil.copy(MESH, served / "mesh.task")
    monkeypatch.setenv("NAPARI_FET_CACHE", str(served / "mesh.task" / "cache"))
    assert [detected().irises is None for _ in range(2)] == [False, False]
    assert (requests(served), "downloads are not kept" in caplog.text) == (["/mesh.task"], True)


def test_a_host_that_never_answers_leaves_dlib(offline, monkeypatch):
    monkeypatch.setattr(mesh_model, "_TIMEOUT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(mesh_model, "URL", f"http://127.0.0.1:{silent.getsockname()[1]}/")
        assert detected().notes


@needs_mesh
def test_asking_for_the_mesh_tries_again_and_refuses_a_changed_model(offline):
    detected()
    with zipfile.ZipFile(MESH) as real, zipfile.ZipFile(offline / "mesh.task", "w") as changed:
        for name in real.namelist():
            changed.writestr(name, real.read(name)[:-1])
    with pytest.raises(fet.FetError, match=r"another file.*NAPARI_FET_MESH"):
        detected(detector="mesh")
    assert not (cache_folder() / mesh_model.NAME).exists()
    shutil.copy(MESH, offline / "mesh.task")
    assert detected(detector="mesh").irises is not None
    assert detected().irises is not None


@pytest.mark.parametrize(
    ("variables", "settings"),
    [
        ({}, {"detector": "dlib"}),
        ({detectors.VARIABLE: "dlib"}, {}),
        ({detectors.VARIABLE: "mesh"}, {"detector": "dlib"}),
        ({detectors.VARIABLE: "mesh", dlib_model.VARIABLE: "own"}, {}),
        ({}, {"detector": "mesh", "predictor": "own"}),
    ],
)
def test_choosing_dlib_downloads_nothing(offline, predictor, monkeypatch, variables, settings):
    for name, value in variables.items():
        monkeypatch.setenv(name, value.replace("own", str(predictor)))
    settings = {name: value.replace("own", str(predictor)) for name, value in settings.items()}
    face = detected(**settings)
    assert (face.irises, face.notes) == (None, ())
    assert with_irises(face, **settings) is face
    assert settled(DetectionSettings(**settings)).detector == "dlib"
    assert not requests(offline)


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        (mesh_model.VARIABLE, "absent.task", "no such"),
        (mesh_model.VARIABLE, __file__, "not MediaPipe's"),
        (detectors.VARIABLE, "hog", "NAPARI_FET_DETECTOR must be one of"),
    ],
)
def test_a_wrong_variable_is_refused(offline, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    with pytest.raises(fet.FetError, match=cause):
        detected()
