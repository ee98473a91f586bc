"""The inside of a mouth that nobody photographed, drawn behind whatever shape the lips take.

The upper teeth stay with the skull, and the lower ones and the tongue go with the chin, so no mix
or strength stretches them. Lengths are in the template's units, with x along the mouth from its
middle and y downwards from the line of the resting lips.
"""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from napari_fet import scheme
from napari_fet.geometry import curves, masks
from napari_fet.geometry.alignment import as_complex, as_points, head_frame
from napari_fet.geometry.window import Window
from napari_fet.pixels import Plane
from napari_fet.scheme import Points
from napari_fet.static.motion.lips import opening

FILE = Path(__file__).parent.parent / "data" / "library" / "jaws.npz"
CELLS = 512
"""To a unit. Each layer in `FILE` is sRGB times its alpha, then alpha, centred on x = y = 0."""

_THROAT = np.array([0.1, 0.04, 0.04], np.float32)
_WET_LIP = np.array([0.78, 0.62, 0.62], np.float32)  # as a factor on the lip's own colour
_TONGUE_FOLLOWS = 0.85  # its share of the jaw's drop
_WIDE_OPEN, _MOUTH_WIDTH = 0.15, 0.334
_MOST_LIFT = 0.039  # of the upper lip, which bares the front teeth and no gum
_SMILE_FROM = 0.012  # corners that are less far below the lip's middle bend the row of teeth up
_ARCH = 0.3  # the widest opening that the row fills


def drawn_mouth(rest: Points, moved: Points, window: Window) -> tuple[Plane, Plane, Plane]:
    """Over `window`: the inside in sRGB, where it shows, and a factor on the lips' colour."""
    scale = head_frame(rest).scale
    left, right = as_complex(rest[scheme.EYE_CORNERS[[0, -1]], ::-1])
    # A turned face's eyes are closer together, and so are its teeth.
    width = abs(right - left) / np.ptp(scheme.template()[scheme.EYE_CORNERS, 1])
    along = (right - left) / (abs(right - left) + 1e-9)
    middle = rest[[*scheme.UPPER_INNER_LIP, *scheme.MOUTH_CORNERS]].mean(axis=0)

    def local(points: Points) -> tuple[Any, Any]:
        places = as_complex((points - middle)[..., ::-1]) / (along or 1)
        return places.real / max(width, 0.3 * scale), places.imag / scale

    x, y = local(np.moveaxis(np.indices(window.shape), 0, -1) + window.origin)
    slide, drop = np.diff(local(np.array([rest[scheme.CHIN], moved[scheme.CHIN]])))[:, 0]
    # A wide mouth opens further than the chin drops, and its teeth go with its lip.
    size = np.clip(np.ptp(local(rest[scheme.MOUTH_CORNERS])[0]) / _MOUTH_WIDTH, 0.75, 1.33)
    drop = max(drop, 0) * (0.45 + 0.65 * size)
    outline = _rounded(moved)
    lip_x, lip_y = local(outline)
    upper_lip = slice(len(outline) // 2 + 1)
    under_lip = y - np.interp(x, lip_x[upper_lip], lip_y[upper_lip])
    inset = _inset(window, outline) / scale

    # The teeth yield a little to a high or a wide lip, as a gummy smile suits few faces.
    (left_y, right_y), top = lip_y[[0, len(outline) // 2]], lip_y[len(outline) // 4]
    lift = max(-top - _MOST_LIFT, 0)
    smile = np.clip(top - (left_y + right_y) / 2 + _SMILE_FROM, 0, 0.06)
    y = y + lift + smile * np.square(x / 0.17)
    spread = max(np.ptp(lip_x) / _ARCH, 1) ** 0.45

    # Light comes from above and in front, and less gets past the corners or through a slit.
    across = np.abs(2 * (x - lip_x.min()) / (np.ptp(lip_x) + 1e-9) - 1)
    light = (1 - 0.72 * masks.smoothstep(across, 0.4, 1.1)) * (
        0.72 + 0.28 * masks.smoothstep(np.ptp(lip_y), 0, 0.07)
    )
    front = light * (0.55 + 0.45 * masks.smoothstep(under_lip, -0.006, 0.026))
    deep = light * (0.25 + 0.75 * masks.smoothstep(under_lip, 0.01, _WIDE_OPEN))
    image = np.broadcast_to(_THROAT, (*window.shape, 3))
    for name, right_by, down_by, lit in (
        ("tongue", slide, _TONGUE_FOLLOWS * drop + lift, deep),
        (
            "lower",
            slide,
            drop + lift,
            light * (0.4 + 0.38 * masks.smoothstep(under_lip, 0.02, 0.08)),
        ),
        ("upper", 0, 0, front),
    ):
        layer = _sampled(name, (x - right_by) / spread, y - down_by, scale)
        image = image * (1 - layer[..., 3:]) + layer[..., :3] * lit[..., None]

    # Each lip curls inwards, wet and in shadow, before the teeth begin.
    curl = 1 + masks.smoothstep(inset, -0.016, 0.002)[..., None] * (_WET_LIP - 1)
    soft = 0.0025 + 0.7 / scale
    return image, masks.smoothstep(inset, -soft, soft), curl


def _rounded(shape: Points) -> Points:
    """The lips' inner edge. Eight points leave a wide-open mouth flat sides, so those bulge."""
    outline = as_complex(curves.curve(shape[scheme.INNER_LIPS], closed=True))
    left, right = outline[[0, len(outline) // 2]]
    middle, reach = (left + right) / 2, (right - left) / 2 + 1e-9
    places = (outline - middle) / reach
    heights = np.where(places.imag > 0, places.imag.max(), -places.imag.min()) + 1e-9
    radii = np.hypot(places.real, places.imag / heights).clip(0.8, 1)
    share = 0.8 * masks.smoothstep(opening(shape), 0.15, 0.4)
    return as_points(middle + reach * places / radii**share)


def _inset(window: Window, outline: Points) -> Plane:
    """Each pixel's distance inside the outline; negative outside it."""
    zoom = int(np.clip(400 // window.columns, 1, 4))  # a small mouth's edge needs part pixels
    size = window.rows * zoom, window.columns * zoom
    inside = masks.draw(size, [(window.local(outline) + 0.5) * zoom - 0.5]) > 0.5
    inner, outer = (
        cv2.distanceTransform(each.view(np.uint8), cv2.DIST_L2, 5).clip(0.5, max(size))
        for each in (inside, ~inside)
    )
    return cv2.resize((inner - outer) / zoom, window.shape[::-1], interpolation=cv2.INTER_AREA)


def _sampled(name: str, x: Any, y: Any, scale: float) -> Plane:
    layer = masks.blur(_layers()[name], 0.4 * CELLS / scale)
    columns, rows = (
        (CELLS * each + (size - 1) / 2).astype(np.float32)
        for each, size in ((x, layer.shape[1]), (y, layer.shape[0]))
    )
    return cv2.remap(layer, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@cache
def _layers() -> dict[str, Plane]:
    with np.load(FILE) as stored:
        return {name: stored[name] / np.float32(255) for name in stored.files}
