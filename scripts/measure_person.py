"""Score the check for two people: python -m scripts.measure_person

London's people are scored by metrics and limits trained on the other three quarters of them.
Yale's sitters and the clips' performers are scored by the shipped metric, which never saw them.
Training uses dlib's landmarks. Scoring uses those of NAPARI_FET_DETECTOR.
"""

import logging
from collections import defaultdict
from functools import cache
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

import napari_fet as fet
from napari_fet import scheme
from napari_fet.landmarks.appearance import Appearance
from napari_fet.landmarks.person import compare_faces
from napari_fet.landmarks.source import read_source
from scripts import make_person_metric as training
from scripts.make_person_metric import NEUTRAL, SMILING, TURNED
from tests import london
from tests.faces import scaled, side_lit

YALE = {
    "expression": ("happy", "sad", "sleepy", "surprised", "wink"),
    "glasses on or off": ("glasses", "noglasses"),
    "lamp": ("leftlight", "centerlight", "rightlight"),
}
FRAMES = 30


def cut(face):
    """Without the top of the forehead, and from the left eye's outer corner on."""
    brows, eyes = face.landmarks[scheme.GROUPS["brow"]], face.landmarks[scheme.EYE_CORNERS]
    top, left = int(brows[:, 0].min()) - 50, int(eyes[:, 1].min())
    return fet.Face(face.image[top:, left:], face.landmarks - [top, left])


def london_looks(person):
    faces = training.london_faces(london.DATA / "london", person)
    faces |= {"small": scaled(faces[SMILING], 0.1), "cut": cut(faces[SMILING])}
    faces["dark wall"] = training.against_wall(faces[SMILING], 0.2)
    faces["side shadow"] = side_lit(faces[SMILING])
    faces["mirrored"] = training.flipped(faces[SMILING])
    return {name: Appearance.of(face) for name, face in faces.items()}


def london_pairs():
    people = training.described(london.DATA / "london", london.DATA / "ict" / "ict_face.npz")
    for known, unseen in training.folds(list(people)):
        metric = training.trained([people[person] for person in known])
        looks = [london_looks(person) for person in unseen]
        for who, pairs in (
            ("one", zip(looks, looks, strict=True)),
            ("two", permutations(looks, 2)),
        ):
            for first, second in pairs:
                for view in (
                    SMILING,
                    *TURNED,
                    "small",
                    "cut",
                    "dark wall",
                    "side shadow",
                    "mirrored",
                ):
                    name = "three-quarter" if view in TURNED else view
                    yield f"{who}: London, {name}", metric.compare(first[NEUTRAL], second[view])


@cache
def yale_faces():
    faces = defaultdict(dict)
    for path in sorted((london.DATA / "yale").glob("*.gif")):
        person, view = path.stem.split(".")
        faces[person][view] = fet.read_face(path)
    return faces


def yale_pairs():
    faces = yale_faces()
    for first in faces.values():
        for second in faces.values():
            who = "one" if first is second else "two"
            for kind, views in YALE.items():
                for view in second.keys() & views:
                    yield f"{who}: Yale, {kind}", compare_faces(first["normal"], second[view])


def clip_pairs():
    clips = []
    for path in sorted((london.DATA / "clips").glob("*.mp4")):
        with av.open(path) as video:
            frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        chosen = np.linspace(0, len(frames) - 1, FRAMES + 1).astype(int)
        clips.append([face for n in chosen for face in fet.detect_faces(frames[n])[:1]])
    for first in clips:
        for second in clips:
            who = "one" if first is second else "two"
            yield from ((f"{who}: clips", compare_faces(first[0], face)) for face in second[1:])


def couples(folder):
    """Whether the largest face, and `read_source`, keep to one of two Yale sitters side by side."""
    paths, kept = [folder / "neutral.png", folder / "happy.png"], defaultdict(list)
    for pair in permutations(yale_faces().values(), 2):
        for places, step in (("same places", 1), ("places swapped", -1)):
            for path, view, order in zip(paths, ("normal", "happy"), (1, step), strict=True):
                image = np.hstack([one[view].image for one in pair[::order]])
                fet.write_picture(path, image, overwrite=True)
            for way, faces in (
                ("largest", map(fet.read_face, paths)),
                ("followed", read_source(paths)),
            ):
                sides = [face.landmarks[scheme.NOSE_TIP, 1] < image.shape[1] / 2 for face in faces]
                kept[f"{places}, {way}"].append((sides[0] == sides[1]) == (step == 1))
    return kept


def main():
    logging.disable(logging.WARNING)  # which of two faces was used
    results = defaultdict(list)
    for name, comparison in (*london_pairs(), *yale_pairs(), *clip_pairs()):
        results[name].append(comparison)
    print(f"{'people: pictures':32} pairs  called two  cannot tell  likeness: least, median")
    for name, found in sorted(results.items()):
        two, unsure = sum(c.are_two_people for c in found), sum(not c.can_tell for c in found)
        least, median = np.quantile([c.likeness for c in found], [0, 0.5])
        print(
            f"{name:32} {len(found):5} {two:5} {two / len(found):5.0%} "
            f"{unsure:12} {least:16.2f} {median:7.2f}"
        )
    with TemporaryDirectory() as folder:
        for name, kept in couples(Path(folder)).items():
            print(f"Two in a picture, {name}: one person in {sum(kept)} of {len(kept)}")


if __name__ == "__main__":
    main()
