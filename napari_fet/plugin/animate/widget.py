"""The Animate widget: keyframes or a clip drive a target along napari's time slider."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from napari import Viewer
from napari.layers import Image, Layer
from qtpy.QtWidgets import QCheckBox, QSpinBox, QTabWidget

from napari_fet.dynamic.animation import animate
from napari_fet.dynamic.keyframes import split_evenly
from napari_fet.dynamic.performance import Performance, read_performance
from napari_fet.dynamic.reenactment import Reenactment, reenact_performance
from napari_fet.dynamic.sequence import Frames
from napari_fet.dynamic.settings import AnimationSettings, ModelSettings, ReenactSettings
from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin.animate import display
from napari_fet.plugin.animate.inputs import ClipInputs, KeyframeInputs, is_stack
from napari_fet.plugin.animate.output import Export, Plots
from napari_fet.plugin.board.scene import Overlay
from napari_fet.plugin.board.taking import Taking
from napari_fet.plugin.expressions import NamedExpression
from napari_fet.plugin.findings import Findings
from napari_fet.plugin.following import follow_person
from napari_fet.plugin.forms import SettingsForm, button, choice, form, row
from napari_fet.plugin.landmarks.clip_points import ClipPoints
from napari_fet.plugin.landmarks.layer import LandmarkLayer
from napari_fet.plugin.lesson import lesson_button
from napari_fet.plugin.live import LiveWidget
from napari_fet.plugin.pictures import require
from napari_fet.plugin.work import Report
from napari_fet.static.bands import WAVELETS
from napari_fet.static.settings import TransferSettings
from napari_fet.views import animation as views
from napari_fet.views.lesson_parts import Part
from napari_fet.views.remarks import model_remarks, transfer_remarks

_TRANSFER = (
    "method", "strength", "shape_strength", "shading_strength", "shape", "mouth", "regions", "side",
    "existing", "take_off", "wavelet", "levels",
)  # fmt: skip


def _likely_target(layers: list[Layer]) -> Layer | None:
    named = [layer for layer in layers if "target" in layer.name.lower()]
    named.sort(key=lambda layer: layer.name != "Target")  # the one that came with the keyframes
    return next(iter(named or [each for each in layers[::-1] if not is_stack(each)]), None)


class AnimationWidget(LiveWidget):
    """Once Animate has been pressed, the result follows every setting and landmark."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.display, self.findings = (
            display.Display(self.viewer, self.present),
            Findings(self.activity),
        )
        self.performance: Performance | None = None
        self.clip_points: ClipPoints | None = None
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
        self.model = SettingsForm(ModelSettings)
        self.taking = Taking(
            self,
            self._files,
            times=lambda: self.frames and self.frames.playback.times,
            marks=self._marks,
        )
        self.plots, self.export = Plots(self.display), Export(self, lambda: self.frames)
        self.add(
            self.tabs,
            form({"Target": self.target}),
            row(
                button("Animate", self.run, "Then press the play button under the canvas."),
                lesson_button(self),
            ),
            form({"Show": self.shown}),
            row(self.with_landmarks, self.with_mesh, self.level),
            self.plots,
            self.taking,
            self.export,
        )
        self.add_section("Transfer", self.transfer)
        self.add_section("K-TensorFace", self.model, self.plots.factors)
        self.add_section("Detection", self.detection)
        self._connect()
        self._offer_layers()

    def _connect(self) -> None:
        for each in (self.keyframes, self.clip, self.transfer, self.model):
            each.changed.connect(self.redraw)
        for signal in (self.shown.currentTextChanged, self.level.valueChanged):
            signal.connect(self.redraw)
        for tick in (self.with_landmarks, self.with_mesh):
            tick.toggled.connect(self.redraw)
        for signal in (self.keyframes.chosen, self.clip.chosen):
            signal.connect(self.inputs_changed)
        self.keyframes.expression_asked.connect(self.add_expression)
        self.target.activated.connect(self._offer_layers)
        self.target.activated.connect(self.inputs_changed)
        self.tabs.currentChanged.connect(lambda _: self.pause())
        self.listen(self.viewer.dims.events.point, self._slider_moved)
        self.listen(self.board.revealed, self._revealed)
        self.shown.currentTextChanged.connect(
            lambda text: self.level.setVisible(text == display.BANDS)
        )

    @property
    def frames(self) -> Frames | None:
        """The animation on show."""
        return self.display.shown.frames if self.display.shown else None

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

    def input_layers(self) -> list[Image]:
        layers = [] if self._is_video else self.keyframes.layers
        if self._is_video:
            self.clip.source()
        elif len(layers) < 2 and not self.keyframes.has_expressions:
            raise InputError(
                "Tick two keyframes or more, or add an expression. File > Open Sample has four."
            )
        return [*layers, require(self.target.layer, "target")]

    def start_part(self, part: Part, layers: Sequence[Image]) -> None:
        """Go to the state that a part of the lesson starts from."""
        *keyframes, target = (layer.name for layer in layers)
        settings = (
            AnimationSettings().as_mapping() | TransferSettings().as_mapping() | dict(part.settings)
        )
        identity = [1.0] * part.sources if part.sources > 1 else None
        state = (
            self.state()
            | DetectionSettings().as_mapping()
            | {
                "keyframes": {"keyframes": keyframes, "identity": identity, "timing": settings},
                "video": False,
                "target": target,
                "settings": settings,
                "shown": part.view,
                "marks": [False, False],
                "has_run": True,
            }
        )
        self.display.go_to(0)
        self.restore(state)

    def started(self) -> None:
        self._tracking_for = None
        self.findings.stop()
        self.target.choose(self.target.layer)

    def pause(self) -> None:
        self.findings.stop()
        super().pause()

    def _offer_layers(self) -> None:
        super()._offer_layers()
        self.keyframes.offer(self.viewer.layers, self.target.layer, may_guess=not self.landmarks)

    def landmarks_moved(self, landmarks: LandmarkLayer) -> None:
        is_keyframe = landmarks in self.landmarks[1:-1] and not self.keyframes.has_expressions
        if self.frames and not self._is_video and is_keyframe:
            # A keyframe hardly shows beyond its neighbours, so the slider goes to it.
            marks = [-1, *views.keyframe_frames(self.frames), len(self.frames)]
            number = self.landmarks.index(landmarks) % (len(marks) - 2) + 1
            if not marks[number - 1] < self.display.frame < marks[number + 1]:
                self.display.go_to(marks[number])
        super().landmarks_moved(landmarks)

    def job(self) -> Callable[[], display.AnimationPanels] | None:
        if pictures := self.landmarks[:-1]:
            for source in split_evenly(pictures, self.keyframes.sources.value()):
                follow_person(source)
        inputs = [(each.snapshot.layer.name, each.face()) for each in self.landmarks]
        *keyframes, target = (face for _, face in inputs)
        make = self._reenacting(target) if self._is_video else self._animating(keyframes, target)
        ticks = self.with_landmarks.isChecked(), self.with_mesh.isChecked()
        options = display.DisplayOptions(
            self.shown.currentText(), self.level.value(), *ticks, self.display.frame
        )
        return (lambda: display.panels_of(make(), options, inputs)) if make else None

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
                self.refresh()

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

    def show_result(self, shown: display.AnimationPanels) -> None:
        frames = shown.frames
        overlays: dict[int, Sequence[Overlay]] = {}
        if len(shown.inputs) == len(self.landmarks):
            overlays = {panel: [self.landmarks[number]] for number, panel in shown.inputs.items()}
            if isinstance(frames, Reenactment):
                overlays[0] = [self._clip_overlay(self.performance or frames.performance)]
        self.display.show(shown, self.landmarks[-1].snapshot.layer, overlays)
        self._slider_moved()
        self.plots.follow(frames)
        notes = [note for each in self.landmarks for note in each.notes]
        self.findings.follow(frames, [frames.summary, *notes])
        animation = views.animation_of(frames)
        self.model.remark_on(
            model_remarks(
                animation.model if animation else None, ModelSettings(**self.model.values())
            )
        )
        remarks = transfer_remarks(frames.transfer(self.display.frame))
        # Whether the lips part or an expression comes off is a matter of the frame.
        self.transfer.remark_on(
            {
                name: remarks[name]
                for name in ("wavelet", "levels", "shading_strength")
                if name in remarks
            }
        )

    def _revealed(self, layer: Layer) -> None:
        if layer is self.display.whole.layer:
            self.shown.setCurrentText(display.ALONE)
            self.redraw()

    def _files(self) -> list[Any]:
        return [*self.frames.playback.inputs, self.frames.target.path] if self.frames else []

    def _marks(self) -> Any:
        return self.display.shown and self.display.shown.marks

    def _clip_overlay(self, performance: Performance) -> ClipPoints:
        if self.clip_points is None:
            self.clip_points = ClipPoints(self.viewer, performance, 0)
            self.clip_points.corrected.connect(self._corrected)
        self.clip_points.show_frame(performance, min(self.display.frame, len(performance.clip) - 1))
        return self.clip_points

    def _corrected(self, performance: Performance, is_final: bool) -> None:
        self.performance = performance
        with self.refusals():
            self.performance = performance.save() if is_final else performance
            self.refresh()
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
        for part in (self.display, self.plots, self.export.activity):
            part.stop()
        super().shut_down()
        self.display.whole.discard()
        if self.clip_points:
            self.clip_points.close()
            self.clip_points = None

    def own_state(self) -> dict[str, Any]:
        return {
            "keyframes": self.keyframes.state(),
            "clip": self.clip.state(),
            "video": self._is_video,
            "target": self.target.layer and self.target.layer.name,
            "settings": self.transfer.values() | self.model.values() | self.detection.values(),
            "shown": self.shown.currentText(),
            "level": self.level.value(),
            "marks": [self.with_landmarks.isChecked(), self.with_mesh.isChecked()],
        }

    def restore_own(self, state: dict[str, Any]) -> None:
        self.tabs.setCurrentIndex(int(state["video"]))
        self.choose_named({"target": self.target}, state)
        self.keyframes.restore(state["keyframes"])
        self.clip.restore(state["clip"])
        for settings in (self.transfer, self.model, self.detection):
            settings.set_values(state["settings"])
        self.shown.setCurrentText(state["shown"])
        self.level.setValue(state["level"])
        for tick, ticked in zip((self.with_landmarks, self.with_mesh), state["marks"], strict=True):
            tick.setChecked(ticked)
