"""The workbench's marks: a face is done, rejected or open."""

from collections.abc import Callable

from qtpy.QtWidgets import QHBoxLayout, QWidget

from napari_fet.landmarks.session import Session
from napari_fet.plugin.forms import button
from napari_fet.plugin.landmarks.points import EditablePoints
from napari_fet.plugin.workbench.clip import ClipControls
from napari_fet.plugin.workbench.folder import FolderControls
from napari_fet.plugin.workbench.points import show_face


class MarkControls(QWidget):
    """Closing a face goes on to the next open one: of the picture, the folder or the clip."""

    def __init__(self, folder: FolderControls, clip: ClipControls) -> None:
        super().__init__()
        self._folder, self._clip = folder, clip
        self.landmarks: EditablePoints | None = None
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for control in (
            button("Done", self.done, "This face is finished; go to the next that is open (D)"),
            button("Reject", self.reject, "Leave this face or picture out of exports (X)"),
            button("Not done", self.reopen, "Take either mark away (Shift+D)"),
        ):
            layout.addWidget(control)

    def done(self) -> None:
        if self._with_face():
            self._close(Session.mark_done)
        elif self._is_in_folder():
            self._folder.activity.say("There is no face to mark. Place one, or press Reject (X).")

    def reject(self) -> None:
        if self._with_face():
            self._close(Session.reject)
        elif self._is_in_folder():
            self._folder.reject_picture(True)

    def reopen(self) -> None:
        if landmarks := self._with_face():
            with landmarks.changing() as session:
                session.mark_done(False)
        elif self._is_in_folder():
            self._folder.reject_picture(False)

    def _is_in_folder(self) -> bool:
        return self._folder.is_showing(self.landmarks)

    def _with_face(self) -> EditablePoints | None:
        """None too while the folder's layer still holds the picture before."""
        landmarks = self.landmarks
        is_behind = self._is_in_folder() and self._folder.landmarks is None
        return landmarks if landmarks and landmarks.session.records and not is_behind else None

    def _close(self, mark: Callable[[Session], None]) -> None:
        assert self.landmarks
        with self.landmarks.changing() as session:
            mark(session)
            if (other := session.next_open()) is not None:
                session.choose(other)
        if other is not None:
            self.landmarks.points.selected_data = set()
            if self.landmarks.is_at_home:
                show_face(self.landmarks)
        elif self.landmarks is self._clip.points:
            self._clip.step(1)
        elif self._is_in_folder():
            self._folder.go_on()
