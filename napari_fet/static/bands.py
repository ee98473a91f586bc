"""The 2-D discrete wavelet transform, as named bands."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pywt

from napari_fet.geometry.panels import typical_peak
from napari_fet.pixels import Plane
from napari_fet.static.settings import APPROXIMATION, ORIENTATIONS, band_names

Bands = dict[str, Plane]
"""Coefficients by band name."""

WAVELETS = tuple(pywt.wavelist(kind="discrete"))
_filters = cache(pywt.Wavelet)
_MODE = "periodization"  # each level is half the last, so that bands lie over the picture


def orientation_of(band: str) -> str:
    return band.rstrip("0123456789")


@dataclass(frozen=True)
class Transform:
    """A wavelet and a number of levels. With no levels, the one band is the picture itself."""

    wavelet: str = "haar"
    levels: int = 1

    def level_of(self, band: str) -> int:
        return self.levels if band == APPROXIMATION else int(band[len(orientation_of(band)) :])

    def decompose(self, picture: Plane) -> Bands:
        """Split the first two axes into bands; any channels come along."""
        # `wavedec2` warns of small grids, which periodization handles, and threads share warnings.
        coefficients, low = [], picture
        for _ in range(self.levels):
            low, high = pywt.dwt2(low, _filters(self.wavelet), _MODE, axes=(0, 1))
            coefficients += high
        return dict(zip(band_names(self.levels), [*coefficients, low], strict=True))

    def reconstruct(self, bands: Bands, shape: tuple[int, ...]) -> Plane:
        """The picture of `shape` that has these bands."""
        levels = range(self.levels, 0, -1)
        highs = [tuple(bands[f"{kind}{level}"] for kind in ORIENTATIONS) for level in levels]
        whole = pywt.waverec2([bands[APPROXIMATION], *highs], _filters(self.wavelet), _MODE, (0, 1))
        return whole[: shape[0], : shape[1]]  # an odd size comes back one larger

    def mosaic(self, bands: Bands) -> Plane:
        """The classic nested picture of the bands, from -1 to 1, each level scaled on its own."""
        tile = _scaled(as_plane(bands[APPROXIMATION]))
        for level in range(self.levels, 0, -1):
            high = _scaled(np.stack([as_plane(bands[f"{kind}{level}"]) for kind in ORIENTATIONS]))
            side = np.maximum(tile.shape, high.shape[1:])
            corner, horizontal, vertical, diagonal = (
                np.pad(part, [(0, extra) for extra in side - part.shape]) for part in (tile, *high)
            )
            tile = np.block([[corner, vertical], [horizontal, diagonal]])
            rule = len(bands["diagonal1"]) // 100 + 1
            tile[side[0] : side[0] + rule] = tile[:, side[1] : side[1] + rule] = -0.6
        return tile


def as_plane(band: Plane) -> Plane:
    """One value a cell: the mean of a colour band's channels."""
    return band if band.ndim == 2 else band @ np.full(band.shape[2], 1 / band.shape[2], np.float32)


def energies(bands: Bands) -> dict[str, float]:
    """Each band's sum of squares."""
    return {name: float(np.square(band, dtype=np.float64).sum()) for name, band in bands.items()}


def _scaled(values: Plane) -> Plane:
    return np.clip(values / typical_peak(values), -1, 1)
