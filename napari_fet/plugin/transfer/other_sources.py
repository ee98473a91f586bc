"""The sources that the `sources` view compares with the current one."""

import re
from collections.abc import Sequence
from typing import Any

from napari import Viewer
from napari.layers import Image, Layer

from napari_fet.plugin.following import follow_person
from napari_fet.plugin.landmarks.layer import LandmarkLayer, known_landmarks
from napari_fet.plugin.layers import is_ours
from napari_fet.plugin.transfer.inputs import EXPRESSIVE


class OtherSources:
    """Pairs of layers that were transferred, and pairs whose names go together."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._transferred: dict[Layer, Layer] = {}

    def add(self, neutral: Layer, expressive: Layer) -> None:
        self._transferred.pop(expressive, None)  # the latest comes last
        self._transferred[expressive] = neutral

    def pairs(self) -> list[tuple[Layer, Layer]]:
        transferred = [(neutral, each) for each, neutral in self._transferred.items()]
        pairs = [*transferred, *source_pairs(self._viewer)]
        return [pair for pair in pairs if all(layer in self._viewer.layers for layer in pair)]

    def faces(self, current: Sequence[LandmarkLayer]) -> dict[str, Any]:
        """Each source's two faces by its name, the `current` one's first."""
        pairs: list[Any] = [current, *(list(map(known_landmarks, pair)) for pair in self.pairs())]
        pairs = [pair for pair in pairs if len(pair) == 2 and all(pair)]
        for pair in pairs:
            follow_person(pair)
        return {pair[1].snapshot.layer.name: tuple(each.face() for each in pair) for pair in pairs}


def source_pairs(viewer: Viewer) -> list[tuple[Layer, Layer]]:
    """Each expressive layer with the layer that has its name, but neutral for the expression."""
    layers = [each for each in viewer.layers if isinstance(each, Image) and not is_ours(each)]
    neutrals = {_whose(each): each for each in layers if "neutral" in each.name.lower()}
    expressive = (e for e in layers if EXPRESSIVE.search(e.name) and e not in neutrals.values())
    return [(neutrals[_whose(each)], each) for each in expressive if _whose(each) in neutrals]


def _whose(layer: Layer) -> tuple[str, ...]:
    words = re.findall(r"[^\W_]+", layer.name.lower())
    return tuple(re.sub(rf"(neutral|{EXPRESSIVE.pattern})[a-z]*", "", word) for word in words)
