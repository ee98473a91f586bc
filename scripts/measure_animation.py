"""K-TensorFace against simpler ways: python -m scripts.measure_animation VIDEO [--sweep]

`--sweep` compares the model's settings on many random sets of keyframes.
"""

import sys
from itertools import product

import numpy as np

import napari_fet as fet
from napari_fet import pixels, scheme
from napari_fet.dynamic.choosing import neutral_frame, paced, pick_keyframes
from napari_fet.dynamic.keyframes import align_keyframes
from napari_fet.dynamic.model import fit_model
from napari_fet.dynamic.performance import read_performance
from napari_fet.dynamic.settings import ModelSettings, ReenactSettings
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.alignment import fit_similarity
from napari_fet.geometry.averaging import shape_free
from napari_fet.geometry.warp import resample
from napari_fet.geometry.window import Window
from napari_fet.landmarks.samples import sample_face
from napari_fet.landmarks.settings import DetectionSettings


def performance_of(video):
    return read_performance(video, ReenactSettings(), DetectionSettings())


def steadied_faces(performance):
    """Every frame with the head where it is in the first, so that no method must guess that."""
    first = performance.track.landmarks[0]
    window = Window.around(mesh.vertices(first.astype(float))[: mesh.PINS[0]], 16)
    faces = []
    for face in map(performance.face, range(len(performance.clip))):
        to_frame = fit_similarity(window.local(first), face.landmarks, scheme.RIGID)
        image = pixels.to_unit(resample(face.image, to_frame, window.shape))
        faces.append(fet.Face(image, to_frame.inverse(face.landmarks)))
    return faces


def error(faces, keys, predict, step=1):
    """The root-mean-square error in levels of 255, inside the face, on frames between `keys`."""
    squares = []
    for index in sorted(set(range(keys[0], keys[-1], step)) - set(keys)):
        real = faces[index]
        outline = mesh.vertices(real.landmarks)[mesh.OUTLINE]
        inside = masks.draw(real.image.shape[:2], [outline]) > 0
        squares.append(np.square(predict(index) - real.image)[inside].mean())
    return 255 * np.sqrt(np.mean(squares))


def neighbours(faces, keys, places, index):
    place = np.interp(index, keys, range(len(keys))) if places is None else places[index]
    before = min(int(place), len(keys) - 2)
    return faces[keys[before]], faces[keys[before + 1]], place - before


def cross_fade(faces, keys, places):
    def predict(index):
        before, after, share = neighbours(faces, keys, places, index)
        return (1 - share) * before.image + share * after.image

    return predict


def linear_morph(faces, keys, places):
    def predict(index):
        *ends, share = neighbours(faces, keys, places, index)
        shape = (1 - share) * ends[0].landmarks + share * ends[1].landmarks
        before, after = (shape_free(end, shape, end.image.shape[:2]) for end in ends)
        return (1 - share) * before + share * after

    return predict


def tensorface(faces, keys, places, **settings):
    aligned = align_keyframes([[faces[key] for key in keys]], np.inf, 0)
    times, first = keys if places is None else None, faces[keys[0]]
    model = fit_model(aligned, ModelSettings(**settings), times=times)
    to_frame, size = (
        fit_similarity(model.shape(model.times[0]), first.landmarks),
        first.image.shape[:2],
    )
    moments = range(len(faces)) if places is None else model.moments_at(places)

    def predict(index):
        texture, shape = model.texture(moments[index]), to_frame(model.shape(moments[index]))
        return shape_free(texture, shape, size, aligned.skin.triangles)

    return predict


def paces(performance, keys):
    """Each frame's place along the keyframes, told to every method; None is the clock alone."""
    return {"tracked": paced(performance.track, performance.clip.times, keys), "clock": None}


def keyframe_sets(performance):
    track, count = performance.track, len(performance.clip)
    return {
        "evenly spaced": np.linspace(0, count - 1, 5).round().astype(int).tolist(),
        "picked": pick_keyframes(track, performance.clip.times, 5, neutral_frame(track)),
    }


def noisy_still(image, count=30, sigma=3):
    noise = np.random.default_rng(0).normal(0, sigma, (count, *image.shape)).astype(np.float32)
    return pixels.to_depth(image + noise, np.uint8)


def movement(landmarks):
    return np.linalg.norm(np.diff(landmarks, axis=0), axis=2).mean()


def flicker(frames, landmarks):
    """The mean change from frame to frame inside the face's box, in levels of 255."""
    box = Window.around(landmarks).slices
    return np.abs(np.diff([frame[box].astype(float) for frame in frames], axis=0)).mean()


def sweep(performance, faces):
    random = np.random.default_rng(0)
    inner = (random.choice(range(2, len(faces) - 2, 3), n, False) for n in (1, 2, 2, 3, 3, 3, 4))
    sets = [[0, *sorted(keys.tolist()), len(faces) - 1] for keys in inner]
    sets = [(keys, paces(performance, keys)["tracked"]) for keys in sets]
    for method in (cross_fade, linear_morph):
        errors = [error(faces, keys, method(faces, keys, places), 4) for keys, places in sets]
        print(f"{method.__name__}: {np.mean(errors):.3f}")
    for less, centres, width in product((0, 1, 2), (1, 2, 4), (0.25, 0.5, 1.0)):
        errors = []
        for keys, places in sets:
            rank = max(len(keys) - 1 - less, 1)
            try:
                predict = tensorface(
                    faces, keys, places, rank=rank, centres=centres, kernel_width=width
                )
                errors.append(error(faces, keys, predict, 4))
            except fet.FetError:
                continue
        outcome = f"{np.mean(errors):.3f}" if len(errors) == len(sets) else "refused on some sets"
        print(f"rank N-{less + 1} centres {centres} width {width}: {outcome}")


def main(video, *flags):
    performance = performance_of(video)
    faces = steadied_faces(performance)
    if "--sweep" in flags:
        return sweep(performance, faces)
    frames = zip(performance.clip, performance.track.landmarks, strict=True)
    unsteadied = [fet.Face(pixels.to_unit(image), points) for image, points in frames]
    for name, keys in keyframe_sets(performance).items():
        for pace, places in paces(performance, keys).items():
            print(name, keys, "pace:", pace)
            plain = error(unsteadied, keys, cross_fade(unsteadied, keys, places))
            print(f"  cross_fade with the head left to move {plain:.2f}")
            for method in (cross_fade, linear_morph, tensorface):
                print(f"  {method.__name__} {error(faces, keys, method(faces, keys, places)):.2f}")
    for index in (0, len(faces) // 2):
        still = noisy_still(performance.clip.frame(index))
        stack = np.r_[[performance.clip.frame(0)], still]
        result = fet.reenact(stack, sample_face("target_1"), neutral_frame=0)
        detected = movement([fet.detect_faces(frame)[0].landmarks for frame in still])
        tracked = movement(performance_of(still).track.landmarks)
        print(f"still frame {index}: tracked {tracked:.3f} px, detected {detected:.3f} px a frame")
        print(f"  flicker: source {flicker(still, performance.track.landmarks[index]):.2f}", end="")
        print(f", result {flicker(result[1:], result.target.landmarks):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
