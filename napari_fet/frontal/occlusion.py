"""A robust fit of the eigenfaces, and the occluders that it leaves unexplained."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.frontal import atlas
from napari_fet.frontal.eigenfaces import Eigenfaces, covered, gathered, spread
from napari_fet.geometry import masks
from napari_fet.geometry.masks import blur
from napari_fet.pixels import Plane

_MODES = 24  # more would begin to draw the occluder too
_ROUNDS = 6
_NOISE = 0.06  # what eigenfaces miss on a plain face, as a share of its brightness
_PRIOR = 25.0  # neighbouring cells err together, so each counts for less than one measurement
_STRIDE = 3
# Misfit, as a share of the face's brightness, that proves an occluder, and that extends one.
_CERTAIN, _SUSPECT = 0.2, 0.16
_HUE = 3.0  # light changes a face's brightness far more than its hue
_SHADOW = 0.75  # skin that is only this much darker is in shadow


@dataclass(frozen=True, eq=False)
class Fit:
    """Atlas textures of a fit, and how much of the expected turn shading the picture has."""

    face: Plane
    """The eigenfaces' face, under the picture's exposure, colour cast and side light."""
    shading: float


def fit_robustly(
    texture: Plane, trust: Plane, eigenfaces: Eigenfaces, shading: Plane, thorough: bool = False
) -> Fit:
    """Fit `texture` where `trust` allows, giving less and less weight to what does not fit.

    A `thorough` fit uses every eigenface, which is safe once `trust` leaves the occluders out.
    """
    sample = _sample()
    seen, trusted = gathered(texture)[sample], gathered(trust)[sample, 0] + 1e-4
    mean, channels = eigenfaces.mean, texture.shape[2]
    middle = np.quantile(seen, 0.5, axis=0, weights=trusted, method="inverted_cdf")
    exposure = (middle + 1e-3) / np.median(mean[sample], axis=0)
    # The face is (mean + modes) * exp(lights). Half of the shading is expected, so either will do.
    modes, usual = eigenfaces.modes[: None if thorough else _MODES], gathered(shading)
    casts = np.broadcast_to(
        0.2 * np.eye(channels, dtype=np.float32)[:, None], (channels, *mean.shape)
    )
    lights = np.concatenate([casts, np.broadcast_to(_slopes(), (3, *mean.shape)), usual[None]])
    few_modes, few_lights = (part[:, sample].reshape(len(part), -1) for part in (modes, lights))
    wanted, few_mean = (seen / exposure).ravel(), mean[sample].ravel()
    noise, count = _NOISE * float(mean.mean()), len(modes)
    weights = np.zeros(count + len(lights), np.float32)
    for tolerance in noise * np.geomspace(5, 2, _ROUNDS):
        gain = np.exp((weights[count:] @ few_lights + few_lights[-1] / 2).clip(-5, 5))
        face = (few_mean + weights[:count] @ few_modes) * gain
        squares = ((wanted - face) ** 2).reshape(seen.shape).mean(axis=1)
        belief = (trusted / (1 + squares / tolerance**2) ** 2).astype(np.float32)
        slopes = np.concatenate([few_modes * gain, few_lights * face])
        weighted, prior = slopes * np.repeat(belief, channels), _PRIOR * noise**2
        pull = weighted @ (wanted - face) - prior * weights
        weights += np.linalg.solve(weighted @ slopes.T + prior * np.eye(len(slopes)), pull)
    gain = np.exp((np.tensordot(weights[count:], lights, 1) + usual / 2).clip(-5, 5)) * exposure
    cells = (mean + np.tensordot(weights[:count], modes, 1)) * gain
    return Fit(spread(cells.clip(0, 2)), float(weights[-1]) + 0.5)


def find_occluders(texture: Plane, fit: Plane, trust: Plane) -> Plane:
    """1 on broad patches that the robust `fit` leaves unexplained."""
    seen, mask = trust > 0.5, atlas.face_mask()
    misfit = cv2.medianBlur(_misfit(texture, fit) * mask * seen, 5)
    is_darker = blur((texture - fit).mean(axis=2), 2) < 0
    proof = cv2.erode(_evidence(misfit * _searched(), seen, is_darker), _disc(3)) > _CERTAIN
    # Neither a beard nor lipstick covers the lips and the skin round them alike.
    proof |= cv2.erode(misfit, _disc(8)) * _lips() > 1.3 * _CERTAIN
    if not proof.any():
        return np.zeros_like(mask)
    suspect = cv2.morphologyEx((misfit > _SUSPECT).astype(np.uint8), cv2.MORPH_OPEN, _disc(2))
    _, patches = cv2.connectedComponents(suspect)
    found = np.isin(patches, patches[proof & (suspect > 0)]).astype(np.uint8)
    return cv2.morphologyEx(found, cv2.MORPH_CLOSE, _disc(8)).astype(np.float32)


def _misfit(texture: Plane, fit: Plane) -> Plane:
    """How far each cell is from the fit, forgiving a broad, light shadow."""
    light, expected = texture.mean(axis=2) + 1e-6, fit.mean(axis=2) + 1e-6
    broadly = blur(light, 0.04 * atlas.CELLS) / blur(expected, 0.04 * atlas.CELLS)
    shadow = (light / expected).clip(broadly.clip(_SHADOW, 1), 1)[..., None]
    # Highlights are as bright on dark skin as on pale, so the unit shrinks only by half with it.
    difference = (texture - shadow * fit) / (0.5 * float(gathered(fit).mean()) + 0.25)
    brighter = difference.mean(axis=2)
    hue = ((difference - brighter[..., None]) ** 2).mean(axis=2)
    misfit = np.sqrt(brighter**2 + _HUE**2 * hue, dtype=np.float32)
    # A hand has the face's colour, and shows by the gaps between its fingers.
    return cv2.morphologyEx(blur(misfit, 0.7), cv2.MORPH_CLOSE, _disc(2))


def _evidence(misfit: Plane, seen: NDArray[np.bool_], is_darker: NDArray[np.bool_]) -> Plane:
    """The misfit that the other side lacks. Glasses, a blush or a beard are the person's own."""
    has_twin = seen[:, ::-1]
    twin = cv2.dilate(np.where(has_twin, misfit[:, ::-1], 0.3 * misfit), _disc(2))
    evidence = np.where(
        (_beard() > 0.5) & is_darker,
        (misfit - 2 * twin) * has_twin,
        np.maximum(misfit - twin, misfit / 2),
    )
    # A turned face's landmarks often miss the eye and nose, with no other side to tell by.
    return evidence * (1 - 0.7 * _eyes_and_nose() * ~has_twin)


def with_margin(occluded: Plane) -> Plane:
    """An occluder with its rim and its shadow, fading out."""
    return blur(cv2.dilate(occluded, _disc(3)), 0.012 * atlas.CELLS)


def _disc(radius: int) -> NDArray[np.uint8]:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


@cache
def _searched() -> Plane:
    """The face without its rim and forehead, where hair is, or the mouth's inside."""
    right_brow = scheme.RIGHT_BROW_OUTER, scheme.RIGHT_BROW_MIDDLE
    left_brow = scheme.LEFT_BROW_MIDDLE, scheme.LEFT_BROW_OUTER
    outline = atlas.vertices()[[*scheme.JAW, *right_brow, *left_brow]]
    face = masks.draw(atlas.WINDOW.shape, [outline], grow=-0.02 * atlas.CELLS)
    return face * (1 - masks.draw(atlas.WINDOW.shape, [atlas.vertices()[scheme.INNER_LIPS]]))


@cache
def _eyes_and_nose() -> Plane:
    return atlas.region([(0.08, 0.08), (0.38, 0.08), (0.38, 0.36), (0.6, 0.42)], 0)


@cache
def _lips() -> Plane:
    return masks.draw(atlas.WINDOW.shape, [atlas.vertices()[scheme.OUTER_LIPS]])


@cache
def _beard() -> Plane:
    return atlas.region(
        [(0.6, 0.5), (0.62, 0.28), (0.6, 0.15), (0.3, 0.08), (0.3, -0.1), (1.2, -0.1)], 0
    )


@cache
def _sample() -> NDArray[np.intp]:
    rows, columns = np.divmod(covered(), atlas.WINDOW.columns)
    return np.flatnonzero((rows % _STRIDE == 0) & (columns % _STRIDE == 0))


@cache
def _slopes() -> Plane:
    """Light that grows downwards, to the right, and across the nose."""
    down, right = (axis - axis.mean() for axis in np.divmod(covered(), atlas.WINDOW.columns))
    slopes = np.array([0.6 * down, 0.6 * right, 30 * np.tanh(right / 12)]) / atlas.CELLS
    return slopes[..., None].astype(np.float32)
