"""dlib's shape predictor as a detector."""

from dataclasses import dataclass
from typing import Any

import cv2
import dlib
import numpy as np

from napari_fet import pixels, scheme
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.geometry.warp import resample
from napari_fet.geometry.window import Window
from napari_fet.landmarks.detectors import hog
from napari_fet.landmarks.detectors.boxes import as_bytes
from napari_fet.landmarks.detectors.protocol import NO_NUDGE, Fit, Nudges, refined
from napari_fet.pixels import Image
from napari_fet.scheme import Points

_CHIP_FACE = 320  # dlib returns whole pixels, so a smaller face is enlarged first
_CHIP_MARGIN = 0.27
# A brow's inner end is left out: in a profile it still lies on the face.
_SIDES = (scheme.LEFT_EYE, scheme.RIGHT_EYE, scheme.LEFT_BROW[:-1], scheme.RIGHT_BROW[1:])


@dataclass(frozen=True, eq=False)
class DlibDetector:
    """A `Detector` that gives 68 points, with no irises and no depth."""

    predictor: Any
    notes: tuple[str, ...] = ()
    name: str = "dlib"
    look_nudge: float = 0.06

    def find(self, image: Image, smallest: int) -> list[Fit]:
        fits = []
        for hit in hog.search(image, smallest):
            fit = refined(self, image, self.in_box(image, hit.box).landmarks)
            if hit.score >= hog.BEYOND_DOUBT or _has_both_sides(image, fit.landmarks):
                fits.append(fit)
        return fits

    def in_box(self, image: Image, box: Similarity) -> Fit:
        return self._predict(image, box, NO_NUDGE)[0]

    def follow(self, image: Image, expected: Points, nudges: Nudges = NO_NUDGE) -> list[Fit]:
        return self._predict(image, fit_similarity(scheme.template(), expected), nudges)

    def confirms(self, image: Image, fit: Fit) -> bool:
        box = fit_similarity(scheme.template(), fit.landmarks)
        grey = resample(image, Similarity(1 / 80, -0.3 - 0.3j).then(box), (128, 128), grey=True)
        chip = cv2.normalize(grey, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        return bool(len(hog.scanner()(chip, 0)))

    def _predict(self, image: Image, box: Similarity, nudges: Nudges) -> list[Fit]:
        side = round(max(box.scale, _CHIP_FACE))
        margin = round(_CHIP_MARGIN * side)
        to_image = Similarity(1 / side, -margin / side * (1 + 1j)).then(box)
        shape = (side + 2 * margin, side + 2 * margin)
        chip = as_bytes(resample(image, to_image, shape, grey=True, interpolation=cv2.INTER_LINEAR))
        fits = []
        for down, across, growth in nudges * side:
            corners = np.array([across, down, across, down]) + growth * np.array([-1, -1, 1, 1])
            corners += [margin, margin, margin + side, margin + side]
            parts = self.predictor(chip, dlib.rectangle(*map(round, corners))).parts()
            fits.append(Fit(to_image(np.array([(point.y, point.x) for point in parts], float))))
        return fits


def _has_both_sides(image: Image, landmarks: Points) -> bool:
    """dlib may take a profile for a face, and put the far eye or brow on the background."""
    contrasts = []
    for part in _SIDES:
        points = landmarks[part]
        if (points < 0).any() or (points >= image.shape[:2]).any():
            return True
        around = Window.around(points, within=image.shape)
        low, high = np.percentile(pixels.to_grey(image[around.slices]), [15, 85])
        contrasts.append(high - low)
    return min(contrasts) > 0.06 * max(contrasts)
