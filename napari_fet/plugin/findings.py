"""A result's findings in the status line. They are worked out once a drag has paused."""

from collections.abc import Iterable

from qtpy.QtCore import QObject

from napari_fet.dynamic.sequence import Frames
from napari_fet.plugin.work import Activity, Lull
from napari_fet.static.applying import Transfer

_MOST = 3  # the worst ones; more would push the controls out of the dock


class Findings(QObject):
    def __init__(self, activity: Activity) -> None:
        super().__init__()
        self._activity, self._checking = activity, Activity(patient=False)
        self._timer = Lull(self, self._check)
        self._result: Transfer | Frames | None = None
        self._notes: list[str] = []
        self._sentences: list[str] = []
        self._said = ""

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self._checking.busy

    def follow(self, result: Transfer | Frames, notes: Iterable[str]) -> None:
        """Say the notes now, with the last findings until this result's are known."""
        self._result, self._notes = result, list(notes)
        self._say()
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._checking.stop()
        self._result, self._sentences = None, []

    def _say(self) -> None:
        """Another message, such as "Saved", stays until there is something new to say."""
        text, activity = "\n".join([*self._notes, *self._sentences]), self._activity
        if not activity.refused and (text != self._said or not activity.status.text()):
            self._said = text
            activity.say(text)

    def _check(self) -> None:
        if (result := self._result) is not None:
            self._checking.redraw(lambda: [each.sentence for each in result.findings], self._found)

    def _found(self, sentences: list[str]) -> None:
        more = [f"And {len(sentences) - _MOST} more."] if len(sentences) > _MOST else []
        self._sentences = sentences[:_MOST] + more
        self._say()
