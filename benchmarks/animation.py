"""Animation and reenactment: beside the usual recipe, against the clip's length, and in napari."""

import tempfile
from itertools import count
from pathlib import Path

import numpy as np

import napari_fet as fet
from benchmarks import harness, screen
from benchmarks.harness import Row, clock
from napari_fet.io.video import open_clip
from napari_fet.io.video_export import write_frames
from napari_fet.landmarks.samples import FOLDER, sample_face
from tests import london
from tests.viewers import real_viewer

FRAMES = 12
SMILE = london.DATA / "video" / "smile.mp4"


def animated(neutral, smiling, target):
    for _ in fet.animate([neutral, smiling], target, frames=FRAMES):
        pass


def in_python(folder):
    for name, side in harness.SIZES.items():
        inputs = harness.triples(side, 2 if side > 2000 else 5)
        ours, usual = harness.median_ms([animated, harness.usual_transfer], inputs)
        yield Row(f"animate, {FRAMES} frames and the fit", "Python", name, ours, FRAMES * usual)
    target = sample_face("target_1")
    for name in ("a.mp4", "a.gif", "a.tif", "pngs"):
        animation = fet.animate([sample_face("neutral"), sample_face("smiling")], target)
        ms = clock(lambda a=animation, n=name: a.save(folder / n))
        yield Row(f"animate and export 60 frames, {name.split('.')[-1]}", "Python", "640 px", ms)
    # The figure to beat is the clip's own length.
    numbers, plays = count(), 1000 * open_clip(SMILE).times[-1]
    rivals = [
        lambda: sum(1 for _ in fet.reenact(SMILE, target)),
        lambda: fet.reenact(SMILE, target).save(folder / f"{next(numbers)}.mp4"),
    ]
    for what, ms in zip(
        ("every frame", "to MP4"), harness.median_ms(rivals, [()] * 3), strict=True
    ):
        yield Row(f"reenact, {what}; usual is the clip's length", "Python", "640 px", ms, plays)


def by_command(folder):
    faces = harness.triples(1350, 1)[0]
    with harness.as_files(faces) as (place, paths):
        ms, peak = harness.command(
            "animate", *paths[:2], "--target", paths[2], "-o", place / "a.mp4"
        )
    yield Row("animate, 60 frames to MP4", "command", "1350 px", ms, peak_mb=peak)
    frames = list(open_clip(SMILE))
    for repeats in (1, 10):
        clip = folder / f"clip{repeats}.mp4"
        write_frames(clip, (frames + frames[::-1]) * (repeats // 2) or frames)
        words = [
            "reenact",
            clip,
            "--target",
            FOLDER / "target_1.jpg",
            "-o",
            folder / f"r{repeats}.mp4",
        ]
        ms, peak = harness.command(*words)
        yield Row(f"reenact, {72 * repeats} frames to MP4", "command", "640 px", ms, peak_mb=peak)


def in_napari():
    from qtpy.QtWidgets import QApplication

    from napari_fet.plugin.animate.display import COMPARED, EDITING
    from tests.driving import open_widget, settle

    with real_viewer() as viewer:
        viewer.open_sample("napari-fet", "keyframes")
        widget = open_widget(viewer, "Animate")

        def step(frame):
            widget.display.go_to(frame)
            QApplication.processEvents()

        def one_round():
            return np.median([clock(lambda f=frame: step(f)) for frame in range(10, 40)])

        def playing(feature):
            """Against the same layers with their frames made beforehand."""
            first, again = one_round(), one_round()
            stacks = {e: e.data for e in viewer.layers if e.visible and e.ndim > 2}
            for layer, lazy in stacks.items():
                layer.data = lazy[:]
            alone = one_round()
            for layer, lazy in stacks.items():
                layer.data = lazy
            for when, ms in (("first round", first), ("later rounds", again)):
                yield Row(f"{feature}, {when}, against ready frames", "napari", "640 px", ms, alone)

        total, hold = screen.until_drawn(widget, widget.run)
        yield Row("Animate, first click", "napari", "640 px", total, hold_ms=hold)
        settle(widget)
        yield from playing("Playback, a frame")
        screen.watched(widget, lambda: widget.shown.setCurrentText(COMPARED))
        yield from playing("Playback of figure 15's four rows")
        screen.watched(widget, lambda: widget.shown.setCurrentText(EDITING))
        points, shown = (
            viewer.layers[name] for name in ("Keyframe 3 landmarks", "Result close-up")
        )
        yield screen.drag("Animate: a keyframe's drag", "640 px", widget, points, shown)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        yield from in_python(Path(folder))
        yield from by_command(Path(folder))
    yield from in_napari()
