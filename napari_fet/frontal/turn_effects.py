"""What a turn usually does to a face's texture, beyond moving its landmarks.

Skin bulges between the landmarks, so it slips sideways in a piecewise affine warp. And the cheek
that now faces the camera catches more light. Both are means over the training photographs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from napari_fet import pixels
from napari_fet.frontal import atlas
from napari_fet.frontal.visibility import far_side
from napari_fet.geometry.masks import blur, smoothstep
from napari_fet.pixels import Plane
from napari_fet.scheme import Points

DARK = 0.02
"""Added to values before a ratio is taken, so that noise in the shadows does not decide it."""

_ROUNDS, _STEP = 4, 1.5  # optical flow between unlike pictures falls short
_FLOWS = 300
SKIN = [(-0.22, 0.5), (-0.18, 0.24), (0, 0.08), (0.3, 0.02), (0.7, 0.07), (0.92, 0.2), (1.06, 0.4)]
_INNER = [(0, 0.5), (0.03, 0.14), (0.3, 0.09), (0.65, 0.15), (0.88, 0.28), (0.96, 0.45)]
_NECK = [(0.6, 0.06), (0.8, 0.1), (1.0, 0.18), (1.3, 0.2)]
_FLIP = np.array([-1, 1], np.float32)


@dataclass(frozen=True, eq=False)
class TurnEffects:
    """Atlas textures for a face that is turned to the picture's right by the parallax `pan`."""

    pan: float
    slip: Plane
    """The (x, y) from each cell to where its skin is in the plain warp."""
    shading: Plane
    """The log ratio of the turned texture to the frontal one."""

    @classmethod
    def of(
        cls, turned: Sequence[Plane], frontal: Sequence[Plane], pans: Sequence[float]
    ) -> "TurnEffects":
        """Compare RGB textures of turned faces with those of the same faces from the front."""
        slip = np.zeros((*atlas.WINDOW.shape, 2), np.float32)
        if not len(pans):
            return cls(1.0, slip, np.zeros((*atlas.WINDOW.shape, 3), np.float32))
        turned, frontal = (
            [texture[:, :: 1 if pan > 0 else -1] for texture, pan in zip(side, pans, strict=True)]
            for side in (turned, frontal)
        )
        seen, wanted = np.mean(turned, axis=0), np.mean(frontal, axis=0)
        skin, inner = atlas.region(SKIN, 0.015)[..., None], atlas.region(_INNER, 0.03)[..., None]
        for _ in range(_ROUNDS):
            gain = np.exp(-_ratio(_slipped(seen, slip), wanted) * skin)
            pairs = zip(turned[:_FLOWS], frontal[:_FLOWS], strict=True)
            flow = np.mean(
                [_flow(front, _slipped(side, slip) * gain) for side, front in pairs], axis=0
            )
            slip += _STEP * inner * blur(flow + flow[:, ::-1] * _FLIP, 0.015 * atlas.CELLS) / 2
        ratio = _ratio(_slipped(seen, slip), wanted)
        # Hair and background differ too much among people for their mean to apply to anyone.
        neck = atlas.region(_NECK, 0.03)[..., None] * (1 - skin)
        on_neck = np.median(ratio[neck[..., 0] * far_side(-1) > 0.7])
        shading = ratio * skin + on_neck * neck
        return cls(float(np.abs(pans).mean()), slip, shading)

    def shading_at(self, pan: float, channels: int) -> Plane:
        """The log ratio to expect for a turn by `pan`, to either side."""
        ratio = self.shading if channels == 3 else pixels.to_grey(self.shading)[..., None]
        return np.float32(self._share(pan)) * ratio[:, :: 1 if pan > 0 else -1]

    def slipped(self, cells: Points, pan: float) -> Points:
        """Where the skin that belongs at `cells` is in the plain warp. The slip is symmetric."""
        slips = atlas.sampled(self.slip, cells[None, :, ::-1].astype(np.float32))[0, :, ::-1]
        return cells + self._share(pan) * slips

    def _share(self, pan: float) -> float:
        return min(abs(pan) / self.pan, 1.1) * float(smoothstep(abs(pan), 0.05, 0.3))


def _ratio(seen: Plane, wanted: Plane) -> Plane:
    return blur(np.log((seen + DARK) / (wanted + DARK)), 0.006 * atlas.CELLS)


def _slipped(texture: Plane, slip: Plane) -> Plane:
    return atlas.sampled(texture, slip + np.indices(slip.shape[1::-1], np.float32).T)


def _flow(frontal: Plane, turned: Plane) -> Plane:
    """Optical flow to a face made of the near half of `turned` and its mirror image."""
    far = far_side(1)[..., None]
    pair = frontal, turned + far * (turned[:, ::-1] - turned)
    grey = (cv2.resize(pixels.to_uint8(pixels.to_grey(one), 1), None, fx=2, fy=2) for one in pair)
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(*grey, None)
    return cv2.resize(flow, None, fx=0.5, fy=0.5) / 2
