import sys
import tomllib
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from napari_fet.cli import demo
from scripts import install

NEEDED = tomllib.loads((install.ROOT / "pyproject.toml").read_text())["project"]["dependencies"]


@pytest.mark.parametrize(
    ("system", "machine", "wanted"),
    [
        ("darwin", "x86_64", "dlib"),
        ("darwin", "arm64", "dlib-bin"),
        ("linux", "x86_64", "dlib-bin"),
    ],
)
def test_each_platform_gets_one_dlib(system, machine, wanted):
    platform = {"sys_platform": system, "platform_machine": machine}
    dlibs = [Requirement(each) for each in NEEDED if each.startswith("dlib")]
    assert [each.name for each in dlibs if each.marker.evaluate(platform)] == [wanted]


def test_only_an_intel_mac_is_held_to_the_last_numba_with_wheels_for_it():
    def allows_a_later_one(machine):
        platform = {"sys_platform": "darwin", "platform_machine": machine}
        numbas = [Requirement(each) for each in NEEDED if each.startswith("numba")]
        return all(
            "0.63" in r.specifier for r in numbas if not r.marker or r.marker.evaluate(platform)
        )

    assert (allows_a_later_one("x86_64"), allows_a_later_one("arm64")) == (False, True)


def test_the_installer_leaves_an_opencv_and_a_dlib_that_are_there(monkeypatch):
    kept = set(NEEDED) - set(install.still_needed(NEEDED))
    assert {Requirement(each).name for each in kept} == {
        "opencv-python-headless",
        "dlib",
        "dlib-bin",
    }
    monkeypatch.setattr(install, "import_module", lambda _: SimpleNamespace(__version__="4.9.0"))
    with pytest.raises(SystemExit, match=r"is 4\.9\.0 here.*Upgrade"):
        list(install.still_needed(NEEDED))
    monkeypatch.setattr(install, "find_spec", lambda _: None)
    assert list(install.still_needed(NEEDED)) == NEEDED


def test_with_only_pyqt5_the_demo_goes_into_a_folder_and_says_why(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(demo, "find_spec", lambda name: name == "PyQt5")
    monkeypatch.setitem(sys.modules, "napari_fet.plugin.demo", None)
    assert "needs PyQt6 or PySide6" in run("demo").stderr
    assert (tmp_path / "demo-output" / "result.png").is_file()
