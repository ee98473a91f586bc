"""Landmarks, the static transfer and averaging, through Python and the command line."""

import sys
import tempfile

import napari_fet as fet
from benchmarks import harness
from benchmarks.harness import Row
from napari_fet.static.settings import METHODS


def rows():
    yield from starting_up()
    for name, side in harness.SIZES.items():
        inputs = harness.triples(side)
        yield from in_python(name, inputs)
        with harness.as_files(inputs[0]) as (folder, paths):
            stored = folder / "source.expression"
            ms, peak = harness.command("extract", *paths[:2], "-o", stored)
            yield Row("extract", "command", name, ms, peak_mb=peak)
            for feature, words in (
                ("transfer", ["transfer", *paths]),
                ("transfer, paper", ["transfer", *paths, "--method", "paper"]),
                ("apply", ["apply", stored, paths[2]]),
                ("average of 3", ["average", *paths]),
            ):
                ms, peak = harness.command(*words, "-o", folder / "out.jpg", "--overwrite")
                yield Row(feature, "command", name, ms, peak_mb=peak)


def starting_up():
    for feature, words, program in (
        ("`--help`", ["--help"], None),
        ("Importing NumPy, for comparison", ["-c", "import numpy"], [sys.executable]),
    ):
        ms, peak = min(harness.command(*words, program=program) for _ in range(5))
        yield Row(feature, "command", "", ms, peak_mb=peak)
    with harness.as_files(harness.triples(1350, 1)[0]) as (folder, paths):
        with tempfile.TemporaryDirectory() as empty:
            words = "transfer", *paths, "-o", folder / "first.jpg"
            ms, peak = harness.command(*words, env={"NUMBA_CACHE_DIR": empty})
        yield Row("transfer, first run after installing", "command", "1350 px", ms, peak_mb=peak)
        ms, peak = harness.command("transfer", *paths, "-o", folder / "a.jpg", "--stages", folder)
        yield Row("transfer --stages", "command", "1350 px", ms, peak_mb=peak)


def extracted(neutral, smiling, _target):
    """A gesture's creases and teeth are made when they are first needed."""
    ((_, gesture),) = fet.extract_expression(neutral, smiling).parts
    return gesture.creases(), gesture.teeth()


def in_python(name, inputs):
    usual_landmarks = harness.yardstick("speed").usual_landmarks
    rivals = [usual_landmarks, lambda *faces: fet.detect_faces(faces[2].image)]
    usual, ms = harness.median_ms(rivals, inputs)
    yield Row("detect_faces", "Python", name, ms, usual)
    for method in METHODS:
        rivals = [harness.usual_transfer, lambda *faces, m=method: fet.transfer(*faces, m)]
        usual, ms = harness.median_ms(rivals, inputs)
        yield Row(f"transfer, {method}", "Python", name, ms, usual)
    expression = fet.extract_expression(*inputs[0][:2])
    for feature, call in (
        ("extract", extracted),
        ("apply", lambda *faces: expression.apply(faces[2])),
    ):
        usual, ms = harness.median_ms([harness.usual_transfer, call], inputs)
        yield Row(feature, "Python", name, ms, usual)
