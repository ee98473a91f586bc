"""MP4 and GIF files that ordinary players open."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from napari_fet import colour, pixels
from napari_fet.errors import OutputError
from napari_fet.io import xmp
from napari_fet.io.files import StrPath
from napari_fet.io.video import open_container
from napari_fet.pixels import Image

Times = NDArray[np.float64]

_MP4_TICK, _GIF_TICK = Fraction(1, 90_000), Fraction(1, 100)
_MP4_PIXELS = 4096 * 2304  # the most that H.264's level 5.2, and so most players, allow
_BT709 = 1
_PLAYABLE_SOUND = {"aac": 0, "mp3": 16_000}  # with the lowest rate at which an MP4 holds it
_SHORTEST_GIF_FRAME = 2  # browsers show a shorter one for a tenth of a second
_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) / 15 - 0.5

logger = logging.getLogger(__name__)


def write_mp4(
    path: Path, frames: Iterable[Image], times: Times, profile: bytes | None, sound: StrPath | None
) -> None:
    """H.264 in 4:2:0. An odd size gets one more row or column, a copy of the last."""
    ticks = np.rint((times - times[0]) / float(_MP4_TICK)).astype(int)
    shown = _for_screens(frames, profile)
    first = next(shown)
    zoom = min(1, (_MP4_PIXELS / (first.shape[0] * first.shape[1])) ** 0.5)
    height, width = (-(-int(side * zoom) // 2) * 2 for side in first.shape[:2])
    if zoom < 1:
        logger.warning("The MP4 is shrunk to %d x %d, as players open no larger.", width, height)
    with ExitStack() as stack:
        output = stack.enter_context(_container(path, "mp4", movflags="+faststart"))
        output.metadata["comment"] = xmp.DESCRIPTION  # players show this, but no XMP
        rate = Fraction((len(times) - 1) / (times[-1] - times[0])).limit_denominator(1001)
        stream = output.add_stream("libx264", rate, {"crf": "17", "preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        stream.time_base = codec.time_base = _MP4_TICK
        codec.colorspace = codec.color_primaries = codec.color_trc = codec.color_range = _BT709
        codec.thread_count = 4  # the bytes depend on it, so it does not follow the machine
        codec.max_b_frames = 0  # reordering would upset the length of a clip of variable rate
        audio = (
            _sound(stack.enter_context(open_container(sound)), output, times[0]) if sound else []
        )
        waiting = iter(audio)
        converter = av.video.reformatter.VideoReformatter()
        for image, tick in zip(chain([first], shown), ticks, strict=False):
            if zoom < 1:
                image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
            below, beside = height - image.shape[0], width - image.shape[1]
            if below or beside:
                image = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE)
            frame = converter.reformat(
                av.VideoFrame.from_numpy_buffer(image, "rgb24"),
                format="yuv420p",
                dst_colorspace=_BT709,
                dst_color_range="MPEG",
                threads=1,
            )
            frame.pts, frame.time_base = int(tick), _MP4_TICK
            _mux(output, stream.encode(frame), ticks)
            # Sound goes in alongside the pictures, or the muxer would hold one of them in memory.
            for packet in waiting:
                output.mux(packet)
                if packet.pts * packet.time_base > tick * _MP4_TICK:
                    break
        _mux(output, stream.encode(), ticks)
        for packet in waiting:
            output.mux(packet)


def _sound(source: Any, output: Any, start: float) -> Iterator[Any]:
    """Add a sound stream to `output`, and give its packets, timed from `start`."""
    track = source.streams.audio[0]
    shift = round(start / track.time_base)
    if track.codec_context is None:
        logger.warning("The clip's sound is in an unknown format, and is left out.")
        return iter(())
    codec = track.codec_context
    is_playable = codec.sample_rate >= _PLAYABLE_SOUND.get(codec.codec.canonical_name, np.inf)
    if is_playable:
        stream = output.add_stream_from_template(track)
    else:
        stream = output.add_stream("aac", 48_000, layout="stereo" if codec.channels > 1 else "mono")

    def copied() -> Iterator[Any]:
        for packet in source.demux(track):
            if packet.size and packet.pts is not None:
                packet.stream = stream
                packet.pts = packet.dts = packet.pts - shift
                yield packet

    def encoded() -> Iterator[Any]:
        at = None
        for frame in source.decode(track):
            # Samples are counted, as WebM rounds its times to milliseconds.
            at = round(((frame.time or 0) - start) * frame.rate) if at is None else at
            frame.pts, frame.time_base, at = at, Fraction(1, frame.rate), at + frame.samples
            yield from stream.encode(frame)
        yield from stream.encode()

    return copied() if is_playable else encoded()


def write_gif(
    path: Path, frames: Iterable[Image], times: Times, profile: bytes | None, some: Iterable[Image]
) -> None:
    """One palette, from `some` of the frames, and a fixed dither, so that nothing flickers."""
    stride = 0
    samples = []
    for image in _for_screens(some, profile):
        stride = stride or max(1, max(image.shape) // 400)
        samples.append(image[::stride, ::stride].copy())
    # One entry is left free, with which the encoder marks pixels that did not change.
    palette = PIL.Image.fromarray(np.concatenate(samples)).quantize(255, kmeans=1)
    colours = np.reshape(palette.getpalette() or [], (-1, 3))
    table = np.zeros((256, 4), np.uint8)
    table[: len(colours)] = np.c_[np.full(len(colours), 255), colours]
    rows, columns = image.shape[:2]
    # Pillow drops each value's last two bits as it looks for the nearest colour.
    dither = np.tile(6 * _BAYER[..., None] + 1.5, (rows // 4 + 1, columns // 4 + 1, 3))
    dither = dither[:rows, :columns].astype(np.float32)

    ticks = np.rint((times - times[0]) / float(_GIF_TICK)).astype(int)
    with _container(path, "gif") as output:
        stream = output.add_stream("gif", 50)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = columns, rows, "pal8"
        stream.time_base = codec.time_base = _GIF_TICK
        due = 0
        for image, tick in zip(_for_screens(frames, profile), ticks, strict=False):
            if tick >= due:
                dithered = PIL.Image.fromarray(pixels.add(image, dither))
                indices = dithered.quantize(palette=palette, dither=PIL.Image.Dither.NONE)
                frame = av.VideoFrame.from_ndarray((np.asarray(indices), table), "pal8")
                frame.pts, frame.time_base, due = int(tick), _GIF_TICK, tick + _SHORTEST_GIF_FRAME
                _mux(output, stream.encode(frame), ticks, _SHORTEST_GIF_FRAME)
        _mux(output, stream.encode(), ticks, _SHORTEST_GIF_FRAME)


def _container(path: Path, kind: str, **options: str) -> Any:
    return av.open(f"file:{path}", "w", kind, container_options=options)


@contextmanager
def encoding(result: StrPath) -> Iterator[None]:
    """Tell what an encoder refuses from a fault of the disk, which stays an `OSError`."""
    try:
        yield
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        raise OutputError(
            f"{result}: the frames or the clip's sound cannot be encoded ({error.strerror}). "
            "Write a .tif or a folder of frames, which have no sound."
        ) from error


def _mux(output: Any, packets: Iterable[Any], ticks: NDArray[Any], shortest: int = 1) -> None:
    for packet in packets:
        following = ticks[min(np.searchsorted(ticks, packet.pts, "right"), len(ticks) - 1)]
        packet.duration = max(int(following - packet.pts), shortest)
        output.mux(packet)


def _for_screens(frames: Iterable[Image], profile: bytes | None) -> Iterator[Image]:
    """8-bit sRGB, with white behind anything transparent."""
    white = None
    for image in frames:
        white = white or pixels.white_level(image)
        srgb = colour.convert(pixels.to_uint8(image, white), profile)
        rgb = np.ascontiguousarray(pixels.to_rgb(srgb))
        if pixels.has_alpha(image):
            clear = 1 - pixels.to_unit(image[..., -1:], white).clip(0, 1)
            rgb = pixels.add(rgb, (255 - rgb) * clear)
        yield rgb
