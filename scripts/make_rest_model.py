"""Learn how faces come to rest: python -m scripts.make_rest_model LONDON_FOLDER ICT.npz"""

import sys
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

import napari_fet as fet
from napari_fet import scheme
from napari_fet.frontal.training.synthetic import EXPRESSIONS
from napari_fet.geometry import masks
from napari_fet.geometry.alignment import fit_similarity, mirrored
from napari_fet.static.detail.grid import grid_of
from napari_fet.static.irises import shape_of
from napari_fet.static.motion import lips, pose
from napari_fet.static.rest import model

OUTPUT = Path(fet.__file__).parent / "data" / "rest_model.npz"
VIEWS = ("front", "left_3quarter", "right_3quarter")
MEAN_DEPTH = 1.45  # creases lie differently on everyone, so their mean is too shallow for anyone
POSES_A_PERSON, SMILES_A_FACE = 40, 12


def people_in(london):
    return sorted(path.name[:3] for path in Path(london, "neutral_front").glob("*.jpg"))


def examples_of(london, person):
    """All that is learned from one person, so that any of them can be left out."""

    def pair(view, detector):
        folders = (Path(london, f"{mood}_{view}") for mood in ("neutral", "smiling"))
        return [
            fet.read_face(next(each.glob(f"{person}_*.jpg")), detector=detector) for each in folders
        ]

    examples = {}
    for detector in ("dlib", "mesh"):
        pairs = [pair(view, detector) for view in VIEWS]
        shapes = [
            [pose.frontal_view(face.landmarks, face.depth) for face in each] for each in pairs
        ]
        smiling, resting = pose.from_the_front(*map(shape_of, pairs[0][::-1]))
        examples[detector] = np.array(shapes), resting.landmarks - smiling.landmarks
    ((_, smile),) = fet.extract_expression(*pairs[0]).parts
    creases, small = smile.creases(), grid_of(model.SHADING_CELLS).window.shape[::-1]
    grid = grid_of(creases.cells)
    planes = [*model.shading_terms(grid.flattened(pairs[0][1]), grid), creases.change]
    planes.append(creases.steps["lighting"].clip(-1, 1) * grid.skin)
    planes = [cv2.resize(plane, small, interpolation=cv2.INTER_AREA) for plane in planes]
    return examples | {"planes": np.array(planes), "nose": creases.nose}


def ict_steps(path):
    """Landmark steps of the ICT model's shapes by name, in the template's units."""
    ict = np.load(path)
    flat = ict["neutral"][ict["landmarks"]][:, [1, 0]] * [-1, 1]
    to_template = fit_similarity(flat, scheme.template(), scheme.RIGID)
    steps = ict["expression"][:, ict["landmarks"]][..., [1, 0]] * [-1, 1]
    return dict(zip(map(str, ict["expression_names"]), to_template.vectors(steps), strict=True))


def random_pose(steps, random):
    """An emotion other than happiness or none, often with an open jaw, and some stray shapes."""
    emotion = EXPRESSIONS[random.choice([name for name in EXPRESSIONS if name != "happy"])]
    strength, total = random.uniform(0.3, 1.1), np.zeros((scheme.COUNT, 2))
    for name, step in steps.items():
        stray = name != "mouthClose" and random.random() < 0.05
        total += step * (strength * emotion.get(name.split("_")[0], 0) + stray * random.random())
    total += steps["jawOpen"] * max(random.uniform(-1, 0.8), 0)
    return total + (random.random() < 0.1) * (steps["eyeBlink_L"] + steps["eyeBlink_R"])


def both_ways(shapes, steps):
    """Shapes and their steps, and the same in a mirror."""
    return np.r_[shapes, mirrored(shapes, 2)], np.r_[steps, mirrored(steps, 1)]


def with_swapped_smiles(smiling, back):
    """68 smiles are few, so each face also gets other people's."""
    others = np.random.default_rng(0).integers(len(back), size=(SMILES_A_FACE, len(back)))
    steps = np.r_[[back, back], back[others]]
    return np.concatenate(smiling + back - steps), np.concatenate(steps)


def ridge(shapes, steps, alpha):
    terms = np.array([model.shape_terms(shape) for shape in shapes])
    fitted = Ridge(alpha).fit(terms[:, :-1], steps.reshape(len(steps), -1))
    return np.c_[fitted.coef_, fitted.intercept_].T


def shape_regression(examples, steps):
    shapes, back = (np.array(each) for each in zip(*examples, strict=True))
    every = np.r_[shapes, mirrored(shapes, 2)].reshape(-1, scheme.COUNT, 2)
    terms = np.array([model.mouth_terms(shape)[:-1] for shape in every])
    smile = LogisticRegression(C=300, max_iter=1000).fit(terms, np.arange(len(terms)) % 2)

    random = np.random.default_rng(0)
    resting = np.repeat(shapes[:, 0, 0], POSES_A_PERSON, axis=0)
    poses = np.array([random_pose(steps, random) for _ in resting])
    posed = resting + poses + random.normal(0, 0.004, poses.shape)  # a detector's error
    return model.ShapeRegression(
        np.r_[smile.coef_[0], smile.intercept_],
        ridge(*with_swapped_smiles(*both_ways(shapes[:, 0, 1], back)), 0.2),
        ridge(*both_ways(posed, -poses), 0.3),
    )


def shading_regression(planes, sizes):
    """At each cell, the change from this face's own terms, a constant and the smile's size.

    The gains are shared with the neighbouring cells, as 68 people are few. They are learned from
    the cleaned change; the mean of many needs no cleaning, and is sharper without.
    """
    middle = grid_of(model.SHADING_CELLS).points[scheme.NOSE_ROOT, 1]
    flip = np.float32([[-1, 0, 2 * middle], [0, 1, 0]])
    flipped = [[cv2.warpAffine(each, flip, each.shape[::-1]) for each in row] for row in planes]
    planes, plain = np.r_[planes, flipped], np.c_[np.ones(2 * len(sizes)), np.tile(sizes, 2)]
    usual = np.tensordot(np.linalg.pinv(plain), planes, 1)
    own = (planes - np.tensordot(plain, usual, 1))[:, :-1]
    products = np.einsum("nirc,njrc->ijrc", own, own).astype(np.float32) / len(own)
    products = np.array([[masks.blur(each, 2.5) for each in row] for row in products]).T
    gains = np.linalg.solve(products[..., :-1, :-1] + 1e-5 * np.eye(3), products[..., :-1, -1:])
    gains = gains[..., 0].T.clip(0, 1.2)
    mean = MEAN_DEPTH * (usual[:, -1] - (gains * usual[:, :-2]).sum(axis=1))
    return np.r_[gains, mean].astype(np.float32)


def fit(examples, ict):
    steps = ict_steps(ict)
    mesh, dlib = (
        shape_regression([each[name] for each in examples], steps) for name in ("mesh", "dlib")
    )
    widths = np.array([-lips.mouth_width(each["mesh"][1]) for each in examples])
    sizes = widths / widths.mean()
    shading = shading_regression(np.array([each["planes"] for each in examples]), sizes)
    nose = np.mean([each["nose"] for each in examples], axis=0)
    return model.RestModel(mesh, dlib, shading, nose, float(widths.mean()))


def main(london, ict):
    examples = [examples_of(london, person) for person in people_in(london)]
    np.savez_compressed(OUTPUT, **fit(examples, ict).as_arrays())


if __name__ == "__main__":
    main(*sys.argv[1:])
