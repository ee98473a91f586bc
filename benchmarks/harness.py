"""Inputs, clocks and the usual recipe, which comes from the shared yardstick."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np

import napari_fet as fet
from tests import london

SIZES = {"256 px": 256, "1350 px": 1350, "24 MP": 4900}
VIEWS = ("neutral_front", "smiling_front", "neutral_front")


@dataclass
class Row:
    feature: str
    through: str  # Python, command or napari
    input: str
    ms: float
    usual_ms: float | None = None
    peak_mb: float | None = None
    hold_ms: float | None = None

    def __str__(self):
        usual = f"{self.usual_ms:.1f} | {self.usual_ms / self.ms:.1f}x" if self.usual_ms else " | "
        extras = (f"{each:.0f}" if each else "" for each in (self.peak_mb, self.hold_ms))
        cells = self.feature, self.through, self.input, f"{self.ms:.1f}", usual, *extras
        return f"| {' | '.join(cells)} |"


def yardstick(module):
    sys.path.insert(0, str(london.SHARED / "yardstick"))
    return import_module(module)


def usual_transfer(*faces):
    return yardstick("baselines").paper(*faces)


def resized(face, side):
    scale = side / face.image.shape[0]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    image = cv2.resize(face.image, (side, side), interpolation=method)
    irises = None if face.irises is None else (face.irises + 0.5) * scale - 0.5
    depth = None if face.depth is None else face.depth * scale
    return fet.Face(image, (face.landmarks + 0.5) * scale - 0.5, irises=irises, depth=depth)


def triples(side, count=None):
    """(neutral, smiling, target) of other people each time; fewer at the largest size."""
    people = london.people()[::-1]
    count = count or (4 if side > 2000 else 8)
    return [
        [
            resized(london.face_of(who, view), side)
            for who, view in zip((s, s, t), VIEWS, strict=True)
        ]
        for s, t in list(zip(people[::2], people[1::2], strict=False))[:count]
    ]


def clock(action):
    start = perf_counter()
    action()
    return 1000 * (perf_counter() - start)


def median_ms(rivals, inputs):
    """Each rival's median over `inputs`, taken in turns; the first input only warms up."""
    times = [[clock(lambda r=rival, g=given: r(*g)) for rival in rivals] for given in inputs]
    return np.median(times[1:], axis=0).tolist()


def command(*words, program=None, env=None):
    """Run `napari-fet WORDS`, and return its milliseconds and its peak megabytes."""
    program = program or [str(Path(sys.executable).with_name("napari-fet"))]
    # A child starts with its parent's peak, so a small process stands in between.
    launcher = (
        "import resource as r, subprocess as s, sys, time; t = time.perf_counter();"
        "s.run(sys.argv[1:], check=True, stdout=s.DEVNULL, stderr=s.DEVNULL);"
        "print(1000 * (time.perf_counter() - t), r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    line = [sys.executable, "-c", launcher, *program, *map(str, words)]
    done = subprocess.run(line, check=True, stdout=subprocess.PIPE, env=os.environ | (env or {}))
    return tuple(map(float, done.stdout.split()))


@contextmanager
def as_files(faces):
    """A temporary folder, and the faces in it as JPEG files without landmarks."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(len(faces))]
        for path, face in zip(paths, faces, strict=True):
            fet.write_picture(path, face.image)
        yield Path(folder), paths
