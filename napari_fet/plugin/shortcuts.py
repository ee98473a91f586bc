"""Work that napari repeats after every change to a layer, and that the board can do without."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

from napari import Viewer
from napari.layers import Layer


@contextmanager
def undrawn(layer: Layer) -> Iterator[None]:
    """Setters in this block do not send the layer's data to the canvas and to the list again."""
    with layer.events.set_data.blocker(), layer.events.thumbnail.blocker():
        yield


@contextmanager
def unmeasured(*emitters: Any) -> Iterator[None]:
    """The viewer does not hear these events, on which it measures every layer for its sliders."""
    with ExitStack() as blocked:
        for emitter in emitters:
            for owner, name in (each for each in emitter.callbacks if isinstance(each, tuple)):
                if isinstance(owner(), Viewer):
                    blocked.enter_context(emitter.blocker(getattr(owner(), name)))
        yield


@contextmanager
def keeping_selection(viewer: Viewer) -> Iterator[None]:
    """The active layer stays so, and its controls are not built again, while others are added."""
    selection, active = viewer.layers.selection, viewer.layers.selection.active
    with nullcontext() if active is None else selection.events.blocker_all():
        yield
        selection.active = active


def hold_list_still(viewer: Viewer, _layer: Layer, event: Any) -> Iterator[None]:
    """A drag's callback. The list of layers would be painted again with every move."""
    yield
    with viewer.layers.events.blocker():
        while event.type == "mouse_move":
            yield
