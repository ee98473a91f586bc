"""One photograph: the library's expressions, a smile taken off, a lone source, and the gallery."""

import numpy as np

import napari_fet as fet
from benchmarks import harness, screen
from benchmarks.harness import Row
from napari_fet.static.mixing import parse_expression
from tests.driving import open_widget, settle
from tests.viewers import real_viewer


def rows():
    for name, side in harness.SIZES.items():
        inputs = harness.triples(side)
        yield from in_python(name, inputs)
        with harness.as_files(inputs[0][2:]) as (folder, (path,)):
            ms, peak = harness.command("apply", "surprise", path, "-o", folder / "out.jpg")
            yield Row("apply surprise", "command", name, ms, peak_mb=peak)
        with real_viewer() as viewer:
            yield from in_the_gallery(viewer, name, inputs[0][2])


def in_python(name, inputs):
    surprise, mix = map(parse_expression, ("surprise", "0.7*fear + AU4 + AU12L + blink"))
    for feature, call in {
        "apply surprise": lambda *faces: surprise.apply(faces[2]),
        "apply a mix of four": lambda *faces: mix.apply(faces[2]),
        "apply surprise to a smile": lambda *faces: surprise.apply(faces[1]),
        "transfer from a lone smile": lambda *faces: fet.transfer(None, *faces[1:]),
    }.items():
        usual, ms = harness.median_ms([harness.usual_transfer, call], inputs)
        yield Row(feature, "Python", name, ms, usual)


def in_the_gallery(viewer, name, face):
    widget = open_widget(viewer, "Expression gallery")
    ms, hold = screen.watched(widget, lambda: viewer.add_image(face.image))
    yield Row("Gallery: a portrait to its result and thumbnails", "napari", name, ms, hold_ms=hold)
    slider, shown = widget.units.sliders["AU4"], viewer.layers["Result close-up"]
    slides = (lambda to=to: slider.setValue(to) for to in np.linspace(0.1, 1, 12))
    yield screen.against_a_repaint("Gallery: a slider", name, widget, shown, slides)
    settle(widget)
