"""High dynamic range, as phones and cameras record it, brought to the colours of other pictures."""

import re
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from napari_fet import pixels
from napari_fet.pixels import Image

TRANSFERS = (16, 18)
"""The numbers that files give to the PQ and HLG tone curves."""

# Pillow passes on neither PNG's cICP chunk nor AVIF's colr box. Both precede the pixels.
_COLOUR_TAGS = {"PNG": rb"\x00\x00\x00\x04cICP(.)(.)", "AVIF": rb"colrnclx\x00(.)\x00(.)"}
_HEADER_BYTES = 2**16


class ToneMapper:
    """Gives 8-bit RGB of one size. Its table takes a second to make, so keep one for a clip."""

    def __init__(self, like: Any, width: int, height: int) -> None:
        from av.filter import Graph

        graph = self._graph = Graph()
        graph.link_nodes(
            graph.add_buffer(None, like.width, like.height, like.format, time_base=Fraction(1)),
            graph.add("scale", f"{width}:{height}:out_transfer=bt709:out_primaries=bt709"),
            graph.add("format", "rgb24"),
            graph.add("buffersink"),
        ).configure()

    def __call__(self, frame: Any) -> Image:
        self._graph.vpush(frame)
        return self._graph.vpull().to_ndarray()


def coding_of(opened: Any, path: Path) -> tuple[int, int] | None:
    """The primaries and tone curve of a picture that Pillow has opened, if it is HDR."""
    tag = opened.info.get("nclx_profile") or {}
    primaries, transfer = tag.get("color_primaries", 0), tag.get("transfer_characteristics", 0)
    if opened.format in _COLOUR_TAGS:
        with path.open("rb") as file:
            if found := re.search(_COLOUR_TAGS[opened.format], file.read(_HEADER_BYTES), re.DOTALL):
                primaries, transfer = map(ord, found.groups())
    return (primaries, transfer) if transfer in TRANSFERS else None


def tone_mapped(image: Image, primaries: int, transfer: int) -> Image:
    """One picture as ordinary 8-bit RGB, with its alpha."""
    import av

    rgb = np.ascontiguousarray(pixels.to_rgb(image))
    frame = av.VideoFrame.from_ndarray(rgb, "rgb24" if rgb.dtype == np.uint8 else "rgb48le")
    frame.color_trc, frame.color_primaries = transfer, primaries
    mapped = ToneMapper(frame, frame.width, frame.height)(frame)
    has_alpha = pixels.has_alpha(image)
    return np.dstack([mapped, pixels.to_uint8(image[..., -1])]) if has_alpha else mapped
