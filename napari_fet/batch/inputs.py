"""A recipe's inputs: found, paired into sources, and fingerprinted without being decoded."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from napari_fet.batch.expressions import Mix, find_expressions, is_stored, short_name
from napari_fet.batch.ledger import file_digest, fingerprint
from napari_fet.batch.patterns import find_clips, find_pictures
from napari_fet.batch.recipe import Recipe, SourceEntry, changed_values
from napari_fet.dynamic.settings import ReenactSettings
from napari_fet.errors import FetError, InputError, naming
from napari_fet.io.files import check_input
from napari_fet.io.landmarks import parse_file
from napari_fet.io.pictures import MAX_MEGABYTES, pictures_in
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.corrections import corrections_file
from napari_fet.landmarks.detectors.dlib_model import VARIABLE
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.sidecars import Stored, stored_in_turn
from napari_fet.static.expression import read_expression
from napari_fet.static.expression_file import FORMAT
from napari_fet.static.mixing import as_text, files_of, is_photograph


@dataclass(frozen=True)
class FollowedClip:
    path: Path
    settings: ReenactSettings


Input = Path | Mix | FollowedClip


class Named(NamedTuple):
    """A source before its files are read."""

    name: str
    inputs: list[Input]
    frame: int | None = None


@dataclass(frozen=True, eq=False)
class Picture:
    """An input picture, expression or clip. `key` changes whenever its content or landmarks do.

    Attributes
    ----------
    stored
        Its landmarks, if a file has them. They are read here, where the user's corrections are.
    problem
        Why it cannot be used, if that is known already.
    fallback
        The next file's landmarks, in case those of `stored` no longer fit the picture.
    mix, photographs
        The terms of an expression, and the photographs among them. `path` is the first term's.
    clip
        How its person is followed, if it is a clip. `stored` then has its saved corrections.
    person
        The neutral picture of the person to look for, if this is a source's later picture.
    """

    path: Path
    key: str = ""
    sha256: str = ""
    stored: Stored | None = None
    problem: str = ""
    fallback: Stored | None = None
    mix: Mix = ()
    photographs: "tuple[Picture, ...]" = ()
    clip: ReenactSettings | None = None
    person: "Picture | None" = None

    @property
    def with_faces(self) -> "tuple[Picture, ...]":
        """The files in which a face has to be found."""
        return self.photographs if self.mix else (self,)

    @property
    def is_detected(self) -> bool:
        return any(each.clip or not each.stored for each in self.with_faces)

    @property
    def text(self) -> str:
        return as_text(self.mix) if self.mix else str(self.path)


@dataclass(frozen=True, eq=False)
class Source:
    """A neutral picture, followed by its expression or by an animation's other keyframes.

    Expressions need no neutral picture before them. A clip stands alone, whole or for one `frame`.
    """

    name: str
    pictures: tuple[Picture, ...]
    frame: int | None = None

    @classmethod
    def of(cls, name: str, pictures: list[Picture], frame: int | None = None) -> "Source":
        """The person of the neutral picture is followed through the others."""
        first, *others = pictures
        followed = (
            each if each.mix else replace(each, key=fingerprint(each.key, first.key), person=first)
            for each in others
        )
        return cls(name, (first, *followed), frame)

    @property
    def key(self) -> str:
        frames = [] if self.frame is None else [self.frame]
        return fingerprint(*(each.key for each in self.pictures), *frames)


def find_inputs(recipe: Recipe, results: Container[Path]) -> tuple[list[Named], list[Path]]:
    """The sources, and the targets' files."""
    folder, sources = recipe.path.parent, list[Named]()
    for number, entry in enumerate(recipe.sources, 1):
        with naming(f"[[sources]] {number}"):
            sources += (_of_clips if entry.clip else _paired)(folder, entry, results)
    with naming("targets"):
        targets = [path for each in recipe.targets for path in find_pictures(folder, each, results)]
    return sources, list(dict.fromkeys(targets))


def _of_clips(folder: Path, entry: SourceEntry, results: Container[Path]) -> Iterator[Named]:
    for path, label in find_clips(folder, entry.clip, results).items():
        name = "_".join(filter(None, [entry.name, label])) or path.stem
        for frame in entry.frames or [None]:
            is_numbered = len(entry.frames) > 1 or (entry.frames and not entry.name)
            inputs: list[Input] = [FollowedClip(path, entry.reenact)]
            yield Named(f"{name}_{frame}" if is_numbered else name, inputs, frame)


def _paired(folder: Path, entry: SourceEntry, results: Container[Path]) -> Iterator[Named]:
    """One source for each picture of the last expression, with the others of the same label."""
    *others, last = filter(None, [entry.neutral, *entry.expressions])

    def by_label(text: str) -> dict[str, Path | Mix]:
        if not entry.neutral or (text != entry.neutral and is_stored(folder, text)):
            return _by_label(find_expressions(folder, text, results))
        return _by_label(find_pictures(folder, text, results))

    partners = list(map(by_label, others))
    for label, path in by_label(last).items():
        files: list[Input] = []
        for other, found in zip(others, partners, strict=True):
            if not (partner := found.get(label) or found.get("")):
                raise InputError(
                    f"no one picture of {other!r} goes with {_text(path)}. Partners have the "
                    "same name in their folders, or the same text in place of a pattern's *."
                )
            files.append(partner)
        stem = path.stem if isinstance(path, Path) else short_name(path)
        yield Named("_".join(filter(None, [entry.name, label])) or stem, [*files, path])


def _by_label(found: dict[Any, str]) -> dict[str, Path | Mix]:
    inputs: dict[str, Path | Mix] = {}
    for each, label in found.items():
        if (other := inputs.setdefault(label, each)) != each:
            raise InputError(f"{_text(other)} and {_text(each)} are both {label!r}. Rename one.")
    return inputs


def _text(each: Path | Mix) -> str:
    return str(each) if isinstance(each, Path) else as_text(each)


def _stored(path: Path) -> tuple[Stored | None, Stored | None]:
    files = stored_in_turn(path)
    first = next(files, None)
    try:
        return first, next(files, None)
    except InputError:  # a damaged file is no obstacle once corrections have taken its place
        return first, None


def detector_key(settings: DetectionSettings) -> tuple[int, str]:
    """What a key holds of the detector, besides its name."""
    model = settings.predictor or os.environ.get(VARIABLE)
    return settings.smallest_face, file_digest(check_input(model)) if model else ""


def fingerprinted(inputs: list[Input], recipe: Recipe) -> dict[Input, Picture]:
    detector = cache(lambda: detector_key(recipe.steps.detection))

    @cache
    def picture(path: Path) -> Picture:
        try:
            digest = file_digest(check_input(path, MAX_MEGABYTES))
            stored, fallback = _stored(path)
            # The points count, not their file, which may hold other pictures' too.
            faces = _points(r for file in (stored, fallback) if file for r in file.records)
            # The detector takes over from points that no longer fit, so a choice of it counts too.
            chosen = recipe.steps.detection
            is_usual = chosen == type(chosen)()
            choice = None if faces and is_usual else (*detector(), chosen.detector)
            key = fingerprint(digest, faces, choice)
            return Picture(path, key, digest, stored, fallback=fallback)
        except (FetError, OSError) as error:
            return Picture(path, problem=str(error))

    def read(each: Input) -> Picture:
        if isinstance(each, FollowedClip):
            return _clip(each, (*detector(), recipe.steps.detection.detector))
        return picture(each) if isinstance(each, Path) else _expression(each, picture)

    return {each: read(each) for each in dict.fromkeys(inputs)}


def _points(records: Iterable[FaceRecord]) -> list[Any]:
    def described(record: FaceRecord) -> Iterator[Any]:
        yield from (record.points.tolist(), sorted(record.hidden), record.done)
        extras = record.irises, record.depth, record.placed_irises
        yield from (each.tolist() for each in extras if each is not None)

    return [list(described(record)) for record in records]


def _expression(mix: Mix, picture: Callable[[Path], Picture]) -> Picture:
    """A library's name stands for what a release ships, and every result records its release."""
    photographs, digests, terms = list[Picture](), list[str](), list[Any]()
    for weight, name in mix:
        if isinstance(name, str):
            read_expression(name)  # a misspelt name is refused before any work
            key = name.lower()
        elif is_photograph(name):
            photographs.append(photograph := picture(name if name.is_file() else check_input(name)))
            key = photograph.key
            digests.append(photograph.sha256)
        else:
            digests.append(key := file_digest(check_input(name, FORMAT.max_megabytes)))
        terms.append((float(weight), key))
    return Picture(
        Path(mix[0].name),
        fingerprint(terms),
        " ".join(digests),
        problem=next((each.problem for each in photographs if each.problem), ""),
        mix=mix,
        photographs=tuple(photographs),
    )


def _clip(clip: FollowedClip, detector: Any) -> Picture:
    """The checksum of a folder of frames is one of all their checksums."""
    path = clip.path
    try:
        is_folder = path.is_dir()
        digests = [file_digest(each) for each in (pictures_in(path) if is_folder else [path])]
        file = corrections_file(path)
        saved = Stored(file, parse_file(file), True) if file else None
    except (FetError, OSError) as error:
        return Picture(path, problem=str(error), clip=clip.settings)
    records = saved.records if saved else []
    corrections = [record.frame for record in records], _points(records)
    key = fingerprint(digests, corrections, detector, changed_values(clip.settings))
    digest = fingerprint(digests) if is_folder else digests[0]
    return Picture(path, key, digest, saved, clip=clip.settings)


def paths_of(pictures: Iterable[Picture]) -> list[Path]:
    """The files that no result may replace."""
    return [path for each in pictures for path in (files_of(each.mix) if each.mix else [each.path])]
