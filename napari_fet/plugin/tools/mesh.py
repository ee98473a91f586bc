"""Mesh: a Points layer of landmarks as a Shapes layer of triangles."""

from typing import Any

import numpy as np
from magicgui import widgets
from napari import Viewer
from napari.layers import Points, Shapes

from napari_fet.errors import naming
from napari_fet.face import as_landmarks
from napari_fet.geometry import mesh
from napari_fet.geometry.alignment import face_width
from napari_fet.plugin import pictures
from napari_fet.plugin.layers import mark_ours, place
from napari_fet.plugin.tools.tool import Tool
from napari_fet.scheme import COUNT


class MeshWidget(Tool):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.points = widgets.ComboBox(label="Landmarks", choices=self._faces)
        self.meshes: dict[Points, Shapes] = {}
        self.lay_out(self.points, action="Triangulate")

    def run(self) -> None:
        points = pictures.require(self.points.value, "landmarks")
        is_new = points not in self.meshes
        self._triangulate(points, add=True)
        if is_new:
            for name in ("data", "scale", "translate", "affine"):
                getattr(points.events, name).connect(self._moved)

    def _faces(self, _box: Any) -> list[tuple[str, Points]]:
        layers = (each for each in reversed(self.viewer.layers) if isinstance(each, Points))
        return [(each.name, each) for each in layers if len(each.data) == COUNT]

    def _moved(self, event: Any) -> None:
        if len(event.source.data) == COUNT and self.meshes[event.source] in self.viewer.layers:
            with self.activity.refusals():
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
