"""A matplotlib plot in napari's colours, drawn off the main thread."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QImage, QMouseEvent, QPalette, QPixmap
from qtpy.QtWidgets import QLabel, QSizePolicy

from napari_fet.plugin.work import Activity

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DPI = 96
_drawing = threading.Lock()  # matplotlib's fonts and settings are shared


class Plot(QLabel):
    """`clicked` sends (axes, x, y) in that axes' data coordinates. A hidden plot is not drawn."""

    clicked = Signal(object, float, float)

    def __init__(self, height: int = 230) -> None:
        super().__init__()
        self.setFixedHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.figure: Figure | None = None
        self._fill: Callable[[Figure], Any] | None = None
        self._activity = Activity(patient=False)
        self._activity.setParent(self)
        self._activity.hide()

    @property
    def busy(self) -> bool:
        return self._activity.busy

    def draw(self, fill: Callable[["Figure"], Any]) -> None:
        """Let `fill` draw on a new figure. It runs off the main thread."""
        self._fill = fill
        if self.isVisible():
            inches = self.width() / _DPI, self.height() / _DPI
            ink = self.palette().color(QPalette.ColorRole.WindowText).name()
            dpi = _DPI * self.devicePixelRatioF()
            self._activity.redraw(lambda: _rendered(fill, inches, dpi, ink), self._show)

    def showEvent(self, _event: Any) -> None:
        if self._fill:
            self.draw(self._fill)

    resizeEvent = showEvent

    def mousePressEvent(self, event: QMouseEvent) -> None:
        ratio = self.devicePixelRatioF()
        spot = ratio * event.pos().x(), ratio * (self.height() - event.pos().y())
        for axes in self.figure.axes if self.figure else ():
            if axes.bbox.contains(*spot):
                self.clicked.emit(axes, *axes.transData.inverted().transform(spot))

    def _show(self, drawn: tuple["Figure", Any]) -> None:
        self.figure, rgba = drawn
        image = QImage(rgba.tobytes(), rgba.shape[1], rgba.shape[0], QImage.Format.Format_RGBA8888)
        pixmap = QPixmap.fromImage(image.copy())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        self.setPixmap(pixmap)


def _rendered(
    fill: Callable[["Figure"], Any], inches: tuple[float, float], dpi: float, ink: str
) -> tuple["Figure", Any]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    with _drawing:
        figure = Figure(inches, dpi, layout="constrained", facecolor="none")
        canvas = FigureCanvasAgg(figure)
        fill(figure)
        figure.set_size_inches(inches)
        # Styled here, since matplotlib's own settings would reach figures being saved meanwhile.
        for axes in figure.axes:
            axes.set_facecolor("none")
            axes.tick_params(which="both", colors=ink, labelsize=8)
            axes.spines[:].set_color(ink)
            if legend := axes.get_legend():
                legend.set_frame_on(False)
        for text in figure.findobj(Text):
            text.set_fontsize(min(text.get_fontsize(), 8))
            if text.get_color() == "black":
                text.set_color(ink)
        canvas.draw()
        return figure, np.array(canvas.buffer_rgba())
