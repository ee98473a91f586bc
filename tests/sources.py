"""Small picture files of sources, alone and in company."""

import numpy as np

import napari_fet as fet
from tests.faces import sample


def write_sample(folder, name):
    face = sample(name, 320)
    fet.write_picture(folder / f"{name}.png", face.image)
    fet.write_landmarks(folder / f"{name}.pts", face.landmarks)
    return folder / f"{name}.png"


def write_company(folder):
    """The source, on the left, is the larger face at rest and the smaller one when smiling."""
    for name, widths in (("neutral", (256, 208)), ("smiling", (208, 256))):
        images = (sample(*each).image for each in zip((name, "target_3"), widths, strict=True))
        padded = [np.pad(each, [(0, 320 - len(each)), (0, 0), (0, 0)], "edge") for each in images]
        fet.write_picture(folder / f"{name}-of-two.png", np.hstack(padded))
        yield folder / f"{name}-of-two.png"
