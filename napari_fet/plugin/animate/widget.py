"""The Animate widget: keyframes or a clip drive a target along napari's time slider."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from napari import Viewer
from napari.layers import Layer
from qtpy.QtWidgets import QCheckBox, QSpinBox, QTabWidget

from napari_fet.dynamic.animation import animate
from napari_fet.dynamic.keyframes import split_evenly
from napari_fet.dynamic.performance import Performance, read_performance
from napari_fet.dynamic.reenactment import Reenactment, reenact_performance
from napari_fet.dynamic.sequence import Frames
from napari_fet.dynamic.settings import ModelSettings, ReenactSettings
from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin.animate import display
from napari_fet.plugin.animate.inputs import ClipInputs, KeyframeInputs, is_stack
from napari_fet.plugin.animate.output import Export, Plots
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.board.board import Guest
from napari_fet.plugin.expressions import NamedExpression
from napari_fet.plugin.findings import Findings
from napari_fet.plugin.following import follow_person
from napari_fet.plugin.forms import SettingsForm, button, choice, form, row
from napari_fet.plugin.landmarks.clip_points import ClipPoints
from napari_fet.plugin.landmarks.layer import LandmarkLayer, add_in_turn, with_landmarks
from napari_fet.plugin.pictures import require
from napari_fet.plugin.work import Report
from napari_fet.static.bands import WAVELETS
from napari_fet.static.settings import TransferSettings
from napari_fet.views import animation as views

_TRANSFER = (
    "method", "strength", "shape_strength", "shading_strength", "shape", "mouth", "regions", "side",
    "wavelet", "levels",
)  # fmt: skip


def _likely_target(layers: list[Layer]) -> Layer | None:
    named = [layer for layer in layers if "target" in layer.name.lower()]
    return next(iter(named or [each for each in layers[::-1] if not is_stack(each)]), None)


class AnimationWidget(FetWidget):
    """Once Animate has been pressed, the result follows every setting and landmark."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.display, self.findings = display.Display(self.board), Findings(self.activity)
        self.performance: Performance | None = None
        self.clip_points: ClipPoints | None = None
        self._landmarks: list[LandmarkLayer] = []
        self._watched: set[LandmarkLayer] = set()
        self._tracked_for: Any = None
        self._tracking_for: Any = None

        self.target = self.layer_choice(guess=_likely_target)
        stack = self.layer_choice(
            guess=lambda all_: next(filter(is_stack, all_), None), none="none"
        )
        self.keyframes, self.clip = KeyframeInputs(), ClipInputs(stack, lambda: self.display.frame)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.keyframes, "Keyframes")
        self.tabs.addTab(self.clip, "Video")
        self.shown, self.level = choice(display.LAYOUTS), QSpinBox(prefix="Level ")
        self.level.setRange(1, 7)
        self.level.setValue(2)
        self.level.hide()
        self.with_landmarks, self.with_mesh = QCheckBox("Landmarks"), QCheckBox("Mesh")
        self.transfer = SettingsForm(TransferSettings, _TRANSFER, {"wavelet": ("auto", *WAVELETS)})
        self.model, self.detection = SettingsForm(ModelSettings), SettingsForm(DetectionSettings)
        self.plots, self.export = Plots(self.display), Export(self, lambda: self.frames)
        self.add(
            self.tabs,
            form({"Target": self.target}),
            button("Animate", self.start, "Then press the play button under the canvas."),
            form({"Show": self.shown}),
            row(self.with_landmarks, self.with_mesh, self.level),
            self.plots,
            self.export,
        )
        self.add_section("Transfer", self.transfer)
        self.add_section("K-TensorFace", self.model, self.plots.factors)
        self.add_section("Detection", self.detection)
        self._connect()
        self._offer_layers()

    def _connect(self) -> None:
        for each in (self.keyframes, self.clip, self.transfer, self.model):
            each.changed.connect(self.update_result)
        for signal in (self.shown.currentTextChanged, self.level.valueChanged):
            signal.connect(self.update_result)
        for tick in (self.with_landmarks, self.with_mesh):
            tick.toggled.connect(self.update_result)
        for signal in (self.keyframes.chosen, self.clip.chosen, self.detection.changed):
            signal.connect(self._start_again)
        self.keyframes.expression_asked.connect(self.add_expression)
        self.target.activated.connect(self._offer_layers)
        self.target.activated.connect(self._start_again)
        self.tabs.currentChanged.connect(self._pause)
        self.listen(self.viewer.dims.events.point, self._slider_moved)
        self.listen(self.viewer.dims.events.ndim, self.display.ndim_changed)
        self.board.revealed.connect(self._revealed)

    @property
    def frames(self) -> Frames | None:
        """The animation on show."""
        return self.display.scene.frames if self.display.scene else None

    @property
    def busy(self) -> bool:
        parts = self.display, self.plots, self.findings, self.export.activity
        return super().busy or any(part.busy for part in parts)

    @property
    def _is_video(self) -> bool:
        return self.tabs.currentWidget() is self.clip

    def add_expression(self, text: str) -> None:
        if text:
            self.activity.run("Opening…", lambda _: NamedExpression.read(text), self.keyframes.add)

    def start(self) -> None:
        """Find the faces, track the clip if there is one, and show the result."""
        with self.refusals():
            layers = [] if self._is_video else self.keyframes.layers
            if self._is_video:
                self.clip.source()
            elif len(layers) < 2 and not self.keyframes.has_expressions:
                raise InputError(
                    "Tick two keyframes or more, or add an expression. File > Open Sample has four."
                )
            layers.append(require(self.target.layer, "target"))
            detection = self.detection.values()
            with_landmarks(
                self.viewer, self.activity, layers, self._found, with_layers=False, **detection
            )

    def _found(self, landmarks: list[LandmarkLayer]) -> None:
        self._landmarks, self._tracking_for = landmarks, None
        self.findings.stop()
        for each in set(landmarks) - self._watched:
            self._watched.add(each)
            self.listen(each.changed, lambda each=each: self._landmark_moved(each))
        self.update_result()

    def _start_again(self) -> None:
        if self._landmarks:
            self.start()

    def _pause(self) -> None:
        """Keep the last result, but follow nothing until Animate is pressed again."""
        self._landmarks = []
        self.activity.stop()
        self.findings.stop()

    def _offer_layers(self) -> None:
        super()._offer_layers()
        self.keyframes.offer(self.viewer.layers, self.target.layer)
        if any(each.snapshot.layer not in self.viewer.layers for each in self._landmarks):
            self._pause()

    def _landmark_moved(self, landmarks: LandmarkLayer) -> None:
        if landmarks not in self._landmarks:
            return
        is_keyframe = landmarks in self._landmarks[1:-1] and not self.keyframes.has_expressions
        if self.frames and not self._is_video and is_keyframe:
            # A keyframe hardly shows beyond its neighbours, so the slider goes to it.
            marks = [-1, *views.keyframe_frames(self.frames), len(self.frames)]
            number = self._landmarks.index(landmarks) % (len(marks) - 2) + 1
            if not marks[number - 1] < self.display.frame < marks[number + 1]:
                self.display.go_to(marks[number])
        self.update_result()

    def update_result(self) -> None:
        self.level.setVisible(self.shown.currentText() == display.BANDS)
        if not self._landmarks:
            return
        is_editing = self.shown.currentText() == display.EDITING
        if is_editing and any(each.missing_layers() for each in self._landmarks):
            add_in_turn(self.activity, self._landmarks, self.update_result)
            return
        with self.refusals():
            if pictures := self._landmarks[:-1]:
                for source in split_evenly(pictures, self.keyframes.sources.value()):
                    follow_person(source)
            inputs = [(each.snapshot.layer.name, each.face()) for each in self._landmarks]
            *keyframes, target = (face for _, face in inputs)
            make = (
                self._reenacting(target) if self._is_video else self._animating(keyframes, target)
            )
            ticks = self.with_landmarks.isChecked(), self.with_mesh.isChecked()
            wish = display.Wish(
                self.shown.currentText(), self.level.value(), *ticks, self.display.frame
            )
            if make:
                self.activity.redraw(lambda: display.scene_of(make(), wish, inputs), self._show)

    def _animating(self, keyframes: list[Face], target: Face) -> Callable[[], Frames]:
        sources: Any = split_evenly(keyframes, self.keyframes.sources.value())
        if self.keyframes.has_expressions:
            if self.shown.currentText() == display.COMPARED:
                raise InputError("The other methods need photographs. Untick the expressions.")
            if len(keyframes) != len(self.keyframes.layers):
                raise InputError("The keyframes have changed. Press Animate.")
            faces = iter(keyframes)
            sources = [
                each.expression if isinstance(each, NamedExpression) else next(faces)
                for each in self.keyframes.ticked
            ]
        settings = self.keyframes.timing.values() | self.transfer.values() | self.model.values()
        identity = self.keyframes.identity
        return lambda: animate(sources, target, identity=identity, **settings)

    def _reenacting(self, target: Face) -> Callable[[], Frames] | None:
        """None if the clip has to be tracked first."""
        values, source = self.clip.settings.values(), self.clip.source()
        chosen, detection = ReenactSettings(**values), DetectionSettings(**self.detection.values())
        clip = (
            (source, source.exists() and source.stat().st_mtime_ns)
            if isinstance(source, Path)
            else id(source)
        )
        wanted = (clip, chosen.person, chosen.likeness, chosen.folder_rate, detection)
        if self.performance is None or wanted != self._tracked_for:

            def tracked(performance: Performance) -> None:
                self.performance, self._tracked_for = performance, wanted
                self.update_result()

            def track(report: Report) -> Performance:
                return read_performance(source, chosen, detection, progress=report)

            if wanted != self._tracking_for or not self.activity.busy:
                self._tracking_for = wanted
                self.activity.run("Tracking…", track, tracked)
            return None
        performance = self.performance = replace(self.performance, carry=chosen.carry)
        keyframes, settings = self.clip.keyframes(), values | self.transfer.values()
        settings |= self.model.values()
        return lambda: reenact_performance(performance, target, keyframes, **settings)

    def _show(self, scene: display.Scene) -> None:
        if not self._landmarks:
            return
        *keyframes, target = self._landmarks
        guests: dict[int, Sequence[Guest]] = {}
        if scene.wish.layout == display.EDITING:
            guests = {index: [each] for index, each in enumerate(keyframes)}
            guests[len(scene.panels) - 2] = [target]
            if isinstance(scene.frames, Reenactment):
                guests[0] = [self._clip_guest(self.performance or scene.frames.performance)]
        self.display.show(scene, target.snapshot.layer, guests)
        self._slider_moved()
        self.plots.follow(scene.frames)
        notes = [note for each in self._landmarks for note in each.notes]
        self.findings.follow(scene.frames, [scene.frames.summary, *notes])

    def _revealed(self, name: str) -> None:
        """The user has switched on the layer of another layout."""
        ticks = {views.LANDMARKS: self.with_landmarks, views.MESH: self.with_mesh}
        if name in ticks:
            ticks[name].setChecked(True)
        elif name in self.display.layout_of:
            self.shown.setCurrentText(self.display.layout_of[name])

    def _clip_guest(self, performance: Performance) -> ClipPoints:
        if self.clip_points is None:
            self.clip_points = ClipPoints(self.viewer, performance, 0)
            self.clip_points.corrected.connect(self._corrected)
        self.clip_points.show_frame(performance, min(self.display.frame, len(performance.clip) - 1))
        self.clip_points.add_layers()
        return self.clip_points

    def _corrected(self, performance: Performance, is_final: bool) -> None:
        self.performance = performance
        with self.refusals():
            self.performance = performance.save() if is_final else performance
            self.update_result()
        self._follow_with_points()

    def _slider_moved(self) -> None:
        with self.refusals():
            self.display.slider_moved()
            self.plots.slider_moved()
            self._follow_with_points()

    def _follow_with_points(self) -> None:
        frames, performance = self.frames, self.performance
        if not (isinstance(frames, Reenactment) and performance and self.clip_points):
            return
        if self.clip_points.points.visible and frames.performance.clip is performance.clip:
            self.clip_points.show_frame(performance, self.display.frame)

    def shut_down(self) -> None:
        self._landmarks = []
        for part in (self.display, self.plots, self.findings, self.export.activity):
            part.stop()
        if self.clip_points:
            self.clip_points.close()
            self.clip_points = None
        super().shut_down()

    def state(self) -> dict[str, Any]:
        """What a workspace keeps of this widget."""
        return {
            "keyframes": self.keyframes.state(),
            "clip": self.clip.state(),
            "video": self._is_video,
            "target": self.target.layer and self.target.layer.name,
            "settings": self.transfer.values() | self.model.values() | self.detection.values(),
            "shown": self.shown.currentText(),
            "level": self.level.value(),
            "marks": [self.with_landmarks.isChecked(), self.with_mesh.isChecked()],
            "has_run": bool(self._landmarks),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._pause()
        self.tabs.setCurrentIndex(int(state["video"]))
        self.target.setCurrentIndex(self.target.findText(state["target"] or ""))
        self.keyframes.restore(state["keyframes"])
        self.clip.restore(state["clip"])
        for settings in (self.transfer, self.model, self.detection):
            settings.set_values(state["settings"])
        self.shown.setCurrentText(state["shown"])
        self.level.setValue(state["level"])
        for tick, ticked in zip((self.with_landmarks, self.with_mesh), state["marks"], strict=True):
            tick.setChecked(ticked)
        if state["has_run"]:
            self.start()
