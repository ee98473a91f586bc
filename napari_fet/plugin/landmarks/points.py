"""A Points layer and its outlines that edit a `Session`, and always hold 68 points in order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Layer, Points, Vectors
from napari.utils.notifications import show_info, show_warning
from qtpy.QtCore import QObject, QTimer, Signal

from napari_fet import scheme
from napari_fet.errors import FetError, InputError, NoFaceError
from napari_fet.face import Face
from napari_fet.io.landmarks import absolute
from napari_fet.io.record import FaceRecord, radius
from napari_fet.landmarks import editing, suspects
from napari_fet.landmarks.reading import NO_FACE
from napari_fet.landmarks.refitting import refitted
from napari_fet.landmarks.session import Session
from napari_fet.plugin.landmarks import style
from napari_fet.plugin.landmarks.irises import drag_iris
from napari_fet.plugin.landmarks.keys import LandmarkKeys
from napari_fet.plugin.layers import mark_ours
from napari_fet.plugin.pictures import RECORDS
from napari_fet.plugin.shortcuts import hold_list_still
from napari_fet.plugin.work import BeforeRepaint

_BEGINNINGS = ("changing", "adding", "removing")


class EditablePoints(QObject):
    """Every edit is one undo step, and is saved at once.

    `changed` is sent whenever the chosen face's points move, during a drag too, and `edited`
    after each finished change of the session.
    """

    changed = Signal()
    edited = Signal()

    def __init__(self, viewer: Viewer, name: str, session: Session) -> None:
        super().__init__()
        self.viewer, self.session = viewer, session
        self.wants_following: bool | None = None
        self.is_at_home = True  # over its own picture, and not in another widget's panel
        self.shows_other_faces = True
        self.crosses: list[Any] = []
        self.unsteady: dict[bytes, suspects.Scores | None] = {}
        self.suspicion = np.zeros(scheme.COUNT)
        self.points = mark_ours(Points(canvas_size_limits=style.DRAWN_SIZES))
        self.outlines = mark_ours(Vectors(ndim=2, vector_style="line", opacity=0.75))
        self.rename(name)
        self.keys = LandmarkKeys(self)
        self._face: Face | None = None
        self._previewed: FaceRecord | None = None
        self._array = self.points.data
        self._moving: list[int] | None = None  # the points under the hand
        self._is_writing = self._shows_numbers = self._has_saved = False
        self._resizing = QTimer(self, singleShot=True, interval=60, timeout=self.fit_sizes)
        self._outlining = BeforeRepaint(self, self.draw_outlines)
        self.show_session()
        self.points.events.data.connect(self._data_changed)
        self.points.events.set_data.connect(self._redrawn)
        self.points.events.visible.connect(self._visibility_changed)
        self.points.events.scale.connect(self._zoomed)
        self.points.mouse_drag_callbacks.append(self._clicked)
        self.points.mouse_drag_callbacks[:0] = (
            partial(hold_list_still, viewer),
            partial(drag_iris, self),
        )
        viewer.scene.camera.events.zoom.connect(self._zoomed)

    @property
    def layers(self) -> Sequence[Layer]:
        return [self.outlines, self.points]

    @property
    def selected(self) -> list[int]:
        return sorted(int(n) for n in self.points.selected_data if n < scheme.COUNT)

    @property
    def is_frame(self) -> bool:
        """Whether the picture is one of a clip or a stack."""
        return self.session.found.frame is not None

    @property
    def neighbours_follow(self) -> bool:
        """As the user chose. Until then, points that a person has brought or passed stay put."""
        if self.wants_following is None:
            return bool(self.session.records) and not self.session.record.is_finished
        return self.wants_following

    def with_neighbours(self, record: FaceRecord) -> FaceRecord:
        """A face after a move, with the other points fitted again if they follow."""
        return refitted(record, self.session.found.image) if self.neighbours_follow else record

    def add_layers(self) -> None:
        """Put the layers into the viewer, again if the user deleted them."""
        for layer in self.layers:
            if layer not in self.viewer.layers:
                self.viewer.add_layer(layer)
                if layer is self.points:
                    layer.mode = "select"

    def rename(self, name: str) -> None:
        self.points.name, self.outlines.name = f"{name} landmarks", f"{name} outlines"

    def face(self) -> Face:
        """The face as the points now stand. It is safe to use off the main thread."""
        if self._face is None:
            raise NoFaceError(" ".join([NO_FACE, *self.session.found.warnings]))
        return self._face

    @property
    def shown(self) -> FaceRecord:
        """The chosen face's record, with the drag that is under way."""
        return self._previewed or self.session.record

    def irises(self) -> scheme.Points:
        """The irises that a transfer would use."""
        from napari_fet.static.irises import irises_of  # slow to import

        return irises_of(self._face) if self._face else np.empty((0, 2))

    def preview(self, record: FaceRecord) -> None:
        """Show a step of a drag, which is no edit yet."""
        self._face, self._previewed = self.session.face_of(record), record
        self.changed.emit()
        self._outlining.start()  # after the results that are waiting for this move

    def open(self, session: Session) -> None:
        """Edit another picture or frame in the same layers."""
        self.session, self.unsteady, self._face = session, {}, None
        self.points.selected_data = set()
        self.show_session()

    def close(self) -> None:
        self._resizing.stop()
        self.viewer.scene.camera.events.zoom.disconnect(self._zoomed)

    @contextmanager
    def changing(self) -> Iterator[Session]:
        """Change the session in this block; the layers then follow, and it is saved."""
        try:
            yield self.session
        except InputError as refusal:
            show_warning(f"That edit was not made: {refusal}")
        try:
            saved = self.session.save()
            if saved and not self._has_saved:
                self._has_saved = True
                picture = self.session.found.path
                is_beside = picture is not None and saved[0].parent == absolute(picture).parent
                place = "beside the picture" if is_beside else "in their own folder"
                show_info(f"Corrections saved {place}:\n{saved[0]}")  # napari folds away line two
            if saved and saved[1]:
                show_warning(f"Other corrections had been saved. They are kept as {saved[1]}.")
        except FetError as refusal:
            show_warning(f"The corrections are not saved. {refusal}")
        self.show_session()

    def edit(self, record: FaceRecord) -> None:
        with self.changing() as session:
            session.edit(record)

    def show_session(self) -> None:
        session, before, self._moving = self.session, self._face, None
        self._face, self._previewed = session.face() if session.records else None, None
        positions = self._face.landmarks if self._face else np.empty((0, 2))
        with self._writing():
            self._put(positions)
            chosen = session.records[session.chosen : session.chosen + 1]
            named = tuple(replace(record, picture=session.found.path) for record in chosen)
            self.points.metadata[RECORDS] = named
        self.draw_outlines()
        self.fit_sizes()
        if not (before and self._face and _is_alike(before, self._face)):
            self.changed.emit()
        self.show_marks()

    def _put(self, positions: scheme.Points) -> None:
        layer = self.points
        if len(layer.data) != len(positions):
            layer.selected_data = set()
        if layer.data is not self._array or len(layer.data) != len(positions):
            layer.data = positions.copy()  # a drag must not write into someone else's array
            self._array = layer.data
        elif not np.array_equal(layer.data, positions):
            layer.data[:] = positions  # several times quicker than the setter
            layer.refresh()

    def show_marks(self) -> None:
        if self._face:
            record = self.session.record
            self.suspicion = suspects.suspicion(record, self.unsteady.get(record.initial.tobytes()))
            with self._writing():
                style.restyle(self.points, record, suspects.flagged(self.suspicion))
        self.edited.emit()

    def draw_outlines(self) -> None:
        faces = [self._face.landmarks] if self._face else []
        if self.shows_other_faces:
            others = enumerate(self.session.records)
            faces += [record.points for index, record in others if index != self.session.chosen]
        vectors = style.outline_vectors(faces, self.irises(), self.crosses, 10 / self._zoom())
        if vectors.shape != self.outlines.data.shape:
            self.outlines.data = vectors
            if len(vectors):
                self.outlines.edge_color = style.outline_colours(len(vectors), bool(self._face))
        elif not np.array_equal(vectors, self.outlines.data):
            self.outlines.data[:] = vectors
            is_final = self._moving is None
            self.outlines.refresh(thumbnail=is_final, extent=is_final, highlight=False)

    def fit_sizes(self) -> None:
        """Size the marks to the face, but keep them easy to hit and too small to hide anything."""
        zoom = self._zoom()
        natural = radius(self._face.landmarks) / 16 if self._face else 8 / zoom
        size = float(np.clip(natural, *np.divide(style.ON_SCREEN, zoom)))
        if not np.allclose(self.points.size, size, rtol=0.1):
            with self._writing():
                self.points.size = size
        if not np.isclose(self.outlines.edge_width, size / 6, rtol=0.1):
            self.outlines.edge_width = size / 6

    def show_numbers(self, shown: bool) -> None:
        """Off by default, as text is slow to draw."""
        if shown != self._shows_numbers:
            self._shows_numbers = shown
            self.points.text = style.NUMBERS if shown else None

    def _zoom(self) -> float:
        """Screen pixels to a picture pixel."""
        origin, step = (np.array(self.points.data_to_world(at)) for at in ([0, 0], [0, 1]))
        return float(self.viewer.scene.camera.zoom * np.linalg.norm(step - origin))

    def _zoomed(self) -> None:
        self._resizing.start()

    def _visibility_changed(self) -> None:
        if self.outlines.visible != self.points.visible:
            self.outlines.visible = self.points.visible
        self.points.mode = "select"  # napari falls back to panning while a layer is hidden

    @contextmanager
    def _writing(self) -> Iterator[None]:
        was_writing, self._is_writing = self._is_writing, True
        try:
            yield
        finally:
            self._is_writing = was_writing

    def _data_changed(self, event: Any) -> None:
        if self._is_writing:
            return
        if str(event.action) in _BEGINNINGS:
            self._moving = [int(number) for number in event.data_indices]
        else:
            self._finish()

    def _redrawn(self) -> None:
        """napari tells of each move of a drag, and of a paste, only by redrawing."""
        data = self.points.data
        if self._is_writing or (self._face and np.array_equal(data, self._face.landmarks)):
            return
        if self._moving is None:
            if self._face or len(data):
                self._finish()
        elif self._face and len(data) == scheme.COUNT and 0 < len(self._moving) < scheme.COUNT:
            self._drag(self._moving)
        elif self._face and len(self.selected) == len(data) == scheme.COUNT:
            self._drag(self.selected)

    def _drag(self, numbers: list[int]) -> None:
        data, record = self.points.data, self.session.record
        points = record.points.copy()
        points[numbers] = data[numbers]
        with suppress(InputError):  # said if the point is let go there
            record = self.with_neighbours(record.with_points(points))
            if not np.array_equal(data, record.points):
                data[:] = record.points
                with self._writing():
                    self.points.refresh(thumbnail=False, extent=False, highlight=False)
            self.preview(record)

    def _finish(self) -> None:
        rows = self.points.data
        if len(rows) != scheme.COUNT * bool(self._face):
            show_info(
                "A face keeps its 68 points. Press H to mark one as hidden."
                if self._face
                else "To place a face, use Draw a box or Click eyes and mouth in the workbench."
            )
        with self.changing() as session:
            if self._previewed and np.array_equal(rows, self._previewed.points):
                session.edit(self._previewed)
            elif session.records:
                numbers = self.points.features.get("number", ())
                points = editing.repaired(session.record.points, rows, numbers)
                session.edit(session.record.with_points(points))

    def _clicked(self, layer: Points, event: Any) -> Iterator[None]:
        """A click on another face chooses that one."""
        yield
        is_click = event.type == "mouse_release" and not self.selected
        if is_click and self.shows_other_faces and self.points.shown.all():
            index = self.session.face_at(layer.world_to_data(event.position))
            if index not in (None, self.session.chosen):
                with self.changing() as session:
                    session.choose(index)


def _is_alike(one: Face, other: Face) -> bool:
    names = ("landmarks", "irises", "depth")
    return all(np.array_equal(getattr(one, name), getattr(other, name)) for name in names)
