"""A clip as a source: tracked once, and then played on each target or stopped at one frame."""

import base64
import io
from typing import Any

import numpy as np

from napari_fet.batch.inputs import Picture
from napari_fet.dynamic.performance import Performance, read_performance
from napari_fet.dynamic.reenactment import Reenactment, reenact_performance
from napari_fet.errors import InputError, SettingError, naming
from napari_fet.face import Face
from napari_fet.io.video import open_clip
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.tracking import Track
from napari_fet.static.expression import Expression
from napari_fet.static.settings import TransferSettings

_LOOKS = 200  # frames among which the peak of the motion is sought


def tracked(picture: Picture, detection: DetectionSettings) -> tuple[dict[str, Any], Reenactment]:
    """The track in types that JSON holds, and the clip played on its own person."""
    assert picture.clip
    performance = read_performance(picture.path, picture.clip, detection)
    saved = picture.stored.records if picture.stored else []
    if len(saved) != len(performance.saved) + len(performance.stale):
        raise InputError(
            f"{picture.path}: the worker sees other corrections of this clip than the command "
            "does. Keep them beside the clip, and run again."
        )
    arrays = {name: v for name, v in vars(performance.tracked).items() if isinstance(v, np.ndarray)}
    np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
    corrections = [
        number
        for number, record in enumerate(saved)
        if (own := performance.corrections.get(record.frame or 0))
        and np.array_equal(own.points, record.points)
    ]
    kept = {"track": base64.b64encode(packed.getvalue()).decode(), "corrections": corrections}
    return kept, on_itself(performance, picture)


def reopened(picture: Picture, kept: dict[str, Any]) -> Performance:
    """Each film opens the clip anew, as two that shared a decoder would keep it seeking."""
    assert picture.clip
    track = Track(**np.load(io.BytesIO(base64.b64decode(kept["track"]))))
    saved = picture.stored.records if picture.stored else []
    corrections = {saved[number].frame or 0: saved[number] for number in kept["corrections"]}
    clip = open_clip(picture.path, picture.clip.folder_rate)
    return Performance(clip, track, corrections, tuple(saved), picture.clip.carry)


def played(
    performance: Performance, picture: Picture, target: Face, settings: TransferSettings
) -> Reenactment:
    assert picture.clip
    chosen = picture.clip.as_mapping() | settings.as_mapping()
    return reenact_performance(performance, target, **chosen)


def on_itself(performance: Performance, picture: Picture) -> Reenactment:
    """With the clip's own face as the target, its creases are worked out at their full size."""
    face = performance.face(performance.tracked.nearest_found(0))
    return played(performance, picture, face, TransferSettings())


def expression_in(film: Reenactment, frame: int) -> Expression:
    """What one frame shows, against the clip's neutral one."""
    performance, track = film.performance, film.performance.track
    with naming(performance.clip.name):
        if frame >= len(track.found):
            raise SettingError(f"there is no frame {frame}. Use 0 to {len(track.found) - 1}.")
        # A film bridges such a frame, but then its still would be of other frames.
        if frame not in performance.corrections and (track.covered | ~track.found)[frame]:
            raise SettingError(f"the face is not in plain view in frame {frame}. Choose another.")
    return film.expression(frame)


def peak_of(film: Reenactment) -> int:
    """The frame that stands for a film."""

    def moved(index: int) -> float:
        return sum(np.square(each.moved - each.rest).sum() for _, each in film.motions(index))

    return max(range(0, len(film), 1 + len(film) // _LOOKS), key=moved)
