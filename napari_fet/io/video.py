"""Clips: a video file, a folder of frames or a stack, read upright and a frame at a time."""

import logging
import os
import threading
import zlib
from abc import ABC, abstractmethod
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import dropwhile
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from napari_fet import pixels
from napari_fet.errors import InputError, naming
from napari_fet.io import hdr
from napari_fet.io.files import StrPath, check_input
from napari_fet.io.folders import pictures_to_use
from napari_fet.io.pictures import VIDEO_SUFFIXES, is_picture, read_picture
from napari_fet.pixels import Image

Progress = Callable[[int, int], None]
"""Called with (done, total); a total of 0 is unknown. It may raise to stop the work."""

SUFFIXES = (*VIDEO_SUFFIXES, ".gif")
# FFmpeg would otherwise follow a playlist with a video's name to other files, or to the network.
_ONLY_VIDEOS = {
    "format_whitelist": "mov,matroska,avi,gif,mpegts,mpeg,mpegvideo,asf",
    "protocol_whitelist": "file",
}
# PyAV 18 must be told to bear tags that are not UTF-8; 19 always does, and has no such option.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
)
_RECENT = 8  # frames kept, as threads ask for neighbours out of order
_TS_PACKET = 188  # bytes

logger = logging.getLogger(__name__)


class Clip(ABC):
    """Numbered RGB frames of one size.

    Attributes
    ----------
    path
        The file or folder, if there is one.
    times
        Each frame's start in seconds, and then the last one's end.
    sound
        The file, if it has a sound track. `times` are on that track's clock.
    files
        Every file that the frames come from.
    notes
        What the user should know of the file, such as that it is cut short.
    """

    path: Path | None
    times: NDArray[np.float64]
    sound: Path | None = None
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.times) - 1

    def __iter__(self) -> Iterator[Image]:
        return map(self.frame, range(len(self)))

    @property
    def name(self) -> str:
        return str(self.path or "The clip")

    @abstractmethod
    def frame(self, index: int) -> Image:
        """Any frame. Reading in order is quickest."""


def open_clip(source: Any, rate: float = 30, progress: Progress | None = None) -> Clip:
    """A clip from a video file, or at `rate` from a folder of frames or a sequence of pictures."""
    if isinstance(source, Clip):
        return source
    if not isinstance(source, str | Path) and not hasattr(source, "__fspath__"):
        if not hasattr(source, "__len__") or not len(source):
            raise InputError("a clip is a video file, a folder of frames or a stack of pictures.")
        return _Pictures(lambda index: pixels.as_image(source[index]), len(source), rate)
    if is_picture(Path(source)) and Path(source).suffix.lower() not in SUFFIXES:
        raise InputError(f"{source}: this is a picture file. Give a video, or a folder of frames.")
    if not Path(source).is_dir():
        return _Video(check_input(source), progress)
    files = tuple(pictures_to_use(source))
    if not files:
        raise InputError(f"{source}: this folder holds no pictures. Choose a folder of frames.")
    return _Pictures(lambda i: read_picture(files[i]).image, len(files), rate, Path(source), files)


class _Pictures(Clip):
    def __init__(
        self,
        read: Callable[[int], Image],
        count: int,
        rate: float,
        path: Path | None = None,
        files: tuple[Path, ...] = (),
    ) -> None:
        self.path, self.files, self.times = path, files, np.arange(count + 1) / rate
        self._read, self._first = read, read(0)

    def frame(self, index: int) -> Image:
        image, first = self._read(index), self._first
        if image.shape[:2] != first.shape[:2]:
            raise InputError(
                f"{self.files[index] if self.files else f'Frame {index}'}: this frame is "
                f"{image.shape[1]} x {image.shape[0]}, but the first is "
                f"{first.shape[1]} x {first.shape[0]}. Move it away, or resize it."
            )
        if image.dtype != first.dtype:
            scale = pixels.white_level(first) / pixels.white_level(image)
            image = pixels.to_depth(image, first.dtype, scale)
        return pixels.to_rgb(image)


def open_container(path: StrPath) -> Any:
    return av.open(f"file:{Path(path).absolute()}", container_options=_ONLY_VIDEOS, **_ANY_TAGS)


class _Video(Clip):
    """Decodes the file once to number its frames, as headers miscount them."""

    def __init__(self, path: Path, progress: Progress | None) -> None:
        self.path, self.files = path, (path,)
        self._lock = threading.Lock()
        self._recent: deque[tuple[int, Any]] = deque(maxlen=_RECENT)
        self._decoded: Iterator[tuple[int, Any]] = iter(())
        self._key_packets: set[tuple[int, int]] = set()
        with self._refusing(), open_container(path) as container:
            if not container.streams.video:
                raise InputError("this file holds no pictures. Choose a video.")
            self.sound = path if container.streams.audio else None
            if not self._scan(container, progress) or _ends_abruptly(path, container.format.name):
                self.notes = (
                    f"{path}: the clip seems to be cut short, and ends after {len(self)} frames. "
                    "If it should be longer, copy it again.",
                )
                logger.warning("%s", *self.notes)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        with naming(self.path):
            try:
                yield
            except av.FFmpegError as error:
                raise _damaged(str(error.strerror)) from error

    def _scan(self, container: Any, progress: Progress | None) -> bool:
        """Number and time the frames, and return whether the last few are undamaged."""
        stream = _video_stream(container)
        stamps, self._keys, reached, last = array("q"), dict[int, int](), 0.0, None
        last_damaged = -_RECENT
        for packet in container.demux():
            if packet.is_corrupt:
                last_damaged = len(stamps)
            if packet.pts is not None:
                reached = max(
                    reached, float((packet.pts + (packet.duration or 0)) * packet.time_base)
                )
            if packet.stream is not stream:
                continue
            if packet.is_keyframe:
                self._key_packets.add(_identity(packet))
            for last in packet.decode():
                if not stamps:
                    self._measure(stream, last)
                if last.is_corrupt:
                    last_damaged = len(stamps)
                if last.key_frame and last.pts is not None:
                    self._keys[last.pts] = len(stamps)
                stamps.append(last.pts if last.pts is not None else last.dts or 0)
                if progress:
                    progress(len(stamps), stream.frames)
        promised = (container.duration or 0) / av.time_base
        if last is None or (reached and reached < 0.9 * promised - 0.25):
            raise _damaged(f"it ends after {len(stamps)} frames")
        usual = 1 / float(stream.guessed_rate or 30)
        starts = np.sort(stamps) * float(stream.time_base)
        if (np.diff(starts) <= 0).any():  # AVI has no clock of its own for reordered frames
            starts = starts[0] + np.arange(len(starts)) * usual
        self.times = np.r_[starts, starts[-1] + (float(last.duration * stream.time_base) or usual)]
        return len(stamps) - last_damaged > _RECENT

    def _measure(self, stream: Any, first: Any) -> None:
        """Take the size, the tone curve and the rotation tag from the first frame."""
        width = round(first.width * (stream.sample_aspect_ratio or 1))
        pixels.check_size(first.height, width)
        size = {"width": width, "height": first.height}
        converter = av.video.reformatter.VideoReformatter()  # slow to set up, so it is kept
        self._to_rgb: Callable[[Any], Image] = (
            hdr.ToneMapper(first, **size)
            if first.color_trc in hdr.TRANSFERS
            else lambda frame: converter.reformat(
                frame, format="rgb24", threads=1, **size
            ).to_ndarray()
        )
        matrix = first.side_data.get("DISPLAYMATRIX")
        self._axes = np.eye(2) if matrix is None else np.frombuffer(matrix, np.int32)[[0, 1, 3, 4]]

    def frame(self, index: int) -> Image:
        with self._lock, self._refusing():
            image = self._to_rgb(self._find(index))
        across, sideways, other_sideways, down = self._axes.ravel().tolist()
        if abs(sideways) > abs(across):
            image, across, down = image.swapaxes(0, 1), other_sideways, sideways
        return np.ascontiguousarray(image[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1])

    def _find(self, index: int) -> Any:
        for number, frame in self._recent:
            if number == index:
                return frame
        at = self._recent[-1][0] if self._recent else -1
        if not self._recent or not at < index <= at + _RECENT:
            keys = {stamp: number for stamp, number in self._keys.items() if number <= index}
            if not self._recent or not max(keys.values(), default=0) <= at < index:
                self._decoded = _numbered(self.files[0], keys, self._key_packets)
        for number, frame in self._decoded:
            self._recent.append((number, frame))
            if number == index:
                return frame
        self._recent.clear()
        raise InputError("the file has changed since it was opened. Open it again.")


def _video_stream(container: Any) -> Any:
    stream = container.streams.best("video")
    if stream is None or stream.codec_context is None:
        raise _damaged("its codec is unknown")
    pixels.check_size(stream.codec_context.height, stream.codec_context.width)
    return stream


def _ends_abruptly(path: Path, container: str) -> bool:
    """Whether a GIF or an MTS file lacks its usual end. Neither has a header with its length."""
    with path.open("rb") as file:
        file.seek(-min(_TS_PACKET, path.stat().st_size), os.SEEK_END)
        tail = file.read()
    if container == "mpegts":  # the last packet is padded, or is padding itself
        is_padded = tail[3] & 0x20 or tail[2] == 0xFF or tail[-1] == 0xFF
        return tail[0] != 0x47 or not is_padded
    return container == "gif" and b";" not in tail[-2:]


def _identity(packet: Any) -> tuple[int, int]:
    return packet.pts, zlib.crc32(packet)


def _numbered(
    path: Path, keys: dict[int, int], key_packets: set[tuple[int, int]]
) -> Iterator[tuple[int, Any]]:
    """Frames with their numbers from one of the last key frames, or failing that from the start.

    `keys` has the number of each by its time stamp. MTS and MPG have no index, so a seek there
    can land past its aim, and give a frame its neighbour's stamp. Decoding therefore starts at
    one of the `key_packets` that the file gave when it was read in order.
    """
    stamps = list(keys)
    for stamp in (stamps[-back] for back in (1, 2, 4, 8, 16) if back < len(stamps)):
        with open_container(path) as container:
            stream = _video_stream(container)
            container.seek(stamp, stream=stream)
            packets = dropwhile(lambda p: _identity(p) not in key_packets, container.demux(stream))
            frames = (frame for packet in packets for frame in packet.decode())
            first = next((frame for frame in frames if frame.key_frame), None)
            if first is not None and first.pts in keys:
                yield keys[first.pts], first
                yield from enumerate(frames, keys[first.pts] + 1)
                return
    with open_container(path) as container:
        yield from enumerate(container.decode(_video_stream(container)))


def _damaged(cause: str) -> InputError:
    return InputError(
        f"this is not a video, or it is damaged or cut short ({cause}). "
        "Save it again as MP4, MOV, WebM, AVI or GIF."
    )
