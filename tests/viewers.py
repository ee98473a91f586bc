"""A real viewer of a known size."""

from contextlib import contextmanager


@contextmanager
def real_viewer():
    import napari
    from qtpy.QtWidgets import QApplication

    viewer = napari.Viewer()
    viewer.window.resize(1500, 950)
    QApplication.processEvents()
    try:
        yield viewer
    finally:
        with viewer.layers.batched_update():  # one collection of garbage, not one a layer
            viewer.window.remove_dock_widget("all")
        viewer.close()
