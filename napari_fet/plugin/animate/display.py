"""An animation on the board: its panels, and the marks that follow the slider."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from napari import Viewer
from napari.layers import Layer
from qtpy.QtCore import QObject

from napari_fet.dynamic.reenactment import Reenactment
from napari_fet.dynamic.sequence import Frames
from napari_fet.errors import SettingError
from napari_fet.face import Face
from napari_fet.geometry.panels import Panel, View
from napari_fet.plugin.board.result import ResultLayer
from napari_fet.plugin.board.scene import InPlace, Overlay, Scene
from napari_fet.plugin.work import Activity, Lull
from napari_fet.views import animation as views

PAIRED, EDITING, ALONE = "Source and result", "Edit the landmarks", "Result, over the target"
COMPARED, BANDS, FACTORS = "Methods compared", "Wavelet bands", "Pixel modes"
LAYOUTS = (PAIRED, EDITING, ALONE, COMPARED, BANDS, FACTORS)
_BLOCK = 150  # frames of landmarks either side of the slider; napari is slow with many more


@dataclass(frozen=True)
class DisplayOptions:
    layout: str
    level: int
    landmarks: bool
    mesh: bool
    frame: int


@dataclass(frozen=True, eq=False)
class AnimationPanels:
    """The last panel is the result. `inputs` gives the panel of each input that has one."""

    frames: Frames
    options: DisplayOptions
    panels: list[Panel | None]
    inputs: dict[int, int]

    def marks(self, index: int) -> list[View]:
        """What lies over the result in one frame."""
        marks = [views.mesh_view(self.frames, index)] if self.options.mesh else []
        if self.options.landmarks:
            marks.append(
                View(
                    views.LANDMARKS, self.frames.landmarks_of(range(index, index + 1))[0], "points"
                )
            )
        return marks


def panels_of(
    frames: Frames, options: DisplayOptions, inputs: Sequence[tuple[str, Face]]
) -> AnimationPanels:
    """Do the slow part of showing, off the main thread. The last of `inputs` is the target."""
    frames.transfer(min(options.frame, len(frames) - 1))
    panels: list[Panel | None] = []
    animation, places = views.animation_of(frames), {}
    if options.layout == EDITING:
        *keyframes, target = (views.face_panel(*each) for each in inputs)
        panels += [views.clip_panel(frames)] if isinstance(frames, Reenactment) else keyframes
        panels += [views.source_panel(frames)] if animation else []
        places = {number: number for number in range(len(keyframes))} | {
            len(keyframes): len(panels)
        }
        panels += [target, views.result_panel(frames)]
    elif options.layout == PAIRED:
        panels += [views.source_panel(frames), views.result_panel(frames)]
    elif options.layout == COMPARED:
        panels += views.compared_panels(frames)
    elif options.layout == BANDS:
        panels += [*views.band_panels(frames, options.level), views.result_panel(frames)]
    elif options.layout == FACTORS:
        if animation is None:
            raise SettingError("Pixel modes come from keyframes. Drive with keyframes to see them.")
        panels += [*views.factor_panels(animation.model, len(frames)), views.result_panel(frames)]
    return AnimationPanels(frames, options, panels, places)


class Display(QObject):
    """Hands `present` a new scene whenever the result or the slider needs one."""

    def __init__(self, viewer: Viewer, present: Callable[[Scene | InPlace], None]) -> None:
        super().__init__()
        self.viewer, self._present = viewer, present
        self.shown: AnimationPanels | None = None
        self.whole = ResultLayer(viewer)
        self._target: Layer | None = None
        self._overlays: Mapping[int, Sequence[Overlay]] = {}
        self._in_whole: AnimationPanels | None = None
        self._block, self._landmarks = range(0), list[View]()
        self._activity = Activity(patient=False)
        self._timer = Lull(self, self._catch_up)

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self._activity.busy

    @property
    def frame(self) -> int:
        """The frame that the slider shows."""
        dims = self.viewer.dims
        last = len(self.shown.frames) - 1 if self.shown else 0
        return int(np.clip(round(dims.point[-3]), 0, last)) if dims.ndim > 2 else 0

    def go_to(self, frame: int) -> None:
        if self.viewer.dims.ndim > 2:
            self.viewer.dims.set_point(self.viewer.dims.ndim - 3, frame)

    def show(
        self, shown: AnimationPanels, target: Layer, overlays: Mapping[int, Sequence[Overlay]]
    ) -> None:
        self.shown, self._target, self._overlays, self._block = shown, target, overlays, range(0)
        now = range(self.frame, self.frame + 1)
        self._landmarks = (
            [views.landmarks_view(shown.frames, now)] if shown.options.landmarks else []
        )
        if not shown.panels:
            self._fill_whole()
        self._timer.start()
        self._present_scene()

    def slider_moved(self) -> None:
        dims, shown = self.viewer.dims, self.shown
        if shown is None or dims.ndim < 3:
            return
        if shown.options.mesh:
            self._present_scene()
        if shown.options.landmarks and self.frame not in self._block and not self._timer.isActive():
            self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._activity.stop()

    def _present_scene(self) -> None:
        if (shown := self.shown) is None:
            return
        marks = [views.mesh_view(shown.frames, self.frame)] if shown.options.mesh else []
        marks += self._landmarks
        sliders = ("mode", "frame") if shown.options.layout == FACTORS else ("frame",)
        if result := shown.panels and shown.panels[-1]:
            panels = [*shown.panels[:-1], result.plus(*marks)]
            self._present(Scene(panels, overlays=self._overlays, sliders=sliders))
        elif self.whole.layer is not None:
            self._present(InPlace(self.whole.layer, marks, sliders=sliders))

    def _fill_whole(self) -> None:
        if self.shown and self._target in self.viewer.layers:
            self._in_whole = self.shown
            self.whole.lay_over(self._target, views.result_view(self.shown.frames))

    def _catch_up(self) -> None:
        """What can wait for a pause in a drag: the hidden result, and other frames' landmarks."""
        if (shown := self.shown) is None:
            return
        if self._in_whole is not shown:
            self._fill_whole()
        if not shown.options.landmarks or self.frame in self._block:
            return
        block = self._block = range(len(shown.frames))[
            max(self.frame - _BLOCK, 0) : self.frame + _BLOCK
        ]

        def show(view: View) -> None:
            if shown is self.shown:
                self._landmarks = [view]
                self._present_scene()

        self._activity.redraw(lambda: views.landmarks_view(shown.frames, block), show)
