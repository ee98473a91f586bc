"""The faces that a model may learn from, and the set of them for dlib's trainer."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import PIL.Image
from PIL import ExifTags

from napari_fet import pixels, scheme
from napari_fet.errors import InputError, OutputError
from napari_fet.geometry.alignment import fit_similarity
from napari_fet.io.files import StrPath, check_output
from napari_fet.io.landmarks import write_records
from napari_fet.io.pictures import read_picture, write_picture
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.folder import in_parallel
from napari_fet.landmarks.reading import FoundFaces, read_faces
from napari_fet.landmarks.sidecars import stored_landmarks
from napari_fet.pixels import Image

_ENOUGH_FOR_DLIB = 1000

logger = logging.getLogger(__name__)


def finished_faces(picture: Path) -> FoundFaces | None:
    """A picture with only its finished faces; None if it has none, or cannot be read."""
    try:
        stored = stored_landmarks(picture)
        if not (stored and any(record.is_finished for record in stored.records)):
            return None
        found = read_faces(picture, at_least=0)
    except InputError as refusal:
        logger.warning("Left out: %s", refusal)
        return None
    replace(found, notes=()).told()
    records = tuple(record for record in found.records if record.is_finished)
    return replace(found, records=records) if records else None


def export_training(pictures: Sequence[StrPath], path: StrPath, overwrite: bool = False) -> int:
    """Write the faces that are done or came from a landmark file, and return their number.

    Each gets the box that dlib's face detector finds, from which a predictor has to start. dlib
    ignores EXIF rotation and reads few formats, so such pictures get an upright PNG copy in a
    folder beside the file.
    """
    path = Path(path)
    if path.suffix.lower() != ".xml":
        raise OutputError(f"{path}: dlib's trainer reads imglab XML. End the name with .xml.")
    check_output(path, overwrite)

    def boxed(picture: Path) -> tuple[Path, list[FaceRecord], list[Path | None]]:
        if not (found := finished_faces(picture)):
            return picture, [], []
        return picture, _with_boxes(found.image, found.records), [found.file]

    every = [each for each in in_parallel(boxed, map(Path, pictures)) if each[1]]
    if not every:
        raise InputError(
            f"{path}: none of the pictures has finished landmarks. "
            "Mark some faces as done in the Landmark workbench."
        )
    check_output(path, overwrite, [file for *_, files in every for file in files])
    records = []
    for number, (picture, finished, _) in enumerate(every, 1):
        if not _dlib_reads_upright(picture):
            copy = path.with_name(f"{path.stem}-pictures") / f"{number}-{picture.stem}.png"
            image = pixels.to_uint8(pixels.colour_channels(read_picture(picture).image))
            write_picture(copy, image, overwrite=overwrite, altered=False)
            picture = copy
        records += [replace(record, picture=picture) for record in finished]
    write_records(path, records, overwrite=overwrite)
    if left_out := len(pictures) - len(every):
        logger.info("Pictures left out, as they have no finished face: %s.", left_out)
    if caution := training_caution(len(records)):
        logger.warning("%s", caution)
    return len(records)


def training_caution(count: int) -> str:
    return (count < _ENOUGH_FOR_DLIB) * (
        "dlib's trainer starts from nothing, and so few faces give a worse predictor than the "
        "usual one. `napari-fet train landmarks` builds on the detector, and checks the result."
    )


def _with_boxes(image: Image, records: Sequence[FaceRecord]) -> list[FaceRecord]:
    from napari_fet.landmarks.detectors import hog  # dlib is slow to import
    from napari_fet.landmarks.detectors.boxes import Hit

    own = [Hit(fit_similarity(scheme.template(), record.points), 0) for record in records]
    hits = hog.search(image, 0)
    if missed := [face.box.scale for face in own if not any(map(face.overlaps, hits))]:
        hits += hog.search(image, round(min(missed) / 2) + 1)
    boxed = []
    for record, face in zip(records, own, strict=True):
        if hit := next(filter(face.overlaps, hits), None):
            top, left = hit.centre - hit.box.scale / 2
            record = replace(record, box=(top, left, hit.box.scale))
        boxed.append(record)
    return boxed


def _dlib_reads_upright(picture: Path) -> bool:
    try:
        with PIL.Image.open(picture) as opened:
            is_plain = opened.format in ("JPEG", "PNG") and opened.mode in ("L", "RGB")
            return is_plain and opened.getexif().get(ExifTags.Base.Orientation, 1) == 1
    except (OSError, PIL.Image.DecompressionBombError):
        return False  # `read_picture` reads it, or says why not
