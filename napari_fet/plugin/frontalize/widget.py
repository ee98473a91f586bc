"""Frontalize: one layer in, and every stage of turning its face to the front."""

from collections.abc import Callable
from typing import Any

from napari import Viewer
from napari.layers import Image, Labels
from qtpy.QtCore import QSignalBlocker, Qt
from superqt import QLabeledSlider

from napari_fet import pixels
from napari_fet.face import Face
from napari_fet.frontal.frontalization import Frontalization, frontalize_with
from napari_fet.frontal.settings import FrontalSettings
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.panels import Panel, portrait_frame
from napari_fet.geometry.window import Window
from napari_fet.io.record import FaceRecord
from napari_fet.plugin import pictures
from napari_fet.plugin.board.painting import new_labels
from napari_fet.plugin.board.scene import Overlay, Scene
from napari_fet.plugin.board.taking import Stages, Taking
from napari_fet.plugin.forms import LayerChoice, Picker, SettingsForm, button, form, row
from napari_fet.plugin.live import LiveWidget
from napari_fet.plugin.work import plain_label
from napari_fet.views.frontal import VIEWS, stage_panels
from napari_fet.views.preview import frame_still_fits

_WIDEST = 512  # pixels across the face in a panel; what is saved has the picture's own size


class FrontalWidget(LiveWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.result: Frontalization | None = None
        self._framed: tuple[Face, Window] | None = None

        self.input = self.layer_choice()
        self.basics = SettingsForm(FrontalSettings, ["texture", "find_occluders", "even_shading"])
        self.picker, self.sentence = Picker(VIEWS, "all", columns=3), plain_label(VIEWS["all"])
        self.step = QLabeledSlider(Qt.Orientation.Horizontal)
        self.step.setRange(0, 4)
        self.step.setValue(1)
        self.step.setToolTip("How many stages of the cascade the shown shape has been through")
        self.occluders = self.layer_choice(Labels, guess=lambda _: None, none="none")
        self.model = SettingsForm(FrontalSettings, ["model"])
        self.taking = Taking(self, lambda: [self.result and self.result.face.path], self._stages)

        self.add(form({"Picture": self.input}), self.basics, button("Frontalize", self.run))
        self.add(self.picker, self.sentence, form({"Cascade stage": self.step}))
        paint = button("Paint an occluder", self._paint, "What you paint over is filled in")
        self.add(form({"Occluders": self.occluders}), paint)
        keep = button("Add as a picture", self._keep, "A layer that the other widgets can use")
        self.add(row(button("Save…", self._save, "The result, at the picture's resolution"), keep))
        self.add(self.taking)
        self.add_section("Models", self.model, self.detection)

        for signal in (self.basics.changed, self.model.changed, self.occluders.chosen):
            signal.connect(self.redraw)
        self.step.valueChanged.connect(self.redraw)
        self.input.chosen.connect(self._input_changed)
        self.picker.picked.connect(self._view_picked)

    def settings(self) -> FrontalSettings:
        return FrontalSettings(**self.basics.values(), **self.model.values())

    def input_layers(self) -> list[Image]:
        return [pictures.require(self.input.layer, "picture")]

    def started(self) -> None:
        self.input.choose(self.input.layer)
        self.activity.say("\n".join(self.landmarks[0].notes))

    def job(self) -> Callable[[], tuple[Frontalization, list[Panel]]]:
        face, settings = self.landmarks[0].face(), self.settings()
        painted = self.painted(self.occluders, self.landmarks[0].snapshot.layer)
        # The frame and the size stay while a point is dragged, or the point would run away.
        if not self._framed or not frame_still_fits(face, self._framed[0]):
            self._framed = face, portrait_frame(face)
        width, frame = min(face_width(self._framed[0].landmarks), _WIDEST), self._framed[1]
        view, step = self.picker.current, self.step.value()

        def work() -> tuple[Frontalization, list[Panel]]:
            done = frontalize_with(face, settings, painted, width)
            return done, stage_panels(done, view, min(step, len(done.steps) - 1), frame)

        return work

    def show_result(self, result: tuple[Frontalization, list[Panel]]) -> None:
        self.result, panels = result
        self.step.setMaximum(len(self.result.steps) - 1)
        overlays: list[Overlay] = [*self.paintings.values(), self.landmarks[0]]
        is_stack = any(view.leading_axes for panel in panels for view in panel.views)
        self.present(Scene(panels, overlays={0: overlays}, sliders=["eigenface"] * is_stack))

    def _input_changed(self) -> None:
        if self.landmarks:
            with QSignalBlocker(self.occluders):
                self.occluders.choose(None)  # they were painted on the other picture
        self.inputs_changed()

    def _stages(self) -> Stages:
        done, step = self.result, self.step.value()
        assert done is not None
        return lambda: {"kept": stage_panels(done, "all", step)}

    def _view_picked(self) -> None:
        self.sentence.setText(VIEWS[self.picker.current])
        if self.landmarks:
            self.redraw()
        else:
            self.run()

    def _done(self) -> Frontalization | None:
        if self.result is None:
            self.activity.say("Frontalize a picture first.", refusal=True)
        return self.result

    def _paint(self) -> None:
        if done := self._done():
            self.occluders.choose(new_labels(self.viewer, done.face, "Occluders"))
            self.activity.say("Paint on the input, over whatever covers the face.")

    def _save(self) -> None:
        filters = pictures.RESULT_FILTERS
        if (done := self._done()) and (path := self.ask_save_path("Save", "frontal.png", filters)):
            self.activity.save(path, lambda path: done.at_full_size().save(path, overwrite=True))

    def _keep(self) -> None:
        def add(face: Face) -> None:
            layer = self.viewer.add_image(
                face.image,
                name=f"{self.input.currentText()} from the front",
                rgb=pixels.is_colour(face.image),
                contrast_limits=(0, pixels.white_level(face.image)),
                metadata={
                    pictures.RECORDS: [FaceRecord.of(face.landmarks)],
                    pictures.PROFILE: face.profile,
                },
            )
            self.board.leave(zoom_to=layer)

        if done := self._done():
            self.activity.run("Frontalizing…", lambda _: done.at_full_size().as_face(), add)

    @property
    def _layer_choices(self) -> dict[str, LayerChoice]:
        return {"picture": self.input, "occluders": self.occluders}

    def own_state(self) -> dict[str, Any]:
        return {
            "layers": self.chosen_names(self._layer_choices),
            "settings": self.basics.values(),
            "view": self.picker.current,
            "step": self.step.value(),
        }

    def restore_own(self, state: dict[str, Any]) -> None:
        self.choose_named(self._layer_choices, state["layers"])
        self.basics.set_values(FrontalSettings.from_mapping(state["settings"]).as_mapping())
        self.step.setValue(state["step"])
        self.picker.set_current(state["view"])
        self.sentence.setText(VIEWS[state["view"]])
