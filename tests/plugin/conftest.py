import os
import sys

import pytest

from tests.viewers import real_viewer


@pytest.fixture
def viewer(qtbot):
    """A real viewer, shown."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        pytest.skip("needs a display; `make test` starts Xvfb")
    with real_viewer() as viewer:
        yield viewer
