import gc
import os
import sys

import npe2
import pytest

from tests.viewers import real_viewer


@pytest.fixture(autouse=True, scope="session")
def _plugins_found():
    """A viewer's window does this, but some tests open none."""
    npe2.PluginManager.instance().discover()


@pytest.fixture
def viewer(qtbot):
    """A real viewer, shown."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        pytest.skip("needs a display; `make test` starts Xvfb")
    # napari collects garbage whenever a layer goes, and would walk every module each time.
    gc.collect()
    gc.freeze()
    with real_viewer() as viewer:
        yield viewer
