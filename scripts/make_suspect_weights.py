"""Print the weights in napari_fet/landmarks/suspects.py: python -m scripts.make_suspect_weights

NAPARI_FET_DETECTOR chooses the detector, and both must be installed. Every third person is left
out, for scripts/measure_suspects.py to score on.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression

import napari_fet as fet
from napari_fet.landmarks import suspects
from napari_fet.landmarks.settings import DetectionSettings
from scripts.measure_suspects import VIEWS, covered, left_out_people
from tests import london


def main():
    people = [who for who in london.people() if who not in left_out_people()]
    views = [view for each in VIEWS.values() for view in each]
    faces = (fet.read_face(london.path_of(who, view)) for who in people for view in views)
    against, wrong = [], []
    for face, moved in covered(faces):
        against.append(suspects.evidence(face.image, face.landmarks, DetectionSettings()))
        wrong.append(moved)
    against, wrong = np.concatenate(against), np.concatenate(wrong)
    for name, columns in (("alone", against[:, :2]), ("with the other", against)):
        weights = LogisticRegression().fit(columns, wrong).coef_[0].round(1)
        limit = np.quantile(columns @ weights, 1 - wrong.mean())  # as many flags as wrong points
        right = wrong[columns @ weights > limit].mean()
        print(f"{name}: {weights.tolist()}, {limit:.2f}; {right:.0%} of the flagged are wrong")


if __name__ == "__main__":
    main()
