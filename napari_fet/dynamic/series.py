"""An animation whose keyframes are expressions. Between two of them it is their mix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from napari_fet.dynamic.model import keyframe_moments
from napari_fet.dynamic.sequence import Frames, Playback
from napari_fet.dynamic.settings import MAX_KEYFRAMES, TimingSettings
from napari_fet.dynamic.timing import schedule
from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.static.applying import check_photographs
from napari_fet.static.diagnostics import Sources, sources_of
from napari_fet.static.expression import Expression, expression_between
from napari_fet.static.mixing import is_photograph, parse_expression
from napari_fet.static.motion import Motion
from napari_fet.static.settings import TransferSettings


class ExpressionSeries(Frames):
    """The target, going from one expression to the next.

    Attributes
    ----------
    keyframes, keyframe_times
        The expressions, of which the first is none at all, and the moment of each.
    moments
        For each frame, its place along them.
    """

    def __init__(
        self,
        keyframes: Sequence[Expression],
        target: Face,
        timing: TimingSettings,
        settings: TransferSettings,
        times: ArrayLike | None = None,
        limit: ArrayLike | None = None,
    ) -> None:
        self.keyframes, self.keyframe_times = keyframes, keyframe_moments(times, len(keyframes))
        self.moments = schedule(self.keyframe_times, timing)
        gestures = {gesture for each in keyframes for _, gesture in each.parts}
        check_photographs(gestures, settings)
        inputs = tuple(path for gesture in gestures for path in gesture.files)
        playback = Playback(np.arange(len(self.moments) + 1) / timing.rate, inputs=inputs)
        super().__init__(target, settings, playback, limit)

    def expression(self, index: int) -> Expression:
        place = np.interp(self.moments[index], self.keyframe_times, range(len(self.keyframes)))
        before = min(int(place), len(self.keyframes) - 2)
        share = float(place - before)
        return (1 - share) * self.keyframes[before] + share * self.keyframes[before + 1]

    def taken_off(self, index: int) -> float:
        keyframes = (each.parts for each in self.keyframes)
        return self._eased_in(keyframes, self.keyframe_times, self.moments[index])

    def sources(self) -> Sources:
        return sources_of([part for each in self.keyframes for part in each.parts])

    def motions(self, index: int) -> list[tuple[float, Motion]]:
        return [(weight, gesture.motion) for weight, gesture in self.expression(index).parts]


def as_expressions(keyframes: Sequence[Any]) -> list[Expression]:
    """Each keyframe as an expression, from rest; nothing if they are all pictures.

    Text is a name from the library, a file or a mix.
    Pictures among them are measured from the first keyframe, which is then their neutral one.
    """
    if not any(isinstance(each, Expression) or _names_one(each) for each in keyframes):
        return []
    if len(keyframes) > MAX_KEYFRAMES:
        raise InputError(f"{len(keyframes)} keyframes are over the limit of {MAX_KEYFRAMES}.")
    keyframes = [parse_expression(each) if _names_one(each) else each for each in keyframes]
    given = [each for each in keyframes if isinstance(each, Expression)]
    first, *others = keyframes
    if isinstance(first, Expression):
        if len(given) < len(keyframes):
            raise InputError("Keyframes that are pictures need their neutral one first.")
        is_rest = others and all(not weight or part.is_rest for weight, part in first.parts)
        return given if is_rest else [0 * first, *given]
    later = [e if isinstance(e, Expression) else expression_between(first, e) for e in others]
    return [0 * later[0], *later]


def _names_one(keyframe: Any) -> bool:
    return isinstance(keyframe, str) and not is_photograph(keyframe)
