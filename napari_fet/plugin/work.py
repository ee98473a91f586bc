"""Work off the main thread, so that the window never freezes."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from pathlib import Path
from typing import Any

from napari.utils.notifications import show_warning
from qtpy.QtCore import QObject, Qt, QTimer, Signal
from qtpy.QtWidgets import QApplication, QGridLayout, QLabel, QProgressBar, QPushButton, QWidget

from napari_fet.errors import FetError
from napari_fet.io import downloads

Report = Callable[[int, int], None]
"""Called by a job with (done, total). It raises `Cancelled` once the user has cancelled."""

_PATIENCE = 0.1  # seconds; a redraw this quick shares the mouse move's repaint


class Cancelled(BaseException):
    """Unwinds a job. It is no `Exception`, so that nothing on the way takes it for a fault."""


class _FileWarnings(logging.Handler):
    """Keeps what a job logs about files, such as those left out, as napari shows no log."""

    of_job: ContextVar[list[str]] = ContextVar("warnings")

    def emit(self, record: logging.LogRecord) -> None:
        self.of_job.get([]).append(record.getMessage())


logging.getLogger("napari_fet.io").addHandler(_FileWarnings(logging.WARNING))


def plain_label(text: str = "") -> QLabel:
    """A wrapping label that shows a name with `<` in it as text."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setMinimumWidth(1)  # a long path must not widen the dock
    return label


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


class BeforeRepaint(QObject):
    """Calls `then` once the present event is over. A timer would wait for a repaint first."""

    _due = Signal()

    def __init__(self, parent: QObject, then: Callable[[], None]) -> None:
        super().__init__(parent)
        self._then, self._is_waiting = then, False
        self._due.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def start(self) -> None:
        if not self._is_waiting:
            self._is_waiting = True
            self._due.emit()

    def _call(self) -> None:
        self._is_waiting = False
        self._then()


class Activity(QWidget):
    """A status line, a progress bar and a Cancel button, and the jobs behind them.

    Jobs must not touch layers or widgets; the callback that gets their result may.
    A refusal goes to the status line, and any other error to napari.
    """

    _on_main_thread = Signal(object)

    def __init__(self, patient: bool = True) -> None:
        super().__init__()
        self._patience = _PATIENCE * patient
        self.status, self.bar, self.cancel_button = (
            plain_label(),
            QProgressBar(),
            QPushButton("Cancel"),
        )
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.bar, 0, 0)
        layout.addWidget(self.cancel_button, 0, 1)
        layout.addWidget(self.status, 1, 0, 1, 2)
        self.cancel_button.clicked.connect(self.cancel)
        self._on_main_thread.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._pool = ThreadPoolExecutor(3, "napari-fet")
        self._cancelled: threading.Event | None = None
        self._next_redraw: tuple[Callable[[], Any], Callable[[Any], None]] | None = None
        self._redrawing: Future[Any] | None = None
        self._starting = BeforeRepaint(self, self._start_redraw)
        QApplication.instance().aboutToQuit.connect(self.stop)  # or Python would wait for a job
        self.refused = False
        self._show_progress(False)

    @property
    def busy(self) -> bool:
        return bool(self._cancelled or self._next_redraw or self._redrawing)

    def say(self, text: str, refusal: bool = False) -> None:
        if refusal != self.refused:
            self.status.setStyleSheet("color: #f4743b" if refusal else "")
        self.refused = refusal
        self.status.setText(text)

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Put a refusal raised on the main thread into the status line."""
        try:
            yield
        except FetError as error:
            self.say(str(error), refusal=True)

    def run(self, label: str, job: Callable[[Report], Any], then: Callable[[Any], None]) -> None:
        """Run a long job with progress, cancelling any earlier one, and pass on its result."""
        self.cancel()
        cancelled = self._cancelled = threading.Event()
        warnings: list[str] = []

        def report(done: int, total: int) -> None:
            if cancelled.is_set():
                raise Cancelled
            self._post(lambda: self._progressed(done, total))

        def finish() -> None:
            if not cancelled.is_set():
                self._cancelled = None
                self._show_progress(False)
                self.say("")
                if warnings:
                    show_warning("\n".join(dict.fromkeys(warnings)))
                self._deliver(future, then)

        self.say(label)
        self._progressed(0, 0)
        self._show_progress(True)
        context = copy_context()
        context.run(downloads.reporting.set, report)
        context.run(_FileWarnings.of_job.set, warnings)
        future = self._pool.submit(context.run, job, report)
        future.add_done_callback(lambda _: self._post(finish))

    def save(self, path: Path, write: Callable[[Path], None]) -> None:
        self.run("Saving…", lambda _: write(path), lambda _: self.say(f"Saved {path}"))

    def in_turn(self, steps: Iterator[Any], then: Callable[[], None] = lambda: None) -> None:
        """Run `steps` on the main thread. napari adds layers slowly, so each `yield` is a pause."""
        for _ in steps:
            self.run("Adding layers…", lambda _: None, lambda _: self.in_turn(steps, then))
            return
        then()

    def redraw(self, job: Callable[[], Any], then: Callable[[Any], None]) -> None:
        """Run a short job that follows the mouse. Only the latest of those waiting is run."""
        self._next_redraw = job, then
        self._starting.start()

    def cancel(self) -> None:
        if self._cancelled:
            self._cancelled.set()
            self._cancelled = None
            self._show_progress(False)
            self.say("Cancelled.")

    def stop(self) -> None:
        """Drop all work, for a widget that is closing."""
        self.cancel()
        self._next_redraw = self._redrawing = None

    def _start_redraw(self) -> None:
        if self._redrawing or not self._next_redraw:
            return
        (job, then), self._next_redraw = self._next_redraw, None
        future = self._redrawing = self._pool.submit(job)

        def finish() -> None:
            if self._redrawing is future:
                self._redrawing = None
                self._starting.start()
                self._deliver(future, then)

        if wait([future], self._patience).done:
            finish()
        else:
            future.add_done_callback(lambda _: self._post(finish))

    def _deliver(self, future: Future[Any], then: Callable[[Any], None]) -> None:
        with self.refusals():
            result = future.result()
            if self.refused:
                self.say("")
            then(result)

    def _post(self, call: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # the widget was deleted while the job ran
            self._on_main_thread.emit(call)

    def _call(self, call: Callable[[], None]) -> None:
        call()

    def _progressed(self, done: int, total: int) -> None:
        self.bar.setRange(0, total)
        self.bar.setValue(done)

    def _show_progress(self, shown: bool) -> None:
        self.bar.setVisible(shown)
        self.cancel_button.setVisible(shown)
