"""Which moment of the expression each frame shows."""

import numpy as np
from numpy.typing import NDArray

from napari_fet.dynamic.settings import TimingSettings

Moments = NDArray[np.float64]
"""Positions along an expression, in the units of its keyframes' times."""

_EASINGS = {
    "both": lambda share: share * share * (3 - 2 * share),
    "start": lambda share: share * share * (2 - share),
    "end": lambda share: share * (1 + share - share * share),
    "none": lambda share: share,
}


def schedule(keyframe_times: Moments, settings: TimingSettings) -> Moments:
    """One moment a frame, from the first keyframe's to the last one's, and perhaps back."""
    first, *middle, last = keyframe_times
    shares = _EASINGS[settings.easing](np.linspace(0, 1, settings.frames))
    way = first * (1 - shares[1:-1]) + last * shares[1:-1]
    start, pause, end = (
        round(seconds * settings.rate)
        for seconds in (settings.hold_start, settings.hold_middle, settings.hold_end)
    )
    way = np.sort(np.r_[way, np.repeat(middle, pause)])
    back = way[::-1] if settings.loop else way[:0]
    return np.r_[np.full(start + 1, first), way, np.full(end + 1, last), back]
