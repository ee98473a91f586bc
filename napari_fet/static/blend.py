"""What a method computed, band by band. Bands that only people need are made when asked for."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.static.aligned import Aligned
from napari_fet.static.bands import Bands, Transform
from napari_fet.static.settings import TransferSettings


@dataclass(frozen=True, eq=False)
class Blend(ABC):
    """The pictures that a method compares, over `window`, and its weight for each band.

    Attributes
    ----------
    target, neutral, expression
        The three faces on the result's shape, in the values that the method works on. The
        source's two, and their bands, are None for an expression that has no photographs.
    differences
        The expression's bands less the neutral's (Wei et al., eq. 3).
    weights
        Whole weights, with epsilon, strength and gains in them.
    mask
        Where the blend replaces the warped target.
    """

    aligned: Aligned
    window: Window
    transform: Transform
    differences: Bands
    weights: Bands
    mask: Plane
    target: Plane

    @property
    @abstractmethod
    def neutral(self) -> Plane | None: ...

    @property
    @abstractmethod
    def expression(self) -> Plane | None: ...

    @property
    @abstractmethod
    def neutral_bands(self) -> Bands | None: ...

    @property
    @abstractmethod
    def expression_bands(self) -> Bands | None: ...

    @property
    @abstractmethod
    def target_bands(self) -> Bands: ...

    @property
    @abstractmethod
    def details(self) -> Bands:
        """What each band takes from the source."""

    @property
    @abstractmethod
    def blended(self) -> Bands:
        """The result's bands."""

    @abstractmethod
    def apply(self, face: Image) -> None:
        """Blend into a copy of the warped target over `aligned.face_window`, in place."""

    def band_window(self, band: str) -> Window:
        """Where a band's coefficients lie in the target's picture."""
        step = self.window.step * 2 ** self.transform.level_of(band)
        rows, columns = self.weights[band].shape[:2]
        return Window(self.window.top, self.window.left, rows, columns, step)


def chosen_transform(settings: TransferSettings, wavelet: str, levels: int) -> Transform:
    """The settings' transform, with a method's own choice where they leave it open."""
    return Transform(
        wavelet if settings.wavelet == "auto" else settings.wavelet, settings.levels or levels
    )


def band_gains(aligned: Aligned, bands: Bands) -> dict[str, float]:
    """The user's factor on each band's weight, strength included."""
    return {band: aligned.shading_strength * aligned.settings.gains.get(band, 1) for band in bands}
