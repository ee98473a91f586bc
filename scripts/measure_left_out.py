"""Score the people left out of tuning: python -m scripts.measure_left_out SHARED

They are the second half of the London people, the clips `glasses` and `mouth`, and all but the
first four of Yale's sitters.
"""

import sys
from pathlib import Path

TUNING_PEOPLE, TUNING_SITTERS = 34, 4
CLIP_CASES = 64


def main(shared):
    sys.path.insert(0, str(Path(shared, "yardstick")))
    import baselines
    import expression
    import quality

    smiles = quality.Judge(Path(shared, "data", "london"))
    smiles.pairs = smiles.pairs[TUNING_PEOPLE:-1]  # the last pair's source is the first person
    for method in (baselines.paper, quality.product):
        report(method.__name__, smiles.score(smiles.results(method)))

    acts = expression.Judge(Path(shared, "data"))
    first_poses = acts.cases[CLIP_CASES:]
    sitters = list(dict.fromkeys(case.neutral.image.tobytes() for case in first_poses))
    tuned_on = set(sitters[:TUNING_SITTERS])
    kept = [
        number
        for number, case in enumerate(acts.cases)
        if number >= CLIP_CASES // 2 and case.neutral.image.tobytes() not in tuned_on
    ]
    acts.cases, acts.wanted = ([each[n] for n in kept] for each in (acts.cases, acts.wanted))
    acts.twins = [each for each in acts.twins if each[0].neutral.image.tobytes() not in tuned_on]
    report(f"{len(kept)} cases and {len(acts.twins)} twins", acts.score(expression.product)[0])


def report(title, columns):
    print(title, {name: round(value, 3) for name, value in columns.items()}, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
