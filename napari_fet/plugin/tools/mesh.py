"""Mesh: a Points layer of landmarks as a Shapes layer of triangles."""

from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Points, Shapes

from napari_fet.errors import naming
from napari_fet.face import as_landmarks
from napari_fet.geometry import mesh
from napari_fet.geometry.alignment import face_width
from napari_fet.plugin import pictures
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.forms import button, form
from napari_fet.plugin.layers import mark_ours, place
from napari_fet.scheme import COUNT


class MeshWidget(FetWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.points = self.layer_choice(Points, guess=_last_face, ours_too=True)
        self.meshes: dict[Points, Shapes] = {}
        self.add(form({"Landmarks": self.points}), button("Triangulate", self.run))

    def run(self) -> None:
        with self.refusals():
            points = pictures.require(self.points.layer, "landmarks")
            is_new = points not in self.meshes
            self._triangulate(points, add=True)
            if is_new:
                events = points.events
                for signal in (events.data, events.scale, events.translate, events.affine):
                    self.listen(signal, self._moved)

    def _moved(self, event: Any) -> None:
        if len(event.source.data) == COUNT and self.meshes[event.source] in self.viewer.layers:
            with self.refusals():
                self._triangulate(event.source)

    def _triangulate(self, points: Points, add: bool = False) -> None:
        with naming(points.name):
            landmarks = as_landmarks(points.data[:, -2:])
        vertices = mesh.vertices(landmarks)
        triangles = list(vertices[mesh.fitting_triangles(vertices)])
        shapes = self.meshes.get(points)
        if add and (shapes is None or shapes not in self.viewer.layers):
            style = {
                "edge_color": "cyan",
                "face_color": "transparent",
                "edge_width": face_width(landmarks) / 330,
            }
            shapes = Shapes(triangles, shape_type="polygon", name=f"{points.name} mesh", **style)
            self.meshes[points] = self.viewer.add_layer(mark_ours(shapes))
            shapes.editable = False
        elif not np.array_equal(self.meshes[points].data, np.array(triangles, np.float32)):
            self.meshes[points].data = [(corners, "polygon") for corners in triangles]
        place(self.meshes[points], pictures.placement_of(points))
        self.activity.say(f"{len(triangles)} triangles. They follow the points after each drag.")


def _last_face(layers: list[Points]) -> Points | None:
    return next((each for each in reversed(layers) if len(each.data) == COUNT), None)
