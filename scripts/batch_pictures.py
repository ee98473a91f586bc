"""Make docs/images/stimuli.jpg from the averaged samples."""

from pathlib import Path

import numpy as np

import napari_fet as fet
from napari_fet import pixels
from napari_fet.batch.settings import StimulusSettings
from napari_fet.batch.stimuli import make_stimulus
from napari_fet.landmarks.samples import TARGETS, sample_face

ALIGNED = {"align": True, "width": 210, "height": 280}
STYLES = (
    {},
    {"mask": "oval"},
    {"mask": "face", "background": "black"},
    {"mask": "oval", "grey": True, "match_luminance": True},
)

tiles = []
for name, style in zip(TARGETS, STYLES, strict=True):
    result = fet.transfer(*map(sample_face, ("neutral", "smiling", name)))
    stimulus = make_stimulus(result.face, StimulusSettings(**ALIGNED, **style))
    tiles.append(pixels.to_rgb(stimulus.face.image))
path = Path(__file__).parents[1] / "docs" / "images" / "stimuli.jpg"
fet.write_picture(path, np.hstack(tiles), overwrite=True)
