"""Dragging an iris. It is a ring among the outlines, so the Points layer keeps its 68."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Points

from napari_fet.landmarks import editing
from napari_fet.plugin.landmarks import style

if TYPE_CHECKING:
    from napari_fet.plugin.landmarks.points import EditablePoints


def drag_iris(owner: "EditablePoints", layer: Points, event: Any) -> Iterator[None]:
    """A mouse callback, which must come before napari's own."""
    if layer.mode != "select" or not owner.session.records or not layer.shown.all():
        return
    start, irises = np.array(layer.world_to_data(event.position)), owner.irises()
    distances, record = np.linalg.norm(irises - start, axis=1), owner.session.record
    is_on_a_point = layer.get_value(start) is not None
    if is_on_a_point or distances.min() > style.iris_radius(record.points):
        return
    side, session, placed = int(distances.argmin()), owner.session, None
    layer.selected_data = set()
    layer.mode = "pan_zoom"  # or napari would draw a box to select with
    layer.mouse_pan = False
    yield
    while event.type == "mouse_move" and owner.session is session:
        placed = irises.copy()
        placed[side] += layer.world_to_data(event.position) - start
        owner.preview(replace(record, placed_irises=placed))
        yield
    layer.mode = "select"
    if placed is not None and owner.session is session:
        owner.edit(editing.irises_placed(record, placed))
