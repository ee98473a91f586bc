"""The workbench's controls for whole faces: choosing, placing by hand, and detecting again."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from napari.layers import Points
from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QVBoxLayout, QWidget

from napari_fet.landmarks.reading import new_faces
from napari_fet.landmarks.session import Session
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin.forms import SettingsForm, button, choice, row
from napari_fet.plugin.landmarks.layer import LandmarkLayer
from napari_fet.plugin.work import Activity

_BOX = "Drag a box round the face, from the brows to the chin. Esc cancels."
_CLICKS = (
    "Click the middle of one eye.",
    "Click the other eye. In a profile, click the same one again.",
    "Click the middle of the mouth.",
    "This head is turned. Click the tip of the nose.",
)


class FaceControls(QWidget):
    def __init__(self, activity: Activity) -> None:
        super().__init__()
        self.activity = activity
        self.landmarks: LandmarkLayer | None = None
        self.detection = SettingsForm(DetectionSettings)
        self._tool: tuple[LandmarkLayer, Session, Callable[..., Any]] | None = None
        self.faces = choice()
        self.faces.setToolTip("A click on a face in the picture also chooses it")
        self.faces.activated.connect(lambda index: self._change(Session.choose, index))
        self._remove = button(
            "Remove", lambda: self._change(Session.remove_face), "This is no face"
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        again = button("Detect again", self.detect_again, "Corrected points stay where they are")
        layout.addWidget(row(self.faces, again, self._remove))
        layout.addWidget(
            row(
                button("Draw a box", lambda: self._start(self._box, _BOX), "For a missed face"),
                button(
                    "Click eyes and mouth",
                    lambda: self._start(self._click, _CLICKS[0]),
                    "For a missed face that is tilted or turned",
                ),
            )
        )

    def refresh(self) -> None:
        session = self.landmarks.session if self.landmarks else None
        if self._tool and self._tool[1] is not session:
            self.stop_placing()
        count = len(session.records) if session else 0
        self.setEnabled(session is not None)
        self._remove.setEnabled(count > 0)
        self.faces.setEnabled(count > 1)
        with QSignalBlocker(self.faces):
            self.faces.clear()
            self.faces.addItems([f"Face {n + 1} of {count}" for n in range(count)] or ["No face"])
            self.faces.setCurrentIndex(session.chosen if session else 0)

    def _change(self, action: Callable[..., None], *arguments: Any) -> None:
        if self.landmarks:
            with self.landmarks.changing() as session:
                action(session, *arguments)

    def _work(self, label: str, job: Callable[[Any], Any], action: Callable[..., None]) -> None:
        """Run `job` on the picture in the background, then `action` on its session."""
        if not self.landmarks:
            return
        landmarks, session = self.landmarks, self.landmarks.session

        def finish(result: Any) -> None:
            if landmarks.session is session:
                landmarks.points.selected_data = set()  # a drawn box has also selected
                with landmarks.changing():
                    action(session, result)
            if landmarks.session is session and not session.records:
                self.activity.say("No face was found. Draw a box, or click the eyes and the mouth.")

        self.activity.run(label, lambda _: job(session.found.image), finish)

    def detect_again(self) -> None:
        """Faces that the search misses are fitted again where they are."""
        settings = self.detection.values()
        known = self.landmarks.session.records if self.landmarks else ()

        def detect(image: Any) -> list[Any]:
            from napari_fet.landmarks.placing import in_place  # dlib and numba are slow to import

            found, chosen = (
                new_faces(image, **settings),
                (settings["predictor"], settings["detector"]),
            )
            missed = [one for one in known if not any(map(one.is_same_face, found))]
            return [*found, *filter(None, (in_place(image, one, *chosen) for one in missed))]

        self._work("Detecting…", detect, Session.take_detection)

    def _start(self, tool: Callable[..., Any], hint: str) -> None:
        """The tool works in napari's select mode, which draws the box and does not pan."""
        self.stop_placing()
        if landmarks := self.landmarks:
            landmarks.add_layers()
            points = landmarks.viewer.layers.selection.active = landmarks.points
            points.mode, points.selected_data, points.shown = "select", set(), False
            points.mouse_drag_callbacks.append(tool)
            self._tool = landmarks, landmarks.session, tool
            self.activity.say(hint)

    def stop_placing(self) -> None:
        if self._tool:
            (landmarks, _, tool), self._tool = self._tool, None
            landmarks.points.mouse_drag_callbacks.remove(tool)
            landmarks.points.shown, landmarks.crosses = True, []
            landmarks.draw_outlines()
            self.activity.say("")

    def _box(self, layer: Points, event: Any) -> Iterator[None]:
        start = layer.world_to_data(event.position)
        yield
        while event.type == "mouse_move":
            yield
        if layer.mode == "select":  # not while the space bar pans
            self._place([start, layer.world_to_data(event.position)])

    def _click(self, layer: Points, event: Any) -> Iterator[None]:
        from napari_fet.landmarks.placing import needs_the_nose

        spot = np.array(layer.world_to_data(event.position))
        yield
        while event.type == "mouse_move":
            yield
        if self.landmarks and layer.mode == "select":
            clicks = self.landmarks.crosses = [*self.landmarks.crosses, spot]
            if len(clicks) == len(_CLICKS) or (len(clicks) == 3 and not needs_the_nose(clicks)):
                self._place(clicks)
            else:
                self.landmarks.draw_outlines()
                self.activity.say(_CLICKS[len(clicks)])

    def _place(self, spots: list[Any]) -> None:
        self.stop_placing()
        chosen = self.detection.values()

        def fit(image: Any) -> Any:
            from napari_fet.landmarks import placing  # dlib and numba are slow to import

            method = placing.from_box if len(spots) == 2 else placing.from_clicks
            return method(image, spots, chosen["predictor"], chosen["detector"])

        self._work("Placing the points…", fit, Session.place)
