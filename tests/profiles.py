"""The London Set's profiles at 450 px, with rough points as a person might place them."""

import cv2
import numpy as np

import napari_fet as fet
from napari_fet import scheme
from napari_fet.io.pictures import read_picture
from tests import london

# The near eye, the nose's tip and the chin, as (row, column); model-labelled.
PROFILES = {
    ("001", "neutral_left_profile"): [[220, 132], [261, 101], [337, 139]],
    ("002", "neutral_left_profile"): [[210, 133], [252, 92], [333, 143]],
    ("004", "neutral_left_profile"): [[171, 149], [214, 111], [289, 139]],
    ("001", "neutral_right_profile"): [[209, 301], [243, 339], [322, 301]],
    ("002", "neutral_right_profile"): [[203, 314], [247, 363], [330, 319]],
    ("004", "neutral_right_profile"): [[206, 320], [243, 358], [320, 331]],
    ("001", "smiling_left_profile"): [[224, 138], [265, 109], [343, 150]],
    ("002", "smiling_left_profile"): [[230, 134], [274, 95], [354, 146]],
    ("004", "smiling_left_profile"): [[201, 142], [242, 101], [323, 131]],
    ("001", "smiling_right_profile"): [[232, 312], [273, 346], [349, 306]],
    ("002", "smiling_right_profile"): [[226, 317], [271, 360], [352, 317]],
    ("004", "smiling_right_profile"): [[223, 310], [261, 346], [338, 318]],
}


def profile(key):
    """The mean face, turned by 80 degrees and laid on the three labelled points."""
    image = read_picture(london.path_of(*key)).image
    image = cv2.resize(image, (450, 450), interpolation=cv2.INTER_AREA)
    sign, eye = (-1, scheme.RIGHT_EYE) if "left" in key[1] else (1, scheme.LEFT_EYE)
    rows, columns = scheme.template().T
    turned = np.c_[rows, 0.17 * columns + 0.98 * sign * scheme.template_depth(), np.ones(68)]
    anchors = [turned[eye].mean(axis=0), turned[scheme.NOSE_TIP], turned[scheme.CHIN]]
    return fet.Face(image, turned @ np.linalg.solve(anchors, PROFILES[key]))
