"""Run, follow and restore: what every widget does that works on the faces in image layers."""

from collections.abc import Callable, Mapping
from typing import Any

from napari import Viewer
from napari.layers import Image, Labels, Layer

from napari_fet.errors import FetError
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.board.painting import Painting
from napari_fet.plugin.forms import LayerChoice, SettingsForm
from napari_fet.plugin.landmarks.layer import LandmarkLayer, with_landmarks
from napari_fet.plugin.work import Lull


class LiveWidget(FetWidget):
    """After `run`, the result follows every landmark, picture and setting.

    A subclass gives `input_layers`, `job` and `show_result`, and for workspaces and for being
    reopened `own_state` and `restore_own`. It connects its controls to `redraw`, or if they
    choose the pictures to `inputs_changed`.
    """

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.landmarks: list[LandmarkLayer] = []
        self.detection = SettingsForm(DetectionSettings)
        self.paintings: dict[LayerChoice, Painting] = {}
        self._catching_up = Lull(self, self.refresh)
        self.detection.changed.connect(self.inputs_changed)
        self.listen(self.viewer.dims.events.current_step, self._picture_changed)
        self.listen(self.viewer.layers.events.removed, self._layer_removed)

    def input_layers(self) -> list[Image]:
        """The layers whose faces are needed. Raise an `InputError` if one is not chosen."""
        raise NotImplementedError

    def started(self) -> None:
        """`landmarks` has just been filled, with one for each of the `input_layers`."""

    def job(self) -> Callable[[], Any] | None:
        """Read the controls and the faces, and return the work to do off the main thread."""
        raise NotImplementedError

    def show_result(self, result: Any) -> None:
        """Take what the job returned, and `present` it."""
        raise NotImplementedError

    def own_state(self) -> dict[str, Any]:
        raise NotImplementedError

    def restore_own(self, state: dict[str, Any]) -> None:
        raise NotImplementedError

    @property
    def busy(self) -> bool:
        return super().busy or self._catching_up.isActive()

    def run(self) -> None:
        """Take the board, find the faces, and from then on follow every change."""
        self.use_board()
        self._find_faces()

    def redraw(self) -> None:
        """Take the board and compute again, for a control that the user has changed."""
        if self.landmarks:
            self.use_board()
            self.refresh()

    def refresh(self) -> None:
        """Compute again, and leave the board with whoever has it."""
        self._catching_up.stop()
        with self.refusals():
            if self.landmarks and (job := self.job()):
                self.compute(job, self.show_result)

    def compute(self, job: Callable[[], Any], then: Callable[[Any], None]) -> None:
        self.activity.redraw(job, lambda result: then(result) if self.landmarks else None)

    def pause(self) -> None:
        """Keep the last result, but follow nothing until the next `run`."""
        self.landmarks = []
        self.activity.stop()

    def inputs_changed(self) -> None:
        if self.landmarks and all(e.snapshot.layer in self.viewer.layers for e in self.landmarks):
            self.run()

    def landmarks_moved(self, _landmarks: LandmarkLayer) -> None:
        self._input_moved()

    def painted(self, choice: LayerChoice, picture: Layer) -> Any:
        """What is on the chosen Labels layer, which in `paintings` goes where `picture` does."""
        labels: Labels | None = choice.layer
        last = self.paintings.pop(choice, None)
        if labels is None:
            return None
        is_same = last and (last.labels, last.picture) == (labels, picture)
        painting = self.paintings[choice] = last if last and is_same else Painting(labels, picture)
        self.follow(labels, self._input_moved, *painting.signals)
        return painting.values(self.viewer)

    def state(self) -> dict[str, Any]:
        """What a workspace keeps of this widget."""
        detection = self.detection.values()
        shared = {name: detection[name] for name in ("smallest_face", "detector")}
        return self.own_state() | shared | {"has_run": bool(self.landmarks)}

    def restore(self, state: dict[str, Any]) -> None:
        self.pause()
        self.detection.set_values({"detector": "auto"} | state)
        self.restore_own(state)
        if state["has_run"]:
            self.run()

    def carry_on(self, state: dict[str, Any] | None) -> None:
        if state:
            self.restore(state)

    def shut_down(self) -> None:
        if self in self.board.widgets:
            try:
                self.board.closed_states[type(self)] = self.state() | self.detection.values()
            except FetError:
                self.board.closed_states.pop(type(self), None)
        self._catching_up.stop()
        self.pause()
        super().shut_down()

    def chosen_names(self, choices: Mapping[str, LayerChoice]) -> dict[str, str]:
        return {role: each.layer.name for role, each in choices.items() if each.layer is not None}

    def choose_named(self, choices: Mapping[str, LayerChoice], names: Mapping[str, str]) -> None:
        layers = self.viewer.layers
        for role, control in choices.items():
            name = names.get(role)
            if name is None or name in layers:  # for one that has gone, the guess stands
                control.choose(None if name is None else layers[name])

    def _find_faces(self) -> None:
        with self.refusals():
            layers, detection = self.input_layers(), self.detection.values()
            with_landmarks(
                self.viewer, self.activity, layers, self._found, with_layers=False, **detection
            )

    def _found(self, landmarks: list[LandmarkLayer]) -> None:
        if [each.snapshot.layer for each in landmarks] != self.input_layers():
            return self._find_faces()  # others were chosen meanwhile
        self.landmarks = landmarks
        for each in landmarks:
            self.follow(each, lambda each=each: self._moved(each), each.changed)
            self.follow(each.snapshot.layer, self._picture_changed, each.snapshot.layer.events.data)
        self.started()
        self.refresh()

    def _moved(self, landmarks: LandmarkLayer) -> None:
        if landmarks in self.landmarks:
            self.landmarks_moved(landmarks)

    def _input_moved(self) -> None:
        """A widget that is out of sight waits for the drag to end, so as not to slow it."""
        if self.has_board:
            self.refresh()
        else:
            self._catching_up.start()

    def _picture_changed(self) -> None:
        if not all(each.snapshot.is_current(self.viewer) for each in self.landmarks):
            self._find_faces()

    def _layer_removed(self, event: Any) -> None:
        if any(each.snapshot.layer is event.value for each in self.landmarks):
            self.pause()
            self.withdraw()
            self.activity.say(f"{event.value.name} is gone. Choose another layer, and run again.")
