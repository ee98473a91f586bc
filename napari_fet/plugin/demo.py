"""napari, open on the finished sample transfer."""

import napari
from qtpy.QtGui import QGuiApplication

from napari_fet.plugin.transfer.widget import TransferWidget


def open_demo(viewer: napari.Viewer) -> TransferWidget:
    viewer.open_sample("napari-fet", "smile")
    _, widget = viewer.window.add_plugin_dock_widget("napari-fet", "Transfer expression")
    widget.run()
    return widget


def run_demo() -> None:
    viewer = napari.Viewer(title="napari-fet")
    screen = QGuiApplication.primaryScreen().availableGeometry()
    viewer.window.resize(screen.width() * 9 // 10, screen.height() * 9 // 10)
    open_demo(viewer)
    napari.run()
