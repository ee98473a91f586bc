"""How well suspect points are found: python -m scripts.measure_suspects

It scores only the people that scripts/make_shape_model.py and make_suspect_weights.py left out.
NAPARI_FET_DETECTOR chooses the detector.
"""

import cv2
import numpy as np

import napari_fet as fet
from napari_fet import scheme
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks import suspects
from tests import london

ROUNDS = 3
VIEWS = {
    "frontal": ("neutral_front", "smiling_front"),
    "three-quarter": ("neutral_left_3quarter", "smiling_right_3quarter"),
}


def left_out_people():
    return london.people()[::3]


def eye_distance(points):
    return np.linalg.norm(points[scheme.LEFT_EYE].mean(0) - points[scheme.RIGHT_EYE].mean(0))


def planted_errors_found(shapes, rounds=5):
    """The share of errors of 5% of the eye distance, three a face, among its five most suspect."""
    random, found = np.random.default_rng(0), []
    for shape in list(shapes) * rounds:
        numbers, angles = random.choice(68, 3, replace=False), random.uniform(0, 2 * np.pi, 3)
        points = shape.copy()
        points[numbers] += 0.05 * eye_distance(shape) * np.c_[np.sin(angles), np.cos(angles)]
        worst = np.argsort(-suspects.suspicion(FaceRecord.of(points)))[:5]
        found += np.isin(numbers, worst).tolist()
    return np.mean(found)


def flags(image, points):
    record = FaceRecord.of(points, DETECTED)
    return suspects.flagged(suspects.suspicion(record, suspects.unsteadiness(image, record)))


def covered(faces):
    """Cover part of each face and detect again: that face, and which points moved by over 5%."""
    random = np.random.default_rng(0)
    for face in faces:
        image, eyes = face.image.copy(), eye_distance(face.landmarks)
        row, column = face.landmarks[random.integers(68)].astype(int).tolist()
        cv2.circle(image, (column, row), int(0.4 * eyes), random.uniform(0, 255, 3).tolist(), -1)
        for again in fet.detect_faces(image)[:1]:
            yield again, np.linalg.norm(again.landmarks - face.landmarks, axis=1) > 0.05 * eyes


def covered_errors(faces):
    """Which points of the covered faces are wrong, and which are flagged."""
    both = [(wrong, flags(face.image, face.landmarks)) for face, wrong in covered(faces)]
    return np.swapaxes(both, 0, 1)


def main():
    for name, views in VIEWS.items():
        faces = [london.face_of(who, view) for who in left_out_people() for view in views]
        found = planted_errors_found([face.landmarks for face in faces])
        untouched = np.mean([flags(face.image, face.landmarks).sum() for face in faces])
        wrong, flagged = covered_errors(faces * ROUNDS)
        print(
            f"{name}, {len(faces)} faces: planted errors found {found:.1%};",
            f"flags on an untouched face {untouched:.1f};",
            f"covered: {wrong.mean():.0%} of all points are wrong,",
            f"{wrong[flagged].mean():.0%} of the flagged ones;",
            f"wrong points flagged {flagged[wrong].mean():.0%}",
        )
    small = fet.read_landmarks(london.DATA / "formats" / "imglab.xml")
    eyes = np.median([eye_distance(shape) for shape in small])
    print(f"imglab.xml, eyes {eyes:.0f} px apart: found {planted_errors_found(small):.1%}")


if __name__ == "__main__":
    main()
