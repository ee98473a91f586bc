"""An animation's stages as views with a time axis. Each picture is made only when it is shown."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from napari_fet import pixels, scheme
from napari_fet.dynamic.animation import Animation
from napari_fet.dynamic.lazy import LazyStack
from napari_fet.dynamic.model import ExpressionModel
from napari_fet.dynamic.reenactment import Reenactment
from napari_fet.dynamic.sequence import Frames
from napari_fet.dynamic.series import ExpressionSeries
from napari_fet.errors import SettingError
from napari_fet.face import Face
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.panels import (
    Panel,
    View,
    mesh_lines,
    picture_view,
    portrait_frame,
    typical_peak,
)
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image
from napari_fet.scheme import Points
from napari_fet.static.bands import APPROXIMATION, ORIENTATIONS, as_plane, orientation_of
from napari_fet.views.equations import equations_of

RESULT, LANDMARKS, MESH, MODES = "Animation", "Animation landmarks", "Animation mesh", "Pixel modes"
_KEPT_BYTES = 96 * 2**20


def animation_of(frames: Frames) -> Animation | None:
    """The part that goes through K-TensorFace, if any does."""
    inner = frames.animation if isinstance(frames, Reenactment) else frames
    return inner if isinstance(inner, Animation) else None


def keyframe_frames(frames: Frames) -> list[int]:
    """The first frame at each keyframe."""
    if isinstance(frames, Reenactment):
        return frames.keyframes
    assert isinstance(frames, Animation | ExpressionSeries)
    return [int(np.abs(frames.moments - time).argmin()) for time in frames.keyframe_times]


def _stack(
    name: str, picture: Callable[[int], Image], count: int, like: Image, part: Window
) -> View:
    """The `part` of pictures that are `like` this one. napari has no grey with alpha."""
    channels: Any = {(1,): 0, (2,): [0, 0, 0, 1]}.get(like.shape[2:], slice(None))

    def cut(image: Image) -> Image:
        return image[part.slices][..., channels]

    # Playback goes round and round, and a short animation then costs nothing.
    kept = lru_cache(_KEPT_BYTES // cut(like).nbytes)(lambda index: cut(picture(index)).copy())
    stack = LazyStack(kept, (count, *cut(like).shape), like.dtype)
    return View(name, stack, "picture", part, (0, pixels.white_level(like)))


def result_view(frames: Frames) -> View:
    like = frames.target.image
    return _stack(RESULT, frames.frame, len(frames), like, Window(0, 0, *like.shape[:2]))


def landmarks_view(frames: Frames, numbers: range) -> View:
    """The result's landmarks in some frames, as (frame, row, column)."""
    points = frames.landmarks_of(numbers).reshape(-1, 2)
    size = (0, face_width(frames.target.landmarks))
    return View(LANDMARKS, np.c_[np.repeat(numbers, scheme.COUNT), points], "points", limits=size)


def mesh_view(frames: Frames, index: int) -> View:
    aligned = frames.transfer(index).aligned
    lines = mesh_lines(frames.placed(index, aligned.points), aligned.triangles)
    return View(MESH, lines, "lines", limits=(0, 1.3 * aligned.width))


def face_panel(name: str, face: Face) -> Panel:
    frame = portrait_frame(face)
    return Panel(
        name, frame, (picture_view(f"{name}, close up", face.image, frame),), face.landmarks
    )


def result_panel(frames: Frames, caption: str = "Result") -> Panel:
    """The result, framed about as closely as the synthesized source unless its head moves."""
    target, frame = frames.target, portrait_frame(frames.target)
    if frames.settings.shape == "target" and not getattr(frames, "head_movement", 0):
        outline, width = mesh.vertices(target.landmarks)[mesh.OUTLINE], face_width(target.landmarks)
        frame = Window.around(outline, 0.16 * width, target.image.shape)
    view = _stack(f"{caption} close-up", frames.frame, len(frames), frames.target.image, frame)
    return Panel(caption, frame, (view,), target.landmarks)


def clip_panel(frames: Reenactment) -> Panel:
    """The part of the clip that the face moves about in."""
    like, track = frames.performance.face(frames.neutral), frames.performance.tracked.landmarks
    margin = face_width(like.landmarks) * np.array([[-0.62, -0.27], [0.33, 0.27]])
    corners = np.array([track.min(axis=(0, 1)), track.max(axis=(0, 1))]) + margin
    frame = Window.around(corners, within=like.image.shape)
    view = _stack("Clip", frames.performance.clip.frame, len(frames), like.image, frame)
    return Panel("Clip", frame, (view,), like.landmarks)


def source_panel(frames: Frames) -> Panel:
    """The source as the transfer sees it: synthesized by K-TensorFace, or else the clip.

    Keyframes that are expressions have no source to show, so the target at rest stands there.
    """
    if isinstance(frames, ExpressionSeries):
        return face_panel("Target", frames.target)
    if (animation := animation_of(frames)) is None:
        assert isinstance(frames, Reenactment)
        return clip_panel(frames)
    name, like = "Synthesized source", animation.model.keyframes.skin.images[0, 0]
    frame = Window(0, 0, *like.shape[:2])
    view = _stack(name, lambda index: animation.source(index).image, len(frames), like, frame)
    return Panel(name, frame, (view,), animation.model.shape(animation.moments[0]))


def compared_panels(frames: Frames) -> list[Panel]:
    """The rows of Wei et al.'s figure 15: the source, `warp`, `pixel`, and the result."""
    others = [
        result_panel(frames.with_settings(replace(frames.settings, method=method)), caption)
        for method, caption in (("warp", "Warp only"), ("pixel", "Pixel blend"))
    ]
    return [source_panel(frames), *others, result_panel(frames)]


def band_panels(frames: Frames, level: int) -> list[Panel]:
    """What each band of one level takes from the source, all on one scale."""
    change = [np.std(steps_of(frames, index)) for index in _spread(len(frames))]
    blend = frames.transfer(_spread(len(frames))[np.argmax(change)]).blend
    if blend is None:
        raise SettingError("The warp method has no bands. Choose another method.")
    level = min(level, blend.transform.levels)
    bands = [f"{kind}{level}" for kind in ORIENTATIONS] if level else [APPROXIMATION]
    peak = float(np.mean([typical_peak(as_plane(blend.details[band])) for band in bands]))
    frame = blend.aligned.face_window
    grid = frame.resampled(blend.band_window(bands[0]).step)

    def panel(band: str) -> Panel:
        def picture(index: int) -> Image:
            now = frames.transfer(index).blend
            assert now is not None
            # The face's window follows the jaw, and a stack needs one grid.
            window, detail = now.band_window(band), as_plane(now.details[band])
            reached = masks.regrid(now.mask, now.window, window)
            return masks.regrid(detail * (reached > 0.01), window, grid)

        stack = LazyStack(picture, (len(frames), *grid.shape), np.float32)
        name = f"{orientation_of(band).capitalize()} detail"
        view, caption = (
            View(name, stack, "signed", grid, (-peak, peak)),
            f"{band}\n{equations_of(blend).detail}",
        )
        return Panel(caption, frame, (view,), frames.target.landmarks)

    return [panel(band) for band in bands]


def steps_of(frames: Frames, index: int) -> Points:
    """How far the source's landmarks are from rest in a frame, seen from the front."""
    return np.sum([weight * (m.moved - m.rest) for weight, m in frames.motions(index)], axis=0)


def _spread(count: int) -> list[int]:
    return np.unique(np.linspace(0, count - 1, 24).astype(int)).tolist()


def factor_panels(model: ExpressionModel, count: int) -> list[Panel]:
    """The mean face, and the columns of U_pixel on an axis of their own (figure 6)."""
    skin = model.keyframes.skin.images
    frame, modes = Window(0, 0, *skin.shape[2:4]), model.pixel_modes()
    peaks = np.array([typical_peak(mode) for mode in modes], np.float32)
    faces = (0.5 + 0.45 * modes / peaks.reshape(-1, *[1] * (modes.ndim - 1))).clip(0, 1)
    # The same in each of the `count` frames, so that the modes get a slider beside time's.
    faces = np.broadcast_to(faces[:, None], (len(faces), count, *faces.shape[1:]))
    mean = View("Mean face", skin.mean(axis=(0, 1)), limits=(0, 1))
    return [
        Panel("Mean face", frame, (mean,)),
        Panel("Pixel modes", frame, (View(MODES, faces, limits=(0, 1)),)),
    ]
