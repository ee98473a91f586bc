"""The few layers that all views share. They are renamed and refilled, as adding one is slow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Layer

from napari_fet.geometry.panels import View
from napari_fet.plugin.layers import Placement, ViewLayer, form_of

Placed = tuple[View, Placement]

ROOM = {"colour": 4, "plane": 4, "lines": 1, "points": 1}
_SPARE = "Spare"
_EMPTY = {
    "colour": View(_SPARE, np.zeros((5, 5, 3), np.uint8)),
    "plane": View(_SPARE, np.zeros((5, 5), np.float32)),
    "lines": View(_SPARE, np.zeros((0, 2, 2)), "lines"),
    "points": View(_SPARE, np.zeros((0, 2)), "points"),
}
_BARBS = 0.3 * np.exp([0.45j, -0.45j])  # an arrow's, as factors on its length and direction


class SharedLayers:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._slots: list[ViewLayer] = []

    @property
    def layers(self) -> list[Layer]:
        return [slot.layer for slot in self._slots if slot.layer is not None]

    def show(self, wanted: Sequence[Placed]) -> Iterator[None]:
        """Give each view a layer, its own if it has one. Each `yield` follows a slow step."""
        self._slots = [slot for slot in self._slots if slot.layer is not None]
        free = list(self._slots)

        def take(view: View, name: str | None) -> ViewLayer | None:
            for slot in free:
                if (
                    slot.view
                    and form_of(slot.view) == form_of(view)
                    and name in (None, slot.view.name)
                ):
                    free.remove(slot)
                    return slot
            return None

        own = [take(view, view.name) for view, _ in wanted]
        # Layers that are on show come first, as switching one on or off is the dearest part.
        free.sort(key=lambda slot: not slot.layer.visible)  # type: ignore[union-attr]
        slots = [slot or take(view, None) for slot, (view, _) in zip(own, wanted, strict=True)]
        for unused in free:
            self._empty(unused)
        turns = list(zip(own, slots, wanted, strict=True))
        # Backwards, as the last panel is the result, which the user is waiting for. Marks follow.
        turns.reverse()
        turns.sort(key=lambda turn: not turn[2][0].is_image)
        for kept, slot, (view, placement) in turns:
            # A layer that the user has switched off stays off while it shows the same view.
            if slot:
                slot.show(view, placement, visible=None if kept else True)
            else:
                self._new().show(view, placement, self._index(view))
                yield

    def reserve(self) -> Iterator[None]:
        for form, count in ROOM.items():
            for _ in range(count - self._count(form)):
                self._new().show(_EMPTY[form], np.eye(3), self._index(_EMPTY[form]), False)
                yield

    @property
    def spare(self) -> list[ViewLayer]:
        """Those that show nothing."""
        present = (slot for slot in self._slots if slot.layer is not None)
        return [slot for slot in present if slot.view and slot.view.name == _SPARE]

    def remove(self) -> None:
        while self._slots:
            self._slots.pop().remove()

    def _new(self) -> ViewLayer:
        self._slots.append(ViewLayer(self._viewer))
        return self._slots[-1]

    def _count(self, form: str) -> int:
        present = (slot.view for slot in self._slots if slot.layer is not None)
        return sum(form_of(view) == form for view in present if view)

    def _index(self, view: View) -> int:
        """Where a new layer goes: with the others, images under marks."""
        places = [self._viewer.layers.index(layer) for layer in self.layers]
        if not places:
            return len(self._viewer.layers)
        return min(places) if view.is_image else max(places) + 1

    def _empty(self, slot: ViewLayer) -> None:
        form = form_of(slot.view) if slot.view else ""
        if slot.view is _EMPTY.get(form):
            return
        if self._count(form) > ROOM.get(form, 0):
            slot.remove()
        else:
            slot.empty(_EMPTY[form])


def merged(marks: Sequence[Placed], size: float) -> list[Placed]:
    """One view for each form of marks, drawn as on a face that is `size` wide on the board.

    A view that is alone keeps its own coordinates; several take the board's.
    """
    forms: dict[str, list[Placed]] = {}
    for view, placement in marks:
        forms.setdefault(form_of(view), []).append((view, placement))
    views = []
    for group in forms.values():
        view, placement = group[0]
        if len(group) > 1:
            parts = [_on_board(*each) for each in group]
            colours = [
                each.colour for (each, _), part in zip(group, parts, strict=True) for _ in part
            ]
            names = list(dict.fromkeys(each.name for each, _ in group))
            name = " + ".join(names[:2]) + "…" * (len(names) > 2)
            kind: Any = "points" if view.kind == "points" else "lines"
            view, placement = View(name, np.concatenate(parts), kind, colour=colours), np.eye(3)
        views.append((replace(view, limits=(0, size / placement[0, 0])), placement))
    return views


def _on_board(view: View, placement: Placement) -> Any:
    data = view.data @ placement[:2, :2].T + placement[:2, 2]
    if view.kind != "arrows":
        return data
    backwards = ((data[:, 0] - data[:, 1]) @ [1, 1j])[:, None] * _BARBS
    tips = np.repeat(data[:, 1], len(_BARBS), axis=0)
    ends = tips + np.c_[backwards.real.ravel(), backwards.imag.ravel()]
    return np.concatenate([data, np.stack([tips, ends], axis=1)])
