"""Score frontalization, from a model that never saw the people named.

python -m scripts.measure_frontalizer synthetic|transfer|occluders|recognition MODEL PERSON...
"""

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import napari_fet as fet
from benchmarks.harness import yardstick
from napari_fet import scheme
from napari_fet.evaluation.recognition import evaluate_recognition
from napari_fet.frontal import cascade
from napari_fet.frontal import model as models
from napari_fet.frontal.training import pairs, shape_error
from napari_fet.frontal.training.synthetic import EXPRESSIONS, PANS, TILTS, VIEWS, HeadModel
from napari_fet.io.tables import write_table
from tests import london

SEED = 2718  # training uses 0, so these heads are new
TURNED = ("left_3quarter", "right_3quarter")
MOODS = ("neutral", "smiling")


def new_heads(people, random):
    """(person, expression, head) for `people` new identities with each expression."""
    ict, skins = HeadModel(london.DATA / "ict/ict_face.npz"), models.load_frontalizer().eigenfaces
    for person in range(people):
        identity, skin = ict.identity(random), skins.random_face(random)
        for name in EXPRESSIONS:
            yield person, name, ict.head(identity, ict.expression(name, random), skin)


def synthetic(_people):
    random, stages = np.random.default_rng(SEED), models.load_frontalizer().stages
    heads = [pairs.synthetic_shapes(head, random, 34) for *_, head in new_heads(10, random)]
    kinds = {
        "projected": [dict(enumerate(head.projected)) for head in heads],
        "detected": [head.detected for head in heads if pairs.FRONT in head.detected],
    }
    for kind, shapes in kinds.items():
        template = np.mean([views[pairs.FRONT] for views in shapes], axis=0)
        errors, plain = {view: [] for view in VIEWS}, []
        for views in shapes:
            for number, shape in views.items():
                frontal = cascade.run(stages, shape)[-1]
                errors[VIEWS[number]].append(shape_error(frontal, views[pairs.FRONT]))
                plain.append(shape_error(template, views[pairs.FRONT]))
        mean = np.concatenate(list(errors.values())).mean()
        print(f"{kind}: {len(plain)} shapes, cascade {mean:.2f}, one template {np.mean(plain):.2f}")
        for tilt in TILTS:
            cells = (f"{np.mean(errors[p, tilt]):.2f}" if errors[p, tilt] else "-" for p in PANS)
            print(f"| {tilt} |", " | ".join(cells), "|")


def transfer(people):
    shared, quality = yardstick("london"), yardstick("quality")
    shared.people = lambda _folder: people
    judge = quality.Judge(london.DATA / "london")
    for view in ("front", *TURNED):
        results = []
        for source, target in judge.pairs:
            photos = [
                shared.photo(london.DATA / "london", f"{m}_{view}", people[source]) for m in MOODS
            ]
            results.append(quality.product(*photos, judge.neutral[target]))
        scores = judge.score(results)
        print(view, *(f"{name} {scores[name]:.3f}" for name in ("smile", "identity", "creases")))


def occluders(people):
    """How often an ellipse over the better seen cheek is found, and how often nothing is."""
    for views in (("front",), TURNED):
        found = {"none": [], "blue": [], "skin": [], "fingers": []}
        for person, mood, view in product(people, MOODS, views):
            face = london.face_of(person, f"{mood}_{view}")
            for kind, hits in found.items():
                hits.append(fet.frontalize(covered(face, kind)).found_occluder)
        print(views, {kind: f"{sum(hits)} of {len(hits)}" for kind, hits in found.items()})


def covered(face, kind):
    points, image = face.landmarks, face.image.copy()
    left_cheek = scheme.LEFT_TEMPLE + 2, scheme.LEFT_MOUTH_CORNER
    right_cheek = scheme.RIGHT_TEMPLE - 2, scheme.RIGHT_MOUTH_CORNER
    jaw, lip = max(left_cheek, right_cheek, key=lambda pair: np.ptp(points[list(pair), 1]))
    row, column = np.rint((points[jaw] + points[lip]) / 2).astype(int)
    patch = cv2.ellipse(
        np.zeros(image.shape[:2], np.uint8), (column, row), (60, 85), 20, 0, 360, 1, -1
    )
    skin = (1.2 * np.median(image[patch > 0], axis=0) + 10).clip(0, 255)
    gaps = 1 - 0.45 * np.sin(np.nonzero(patch)[1] / 12)[:, None] ** 8
    if kind != "none":
        image[patch > 0] = {"blue": (50, 80, 180), "skin": skin, "fingers": skin * gaps}[kind]
    return fet.Face(image, points)


def recognition(people):
    rows = [
        (
            london.path_of(person, f"{mood}_{view}"),
            mood,
            person,
            "test" if person in people else "train",
        )
        for person, mood in product(london.people(), MOODS)
        for view in (TURNED if person in people else ["front"])
    ]
    with TemporaryDirectory() as name:
        folder, random = Path(name), np.random.default_rng(SEED)
        write_table(
            folder / "london.csv",
            ("picture", "label", "person", "split"),
            [list(map(str, row)) for row in rows],
        )
        print(evaluate_recognition(folder / "london.csv").table())
        for person, label, head in new_heads(40, random):
            for number in random.permutation(len(VIEWS))[:3]:
                path = folder / "ict" / label / f"{person}_{number}.png"
                image = head.picture(*VIEWS[number], random)
                fet.write_picture(path, image)
                found = fet.detect_faces(image, smallest_face=80)
                points = found[0].landmarks if found else head.projected(*VIEWS[number])
                fet.write_landmarks(path.with_suffix(".pts"), points)
        print(evaluate_recognition(folder / "ict", pattern="{label}/{person}_*").table())


if __name__ == "__main__":
    measure, model, *left_out = sys.argv[1:]
    models.SHIPPED = Path(model)
    {each.__name__: each for each in (synthetic, transfer, occluders, recognition)}[measure](
        left_out
    )
