"""Transfer expression: a source and a target in, and every stage of the transfer out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from napari import Viewer
from napari.layers import Image, Labels, Layer
from qtpy.QtCore import QSignalBlocker, QTimer
from qtpy.QtWidgets import QCheckBox, QLineEdit

from napari_fet.evaluation.settings import ScoreSettings
from napari_fet.face import Face
from napari_fet.geometry.panels import View
from napari_fet.io.files import StrPath
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin import pictures
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.board.board import Guest
from napari_fet.plugin.board.painting import new_labels
from napari_fet.plugin.expressions import NamedExpression, ask_for_expression
from napari_fet.plugin.findings import Findings
from napari_fet.plugin.following import follow_person
from napari_fet.plugin.forms import Picker, SettingsForm, button, choice, form, row
from napari_fet.plugin.landmarks.layer import LandmarkLayer, add_in_turn, with_landmarks
from napari_fet.plugin.layers import ViewLayers, is_ours
from napari_fet.plugin.transfer.inputs import guess_three, source_pairs
from napari_fet.plugin.transfer.pin import Pin
from napari_fet.plugin.transfer.probe import ProbeReadout
from napari_fet.plugin.transfer.saving import Saving
from napari_fet.plugin.transfer.steps import StepsForm
from napari_fet.plugin.transfer.wavelets import WaveletPanel
from napari_fet.plugin.work import plain_label
from napari_fet.static.aligned import ROLES
from napari_fet.static.applying import Transfer
from napari_fet.static.expression import expression_between
from napari_fet.static.settings import TransferSettings
from napari_fet.views import stages
from napari_fet.views.lesson import VIEWS, Request, Shown, show
from napari_fet.views.preview import Preview, frame_still_fits, needs_preview

_PAUSE = 200  # ms without a change, after which a preview gives way to the full result


class TransferWidget(FetWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.shown: Shown | None = None
        self.landmarks: list[LandmarkLayer] = []  # with a stored expression, only the target's
        self.stored: NamedExpression | None = None
        self.findings = Findings(self.activity)
        self.whole = ViewLayers(self.viewer)
        self._request: Request | None = None
        self._faces: tuple[Face, ...] = ()
        self._sources: dict[tuple[Layer, Layer], list[LandmarkLayer]] = {}
        self._preview: Preview | None = None
        self._settling = QTimer(self, singleShot=True, interval=_PAUSE, timeout=self._compute)
        self._view_of_layer: dict[str, str] = {}

        self.inputs = {
            role: self.layer_choice(guess=lambda layers, at=index: guess_three(layers)[at])
            for index, role in enumerate(ROLES)
        }
        self.expression = QLineEdit(placeholderText="A file, or a mix", clearButtonEnabled=True)
        self.expression.setToolTip("A stored expression to use in place of the source's pictures")
        self.strengths = SettingsForm(TransferSettings, ["shape_strength", "shading_strength"])
        self.steps = StepsForm()
        self.basics = SettingsForm(TransferSettings, ["method", "strength"])
        self.picker, self.sentence, self.band = Picker(VIEWS, "result"), plain_label(), choice()
        self._band_row = form({"Band": self.band})
        self._band_row.hide()
        self.probe, self.pin = ProbeReadout(self.board), Pin()
        self.show_points = QCheckBox("Points", checked=True, toolTip="Show the landmarks")
        self.parts = SettingsForm(TransferSettings, ["regions", "side", "mouth", "shape"])
        self.limit = self.layer_choice(Labels, guess=lambda _: None, none="none")
        self.wavelets = WaveletPanel()
        self.detection, self.scoring = SettingsForm(DetectionSettings), SettingsForm(ScoreSettings)
        self.saving = Saving(self)

        *source, target = ((stages.TITLES[role], each) for role, each in self.inputs.items())
        ask = button("Open…", lambda: self.open_expression(ask_for_expression(self)))
        self.add(form(dict([*source, ("Or an expression", row(self.expression, ask)), target])))
        self.add(self.basics, button("Transfer", self.run), self.picker, self._band_row)
        self.add(self.sentence, row(self.pin, self.probe.switch, self.show_points), self.probe)
        paint = button("Paint a limit", self._paint_limit, "Only what you paint may change")
        self.add_section("Shape and shading", self.strengths, self.steps)
        self.add_section("Regions", self.parts, form({"Limit": self.limit}), paint)
        self.wavelet_section = self.add_section("Wavelets", self.wavelets)
        self.add_section("Models", self.detection, self.scoring)
        self.add_section("Save and export", self.saving)

        for control in (*self._forms, self.scoring, self.pin):
            control.changed.connect(self.redraw)
        for signal in (*(each.chosen for each in self.inputs.values()), self.detection.changed):
            signal.connect(self._inputs_changed)
        self.expression.editingFinished.connect(self._expression_typed)
        self.expression.textChanged.connect(lambda text: None if text else self._expression_typed())
        self.band.currentTextChanged.connect(self.redraw)
        self.limit.chosen.connect(self.redraw)
        for switch in (self.probe.switch, self.show_points):
            switch.toggled.connect(self.redraw)
        self.picker.picked.connect(self._view_picked)
        self.board.revealed.connect(lambda name: self.picker.pick(self._view_of_layer[name]))
        self.listen_to_mouse(self.viewer.mouse_move_callbacks, self.probe.hovered)
        self.listen(self.viewer.dims.events.current_step, self._picture_changed)

    @property
    def busy(self) -> bool:
        return super().busy or self.wavelets.busy or self.findings.busy or self._settling.isActive()

    @property
    def _forms(self) -> tuple[Any, ...]:
        return self.basics, self.strengths, self.steps, self.parts, self.wavelets

    @property
    def _roles(self) -> tuple[str, ...]:
        """Those that a layer plays."""
        return ROLES[2:] if self.stored else ROLES

    @property
    def result(self) -> Transfer | None:
        return self.shown.transfer if self.shown else None

    def settings(self) -> TransferSettings:
        return TransferSettings(**{k: v for each in self._forms for k, v in each.values().items()})

    def set_settings(self, values: dict[str, Any]) -> None:
        for control in (*self._forms, self.detection):
            control.set_values(values)

    def open_expression(self, text: StrPath) -> None:
        """Take a stored expression, or a mix of them, as the source."""

        def opened(stored: NamedExpression) -> None:
            self._use(stored)
            if self.inputs["target"].layer is None:
                self.activity.say("Open a picture, choose it as the target, then Transfer.")
            else:
                self.run()

        if text:
            self.activity.run("Opening…", lambda _: NamedExpression.read(text), opened)

    def _expression_typed(self) -> None:
        text, had_run = self.expression.text().strip(), bool(self.landmarks)
        if self.stored and not text:
            self._use(None)
            if had_run:
                self.run()
        elif self.expression.isModified():
            self.expression.setModified(False)
            self.open_expression(text)

    def _use(self, stored: NamedExpression | None) -> None:
        self.stored, self.landmarks = stored, []
        self.expression.setText(stored.text if stored else "")
        for role, control in self.inputs.items():
            control.setEnabled(role in self._roles)
        if stored and self.inputs["target"].layer is None:  # a lone picture was guessed neutral
            self.inputs["target"].choose(self.inputs["neutral"].layer)

    def run(self) -> None:
        """Find the faces, transfer, and from then on follow every change."""
        text = self.expression.text().strip()
        if text and not (self.stored and self.stored.text.strip() == text):
            return self.open_expression(text)
        with self.refusals():
            *source, target = (
                pictures.require(self.inputs[role].layer, stages.TITLES[role].lower())
                for role in self._roles
            )
            pairs = [(source[0], source[1])] if source else []
            if self.picker.current == "sources":
                offered = [e for e in self.viewer.layers if isinstance(e, Image) and not is_ours(e)]
                pairs += source_pairs(offered)
            wanted = [target, *(image for pair in pairs for image in pair)]

            def found(landmarks: list[LandmarkLayer]) -> None:
                self._sources |= {
                    pair: landmarks[2 * n + 1 : 2 * n + 3] for n, pair in enumerate(pairs)
                }
                inputs = [*landmarks[1 : len(source) + 1], landmarks[0]]
                add_in_turn(self.activity, inputs, lambda: self._start(inputs))

            with_landmarks(
                self.viewer,
                self.activity,
                wanted,
                found,
                with_layers=False,
                **self.detection.values(),
            )

    def open_files(
        self,
        neutral: StrPath | None,
        expression: StrPath,
        target: StrPath,
        settings: TransferSettings,
        detection: DetectionSettings,
    ) -> None:
        """Open picture files, unless they are open, and show their transfer.

        Without `neutral`, `expression` is a stored one.
        """
        paths = [neutral, expression, target] if neutral else [target]

        def read(_report: Any) -> tuple[NamedExpression | None, list[Any]]:
            stored = None if neutral else NamedExpression.read(expression)
            return stored, list(map(read_picture, paths))

        def opened(stored: NamedExpression | None, images: list[Any]) -> None:
            self._use(stored)
            for role, path, picture in zip(self._roles, paths, images, strict=True):
                self.inputs[role].choose(pictures.layer_for(self.viewer, path, picture))
            self.set_settings(settings.as_mapping() | detection.as_mapping())
            self.run()

        self.activity.run("Opening…", read, lambda both: opened(*both))

    def redraw(self) -> None:
        if not self.landmarks:
            return
        with self.refusals():
            follow_person(self.landmarks[:-1])
            faces = tuple(each.face() for each in self.landmarks)
            last, before = self._request, self._faces
            is_same = last and all(map(frame_still_fits, faces, before))
            if self.stored:
                source = self.stored.expression
            elif last and faces[:2] == before[:2]:  # only the target's points have moved
                source = last.expression
            else:
                source = expression_between(*faces[:2])
            self._faces = faces
            is_same = is_same and last and last.settings.shape == self.parts.values()["shape"]
            request = self._request = Request(
                source,
                faces[-1],
                self.settings(),
                self.painted(self.limit.layer, self.landmarks[-1].snapshot.layer, self.redraw),
                self.picker.current,
                self.band.currentText(),
                last.frames if last and is_same else None,
                self.scoring.values()["recognizer"],
                self._source_faces() if self.picker.current == "sources" else {},
            )
            is_showing = request.frames and self.board.views.get(stages.RESULT) in self.board.wanted
            if last and last.view == request.view and is_showing and needs_preview(faces):
                self.activity.redraw(lambda: self._previewed(request, faces), self._show_preview)
                self._settling.start()
            else:
                self._compute()

    def _compute(self) -> None:
        self._settling.stop()
        if request := self._request:
            self.activity.redraw(lambda: show(request), lambda shown: self._show(request, shown))

    def _previewed(self, request: Request, faces: Sequence[Face]) -> View:
        frames: Any = request.frames
        if not self._preview or self._preview.frames is not frames:
            self._preview = Preview(faces, frames)
        return self._preview.result(faces, request)

    def _show_preview(self, view: View) -> None:
        if self.shown and self.board.views.get(view.name) in self.board.wanted:
            self.board.views.show(view, self.board.placements[self.shown.roles.index("result")])

    def shut_down(self) -> None:
        self._settling.stop()
        self.findings.stop()
        super().shut_down()

    def _start(self, landmarks: list[LandmarkLayer]) -> None:
        if len(landmarks) != len(self._roles):
            return  # the source changed meanwhile
        self.landmarks, self._request = landmarks, None
        self.findings.stop()
        for role, each in zip(self._roles, landmarks, strict=True):
            self.inputs[role].choose(each.snapshot.layer)
            self.follow(each, self.redraw, each.changed)
            self.follow(each.snapshot.layer, self._picture_changed, each.snapshot.layer.events.data)
        self.redraw()

    def _inputs_changed(self) -> None:
        chosen = [self.inputs[role].layer for role in self._roles]
        if self.landmarks and None in chosen:
            self.landmarks = []
            self.activity.say("An input is gone. Choose another layer, then Transfer.")
        elif self.landmarks:
            self.run()

    def _picture_changed(self) -> None:
        if not all(each.snapshot.is_current(self.viewer) for each in self.landmarks):
            self.run()

    def _view_picked(self) -> None:
        self.sentence.setText(VIEWS[self.picker.current])
        if self.picker.current == "sources" or not self.landmarks:
            self.run()
        else:
            self.redraw()

    def _source_faces(self) -> dict[str, Any]:
        for landmarks in self._sources.values():
            follow_person(landmarks)
        return {
            pair[1].name: tuple(each.face() for each in landmarks)
            for pair, landmarks in self._sources.items()
            if all(image in self.viewer.layers for image in pair)
        }

    def _paint_limit(self) -> None:
        if self.result is None:
            self.activity.say("Transfer first, then paint on the target.", refusal=True)
            return
        self.limit.choose(new_labels(self.viewer, self.result.aligned.target, "Transfer limit"))
        self.activity.say("Paint on the target. Only what you paint changes.")

    def _show(self, request: Request, shown: Shown) -> None:
        if not self.landmarks:
            return
        if self._request and self._request.target.image is request.target.image:
            self._request = replace(self._request, frames=shown.frames)
        was_on_board, self.shown = bool(self.board.panels), shown
        self.sentence.setText(shown.sentence)
        self.findings.follow(shown.transfer, (n for each in self.landmarks for n in each.notes))
        self.wavelets.follow(shown.transfer)
        self._offer_bands(shown.transfer, request.view)
        self.probe.follow(shown, self.band.currentText())
        target = self.landmarks[-1].snapshot.layer
        is_new = self.whole.get("Result") is None
        above_target = self.viewer.layers.index(target) + 1
        result = self.whole.show(
            View("Result", shown.transfer.image), pictures.placement_of(target), above_target
        )
        if request.view == "in place":
            if was_on_board:
                self.board.leave(zoom_to=result)
            for each in self.landmarks:  # pictures opened together lie on top of one another
                is_shown = each is self.landmarks[-1] and self.show_points.isChecked()
                if each.points.visible != is_shown:
                    each.points.visible = is_shown
            result.visible = True
            return
        if is_new:
            result.visible = False
            self.listen(result.events.visible, self._result_switched)
        panels = self.pin.over(shown)
        self._view_of_layer |= {
            v.name: request.view for panel in panels if panel for v in panel.views
        }
        self.board.show(panels, shown.columns, self._guests(shown.roles))

    def _result_switched(self, event: Any) -> None:
        if event.source.visible and self.board.panels:
            self.picker.pick("in place")

    def _guests(self, roles: list[str]) -> dict[int, Sequence[Guest]]:
        """Each picture's landmarks, in the last panel that shows it if it plays two roles."""
        places = {
            each: roles.index(role)
            for role, each in zip(self._roles, self.landmarks, strict=True)
            if role in roles and self.show_points.isChecked()
        }
        guests: dict[int, Sequence[Guest]] = {index: [each] for each, index in places.items()}
        if self.painting and self.painting.labels in self.viewer.layers:
            index = roles.index("target")
            guests[index] = [self.painting, *guests.get(index, ())]
        return guests

    def _offer_bands(self, transfer: Transfer, view: str) -> None:
        bands = list(transfer.blend.weights) if transfer.blend else []
        if bands != [self.band.itemText(index) for index in range(self.band.count())]:
            chosen = self.band.currentText()
            with QSignalBlocker(self.band):
                self.band.clear()
                self.band.addItems(bands)
                self.band.setCurrentText(chosen if chosen in bands else stages.usual_band(transfer))
        self._band_row.setVisible(
            bool(bands) and (view in stages.BAND_STAGES or self.probe.switch.isChecked())
        )

    def state(self) -> dict[str, Any]:
        layers = {role: control.layer for role, control in self.inputs.items()}
        layers["limit"] = self.limit.layer
        return {
            "layers": {role: layer.name for role, layer in layers.items() if layer is not None},
            "settings": self.settings().as_mapping(),
            "smallest_face": self.detection.values()["smallest_face"],
            "expression": self.stored.state() if self.stored else None,
            "detector": self.detection.values()["detector"],
            "view": self.picker.current,
            "band": self.band.currentText(),
            "pin": self.pin.state(),
            "has_run": bool(self.landmarks),
        }

    def restore(self, state: dict[str, Any]) -> None:
        stored = state.get("expression")
        self._use(NamedExpression.restored(stored) if stored else None)
        for role, control in (self.inputs | {"limit": self.limit}).items():
            name = state["layers"].get(role)
            control.choose(self.viewer.layers[name] if name else None)
        settings = TransferSettings.from_mapping(state["settings"]).as_mapping()
        settings |= {"smallest_face": state["smallest_face"]}
        self.set_settings(settings | {"detector": state.get("detector", "auto")})
        self.pin.restore(state["pin"])
        with QSignalBlocker(self.picker):
            self.picker.pick(state["view"])
        self.band.clear()
        self.band.addItem(state["band"])
        if state["has_run"]:
            self.run()
