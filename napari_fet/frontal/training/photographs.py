"""Real photographs for training, listed in a table with the frontal picture of each."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from napari_fet import pixels
from napari_fet.errors import InputError, naming
from napari_fet.face import Face
from napari_fet.frontal import atlas
from napari_fet.geometry.alignment import Similarity, face_width, mirrored
from napari_fet.geometry.window import Window
from napari_fet.io.files import StrPath, check_input
from napari_fet.io.formats import picture_named
from napari_fet.io.pictures import read_picture
from napari_fet.io.tables import read_table
from napari_fet.landmarks.detectors import hog, load_detector
from napari_fet.landmarks.detectors.protocol import refined
from napari_fet.landmarks.reading import read_faces
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.scheme import Points

COLUMNS = ("picture", "person", "frontal")
_SCANNED_WIDTHS = (80, 135)
_BOXES_TURNED, _BOXES_FRONTAL = 4, 2

logger = logging.getLogger(__name__)


class Listed(NamedTuple):
    """A row of the table. `frontal` is None for a picture that is frontal itself."""

    path: Path
    person: str
    frontal: Path | None


@dataclass(frozen=True, eq=False)
class Photograph:
    path: Path
    person: str
    landmarks: Points
    fits: tuple[Points, Points]
    """For the picture and its mirror image: the best landmarks, then rougher ones; upright."""
    frontal: "Photograph | None"

    def face(self) -> Face:
        return Face(pixels.to_rgb(read_picture(self.path).image), self.landmarks)


def read_listing(path: StrPath) -> list[Listed]:
    """The table's pictures, frontal ones first; also those that only its frontal column names."""
    table = read_table(path, COLUMNS)
    if missing := [name for name in COLUMNS if name not in table.columns]:
        raise InputError(f"{path}: there is no column {missing[0]}. It needs {', '.join(COLUMNS)}.")

    def beside(name: str) -> Path:
        return check_input(Path(path).parent / (picture_named(name) or "")).resolve()

    listed: dict[Path, Listed] = {}
    rows = zip(table.lines, *(table.columns[name] for name in COLUMNS), strict=True)
    for line, name, person, frontal_name in rows:
        with naming(f"{path}, line {line}"):
            if not person:
                raise InputError("the person is missing. Give a name or a number.")
            picture, frontal = beside(name), beside(frontal_name or name)
            entries = [Listed(frontal, person, None), Listed(picture, person, frontal)]
            for entry in entries[: 1 + (picture != frontal)]:
                if listed.setdefault(entry.path, entry) != entry:
                    raise InputError(
                        f"an earlier line gives {entry.path.name} another person or frontal "
                        "picture. Make them agree."
                    )
    if not listed:
        raise InputError(f"{path}: the table lists no pictures. Add a row for each.")
    return sorted(listed.values(), key=lambda entry: entry.frontal is not None)


def read_photographs(
    listing: list[Listed], random: np.random.Generator, progress: bool = False
) -> list[Photograph]:
    """Find the landmarks of each picture. One without a face is left out, with a note."""
    done: dict[Path | None, Photograph] = {}
    for path, person, frontal in tqdm(listing, "Photographs", disable=not progress):
        found = read_faces(path)
        if not found.records or (frontal and frontal not in done):
            logger.warning(
                "%s is left out: no face was found in %s.", path, frontal if found.records else "it"
            )
            continue
        points = found.records[0].points
        if found.file:  # which may hold corrections that the detector would undo
            sides = [[points], [mirrored(points)]]
        else:
            boxes = _BOXES_TURNED if frontal else _BOXES_FRONTAL
            sides = list(_detected_fits(Face(found.image, points), boxes, random))
        with naming(path):
            own, flipped = (np.array([atlas.upright(fit)(fit) for fit in fits]) for fits in sides)
        done[path] = Photograph(path, person, points, (own, flipped), done.get(frontal))
    return list(done.values())


def _detected_fits(face: Face, boxes: int, random: np.random.Generator) -> Iterator[list[Points]]:
    """For the picture and its mirror image: our landmarks, then those of dlib's plain recipe.

    Landmark files often come from that recipe, whose single box gives rougher points.
    """
    width = face_width(face.landmarks)
    near = Window.around(face.landmarks, 0.6 * width, face.image.shape)
    grey = pixels.to_uint8(pixels.to_grey(face.image[near.slices]), face.white)
    points, flipped = near.local(face.landmarks), np.ascontiguousarray(grey[:, ::-1])
    detector = load_detector(DetectionSettings())
    twin = refined(detector, flipped, mirrored(points, near.columns)).landmarks
    for image, best in ((grey, points), (flipped, twin)):
        fits = [best]
        for step in width / random.uniform(*_SCANNED_WIDTHS, boxes):
            small = cv2.resize(image, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
            for box in hog.scanner()(small, 0):
                square = Similarity(step * box.width(), step * complex(box.top(), box.left()))
                fit = detector.in_box(image, square).landmarks
                if np.abs(fit - best).mean() < 0.05 * width:
                    fits.append(fit)
        yield fits
