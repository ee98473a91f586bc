"""What every dock widget shares: a scrolling column, background work, and a tidy end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from napari import Viewer
from napari.layers import Labels, Layer
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtWidgets import QFileDialog, QFrame, QScrollArea, QVBoxLayout, QWidget
from superqt import QCollapsible

from napari_fet.errors import FetError
from napari_fet.plugin.board.board import Board
from napari_fet.plugin.board.painting import Painting
from napari_fet.plugin.forms import LayerChoice
from napari_fet.plugin.work import Activity


class FetWidget(QWidget):
    """Base of the dock widgets. Subclasses take `napari_viewer`, which napari fills in."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        # napari hands over a proxy whose layers are proxies too, and never the same object twice.
        self.viewer: Viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.activity, self.board = Activity(), Board(self.viewer)
        self._choices: list[LayerChoice] = []
        self.painting: Painting | None = None
        self._followed: set[Any] = set()
        self._undo: list[Callable[[], Any]] = []
        content, scroll = QWidget(), QScrollArea(widgetResizable=True)
        self._column = QVBoxLayout(content)
        self._column.setContentsMargins(0, 0, 6, 0)
        self._column.addStretch()
        scroll.setWidget(content)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = QVBoxLayout(self)
        layout.addWidget(scroll, stretch=1)
        layout.addWidget(self.activity)
        self.setMinimumWidth(330)

        events = self.viewer.layers.events
        for emitter in (events.inserted, events.removed, events.renamed):
            self.listen(emitter, self._offer_layers)
        self.listen_to_mouse(self.viewer.mouse_move_callbacks, self._hovered)

    @property
    def busy(self) -> bool:
        """Whether work or layers are still on their way."""
        return self.activity.busy or self.board.busy

    def add(self, *controls: QWidget) -> None:
        for control in controls:
            self._column.insertWidget(self._column.count() - 1, control)

    def add_section(self, title: str, *controls: QWidget) -> QCollapsible:
        """Add controls that stay folded away until they are wanted."""
        section = QCollapsible(title)
        # The built-in arrows are black, which napari's dark theme hides.
        section.toggleButton().setIconSize(QSize(0, 0))
        section.toggled.connect(
            lambda is_open: section.setText(f"{'▾' if is_open else '▸'} {title}")
        )
        section.setText(f"▸ {title}")
        section.layout().setContentsMargins(0, 0, 0, 0)
        for control in controls:
            section.addWidget(control)
        self.add(section)
        return section

    def layer_choice(self, *args: Any, **kwargs: Any) -> LayerChoice:
        choice = LayerChoice(*args, **kwargs)
        choice.offer(self.viewer.layers)
        self._choices.append(choice)
        return choice

    def listen(self, signal: Any, callback: Callable[..., Any]) -> None:
        """Connect a napari event or another object's Qt signal until the widget closes."""
        signal.connect(callback)
        self._undo.append(lambda: signal.disconnect(callback))

    def follow(self, owner: Any, callback: Callable[..., Any], *signals: Any) -> None:
        """Listen to an input's signals, once however often it is used."""
        if owner not in self._followed:
            self._followed.add(owner)
            for signal in signals:
                self.listen(signal, callback)

    def painted(self, labels: Labels | None, picture: Layer, changed: Callable[[], Any]) -> Any:
        """What is painted on `labels`, which as `self.painting` then goes where `picture` does."""
        last = self.painting
        if labels is None:
            self.painting = None
        elif not last or (last.labels, last.picture) != (labels, picture):
            self.painting = Painting(labels, picture)
            self.follow(labels, changed, *self.painting.signals)
        return self.painting.values(self.viewer) if self.painting else None

    def listen_to_mouse(self, callbacks: list[Any], callback: Callable[..., Any]) -> None:
        callbacks.append(callback)
        self._undo.append(lambda: callbacks.remove(callback))

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Put a refusal raised on the main thread into the status line."""
        try:
            yield
        except FetError as error:
            self.activity.say(str(error), refusal=True)

    def ask_save_path(self, title: str, name: str, filters: str) -> Path | None:
        """Where to save. The dialog itself asks before an existing file is replaced."""
        dialog = QFileDialog(self, title, name, filters)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(name).suffix[1:])
        return Path(dialog.selectedFiles()[0]) if dialog.exec() else None

    def shut_down(self) -> None:
        """Stop listening and working. The layers stay."""
        self.activity.stop()
        while self._undo:
            with suppress(TypeError, ValueError, RuntimeError):  # the other end has gone already
                self._undo.pop()()

    def event(self, event: QEvent) -> bool:
        # napari closes a dock by orphaning its widget, which gets no close event.
        orphaned = event.type() == QEvent.Type.ParentChange and self.parent() is None
        if orphaned or event.type() == QEvent.Type.Close:
            self.shut_down()
        return super().event(event)

    def _offer_layers(self) -> None:
        for choice in self._choices:
            choice.offer(self.viewer.layers)

    def _hovered(self, _viewer: Viewer, event: Any) -> None:
        if not event.is_dragging:
            self.board.select_guest_at(event.position)
