import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from napari_fet.cli.main import main

os.environ["NAPARI_CONFIG"] = ""  # napari then keeps no settings file

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Windows share one screen and its keyboard focus, so one process runs all their tests."""
    for item in items:
        if "qtbot" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("screen"))


@pytest.fixture
def run():
    """Run the command line in this process. A traceback fails the test."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def _own_folders(tmp_path_factory, monkeypatch):
    """Keep tests away from the user's own configuration and cache."""
    for variable in ("NAPARI_FET_CONFIG", "NAPARI_FET_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path_factory.mktemp("user")))
