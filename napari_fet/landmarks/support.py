"""How much the picture under 68 points looks like a face's, in a millisecond and with no detector.

Each point has a linear filter, which answers about 1 on that landmark and 0 beside it.
"""

from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from napari_fet import pixels, scheme
from napari_fet.geometry.alignment import EVERY, Selection, Similarity, fit_similarity
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points

_CELLS = 44  # along the side of the template's box
_MARGIN = 18
_SIDE = _CELLS + 2 * _MARGIN
_PATCH = 2.0 * (np.mgrid[:5, :5].reshape(2, -1).T - 2)
_NEARBY = 0.6 * (np.mgrid[:5, :5].reshape(2, -1).T - 2)
_SHARPNESS = 5
_MOST_PIXELS_A_CELL = 6  # along a side; more are skipped, so a large face costs no more


def small_grey(image: Image, window: Window, shape: tuple[int, int]) -> Plane:
    """The luminance of a part of the picture, averaged down to `shape`."""
    stride = max(1, window.rows // (_MOST_PIXELS_A_CELL * shape[0]))
    part = image[window.slices][::stride, ::stride]
    part = np.nan_to_num(part, posinf=0, neginf=0) if part.dtype.kind == "f" else part
    # Copying a mirrored view as it stands is several times slower than flipping twice.
    step = -1 if part.strides[1] < 0 else 1
    grey = pixels.to_grey(np.ascontiguousarray(part[:, ::step]))[:, ::step].astype(np.float32)
    return cv2.resize(grey, shape[::-1], interpolation=cv2.INTER_AREA)


def _upright(image: Image, to_image: Similarity) -> Plane:
    corners = to_image(np.array([[0, 0], [0, 1], [1, 0], [1.0, 1]]) * _SIDE)
    window = Window.around(corners, within=image.shape)
    rows, columns = (max(1, round(side / max(to_image.scale, 1))) for side in window.shape)
    steps = np.divide(window.shape, (rows, columns))
    cells = to_image(np.array([[0, 0], [0, 1], [1.0, 0]]))
    origin, across, down = ((cells - (window.top, window.left) + 0.5) / steps - 0.5)[:, ::-1]
    return cv2.warpAffine(
        small_grey(image, window, (rows, columns)),
        np.c_[across - origin, down - origin, origin],
        (_SIDE, _SIDE),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def _edges(grey: Plane) -> Plane:
    """Contrast, and the strength and direction of edges, whatever the light and the skin."""
    grey = cv2.GaussianBlur(grey / (grey.std() + 1e-12), (0, 0), 0.7)
    x, y = (cv2.Sobel(grey, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
    strength = np.hypot(x, y) + 1e-6
    usual = cv2.GaussianBlur(strength, (0, 0), 4) + 0.01
    contrast = (grey - cv2.GaussianBlur(grey, (0, 0), 2.5)) / 2
    channels = contrast, strength, (x * x - y * y) / strength, 2 * x * y / strength
    return cv2.GaussianBlur(np.tanh(np.dstack(channels) / (2 * usual[..., None])), (0, 0), 0.8)


def _samples(image: Image, to_image: Similarity, points: Points, shifts: Points) -> Plane:
    """(68, shifts, features): the picture round each shifted point, and a 1 for the offset."""
    where = to_image.inverse(points)[:, None, None] + shifts[:, None] + _PATCH
    where = where.reshape(scheme.COUNT, -1, 2)[..., ::-1].astype(np.float32)
    seen = cv2.remap(_edges(_upright(image, to_image)), where, None, cv2.INTER_LINEAR)
    seen = seen.reshape(scheme.COUNT, len(shifts), -1)
    return np.concatenate([seen, np.ones_like(seen[..., :1])], axis=2)


def patches(image: Image, points: Points) -> Plane:
    """For each point, what the picture shows round it, and a 1 for the filter's offset."""
    to_image = fit_similarity(scheme.template() * _CELLS + _MARGIN, points)
    return _samples(image, to_image, points, np.zeros((1, 2)))[:, 0]


@cache
def _filters() -> Plane:
    """The filters that scripts/make_support.py fits."""
    with (files("napari_fet") / "data" / "support.npz").open("rb") as file:
        return np.load(file)["filters"].astype(np.float32)


def answers(image: Image, points: Points) -> Plane:
    """For each point, from 0 to 1, how much the picture there looks like its landmark."""
    return (patches(image, points) * _filters()).sum(axis=1).clip(0, 1)


def better_places(image: Image, frame: Similarity, points: Points) -> Points:
    """For each point, the step towards what looks more like its landmark, if that is close by.

    `frame` maps the template into the picture, and the steps are in the template's units.
    """
    to_image = Similarity(1 / _CELLS, -_MARGIN / _CELLS * (1 + 1j)).then(frame)
    scores = (_samples(image, to_image, points, _NEARBY) @ _filters()[..., None])[..., 0]
    weights = np.exp(_SHARPNESS * (scores - scores.max(axis=1, keepdims=True)))
    return weights @ _NEARBY / weights.sum(axis=1, keepdims=True) / _CELLS


def support(image: Image, points: Points, part: Selection = EVERY) -> float:
    """About 0.1 for points that lie anywhere, and 0.4 to 0.8 for those on a face."""
    each = answers(image, points)[part]
    inside = np.asarray(((points >= -0.5) & (points < image.shape[:2])).all(axis=1))[part]
    # Of a face that the picture's edge cuts, up to half may be missing.
    return float(each[inside].sum() / max(int(inside.sum()), len(each) / 2))
