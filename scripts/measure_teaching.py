"""Whether 25 corrected faces teach a habit: python -m scripts.measure_teaching

The habit is a lower chin and wider brows. It is planted in the detector's points on 25 people,
with a hand's scatter, and looked for on the other 43. The labels are model-labelled.
NAPARI_FET_DETECTOR chooses the detector.
"""

import numpy as np

from napari_fet import scheme
from napari_fet.geometry.alignment import fit_similarity
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.teaching import Example, taught_by
from scripts.measure_drags import errors
from tests import london

HABIT = np.zeros((scheme.COUNT, 2))
HABIT[scheme.CHIN - 2 : scheme.CHIN + 3, 0] = [0.015, 0.03, 0.04, 0.03, 0.015]
HABIT[scheme.LEFT_BROW[:2], 1] = [-0.035, -0.02]
HABIT[scheme.RIGHT_BROW[-2:], 1] = [0.02, 0.035]
PLANTED = HABIT.any(axis=1)
SCATTER = 0.005  # of the face's width


def with_habit(points, scatter=0):
    return points + fit_similarity(scheme.template(), points).vectors(HABIT + scatter)


def main():
    random, people = np.random.default_rng(0), london.people()
    views = ("neutral_front", "smiling_front")
    taught = [london.face_of(who, views[n % 2]).landmarks for n, who in enumerate(people[:25])]
    for name, shaky in (("the habit's points", PLANTED[:, None]), ("every point", True)):
        scatters = random.normal(0, SCATTER, (len(taught), *HABIT.shape)) * shaky
        finished = map(FaceRecord.of, map(with_habit, taught, scatters))
        teaching = taught_by(list(map(Example, taught, finished)), "")
        print(f"Scatter on {name}; the lesson is {'kept' if teaching.helps else 'refused'}.")
        for each in (views, ("neutral_left_3quarter",)):
            others = [london.face_of(who, view).landmarks for who in people[25:] for view in each]
            before = 100 * np.array([errors(one, with_habit(one)) for one in others])
            after = 100 * np.array(
                [errors(teaching.lesson(one), with_habit(one)) for one in others]
            )
            print(
                f"  {', '.join(each)}: the habit's points {before[:, PLANTED].mean():.2f}% to",
                f"{after[:, PLANTED].mean():.2f}%; the rest {after[:, ~PLANTED].mean():.3f}%",
            )


if __name__ == "__main__":
    main()
