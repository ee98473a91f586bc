"""Writing the landmarks of many pictures for other programs."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from napari_fet.errors import FetError, InputError, NoFaceError, OutputError
from napari_fet.io.files import check_output
from napari_fet.io.landmarks import absolute, check_landmark_name, write_records
from napari_fet.io.pictures import read_picture
from napari_fet.io.record import FaceRecord, largest_first
from napari_fet.landmarks.corrections import corrections_file
from napari_fet.landmarks.fingerprints import stamped
from napari_fet.landmarks.folder import REJECTED, TO_DO, Progress, in_parallel, mark_of, no_progress
from napari_fet.landmarks.reading import FoundFaces, faces_from, new_faces, read_faces
from napari_fet.landmarks.session import Session
from napari_fet.landmarks.sidecars import stored_corrections, stored_landmarks

logger = logging.getLogger(__name__)


def export_landmarks(
    pictures: Sequence[Path],
    output: Path,
    *,
    suffix: str = ".ljson",
    face: int | None = 1,
    detect: bool = False,
    only_done: bool = False,
    as_rows: bool = False,
    overwrite: bool = False,
    progress: Progress = no_progress,
    **settings: Any,
) -> tuple[int, list[FetError]]:
    """Write one face of each picture, or with `face` None all, into one file or into a folder.

    Rejected faces and pictures are left out, and with `only_done` open ones too. `as_rows` is as
    for `write_records`. Returns the number of faces written, and the refusals of the pictures
    that were passed over.
    """
    targets = _targets(pictures, output, suffix)
    for picture, target in targets.items():
        if target.exists():
            check_output(target, overwrite, [_source(picture, detect)])

    def find(picture: Path) -> list[FaceRecord] | FetError:
        try:
            mark = mark_of(picture)
            if mark == REJECTED or (only_done and mark == TO_DO):
                return []
            faces = _faces(picture, face, detect, settings)
            return [one for one in faces if one.done or (one.is_open and not only_done)]
        except (InputError, NoFaceError) as refusal:
            return refusal

    count, left_out, refusals, together = 0, 0, [], []
    for picture, found in zip(
        pictures, progress(in_parallel(find, pictures), len(pictures)), strict=True
    ):
        if isinstance(found, FetError):
            refusals.append(found)
            continue
        left_out += not found
        if targets[picture] == output:
            together += found
        elif suffix == ".pts" and not face:  # which holds one
            for one in found:
                ending = f".face-{one.number}.pts" if one.number != 1 else ".pts"
                write_records(targets[picture].with_suffix(ending), [one], overwrite=overwrite)
        elif found:
            write_records(targets[picture], found, overwrite=overwrite)
        count += len(found)
    if together:
        write_records(output, together, overwrite=overwrite, as_rows=as_rows or len(pictures) > 1)
    why = "not done" if only_done else "rejected"
    if not (count or refusals):
        raise InputError(f"{output}: nothing is written, as every face is {why}.")
    if left_out:
        logger.info("Pictures left out, as they are %s: %s.", why, left_out)
    return count, refusals


def _targets(pictures: Sequence[Path], output: Path, suffix: str) -> dict[Path, Path]:
    """Each picture's file. In a folder, the pictures' own subfolders are kept."""
    if output.suffix and not output.is_dir():
        if check_landmark_name(output) == ".pts" and len(pictures) > 1:
            raise OutputError(f"{output}: .pts holds one face. Give a folder, or use .ljson.")
        return dict.fromkeys(pictures, output)
    root = os.path.commonpath([absolute(picture).parent for picture in pictures])
    owners: dict[Path, Path] = {}
    for picture in pictures:
        target = output / absolute(picture).relative_to(root).with_suffix(suffix)
        if owners.setdefault(target, picture) != picture:
            raise OutputError(
                f"{target}: both {owners[target].name} and {picture.name} would be written here. "
                "Rename one, or write one file for all."
            )
    return {picture: target for target, picture in owners.items()}


def _source(picture: Path, detect: bool) -> Path | None:
    """The file that a picture's landmarks will be read from, unless it is an earlier export."""
    if detect:
        return corrections_file(picture)
    try:
        stored = stored_landmarks(picture)
    except InputError:  # refused with its picture, which is then not written
        return None
    # A COCO file among its pictures supplies their landmarks, and must be free to be renewed.
    if stored and stored.path.suffix == ".json" and all(r.fingerprint for r in stored.records):
        return None
    return stored.path if stored else None


def _faces(picture: Path, face: int | None, detect: bool, settings: Any) -> list[FaceRecord]:
    if detect:
        image = read_picture(picture).image
        saved = filter(None, [stored_corrections(picture)])
        found = faces_from(FoundFaces(image, (), picture), saved, at_least=0, **settings)
        session = Session(FoundFaces(image, found.records))
        session.take_detection(new_faces(image, **settings))
        found = replace(found, records=tuple(largest_first(session.records)), file=None, notes=())
    else:
        found = read_faces(picture, face or 1, **settings)
    if face or not found.records:
        found.face(face or 1)  # which refuses a missing face, and says which is used
    else:
        found.told()
    return [
        replace(stamped(found.image, record), picture=picture, number=number)
        for number, record in enumerate(found.records, 1)
        if face in (None, number)
    ]
