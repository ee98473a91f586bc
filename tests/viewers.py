"""A real viewer of a known size."""

import os
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from unittest import mock

from napari_fet.landmarks.places import VARIABLE


@contextmanager
def own_corrections():
    """Benchmarks and the docs' pictures must neither use nor change a developer's corrections."""
    with (
        TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, {VARIABLE: os.environ.get(VARIABLE, folder)}),
    ):
        yield


@contextmanager
def real_viewer():
    import napari
    from qtpy.QtWidgets import QApplication

    viewer = napari.Viewer()
    viewer.window.resize(1500, 950)
    QApplication.processEvents()
    with own_corrections():
        try:
            yield viewer
        finally:
            with viewer.layers.batched_update():  # one collection of garbage, not one a layer
                viewer.window.remove_dock_widget("all")
            viewer.close()
