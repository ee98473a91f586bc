"""Write napari_fet/data/support.npz: python -m scripts.make_support LONDON_FOLDER

Every third person is left out, for scripts/measure_belonging.py to score on.
"""

import sys
from pathlib import Path

import numpy as np

import napari_fet as fet
from napari_fet import pixels, scheme
from napari_fet.geometry.alignment import Similarity, fit_similarity, mirrored
from napari_fet.io.pictures import pictures_in
from napari_fet.landmarks.support import patches

RIGHT, WRONG = (0, 0.012), (0.04, 0.25)  # shifts, as shares of the template's box
RIDGE = 0.003


def shifted(points, shares, random):
    """The points moved together, and a little turned and resized about their centre."""
    share = np.interp(random.random() ** 2, [0, 1], shares)
    centre, side = complex(*points.mean(axis=0)), fit_similarity(scheme.template(), points).scale
    gain = 1 + share * complex(*random.normal(0, 0.5, 2))
    shift = share * side * np.exp(2j * np.pi * random.random())
    return Similarity(gain, centre * (1 - gain) + shift)(points)


def fit(faces):
    """Least squares for each point, from pairs of a picture and its landmarks."""
    random, products, sums, count = np.random.default_rng(0), 0, 0, 0
    for image, points in faces:
        grey = pixels.to_grey(image)
        for view, true in ((grey, points), (grey[:, ::-1], mirrored(points, grey.shape[1]))):
            shares = [RIGHT] * 2 + [WRONG] * 6
            seen = np.stack([patches(view, shifted(true, each, random)) for each in shares], 1)
            products += seen.transpose(0, 2, 1).astype(float) @ seen
            sums += seen[:, :2].sum(axis=1)
            count += len(shares)
    ridge = RIDGE * count * np.eye(sums.shape[1])
    return np.linalg.solve(products + ridge, sums[..., None])[..., 0]


def save(filters):
    path = Path(__file__).parent.parent / "napari_fet" / "data" / "support.npz"
    np.savez(path, version=1, filters=filters.astype(np.float16))


def main(london):
    paths = [path for path in pictures_in(london, recursive=True) if "profile" not in str(path)]
    left_out = sorted({path.name[:3] for path in paths})[::3]
    faces = (
        fet.read_face(path, detector="dlib") for path in paths if path.name[:3] not in left_out
    )
    save(fit((face.image, face.landmarks) for face in faces))


if __name__ == "__main__":
    main(*sys.argv[1:])
