"""Guess which layers are a source's two pictures and which a target, from their names."""

import re
from itertools import takewhile

from napari.layers import Layer

_EXPRESSIVE = re.compile("smil|express|happy|sad|angr|surpris|fear|disgust|frown", re.IGNORECASE)


def guess_three(layers: list[Layer]) -> list[Layer | None]:
    """(neutral, expression, target): by name where names tell, and otherwise in order."""
    expression = next((each for each in layers if _EXPRESSIVE.search(each.name)), None)
    target = next((each for each in layers if "target" in each.name.lower()), None)
    rest = [each for each in layers if each is not expression and each is not target]
    neutral = max(rest, key=lambda each: _likeness(each, expression), default=None)
    spare = (each for each in rest if each is not neutral)
    return [next(spare, None) if each is None else each for each in (neutral, expression, target)]


def source_pairs(layers: list[Layer]) -> list[tuple[Layer, Layer]]:
    """Each expressive layer that has a layer called neutral whose name starts as its own does."""
    neutrals = [each for each in layers if "neutral" in each.name.lower()]
    pairs = []
    for expression in (each for each in layers if _EXPRESSIVE.search(each.name)):
        neutral = max(neutrals, key=lambda each: _likeness(each, expression), default=None)
        if neutral is not None and neutral is not expression and _likeness(neutral, expression)[0]:
            pairs.append((neutral, expression))
    return pairs


def _likeness(layer: Layer, expression: Layer | None) -> tuple[int, bool]:
    letters = zip(layer.name, "" if expression is None else expression.name, strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], letters)))
    return shared * (shared > 2), "neutral" in layer.name.lower()
