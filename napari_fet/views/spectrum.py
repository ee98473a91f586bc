"""The paper's Fourier argument (section 4): at which frequencies does an expression act?"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from napari_fet.evaluation.scores import source_light
from napari_fet.static.applying import Transfer
from napari_fet.static.bands import APPROXIMATION, ORIENTATIONS, energies

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BINS_AN_OCTAVE = 4
_OCTAVES = 8


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The share of the change's energy between neighbouring `edges`, in cycles a target pixel."""

    edges: NDArray[np.float64]
    shares: NDArray[np.float64]

    def share_of_level(self, level: int) -> float:
        """The share in one level of a wavelet transform of the picture's own pixels."""
        return float(self.shares[::-1].reshape(_OCTAVES, -1)[level - 1].sum())


def change_spectrum(transfer: Transfer) -> Spectrum:
    """The spectrum of the source's expression less its warped neutral, on the skin."""
    aligned = transfer.aligned
    window = aligned.face_window
    skin, change = aligned.skin(window), np.subtract(*source_light(transfer, window)[::-1])
    change = (change - (change * skin).sum() / max(skin.sum(), 1)) * skin
    padded = [max(size, 1024) for size in change.shape]  # so that no low bin is empty
    # Wavelet bands are nested squares, so a frequency is the larger of its two components.
    frequencies = np.maximum.outer(*(np.abs(np.fft.fftfreq(size)) for size in padded))
    edges = 0.5 * 2.0 ** (np.arange(-_OCTAVES * _BINS_AN_OCTAVE, 1) / _BINS_AN_OCTAVE)
    power = np.square(np.abs(np.fft.fft2(change, padded)), dtype=np.float64)
    shares = np.histogram(frequencies.clip(edges[0]), edges, weights=power)[0]
    return Spectrum(edges, shares / (shares.sum() or 1))


def draw_spectrum(figure: "Figure", transfer: Transfer) -> None:
    """The spectrum, with the wavelet levels that the method uses shaded."""
    spectrum, blend = change_spectrum(transfer), transfer.blend
    axes = figure.subplots()
    axes.stairs(100 * spectrum.shares, spectrum.edges, fill=True, color="#4c9be8")
    for level in range(1, blend.transform.levels + 1) if blend else ():
        top = 1 / (blend.window.step * 2**level) if blend else 0
        axes.axvspan(top / 2, top, color="#f4a23b", alpha=0.15 + 0.15 * (level % 2), linewidth=0)
        axes.text(
            0.7 * top, 0.97, str(level), ha="center", va="top", transform=axes.get_xaxis_transform()
        )
    axes.set_xscale("log", base=2)
    periods = 2 ** np.arange(1, _OCTAVES + 2, 2)
    axes.set_xticks(1 / periods, [f"1/{period}" for period in periods])
    axes.set(xlabel="cycles a pixel; wavelet levels shaded", ylabel="% of the energy")
    axes.set_title(f"The finest octave has {spectrum.share_of_level(1):.0%} of the change")


def draw_energies(figure: "Figure", transfer: Transfer) -> None:
    """Each band's share of the difference's energy, and of the extracted details'."""
    blend = transfer.blend
    if blend is None:
        figure.text(0.5, 0.5, "The warp method has no bands.", ha="center")
        return
    levels = np.arange(1, blend.transform.levels + 1)
    pair = figure.subplots(2, sharex=True)
    for axes, name, bands in zip(
        pair, ("difference", "detail"), (blend.differences, blend.details), strict=True
    ):
        energy = energies(bands)
        percent = 100 / (sum(energy.values()) or 1)
        for offset, kind in enumerate(ORIENTATIONS, -1):
            heights = [percent * energy[f"{kind}{level}"] for level in levels]
            axes.bar(levels + 0.27 * offset, heights, 0.27, label=kind)
        axes.bar(len(levels) + 1, percent * energy[APPROXIMATION], 0.27, color="grey")
        axes.set_yscale("symlog", linthresh=0.1)
        axes.set(ylabel=f"{name}, %", ylim=(0, 100))
        axes.set_yticks([0, 1, 10, 100], ["0", "1", "10", "100"])
    pair[1].set_xticks([*levels, len(levels) + 1], [*map(str, levels), "approx."])
    pair[1].set_xlabel("level")
    pair[0].set_title("Energy by band", pad=20)
    if len(levels):
        pair[0].legend(
            frameon=False,
            fontsize="small",
            loc="lower center",
            bbox_to_anchor=(0.45, 1),
            ncols=3,
            columnspacing=0.8,
            handlelength=0.8,
        )
