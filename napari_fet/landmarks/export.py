"""Writing the landmarks of many pictures, for other programs or for dlib's trainer."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import PIL.Image
from PIL import ExifTags

from napari_fet import pixels
from napari_fet.errors import FetError, InputError, NoFaceError, OutputError
from napari_fet.io.files import StrPath, check_output
from napari_fet.io.landmarks import absolute, check_landmark_name, write_records
from napari_fet.io.pictures import read_picture, write_picture
from napari_fet.io.record import FaceRecord, largest_first
from napari_fet.landmarks.corrections import corrections_file
from napari_fet.landmarks.fingerprints import stamped
from napari_fet.landmarks.folder import Progress, in_parallel, no_progress
from napari_fet.landmarks.reading import FoundFaces, faces_from, new_faces, read_faces
from napari_fet.landmarks.session import Session
from napari_fet.landmarks.sidecars import landmark_files, stored_corrections, stored_landmarks

logger = logging.getLogger(__name__)


def export_landmarks(
    pictures: Sequence[Path],
    output: Path,
    *,
    suffix: str = ".ljson",
    face: int | None = 1,
    detect: bool = False,
    overwrite: bool = False,
    progress: Progress = no_progress,
    **settings: Any,
) -> tuple[int, list[FetError]]:
    """Write one face of each picture, or with `face` None all, into one file or into a folder.

    Returns the number of faces written, and the refusals of the pictures that were passed over.
    """
    targets = _targets(pictures, output, suffix)
    for picture, target in targets.items():
        if target.exists():
            check_output(target, overwrite, [_source(picture, detect)])

    def find(picture: Path) -> list[FaceRecord] | FetError:
        try:
            return _faces(picture, face, detect, settings)
        except (InputError, NoFaceError) as refusal:
            return refusal

    count, refusals, together = 0, [], []
    for picture, found in zip(
        pictures, progress(in_parallel(find, pictures), len(pictures)), strict=True
    ):
        if isinstance(found, FetError):
            refusals.append(found)
            continue
        if targets[picture] == output:
            together += found
        else:
            write_records(targets[picture], found, overwrite=overwrite)
        count += len(found)
    if together:
        write_records(output, together, overwrite=overwrite)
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
    """The file that a picture's landmarks will be read from."""
    try:
        return corrections_file(picture) if detect else next(iter(landmark_files(picture)), None)
    except InputError:  # refused with its picture, which is then not written
        return None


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
    chosen = found.records[face - 1 : face] if face else found.records
    return [replace(stamped(found.image, record), picture=picture) for record in chosen]


def export_training(pictures: Sequence[StrPath], path: StrPath, overwrite: bool = False) -> int:
    """Write the faces that are corrected, marked done or imported, and return their number.

    Untouched detections are left out, as they would teach a predictor its own mistakes. dlib
    ignores EXIF rotation and reads few formats, so such pictures get an upright PNG copy in a
    folder beside the file.
    """
    path = Path(path)
    if path.suffix.lower() != ".xml":
        raise OutputError(f"{path}: dlib's trainer reads imglab XML. End the name with .xml.")
    check_output(path, overwrite)
    faces: dict[Path, list[FaceRecord]] = {}
    inputs = []
    for picture in map(Path, pictures):
        if stored := stored_landmarks(picture):
            found = read_faces(picture, at_least=0)
            inputs += [stored.path, found.file]
            replace(found, notes=()).told()
            if trusted := [record for record in found.records if record.is_trusted]:
                faces[picture] = trusted
    if not faces:
        raise InputError(
            f"{path}: none of the pictures has corrected landmarks. "
            "Correct some in the Landmark workbench, or mark them done."
        )
    check_output(path, overwrite, inputs)
    records = []
    for number, (picture, trusted) in enumerate(faces.items(), 1):
        if not _dlib_reads_upright(picture):
            copy = path.with_name(f"{path.stem}-pictures") / f"{number}-{picture.stem}.png"
            image = pixels.to_uint8(pixels.colour_channels(read_picture(picture).image))
            write_picture(copy, image, overwrite=overwrite)
            picture = copy
        records += [replace(record, picture=picture) for record in trusted]
    write_records(path, records, overwrite=overwrite)
    if left_out := len(pictures) - len(faces):
        logger.info("Pictures left out, as they are neither corrected nor done: %s.", left_out)
    return len(records)


def _dlib_reads_upright(picture: Path) -> bool:
    try:
        with PIL.Image.open(picture) as opened:
            is_plain = opened.format in ("JPEG", "PNG") and opened.mode in ("L", "RGB")
            return is_plain and opened.getexif().get(ExifTags.Base.Orientation, 1) == 1
    except (OSError, PIL.Image.DecompressionBombError):
        return False  # `read_picture` reads it, or says why not
