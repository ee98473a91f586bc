"""Score taking a smile off, on people left out of training: python -m scripts.measure_rest SHARED

Each quarter of the London people is scored by a model of the other three.
"""

import sys
from pathlib import Path

import numpy as np

import napari_fet as fet
from napari_fet.static.rest import model
from scripts import make_rest_model

FOLDS = 4


def main(shared):
    sys.path.insert(0, str(Path(shared, "yardstick")))
    import expression
    import mesh
    import rest

    london, ict = Path(shared, "data", "london"), Path(shared, "data", "ict", "ict_face.npz")
    people = make_rest_model.people_in(london)
    examples = [make_rest_model.examples_of(london, person) for person in people]
    judge = rest.Judge(london)
    neutral, smiling = (
        [fet.detect_faces(photo.image)[0] for photo in photos]
        for photos in (judge.neutral, judge.smiling)
    )
    surprise = fet.read_expression("surprise")
    results, touched, replaced, gaps, wanted, got = [None] * len(people), [], [], [], [], []

    def seen(image, near):
        return expression.Seen(image, mesh.follow(image, judge.at_rest[near]))

    def gap(result, near):
        points = seen(result.image, near).mesh[:, :2]
        return (
            100 * np.linalg.norm(points[13] - points[14]) / np.linalg.norm(points[33] - points[263])
        )

    for fold in range(FOLDS):
        fitted = make_rest_model.fit([e for n, e in enumerate(examples) if n % FOLDS != fold], ict)
        model.rest_model = lambda fitted=fitted: fitted
        for own in range(fold, len(people), FOLDS):
            results[own] = fet.read_expression("neutral").apply(smiling[own]).image
            on_both = [surprise.apply(face) for face in (neutral[own], smiling[own])]
            touched.append(
                [on_both[0].taken_off, fet.read_expression("neutral").apply(neutral[own]).taken_off]
            )
            replaced.append(on_both[1].taken_off)
            gaps.append(abs(gap(on_both[0], own) - gap(on_both[1], own)))
            other = (own + FOLDS) % len(people)
            lone = fet.extract_expression(None, smiling[own]).apply(neutral[other])
            for moves, pair, who in (
                (wanted, (neutral[own], smiling[own]), own),
                (got, (neutral[other], lone), other),
            ):
                moves.append(
                    expression.movement(*(seen(e.image, who) for e in pair), judge.at_rest[0])[
                        "lips"
                    ]
                )

    print({name: round(value, 3) for name, value in judge.score(results).items()})
    print(
        "Resting faces touched by an expression, and by neutral:", np.count_nonzero(touched, axis=0)
    )
    print("Smiles mostly replaced:", np.count_nonzero(np.array(replaced) > 0.5))
    print(
        f"The lips' opening differs by {np.median(gaps):.1f}% (median), {max(gaps):.1f}% at most;",
        f"by over 4% for {np.count_nonzero(np.array(gaps) > 4)}",
    )
    missed = np.linalg.norm(np.subtract(got, wanted)) / np.linalg.norm(wanted)
    print(f"A lone smile misses {missed:.2f} of the lips' movement")


if __name__ == "__main__":
    main(*sys.argv[1:])
