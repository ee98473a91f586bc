"""What the Animate widget gives besides layers: plots that follow the slider, and files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QLabel, QVBoxLayout, QWidget

from napari_fet.dynamic.sequence import Frames
from napari_fet.errors import InputError
from napari_fet.plugin.animate.display import Display
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.forms import button, choice, row
from napari_fet.plugin.plots import Plot
from napari_fet.plugin.work import Activity, Lull
from napari_fet.views.animation import animation_of
from napari_fet.views.animation_plots import Curve, curves_of, draw_curves, draw_factors

_RING = 17
_FORMATS = {"MP4": ".mp4", "GIF": ".gif", "TIFF stack": ".tif", "Numbered PNGs": ""}


class Plots(Plot):
    """The shape trajectory and the manifold. `factors` is a second plot, to be placed elsewhere."""

    def __init__(self, display: Display) -> None:
        super().__init__(170)
        self._display, self.factors = display, Plot(150)
        self.curves: list[Curve] = []
        self._frames: Frames | None = None
        # Rings are widgets over the picture, as redrawing a figure would slow playback.
        self.rings = [QLabel(self) for _ in range(2)]
        for ring in self.rings:
            ring.setFixedSize(_RING, _RING)
            ring.setStyleSheet("background: none; border: 2px solid #2fe0b0; border-radius: 8px")
            ring.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            ring.hide()
        self.setToolTip("Numbers mark the keyframes. Click to move the slider.")
        self._timer = Lull(self, self._draw)
        self.clicked.connect(self._seek)
        self.hide()
        self.factors.hide()

    @property
    def busy(self) -> bool:
        return super().busy or self.factors.busy or self._timer.isActive()

    def follow(self, frames: Frames) -> None:
        """Draw these frames' plots, once a drag has paused."""
        self._frames = frames
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()

    def _draw(self) -> None:
        frames = self._frames
        assert frames is not None

        def fill(figure: Any) -> None:
            self.curves = curves_of(frames)
            draw_curves(figure, self.curves)

        self.draw(fill)
        self.show()
        animation = animation_of(frames)
        if animation:
            self.factors.draw(lambda figure: draw_factors(figure, animation.model))
        self.factors.setVisible(animation is not None)

    def setPixmap(self, pixmap: Any) -> None:
        super().setPixmap(pixmap)
        self.slider_moved()

    def slider_moved(self) -> None:
        shown = list(zip(self.curves, self.figure.axes if self.figure else (), strict=False))
        for number, ring in enumerate(self.rings):
            ring.setVisible(number < len(shown))
        for ring, (curve, axes) in zip(self.rings, shown, strict=False):
            x, y = (
                axes.transData.transform(curve.at(self._display.frame)) / self.devicePixelRatioF()
            )
            ring.move(round(x - _RING / 2), round(self.height() - y - _RING / 2))

    def _seek(self, axes: Any, x: float, y: float) -> None:
        curve = self.curves[min(axes.figure.axes.index(axes), len(self.curves) - 1)]
        apart = axes.transData.transform(curve.points) - axes.transData.transform((x, y))
        self._display.go_to(int(curve.frames[np.hypot(*apart.T).argmin()]))


class Export(QWidget):
    """It has a progress bar of its own, so that working on does not cancel a file."""

    def __init__(self, widget: FetWidget, frames: Callable[[], Frames | None]) -> None:
        super().__init__()
        self._widget, self._frames = widget, frames
        self.format, self.activity = choice(_FORMATS), Activity()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(row(self.format, button("Export…", self._ask)))
        layout.addWidget(self.activity)

    def _ask(self) -> None:
        with self._widget.refusals():
            if (frames := self._frames()) is None:
                raise InputError("There is nothing to export yet. Press Animate first.")
            if self.activity.busy:
                raise InputError("An export is running. Wait for it, or cancel it.")
            kind = self.format.currentText()
            name, pattern = f"animation{_FORMATS[kind]}", f"{kind} (*{_FORMATS[kind]})"
            if path := self._widget.ask_save_path("Export the animation", name, pattern):
                self._write(frames, path)

    def _write(self, frames: Frames, path: Path) -> None:
        # The dialog has asked before replacing a file, but it never asks about a folder.
        self.activity.run(
            f"Writing {path.name}…",
            lambda report: frames.save(path, not path.is_dir(), report),
            lambda _: self.activity.say(f"Saved {path}."),
        )
