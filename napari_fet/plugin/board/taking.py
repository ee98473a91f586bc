"""Take what the board shows away with you: as layers that stay, as a slide, or as a clip."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Layer, Points, Shapes
from qtpy.QtWidgets import QHBoxLayout, QWidget

from napari_fet.errors import InputError
from napari_fet.geometry.panels import Panel, View
from napari_fet.geometry.window import Window
from napari_fet.io.figures import SUFFIXES, write_figure
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.board.scene import InPlace, Scene
from napari_fet.plugin.forms import button, menu_button
from napari_fet.plugin.layers import Placement, is_ours, new_layer, place
from napari_fet.views import slides
from napari_fet.views.layout import lay_out
from napari_fet.views.zoom import cut_to

Stages = Callable[[], Mapping[str, Sequence[Panel | None]]]
"""Gives each stage's panels by its name. It runs off the main thread."""

KEPT = "napari-fet kept"
"""The key of a layer's metadata that marks it as a copy of a view, and so as no likely input."""

_ROW = (640, 4400)  # the room for one stage's kept layers, in the world's units
_SLIDES, _CLIPS = "Slides (*.png *.jpg *.pdf *.svg)", "Clips (*.mp4 *.gif *.tif)"


class Taking(QWidget):
    """The buttons Keep and Export of a widget.

    `stages` is for a widget that has some. `inputs` gives the files that must not be replaced.
    For an animated view, `times` gives each frame's start and the last one's end, and `marks`
    what lies over the last panel in a frame.
    """

    def __init__(
        self,
        widget: FetWidget,
        inputs: Callable[[], Sequence[Any]],
        stages: Callable[[], Stages] | None = None,
        times: Callable[[], Any] = lambda: None,
        marks: Callable[[], Callable[[int], Sequence[View]]] | None = None,
    ) -> None:
        super().__init__()
        self._widget, self._board, self._inputs = widget, widget.board, inputs
        self._stages, self._times, self._marks = stages, times, marks
        tip = "As ordinary layers, which stay when the view changes"
        keeping = {"This view": self.keep_view, "Every stage": self.keep_stages}
        keep = (
            menu_button("Keep layers", keeping, tip)
            if stages
            else button("Keep layers", self.keep_view, tip)
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(keep)
        layout.addWidget(
            button("Export view…", self.export, "What is on screen, as a slide or a clip")
        )

    def keep_view(self) -> None:
        with self._widget.refusals():
            panels = self._on_screen()
            self._widget.activity.in_turn(self._keeping({"kept": panels}))

    def keep_stages(self) -> None:
        with self._widget.refusals():
            self._on_screen()
            activity, stages = self._widget.activity, self._stages() if self._stages else dict
            activity.run(
                "Keeping…", lambda _: stages(), lambda all_: activity.in_turn(self._keeping(all_))
            )

    def export(self) -> None:
        with self._widget.refusals():
            panels, times = self._on_screen(with_landmarks=True), self._times()
            name, filters = (
                ("view.png", _SLIDES) if times is None else ("view.mp4", f"{_CLIPS};;{_SLIDES}")
            )
            if path := self._widget.ask_save_path("Export the view", name, filters):
                self._write(path, panels, times)

    def _on_screen(self, with_landmarks: bool = False) -> list[Panel | None]:
        self._widget.come_forward()
        scene = self._widget.scene
        if scene is None:
            raise InputError("There is nothing on show yet. Run this widget first.")
        if isinstance(scene, InPlace):
            view = View(
                scene.layer.name, scene.layer.data, limits=tuple(scene.layer.contrast_limits)
            )
            frame = Window(0, 0, *view.data.shape[view.leading_axes :][:2])
            return [Panel(view.name, frame, (view, *scene.marks))]
        panels = list(self._board.panels)
        for number, overlays in scene.overlays.items() if with_landmarks else ():
            layers = (layer for overlay in overlays for layer in overlay.layers if layer.visible)
            marks = [View(e.name, e.data.copy(), "points") for e in layers if isinstance(e, Points)]
            if (whole := scene.panels[number]) and (shown := panels[number]):
                panels[number] = cut_to(whole.plus(*marks), shown.frame)
        return panels

    def _write(self, path: Path, panels: list[Panel | None], times: Any) -> None:
        scene, inputs, activity = self._widget.scene, self._inputs(), self._widget.activity
        columns, note = (scene.columns, scene.note) if isinstance(scene, Scene) else (None, "")
        step = [max(round(position), 0) for position in self._widget.viewer.dims.point[:-2]]
        marks = self._marks() if self._marks else None

        def panels_at(frame: int) -> list[Panel | None]:
            *others, last = slides.at_step(panels, [*step[:-1], frame])
            if last and marks:
                last = replace(last, views=(*(v for v in last.views if v.is_image), *marks(frame)))
            return [*others, last]

        def write(report: Any) -> None:
            if times is None or path.suffix.lower() in SUFFIXES:
                still = panels_at(step[-1] if step else 0)
                write_figure(
                    path,
                    lambda page: slides.draw_slide(page, still, columns, note),
                    True,
                    inputs,
                    slides.DPI,
                )
                return
            from napari_fet.io.video_export import write_frames  # PyAV is slow to import

            clip = slides.slide_clip(panels_at, len(times) - 1, columns)
            write_frames(
                path, clip, times=times, overwrite=not path.is_dir(), inputs=inputs, progress=report
            )

        activity.run(f"Writing {path.name}…", write, lambda _: activity.say(f"Saved {path}"))

    def _keeping(self, stages: Mapping[str, Sequence[Panel | None]]) -> Iterator[None]:
        """A row a stage, under the user's other layers. A view that several show is kept once."""
        theirs = [layer for layer in self._widget.viewer.layers if not is_ours(layer)]
        top, kept = max((layer.extent.world[1, -2] for layer in theirs), default=0), set[str]()
        for stage, panels in stages.items():
            cells = list(filter(None, lay_out(panels, _ROW, len(panels))))
            for cell in cells:
                box = cell.box._replace(top=top + 16, left=cell.box.left - cells[0].box.left)
                for view in (view for view in cell.panel.views if view.name not in kept):
                    self._board.add_hidden(_ordinary(view, box.placement(cell.panel.frame), stage))
                    kept.add(view.name)
                    yield
            top += max(cell.box.height for cell in cells) + 16
        self._widget.activity.say(f"Kept {len(kept)} layers. Switch one on to see them all.")


def _ordinary(view: View, placement: Placement, stage: str) -> Layer:
    name = f"{view.name} ({stage})"
    if view.polygons is None:
        data = (
            view.data.copy()
            if isinstance(view.data, np.ndarray) and view.data.ndim < 5
            else view.data
        )
        layer = new_layer(replace(view, name=name, data=data), placement)
        layer.editable = True
    else:
        looks = {
            "edge_color": view.colour,
            "face_color": "transparent",
            "edge_width": 1 / placement[0, 0],
        }
        layer = Shapes(list(view.polygons), shape_type="polygon", name=name, **looks)
        place(layer, placement)
    layer.metadata[KEPT] = True
    return layer
