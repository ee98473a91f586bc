"""Landmarks and painted layers on the board: added, placed, selected, and sent home."""

from collections.abc import Iterator, Sequence
from typing import Any

from napari import Viewer
from napari.layers import Labels, Layer, Points

from napari_fet.plugin.board.scene import Overlay
from napari_fet.plugin.layers import Placement, add_quietly, is_ours, switch
from napari_fet.views.layout import Box


class Overlays:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self.placed: dict[Overlay, Placement | None] = {}
        self._added: dict[Overlay, None] = {}  # by the board, the longest unused first
        self._clipped: dict[Overlay, Box | None] = {}
        self._arriving: set[Overlay] = set()  # a redraw may come between their layers

    @property
    def layers(self) -> list[Layer]:
        return [layer for overlay in self.placed for layer in overlay.layers]

    @property
    def idle(self) -> list[Overlay]:
        """Those that the board added and does not show now."""
        return [overlay for overlay in self._added if overlay not in self.placed]

    def keep_only(self, staying: Sequence[Overlay]) -> list[Layer]:
        """Send the others home, and return their layers."""
        leaving = [overlay for overlay in self.placed if overlay not in staying]
        for overlay in leaving:
            del self.placed[overlay]
            overlay.place(None)
            self._clip(overlay, None)
        return [layer for overlay in leaving for layer in overlay.layers]

    def show(
        self, overlay: Overlay, placement: Placement | None, box: Box | None = None, above: int = -1
    ) -> Iterator[None]:
        """Place an overlay over the layer numbered `above`, with nothing showing outside `box`."""
        if overlay not in self.placed:
            self._arriving.add(overlay)
        layers, is_new = self._viewer.layers, overlay in self._arriving
        self.placed[overlay] = placement
        overlay.place(placement)
        self._clip(overlay, box)
        if overlay in self._added:
            self._added[overlay] = self._added.pop(overlay)
        for layer in overlay.layers:
            if layer not in layers and is_ours(layer):
                self._added[overlay] = None
                add_quietly(self._viewer, layer)
                switch(layer, True)
                yield
            elif layer in layers and layers.index(layer) < above:
                layers.move(layers.index(layer), len(layers))
                above -= 1
            if is_new:  # after that the user may switch it off
                switch(layer, True)
                if isinstance(layer, Points):
                    layer.mode = "select"
        if is_new:
            self._arriving.discard(overlay)
            active = layers.selection.active
            self.select(
                [overlay],
                whatever_is_active=active is None
                or not active.visible
                or active not in self.layers,
            )

    def select(self, overlays: Sequence[Overlay], whatever_is_active: bool = False) -> None:
        """napari edits only the active layer, so these overlays' points become it."""
        selection = self._viewer.layers.selection
        is_painting = isinstance(selection.active, Labels) and selection.active.visible
        if is_painting or not (whatever_is_active or isinstance(selection.active, Points | None)):
            return
        for layer in (layer for overlay in overlays for layer in overlay.layers):
            if (
                isinstance(layer, Points)
                and layer.editable
                and layer in self._viewer.layers
                and selection.active is not layer
            ):
                selection.active = layer

    def remove(self, overlay: Overlay) -> None:
        """Take an idle overlay's layers out of the list, unless they hold unsaved corrections."""
        del self._added[overlay]
        self._clipped.pop(overlay, None)
        session = getattr(overlay, "session", None)
        for layer in overlay.layers if session is None or session.is_saved else ():
            if layer in self._viewer.layers:
                self._viewer.layers.remove(layer)
                switch(layer, True)  # for whoever adds it next

    def _clip(self, overlay: Overlay, box: Box | None) -> None:
        if self._clipped.get(overlay) != box:
            self._clipped[overlay] = box
            for layer in overlay.layers:
                layer.experimental_clipping_planes = _walls(box) if box else []


def _walls(box: Box) -> list[dict[str, Any]]:
    near, far = (0, box.top, box.left), (0, box.top + box.height, box.left + box.width)
    walls = ((near, (0, 1, 0)), (near, (0, 0, 1)), (far, (0, -1, 0)), (far, (0, 0, -1)))
    return [{"position": position, "normal": normal} for position, normal in walls]
