"""Write napari_fet/data/shape_model.npz: python -m scripts.make_shape_model LONDON_FOLDER ICT.npz

It learns the shapes of both detectors. Every third person is left out, for
scripts/measure_suspects.py to score on.
"""

import sys
from pathlib import Path

import numpy as np

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry.alignment import fit_similarity, mirrored
from napari_fet.io.pictures import pictures_in

MODES = 100


def aligned(shapes, onto):
    return np.array([fit_similarity(shape, onto)(shape) for shape in shapes]).reshape(-1, 136)


def rendered_shapes(ict, count=4000):
    """The expressions and head tilts that the photographs lack."""
    model, random = np.load(ict), np.random.default_rng(0)
    neutral, identity, expression = (
        model[key][..., model["landmarks"], :] for key in ("neutral", "identity", "expression")
    )
    for _ in range(count):
        weights = random.random(len(expression)) * (random.random(len(expression)) < 0.1)
        solid = neutral + np.tensordot(random.standard_normal(len(identity)), identity, 1)
        x, y, z = (solid + np.tensordot(weights, expression, 1)).T
        pan, tilt = random.normal(0, [0.3, 0.25])
        x, z = x * np.cos(pan) + z * np.sin(pan), z * np.cos(pan) - x * np.sin(pan)
        yield np.c_[z * np.sin(tilt) - y * np.cos(tilt), x]


def moments(detected, ict):
    """The mean shape, and the modes whose products sum to the covariance."""
    real = aligned([*detected, *map(mirrored, detected)], scheme.template())
    mean = real.mean(axis=0).reshape(-1, 2)
    covariance = np.cov(real.T) + np.cov(aligned(rendered_shapes(ict), mean).T)
    variances, vectors = np.linalg.eigh(covariance)
    return mean, (vectors[:, -MODES:] * np.sqrt(variances[-MODES:])).T


def main(london, ict):
    paths = [path for path in pictures_in(london, recursive=True) if "profile" not in str(path)]
    left_out = sorted({path.name[:3] for path in paths})[::3]
    detected = [
        fet.read_face(path, detector=detector).landmarks
        for path in paths
        if path.name[:3] not in left_out
        for detector in ("dlib", "mesh")
    ]
    mean, modes = moments(detected, ict)
    path = Path(__file__).parent.parent / "napari_fet" / "data" / "shape_model.npz"
    np.savez(path, version=1, mean=mean.astype(np.float32), modes=modes.astype(np.float32))


if __name__ == "__main__":
    main(*sys.argv[1:])
