"""What a worker does. It reads pictures and returns bytes; only the batch itself writes."""

import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from napari_fet import pixels
from napari_fet.batch import thumbnails
from napari_fet.batch.inputs import Picture, Source
from napari_fet.batch.plan import Row
from napari_fet.batch.recipe import Steps
from napari_fet.batch.stimuli import make_stimulus
from napari_fet.errors import FetError
from napari_fet.evaluation.scores import score_transfer
from napari_fet.face import Face
from napari_fet.frontal.settings import FrontalSettings
from napari_fet.io.pictures import encode_picture, read_picture
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.belonging import fitted_to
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
from napari_fet.static.settings import TransferSettings

if TYPE_CHECKING:
    from napari_fet.dynamic.reenactment import Reenactment
    from napari_fet.dynamic.sequence import Frames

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

T = TypeVar("T")


class Found(NamedTuple):
    """What is kept of a picture once its face is found, in types that JSON holds exactly."""

    finder: str
    points: dict[
        str, Any
    ]  # a Face's landmarks, irises and depth, a clip's track, or a mix's photographs
    size: int  # bytes, decoded
    doubt: float
    warnings: list[str]
    origins: list[str]  # see Row
    notes: list[str]


class Made(NamedTuple):
    content: bytes
    facts: str
    thumbnail: bytes


class _Recent:
    """The faces, expressions and clips that this process used last, up to `CACHE_BYTES` of them."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Any, int]] = {}
        self._bytes, self._lock = 0, threading.Lock()

    def get(self, key: str, make: Callable[[], T], own_pictures: int = 0) -> T:
        """`own_pictures` is the bytes of those that an expression or a clip holds by itself."""
        with self._lock:
            if key in self._kept:
                self._kept[key] = self._kept.pop(key)
                return self._kept[key][0]
        made = make()
        with self._lock:
            if key not in self._kept:
                self._kept[key] = made, (size := _size(made) + own_pictures)
                self._bytes += size
            while self._bytes > CACHE_BYTES:
                self._bytes -= self._kept.pop(next(iter(self._kept)))[1]
        return made

    def clear(self) -> None:
        with self._lock:
            self._kept, self._bytes = {}, 0


def _size(kept: object) -> int:
    if isinstance(kept, Face):
        return kept.image.nbytes
    return _EXPRESSION_BYTES * (len(kept.parts) if isinstance(kept, Expression) else 1)


recent = _Recent()


def finder(detection: DetectionSettings) -> str:
    """A face that another release or detector found is found again."""
    return f"{release()} {detection.detector}"


def find(
    picture: Picture, detection: DetectionSettings, person: Found | None = None
) -> tuple[Found, bytes] | str:
    """What is found in an input, and its thumbnail; or why it cannot be used."""
    try:
        if picture.clip:
            return _in_clip(picture, detection)
        if picture.mix:
            return _in_mix(picture, detection)
        return _in_photograph(picture, detection, person)
    except Exception as error:
        return _reason(error)


def _in_clip(picture: Picture, detection: DetectionSettings) -> tuple[Found, bytes]:
    from napari_fet.batch import clips

    kept, film = clips.tracked(picture, detection)
    face, notes = film.source(film.neutral), film.performance.track.notes
    warnings = [note.removeprefix(f"{picture.path}: ") for note in notes]
    size, origin = 2 * face.image.nbytes, "stored" if kept["corrections"] else "detected"
    doubt, choices = _WARNED * bool(warnings), f"{picture.path.name}: {film.choices}"
    found = Found(finder(detection), kept, size, doubt, warnings, [origin], [choices])
    return found, thumbnails.close_up(face)


def _in_mix(picture: Picture, detection: DetectionSettings) -> tuple[Found, bytes]:
    results = [_in_photograph(each, detection, None) for each in picture.photographs]
    parts = [each for each, _ in results]
    found = Found(
        finder(detection),
        {"photographs": parts},
        _EXPRESSION_BYTES * len(picture.mix) + sum(2 * each.size for each in parts),
        max((each.doubt for each in parts), default=0),
        [warning for each in parts for warning in each.warnings],
        [origin for each in parts for origin in each.origins],
        ["The source has no neutral picture, so its face at rest is an estimate."] * bool(parts),
    )
    if results:
        return found, results[0][1]
    _, largest = max(mixed(picture.mix).parts, key=lambda part: abs(part[0]))
    return found, thumbnails.whole(np.clip(0.5 + 1.5 * largest.creases().change, 0, 1))


def _in_photograph(
    picture: Picture, detection: DetectionSettings, person: Found | None
) -> tuple[Found, bytes]:
    """Its largest face, or that of `person`."""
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
    origins = [_origin(picture, faces, record)]
    found = Found(finder(detection), points, image.nbytes, doubt, warnings, origins, [])
    recent.get(_key(picture, found), lambda: face)
    return found, thumbnails.close_up(face)


def _origin(picture: Picture, faces: FoundFaces, record: FaceRecord) -> str:
    """A file may be passed over whole, or for this face alone."""
    for name, file in (("stored", picture.stored), ("fallback", picture.fallback)):
        if file and file.path == faces.file:
            fitting = (fitted_to(faces.image, r) for r in file.records if r not in faces.stale)
            if any(map(record.is_same_face, fitting)):
                return name
    return "detected"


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
    transfer, film, warnings = None, None, list[str]()
    if row.source:
        transfer, film = _transferred(row.source, found, target, row.settings, steps)
    if film is not None:
        from napari_fet.batch.films import encoded

        content, findings = encoded(film, steps.stimuli, suffix), film.findings
    else:
        findings = transfer.findings if transfer else []
    result = transfer.face if transfer else target
    if steps.stimuli:
        result = make_stimulus(result, steps.stimuli, steady).face
    if film is None:
        image = result.image
        if image.dtype != np.uint8 and suffix not in _DEEP_SUFFIXES:
            image = pixels.to_uint8(image)
            warnings.append(f"A {suffix} file holds 8 bits a sample; PNG and TIFF keep more.")
        content = encode_picture(image, suffix, result.profile)
    thumbnail = thumbnails.whole(result.image) if steps.stimuli else thumbnails.close_up(result)
    facts = _facts(row, found, transfer, findings, warnings)
    facts["notes"] += result.notes if steps.stimuli else ()
    if "detected" in facts["origins"] or any(each.is_detected for each in row.pictures):
        facts["detector"] = steps.detection.detector
    return Made(content, json.dumps(facts), thumbnail)


def _transferred(
    source: Source, found: dict[str, Found], target: Face, settings: TransferSettings, steps: Steps
) -> "tuple[Transfer, Frames | None]":
    """The transfer that is the result or stands for its film, and that film."""
    last = source.pictures[-1]
    if last.clip and source.frame is None:
        from napari_fet.batch import clips

        film = clips.played(clips.reopened(last, found[last.key].points), last, target, settings)
        return film.transfer(clips.peak_of(film)), film
    expression = _expression(source, found)
    # The pictures are now newer in the cache than the expression, which so never outstays them.
    keyframes = [expression] if last.clip else [_keyframe(each, found) for each in source.pictures]
    transfer = expression.apply_with(target, settings)
    if not steps.animation:
        return transfer, None
    from napari_fet.dynamic.animation import animate_with

    return transfer, animate_with(keyframes, target, steps.animation, settings)


def _expression(source: Source, found: dict[str, Found]) -> Expression:
    """A source's expression, extracted once. A film's last keyframe stands for it."""
    first, last = ((each, found[each.key]) for each in (source.pictures[0], source.pictures[-1]))
    if source.frame is not None:
        return _of_frame(*last, source.frame)
    if last[0].mix:
        return _mixed(*last)
    return recent.get(f"of {_key(*last)}", lambda: expression_between(_face(*first), _face(*last)))


def _of_frame(clip: Picture, found: Found, frame: int) -> Expression:
    from napari_fet.batch import clips

    def opened() -> "Reenactment":
        return clips.on_itself(clips.reopened(clip, found.points), clip)

    def extracted() -> Expression:
        return clips.expression_in(recent.get(_key(clip, found), opened, 4 * found.size), frame)

    return recent.get(f"frame {frame} of {_key(clip, found)}", extracted, found.size)


def _mixed(picture: Picture, found: Found) -> Expression:
    both = zip(picture.photographs, found.points["photographs"], strict=True)
    parts = {photograph.path: (photograph, Found(*facts)) for photograph, facts in both}
    return recent.get(
        _key(picture, found),
        lambda: mixed(picture.mix, lambda path: _face(*parts[path])),
        sum(2 * each.size for _, each in parts.values()),
    )


def _keyframe(picture: Picture, found: dict[str, Found]) -> Face | Expression:
    return (_mixed if picture.mix else _face)(picture, found[picture.key])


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


def _facts(
    row: Row,
    found: dict[str, Found],
    transfer: Transfer | None,
    findings: list[Finding],
    further: list[str],
) -> dict[str, Any]:
    doubts = [_WARNED + (1 - _WARNED) * finding.severity for finding in findings]
    warnings = [finding.sentence for finding in findings]
    for role, picture in zip(row.roles, row.pictures, strict=True):
        name = role if picture.clip else f"{role} picture"
        doubts.append(found[picture.key].doubt)
        warnings += [f"The {name}: {each}" for each in found[picture.key].warnings]
    inputs = [found[picture.key] for picture in row.pictures]
    notes = list(dict.fromkeys(note for each in inputs for note in each.notes))
    notes += ["The target's own expression was taken off."] * bool(transfer and transfer.taken_off)
    scores = score_transfer(transfer) if transfer else {}
    return {
        # The worst counts most, and the mean orders the many rows that share it.
        "doubt": round(0.9 * max(doubts) + 0.1 * sum(doubts) / len(doubts), 4),
        "warnings": warnings + further,
        "notes": notes,
        "origins": " ".join(origin for each in inputs for origin in each.origins),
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
