"""How one portrait is lit against another. Skin tone is no guide, so the eyes' whites are."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_fet import pixels, scheme
from napari_fet.face import Face
from napari_fet.geometry import masks
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.geometry.warp import resample

# A strip across the eyes and the tops of the cheeks.
_STRIP = (32, 68)
_TO_STRIP = Similarity(96, complex(-20, -14))
_CHEEKS = (np.s_[-6:, 6:22], np.s_[-6:, -22:-6])
_LUMINANCE = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True, eq=False)
class Lighting:
    """The factor on each of red, green and blue, and the log of the right side over the left."""

    exposure: NDArray[np.float64]
    slope: float


class _Sample(NamedTuple):
    white: NDArray[np.float64]
    cheeks: NDArray[np.float64]  # the left and the right one's brightness


def relative_lighting(target: Face, neutral: Face, expression: Face) -> Lighting:
    """What makes something white in the source's expression look as it would on the target."""
    wanted, given, changed = map(_sample, (target, neutral, expression))
    # An expression may hide the eyes, but within one person the skin does tell the exposure.
    drift = _beyond(np.log(changed.cheeks.prod() / given.cheeks.prod()) / 2, 0.1, 0.25)
    logs = np.log(wanted.white / given.white)
    level = logs @ _LUMINANCE
    cast = (logs - level) * masks.smoothstep(np.ptp(logs), 0.1, 0.3)
    exposure = np.exp(np.clip(_beyond(level, 0.2, 0.5) - drift, -4, 2) + cast.clip(-0.5, 0.5))
    slope = np.diff(np.log(wanted.cheeks / changed.cheeks))[0]
    return Lighting(exposure, float(np.clip(_beyond(slope, 0.1, 0.3), -2, 2)))


def _beyond(difference: float, usual: float, certain: float) -> float:
    """Faces differ a little under one lamp, and that much is let be."""
    return difference * masks.smoothstep(abs(difference), usual, certain)


def _sample(face: Face) -> _Sample:
    to_image = fit_similarity(_TO_STRIP(scheme.template()), face.landmarks, scheme.GROUPS["eye"])
    strip = pixels.to_rgb(resample(face.image, to_image, _STRIP))
    strip = np.maximum(pixels.to_unit(strip, pixels.white_level(face.image)), 1e-4)
    points = to_image.inverse(face.landmarks)
    eyes = masks.draw(_STRIP, [points[scheme.LEFT_EYE], points[scheme.RIGHT_EYE]]) > 0
    left, right = (float(strip[cheek].mean()) for cheek in _CHEEKS)
    # Behind dark glasses there are no whites, but they would be no darker than the cheeks.
    white, seen = np.full(3, 0.4 * (left + right)), strip[eyes]
    if len(seen) > 10:
        brightest = seen[np.argsort(seen[:, 2])[int(0.88 * len(seen)) :]].mean(axis=0)
        white = brightest * max(white[0] / (brightest @ _LUMINANCE), 1)
    # Under side light the brightest white is the lit eye's, and the mouth is midway.
    return _Sample(white * np.sqrt(min(left, right) / max(left, right)), np.array([left, right]))
