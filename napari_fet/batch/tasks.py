"""What a worker does. It reads pictures and returns bytes; only the batch itself writes."""

import json
import tempfile
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from napari_fet import pixels
from napari_fet.batch import thumbnails
from napari_fet.batch.inputs import Picture
from napari_fet.batch.plan import Row
from napari_fet.batch.recipe import Steps
from napari_fet.batch.stimuli import make_stimulus
from napari_fet.errors import FetError
from napari_fet.evaluation.scores import score_transfer
from napari_fet.face import Face
from napari_fet.frontal.settings import FrontalSettings
from napari_fet.io.pictures import encode_picture, read_picture
from napari_fet.landmarks.reading import FoundFaces, faces_from
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.suspects import FLAGGED, face_suspicion, suspicion
from napari_fet.static.applying import Transfer
from napari_fet.static.diagnostics import diagnose
from napari_fet.static.expression import expression_between

CACHE_BYTES = 700 * 10**6
_LIBRARIES = (
    "napari-fet",
    "numpy",
    "scipy",
    "opencv-python-headless",
    "pywavelets",
    "pillow",
    "dlib-bin",
)
_DEEP_SUFFIXES = (".png", ".tif", ".tiff")
_WARNED = 0.5  # the least doubt of a result with a warning


class Found(NamedTuple):
    """What is kept of a picture once its face is found, in types that JSON holds exactly."""

    landmarks: list[list[float]]
    size: int  # bytes, decoded
    doubt: float
    warnings: list[str]


class Made(NamedTuple):
    content: bytes
    facts: str
    thumbnail: bytes


class _Recent:
    """The faces that this process used last, up to `CACHE_BYTES` of them."""

    def __init__(self) -> None:
        self._faces: dict[str, Face] = {}
        self._bytes, self._lock = 0, threading.Lock()

    def get(self, key: str, make: Callable[[], Face]) -> Face:
        with self._lock:
            if key in self._faces:
                self._faces[key] = self._faces.pop(key)
                return self._faces[key]
        face = make()
        with self._lock:
            if self._faces.setdefault(key, face) is face:
                self._bytes += face.image.nbytes
            while self._bytes > CACHE_BYTES:
                self._bytes -= self._faces.pop(next(iter(self._faces))).image.nbytes
        return face

    def clear(self) -> None:
        with self._lock:
            self._faces, self._bytes = {}, 0


recent = _Recent()


def find(picture: Picture, detection: DetectionSettings) -> tuple[Found, bytes] | str:
    """A picture's largest face and its thumbnail, or why there is none."""
    try:
        image, profile = read_picture(picture.path)
        blank = FoundFaces(image, (), picture.path, profile)
        stored = filter(None, [picture.stored, picture.fallback])
        faces = faces_from(blank, stored, **detection.as_mapping())
        records = faces.records
        face = faces.face() if not records else replace(blank, records=records[:1]).face()
        recent.get(picture.key, lambda: face)
        odd = 0 if records[0].done else face_suspicion(suspicion(records[0])) / FLAGGED
        doubt, warnings = odd / (1 + odd), []
        if odd > 1:
            warnings.append("its landmarks have an unusual shape. Check them.")
        if len(records) > 1 or faces.warnings:
            doubt = max(doubt, _WARNED)
        warnings += faces.warnings
        if len(records) > 1:
            warnings.append(f"{len(records)} faces were found; the largest is used.")
        found = Found(face.landmarks.tolist(), image.nbytes, doubt, warnings)
        return found, thumbnails.close_up(face)
    except Exception as error:
        return _reason(error)


def make(
    rows: Sequence[Row], found: dict[str, Found], steps: Steps, suffix: str
) -> list[Made | str]:
    """Each row's file, or why there is none."""
    results: list[Made | str] = []
    for row in rows:
        try:
            results.append(_made(row, found, steps, suffix))
        except Exception as error:
            results.append(_reason(error))
    return results


def _reason(error: Exception) -> str:
    """One row's fault, even one of this program's own, must not end the other rows."""
    return str(error) if isinstance(error, FetError) else f"Unexpected {error!r}"


def _made(row: Row, found: dict[str, Found], steps: Steps, suffix: str) -> Made:
    *keyframes, target = (_face(picture, found[picture.key]) for picture in row.pictures)
    if steps.frontalize:
        target = _frontalized(target, row.target.key, steps.frontalize)
    # Eyes that stay put are framed by the target, so that a series of results shares one frame.
    steady = target.landmarks if row.settings.shape == "target" else None
    transfer, warnings = None, []
    if steps.animation:
        content, transfer = _film(keyframes, target, row, steps, suffix)
    elif keyframes:
        transfer = expression_between(*keyframes).apply_with(target, row.settings)
    result = transfer.face if transfer else target
    if steps.stimuli:
        result = make_stimulus(result, steps.stimuli, steady).face
    if not steps.animation:
        image = result.image
        if image.dtype != np.uint8 and suffix not in _DEEP_SUFFIXES:
            image = pixels.to_uint8(image)
            warnings.append(f"A {suffix} file holds 8 bits a sample; PNG and TIFF keep more.")
        content = encode_picture(image, suffix, result.profile)
    thumbnail = thumbnails.whole(result.image) if steps.stimuli else thumbnails.close_up(result)
    return Made(content, _facts(row, found, transfer, warnings), thumbnail)


def _face(picture: Picture, found: Found) -> Face:
    def decoded() -> Face:
        image, profile = read_picture(picture.path)
        return Face(image, np.array(found.landmarks), picture.path, profile)

    return recent.get(picture.key, decoded)


def _frontalized(face: Face, key: str, settings: FrontalSettings) -> Face:
    from napari_fet.frontal.frontalization import frontalize_with

    # A cluster's workers outlive a run, and the model may be trained again meanwhile.
    trained = settings.model and Path(settings.model).stat().st_mtime_ns
    key = f"{key} {settings} {trained}"
    return recent.get(key, lambda: frontalize_with(face, settings).as_face())


def _film(
    keyframes: list[Face], target: Face, row: Row, steps: Steps, suffix: str
) -> tuple[bytes, Transfer]:
    """An animation's file, and the transfer of its last keyframe, which stands for it."""
    from napari_fet.dynamic.animation import animate_with
    from napari_fet.dynamic.lazy import LazyStack
    from napari_fet.io.video_export import write_frames

    assert steps.animation
    film = animate_with(keyframes, target, steps.animation, row.settings)
    frames: LazyStack = film
    profile = target.profile
    if settings := steps.stimuli:
        first = make_stimulus(film.transfer(0).face, settings, target.landmarks)

        def frame(index: int) -> pixels.Image:
            face = film.transfer(index).face
            return make_stimulus(face, settings, target.landmarks, first.levels).face.image

        frames = LazyStack(frame, (len(film), *first.face.image.shape), film.dtype)
        profile = first.face.profile
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"film{suffix}")
        write_frames(path, frames, times=film.playback.times, profile=profile)
        return path.read_bytes(), expression_between(keyframes[0], keyframes[-1]).apply_with(
            target, row.settings
        )


def _facts(row: Row, found: dict[str, Found], transfer: Transfer | None, notes: list[str]) -> str:
    findings = diagnose(transfer) if transfer else []
    doubts = [_WARNED + (1 - _WARNED) * finding.severity for finding in findings]
    warnings = [finding.sentence for finding in findings]
    for role, picture in zip(row.roles, row.pictures, strict=True):
        doubts.append(found[picture.key].doubt)
        warnings += [f"The {role} picture: {each}" for each in found[picture.key].warnings]
    scores = score_transfer(transfer) if transfer else {}
    facts = {
        # The worst counts most, and the mean orders the many rows that share it.
        "doubt": round(0.9 * max(doubts) + 0.1 * sum(doubts) / len(doubts), 4),
        "warnings": warnings + notes,
        "scores": {name: round(float(score), 4) for name, score in scores.items()},
        "versions": _versions(),
    }
    return json.dumps(facts)


@cache
def _versions() -> str:
    known = []
    for name in _LIBRARIES:
        try:
            known.append(f"{name} {version(name)}")
        except PackageNotFoundError:  # conda gives some of them other names
            continue
    return ", ".join(known)
