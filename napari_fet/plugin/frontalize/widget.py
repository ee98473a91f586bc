"""Frontalize: one layer in, and every stage of turning its face to the front."""

from typing import Any

from napari import Viewer
from napari.layers import Labels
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
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin import pictures
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.board.painting import new_labels
from napari_fet.plugin.forms import Picker, SettingsForm, button, form, row
from napari_fet.plugin.landmarks.layer import LandmarkLayer, with_landmarks
from napari_fet.plugin.work import plain_label
from napari_fet.settings import refuse_unknown
from napari_fet.views.frontal import VIEWS, stage_panels
from napari_fet.views.preview import frame_still_fits

_WIDEST = 512  # pixels across the face in a panel; what is saved has the picture's own size


class FrontalWidget(FetWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.result: Frontalization | None = None
        self.landmarks: LandmarkLayer | None = None
        self._framed: tuple[Face, Window] | None = None

        self.input = self.layer_choice()
        self.basics = SettingsForm(FrontalSettings, ["texture", "find_occluders", "even_shading"])
        self.picker, self.sentence = Picker(VIEWS, "all", columns=3), plain_label(VIEWS["all"])
        self.step = QLabeledSlider(Qt.Orientation.Horizontal)
        self.step.setRange(0, 4)
        self.step.setValue(1)
        self.step.setToolTip("How many stages of the cascade the shown shape has been through")
        self.occluders = self.layer_choice(Labels, guess=lambda _: None, none="none")
        self.model, self.detection = (
            SettingsForm(FrontalSettings, ["model"]),
            SettingsForm(DetectionSettings),
        )

        self.add(form({"Picture": self.input}), self.basics, button("Frontalize", self.run))
        self.add(self.picker, self.sentence, form({"Cascade stage": self.step}))
        paint = button("Paint an occluder", self._paint, "What you paint over is filled in")
        self.add(form({"Occluders": self.occluders}), paint)
        keep = button("Add as a picture", self._keep, "A layer that the other widgets can use")
        self.add(row(button("Save…", self._save, "The result, at the picture's resolution"), keep))
        self.add_section("Models", self.model, self.detection)

        for signal in (self.basics.changed, self.model.changed, self.occluders.chosen):
            signal.connect(self.redraw)
        self.step.valueChanged.connect(self.redraw)
        self.input.chosen.connect(self._input_changed)
        self.detection.changed.connect(self._input_changed)
        self.picker.picked.connect(self._view_picked)
        self.board.revealed.connect(lambda _: self.picker.pick("all"))
        self.listen(self.viewer.dims.events.current_step, self._picture_changed)

    def settings(self) -> FrontalSettings:
        return FrontalSettings(**self.basics.values(), **self.model.values())

    def run(self) -> None:
        """Find the face, turn it to the front, and from then on follow every change."""
        with self.refusals():
            image = pictures.require(self.input.layer, "picture")
            with_landmarks(
                self.viewer, self.activity, [image], self._start, **self.detection.values()
            )

    def redraw(self) -> None:
        if self.landmarks is None:
            return
        with self.refusals():
            face, settings = self.landmarks.face(), self.settings()
            painted = self.painted(self.occluders.layer, self.landmarks.snapshot.layer, self.redraw)
            # The frame and the size stay while a point is dragged, or the point would run away.
            if not self._framed or not frame_still_fits(face, self._framed[0]):
                self._framed = face, portrait_frame(face)
            width, frame = min(face_width(self._framed[0].landmarks), _WIDEST), self._framed[1]
            view, step = self.picker.current, self.step.value()

            def work() -> tuple[Frontalization, list[Panel]]:
                done = frontalize_with(face, settings, painted, width)
                return done, stage_panels(done, view, min(step, len(done.steps) - 1), frame)

            self.activity.redraw(work, lambda results: self._show(*results))

    def _start(self, found: list[LandmarkLayer]) -> None:
        (self.landmarks,), image = found, found[0].snapshot.layer
        self.input.choose(image)
        self.follow(found[0], self.redraw, found[0].changed)
        self.follow(image, self._picture_changed, image.events.data)
        self.activity.say("\n".join(found[0].notes))
        self.redraw()

    def _show(self, done: Frontalization, panels: list[Panel]) -> None:
        if self.landmarks is None:
            return
        self.result = done
        self.step.setMaximum(len(done.steps) - 1)
        is_painting = self.painting and self.painting.labels in self.viewer.layers
        guests: list[Any] = [self.painting] if is_painting else []
        self.board.show(panels, 3 if len(panels) == 6 else 4, {0: [*guests, self.landmarks]})

    def _input_changed(self) -> None:
        if self.landmarks and self.input.layer is None:
            self.landmarks = self.result = None
            self.board.leave()
            self.activity.say("The picture is gone. Choose another layer, then Frontalize.")
        elif self.landmarks:
            if self.input.layer is not self.landmarks.snapshot.layer:
                self.landmarks = None
                self.occluders.choose(None)  # they were painted on the other picture
            self.run()

    def _picture_changed(self) -> None:
        if self.landmarks and not self.landmarks.snapshot.is_current(self.viewer):
            self.run()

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
        filters = "Pictures (*.png *.jpg *.tif *.webp)"
        if (done := self._done()) and (path := self.ask_save_path("Save", "frontal.png", filters)):
            self.activity.run(
                "Saving…",
                lambda _: done.at_full_size().save(path, overwrite=True),
                lambda _: self.activity.say(f"Saved {path}"),
            )

    def _keep(self) -> None:
        def add(face: Face) -> None:
            self.board.leave()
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

    def state(self) -> dict[str, Any]:
        layers = {"picture": self.input.layer, "occluders": self.occluders.layer}
        return {
            "layers": {role: layer.name for role, layer in layers.items() if layer is not None},
            "settings": self.basics.values(),
            "smallest_face": self.detection.values()["smallest_face"],
            "detector": self.detection.values()["detector"],
            "view": self.picker.current,
            "step": self.step.value(),
            "has_run": self.landmarks is not None,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.landmarks = None
        for role, control in (("picture", self.input), ("occluders", self.occluders)):
            name = state["layers"].get(role)
            control.choose(self.viewer.layers[name] if name else None)
        self.basics.set_values(FrontalSettings.from_mapping(state["settings"]).as_mapping())
        detector = state.get("detector", "auto")
        self.detection.set_values({"smallest_face": state["smallest_face"], "detector": detector})
        self.step.setValue(state["step"])
        refuse_unknown([state["view"]], VIEWS, "view")
        with QSignalBlocker(self.picker):
            self.picker.pick(state["view"])
        self.sentence.setText(VIEWS[state["view"]])
        if state["has_run"]:
            self.run()
