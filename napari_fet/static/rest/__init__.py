"""A face's way back to rest, estimated from its one picture."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from napari_fet import scheme
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.masks import smoothstep
from napari_fet.scheme import Points
from napari_fet.static.detail import cover, nose
from napari_fet.static.detail.extraction import Creases
from napari_fet.static.detail.grid import COARSE_CELLS, grid_of, working_width
from napari_fet.static.gesture import Gesture
from napari_fet.static.irises import irises_of
from napari_fet.static.motion import Motion, eyes, lips, pose
from napari_fet.static.rest import model
from napari_fet.static.settings import TransferSettings

UNDOING = TransferSettings(skip=("noise",))
"""The settings for the gesture that undoes an expression, whose shading is clean already."""

_CLEAR_SMILE, _LIKELY_SMILE = (1.6, 2.4), (-0.2, 0.6)  # log odds
_CLEARLY_OPEN = (0.09, 0.13)  # mouth widths
_LOWER_FACE = np.r_[scheme.JAW, scheme.NOSE_BASE, scheme.GROUPS["lips"]]
_OVERSHOOT = 0.05  # lips stop where they meet, and this makes sure that they do


@dataclass(frozen=True, eq=False)
class OwnExpression:
    """What a face shows already.

    Attributes
    ----------
    frontal
        Its landmarks, seen from the front.
    smile
        The log odds that it smiles.
    """

    face: Face
    frontal: Points
    smile: float

    @classmethod
    def of(cls, face: Face) -> "OwnExpression":
        frontal = pose.frontal_view(face.landmarks, face.depth)
        return cls(face, frontal, float(model.mouth_terms(frontal) @ _regression(face).smile))

    def plainness(self, faint_too: bool = False) -> float:
        """1 for a clear smile or an open mouth, and 0 at rest or for a faint smile.

        With `faint_too`, a smile counts as soon as it is likelier than none.
        """
        is_open = smoothstep(lips.opening(self.frontal), *_CLEARLY_OPEN)
        return max(smoothstep(self.smile, *(_LIKELY_SMILE if faint_too else _CLEAR_SMILE)), is_open)

    @property
    def _smiling(self) -> float:
        return smoothstep(self.smile, -2, 2)

    def motion(self, whole_face: bool = False) -> Motion:
        """The way to rest. Brows and eyes do only what goes with a smile, unless `whole_face`."""
        regression, terms = _regression(self.face), model.shape_terms(self.frontal)
        from_smile, from_other = (
            (terms @ each).reshape(-1, 2) for each in (regression.from_smile, regression.from_other)
        )
        moving = np.isin(np.arange(scheme.COUNT), _LOWER_FACE) | whole_face
        moved = self.frontal + self._smiling * from_smile
        moved += (1 - self._smiling) * from_other * moving[:, None]
        upper, lower = scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP
        gap, left = (shape[lower] - shape[upper] for shape in (self.frontal, moved))
        closing = (left + (not whole_face) * _OVERSHOOT * gap) / 2
        moved[np.r_[upper, scheme.UPPER_OUTER_LIP]] += np.tile(closing, (2, 1))
        moved[np.r_[lower, scheme.LOWER_OUTER_LIP]] -= np.tile(closing, (2, 1))
        return Motion(self.frontal, moved, self._gaze_back() if whole_face else np.zeros((2, 2)))

    def _gaze_back(self) -> Points:
        """Only sideways: how high an iris rests differs too much between people."""
        seen = pose.Shape(self.face.landmarks, irises_of(self.face), self.face.depth)
        frontal = pose.from_the_front(seen, seen)[0]
        ahead = pose.Shape(frontal.landmarks, eyes.middles(frontal.landmarks))
        return eyes.gaze(frontal, ahead) * [0, 1]

    def undoing(self, whole_face: bool = False) -> Gesture:
        """The gesture that brings this face to rest."""
        motion, learned = self.motion(whole_face), model.rest_model()
        grid = grid_of(working_width(face_width(self.face.landmarks)))
        narrowing = lips.mouth_width(motion.rest) - lips.mouth_width(motion.moved)
        size = float(np.clip(narrowing / learned.usual_width, 0, 2))
        light = grid.flattened(self.face)
        bare = 1 - cover.hair_and_rims(light, grid.coarse(light), grid)
        share = np.float32(-self._smiling)
        change = learned.smile_shading(light, grid, size) * grid.fine(share * bare)
        plain = np.zeros(grid_of(COARSE_CELLS).window.shape, np.float32)
        creases = Creases(grid.cells, change, plain, plain, learned.nose * (share * size))
        return Gesture.of(motion, creases, None)


@cache
def at_rest() -> Gesture:
    """The gesture that only takes a target's own expression off."""
    still = Motion(scheme.template(), scheme.template(), np.zeros((2, 2)))
    plain = np.zeros(grid_of(COARSE_CELLS).window.shape, np.float32)
    creases = Creases(COARSE_CELLS, plain, plain, plain, np.zeros(nose.flow_shape(), np.float32))
    return replace(Gesture.of(still, creases, None), is_rest=True)


def _regression(face: Face) -> model.ShapeRegression:
    learned = model.rest_model()
    return learned.dlib if face.depth is None else learned.mesh
