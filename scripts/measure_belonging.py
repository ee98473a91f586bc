"""How often stored points are misjudged: python -m scripts.measure_belonging

On the London people that scripts/make_support.py leaves out, on the Yale sitters that no
threshold was chosen on, and on every 25th frame of the clips. The detector's points are the truth.
"""

from collections import defaultdict

import cv2
import numpy as np

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry.alignment import fit_similarity, mirrored
from napari_fet.io.pictures import read_picture
from napari_fet.io.record import FaceRecord
from napari_fet.io.video import open_clip
from napari_fet.landmarks.belonging import verdicts
from napari_fet.landmarks.fingerprints import stamped
from tests import london
from tests.profiles import PROFILES, profile

HARMFUL = 0.05  # the mean error that a miss must have to count, as a share of the face's box


def resized(image, factor):
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def london_pictures():
    for view in ("front", "left_3quarter", "right_3quarter"):
        for expression in ("neutral", "smiling"):
            for person in london.people()[::3]:
                path = london.path_of(person, f"{expression}_{view}")
                yield resized(read_picture(path).image, 0.4)


def yale_pictures():
    paths = sorted((london.DATA / "yale").glob("*.gif"), key=lambda path: path.suffixes)
    return (read_picture(p).image for p in paths if p.name[7:9] in ("03", "07", "11", "15"))


def clip_frames():
    for path in sorted((london.DATA / "clips").glob("*.mp4")):
        clip = open_clip(path)
        yield from map(clip.frame, range(0, len(clip), 25))


def side(points):
    return fit_similarity(scheme.template(), points).scale


def harmless(image, points, random):
    """Pictures and points that still belong together."""
    grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    moved = random.permutation(scheme.COUNT)[:, None] < scheme.COUNT / 2
    return {
        "as it was": (image, points),
        "brightened by 60%": (cv2.convertScaleAbs(image, alpha=1.6), points),
        "JPEG of quality 20": (cv2.imdecode(cv2.imencode(".jpg", image, [1, 20])[1], -1), points),
        "all points off by 2%": (image, points + random.normal(0, 0.016, (68, 2)) * side(points)),
        "half off by 10%": (image, points + moved * random.normal(0, 0.08, (68, 2)) * side(points)),
        "a line drawing": (255 - cv2.Canny(cv2.GaussianBlur(grey, (0, 0), 1.5), 30, 70), points),
    }


def harmful(image, points, other):
    """Altered pictures, with where the points should be now."""
    rows, columns = image.shape[:2]
    cut = round(0.1 * side(points))
    return {
        "resized to 70%": (resized(image, 0.7), points * 0.7),
        "resized to 95%": (resized(image, 0.95), points * 0.95),
        "cropped": (image[cut:, cut:], points - cut),
        "mirrored": (image[:, ::-1], mirrored(points, columns)),
        "turned": (np.rot90(image), points[:, ::-1] * [-1, 1] + [columns - 1, 0]),
        "upside down": (image[::-1, ::-1], [rows - 1, columns - 1] - points),
        "replaced": other,
    }


def is_used(image, record):
    try:
        return not verdicts(image, [record])[0].cause
    except fet.FetError:
        return False


def measure(name, pictures):
    faces = [(one, found[0].landmarks) for one in pictures if (found := fet.detect_faces(one))]
    random, errors = np.random.default_rng(0), defaultdict(list)
    for number, (image, points) in enumerate(faces):
        for kind, (now, stored) in harmless(image, points, random).items():
            records = [FaceRecord.of(stored)]
            records.append(stamped(now if "drawing" in kind else image, records[0]))
            errors[f"passed over: {kind}"].append([not is_used(now, each) for each in records])
        records = FaceRecord.of(points), stamped(image, FaceRecord.of(points))
        other = faces[(number + len(faces) // 2 + 1) % len(faces) if number % 2 else number - 1]
        for kind, (now, true) in harmful(image, points, other).items():
            is_far = np.linalg.norm(true - points, axis=1).mean() > HARMFUL * side(points)
            label = f"used: {kind}" if is_far else "used, though nearly right"
            errors[label].append([is_used(now, each) for each in records])
    print(f"{name}: without a fingerprint, with one")
    for kind, outcomes in errors.items():
        print(f"  {kind}: {np.sum(outcomes, axis=0)} of {len(outcomes)}", flush=True)


if __name__ == "__main__":
    used = [is_used(face.image, FaceRecord.of(face.landmarks)) for face in map(profile, PROFILES)]
    print(f"Profiles, used without a fingerprint: {sum(used)} of {len(used)}")
    measure("London", london_pictures())
    measure("Yale", yale_pictures())
    measure("Clips", clip_frames())
