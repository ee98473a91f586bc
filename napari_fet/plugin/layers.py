"""Views as napari layers, made once and then updated in place."""

from contextlib import ExitStack
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Image, Labels, Layer, Points, Vectors
from napari.utils import Colormap
from numpy.typing import NDArray

from napari_fet.geometry.panels import COLOURS, View
from napari_fet.geometry.window import Window

Placement = NDArray[np.float64]
"""A 3 x 3 matrix from a picture's (row, column, 1) to the viewer's world."""

_OURS = "napari-fet"
_COLOURMAPS = {kind: Colormap(stops, name=f"napari-fet {kind}") for kind, stops in COLOURS.items()}
_THINNESS = {"lines": 330, "arrows": 130}


def mark_ours(layer: Layer) -> Layer:
    """Keep a layer that the plugin made out of the widgets' lists of inputs."""
    layer.metadata[_OURS] = True
    return layer


def is_ours(layer: Layer) -> bool:
    return _OURS in layer.metadata


def window_placement(window: Window | None) -> Placement:
    """From a window's cells to its picture."""
    if window is None:
        return np.eye(3)
    return np.array(
        [[window.step, 0, window.origin[0]], [0, window.step, window.origin[1]], [0, 0, 1]]
    )


def place(layer: Layer, placement: Placement) -> None:
    """Put the layer's last two axes at `placement`, as a scale and a shift where that will do."""
    linear, shift = placement[:2, :2], placement[:2, 2]
    affine = np.eye(layer.ndim + 1)
    if linear[0, 1] or linear[1, 0]:
        affine[-3:, -3:] = placement
        linear, shift = np.eye(2), np.zeros(2)
    # Each setter redraws the layer, so only real changes are made.
    if not np.array_equal(layer.scale[-2:], np.diag(linear)):
        layer.scale = [*layer.scale[:-2], *np.diag(linear)]
    if not np.array_equal(layer.translate[-2:], shift):
        layer.translate = [*layer.translate[:-2], *shift]
    if not np.array_equal(layer.affine.affine_matrix, affine):
        layer.affine = affine


class ViewLayers:
    """The layers of a widget's views. A renamed one is still found; a deleted one is remade."""

    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self.layers: dict[str, Layer] = {}
        self._shown: dict[str, View] = {}

    def get(self, name: str) -> Layer | None:
        layer = self.layers.get(name)
        return layer if layer is not None and layer in self.viewer.layers else None

    def show(self, view: View, placement: Placement, index: int | None = None) -> Layer:
        """Show `view`, whose picture lies at `placement`. A new layer goes at `index`."""
        layer, data = self.get(view.name), _layer_data(view)
        placement = placement @ window_placement(view.window)
        if layer is not None and not _can_hold(layer, self._shown[view.name], view, data):
            index = self.viewer.layers.index(layer)
            self.remove(view.name)
            layer = None
        if layer is None:
            layer = self.layers[view.name] = mark_ours(_new_layer(view, data))
            place(layer, placement)
            _style(layer, view)
            add_quietly(self.viewer, layer, index)
        else:
            if not _same(self._shown[view.name].data, view.data):
                _set_data(layer, data)
            place(layer, placement)
            if view.limits != self._shown[view.name].limits or not view.is_image:
                _style(layer, view)
        self._shown[view.name] = view
        return layer

    def remove(self, name: str) -> None:
        if (layer := self.get(name)) is not None:
            self.viewer.layers.remove(layer)


def _set_data(layer: Layer, data: Any) -> None:
    if layer.visible or layer.ndim == 2 or layer.data.shape == data.shape:
        layer.data = data
        return
    # napari leaves a hidden stack's old length on the slider.
    with layer.events.visible.blocker():
        layer.visible = True
        layer.data = data
        layer.visible = False


def add_quietly(viewer: Viewer, layer: Layer, index: int | None = None) -> None:
    """Add a layer, and leave the user with the one that they were editing."""
    layers = viewer.layers
    active = layers.selection.active
    with ExitStack() as blocked:
        # Qt logs a warning if the top layer redraws its highlight while the list is growing.
        for points in (each for each in (*list(layers)[-1:], layer) if isinstance(each, Points)):
            blocked.enter_context(points.events.highlight.blocker())
            blocked.enter_context(points.events.scale_factor.blocker())
        layers.insert(len(layers) if index is None else index, layer)
    if isinstance(active, Points | Labels):
        layers.selection.active = active


def _same(old: Any, new: Any) -> bool:
    if not isinstance(old, np.ndarray) or not isinstance(new, np.ndarray):
        return old is new
    if old.size < 10_000:
        return np.array_equal(old, new)
    # The old array is kept alive, so one with its address and layout is the same pixels.
    return old.__array_interface__ == new.__array_interface__


def _is_rgb(view: View, data: Any) -> bool:
    return view.kind == "picture" and data.ndim > 2 and data.shape[-1] in (3, 4)


def _layer_data(view: View) -> Any:
    data = view.data
    if view.kind in ("lines", "arrows"):
        return np.stack([data[:, 0], data[:, 1] - data[:, 0]], axis=1)
    if view.kind == "picture" and isinstance(data, np.ndarray) and data.ndim == 3:
        # napari has no grey with alpha, and would take those channels for a stack's columns.
        return (
            {1: data[..., 0], 2: data[..., [0, 0, 0, -1]]}[data.shape[2]]
            if data.shape[2] < 3
            else data
        )
    return data


def _can_hold(layer: Layer, old: View, new: View, data: Any) -> bool:
    if not new.is_image:
        return old.kind == new.kind and layer.ndim == data.shape[-1]
    same_form = layer.data.ndim == data.ndim and layer.rgb == _is_rgb(new, data)
    return old.kind == new.kind and same_form and layer.data.dtype == data.dtype


def _new_layer(view: View, data: Any) -> Layer:
    if view.is_image:
        return Image(
            data,
            name=view.name,
            rgb=_is_rgb(view, data),
            contrast_limits=view.colour_limits,
            interpolation2d="linear" if view.kind == "picture" else "nearest",
            colormap=_COLOURMAPS.get(view.kind, "gray"),
        )
    if view.kind == "points":
        layer = Points(data, name=view.name, face_color=view.colour, border_width=0)
        layer.editable = False
        return layer
    style = "arrow" if view.kind == "arrows" else "line"
    return Vectors(data, name=view.name, edge_color=view.colour, vector_style=style, opacity=0.9)


def _style(layer: Layer, view: View) -> None:
    if view.is_image:
        layer.contrast_limits_range = layer.contrast_limits = view.colour_limits
    elif len(view.data):
        # Marks are sized by the face that they cover, in steps so that a drag changes nothing.
        extent = float(np.ptp(view.data[..., -1])) if view.limits is None else view.limits[1]
        size = 1.25 ** round(np.log(max(extent, 8)) / np.log(1.25))
        if view.kind == "points" and layer.size[0] != size / 50:
            layer.size = size / 50
        elif view.kind != "points" and layer.edge_width != size / _THINNESS[view.kind]:
            layer.edge_width = size / _THINNESS[view.kind]
