"""The workbench's tick for the dense mesh, as a layer that follows the corrected points."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from napari import Viewer
from napari.layers import Vectors
from qtpy.QtWidgets import QCheckBox

from napari_fet.io.record import radius
from napari_fet.plugin.landmarks.points import EditablePoints
from napari_fet.plugin.layers import mark_ours, place
from napari_fet.plugin.pictures import placement_of
from napari_fet.plugin.work import Activity

if TYPE_CHECKING:
    from napari_fet.landmarks.detection import DenseMesh

NAME = "Dense mesh"
_NO_MESH = "There is no dense mesh: it needs the detector mesh, and a face that it can see."


class DenseMeshTick(QCheckBox):
    def __init__(
        self, viewer: Viewer, status: Activity, detection: Callable[[], dict[str, Any]]
    ) -> None:
        super().__init__(NAME)
        self.setToolTip("The face mesh's 468 vertices, bent to follow the points")
        self._viewer, self._say, self._detection = viewer, status.say, detection
        self.activity = Activity()  # its own, so that it cancels no other work
        self._landmarks: EditablePoints | None = None
        self._mesh: DenseMesh | None = None
        self._found_for: Any = None
        self._layer: Vectors | None = None
        self.toggled.connect(lambda: self.follow(self._landmarks))

    def follow(self, landmarks: EditablePoints | None) -> None:
        self._landmarks = landmarks
        if not (self.isChecked() and landmarks and landmarks.session.records):
            self._mesh = self._found_for = None
        elif self._found_for != (wanted := landmarks.session.record.initial.tobytes()):
            self._mesh, self._found_for = None, wanted
            face, settings = landmarks.face(), self._detection()

            def find(_report: Any) -> "DenseMesh | None":
                from napari_fet.landmarks.detection import dense_mesh  # slow to import

                return dense_mesh(face, **settings)

            self.activity.run("", find, lambda mesh: self._found(wanted, mesh))
        self._draw()

    def _found(self, wanted: bytes, mesh: "DenseMesh | None") -> None:
        if wanted == self._found_for:
            self._mesh = mesh
            self._draw()
            if mesh is None:
                self._say(_NO_MESH)

    def _draw(self) -> None:
        layers, landmarks = self._viewer.layers, self._landmarks
        if not (self._mesh and landmarks):
            if self._layer is not None and self._layer in layers:
                self._layer.visible = False
                if not (self.isChecked() and landmarks):
                    layers.remove(self._layer)
            return
        points = landmarks.face().landmarks
        ends = self._mesh.following(points).points[self._mesh.edges]
        vectors = np.stack([ends[:, 0], ends[:, 1] - ends[:, 0]], axis=1)
        if self._layer is None or self._layer not in layers:
            looks = {"vector_style": "line", "edge_color": "white", "opacity": 0.45}
            self._layer, active = mark_ours(Vectors(vectors, name=NAME, **looks)), layers.selection
            before = active.active
            under = landmarks.outlines
            layers.insert(layers.index(under) if under in layers else len(layers), self._layer)
            active.active = before
        self._layer.data, self._layer.visible = vectors, True
        self._layer.edge_width = radius(points) / 200
        place(self._layer, placement_of(landmarks.points))
