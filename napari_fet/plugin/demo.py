"""napari, open on the finished sample transfer."""

import napari

from napari_fet.plugin.widgets.transfer import TransferWidget


def open_demo(viewer: napari.Viewer) -> TransferWidget:
    viewer.open_sample("napari-fet", "smile")
    _, widget = viewer.window.add_plugin_dock_widget("napari-fet", "Transfer expression")
    widget.run()
    return widget


def run_demo() -> None:
    open_demo(napari.Viewer(title="napari-fet"))
    napari.run()
