"""Small clips for tests, made from the averaged samples."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

import napari_fet as fet
from napari_fet.landmarks.samples import KEYFRAMES, sample_face
from tests import london

SMILE = london.DATA / "video" / "smile.mp4"
CODECS = {
    **dict.fromkeys((".mp4", ".mov", ".mts"), "libx264"),
    **{".avi": "mpeg4", ".webm": "libvpx-vp9", ".mpg": "mpeg2video", ".wmv": "wmv2"},
}


@cache
def small(name, width=256):
    face = sample_face(name)
    scale = width / face.image.shape[1]
    image = cv2.resize(face.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return fet.Face(image, (face.landmarks + 0.5) * scale - 0.5)


def keyframes(width=256):
    return [small(name, width) for name in KEYFRAMES]


@cache
def smile_frames():
    """14 frames: 3 smiling, then to a neutral face, which holds from frame 10."""
    animation = fet.animate([small("neutral"), small("smiling")], small("neutral"), frames=9)
    return [animation[index] for index in (8, 8, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0, 0, 0)]


def numbered(count, size=(48, 64)):
    """Frames whose left half says which one they are."""
    frames = np.full((count, *size, 3), 200, np.uint8)
    frames[:, :, : size[1] // 2] = (np.arange(count) * 6 % 250)[:, None, None, None]
    return frames


def write_clip(
    path, frames, ms=None, rotation=None, sound=None, codec=None, hertz=48_000, **options
):
    """Write with PyAV alone. `ms` are the frames' times, and `sound` is a codec for a tone."""
    with av.open(str(path), "w", container_options=options) as output:
        stream = output.add_stream(codec or CODECS[path.suffix.lower()], 25)
        coder = stream.codec_context
        coder.height, coder.width = frames[0].shape[:2]
        coder.pix_fmt, coder.bit_rate, coder.gop_size = "yuv420p", 4_000_000, 10
        if ms is not None:
            stream.time_base = coder.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(*rotation)
        audio = output.add_stream(sound, hertz, layout="mono") if sound else None
        for index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts = index if ms is None else int(ms[index])
            frame.time_base = Fraction(1, 25 if ms is None else 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
        if audio:
            tone = np.sin(np.arange(48_000 * len(frames) // 25) * 2 * np.pi * 440 / 48_000) / 2
            samples = av.AudioFrame.from_ndarray(np.float32([tone]), "flt", "mono")
            samples.rate, samples.pts, samples.time_base = 48_000, 0, Fraction(1, 48_000)
            output.mux([*audio.encode(samples), *audio.encode()])
    return path


def pitch_and_seconds(path):
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    seconds = len(samples) / frames[0].rate
    return np.abs(np.fft.rfft(samples)).argmax() / seconds, seconds


def difference(first, second):
    return np.abs(np.asarray(first, float) - second).mean()
