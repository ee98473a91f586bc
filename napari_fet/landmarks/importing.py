"""Import one landmark file for many pictures, or a clip's track, as saved corrections."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from napari_fet.errors import FetError, InputError
from napari_fet.io.files import StrPath
from napari_fet.io.landmarks import absolute, read_records
from napari_fet.io.pictures import VIDEO_SUFFIXES, read_picture
from napari_fet.io.record import FaceRecord, largest_first
from napari_fet.landmarks.corrections import CorrectionStore, corrections_file
from napari_fet.landmarks.fingerprints import stamped
from napari_fet.landmarks.folder import Progress, in_parallel, no_progress, pictures_of
from napari_fet.landmarks.reading import FoundFaces, faces_from, find_faces
from napari_fet.landmarks.session import Session
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.sidecars import Stored


class ImportReport(NamedTuple):
    """How many faces each picture or clip took, and a sentence on whatever was left out."""

    faces: dict[Path, int]
    problems: list[str]

    def summary(self) -> str:
        return f"Faces imported: {sum(self.faces.values())}, into {len(self.faces)} files."


def import_landmarks(
    path: StrPath,
    pictures: Iterable[StrPath] = (),
    progress: Progress = no_progress,
    **settings: Any,
) -> ImportReport:
    """Save each face of a landmark file, with its marks, as corrections of its picture.

    An imported face replaces the face that it lies on, and the picture's other faces stay.
    Replaced corrections are kept as an earlier version. Stale faces are left out. Of a clip's
    track, the frames that a person corrected or marked are imported.

    Parameters
    ----------
    path
        A .csv, imglab .xml, COCO .json or .ljson file that names its pictures.
    pictures
        The pictures, clips or folders to import into. Each name in the file goes to the one whose
        path ends most like it. By default, the names are paths from the file's own folder.
    progress
        Wraps the steps, one a picture, and is told their number.
    **settings
        `detector`, `predictor` and `smallest_face`, for judging points without a fingerprint.

    Returns
    -------
    ImportReport
        The number of `faces` by picture, and the `problems`. A bad picture stops no other.
    """
    path, detection = Path(path), DetectionSettings.from_mapping(settings)
    listed: dict[Path, list[FaceRecord]] = defaultdict(list)
    for record in read_records(path):
        if record.picture is None:
            raise InputError(
                f"{path}: this file does not name the picture of every face. Add the names, or "
                "import it into one picture."
            )
        if record.frame is not None or record not in listed[record.picture]:
            listed[record.picture].append(record)
    owners, problems = _owners(list(listed), pictures_of(pictures) or list(listed))

    def take(picture: Path) -> tuple[int, Iterable[str]]:
        records = listed[owners[picture]]
        is_clip = picture.suffix.lower() in VIDEO_SUFFIXES or len({r.frame for r in records}) > 1
        try:
            return (_into_clip if is_clip else _into_picture)(picture, path, records, detection)
        except FetError as error:
            return 0, [str(error)]

    report = ImportReport({}, [f"{path}: {problem}" for problem in problems])
    outcomes = progress(in_parallel(take, owners), len(owners))
    for picture, (count, warnings) in zip(owners, outcomes, strict=True):
        report.faces.update({picture: count} if count else {})
        report.problems.extend(warnings)
    return report


def _owners(names: list[Path], pictures: list[Path]) -> tuple[dict[Path, Path], list[str]]:
    """Each picture's name in the file, and why the other names have no picture.

    The longest common ending wins, and one that several names or pictures share is no match.
    """
    by_ending: dict[tuple[object, ...], tuple[list[Path], list[Path]]] = {}
    for side, paths in enumerate((names, pictures)):
        for each in paths:
            for ending in _endings(each):
                by_ending.setdefault(ending, ([], []))[side].append(each)
    owners, settled, unclear = {}, set[tuple[int, Path]](), set[Path]()
    for ending in sorted(by_ending, key=len, reverse=True):
        free_names, free_pictures = (
            [each for each in paths if (side, each) not in settled]
            for side, paths in enumerate(by_ending[ending])
        )
        if len(free_names) == len(free_pictures) == 1:
            owners[free_pictures[0]] = free_names[0]
        elif free_names and free_pictures:
            unclear.update(free_names)
        else:
            continue
        settled.update([(0, each) for each in free_names], [(1, each) for each in free_pictures])
    problems = [
        f"it is unclear which picture {name.name} is. Give its subfolder too."
        if name in unclear
        else f"{name.name} is not among the pictures, so its faces are left out."
        for name in names
        if name in unclear or (0, name) not in settled
    ]
    return owners, problems


def _endings(path: Path) -> Iterator[tuple[object, ...]]:
    """The whole path, and then ever shorter ends of it, spelt as Windows and macOS compare them."""
    parts = [normalize("NFC", part).casefold() for part in absolute(path).parts]
    yield (absolute(path), *parts)
    yield from (tuple(parts[start:]) for start in range(len(parts)))


def _into_picture(
    picture: Path, file: Path, records: list[FaceRecord], detection: DetectionSettings
) -> tuple[int, list[str]]:
    image, settings = read_picture(picture).image, detection.as_mapping()
    stored = Stored(file, largest_first(records))
    given = faces_from(FoundFaces(image, (), picture), [stored], at_least=0, **settings)
    if given.records:
        found = find_faces(image, picture, at_least=0, **settings)
        session = Session(found)
        session.take_import(given.records)
        session.save(even_unchanged=not found.file or found.file != corrections_file(picture))
    return len(given.records), [f"{picture}: {warning}" for warning in given.warnings]


def _into_clip(
    video: Path, file: Path, records: list[FaceRecord], detection: DetectionSettings
) -> tuple[int, list[str]]:
    from napari_fet.io.video import open_clip  # PyAV is slow to import
    from napari_fet.landmarks.clip_records import checked_frames, clip_key, saved_frames

    clip = open_clip(video)
    if not (marked := [one for one in records if one.is_worked_on and one.frame is not None]):
        raise InputError(f"{file}: no frame is corrected or marked. Give it to reenact instead.")
    given, saved = checked_frames(clip, file, marked, detection), saved_frames(clip, detection)
    new = [
        stamped(clip.frame(record.frame or 0), replace(record, picture=None))
        for record in given.records
        if not any(old.includes(record) for old in saved.records)
    ]
    replaced = [old for old in saved.records if any(map(old.is_same_face, new))]
    if new:
        kept = [old for old in saved.records if old not in replaced]
        CorrectionStore(clip_key(clip), saved.records, saved.stale).save([*kept, *new], replaced)
    return len(given.records), [f"{video}: {warning}" for warning in given.warnings]
