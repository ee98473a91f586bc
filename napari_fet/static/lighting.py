"""How one portrait is lit against another. Skin tone is no guide, so the eyes' whites are."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_fet import pixels, scheme
from napari_fet.face import Face
from napari_fet.geometry import masks

_SPOTS = 16 * 8  # on each eye and each cheek
_LUMINANCE = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True, eq=False)
class Lighting:
    """The factor on each of red, green and blue, and the log of the right side over the left."""

    exposure: NDArray[np.float64]
    slope: float


class Light(NamedTuple):
    """The colour of one face's eye whites, and that of its left and right cheek."""

    white: NDArray[np.float64]
    cheeks: NDArray[np.float64]


def light_of_expression(neutral: Light, expressive: Light) -> Light:
    """An expression may hide the eyes, but within one person the skin does tell the exposure."""
    drift = _beyond(np.log(expressive.cheeks / neutral.cheeks).mean(), 0.1, 0.25)
    return Light(neutral.white * np.exp(drift), expressive.cheeks)


def relative_lighting(wanted: Light, given: Light) -> Lighting:
    """What makes something white under the `given` light look as it would under the `wanted`."""
    logs = np.log(wanted.white / given.white)
    level = logs @ _LUMINANCE
    cast = (logs - level) * masks.smoothstep(np.ptp(logs), 0.1, 0.3)
    # A lamp's colour shows on the skin too. A screen's reflection in the eyes does not.
    on_cheeks = np.log(wanted.cheeks / given.cheeks)
    on_skin = on_cheeks.mean(axis=0) - on_cheeks.mean(axis=0) @ _LUMINANCE
    cast *= np.clip(1.5 * (on_skin @ cast) / (cast @ cast + 1e-9), 0, 1)
    exposure = np.exp(np.clip(_beyond(level, 0.2, 0.5), -4, 2) + cast.clip(-0.5, 0.5))
    slope = np.diff(on_cheeks.mean(axis=1))[0]
    return Lighting(exposure, float(np.clip(_beyond(slope, 0.1, 0.3), -2, 2)))


def _beyond(difference: float, usual: float, certain: float) -> float:
    """Faces differ a little under one lamp, and that much is let be."""
    return difference * masks.smoothstep(abs(difference), usual, certain)


def light_on(face: Face) -> Light:
    spots = np.rint(_spot_weights() @ face.landmarks).astype(int)
    rows, columns = np.minimum(np.maximum(spots, 0), np.array(face.image.shape[:2]) - 1).T
    values = pixels.to_rgb(face.image[rows, columns][None])[0] / face.white
    values = np.fmax(values.astype(float), 1e-4)
    eyes, cheeks = values[: 2 * _SPOTS], values[2 * _SPOTS :].reshape(2, -1, 3).mean(axis=1)
    white = eyes[np.argsort(eyes[:, 2])[-_SPOTS // 4 :]].mean(axis=0)
    # Behind dark glasses there are no whites, but they would be no darker than the cheeks.
    white *= max(0.8 * cheeks.mean() / (white @ _LUMINANCE), 1)
    # Under side light the brightest white is the lit eye's, and the mouth is midway.
    sides = cheeks.mean(axis=1)
    return Light(white * np.sqrt(sides.min() / sides.max()), cheeks)


@cache
def _spot_weights() -> NDArray[np.float64]:
    """Spots all over each eye and each upper cheek, as weighted means of landmarks."""
    along, down = (grid.reshape(-1, 1) for grid in np.mgrid[0.03:0.97:16j, 0.15:0.85:8j])
    at, spots = np.eye(scheme.COUNT), []
    for eye in (scheme.LEFT_EYE, scheme.RIGHT_EYE):
        shares = np.maximum(1 - np.abs(3 * along - np.arange(4)), 0)
        upper, lower = shares @ at[eye[:4]], shares @ at[eye[[0, 5, 4, 3]]]
        spots.append(upper + down * (lower - upper))
    for outer, inner, jaw, nose in (
        (scheme.LEFT_EYE_OUTER, scheme.LEFT_EYE_INNER, scheme.JAW[2], scheme.LEFT_NOSTRIL),
        (scheme.RIGHT_EYE_OUTER, scheme.RIGHT_EYE_INNER, scheme.JAW[-3], scheme.RIGHT_NOSTRIL),
    ):
        upper, lower = (a + along * (b - a) for a, b in (at[[outer, inner]], at[[jaw, nose]]))
        spots.append(upper + (0.25 + 0.4 * down) * (lower - upper))
    return np.concatenate(spots)
