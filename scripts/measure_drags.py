"""How many drags refitting saves: python -m scripts.measure_drags

A played annotator starts from dlib's points on each clip's hardest frames, and always drags the
worst point to its true place, until all are within 3% of the distance between the outer eye
corners. The truth is the face mesh's, so it is model-labelled. Refitting runs no detector, and
sees only the dragged points and the picture. Its constants were chosen on `TUNED_ON`.
"""

import numpy as np

import napari_fet as fet
from napari_fet import scheme
from napari_fet.io.record import DETECTED, FaceRecord
from napari_fet.io.video import open_clip
from napari_fet.landmarks.refitting import refitted
from tests import london

TUNED_ON, LEFT_OUT = ("mouth", "frown"), ("eyes", "glasses")
WAYS = {
    "alone": lambda record, _image: record,
    "shape": lambda record, _image: refitted(record),
    "shape and picture": refitted,
}


def errors(points, truth):
    eyes = np.linalg.norm(truth[scheme.LEFT_EYE_OUTER] - truth[scheme.RIGHT_EYE_OUTER])
    return np.linalg.norm(points - truth, axis=1) / eyes


def hard_frames(name, looked_at=60, kept=15):
    """(image, dlib's points, the truth) where they differ most, of evenly spaced frames."""
    clip, frames = open_clip(london.DATA / "clips" / f"{name}.mp4"), []
    for image in map(clip.frame, range(0, len(clip), len(clip) // looked_at)):
        found = [fet.detect_faces(image, detector=each) for each in ("dlib", "mesh")]
        if all(found):
            frames.append((image, *(faces[0].landmarks for faces in found)))
    return sorted(frames, key=lambda frame: -errors(*frame[1:]).mean())[:kept]


def drags(refit, image, start, truth):
    record, count = FaceRecord.of(start, DETECTED), 0
    while (wrong := errors(record.points, truth)).max() > 0.03:
        points = record.points.copy()
        points[wrong.argmax()] = truth[wrong.argmax()]
        record, count = refit(record.with_points(points), image), count + 1
    return count


def main():
    for name in (*TUNED_ON, *LEFT_OUT):
        frames = hard_frames(name)
        means = {way: np.mean([drags(fit, *each) for each in frames]) for way, fit in WAYS.items()}
        print(f"{name}:", "; ".join(f"{way} {mean:.1f}" for way, mean in means.items()))


if __name__ == "__main__":
    main()
