"""Frontalizing, beside the usual recipe's transfer, and a transfer from a turned source."""

from napari.layers import Image

import napari_fet as fet
from benchmarks import harness, screen
from benchmarks.harness import Row
from tests import london
from tests.viewers import real_viewer


def turned(side, count, view="smiling_left_3quarter"):
    return [harness.resized(london.face_of(who, view), side) for who in london.people()[:count]]


def rows():
    for name, side in harness.SIZES.items():
        triples = harness.triples(side)
        faces, resting = (
            turned(side, len(triples), f"{m}_left_3quarter") for m in ("smiling", "neutral")
        )
        usual, ours, across = harness.median_ms(
            [
                lambda triple, *_: harness.usual_transfer(*triple),
                lambda _triple, face, _rest: fet.frontalize(face).image,
                lambda triple, face, rest: fet.transfer(rest, face, triple[2]).image,
            ],
            list(zip(triples, faces, resting, strict=True)),
        )
        yield Row("frontalize", "Python", name, ours, usual)
        yield Row("transfer, three-quarter source", "Python", name, across, usual)
        with harness.as_files(faces[:1]) as (folder, (path,)):
            ms, peak = harness.command("frontalize", path, "-o", folder / "frontal.jpg")
        yield Row("frontalize", "command", name, ms, peak_mb=peak)
    yield from in_napari(*turned(1350, 1))


def in_napari(face):
    from tests.driving import open_widget

    with real_viewer() as viewer:
        viewer.add_image(face.image)
        widget = open_widget(viewer, "Frontalize")
        yield Row(
            "Frontalize: first click", "napari", "1350 px", screen.watched(widget, widget.run)[0]
        )
        for view in ("all", "result"):
            screen.watched(widget, lambda view=view: widget.picker.pick(view))
            images = (each for each in viewer.layers if each.visible and isinstance(each, Image))
            shown = max(images, key=lambda layer: "rontal" in layer.name)
            points = widget.landmarks[0].points
            yield screen.drag(f"Frontalize: a drag in `{view}`", "1350 px", widget, points, shown)
