"""What every dock widget shares: a scrolling column, background work, the board, a tidy end."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from napari import Viewer
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtWidgets import QFileDialog, QFrame, QScrollArea, QVBoxLayout, QWidget
from superqt import QCollapsible

from napari_fet.plugin.board.board import Board
from napari_fet.plugin.board.scene import InPlace, Scene
from napari_fet.plugin.docking import OncePerViewer, WheelGuard, unwrapped
from napari_fet.plugin.forms import LayerChoice
from napari_fet.plugin.work import Activity


class FetWidget(QWidget, metaclass=OncePerViewer):
    """Base of the dock widgets. Subclasses take `napari_viewer`, which napari fills in."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        self.viewer = unwrapped(napari_viewer)
        self.activity, self.board = Activity(), Board.of(self.viewer)
        self.refusals = self.activity.refusals
        self.scene: Scene | InPlace | None = None
        self._dock: Any = None
        self._is_behind = False
        self._choices: list[LayerChoice] = []
        self._followed: set[Any] = set()
        self._undo: list[Callable[[], Any]] = []
        content, scroll = QWidget(), QScrollArea(widgetResizable=True)
        self._column = QVBoxLayout(content)
        self._column.setContentsMargins(0, 0, 6, 0)
        self._column.addStretch()
        scroll.setWidget(content)
        WheelGuard(content)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = QVBoxLayout(self)
        layout.addWidget(scroll, stretch=1)
        layout.addWidget(self.activity)
        self.setMinimumWidth(330)

        events = self.viewer.layers.events
        for emitter in (events.inserted, events.removed, events.renamed):
            self.listen(emitter, self._offer_layers)

    @property
    def busy(self) -> bool:
        """Whether work or layers are still on their way."""
        return self.activity.busy or self.board.busy

    @property
    def has_board(self) -> bool:
        return self.board.owner is self

    def use_board(self) -> None:
        """Make this the widget in use, whose scenes the board shows."""
        self.board.hand_to(self)

    def present(self, scene: Scene | InPlace) -> None:
        """Show a scene now if this widget has the board, or else when its tab is next chosen."""
        self.scene = scene
        if self.has_board:
            self.board.show(scene)

    def withdraw(self) -> None:
        """Have nothing to show."""
        self.scene = None
        if self.has_board:
            self.board.leave()

    def come_forward(self) -> None:
        if self.scene and not (self.has_board and self.board.scene is self.scene):
            self.use_board()
            self.present(self.scene)

    def carry_on(self, state: dict[str, Any] | None) -> None:
        """Called once the widget is made, with the state that the last one left when it closed."""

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

    def listen_to_mouse(self, callbacks: list[Any], callback: Callable[..., Any]) -> None:
        callbacks.append(callback)
        self._undo.append(lambda: callbacks.remove(callback))

    def ask_save_path(self, title: str, name: str, filters: str) -> Path | None:
        """Where to save. The dialog itself asks before an existing file is replaced."""
        dialog = QFileDialog(self, title, name, filters)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(name).suffix[1:])
        return Path(dialog.selectedFiles()[0]) if dialog.exec() else None

    def shut_down(self) -> None:
        """Stop listening and working, and give the board up."""
        self.activity.stop()
        self.scene = None
        while self._undo:
            with suppress(TypeError, ValueError, RuntimeError):  # the other end has gone already
                self._undo.pop()()
        self.board.part_with(self)

    def event(self, event: QEvent) -> bool:
        # napari closes a dock by orphaning its widget, which gets no close event.
        orphaned = event.type() == QEvent.Type.ParentChange and self.parent() is None
        if orphaned or event.type() == QEvent.Type.Close:
            self.shut_down()
        elif event.type() == QEvent.Type.ParentChange:
            self._docked(self.parent())
        return super().event(event)

    def _docked(self, dock: Any) -> None:
        earlier, self._dock = self._dock, dock
        if earlier is not None and earlier is not dock:  # opened again under its other name
            earlier.setWidget(QWidget())
            self.viewer.window.remove_dock_widget(earlier)
        self.board.join(self)
        self.listen(dock.visibilityChanged, self._tab_switched)

    def _tab_switched(self, is_in_front: bool) -> None:
        self.board.watch(self._dock.parent())
        if is_in_front and self._is_behind:
            self.come_forward()
        self._is_behind = (
            not is_in_front and self.window().isVisible() and not self.window().isMinimized()
        )

    def _offer_layers(self) -> None:
        for choice in self._choices:
            choice.offer(self.viewer.layers)
