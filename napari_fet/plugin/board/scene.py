"""What a widget asks the board to show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from napari.layers import Layer

from napari_fet.geometry.panels import Panel, View
from napari_fet.plugin.layers import Placement


class Overlay(Protocol):
    """Layers that belong to a picture, such as its landmarks, and follow it into a panel."""

    @property
    def layers(self) -> Sequence[Layer]: ...

    def place(self, placement: Placement | None) -> None:
        """Lie over the picture at `placement`, or with None over its own layer again."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Panels in rows, where None leaves a gap.

    Attributes
    ----------
    columns
        None takes as many as make the panels largest.
    overlays
        By the number of the panel that they lie over.
    note
        Large text under the panels.
    has_stages
        Make all the shared layers now, so that no later stage has to add one.
    sliders
        Names for napari's sliders, where a view is a stack.
    """

    panels: Sequence[Panel | None]
    columns: int | None = None
    overlays: Mapping[int, Sequence[Overlay]] = field(default_factory=dict)
    note: str = ""
    has_stages: bool = False
    sliders: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class InPlace:
    """A whole result's layer among the user's own, with `marks` and `overlays` on it."""

    layer: Layer
    marks: Sequence[View] = ()
    overlays: Sequence[Overlay] = ()
    sliders: Sequence[str] = ()
