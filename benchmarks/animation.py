"""Animation and reenactment: beside the usual recipe, against the clip's length, and in napari."""

import tempfile
from itertools import count
from pathlib import Path

import numpy as np

import napari_fet as fet
from benchmarks import harness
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
    from napari_fet.plugin.landmarks.layer import known_landmarks
    from tests.driving import open_widget

    with real_viewer() as viewer:
        viewer.open_sample("napari-fet", "keyframes")
        widget = open_widget(viewer, "Animate")

        def step(frame):
            widget.display.go_to(frame)
            QApplication.processEvents()

        def playing():
            return np.median([clock(lambda f=frame: step(f)) for frame in range(10, 40)])

        total, hold = harness.watched(widget, widget.run)
        yield Row("Animate, first click", "napari", "640 px", total)
        yield Row("Animate, first click: longest hold", "napari", "640 px", hold)
        yield Row("playback, a frame with its repaint", "napari", "640 px", playing())
        harness.watched(widget, lambda: widget.shown.setCurrentText(COMPARED))
        yield Row("playback, figure 15's four rows", "napari", "640 px", playing())
        harness.watched(widget, lambda: widget.shown.setCurrentText(EDITING))
        points = known_landmarks(viewer.layers["Keyframe 3"])

        def nudge():
            before = widget.frames
            points.edit(points.session.record.with_points(points.face().landmarks + 0.1))
            while widget.frames is before:
                QApplication.processEvents()
            QApplication.processEvents()

        moves = np.median([clock(nudge) for _ in range(7)])
        yield Row("a keyframe's point moved, refitted and repainted", "napari", "640 px", moves)
        harness.watched(widget, lambda: None)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        yield from in_python(Path(folder))
        yield from by_command(Path(folder))
    yield from in_napari()
