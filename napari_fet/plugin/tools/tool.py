"""A magicgui form with one button and a status line."""

from typing import Any

from magicgui import widgets
from napari import Viewer

from napari_fet.plugin.docking import unwrapped
from napari_fet.plugin.work import Activity


class Tool(widgets.Container):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        self.viewer, self.activity = unwrapped(napari_viewer), Activity()

    @property
    def busy(self) -> bool:
        return self.activity.busy

    def lay_out(self, *controls: Any, action: str) -> None:
        button = widgets.PushButton(text=action)
        button.clicked.connect(self.run_or_refuse)
        self.extend([*controls, button])
        self.native.layout().addWidget(self.activity)

    def run(self) -> None:
        raise NotImplementedError

    def run_or_refuse(self) -> None:
        with self.activity.refusals():
            self.run()
