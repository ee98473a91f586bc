"""The creases of one expression: what is left of its change in light after each cleaning step."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from napari_fet.face import Face
from napari_fet.geometry import masks
from napari_fet.pixels import Plane
from napari_fet.static.detail import cover, creases, nose, strain
from napari_fet.static.detail.grid import COARSE_CELLS, Grid, grid_of
from napari_fet.static.motion import Motion, pose

RAW = "difference"
# From what two portraits of one sitting show, to what makes a difference untrustworthy.
_MISMATCH = (0.035, 0.07)  # in log luminance
_TURN = (0.1, 0.22)


@dataclass(frozen=True, eq=False)
class Creases:
    """Planes on the template's shape.

    Attributes
    ----------
    change
        The change in log luminance, with `cells` cells across the face.
    roughness, relief
        The resting skin's fine texture and its broad hollows, on the coarse grid. They are never
        put on a target; they tell what of `change` is beard, and what is identity.
    nose
        The nose's own motion; see `nose.nose_flow`.
    steps
        The raw difference, and then `change` as each step left it. A file does not keep these.
    doubt
        From 0 to 1: how far the shading was distrusted, and so held back. Nor is this kept.
    """

    cells: int
    change: Plane = field(repr=False)
    roughness: Plane = field(repr=False)
    relief: Plane = field(repr=False)
    nose: Plane = field(repr=False)
    steps: dict[str, Plane] = field(default_factory=dict, repr=False)
    doubt: float = 0.0


@dataclass(frozen=True, eq=False)
class RestingSkin:
    """All that is needed of a source's neutral picture, so that a clip works it out once."""

    grid: Grid
    light: Plane
    covered: Plane
    roughness: Plane
    relief: Plane

    @classmethod
    def of(cls, neutral: Face, cells: int) -> "RestingSkin":
        grid, skin = grid_of(cells), grid_of(COARSE_CELLS).skin
        light = grid.flattened(neutral)
        coarse = grid.coarse(light)
        covered = cover.hair_and_rims(light, coarse, grid)
        roughness = creases.roughness(light, grid) * (skin > 0.01)
        return cls(grid, light, covered, roughness, creases.relief(coarse, skin * (1 - covered)))


def extract_creases(
    resting: RestingSkin, expressive: Face, motion: Motion, skip: Collection[str] = ()
) -> Creases:
    grid, neutral = resting.grid, resting.light
    light = grid.flattened(expressive)
    coarse, steps = grid.coarse(light), {RAW: light - neutral}
    covered = np.maximum(resting.covered, cover.hair_and_rims(light, coarse, grid))
    bare = 1 - np.maximum(covered, cover.lashes_and_turned_nose(expressive, motion))
    squeeze = strain.squeeze(motion)
    doubt = _doubt(grid.coarse(steps[RAW]), grid_of(COARSE_CELLS).skin * bare, squeeze, motion)
    skin = grid.skin * grid.fine(bare)

    flow = np.zeros(nose.flow_shape(), np.float32)
    if "nose" not in skip and steps[RAW].any():
        flow = nose.nose_flow(neutral, light, grid) * np.float32(1 - doubt)
        neutral = neutral.copy()
        nose.move_nose(neutral, flow, grid.points)
    cleanings = {
        "nose": lambda _: light - neutral,
        "lighting": lambda change: creases.without_lighting(change, skin),
        "slip": lambda change: creases.beyond_slip(change, neutral, grid),
        "shadows": lambda change: creases.without_shadows(change, light, grid, doubt),
        "strain": lambda change: change * grid.fine(strain.may_crease(squeeze, doubt)),
        "skin": lambda change: change * skin,
        "smoothing": lambda change: creases.along_creases(change, grid),
    }
    change = steps[RAW]
    for name, cleaned in cleanings.items():
        if name not in skip:
            change = steps[name] = cleaned(change)
    relief = resting.relief * np.float32(1 - doubt)
    return Creases(grid.cells, change, resting.roughness, relief, flow, steps, doubt)


def _doubt(change: Plane, skin: Plane, squeeze: Plane, motion: Motion) -> float:
    """From 0 to 1: how far the two pictures differ in light and pose, and not only in expression.

    Skin that was not pressed together has no other reason to change.
    """
    still = skin * (1.1 - strain.may_crease(squeeze, 1))
    left_over = np.abs(masks.blur(creases.without_lighting(change, skin), 1))
    mismatch = float((left_over * still).sum() / (still.sum() + 1e-6))
    turn = pose.apart(*motion.seen) if motion.seen else 0
    return max(masks.smoothstep(mismatch, *_MISMATCH), masks.smoothstep(turn, *_TURN))
