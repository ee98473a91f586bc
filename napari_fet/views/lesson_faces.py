"""The lesson's faces: the samples, and a few that are made from them."""

from dataclasses import replace
from functools import cache

import numpy as np

from napari_fet import pixels
from napari_fet.face import Face
from napari_fet.landmarks.samples import sample_face
from napari_fet.static.expression import expression_between

GRAIN = 10  # levels of 255
_SEEDS = {"grainy_neutral": 0, "grainy_smiling": 1}
# Shares of the second source's own smile, and of the first one's raised brows.
_BETWEEN = {"keyframe_2_of_2": (0.25, 0.5), "keyframe_3_of_2": (0.6, 1.0)}


@cache
def lesson_face(name: str) -> Face:
    """Any name of `sample_face`, or of a made face that a part of the lesson opens."""
    if name in _SEEDS:
        return with_grain(sample_face(name.removeprefix("grainy_")), GRAIN, _SEEDS[name])
    if name in _BETWEEN:
        neutral, (smiling, raised) = sample_face("neutral_2"), _BETWEEN[name]
        smile = expression_between(neutral, sample_face("smiling_2"))
        brows = expression_between(sample_face("neutral"), sample_face("keyframe_2"))
        return (smiling * smile + raised * brows).apply(neutral).face
    return sample_face(name)


def with_grain(face: Face, levels: float, seed: int) -> Face:
    """A colour face with grey Gaussian noise, whose deviation is `levels` of 255."""
    noise = np.random.default_rng(seed).normal(0, levels / 255, (*face.image.shape[:2], 1))
    values = (pixels.to_unit(face.image, face.white) + noise).clip(0, 1)
    return replace(face, image=pixels.to_depth(values, face.image.dtype, face.white))
