"""Find faces coarse to fine, then place their landmarks at full resolution."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import cv2
import dlib
import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_fet import pixels, scheme
from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.geometry.alignment import Similarity, face_width, fit_similarity
from napari_fet.geometry.warp import resample, shrink
from napari_fet.geometry.window import Window
from napari_fet.io.files import StrPath
from napari_fet.landmarks.model import load_detector, load_predictor
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.pixels import Image
from napari_fet.scheme import Points

SMALLEST_FACE = 40
_SCANNED_WIDTH = 68  # the detector is sure to see a face of this many pixels
_PADDING = 24  # lets the detector's window hang over the picture's edge
_TILE = 2048  # bounds the detector's memory
_SURE = 0.35  # a weaker hit may be a pattern in the background, so the search goes on
_BEYOND_DOUBT = 0.8
_TILTS = (35, -35)
_CHIP_FACE = 320  # dlib returns whole pixels, so a smaller face is enlarged first
_CHIP_MARGIN = 0.27
# Shifts (rows, columns) and growths of the box, as shares of its side.
_JITTERS = np.array([[0, 0, 0], [1, -0.7, 0.7], [-1, 0.7, -0.7]]) * 0.025


class _Hit(NamedTuple):
    box: Similarity  # from the unit square to the picture
    score: float

    @property
    def centre(self) -> Points:
        return self.box(np.array([[0.5, 0.5]]))[0]


def detect_faces(image: ArrayLike, **settings: Any) -> list[Face]:
    """Find the faces in a picture, largest first.

    Parameters
    ----------
    image
        Grey or RGB, with or without alpha, of any depth.
    **settings
        `predictor` and `smallest_face`; see `DetectionSettings`.

    Returns
    -------
    The largest face and every face at least half as wide. The list is empty if there is none.
    """
    chosen = DetectionSettings.from_mapping(settings)
    picture = pixels.as_image(image)
    load_predictor(chosen.predictor)  # a missing model is reported even where there is no face
    faces = []
    for hit in _search(picture, chosen.smallest_face):
        rough = predict(picture, hit.box, chosen.predictor)[0]
        try:
            face = Face(picture, refit(picture, rough, chosen.predictor).mean(axis=0))
        except InputError:
            continue  # too little of it is in the picture
        if hit.score >= _BEYOND_DOUBT or _has_both_sides(face):
            faces.append(face)
    faces.sort(key=lambda face: -face_width(face.landmarks))
    return faces


def predict(
    image: Image, box: Similarity, predictor: StrPath = "", jitters: NDArray[Any] = _JITTERS[:1]
) -> Points:
    """Landmarks for the face in `box`, which maps the unit square into the picture.

    Returns (len(jitters), 68, 2): one fit for each (row shift, column shift, growth) of the box.
    """
    side = round(max(box.scale, _CHIP_FACE))
    margin = round(_CHIP_MARGIN * side)
    to_image = Similarity(1 / side, -margin / side * (1 + 1j)).then(box)
    chip = resample(
        image,
        to_image,
        (side + 2 * margin, side + 2 * margin),
        grey=True,
        interpolation=cv2.INTER_LINEAR,
    )
    chip = _as_bytes(chip, image)
    model, fits = load_predictor(predictor), []
    for down, across, growth in jitters * side:
        corners = np.array([across, down, across, down]) + growth * np.array([-1, -1, 1, 1])
        corners += [margin, margin, margin + side, margin + side]
        shape = model(chip, dlib.rectangle(*map(round, corners)))
        fits.append([(point.y, point.x) for point in shape.parts()])
    return to_image(np.array(fits, float))


def refit(
    image: Image, landmarks: Points, predictor: StrPath = "", jitters: NDArray[Any] = _JITTERS
) -> Points:
    """Fit again round rough `landmarks`, upright and from several boxes; the mean is steadiest."""
    return predict(image, fit_similarity(scheme.template(), landmarks), predictor, jitters)


def _has_both_sides(face: Face) -> bool:
    """dlib may take a profile for a face, and put the far eye or brow on the background."""
    contrasts = []
    for part in (scheme.LEFT_EYE, scheme.RIGHT_EYE, scheme.LEFT_BROW[:4], scheme.RIGHT_BROW[1:]):
        points = face.landmarks[part]
        if (points < 0).any() or (points >= face.image.shape[:2]).any():
            return True
        around = Window.around(points, within=face.image.shape)
        low, high = np.percentile(pixels.to_grey(face.image[around.slices]), [15, 85])
        contrasts.append(high - low)
    return min(contrasts) > 0.06 * max(contrasts)


def _as_bytes(grey: Image, whole: Image) -> Image:
    """8 bits for dlib. Deeper pictures are stretched, as a 12-bit camera fills few of 16 bits."""
    if whole.dtype == np.uint8:
        return grey
    return cv2.normalize(grey, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def _search(image: Image, smallest: int) -> list[_Hit]:
    grey = _as_bytes(pixels.to_grey(image), image)
    if smallest:
        width = max(smallest, SMALLEST_FACE / 2)
        return _distinct(_scan(grey, width) or _scan_tilted(grey, width))
    hits: list[_Hit] = []
    width = max(min(grey.shape) / 6.5, SMALLEST_FACE)  # for most portraits, this one scan does
    while True:
        hits += _scan(grey, width)
        if not hits and width > min(grey.shape) / 20:
            hits += _scan_tilted(grey, width)
        sure = [hit.box.scale for hit in hits if hit.score >= _SURE]
        # A box is only within a sixth of its face's width, so look a little further than half.
        wanted = 0.46 * max(sure) if sure else SMALLEST_FACE
        if width <= max(wanted, SMALLEST_FACE):
            break
        width = max(wanted if sure else width / 2, SMALLEST_FACE)
    if sure:
        hits = [hit for hit in hits if hit.score >= _SURE or hit.box.scale < 1.5 * max(sure)]
    return _distinct(hits)


def _scan(grey: Image, width: float, degrees: float = 0) -> list[_Hit]:
    """Every face at least `width` wide and tilted by about `degrees`."""
    step = width / _SCANNED_WIDTH
    reduced, cells = shrink(grey, Window(0, 0, *grey.shape), step)
    turn = np.exp(1j * np.radians(degrees))
    extent = Similarity(1 / (step * turn))(
        np.array([[0, 0], [0, 1], [1, 0], [1.0, 1]]) * grey.shape
    )
    hits = []
    for tile in _tiles(Window.around(extent, _PADDING)):
        to_image = Similarity(1, complex(tile.top, tile.left)).then(Similarity(step * turn))
        to_reduced = to_image.then(Similarity(1 / cells.step, -complex(*cells.origin) / cells.step))
        boxes, scores, _ = load_detector().run(resample(reduced, to_reduced, tile.shape), 0)
        for box, score in zip(boxes, scores, strict=True):
            in_tile = Similarity(box.width(), complex(box.top(), box.left()))
            hits.append(_Hit(in_tile.then(to_image), score))
    return hits


def _scan_tilted(grey: Image, width: float) -> list[_Hit]:
    return [hit for tilt in _TILTS for hit in _scan(grey, width, tilt) if hit.score >= _SURE]


def _tiles(whole: Window) -> Iterator[Window]:
    # Tiles overlap by more than any face that the coarser scans could have missed.
    stride = _TILE - 4 * _SCANNED_WIDTH
    starts = (range(0, max(size - _TILE, 0) + stride, stride) for size in whole.shape)
    for top, left in product(*starts):
        rows, columns = min(_TILE, whole.rows - top), min(_TILE, whole.columns - left)
        yield Window(whole.top + top, whole.left + left, rows, columns)


def _distinct(hits: list[_Hit]) -> list[_Hit]:
    """The surest hit on each face."""
    kept: list[_Hit] = []
    for hit in sorted(hits, key=lambda hit: -hit.score):
        if all(
            np.linalg.norm(hit.centre - other.centre) > 0.5 * max(hit.box.scale, other.box.scale)
            for other in kept
        ):
            kept.append(hit)
    return kept
