"""Write any sequence of pictures as MP4, GIF, a TIFF stack or numbered PNGs, a frame at a time."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import ArrayLike

from napari_fet import pixels
from napari_fet.errors import InputError, OutputError
from napari_fet.io import xmp
from napari_fet.io.files import StrPath, atomic, check_output, is_system_file
from napari_fet.io.pictures import encode_picture
from napari_fet.io.video import Progress
from napari_fet.io.video_codecs import encoding, write_gif, write_mp4
from napari_fet.pixels import Image

SUFFIXES = (".mp4", ".gif", ".tif", ".tiff")
_NUMBERED = re.compile(r"frame_[0-9]{4,}\.png")
_PALETTE_FRAMES = 5


def check_video_name(path: StrPath) -> str:
    """Refuse a name that is no video's or folder's, and return its suffix: "" for a folder."""
    suffix = "" if os.path.isdir(path) else Path(path).suffix.lower()  # noqa: PTH112
    if suffix and suffix not in SUFFIXES:
        raise OutputError(
            f"{path}: end the name with one of {', '.join(SUFFIXES)}, "
            "or give a name without a suffix for a folder of numbered PNGs."
        )
    return suffix


def check_video_output(
    path: StrPath, overwrite: bool, inputs: Iterable[StrPath | None] = ()
) -> str:
    """Refuse now what `write_frames` would refuse, and return the suffix."""
    path, suffix, inputs = Path(path), check_video_name(path), list(inputs)
    if not suffix and os.path.exists(path):  # noqa: PTH110
        names = [each.name for each in path.glob("*") if not is_system_file(each)]
        if not path.is_dir() or not all(map(_NUMBERED.fullmatch, names)):
            raise OutputError(f"{path}: this holds something other than frames. Name a new folder.")
        if any(each and Path(each).resolve().parent == path.resolve() for each in inputs):
            raise OutputError(f"{path}: this folder holds the inputs. Choose another name.")
        overwrite |= not names
    check_output(path, overwrite, inputs)
    return suffix


def write_frames(
    path: StrPath,
    frames: Any,
    rate: float = 30,
    *,
    times: ArrayLike | None = None,
    sound: StrPath | None = None,
    profile: bytes | None = None,
    overwrite: bool = False,
    inputs: Iterable[StrPath | None] = (),
    progress: Progress | None = None,
) -> None:
    """Write pictures of one size atomically, in the format that the suffix names.

    The file is tagged as altered, as by `write_picture`.

    Parameters
    ----------
    path
        An .mp4, .gif, .tif or .tiff file. A name without a suffix is a folder of numbered PNGs.
    frames
        Anything with `len()` whose items are pictures.
    rate, times
        Frames a second, or each frame's start in seconds and then the last one's end.
    sound
        A file whose sound an MP4 gets. `times` are on its clock.
    profile
        The pictures' colour profile. TIFF and PNG keep it; MP4 and GIF are converted to sRGB.
    overwrite
        Replace an existing file, or a folder that holds only frames.
    inputs
        Files that are never replaced.
    progress
        Called with (done, total). If it raises, nothing is written.

    Returns
    -------
    None
    """
    inputs = [*inputs, sound]
    suffix, count = check_video_output(path, overwrite, inputs), len(frames)
    if not count:
        raise InputError(f"{path}: there are no frames to write.")
    clock = np.arange(count + 1) / rate if times is None else np.asarray(times, float)

    def in_order() -> Iterator[Image]:
        for index in range(count):
            yield pixels.as_image(frames[index])
            if progress:
                progress(index + 1, count)

    with atomic(path) as partial, encoding(path):
        if suffix == ".mp4":
            write_mp4(partial, in_order(), clock, profile, sound)
            xmp.tag_video(partial)
        elif suffix == ".gif":
            spread = np.unique(np.linspace(0, count - 1, _PALETTE_FRAMES).astype(int))
            write_gif(partial, in_order(), clock, profile, (frames[int(i)] for i in spread))
            xmp.tag_video(partial)
        elif suffix:
            _write_tiff(partial, in_order(), count / (clock[-1] - clock[0]), count, profile)
        else:
            partial.mkdir()
            for index, image in enumerate(in_order()):
                name = f"frame_{index:0{max(4, len(str(count - 1)))}}.png"
                (partial / name).write_bytes(encode_picture(image, ".png", profile))
            check_video_output(path, overwrite, inputs)  # files may have been put there meanwhile
            # No system replaces a full folder in one step, so the old one steps aside first.
            if (old := Path(path).resolve()).exists():
                old.rename(partial.with_name(f"{partial.name}-old"))
    shutil.rmtree(partial.with_name(f"{partial.name}-old"), ignore_errors=True)


def _write_tiff(
    path: Path, frames: Iterator[Image], rate: float, count: int, profile: bytes | None
) -> None:
    first = next(frames)
    page = first.shape[:2] if first.shape[2:] == (1,) else first.shape
    with tifffile.TiffWriter(path, bigtiff=count * first.nbytes > 2**32 - 2**27) as writer:
        writer.write(
            (image.reshape(page) for image in chain([first], frames)),
            shape=(count, *page),
            dtype=first.dtype,
            photometric="rgb" if pixels.is_colour(first) else "minisblack",
            planarconfig="contig" if len(page) == 3 else None,
            extrasamples=["unassalpha"] if pixels.has_alpha(first) else None,
            iccprofile=profile,
            extratags=[xmp.TIFF_TAG],
            metadata={"axes": "TYXS"[: len(page) + 1], "fps": float(rate)},
        )
    next(frames, None)  # reports the last frame
