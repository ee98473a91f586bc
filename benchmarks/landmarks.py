"""Correcting landmarks: files, suspects, a moved point, and going through a folder."""

from time import perf_counter, sleep

import numpy as np

import napari_fet as fet
from benchmarks import harness, screen
from benchmarks.harness import Row
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.landmarks import editing, suspects
from napari_fet.landmarks.refitting import refitted
from tests import london
from tests.viewers import own_corrections, real_viewer


def rows():
    with own_corrections():
        yield from without_a_viewer()
        yield from moved_point()
        for name, side in harness.SIZES.items():
            yield from in_a_folder(name, side)


def without_a_viewer():
    faces = [london.face_of(who) for who in london.people()[:8]]
    (ms,) = harness.median_ms([suspects.suspicion], [[FaceRecord.of(f.landmarks)] for f in faces])
    yield Row("Suspect points", "Python", "one face", ms)
    records = [FaceRecord.of(face.landmarks, DETECTED) for face in faces]
    pairs = [[face.image, record] for face, record in zip(faces, records, strict=True)]
    (ms,) = harness.median_ms([suspects.unsteadiness], pairs)
    yield Row("Other looks for suspect points", "Python", "one face", ms)
    dragged = [[editing.moved(record, [51], (9, 0)), image] for image, record in pairs]
    (ms,) = harness.median_ms([refitted], dragged)
    yield Row("Refit after a drag", "Python", "one face", ms)
    with harness.as_files(faces) as (folder, _):
        fet.write_landmarks(folder / "many.csv", [faces[0].landmarks] * 5000)
        ms = harness.clock(lambda: fet.read_landmarks(folder / "many.csv"))
        yield Row("Read a landmark table", "Python", "5,000 frames", ms)
        ms, peak = harness.command("landmarks", folder, "-o", folder / "all.ljson")
        yield Row("landmarks", "command", "8 x 1350 px", ms, peak_mb=peak)
    ms, peak = harness.command("evaluate", "landmarks", london.DATA / "london" / "neutral_front")
    yield Row("evaluate landmarks", "command", "68 x 1350 px", ms, peak_mb=peak)


def moved_point(moves=24):
    """From a dragged point to the result layer's new data, repaint aside."""
    from qtpy.QtWidgets import QApplication

    from tests.driving import click, open_widget, settle

    (faces,) = harness.triples(1350, 1)
    with real_viewer() as viewer:
        widget = open_widget(viewer, "Transfer expression")
        for control, face in zip(widget.inputs.values(), faces, strict=True):
            control.choose(viewer.add_image(face.image))
        click(widget, "Transfer")
        stamps = []
        viewer.layers["Result"].events.data.connect(lambda: stamps.append(perf_counter()))
        window = widget.window()
        for role, landmarks in (("source", widget.landmarks[1]), ("target", widget.landmarks[2])):
            points, ours, usual = landmarks.points, [], []
            points.events.data(value=points.data, action="changing", data_indices=(48,))
            window.setUpdatesEnabled(False)
            for move in range(moves):
                stamps.clear()
                points.data[48] += 1 if move < moves / 2 else -1
                start = perf_counter()
                points.refresh()  # as napari does on each move of a drag
                while not stamps:
                    QApplication.processEvents()
                ours.append(1000 * (stamps[0] - start))
                settle(widget)
                usual.append(harness.clock(lambda: harness.usual_transfer(*faces)))
            window.setUpdatesEnabled(True)
            points.events.data(value=points.data, action="changed", data_indices=(48,))
            feature = f"Moved {role} point to the result's data"
            yield Row(feature, "napari", "1350 px", np.median(ours), np.median(usual))


def in_a_folder(name, side):
    from tests.driving import open_widget

    faces = [triple[2] for triple in harness.triples(side, 4)]
    with harness.as_files(faces) as (folder, _), real_viewer() as viewer:
        bench = open_widget(viewer, "Landmark workbench")
        screen.watched(bench, lambda: bench.open_folder(folder))
        points, outlines = bench.landmarks.points, bench.landmarks.outlines
        yield screen.drag("Workbench: a drag, with refitting", name, bench, points, outlines)
        nudges, pages = [], []
        for _ in faces[1:]:
            sleep(1.5 if side > 2000 else 0.4)  # a person's pause, while the next picture loads
            bench.landmarks.points.selected_data = {48}
            nudges.append(screen.watched(bench, lambda: bench.landmarks.keys.nudge((0, 1))))
            pages.append(screen.watched(bench, bench.marks.done))
        yield Row("Nudge, save and repaint", "napari", name, np.median(nudges, axis=0)[0])
        total, hold = np.median(pages, axis=0)
        yield Row("Next picture in a folder", "napari", name, total)
        yield Row("Next picture: longest hold", "napari", name, hold)
