"""The workbench's controls for single points: stepping through them, and editing them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from napari_fet import scheme
from napari_fet.io.record import radius
from napari_fet.landmarks.names import NAMES
from napari_fet.landmarks.suspects import flagged
from napari_fet.plugin.forms import button, row
from napari_fet.plugin.landmarks.points import EditablePoints
from napari_fet.plugin.work import plain_label
from napari_fet.plugin.workbench.diagram import FaceDiagram

_CLOSE_UP, _WHOLE_FACE = 1.3, 4.2  # the canvas's shorter side, in radii of the face


def look_at(landmarks: EditablePoints, centre: Any, side: float) -> None:
    """Fill the canvas with a square of the picture."""
    viewer, to_world = landmarks.viewer, landmarks.points.data_to_world
    middle, beside = (np.array(to_world(np.add(centre, [0, step]))) for step in (0, side))
    viewer.scene.camera.center = tuple(middle)
    viewer.scene.camera.zoom = min(viewer.canvas.size) / float(np.linalg.norm(beside - middle))
    landmarks.fit_sizes()


def show_face(landmarks: EditablePoints) -> None:
    """Look at the chosen face, or with none at the whole picture."""
    if landmarks.session.records:
        points = landmarks.session.record.points
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        look_at(landmarks, centre, _WHOLE_FACE * radius(points))
    else:
        show_picture(landmarks)


def show_picture(landmarks: EditablePoints) -> None:
    size, canvas = np.array(landmarks.session.found.image.shape[:2]), landmarks.viewer.canvas.size
    look_at(landmarks, size / 2, 1.02 * max(size / canvas) * min(canvas))


def introduce(landmarks: EditablePoints) -> None:
    """A group is seen whole at first, so that a missed face shows."""
    (show_picture if len(landmarks.session.records) > 1 else show_face)(landmarks)


class PointControls(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.landmarks: EditablePoints | None = None
        self._visited: set[int] = set()
        self._visited_on: Any = None
        self._last = -1
        self._overview: tuple[Any, float] | None = None  # another widget's panels, to go back to
        self.diagram, self.description = FaceDiagram(), plain_label()
        self.diagram.picked.connect(self.go_to)
        self.following, self.numbers = QCheckBox("Neighbours follow"), QCheckBox("Numbers")
        self.following.setToolTip(
            "Fit the points that you have not placed to those that you have (F)"
        )
        self.following.toggled.connect(self._key("toggle_following"))
        self.numbers.toggled.connect(self.refresh)
        self.undo = button("Undo", self._key("undo"), "Ctrl+Z")
        self.redo = button("Redo", self._key("redo"), "Ctrl+Shift+Z")
        self._on_selection = (
            button("Reset", self._key("reset"), "Back to where it was detected or imported (R)"),
            button("Hide", self._key("hide"), "Mark as not visible in the picture, or unmark (H)"),
            button("Group", self._key("select_group"), "Select the whole eye, brow or so on (G)"),
        )
        self._stepping = row(
            button("Back", lambda: self.step(-1), "Zoom in on the point before (B)"),
            button("Next", lambda: self.step(1), "Zoom in on the next point (N)"),
            button("Suspect", self.next_suspect, "Zoom in on the points, worst first (W)"),
            button("Whole face", self.whole_face, "Zoom out (Esc)"),
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        editing = row(self.undo, self.redo, *self._on_selection)
        self.options = row(self.following, self.numbers)
        for control in (self.diagram, self.description, self._stepping, editing, self.options):
            layout.addWidget(control)

    def _key(self, name: str) -> Callable[..., Any]:
        return lambda *_: self.landmarks and getattr(self.landmarks.keys, name)()

    def _with_face(self) -> EditablePoints | None:
        return self.landmarks if self.landmarks and self.landmarks.session.records else None

    def go_to(self, number: int) -> None:
        if landmarks := self._with_face():
            landmarks.add_layers()
            landmarks.viewer.layers.selection.active = landmarks.points
            landmarks.points.mode, landmarks.points.selected_data = "select", {number}
            points, camera = landmarks.session.record.points, landmarks.viewer.scene.camera
            if not landmarks.is_at_home and not self._overview:
                self._overview = camera.center, camera.zoom
            look_at(landmarks, points[number], _CLOSE_UP * radius(points))

    def step(self, by: int) -> None:
        self.go_to(
            (self._last + by) % scheme.COUNT if self._last >= 0 else min(by, 0) % scheme.COUNT
        )

    def next_suspect(self) -> None:
        """The most suspect point not yet visited on this face."""
        if landmarks := self._with_face():
            face = landmarks.session.record.initial.tobytes()
            if face != self._visited_on or len(self._visited) == scheme.COUNT:
                self._visited, self._visited_on = set(), face
            ranked = np.argsort(-landmarks.suspicion).tolist()
            number = next(number for number in ranked if number not in self._visited)
            self._visited.add(number)
            self.go_to(number)

    def whole_face(self) -> None:
        if self.landmarks:
            self.landmarks.points.selected_data = set()
            overview, self._overview = self._overview, None
            if overview and not self.landmarks.is_at_home:
                camera = self.landmarks.viewer.scene.camera
                camera.center, camera.zoom = overview
            else:
                show_face(self.landmarks)

    def refresh(self) -> None:
        landmarks = self._with_face()
        selected = landmarks.selected if landmarks else []
        self._last = selected[0] if len(selected) == 1 else self._last
        self.undo.setEnabled(bool(self.landmarks and self.landmarks.session.can_undo))
        self.redo.setEnabled(bool(self.landmarks and self.landmarks.session.can_redo))
        for control in self._on_selection:
            control.setEnabled(bool(selected))
        for control in (self._stepping, self.following, self.numbers):
            control.setEnabled(bool(landmarks))
        suspect = np.flatnonzero(flagged(landmarks.suspicion)).tolist() if landmarks else []
        self.diagram.mark(selected, suspect)
        self.description.setText(_described(landmarks, suspect) if landmarks else "")
        if landmarks:
            with QSignalBlocker(self.following):
                self.following.setChecked(landmarks.neighbours_follow)
            landmarks.show_numbers(self.numbers.isChecked())


def _described(landmarks: EditablePoints, suspect: list[int]) -> str:
    record, selected = landmarks.session.record, landmarks.selected
    if len(selected) > 1:
        return f"{len(selected)} points selected"
    if not selected:
        mark = "Done" if record.done else "Rejected" if record.rejected else "Open"
        counts = f"{record.placed.sum()} corrected, {len(record.hidden)} hidden"
        return f"{mark}, {record.source}; {counts}, {len(suspect)} suspect"
    (number,) = selected
    states = [record.status[number]]
    if record.corrected[number]:
        states[0] += f" by {np.linalg.norm(record.points[number] - record.initial[number]):.1f} px"
    states += ["hidden"] * (number in record.hidden) + ["suspect"] * (number in suspect)
    return f"{number}: {NAMES[number]} ({', '.join(states)})"
