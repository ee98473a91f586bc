"""Training pairs: a shape as it was seen, and the same face's from the front (section 3.1)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from napari_fet import scheme
from napari_fet.frontal import atlas
from napari_fet.frontal.eigenfaces import Eigenfaces
from napari_fet.frontal.training.photographs import Photograph
from napari_fet.frontal.training.synthetic import EXPRESSIONS, VIEWS, Head, HeadModel
from napari_fet.geometry.alignment import face_width
from napari_fet.landmarks.detection import detect_faces
from napari_fet.scheme import Points

FRONT = VIEWS.index((0, 0))
_FEATURES = np.delete(np.arange(scheme.COUNT), scheme.JAW)
_RENDERS, _PROJECTIONS = 4, 3  # views of each head, besides the frontal render
_RENDERED_FACE = 80
_MISALIGNED = 0.05  # face widths between detected and true points; the paper revises these
# Smiles differ a little from shot to shot, which draws a regressor towards the mean expression.
_EXAGGERATION = 0.22
_VARIED = 3

Pair = tuple[Points, Points]


@dataclass(frozen=True, eq=False)
class SyntheticShapes:
    """One head's landmarks, in template units."""

    projected: Points
    """(35, 68, 2), in the order of `VIEWS`."""
    detected: dict[int, Points]
    """By the view's number, where the detector found the render's face."""


def normalized(landmarks: Points) -> Points:
    return atlas.upright(landmarks)(landmarks)


def random_heads(
    model: HeadModel, skins: Eigenfaces, random: np.random.Generator
) -> Iterator[Head]:
    """New people without end, with the seven expressions in turn; every third adds a grimace."""
    for number, name in enumerate(cycle(EXPRESSIONS)):
        expression = model.expression(name, random) + model.grimace(random) * (number % 3 == 2)
        skin = skins.random_face(random)
        yield model.head(model.identity(random), expression, skin, jaw_line=number % 4 == 3)


def synthetic_shapes(
    head: Head, random: np.random.Generator, renders: int = _RENDERS
) -> SyntheticShapes:
    """Project a head to every view, and detect its landmarks from the front and `renders` more."""
    projected = [head.projected(*view) for view in VIEWS]
    turned = [view for view in random.permutation(len(VIEWS)).tolist() if view != FRONT]
    detected = {}
    for view in [FRONT, *turned[:renders]]:
        found = detect_faces(head.picture(*VIEWS[view], random), smallest_face=_RENDERED_FACE)
        if found and features_apart(found[0].landmarks, projected[view]) < _MISALIGNED:
            detected[view] = normalized(found[0].landmarks)
    return SyntheticShapes(np.array([normalized(shape) for shape in projected]), detected)


def features_apart(landmarks: Points, truth: Points) -> float:
    """The mean distance in face widths, without the jaw, which a detector puts on the outline."""
    return float(np.linalg.norm(landmarks - truth, axis=1)[_FEATURES].mean()) / face_width(truth)


def synthetic_pairs(
    heads: Sequence[SyntheticShapes], random: np.random.Generator
) -> Iterator[Pair]:
    """Detected shapes, as in the paper, and projected ones, which reach every view."""
    for head in heads:
        for view in random.permutation(len(VIEWS))[:_PROJECTIONS]:
            yield head.projected[view], head.projected[FRONT]
        if FRONT in head.detected:
            yield from ((shape, head.detected[FRONT]) for shape in head.detected.values())


def real_pairs(
    photographs: Sequence[Photograph], heads: Sequence[SyntheticShapes], random: np.random.Generator
) -> Iterator[Pair]:
    """Each fit of each photograph and of its mirror image; some varied as synthetic heads vary."""
    by_person = defaultdict(list)
    for photograph in photographs:
        if photograph.frontal is None:
            by_person[photograph.person].append([fits[0] for fits in photograph.fits])
    views = np.array([head.projected for head in heads])
    mean_views = views.mean(axis=0) if heads else views
    for photograph in photographs:
        for side, fits in enumerate(photograph.fits):
            if photograph.frontal is None:
                yield from ((fit, fit) for fit in fits)
                continue
            front = photograph.frontal.fits[side][0]
            usual = np.mean(by_person[photograph.frontal.person], axis=0)[side]
            front = front + _EXAGGERATION * (front - usual)
            yield from ((fit, front) for fit in fits)
            for fit in fits[: _VARIED if heads else 0]:
                view = ((mean_views - fit)[:, _FEATURES] ** 2).sum(axis=(1, 2)).argmin()
                one, other = views[random.integers(len(views), size=2)]
                change = one - other
                yield normalized(fit + change[view]), normalized(front + change[FRONT])
