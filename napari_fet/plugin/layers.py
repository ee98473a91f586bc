"""Views as napari layers."""

from contextlib import ExitStack, nullcontext
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Image, Labels, Layer, Points, Vectors
from napari.utils import Colormap
from numpy.typing import NDArray

from napari_fet.geometry.panels import COLOURS, View
from napari_fet.geometry.window import Window
from napari_fet.plugin.shortcuts import keeping_selection, undrawn, unmeasured

Placement = NDArray[np.float64]
"""A 3 x 3 matrix from a picture's (row, column, 1) to the viewer's world."""

_OURS = "napari-fet"
_COLOURMAPS = {kind: Colormap(stops, name=f"napari-fet {kind}") for kind, stops in COLOURS.items()}
_THINNESS = {"lines": 330, "arrows": 170, "points": 65}


def mark_ours(layer: Layer) -> Layer:
    """Keep a layer that the plugin made out of the widgets' lists of inputs."""
    layer.metadata[_OURS] = True
    return layer


def unmark(layer: Layer) -> None:
    layer.metadata.pop(_OURS, None)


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
    events = layer.events
    is_rescaled = not np.array_equal(layer.scale[-2:], np.diag(linear))
    # The last two axes have no slider, and moving along them changes no slice.
    with undrawn(layer), unmeasured(events.translate, events.scale, events.affine):
        if not np.array_equal(layer.translate[-2:], shift):
            with events.translate.blocker() if is_rescaled else nullcontext():  # one event will do
                layer.translate = [*layer.translate[:-2], *shift]
        if is_rescaled:
            layer.scale = [*layer.scale[:-2], *np.diag(linear)]
        if not np.array_equal(layer.affine.affine_matrix, affine):
            layer.affine = affine


class ViewLayer:
    """One layer, refilled with each view that it is given. A deleted one is made again."""

    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self.view: View | None = None
        self._layer: Layer | None = None

    @property
    def layer(self) -> Layer | None:
        return self._layer if self._layer in self.viewer.layers else None

    def show(
        self,
        view: View,
        placement: Placement,
        index: int | None = None,
        visible: bool | None = None,
    ) -> Layer:
        """Show `view`, whose picture lies at `placement`. A new layer goes at `index`."""
        layer, last, data = self.layer, self.view, _layer_data(view)
        if layer is not None and last and form_of(last) != form_of(view):
            index, layer = self.viewer.layers.index(layer), None
            self.remove()
        self.view = view
        if layer is None or last is None:
            layer = self._layer = mark_ours(new_layer(view, placement))
            layer.visible = visible is not False
            add_quietly(self.viewer, layer, index)
            return layer
        if visible is False or (visible and not view.is_image):
            switch(layer, visible)
        if view.name != last.name:  # otherwise a name that the user gave it stays
            layer.name = view.name
        if not is_same_array(last.data, view.data) or (last.kind == "arrows") != (
            view.kind == "arrows"
        ):
            set_data(layer, data)
        place(layer, placement @ window_placement(view.window))
        _style(layer, view, last)
        if visible:
            switch(layer, True)
        return layer

    def empty(self, blank: View) -> None:
        """Hide the layer, with a `blank` of its own form in it."""
        if (layer := self.layer) is not None and self.view is not blank:
            self.view, layer.name = blank, blank.name
            switch(layer, False)
            set_data(layer, _layer_data(blank))

    def remove(self) -> None:
        if (layer := self.layer) is not None:
            self.viewer.layers.remove(layer)


def form_of(view: View) -> str:
    """One layer can show all views of one form."""
    if view.is_image:
        has_alpha = view.data.ndim == 3 and view.kind == "picture" and view.data.shape[2] == 2
        return "colour" if view.is_colour or has_alpha else "plane"
    return ("points" if view.kind == "points" else "lines") + " in time" * view.leading_axes


def switch(layer: Layer | None, visible: bool) -> None:
    if layer is not None and layer.visible != visible:  # napari rebuilds its scene either way
        layer.visible = visible


def set_data(layer: Layer, data: Any) -> None:
    is_image, old = isinstance(layer, Image), layer.data
    is_flat = layer.ndim == 2 and (old.ndim == data.ndim if is_image else data.shape[-1] == 2)
    keeps_sliders = is_flat or (is_image and old.shape == data.shape)
    with unmeasured(layer.events.data) if keeps_sliders else nullcontext():
        if layer.visible or (is_image and is_flat) or old.shape == data.shape:
            layer.data = data
            return
        # Of a hidden layer, napari keeps the old length on the slider, and the old marks' numbers.
        with layer.events.visible.blocker():
            layer.visible = True
            layer.data = data
            layer.visible = False


def add_quietly(viewer: Viewer, layer: Layer, index: int | None = None) -> None:
    """Add a layer, and leave the user with the one that they were editing."""
    layers = viewer.layers
    with ExitStack() as blocked:
        if isinstance(layers.selection.active, Points | Labels) or not layer.visible:
            blocked.enter_context(keeping_selection(viewer))
        # Qt logs a warning if a Points layer redraws its highlight while the list is growing.
        for points in (each for each in (*layers, layer) if isinstance(each, Points)):
            blocked.enter_context(points.events.highlight.blocker())
            blocked.enter_context(points.events.scale_factor.blocker())
        layers.insert(len(layers) if index is None else index, layer)


def is_same_array(old: Any, new: Any) -> bool:
    if not isinstance(old, np.ndarray) or not isinstance(new, np.ndarray):
        return old is new
    if old.size < 10_000:
        return np.array_equal(old, new)
    # The old array is kept alive, so one with its address and layout is the same pixels.
    return old.__array_interface__ == new.__array_interface__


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


def new_layer(view: View, placement: Placement) -> Layer:
    data = _layer_data(view)
    if view.is_image:
        rgb = form_of(view) == "colour"
        layer = Image(data, name=view.name, rgb=rgb, contrast_limits=view.colour_limits)
    elif view.kind == "points":
        layer = Points(data, name=view.name, ndim=data.shape[-1], border_width=0)
        layer.editable = False
    else:
        layer = Vectors(data, name=view.name, ndim=data.shape[-1], opacity=0.9)
    place(layer, placement @ window_placement(view.window))
    _style(layer, view, None)
    return layer


def _style(layer: Layer, view: View, last: View | None) -> None:
    """Set only what differs from the `last` view, which also keeps what the user has set."""
    is_new = last is None or (last.kind, last.name) != (view.kind, view.name)
    if view.is_image:
        smoothing = "linear" if view.kind == "picture" else "nearest"
        colours = _COLOURMAPS.get(view.kind, "gray")
        if is_new and layer.interpolation2d != smoothing:
            layer.interpolation2d = smoothing
        if is_new and layer.colormap.name != getattr(colours, "name", colours):
            layer.colormap = colours
        is_same = last and (last.limits, last.data.dtype) == (view.limits, view.data.dtype)
        if (is_new or not is_same) and tuple(layer.contrast_limits) != view.colour_limits:
            layer.contrast_limits_range = layer.contrast_limits = view.colour_limits
        return
    if is_new and view.kind != "points":
        layer.vector_style = "arrow" if view.kind == "arrows" else "line"
    if not len(view.data):
        return
    if not last or len(last.data) != len(view.data) or last.colour != view.colour:
        setattr(layer, "face_color" if view.kind == "points" else "edge_color", view.colour)
    # Marks are sized by the face that they cover, in steps so that a drag changes nothing.
    extent = float(np.ptp(view.data[..., -1])) if view.limits is None else view.limits[1]
    size = 1.25 ** np.ceil(np.log(max(extent, 8)) / np.log(1.25)) / _THINNESS[view.kind]
    attribute = "size" if view.kind == "points" else "edge_width"
    if not np.allclose(getattr(layer, attribute), size):
        setattr(layer, attribute, size)
