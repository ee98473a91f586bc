"""napari, open on the finished sample transfer."""

import napari
from qtpy.QtGui import QGuiApplication

from napari_fet.plugin.docking import open_widget
from napari_fet.plugin.transfer.widget import TransferWidget


def open_demo(viewer: napari.Viewer) -> TransferWidget:
    viewer.open_sample("napari-fet", "smile")
    widget = open_widget(viewer, "Transfer expression")
    widget.run()
    return widget


def run_demo() -> None:
    viewer = napari.Viewer(title="napari-fet")
    screen = QGuiApplication.primaryScreen().availableGeometry()
    viewer.window.set_geometry(
        screen.x(), screen.y(), min(screen.width(), 1920), min(screen.height(), 1200)
    )
    open_demo(viewer)
    napari.run()
