"""The wavelet bands of any picture's luminance, placed over it."""

from napari_fet import pixels
from napari_fet.geometry.panels import View, signed_view
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image
from napari_fet.static.bands import APPROXIMATION, Transform


def band_views(image: Image, transform: Transform) -> list[View]:
    """A view a band, and last the nested mosaic of them all."""
    bands = transform.decompose(pixels.to_unit(pixels.to_grey(image), pixels.white_level(image)))
    views = []
    for name, band in bands.items():
        window = Window(0, 0, len(band), band.shape[1], 2 ** transform.level_of(name))
        if name == APPROXIMATION:
            views.append(View(f"Band {name}", band, "picture", window, (0, window.step)))
        else:
            views.append(signed_view(f"Band {name}", band, window))
    return [*views, View("Mosaic of bands", transform.mosaic(bands), "signed", limits=(-1, 1))]
