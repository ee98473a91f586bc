"""Expression gallery: one portrait in, and any expression of the library or mix of them out."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Image
from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QCheckBox

from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.geometry.panels import Panel
from napari_fet.plugin import pictures
from napari_fet.plugin.board.scene import Scene
from napari_fet.plugin.board.taking import Taking
from napari_fet.plugin.docking import open_widget
from napari_fet.plugin.expressions import FILTERS
from napari_fet.plugin.findings import Findings
from napari_fet.plugin.forms import Picker, button, form, row, slider
from napari_fet.plugin.gallery.choosing import THUMBNAIL, Thumbnails, UnitSliders
from napari_fet.plugin.live import LiveWidget
from napari_fet.plugin.work import Activity, Lull, plain_label
from napari_fet.settings import refuse_unknown
from napari_fet.static.applying import Transfer
from napari_fet.static.mixing import Term, as_text, mixed
from napari_fet.views.gallery import THUMBNAILS, VIEWS, Portrait, applied
from napari_fet.views.preview import frame_still_fits


class GalleryWidget(LiveWidget):
    """It starts by itself once there is a portrait. `result` comes when the mouse has paused."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.result: Transfer | None = None
        self._portrait: Portrait | None = None
        self._pictured: Face | None = None
        self._settling, self._picturing = Lull(self, self._finish), Activity(patient=False)
        self.findings = Findings(self.activity)

        self.input = self.layer_choice()
        self.thumbnails, self.units, self.strength = Thumbnails(), UnitSliders(), slider()
        self.thumbnails.choose("happiness")
        self.strength.setRange(0, 2)
        self.strength.setValue(1)
        self.picker, self.text = Picker(VIEWS, "mix"), plain_label()
        self.text.setToolTip("This text also serves in Python, commands, recipes and keyframes")
        self.show_points = QCheckBox("Points", toolTip="Show the landmarks, to correct them")
        self._lay_out()

        for signal in (self.thumbnails.changed, self.units.changed, self.show_points.toggled):
            signal.connect(lambda: self.picker.pick("mix"))
        for signal in (self.picker.picked, self.strength.valueChanged):
            signal.connect(self._mix_changed)
        self.input.chosen.connect(self._portrait_chosen)

    def _lay_out(self) -> None:
        reset = button("Reset", self.reset, "No expression, and every action unit at 0")
        saving = (
            button("Save picture…", self._save_picture, "At the portrait's own size"),
            button("Save mix…", self._save_mix, "As an expression file"),
            button("Stages", self._show_stages, "Open it in Transfer expression, at the defaults"),
        )
        self.add(form({"Portrait": self.input}), self.thumbnails, form({"Strength": self.strength}))
        self.add(row(self.picker, self.show_points, reset), self.text, row(*saving))
        self.add_section("Action units", self.units).expand(animate=False)
        self.add(Taking(self, lambda: [each.face().path for each in self.landmarks]))
        self.add_section("Models", self.detection)

    @property
    def busy(self) -> bool:
        waiting = self._settling.isActive() or self._picturing.busy or self.findings.busy
        return super().busy or waiting

    def terms(self) -> list[Term]:
        """The chosen expression at its strength, and the action units."""
        name, strength = self.thumbnails.current, round(self.strength.value(), 2)
        return ([Term(strength, name)] if name and strength else []) + self.units.terms()

    def reset(self) -> None:
        self.thumbnails.choose(None)
        self.units.set_weights({})
        self.strength.setValue(1)
        self._mix_changed()

    def carry_on(self, state: dict[str, Any] | None) -> None:
        super().carry_on(state)
        if not state:
            self._start()

    def come_forward(self) -> None:
        super().come_forward()
        self._start_if_idle()

    def input_layers(self) -> list[Image]:
        return [pictures.require(self.input.layer, "portrait")]

    def started(self) -> None:
        self.input.choose(self.input.layer)
        self.findings.stop()

    def job(self) -> Callable[[], tuple[Portrait, list[Panel]]]:
        face, terms, last = self.landmarks[0].face(), self.terms(), self._portrait
        is_mix, strength = self.picker.current == "mix", self.strength.value()
        self.text.setText(as_text(terms) or "Click an expression, or move an action unit.")
        self.result = None
        self._settling.start()

        def work() -> tuple[Portrait, list[Panel]]:
            portrait = last if last and frame_still_fits(face, last.first) else Portrait(face)
            if is_mix:
                return portrait, portrait.mix_panels(face, terms)
            return portrait, portrait.emotion_panels(face, strength)

        return work

    def show_result(self, result: tuple[Portrait, list[Panel]]) -> None:
        self._portrait, panels = result
        has_points = self.show_points.isChecked() and self.picker.current == "mix"
        self.present(Scene(panels, overlays={0: self.landmarks[:1]} if has_points else {}))

    def pause(self) -> None:
        self._settling.stop()
        self._picturing.stop()
        self.findings.stop()
        super().pause()

    def _start(self) -> None:
        if self.input.layer is None:
            self.activity.say("Open a portrait, or choose one. File > Open Sample has some.")
        else:
            self.run()

    def _start_if_idle(self) -> None:
        if not (self.landmarks or self.activity.busy):
            self._start()

    def _portrait_chosen(self) -> None:
        """Behind another tab it waits, or it would take the board from the widget in use."""
        self.pause()
        if not self._is_behind:
            self._start()

    def _mix_changed(self) -> None:
        self.redraw()
        self._start_if_idle()

    def _finish(self) -> None:
        """Make the result at full size, and new thumbnails if the face has changed."""
        if self.activity.busy:
            return self._settling.start()
        if not (portrait := self._portrait) or not self.landmarks:
            return
        with self.refusals():
            face, terms = self.landmarks[0].face(), self.terms()
            self.compute(lambda: applied(terms, face), lambda done: self._finished(done, terms))
            if not self._pictured or not _is_same(face, self._pictured):
                self._pictured = face
                self._picturing.redraw(
                    lambda: {n: portrait.thumbnail(face, n, THUMBNAIL) for n in THUMBNAILS},
                    self.thumbnails.show_pictures,
                )

    def _finished(self, done: Transfer, terms: list[Term]) -> None:
        if self._settling.isActive() or not (portrait := self._portrait):
            return  # something has moved since
        self.result = done
        self.findings.follow(done, self.landmarks[0].notes)
        if self.picker.current == "mix":
            self.show_result((portrait, portrait.mix_panels(done.aligned.given, terms, done)))

    def _chosen_terms(self) -> list[Term]:
        if not (terms := self.terms()):
            raise InputError("Click an expression or move an action unit first.")
        return terms

    def _save(self, name: str, filters: str, write: Callable[[Path], None]) -> None:
        if path := self.ask_save_path("Save", name, filters):
            self.activity.save(path, write)

    def _save_picture(self) -> None:
        with self.refusals():
            if not self.landmarks:
                raise InputError("Choose a portrait first.")
            face, terms = self.landmarks[0].face(), self._chosen_terms()
            filters = pictures.RESULT_FILTERS
            self._save("result.png", filters, lambda path: applied(terms, face).save(path, True))

    def _save_mix(self) -> None:
        with self.refusals():
            terms = self._chosen_terms()
            self._save("mix.expression", FILTERS, lambda path: mixed(terms).save(path, True))

    def _show_stages(self) -> None:
        with self.refusals():
            text, (portrait,) = as_text(self._chosen_terms()), self.input_layers()
            transfer = open_widget(self.viewer, "Transfer expression")
            transfer.pause()
            transfer.reset()
            transfer.set_settings(self.detection.values())
            transfer.inputs["target"].choose(portrait)
            transfer.open_expression(text)

    def own_state(self) -> dict[str, Any]:
        return {
            "layers": self.chosen_names({"portrait": self.input}),
            "expression": self.thumbnails.current,
            "strength": self.strength.value(),
            "units": {name: weight for weight, name in self.units.terms()},
            "view": self.picker.current,
            "points": self.show_points.isChecked(),
        }

    def restore_own(self, state: dict[str, Any]) -> None:
        refuse_unknown(filter(None, [state["expression"]]), THUMBNAILS, "expression")
        self.thumbnails.choose(state["expression"])
        self.units.set_weights(state["units"])
        self.picker.set_current(state["view"])
        with (
            QSignalBlocker(self.input),
            QSignalBlocker(self.strength),
            QSignalBlocker(self.show_points),
        ):
            self.choose_named({"portrait": self.input}, state["layers"])
            self.strength.setValue(state["strength"])
            self.show_points.setChecked(state["points"])


def _is_same(one: Face, other: Face) -> bool:
    return one.image is other.image and np.array_equal(one.landmarks, other.landmarks)
