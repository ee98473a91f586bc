"""Write napari_fet/data/mesh_mapping.npz: python -m scripts.make_mesh_mapping

It learns where the 68 points lie on the face mesh, from dlib's points on the London set and the
set's own templates. Every third person is left out, and the errors printed are theirs.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import lsq_linear

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry.alignment import mirrored
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks.detectors import mesh_scheme as mesh
from napari_fet.landmarks.detectors.mesh_detector import MeshDetector, view_of_landmarks
from napari_fet.landmarks.detectors.mesh_mapping import Mapping, offset_axes
from napari_fet.landmarks.detectors.mesh_model import load_mesh
from tests import london

VIEWS = [
    f"{expression}_{view}"
    for expression in ("neutral", "smiling")
    for view in ("front", "left_3quarter", "right_3quarter")
]
# The points of the set's 189-point templates that coincide with one of the 68.
IN_TEMPLATE = {
    scheme.CHIN: 129,
    scheme.UNDER_NOSE: 55,
    scheme.LEFT_EYE_OUTER: 18,
    scheme.LEFT_EYE_INNER: 22,
    scheme.RIGHT_EYE_INNER: 23,
    scheme.RIGHT_EYE_OUTER: 27,
    scheme.LEFT_MOUTH_CORNER: 87,
    scheme.UPPER_LIP_TOP: 90,
    scheme.RIGHT_MOUTH_CORNER: 93,
    scheme.LOWER_LIP_BOTTOM: 106,
}
PUPILS_IN_TEMPLATE = [0, 1]
# A frontal picture counts for more: most faces are frontal, and dlib is surest there.
TURNED_WEIGHT, TEMPLATE_WEIGHT = 0.5, 1.5
NEIGHBOURS = 4
OFFSET_COST = 0.03

# Points that stay on one of the mesh's lines, at the same place along it as the point they face.
_LEFT_LIDS = (mesh.LEFT_UPPER_LID, mesh.LEFT_LOWER_LID)
_RIGHT_LIDS = (mesh.RIGHT_UPPER_LID, mesh.RIGHT_LOWER_LID)
_INNER_LIPS = (mesh.UPPER_INNER_LIP, mesh.LOWER_INNER_LIP)
ON_LINES = [
    dict(zip(pair, lines, strict=True))
    for pair, lines in zip(
        np.c_[
            np.r_[scheme.UPPER_LIDS, scheme.UPPER_INNER_LIP],
            np.r_[scheme.LOWER_LIDS, scheme.LOWER_INNER_LIP],
        ],
        [_LEFT_LIDS] * 2 + [_RIGHT_LIDS] * 2 + [_INNER_LIPS] * 3,
        strict=True,
    )
] + [
    {point: mesh.UPPER_OUTER_LIP if point < scheme.RIGHT_MOUTH_CORNER else mesh.LOWER_OUTER_LIP}
    for point in np.setdiff1d(scheme.OUTER_LIPS, scheme.MOUTH_CORNERS)
]
AT_VERTICES = {
    scheme.LEFT_INNER_CORNER: mesh.UPPER_INNER_LIP[0],
    scheme.RIGHT_INNER_CORNER: mesh.UPPER_INNER_LIP[-1],
}
# Corners keep to the mesh's own, with an offset: any neighbour would bring a lid's or lip's motion.
BESIDE_VERTICES = {
    scheme.LEFT_EYE_OUTER: mesh.LEFT_UPPER_LID[0],
    scheme.LEFT_EYE_INNER: mesh.LEFT_UPPER_LID[-1],
    scheme.RIGHT_EYE_INNER: mesh.RIGHT_UPPER_LID[0],
    scheme.RIGHT_EYE_OUTER: mesh.RIGHT_UPPER_LID[-1],
    scheme.LEFT_MOUTH_CORNER: mesh.UPPER_OUTER_LIP[0],
    scheme.RIGHT_MOUTH_CORNER: mesh.UPPER_OUTER_LIP[-1],
}


class Sample(NamedTuple):
    view: str
    vertices: np.ndarray
    dlib: np.ndarray
    template: np.ndarray  # NaN where there is none
    pupils: np.ndarray


def samples_of(person):
    """Each picture and its mirror image."""
    detector = MeshDetector(load_mesh())
    for view in VIEWS:
        path = london.path_of(person, view)
        image = read_picture(path).image
        points = fet.detect_faces(image, detector="dlib")[0].landmarks
        template, pupils = np.full((scheme.COUNT, 2), np.nan), np.full((2, 2), np.nan)
        if path.with_suffix(".tem").exists():
            marked = np.loadtxt(path.with_suffix(".tem"), skiprows=1, max_rows=189)[:, ::-1]
            template[list(IN_TEMPLATE)] = marked[list(IN_TEMPLATE.values())]
            pupils = marked[PUPILS_IN_TEMPLATE]
        for _ in range(2):
            vertices = detector.settle(image, view_of_landmarks(points)).vertices
            yield Sample(view, vertices, points, template, pupils)
            image, width = np.ascontiguousarray(image[:, ::-1]), image.shape[1]
            points, template = mirrored(points, width), mirrored(template, width)
            pupils = pupils[::-1] * [1, -1] + [0, width - 1]


class Evidence(NamedTuple):
    """The mesh round each sighting of one point, in head widths, times that sighting's weight."""

    vertices: np.ndarray  # (2 x sightings, SKIN)
    axes: np.ndarray  # (2 x sightings, 9)
    nearest: np.ndarray  # the vertices, from the nearest in frontal pictures


def evidence(samples, point):
    vertices, axes, frontal = [], [], []
    for sample in samples:
        own, is_frontal = offset_axes(sample.vertices), sample.view.endswith("front")
        width, skin = np.linalg.norm(own[0]), sample.vertices[: mesh.SKIN, :2]
        sightings = (sample.dlib[point], 1 if is_frontal else TURNED_WEIGHT)
        for place, weight in (sightings, (sample.template[point], TEMPLATE_WEIGHT)):
            if np.isfinite(place).all():
                vertices.append(weight * (skin - place).T / width)
                axes.append(weight * own[:, :2].T / width)
        if is_frontal:
            frontal.append(np.linalg.norm(skin - sample.dlib[point], axis=1) / width)
    return Evidence(np.vstack(vertices), np.vstack(axes), np.argsort(np.mean(frontal, axis=0)))


def among(seen, vertices, axes):
    """Weights from 0 up that sum to 1, and offsets along the first so many axes."""
    count, firmly = len(vertices), 1e3
    cost = OFFSET_COST * np.sqrt(len(seen.axes) / 2)
    rows = np.block(
        [
            [seen.vertices[:, vertices], seen.axes[:, :axes]],
            [np.zeros((axes, count)), cost * np.eye(axes)],
            [np.full((1, count), firmly), np.zeros((1, axes))],
        ]
    )
    lowest = np.r_[np.zeros(count), np.full(axes, -np.inf)]
    solved = lsq_linear(rows, np.r_[np.zeros(len(rows) - 1), firmly], (lowest, np.inf), "bvls").x
    weights = solved[:count].clip(0)
    return weights / weights.sum(), solved[count:]


def along(seen, lines):
    """The weights along the lines, the same for each, that fit their points best."""
    length = len(next(iter(lines.values())))
    places = np.linspace(0, length - 1, 20 * (length - 1) + 1)
    choices = np.maximum(1 - np.abs(np.arange(length)[:, None] - places), 0)
    misses = np.vstack([seen[point].vertices[:, line] @ choices for point, line in lines.items()])
    return choices[:, np.square(misses).sum(axis=0).argmin()]


def fitted(samples):
    seen = [evidence(samples, point) for point in range(scheme.COUNT)]
    weights, offsets = np.zeros((scheme.COUNT, mesh.SKIN)), np.zeros((scheme.COUNT, 9))
    for lines in ON_LINES:
        shares = along(seen, lines)
        for point, line in lines.items():
            weights[point, line] = shares
    weights[list(AT_VERTICES), list(AT_VERTICES.values())] = 1
    for point in np.flatnonzero(~weights.any(axis=1)):
        near = seen[point].nearest[:NEIGHBOURS]
        if point in scheme.GROUPS["brow"]:  # the skin under a brow moves less than the brow does
            tops = np.r_[mesh.LEFT_BROW_TOP, mesh.RIGHT_BROW_TOP]
            near = seen[point].nearest[np.isin(seen[point].nearest, tops)][:2]
        near = [BESIDE_VERTICES[point]] if point in BESIDE_VERTICES else near
        axes = 9 if point in scheme.JAW else 3  # only the jaw slides as the head turns
        weights[point, near], offsets[point, :axes] = among(seen[point], near, axes)
    return Mapping(weights, offsets)


def report(mapping, samples):
    """Mean distances, in percent of that between the outer corners of the eyes."""

    def apart(sample, first, second):
        corners = sample.dlib[[scheme.LEFT_EYE_OUTER, scheme.RIGHT_EYE_OUTER]]
        return 100 * np.linalg.norm(first - second, axis=1) / np.linalg.norm(np.diff(corners.T))

    for kind in ("front", "3quarter"):
        chosen = [each for each in samples if each.view.endswith(kind)]
        errors = np.mean([apart(s, mapping(s.vertices)[:, :2], s.dlib) for s in chosen], axis=0)
        groups = (f"{name} {errors[part].mean():.2f}" for name, part in scheme.GROUPS.items())
        print(f"From dlib's points, {kind}, {len(chosen)} pictures:", ", ".join(groups))
    marked = [each for each in samples if np.isfinite(each.pupils).all()]
    ours = np.nanmean([apart(s, mapping(s.vertices)[:, :2], s.template) for s in marked])
    theirs = np.nanmean([apart(s, s.dlib, s.template) for s in marked])
    irises = np.mean([apart(s, s.vertices[mesh.IRISES, :2], s.pupils) for s in marked])
    print(f"From the templates: mesh {ours:.2f}, dlib {theirs:.2f}; irises {irises:.2f}")


def main():
    left_out = london.people()[::3]
    trained = [who for who in london.people() if who not in left_out]
    mapping = fitted([sample for who in trained for sample in samples_of(who)])
    path = Path(__file__).parent.parent / "napari_fet" / "data" / "mesh_mapping.npz"
    np.savez_compressed(path, version=1, **mapping._asdict())
    report(mapping, [sample for who in left_out for sample in samples_of(who)])


if __name__ == "__main__":
    main()
