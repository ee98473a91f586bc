"""High dynamic range, as phones and cameras record it, brought to the colours of other pictures."""

from fractions import Fraction
from typing import Any

from napari_fet.pixels import Image

TRANSFERS = (16, 18)
"""The numbers that files give to the PQ and HLG tone curves."""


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


def tone_mapped(rgb: Image, transfer: int, primaries: int) -> Image:
    """One 8-bit RGB picture."""
    import av

    frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
    frame.color_trc, frame.color_primaries = transfer, primaries
    return ToneMapper(frame, frame.width, frame.height)(frame)
