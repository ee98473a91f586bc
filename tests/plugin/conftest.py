import os
import sys

import napari
import pytest


@pytest.fixture
def viewer(qtbot):
    """A real viewer, shown."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        pytest.skip("needs a display; `make test` starts Xvfb")
    viewer = napari.Viewer(show=False)
    viewer.window.resize(1500, 950)
    viewer.show()
    yield viewer
    viewer.window.remove_dock_widget("all")
    viewer.close()
