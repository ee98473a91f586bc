"""An animation on the canvas: its panels, and the marks that follow the slider."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from napari.layers import Layer
from qtpy.QtCore import QObject, Qt, QTimer
from qtpy.QtWidgets import QApplication

from napari_fet.dynamic.reenactment import Reenactment
from napari_fet.dynamic.sequence import Frames
from napari_fet.errors import SettingError
from napari_fet.face import Face
from napari_fet.geometry.panels import Panel, View
from napari_fet.plugin.board.board import Board, Guest
from napari_fet.plugin.pictures import placement_of
from napari_fet.plugin.work import Activity
from napari_fet.views import animation as views

PAIRED, EDITING, ALONE = "Source and result", "Edit the landmarks", "Result, over the target"
COMPARED, BANDS, FACTORS = "Methods compared", "Wavelet bands", "Pixel modes"
LAYOUTS = (PAIRED, EDITING, ALONE, COMPARED, BANDS, FACTORS)
_BLOCK = 150  # frames of landmarks either side of the slider; napari is slow with many more


@dataclass(frozen=True)
class Wish:
    """What the user wants to see."""

    layout: str
    level: int
    landmarks: bool
    mesh: bool
    frame: int


@dataclass(frozen=True, eq=False)
class Scene:
    """Panels that are ready to show. The last is the result, and `marks` lie over it."""

    frames: Frames
    wish: Wish
    panels: list[Panel | None]
    columns: int
    marks: list[View]


def scene_of(frames: Frames, wish: Wish, inputs: Sequence[tuple[str, Face]]) -> Scene:
    """Do the slow part of showing, off the main thread. The last of `inputs` is the target."""
    index = min(wish.frame, len(frames) - 1)
    frames.transfer(index)
    marks = [views.mesh_view(frames, index)] if wish.mesh else []
    marks += [views.landmarks_view(frames, range(index, index + 1))] if wish.landmarks else []
    panels: list[Panel | None] = []
    animation = views.animation_of(frames)
    if wish.layout == EDITING:
        *keyframes, target = (views.face_panel(*each) for each in inputs)
        lower = [views.clip_panel(frames)] if isinstance(frames, Reenactment) else []
        lower += [views.source_panel(frames)] if animation else []
        lower += [target, views.result_panel(frames)]
        columns = 2 if len(lower) == 4 else min(max(len(keyframes), 3), 6)
        gaps = -(len(keyframes) + len(lower)) % columns
        return Scene(frames, wish, [*keyframes, *[None] * gaps, *lower], columns, marks)
    if wish.layout == PAIRED:
        panels += [views.source_panel(frames), views.result_panel(frames)]
    elif wish.layout == COMPARED:
        panels += views.compared_panels(frames)
    elif wish.layout == BANDS:
        panels += [*views.band_panels(frames, wish.level), views.result_panel(frames)]
    elif wish.layout == FACTORS:
        if animation is None:
            raise SettingError("Pixel modes come from keyframes. Drive with keyframes to see them.")
        panels += [*views.factor_panels(animation.model, len(frames)), views.result_panel(frames)]
    return Scene(frames, wish, panels, 3 if len(panels) == 3 else 2, marks)


class Lull(QTimer):
    """Calls `then` once nothing has restarted it for a moment, and no mouse button is held."""

    def __init__(self, parent: QObject, then: Callable[[], None]) -> None:
        super().__init__(parent, singleShot=True, interval=200)
        self._then = then
        self.timeout.connect(self._expired)

    def _expired(self) -> None:
        if QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            self._then()
        else:
            self.start()


class Display(QObject):
    def __init__(self, board: Board) -> None:
        super().__init__()
        self.board, self.viewer = board, board.viewer
        self.scene: Scene | None = None
        self.layout_of: dict[str, str] = {views.RESULT: ALONE}
        self._with_result: Scene | None = None
        self._home, self._placement, self._block = np.eye(3), np.eye(3), range(0)
        self._activity = Activity(patient=False)
        self._timer = Lull(self, self._catch_up)

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self._activity.busy

    @property
    def frame(self) -> int:
        """The frame that the slider shows."""
        dims = self.viewer.dims
        last = len(self.scene.frames) - 1 if self.scene else 0
        return int(np.clip(round(dims.point[-3]), 0, last)) if dims.ndim > 2 else 0

    def go_to(self, frame: int) -> None:
        if self.viewer.dims.ndim > 2:
            self.viewer.dims.set_point(self.viewer.dims.ndim - 3, frame)

    def show(self, scene: Scene, target: Layer, guests: dict[int, Sequence[Guest]]) -> None:
        layers, before = self.board.views, self.scene
        is_rearranged = before is None or before.wish.layout != scene.wish.layout
        self.scene, self._block = scene, range(0)
        self.layout_of |= dict.fromkeys(_views(scene), scene.wish.layout)
        self._placement = self._home = placement_of(target)
        if last := scene.panels and scene.panels[-1]:
            _switch(layers.get(views.RESULT), False)
            self.board.show([*scene.panels[:-1], last.plus(*scene.marks)], scene.columns, guests)
            self._placement = self.board.placements[-1]
        else:
            if self.board.panels:
                self.board.leave()
            self._show_result(scene)
            for view in scene.marks:
                _switch(layers.show(view, self._home), True)
            if is_rearranged:
                self._fit_camera()
        self._timer.start()
        for name, view in _views(before).items() if before else ():
            if name not in _views(scene) and (layer := layers.get(name)):
                _switch(layer, False)
                layers.show(_emptied(view), np.eye(3))
        self.slider_moved()

    def _show_result(self, scene: Scene) -> None:
        layer = self.board.views.show(views.result_view(scene.frames), self._home)
        layer.events.visible.connect(self._result_switched)
        _switch(layer, not scene.panels)
        self._with_result = scene

    def _result_switched(self, event: Any) -> None:
        if event.source.visible and self.board.panels:
            self.board.revealed.emit(views.RESULT)

    def ndim_changed(self) -> None:
        """napari zooms out to every layer, hidden ones too, when a new slider appears."""
        QTimer.singleShot(0, self._fit_camera)

    def slider_moved(self) -> None:
        dims, scene = self.viewer.dims, self.scene
        if scene is None or dims.ndim < 3:
            return
        for axis, label in [(-3, "frame"), (-4, "mode")][: 1 + (scene.wish.layout == FACTORS)]:
            if -axis <= dims.ndim and dims.axis_labels[axis] != label:
                dims.set_axis_label(dims.ndim + axis, label)
        if scene.wish.mesh and self.board.views.get(views.MESH):
            self.board.views.show(views.mesh_view(scene.frames, self.frame), self._placement)
        if scene.wish.landmarks and self.frame not in self._block and not self._timer.isActive():
            self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._activity.stop()

    def _catch_up(self) -> None:
        """What can wait for a pause in a drag: the hidden result, and other frames' landmarks."""
        scene, middle = self.scene, self.frame
        if self.board.busy:
            self._timer.start()
        if scene is None or self.board.busy:
            return
        if self._with_result is not scene:
            self._show_result(scene)
            self.slider_moved()
        if not scene.wish.landmarks or middle in self._block:
            return
        block = self._block = range(len(scene.frames))[max(middle - _BLOCK, 0) : middle + _BLOCK]

        def show(view: View) -> None:
            if scene is self.scene and self.board.views.get(view.name):
                self.board.views.show(view, self._placement)

        self._activity.redraw(lambda: views.landmarks_view(scene.frames, block), show)

    def _fit_camera(self) -> None:
        if self.board.panels:
            self.board.fit_camera()
        elif (result := self.board.views.get(views.RESULT)) and result.visible:
            self.board.leave(zoom_to=result)


def _switch(layer: Layer | None, visible: bool) -> None:
    if layer is not None and layer.visible != visible:  # napari rebuilds its scene either way
        layer.visible = visible


def _views(scene: Scene) -> dict[str, View]:
    in_panels = [view for panel in scene.panels if panel for view in panel.views]
    return {view.name: view for view in (*in_panels, *scene.marks)}


def _emptied(view: View) -> View:
    """A stack that is left behind would keep its length on the slider, and its frames in memory.

    Removing its layer instead would hold the window, as napari collects garbage each time.
    """
    if not view.is_image:
        return replace(view, data=view.data[:0])
    shape = view.data.shape
    channels = shape[-1:] if view.kind == "picture" and shape[-1] in (3, 4) else ()
    small = (1,) * (len(shape) - 2 - len(channels)) + (5, 5) + channels
    return replace(view, data=np.zeros(small, view.data.dtype))
