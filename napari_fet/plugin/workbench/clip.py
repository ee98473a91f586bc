"""The workbench's clip: one person's track, frame by frame, with a timeline."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from napari import Viewer
from napari.layers import Image
from qtpy.QtCore import QTimer, Signal
from qtpy.QtWidgets import QVBoxLayout, QWidget

from napari_fet import pixels
from napari_fet.errors import FetError
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.plugin.forms import button, row
from napari_fet.plugin.layers import mark_ours
from napari_fet.plugin.pictures import placement_of, shown_index
from napari_fet.plugin.work import Activity, Report, plain_label
from napari_fet.plugin.workbench.points import show_face
from napari_fet.plugin.workbench.timeline import Timeline

if TYPE_CHECKING:
    from napari_fet.dynamic.performance import Performance
    from napari_fet.dynamic.review import Review
    from napari_fet.plugin.landmarks.clip_points import ClipPoints


class ClipControls(QWidget):
    """`opened` sends the clip's points, or None when it is closed."""

    opened = Signal(object)

    def __init__(
        self, viewer: Viewer, activity: Activity, detection: Callable[[], dict[str, Any]]
    ) -> None:
        super().__init__()
        self.viewer, self.activity, self._detection = viewer, activity, detection
        self.checking = Activity()  # its own, as it goes on while the user works
        self.points: ClipPoints | None = None
        self.performance: Performance
        self.person = 1
        self._review: Review
        self._layer: Image
        self._source: Any = None
        self._is_our_layer = False
        self._visited: set[int] = set()
        self.timeline, self.count = Timeline(), plain_label()
        self.timeline.picked.connect(self.go_to)
        stepping = row(
            button("Previous frame", lambda: self.step(-1), "Left arrow"),
            button("Next frame", lambda: self.step(1), "Right arrow"),
            button("Worst frame", self.next_worst, "Lost, then suspect frames (Shift+W)"),
        )
        self._other = button("Next person", self._next_person, "Follow the next largest face")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for control in (self.timeline, row(self.count, self._other), stepping):
            layout.addWidget(control)
        self.hide()

    @property
    def frame(self) -> int:
        return min(shown_index(self.viewer, self._layer)[0], len(self.performance.clip) - 1)

    def shows(self, layer: Any) -> bool:
        return bool(self.points) and layer is self._layer

    def open(self, source: Any, layer: Image | None = None, person: int = 1) -> None:
        """Track a video or a stack. It shows in `layer`, or else in a layer of its own."""
        detection = DetectionSettings.from_mapping(self._detection())

        def track(report: Report) -> "Performance":
            from napari_fet.dynamic.performance import read_performance  # slow to import
            from napari_fet.dynamic.settings import ReenactSettings

            return read_performance(source, ReenactSettings(person=person), detection, None, report)

        def tracked(performance: "Performance") -> None:
            if layer is None or layer in self.viewer.layers:
                self.close_clip()
                self._source, self.person = source, person
                self._show(performance, layer, detection)

        self.activity.run("Tracking…", track, tracked)

    def _show(
        self, performance: "Performance", layer: Image | None, detection: DetectionSettings
    ) -> None:
        from napari_fet.dynamic.lazy import LazyStack
        from napari_fet.dynamic.review import Review
        from napari_fet.plugin.landmarks.clip_points import ClipPoints

        clip, self._is_our_layer = performance.clip, layer is None
        if layer is None:
            first = clip.frame(0)
            frames = LazyStack(clip.frame, (len(clip), *first.shape), first.dtype)
            looks = {"rgb": True, "contrast_limits": (0, pixels.white_level(first))}
            layer = Image(frames, name=Path(clip.name).name, interpolation2d="linear", **looks)
            self.viewer.add_layer(mark_ours(layer))
        self.performance, self._layer, self._visited = performance, layer, set()
        self._review = Review(performance, detection)
        if self._is_our_layer:
            self.go_to(0)
        points = self.points = ClipPoints(self.viewer, performance, self.frame)
        points.rename(layer.name)
        points.place(placement_of(layer))
        points.add_layers()
        points.corrected.connect(self._corrected)
        self._other.setVisible(self.person > 1 or performance.tracked.faces > 1)
        self.show()
        show_face(points)
        self.opened.emit(points)
        self.activity.say("\n".join(performance.tracked.notes))
        self._check()

    def close_clip(self) -> None:
        if not (points := self.points):
            return
        self.points = None
        self.checking.stop()
        self.hide()
        points.close()
        self.opened.emit(None)
        for layer in (*points.layers, *[self._layer] * self._is_our_layer):
            if layer in self.viewer.layers:
                self.viewer.layers.remove(layer)

    def layer_removed(self, event: Any) -> None:
        if self.shows(event.value):
            QTimer.singleShot(0, self._close_if_gone)  # napari may be removing several

    def _close_if_gone(self) -> None:
        if self.points and self._layer not in self.viewer.layers:
            self.close_clip()

    def worked_on(self) -> list[FaceRecord]:
        """The frames that were corrected or marked, or else the one that is showing."""
        return list(
            map(self.performance.record, sorted(self.performance.corrections) or [self.frame])
        )

    def go_to(self, frame: int) -> None:
        axis = self.viewer.dims.ndim - self._layer.ndim
        frame = int(np.clip(frame, 0, len(self.performance.clip) - 1))
        self.viewer.dims.set_point(axis, self._layer.data_to_world([frame, 0, 0])[0])

    def step(self, by: int) -> None:
        self.go_to(self.frame + by)

    def next_worst(self) -> None:
        """The worst open frame that has not been visited this way."""
        if self.points:
            ranked = self._review.worst_first(self.performance)
            if not (waiting := [frame for frame in ranked if frame not in self._visited]):
                waiting, self._visited = ranked, set()
            if waiting:
                self._visited.update(self._review.stretch_of(waiting[0]))
                self.go_to(waiting[0])

    def follow_slider(self) -> None:
        if self.points and self._layer in self.viewer.layers:
            try:
                self.points.show_frame(self.performance, self.frame)
            except FetError as refusal:
                self.activity.say(str(refusal), refusal=True)
            self._refresh()

    def _next_person(self) -> None:
        person = self.person + 1 if self.person < self.performance.tracked.faces else 1
        self.open(self._source, None if self._is_our_layer else self._layer, person)

    def _corrected(self, performance: "Performance", is_final: bool) -> None:
        self.performance = performance
        if is_final:
            try:
                self.performance = performance.save()
            except FetError as refusal:
                self.activity.say(f"The corrections are not saved. {refusal}", refusal=True)
            self.follow_slider()

    def _check(self) -> None:
        """Look for suspect points in a few more frames, from the one that is showing."""
        review, start = self._review, self.frame if self.points else 0
        self._refresh()
        if self.points and review.unchecked:
            self.checking.run("", lambda _: review.check_some(start), lambda _: self._check())

    def _refresh(self) -> None:
        if not (points := self.points):
            return
        frame, lanes = self.frame, self._review.lanes(self.performance)
        key = points.session.record.initial.tobytes()
        unsteady = self._review.unsteady(self.performance, frame)
        if key not in points.unsteady and unsteady is not None:
            points.unsteady[key] = unsteady
            points.show_marks()
        self.timeline.show_frames(lanes, frame)
        counts = (f"{np.sum(lanes[name] >= 1)} {name}" for name in ("corrected", "suspect", "lost"))
        waiting = f"; {self._review.unchecked} to check" * bool(self._review.unchecked)
        last = len(self.performance.clip) - 1
        self.count.setText(f"Frame {frame} of 0 to {last}. {', '.join(counts)}{waiting}")
