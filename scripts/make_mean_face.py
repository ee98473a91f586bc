"""Write napari_fet/data/mean_face.csv: python -m scripts.make_mean_face LONDON_FOLDER ICT.npz"""

import sys
from pathlib import Path

import numpy as np

from napari_fet.geometry.alignment import fit_similarity, mirrored
from napari_fet.io.pictures import pictures_in, read_picture
from napari_fet.landmarks.detectors.dlib_model import load_predictor
from napari_fet.landmarks.detectors.hog import scanner

HEADER = """row, column and depth of the 68 points; the unit square is dlib's detection box.
Rows and columns: dlib's points, averaged over the Face Research Lab London Set
(DeBruine and Jones, 2017, CC BY 4.0). Depth: ICT Face Model Light (Li et al., 2020, MIT)."""


def in_box(path):
    image = read_picture(path).image
    box = max(scanner()(image, 0), key=lambda box: box.area())
    points = np.array([(point.y, point.x) for point in load_predictor()(image, box).parts()])
    return (points - [box.top(), box.left()]) / box.width()


def main(london, ict):
    mean = np.mean([in_box(path) for path in pictures_in(Path(london) / "neutral_front")], axis=0)
    mean = (mean + mirrored(mean, width=2)) / 2
    model = np.load(ict)
    x, y, z = model["neutral"][model["landmarks"]].T
    depth = (z - z.mean()) * fit_similarity(np.c_[-y, x], mean).scale
    path = Path(__file__).parent.parent / "napari_fet" / "data" / "mean_face.csv"
    np.savetxt(path, np.c_[mean, depth], "%.4f", ",", header=HEADER)


if __name__ == "__main__":
    main(*sys.argv[1:])
