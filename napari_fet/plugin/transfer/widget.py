"""Transfer expression: a source and a target in, and every stage of the transfer out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from napari import Viewer
from napari.layers import Image, Labels, Layer
from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QCheckBox

from napari_fet.evaluation.settings import ScoreSettings
from napari_fet.face import Face
from napari_fet.geometry.panels import View
from napari_fet.io.files import StrPath
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin import pictures
from napari_fet.plugin.board.painting import new_labels
from napari_fet.plugin.board.result import ResultLayer
from napari_fet.plugin.board.scene import InPlace, Overlay, Scene
from napari_fet.plugin.board.taking import Stages, Taking
from napari_fet.plugin.expressions import NamedExpression
from napari_fet.plugin.findings import Findings
from napari_fet.plugin.following import follow_person
from napari_fet.plugin.forms import (
    LayerChoice,
    Picker,
    SettingsForm,
    button,
    choice,
    form,
    row,
)
from napari_fet.plugin.landmarks.layer import LandmarkLayer
from napari_fet.plugin.lesson import lesson_button
from napari_fet.plugin.live import LiveWidget
from napari_fet.plugin.transfer.controls import TransferControls
from napari_fet.plugin.transfer.inputs import TransferInputs
from napari_fet.plugin.transfer.other_sources import OtherSources
from napari_fet.plugin.transfer.pin import Pin
from napari_fet.plugin.transfer.probe import ProbeSwitch
from napari_fet.plugin.transfer.saving import FinishedTransfer, SaveButtons
from napari_fet.plugin.work import Lull, plain_label
from napari_fet.plugin.workspace import ask_and_save
from napari_fet.static.applying import Transfer
from napari_fet.static.expression import Expression, expression_between
from napari_fet.static.mixing import is_photograph
from napari_fet.static.settings import TransferSettings
from napari_fet.views import stages
from napari_fet.views.lesson import VIEWS, Request, Shown, show
from napari_fet.views.lesson_parts import Part
from napari_fet.views.preview import Preview, frame_still_fits, needs_preview


class TransferWidget(LiveWidget):
    """`landmarks` has one for each of the inputs' roles, and so the target's last."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.shown: Shown | None = None
        self.findings, self.whole = Findings(self.activity), ResultLayer(self.viewer)
        self._request: Request | None = None
        self._faces: tuple[Face, ...] = ()
        self._roles: tuple[str, ...] = ()
        self._others = OtherSources(self.viewer)
        self._preview: Preview | None = None
        self._settling = Lull(self, self._compute_in_full)

        self.sources = TransferInputs(self.board, self.layer_choice)
        self.inputs = self.sources.choices
        self.controls = TransferControls()
        self.scoring = SettingsForm(ScoreSettings)
        self.limit, self.eraser = (
            self.layer_choice(Labels, guess=lambda _: None, none="none") for _ in range(2)
        )
        self.picker = Picker(VIEWS, "result", columns=6, numbered=len(stages.STAGES))
        self.sentence, self.band = plain_label(), choice()
        self.probe, self.pin = ProbeSwitch(self.board), Pin()
        self.show_points = QCheckBox("Points", checked=True, toolTip="Show the landmarks")
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        self._band_row = form({"Band": self.band})
        self._band_row.hide()
        self.taking = Taking(self, lambda: self.result.inputs if self.result else [], self._stages)
        reset = button("Reset", self.reset, "Put every setting back to its default")
        self.add(self.sources, self.controls.basics)
        self.add(row(button("Transfer", self._transfer_pressed), reset, lesson_button(self)))
        self.add(self.controls.changes, self.picker, self._band_row)
        self.add(row(self.pin, self.probe, self.show_points), self.taking, self.sentence)
        erase = button(
            "Erase shading",
            lambda: self._paint(self.eraser, "Erased shading", 0.1),
            "Where you paint, the skin moves but gets no shading",
        )
        limit = button(
            "Paint a limit",
            lambda: self._paint(self.limit, "Transfer limit", 0.25),
            "Only what you paint may change",
        )
        self.wavelet_section = self.add_section("Wavelets", self.controls.wavelets)
        self.add_section(
            "Shape and shading",
            self.controls.strengths,
            self.controls.steps,
            form({"Erased": row(self.eraser, erase)}),
        )
        self.add_section("Regions", self.controls.parts, form({"Limit": row(self.limit, limit)}))
        self.add_section("The target's own expression", self.controls.existing)
        self.add_section("Models", self.detection, self.scoring)
        saving = SaveButtons(
            self.activity,
            self._finished,
            lambda *named: self.ask_save_path("Save", *named),
            lambda: ask_and_save(self),
        )
        self.add_section("Save", saving)

    def _connect(self) -> None:
        for control in (*self.controls.forms, self.scoring):
            control.changed.connect(self.redraw)
        for signal in (self.band.currentTextChanged, self.limit.chosen, self.eraser.chosen):
            signal.connect(self.redraw)
        for signal in (
            self.pin.changed,
            self.probe.toggled,
            self.probe.moved,
            self.show_points.toggled,
        ):
            signal.connect(self._present_again)
        self.sources.changed.connect(self.inputs_changed)
        self.sources.expression_asked.connect(self.open_expression)
        self.picker.picked.connect(self._view_picked)
        self.listen(self.board.revealed, self._revealed)
        self.listen_to_mouse(self.viewer.mouse_move_callbacks, self.probe.hovered)

    @property
    def busy(self) -> bool:
        return (
            super().busy
            or self.controls.wavelets.busy
            or self.findings.busy
            or self._settling.isActive()
        )

    @property
    def _painted_choices(self) -> dict[str, LayerChoice]:
        return {"limit": self.limit, "erase": self.eraser}

    @property
    def result(self) -> Transfer | None:
        return self.shown.transfer if self.shown else None

    def set_settings(self, values: Mapping[str, Any]) -> None:
        self.controls.set_values(values)
        if values.keys() & self.detection.controls.keys():
            self.detection.set_values(values)

    def reset(self) -> None:
        for control in self._painted_choices.values():
            control.choose(None)
        self.set_settings(TransferSettings().as_mapping())

    def open_expression(self, text: StrPath) -> None:
        """Take a stored expression, or a mix of them, as the source."""

        def opened(stored: NamedExpression) -> None:
            self.pause()
            self.sources.use(stored)
            if self.inputs["target"].layer is None:
                self.activity.say("Open a picture, choose it as the target, then Transfer.")
            else:
                self.run()

        if text:
            self.activity.run("Opening…", lambda _: NamedExpression.read(text), opened)

    def open_files(
        self,
        neutral: StrPath | None,
        expression: StrPath,
        target: StrPath,
        settings: TransferSettings,
        detection: DetectionSettings,
    ) -> None:
        """Open picture files, unless they are open, and show their transfer.

        Without `neutral`, `expression` is a lone photograph or a stored expression.
        """
        is_pictured = neutral or (is_photograph(expression) and Path(expression).is_file())
        roles = {"neutral": neutral, "expression": is_pictured and expression, "target": target}
        paths: dict[str, Any] = {role: path for role, path in roles.items() if path}

        def read(_report: Any) -> tuple[NamedExpression | None, list[Any]]:
            stored = None if is_pictured else NamedExpression.read(expression)
            return stored, list(map(read_picture, paths.values()))

        def opened(stored: NamedExpression | None, images: list[Any]) -> None:
            self.pause()
            self.sources.use(stored)
            self.reset()
            self.inputs["neutral"].choose(None)
            for (role, path), picture in zip(paths.items(), images, strict=True):
                self.inputs[role].choose(pictures.layer_for(self.viewer, path, picture))
            self.set_settings(settings.as_mapping() | detection.as_mapping())
            self.run()

        self.activity.run("Opening…", read, lambda both: opened(*both))

    def start_part(self, part: Part, layers: Sequence[Image]) -> None:
        """Go to the state that a part of the lesson starts from."""
        self.probe.setChecked(False)
        self.show_points.setChecked(part.view == "landmarks")
        names = {role: layer.name for role, layer in zip(self.inputs, layers, strict=True)}
        state = {"layers": names, "settings": part.settings, "view": part.view, "band": part.band}
        self.restore(DetectionSettings().as_mapping() | state | {"pin": None, "has_run": True})

    def run(self) -> None:
        if text := self.sources.unread_text:
            self.open_expression(text)
        else:
            super().run()

    def input_layers(self) -> list[Image]:
        """Those of the roles, after the other sources' if those are compared."""
        layers = self.sources.layers()
        others = self._others.pairs() if self.picker.current == "sources" else []
        return [*(layer for pair in others for layer in pair), *layers]

    def started(self) -> None:
        self._roles, self._request = self.sources.roles, None
        self.landmarks = self.landmarks[-len(self._roles) :]
        self.findings.stop()
        with QSignalBlocker(self.sources):
            for control in self.inputs.values():  # so that a new layer changes no guess
                control.choose(control.layer)

    def job(self) -> Callable[[], Shown | View]:
        follow_person(self.landmarks[:-1])
        faces, settings = tuple(each.face() for each in self.landmarks), self.controls.settings()
        last, target = self._request, self.landmarks[-1].snapshot.layer
        is_same = last and last.settings.shape == settings.shape
        is_same = is_same and all(map(frame_still_fits, faces, self._faces))
        request = self._request = Request(
            self._expression(faces),
            faces[-1],
            settings,
            self.painted(self.limit, target),
            self.picker.current,
            self.band.currentText(),
            last.frames if last and is_same else None,
            self.scoring.values()["recognizer"],
            self._others.faces(self.landmarks[:-1]) if self.picker.current == "sources" else {},
            self.painted(self.eraser, target),
        )
        self._faces = faces
        has_close_up = request.frames and request.view not in ("in place", "methods", "sources")
        if last and last.view == request.view and has_close_up and needs_preview(faces):
            self._settling.start()
            return lambda: self._previewed(request, faces)
        self._settling.stop()
        return lambda: show(request)

    def show_result(self, result: Shown | View) -> None:
        if isinstance(result, View):
            return self._show_preview(result)
        shown, transfer, request = result, result.transfer, self._request
        if request and request.target.image is transfer.aligned.given.image:
            self._request = replace(request, frames=shown.frames)
        self.shown = shown
        self.sentence.setText(shown.sentence)
        notes = [note for each in self.landmarks for note in each.notes]
        self.findings.follow(transfer, [*(request.expression.notes if request else ()), *notes])
        painted = (name for name, each in self._painted_choices.items() if each.layer is not None)
        self.controls.follow(transfer, self.picker.current == "methods", painted)
        self._offer_bands(transfer)
        self.whole.lay_over(self.landmarks[-1].snapshot.layer, View("Result", transfer.image))
        self._present()

    def pause(self) -> None:
        self._settling.stop()
        self.findings.stop()
        super().pause()

    def shut_down(self) -> None:
        super().shut_down()
        self.whole.discard()

    def _transfer_pressed(self) -> None:
        """Only a pair that was asked for counts as a source, not one that was passed on the way."""
        neutral, expressive = self.inputs["neutral"].layer, self.inputs["expression"].layer
        if not self.sources.stored and neutral is not None and expressive is not None:
            self._others.add(neutral, expressive)
        self.run()

    def _expression(self, faces: Sequence[Face]) -> Expression:
        if self.sources.stored:
            return self.sources.stored.expression
        if self._request and faces[:-1] == self._faces[:-1]:  # only the target's points have moved
            return self._request.expression
        return expression_between(faces[0] if len(faces) == 3 else None, faces[-2])

    def _compute_in_full(self) -> None:
        if request := self._request:
            self.compute(lambda: show(request), self.show_result)

    def _previewed(self, request: Request, faces: Sequence[Face]) -> View:
        frames: Any = request.frames
        if not self._preview or self._preview.frames is not frames:
            self._preview = Preview(faces, frames)
        return self._preview.result(faces, request)

    def _show_preview(self, view: View) -> None:
        if isinstance(scene := self.scene, Scene):
            panels = [
                panel
                and replace(
                    panel, views=tuple(view if v.name == view.name else v for v in panel.views)
                )
                for panel in scene.panels
            ]
            self.present(replace(scene, panels=panels))

    def _present(self) -> None:
        if not (shown := self.shown) or not self.landmarks:
            return
        overlays = self._overlays()
        if shown.view == "in place" and self.whole.layer is not None:
            return self.present(InPlace(self.whole.layer, overlays=overlays.get("target", ())))
        placed = {shown.roles.index(r): each for r, each in overlays.items() if r in shown.roles}
        scene = Scene(self.pin.over(shown), shown.columns, placed, has_stages=True)
        self.present(self.probe.over(scene, shown, self.band.currentText()))

    def _present_again(self) -> None:
        if self.result and self.landmarks:
            self.use_board()
            self._offer_bands(self.result)
            self._present()

    def _overlays(self) -> dict[str, list[Overlay]]:
        """By role. A picture that plays two has its landmarks in the later one's panel."""
        roles: dict[LandmarkLayer, str] = dict(zip(self.landmarks, self._roles, strict=True))
        overlays: dict[str, list[Overlay]] = {"target": [*self.paintings.values()]}
        for landmarks, role in roles.items() if self.show_points.isChecked() else ():
            overlays.setdefault(role, []).append(landmarks)
        return dict(sorted(overlays.items(), key=lambda item: item[0] == "target"))

    def _view_picked(self) -> None:
        self.sentence.setText(VIEWS[self.picker.current])
        if self.picker.current == "sources" or not self.landmarks:
            self.run()
        else:
            self.redraw()

    def _revealed(self, layer: Layer) -> None:
        if layer is self.whole.layer:
            self.picker.pick("in place")

    def _paint(self, control: LayerChoice, name: str, brush: float) -> None:
        if self.result is None:
            self.activity.say("Transfer first, then paint on the target.", refusal=True)
            return
        if control.layer is None:
            control.choose(new_labels(self.viewer, self.result.aligned.given, name, brush))
        labels: Any = control.layer
        self.viewer.layers.selection.active, labels.mode = labels, "paint"
        self.activity.say("Paint on the target. Select another layer to put the brush down.")

    def _offer_bands(self, transfer: Transfer) -> None:
        bands, chosen = (
            list(transfer.blend.weights) if transfer.blend else [],
            self.band.currentText(),
        )
        if bands != [self.band.itemText(index) for index in range(self.band.count())]:
            with QSignalBlocker(self.band):
                self.band.clear()
                self.band.addItems(bands)
                self.band.setCurrentText(chosen if chosen in bands else stages.usual_band(transfer))
        is_needed = self.picker.current in stages.BAND_STAGES or self.probe.isChecked()
        self._band_row.setVisible(bool(bands) and is_needed)

    def _band_in_sight(self) -> str:
        """Nothing, and so the usual band, while the list is hidden."""
        return "" if self._band_row.isHidden() else self.band.currentText()

    def _finished(self) -> FinishedTransfer | None:
        detection, band = DetectionSettings(**self.detection.values()), self._band_in_sight()
        return (
            FinishedTransfer(self.result, band, self.sources.stored, detection)
            if self.result
            else None
        )

    def _stages(self) -> Stages:
        shown, band = self.shown, self._band_in_sight()
        assert shown is not None
        return lambda: stages.every_stage(shown.transfer, band, shown.frames)

    def own_state(self) -> dict[str, Any]:
        return {
            "layers": self.chosen_names(self.inputs | self._painted_choices),
            "settings": self.controls.settings().as_mapping(),
            "expression": self.sources.stored.state() if self.sources.stored else None,
            "view": self.picker.current,
            "band": self.band.currentText(),
            "pin": self.pin.state(),
            "points": self.show_points.isChecked(),
        }

    def restore_own(self, state: dict[str, Any]) -> None:
        stored = state.get("expression")
        self.sources.use(NamedExpression.restored(stored) if stored else None)
        self.choose_named(self.inputs | self._painted_choices, state["layers"])
        self.set_settings(TransferSettings.from_mapping(state["settings"]).as_mapping())
        self.pin.restore(state["pin"])
        self.show_points.setChecked(state.get("points", self.show_points.isChecked()))
        self.picker.set_current(state["view"])
        self.band.clear()
        self.band.addItem(state["band"])
