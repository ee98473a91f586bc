"""Wei et al.'s equations 3 to 6, and what stands for them in the methods that add shading.

E, N and T are one band of the source's expression, of its neutral picture and of the target.
"""

from typing import NamedTuple, SupportsFloat

import numpy as np

from napari_fet.static.bands import orientation_of
from napari_fet.static.blend import Blend, band_gains
from napari_fet.static.paper import Mix


class Equations(NamedTuple):
    difference: str
    weight: str
    detail: str
    blend: str


_MIXTURE = Equations(
    "eq. 3: D = E - N",
    "eq. 4: W =\n(D - min) / range",
    "eq. 5: X = W x E",
    "eq. 6: B =\nX + (1 - W) x T",
)
_SHADING = Equations(
    "eq. 3: D = E - N",
    "for eq. 4:\nW = gain x trust",
    "for eq. 5:\nX = W x D",
    "for eq. 6:\nB = T + X",
)


def equations_of(blend: Blend) -> Equations:
    return _MIXTURE if isinstance(blend, Mix) else _SHADING


def worked_equations(blend: Blend, band: str, cell: tuple[int, int]) -> list[str]:
    """The four equations with one coefficient's numbers in them."""
    # Green stands for a colour picture, as a mean of channels would not add up.
    at = cell if blend.target.ndim == 2 else (*cell, 1)
    stages = blend.differences, blend.weights, blend.details, blend.blended, blend.target_bands
    d, w, x, b, t = (_number(bands[band][at]) for bands in stages)
    e, first = "", f"(3) D = {d}, as the expression stores it"
    if blend.expression_bands and blend.neutral_bands:
        e, n = (_number(each[band][at]) for each in (blend.expression_bands, blend.neutral_bands))
        first = f"(3) D = E - N = {e} - {n} = {d}"
    gain = band_gains(blend.aligned, blend.weights)[band]
    if isinstance(blend, Mix):
        return [
            first,
            f"(4) W = {_scaling(blend, band, d, gain)} = {w}",
            f"(5) X = W x E = {w} x {e} = {x}",
            f"(6) B = X + (1 - W) x T = {x} + (1 - {w}) x {t} = {b}",
        ]
    trust = _number(blend.weights[band][at] / gain if gain else 0)
    return [
        first,
        f"(4) W = gain x trust = {gain:.2f} x {trust} = {w}",
        f"(5) X = W x D = {w} x {d} = {x}",
        f"(6) B = T + X = {t} + {x} = {b}",
    ]


def _scaling(blend: Mix, band: str, difference: str, gain: float) -> str:
    stride = 2 ** blend.transform.level_of(band)
    inside = blend.aligned.face_mask(blend.window)[::stride, ::stride] > 0
    values = blend.differences[band][inside]
    if not values.size or not blend.weights[band].any():
        return "0, as the band is constant or muted"
    scaled = f"({difference} - {_number(values.min())}) / {_number(np.ptp(values))}"
    epsilon = getattr(blend.aligned.settings, f"epsilon_{orientation_of(band)}")
    if gain == 1 and not epsilon:
        return f"(D - min) / range = {scaled}"
    return f"{gain:.2f} x ({scaled} + {epsilon:.2f})"


def _number(value: SupportsFloat) -> str:
    text = f"{round(float(value), 3) + 0:.3f}"
    return f"({text})" if text.startswith("-") else text
