"""A study on London, from JPEG files to JPEG files, beside a plain loop over the usual recipe.

`rows` times the loop on a tenth of the sources and scales it, as all of it takes minutes.
`python -m benchmarks.batch` runs all of it.
"""

import os
import shutil
import tempfile
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import cv2

from benchmarks import harness, screen
from benchmarks.harness import Row, clock
from tests import london
from tests.viewers import real_viewer

SOURCES, TARGETS, STRENGTHS = 20, 20, [0.5, 1.0, 1.5]
RECIPE = f"""
targets = ["targets"]
strengths = {STRENGTHS}
output = "results/{{source}}_{{target}}_{{strength}}.jpg"

[[sources]]
neutral = "neutral"
expression = "smiling"
"""


@contextmanager
def study(sources, targets=TARGETS):
    people = london.people()
    groups = {
        "neutral": (people[:sources], "neutral_front"),
        "smiling": (people[:sources], "smiling_front"),
        "targets": (people[-targets:], "neutral_front"),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (group, view) in groups.items():
            Path(folder, name).mkdir()
            for person in group:
                shutil.copy(london.path_of(person, view), Path(folder, name, f"{person}.jpg"))
        Path(folder, "study.toml").write_text(RECIPE)
        yield Path(folder, "study.toml")


def plain_loop(folder, every=1):
    """The loop's milliseconds. It has no strengths, so it does the same work for each."""
    usual, photos = harness.yardstick("london"), {}

    def read():
        for path in folder.glob("*/*.jpg"):
            image = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
            photos[path] = usual.Photo(image, usual.find_landmarks(image))

    def loop():
        sources = sorted(folder.glob("neutral/*"))[::every]
        for neutral, target, strength in product(sources, folder.glob("targets/*"), STRENGTHS):
            faces = (photos[path] for path in (neutral, folder / "smiling" / neutral.name, target))
            image = cv2.cvtColor(harness.usual_transfer(*faces), cv2.COLOR_RGB2BGR)
            cv2.imwrite(str(folder / f"{neutral.stem}_{target.stem}_{strength}.jpg"), image)

    return clock(read) + every * clock(loop)


def writing(folder):
    """What no cluster shortens: one process entering and writing every result."""
    from napari_fet.batch.ledger import open_ledger

    results = {path.name: path.read_bytes() for path in folder.glob("results/*.jpg")}
    with open_ledger(folder / "again" / ".batch", create=True) as ledger:
        return clock(lambda: [ledger.write(n, c, thumbnail=c[:6000]) for n, c in results.items()])


def large():
    faces = harness.triples(harness.SIZES["24 MP"], 1)[0]
    with harness.as_files(faces) as (folder, paths):
        for name, path in zip(("neutral", "smiling", "targets"), paths, strict=True):
            (folder / name).mkdir()
            for copy in range(4):  # with a byte of their own, or they would count as one picture
                (folder / name / f"{copy}.jpg").write_bytes(path.read_bytes() + bytes([copy]))
        (folder / "study.toml").write_text(RECIPE.replace(str(STRENGTHS), "[1.0]"))
        ms, peak = harness.command("batch", folder / "study.toml", "--workers", 1)
        return Row("batch, one worker", "command", "16 results, 24 MP", ms, peak_mb=peak)


def rows(every=10):
    from napari_fet.batch.running import run_batch

    count = SOURCES * TARGETS * len(STRENGTHS)
    with study(SOURCES) as recipe:
        usual = plain_loop(recipe.parent, every)
        ms, peak = harness.command("batch", recipe)
        yield Row("batch", "command", f"{count} results", ms, usual, peak)
        for feature, flags in (("batch, nothing to do", []), ("batch, dry run", ["--dry-run"])):
            ms, peak = harness.command("batch", recipe, *flags)
            yield Row(feature, "command", f"{count} results", ms, peak_mb=peak)
        yield Row("batch, writing alone", "Python", f"{count} results", writing(recipe.parent))
    with study(SOURCES // 10) as recipe:
        results, size = recipe.parent / "results", f"{count // 10} results"
        ms, peak = harness.command("batch", recipe)
        yield Row("batch", "command", size, ms, peak_mb=peak)
        shutil.rmtree(results)
        yield Row("batch", "Python", size, clock(lambda: run_batch(recipe)))
        if os.environ.get("DISPLAY"):
            shutil.rmtree(results)
            yield from in_napari(recipe, size)
    yield large()


def in_napari(recipe, size):
    from tests.driving import open_widget

    with real_viewer() as viewer:
        widget = open_widget(viewer, "Batch")
        widget.recipe.setText(str(recipe))
        ms, hold = screen.watched(widget, widget.run)
        yield Row("batch", "napari", size, ms)
        yield Row("batch, longest hold of the window", "napari", size, hold)


if __name__ == "__main__":
    print(*rows(every=1), sep="\n")
