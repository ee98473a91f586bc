"""Write napari_fet/data/person_metric.npz: python -m scripts.make_person_metric LONDON ICT.npz

scripts/measure_person.py trains in the same way on some people, and scores the others.
"""

import sys
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator, griddata
from sklearn.linear_model import QuantileRegressor
from sklearn.utils.extmath import randomized_svd

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry.alignment import face_width, mirrored
from napari_fet.landmarks.appearance import GRID, Appearance, grid_mesh
from napari_fet.landmarks.person import SHIPPED, PersonMetric, RegionMetric, changes

NEUTRAL, SMILING = "neutral_front", "smiling_front"
TURNED = [
    f"{mood}_{side}_3quarter" for mood in ("neutral", "smiling") for side in ("left", "right")
]
EDGE_VARIATIONS, HAIR_VARIATIONS = 100, 30
FALSE_ALARMS, STRANGERS_NOTICED = 0.005, 0.97
FOLDS = 4


def normals(ict):
    """Which way the mean head's skin faces (down, right, forward) at each cell of the grid."""
    with np.load(ict) as model:
        solid, marks = model["neutral"], model["landmarks"]
    apart = np.delete(np.arange(scheme.COUNT), scheme.INNER_LIPS)
    flat, points = solid[:, [1, 0]], grid_mesh()[0][apart]
    cells = RBFInterpolator(flat[marks[apart]], points)(flat)
    depth = griddata(cells, solid[:, 2], tuple(np.indices(GRID.shape)), "nearest")
    depth = cv2.GaussianBlur(depth, (0, 0), 1) * np.ptp(points[:, 1]) / np.ptp(solid[marks, 0])
    facing = np.dstack([*np.gradient(-depth), np.ones(GRID.shape)])
    return facing / np.linalg.norm(facing, axis=2, keepdims=True)


def lamp(facing, random):
    """Light from one direction, and a soft shadow over one side of the picture."""
    direction, ambient = np.r_[random.normal(0, [0.5, 1]), 1], random.uniform(0.05, 0.6)
    direct = (facing @ direction).clip(0) / np.linalg.norm(direction)
    across = np.linspace(-1, 1, GRID.columns) + random.normal(0, 0.15)
    shadow = 1 + random.uniform(-0.6, 0.6) * np.tanh(across / random.uniform(0.1, 1))
    return ((ambient + (1 - ambient) * direct) * shadow).astype(np.float32)


def against_wall(face, gain):
    """The studio's pale wall, darkened by `gain`."""
    wall = np.zeros(np.add(face.image.shape[:2], 2), np.uint8)
    flags = cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY | 1 << 8
    cv2.floodFill(face.image.copy(), wall, (2, 2), 0, (25,) * 3, (25,) * 3, flags)
    image = np.where(wall[1:-1, 1:-1, None], face.image * np.float32(gain), face.image)
    return fet.Face(image.astype(np.uint8), face.landmarks)


def poorer(face, random):
    """The face from a worse camera, at another exposure and wall, with less exact landmarks."""
    factor = random.uniform(50, 160) / face_width(face.landmarks)
    image = cv2.resize(face.image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    small = fet.Face(image, (face.landmarks + 0.5) * factor - 0.5)
    image = against_wall(small, min(random.uniform(0.1, 1.5), 1)).image
    image = (image / 255 * random.uniform(0.5, 1.5)).clip(0, 1) ** random.uniform(0.7, 1.4)
    image += random.normal(0, random.uniform(0, 0.015), image.shape)
    points = small.landmarks
    return fet.Face(image, points + random.normal(0, 0.006 * face_width(points), points.shape))


def flipped(face):
    return fet.Face(face.image[:, ::-1].copy(), mirrored(face.landmarks, face.image.shape[1]))


def london_faces(london, person, **settings):
    paths = {
        view: next(Path(london, view).glob(f"{person}_*.jpg"))
        for view in (NEUTRAL, SMILING, *TURNED)
    }
    return {view: fet.read_face(path, **settings) for view, path in paths.items()}


def sittings(faces, facing, random):
    """One person's appearances, the neutral and the smiling one first; then the mirror image's."""
    for seen in (faces, {view: flipped(face) for view, face in faces.items()}):
        looks = [Appearance.of(face) for face in seen.values()]
        for view, face in seen.items():
            for _ in range(1 if view in TURNED else 3):
                worse = poorer(face, random)
                looks += [Appearance.of(worse), Appearance.of(worse, lamp(facing, random))]
        yield looks


def described(london, ict):
    """For each person, their `sittings`."""
    facing, random = normals(ict), np.random.default_rng(0)
    people = sorted(path.name[:3] for path in Path(london, NEUTRAL).glob("*.jpg"))
    faces = ((one, london_faces(london, one, detector="dlib")) for one in people)
    return {one: list(sittings(views, facing, random)) for one, views in faces}


def region_metric(by_person, count):
    """Whiten the main ways in which a person varies, down to the spread of the next one."""
    values = np.array(by_person)
    within = (values - values.mean(axis=1, keepdims=True)).reshape(-1, values[0, 0].size)
    _, spreads, directions = randomized_svd(within, count + 1, random_state=0)
    variations = directions[:-1] * np.sqrt(1 - spreads[-1] / spreads[:-1, None])
    return RegionMetric(values.mean(axis=(0, 1)), variations)


def without_limits(people):
    sets = [looks + mirror_images for looks, mirror_images in people]
    edges = region_metric([[one.edges.values for one in looks] for looks in sets], EDGE_VARIATIONS)
    hair = region_metric([[one.hair.values for one in looks] for looks in sets], HAIR_VARIATIONS)
    return PersonMetric(edges, hair, np.zeros(3), 0.0)


def folds(people):
    """Each share of the people, after the list of all the others."""
    for fold in range(FOLDS):
        yield [one for n, one in enumerate(people) if n % FOLDS != fold], people[fold::FOLDS]


def trained(people):
    """The metric, with limits from the likenesses of people whom it had not seen."""
    changed, own, strangers = [], [], []
    for known, unseen in folds(people):
        metric, looks = without_limits(known), [unflipped for unflipped, _ in unseen]
        for neutral, *others in looks:
            changed += [changes(neutral, other) for other in others]
            own += [metric.compare(neutral, other).likeness for other in others]
        strangers += [metric.compare(a[0], b[1]).likeness for a, b in permutations(looks, 2)]
    lowest = QuantileRegressor(quantile=FALSE_ALARMS, alpha=0).fit(changed, own)
    return replace(
        without_limits(people),
        limit_weights=np.r_[lowest.intercept_, lowest.coef_],
        highest_limit=np.quantile(strangers, STRANGERS_NOTICED),
    )


def main(london, ict):
    metric = trained(list(described(london, ict).values()))
    np.savez(
        SHIPPED,
        edges_mean=metric.edges.mean,
        edges_variations=metric.edges.variations.astype(np.float16),
        hair_mean=metric.hair.mean,
        hair_variations=metric.hair.variations.astype(np.float16),
        limit_weights=metric.limit_weights,
        highest_limit=metric.highest_limit,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
