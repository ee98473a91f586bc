"""A film's file, with each frame made a stimulus if the recipe asks."""

import tempfile
from pathlib import Path

from napari_fet.batch.settings import StimulusSettings
from napari_fet.batch.stimuli import Stimulus, make_stimulus
from napari_fet.dynamic.lazy import LazyStack
from napari_fet.dynamic.sequence import Frames
from napari_fet.face import Face
from napari_fet.io.video_export import write_frames


def encoded(film: Frames, stimuli: StimulusSettings | None, suffix: str) -> bytes:
    frames: LazyStack = film
    target, playback, profile = film.target, film.playback, film.target.profile
    if settings := stimuli:

        def stimulus(index: int, levels: tuple[float, float] | None = None) -> Stimulus:
            points = film.placed(index, film.transfer(index).landmarks)
            face = Face(film.frame(index), points, profile=target.profile)
            return make_stimulus(face, settings, target.landmarks, levels)

        first = stimulus(0)
        shape, profile = (len(film), *first.face.image.shape), first.face.profile
        frames = LazyStack(lambda i: stimulus(i, first.levels).face.image, shape, film.dtype)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"film{suffix}")
        write_frames(path, frames, times=playback.times, sound=playback.sound, profile=profile)
        return path.read_bytes()
