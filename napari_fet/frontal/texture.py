"""The default texture: the picture where it was seen, its mirror image, and the eigenfaces."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from napari_fet.frontal import atlas, occlusion, visibility
from napari_fet.frontal.model import Frontalizer
from napari_fet.frontal.pose import Pose
from napari_fet.frontal.settings import FrontalSettings
from napari_fet.frontal.turn_effects import DARK, SKIN
from napari_fet.geometry.masks import blur, smoothstep
from napari_fet.pixels import Plane

_READABLE = 0.26  # beyond this far from the midline, a far cheek may be background
_EVEN_LIGHT = (0.1, 0.25)  # a log ratio between the sides that is mere noise, and that is not


class Mix(NamedTuple):
    """The result is own * warp + twin * mirrored warp + rest; each is an atlas texture."""

    own: Plane
    twin: Plane
    rest: Plane


@dataclass(frozen=True, eq=False)
class Filling:
    """What was seen and how the rest is filled, as atlas textures."""

    visibility: Plane
    occlusion: Plane
    found_occluder: bool
    fit: Plane
    shading: float
    """How much of a turn's usual shading was taken out."""
    colour: Mix
    alpha: Mix


def fill(
    texture: Plane, pose: Pose, painted: Plane, model: Frontalizer, settings: FrontalSettings
) -> Filling:
    """Decide where each cell of the atlas `texture` comes from. `painted` marks occluders."""
    seen = visibility.visibility(pose)
    eigenfaces = model.eigenfaces.like(texture)
    shading = model.turn_effects.shading_at(pose.pan, texture.shape[2])
    trust = seen * (1 - painted)
    fit = occlusion.fit_robustly(texture, trust, eigenfaces, shading)
    hidden = painted
    if settings.find_occluders:
        found = occlusion.find_occluders(texture, fit.face, trust)
        hidden = np.maximum(painted, found)
    is_found = bool((hidden > painted).any())
    if hidden.any():
        hidden = occlusion.with_margin(hidden)
        fit = occlusion.fit_robustly(
            texture, seen * (1 - hidden), eigenfaces, shading, thorough=True
        )

    amount = float(np.clip(fit.shading, 0, 1.1)) if settings.even_shading and shading.any() else 0.0
    relight = np.exp(-amount * shading)
    clear = seen * (1 - hidden)
    seen = np.maximum(seen, visibility.own_eyes(texture, pose))
    own = (seen * (1 - hidden))[..., None]
    twin = np.minimum(1 - own, own[:, ::-1])
    rest = 1 - own - twin

    # What fills a hole takes on the colour of the skin round it, so that it leaves no seam.
    lit, skin = texture * relight, atlas.face_mask()[..., None]
    twin_gain = _side_light(lit, hidden, pose.pan)
    if (both := (clear * clear[:, ::-1])[..., None] ** 4 * skin).max() > 0.1 and twin.any():
        twin_gain = twin_gain * _matching(lit[:, ::-1] * twin_gain, lit, both)
    invented = fit.face * relight
    if rest.max() > 1e-3:
        known = own * lit + twin * twin_gain * lit[:, ::-1] + rest * invented
        invented *= _matching(invented, known, (1 - rest) ** 8 * skin)
    colour = Mix(own * relight, twin * twin_gain * relight[:, ::-1], rest * invented)
    colour = _without_streaks(colour, texture, visibility.beyond_edge(pose)[..., None])
    return Filling(seen, hidden, is_found, fit.face * relight, amount, colour, Mix(own, twin, rest))


def _without_streaks(mix: Mix, texture: Plane, beyond: Plane) -> Mix:
    """Blur what lies `beyond` the picture's edge, where a warp repeats the last pixels."""
    if not beyond.any():
        return mix
    smooth = blur(texture, 0.08 * atlas.CELLS).reshape(texture.shape)
    own, twin = mix.own * beyond, mix.twin * beyond[:, ::-1]
    return Mix(mix.own - own, mix.twin - twin, mix.rest + own * smooth + twin * smooth[:, ::-1])


def _side_light(texture: Plane, hidden: Plane, pan: float) -> Plane:
    """The gain that gives the near side's mirror image the light of the far side.

    The far side is too foreshortened to show, but its brightness can still be read.
    """
    far = atlas.across()[0] * float(np.sign(pan))
    readable = (atlas.face_mask() > hidden + hidden[:, ::-1] + 0.5).astype(np.float32)
    columns = np.flatnonzero((far > 0) & (far < _READABLE) & readable.any(axis=0))
    if not len(columns):
        return np.ones_like(texture)
    ratios = np.log((texture[:, columns] + DARK) / (texture[:, -1 - columns] + DARK))
    weights = np.broadcast_to(readable[:, columns, None], ratios.shape)
    steps = np.quantile(ratios, 0.5, axis=0, weights=weights, method="inverted_cdf")
    steps *= smoothstep(float(np.abs(steps.mean(axis=0)).max()), *_EVEN_LIGHT)
    # Further out, the last column that could be read holds.
    profile = steps[np.abs(far[:, None] - far[columns]).argmin(axis=1)] * (far > 0)[:, None]
    return np.exp(
        blur(profile[None], 0.02 * atlas.CELLS).reshape(profile.shape) * _head()[..., None]
    )


@cache
def _head() -> Plane:
    return atlas.region([*SKIN[:4], (0.7, 0.03), (1.3, 0.15)], 0.04)


def _matching(donor: Plane, wanted: Plane, trust: Plane) -> Plane:
    """A smooth gain that takes `donor` to `wanted` where `trust` is 1, and fades to 1 far off."""
    stack = np.dstack([np.log((wanted + DARK) / (donor + DARK)) * trust, trust])
    sums = blur(stack, 0.03 * atlas.CELLS) + 0.1 * blur(stack, 0.12 * atlas.CELLS)
    return np.exp(sums[..., :-1] / (sums[..., -1:] + 0.005))
