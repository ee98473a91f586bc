"""What a worker does. It reads pictures and returns bytes; only the batch itself writes."""

import json
import tempfile
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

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
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.person import are_two_people, matching_face
from napari_fet.landmarks.reading import FoundFaces, faces_from
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.source import read_source
from napari_fet.landmarks.suspects import FLAGGED, face_suspicion, suspicion
from napari_fet.release import release
from napari_fet.static.applying import Transfer
from napari_fet.static.diagnostics import Finding
from napari_fet.static.expression import Expression, expression_between
from napari_fet.static.mixing import mixed

CACHE_BYTES = 700 * 10**6
_LIBRARIES = (
    "numpy",
    "scipy",
    "opencv-python-headless",
    "pywavelets",
    "pillow",
    "dlib-bin",
)
_DEEP_SUFFIXES = (".png", ".tif", ".tiff")
_WARNED = 0.5  # the least doubt of a result with a warning
_EXPRESSION_BYTES = 4 * 10**6  # about what one holds besides its photographs

T = TypeVar("T", bound=Face | Expression)


class Found(NamedTuple):
    """What is kept of a picture once its face is found, in types that JSON holds exactly."""

    finder: str
    points: dict[str, Any]  # a Face's landmarks, irises and depth; none for an expression
    size: int  # bytes, decoded
    doubt: float
    warnings: list[str]


class Made(NamedTuple):
    content: bytes
    facts: str
    thumbnail: bytes


class _Recent:
    """The faces and expressions that this process used last, up to `CACHE_BYTES` of them."""

    def __init__(self) -> None:
        self._kept: dict[str, Any] = {}
        self._bytes, self._lock = 0, threading.Lock()

    def get(self, key: str, make: Callable[[], T]) -> T:
        with self._lock:
            if key in self._kept:
                self._kept[key] = self._kept.pop(key)
                return self._kept[key]
        made = make()
        with self._lock:
            if self._kept.setdefault(key, made) is made:
                self._bytes += _size(made)
            while self._bytes > CACHE_BYTES:
                self._bytes -= _size(self._kept.pop(next(iter(self._kept))))
        return made

    def clear(self) -> None:
        with self._lock:
            self._kept, self._bytes = {}, 0


def _size(kept: Face | Expression) -> int:
    return kept.image.nbytes if isinstance(kept, Face) else _EXPRESSION_BYTES * len(kept.parts)


recent = _Recent()


def finder(detection: DetectionSettings) -> str:
    """A face that another release or detector found is found again."""
    return f"{release()} {detection.detector}"


def find(
    picture: Picture, detection: DetectionSettings, person: Found | None = None
) -> tuple[Found, bytes] | str:
    """A picture's largest face, or that of `person`, and its thumbnail; or why there is none."""
    try:
        if picture.mix:
            expression = mixed(picture.mix)
            _, largest = max(expression.parts, key=lambda part: abs(part[0]))
            creases = np.clip(0.5 + 1.5 * largest.creases().change, 0, 1)
            return Found(finder(detection), {}, _size(expression), 0, []), thumbnails.whole(creases)
        image, profile = read_picture(picture.path)
        blank = FoundFaces(image, (), picture.path, profile)
        stored = filter(None, [picture.stored, picture.fallback])
        faces = faces_from(blank, stored, **detection.as_mapping())
        if not faces.records:
            faces.face()  # which says why there is none
        face, record = _chosen(faces, picture, detection, person)
        odd = 0 if record.done else face_suspicion(suspicion(record)) / FLAGGED
        doubt, warnings = odd / (1 + odd), []
        if odd > 1:
            warnings.append("its landmarks have an unusual shape. Check them.")
        if len(faces.records) > 1 or faces.warnings:
            doubt = max(doubt, _WARNED)
        warnings += faces.warnings
        if len(faces.records) > 1:
            which = "the neutral picture's person" if person else "the largest"
            warnings.append(f"{len(faces.records)} faces were found; {which} is used.")
        arrays = {name: getattr(face, name) for name in ("landmarks", "irises", "depth")}
        points = {name: each.tolist() for name, each in arrays.items() if each is not None}
        found = Found(finder(detection), points, image.nbytes, doubt, warnings)
        recent.get(_key(picture, found), lambda: face)
        return found, thumbnails.close_up(face)
    except Exception as error:
        return _reason(error)


def _chosen(
    found: FoundFaces, picture: Picture, detection: DetectionSettings, person: Found | None
) -> tuple[Face, FaceRecord]:
    quiet = replace(found, notes=(), warnings=())
    faces = [replace(quiet, records=(record,)).face() for record in found.records]
    if not (person and picture.person):
        return faces[0], found.records[0]
    neutral = _face(picture.person, person)
    index = matching_face(neutral, faces)
    if are_two_people(neutral, faces[index]):  # the person may be among the smaller faces
        _, other = read_source([picture.person.path, picture.path], **detection.as_mapping())
        if not are_two_people(neutral, other):
            return other, FaceRecord.of(other.landmarks)
    return faces[index], found.records[index]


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
    target = _face(row.target, found[row.target.key])
    if steps.frontalize:
        target = _frontalized(target, _key(row.target, found[row.target.key]), steps.frontalize)
    # Eyes that stay put are framed by the target, so that a series of results shares one frame.
    steady = target.landmarks if row.settings.shape == "target" else None
    transfer, findings, warnings = None, list[Finding](), []
    if row.source:
        transfer = _expression(row.source.pictures, found).apply_with(target, row.settings)
        # The pictures are now newer in the cache than the expression, which so never outstays them.
        keyframes = [_keyframe(each, found[each.key]) for each in row.source.pictures]
        if steps.animation:
            content, findings = _film(keyframes, target, row, steps, suffix)
        else:
            findings = transfer.findings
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
    facts = _facts(row, found, transfer, findings, warnings)
    if any(picture.is_detected for picture in row.pictures):
        facts["detector"] = steps.detection.detector
    return Made(content, json.dumps(facts), thumbnail)


def _expression(source: Sequence[Picture], found: dict[str, Found]) -> Expression:
    """A source's expression, extracted once. A film's last keyframe stands for it."""
    first, last = ((each, found[each.key]) for each in (source[0], source[-1]))
    if source[-1].mix:
        return recent.get(_key(*last), lambda: mixed(source[-1].mix))
    return recent.get(f"of {_key(*last)}", lambda: expression_between(_face(*first), _face(*last)))


def _keyframe(picture: Picture, found: Found) -> Face | Expression:
    return _expression([picture], {picture.key: found}) if picture.mix else _face(picture, found)


def _key(picture: Picture, found: Found) -> str:
    return f"{picture.key} {found.finder}"


def _face(picture: Picture, found: Found) -> Face:
    def decoded() -> Face:
        image, profile = read_picture(picture.path)
        return Face(image, path=picture.path, profile=profile, **found.points)

    return recent.get(_key(picture, found), decoded)


def _frontalized(face: Face, key: str, settings: FrontalSettings) -> Face:
    from napari_fet.frontal.frontalization import frontalize_with

    # A cluster's workers outlive a run, and the model may be trained again meanwhile.
    trained = settings.model and Path(settings.model).stat().st_mtime_ns
    key = f"{key} {settings} {trained}"
    return recent.get(key, lambda: frontalize_with(face, settings).as_face())


def _film(
    keyframes: list[Face | Expression], target: Face, row: Row, steps: Steps, suffix: str
) -> tuple[bytes, list[Finding]]:
    """An animation's file, and its findings."""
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
        return path.read_bytes(), film.findings


def _facts(
    row: Row,
    found: dict[str, Found],
    transfer: Transfer | None,
    findings: list[Finding],
    notes: list[str],
) -> dict[str, Any]:
    doubts = [_WARNED + (1 - _WARNED) * finding.severity for finding in findings]
    warnings = [finding.sentence for finding in findings]
    for role, picture in zip(row.roles, row.pictures, strict=True):
        doubts.append(found[picture.key].doubt)
        warnings += [f"The {role} picture: {each}" for each in found[picture.key].warnings]
    scores = score_transfer(transfer) if transfer else {}
    return {
        # The worst counts most, and the mean orders the many rows that share it.
        "doubt": round(0.9 * max(doubts) + 0.1 * sum(doubts) / len(doubts), 4),
        "warnings": warnings + notes,
        "scores": {name: round(float(score), 4) for name, score in scores.items()},
        "versions": _versions(),
    }


@cache
def _versions() -> str:
    known = [f"napari-fet {release()}"]
    for name in _LIBRARIES:
        try:
            known.append(f"{name} {version(name)}")
        except PackageNotFoundError:  # conda gives some of them other names
            continue
    return ", ".join(known)
