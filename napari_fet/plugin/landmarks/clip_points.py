"""The editable landmarks of the frame that the slider shows."""

from napari import Viewer
from qtpy.QtCore import Signal

from napari_fet.dynamic.performance import Performance
from napari_fet.landmarks.reading import FoundFaces
from napari_fet.landmarks.session import History, Session
from napari_fet.plugin.landmarks.points import EditablePoints
from napari_fet.plugin.layers import Placement, place


class ClipPoints(EditablePoints):
    """`corrected` sends the changed performance, and whether the point has been let go."""

    corrected = Signal(object, bool)

    def __init__(self, viewer: Viewer, performance: Performance, index: int) -> None:
        super().__init__(viewer, "Clip", _session(performance, index))
        self._performance, self._index = performance, index
        self._reported, self._is_dragged = self.session.record, False
        self._histories: dict[int, History] = {}
        self.changed.connect(lambda: self._report(False))
        self.edited.connect(lambda: self._report(True))

    def show_frame(self, performance: Performance, index: int) -> None:
        """Follow the slider. Each frame keeps its undo steps."""
        is_same_clip, left = performance.tracked is self._performance.tracked, self._index
        self._performance, self._index = performance, index
        if index != left or not is_same_clip:
            if not is_same_clip:
                self._histories.clear()
            elif self.session.can_undo or self.session.can_redo:
                self._histories[left] = self.session.history
            session = _session(performance, index)
            if history := self._histories.pop(index, None):
                # Other frames' corrections may have moved its points since, which is no step.
                session.resume(history._replace(state=session.history.state))
            self._reported, self._is_dragged = session.record, False
            self.open(session)

    @property
    def is_frame(self) -> bool:
        return True

    def place(self, placement: Placement | None) -> None:
        for layer in self.layers:
            if placement is None:
                layer.visible = False  # the clip has no layer of its own to go back to
            else:
                place(layer, placement)

    def _report(self, is_final: bool) -> None:
        if not self.session.records:
            return
        record = self.shown
        if record != self._reported or (is_final and self._is_dragged):
            self._reported, self._is_dragged = record, not is_final
            self.corrected.emit(self._performance.with_correction(record, is_final), is_final)


def _session(performance: Performance, index: int) -> Session:
    return Session(FoundFaces(performance.clip.frame(index), (performance.record(index),)))
