"""Eyes that act. A warp squashes an eye and smears its lid, so both are drawn afresh.

Everything drawn is the target's own: the eyeball slides unsquashed under the lids, and a lid that
closes is covered with the skin from under the eye. Lengths are in eye widths, with x along the
eye from its middle and y downwards.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from napari_fet import pixels
from napari_fet.geometry import curves, mesh
from napari_fet.geometry.alignment import as_complex
from napari_fet.geometry.masks import smoothstep
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image, Plane
from napari_fet.scheme import Points
from napari_fet.static.aligned import Aligned
from napari_fet.static.irises import irises_of

_IRIS = 0.25  # its radius, with some white round it
_RIM = 0.02  # the wet edge of a lid, which goes with the lid and not with the eyeball
_SHADOW, _SHADOW_REACH = 0.4, 0.06  # what the upper lid throws on the eyeball
_LID = 0.74  # half its length, with the lashes at its ends
_FOLD = 0.24  # how far above an open eye its lid's fold may lie
_LASHES = 0.03
_UNDER_BROWS = mesh.UNDER_BROWS.reshape(2, 4)[:, 1:3]


@dataclass(frozen=True, eq=False)
class Eye:
    """One eye as it was drawn over `window`, in the target's values, and where it shows."""

    window: Window
    image: Plane
    mask: Plane

    def apply(self, patch: Image) -> Image:
        return pixels.towards(patch, self.image, self.mask)


class _Lids:
    """The heights of one eye's lids along it."""

    def __init__(self, upper: Any, lower: Any) -> None:
        self._upper, self._lower = ((lid.real.copy(), lid.imag.copy()) for lid in (upper, lower))
        self.height = float(self.lower(0) - self.upper(0))

    def upper(self, x: Any) -> Any:
        return np.interp(x, *self._upper)

    def lower(self, x: Any) -> Any:
        return np.interp(x, *self._lower)


class _Socket:
    """One of the target's eyes, and the pixels round it."""

    def __init__(self, aligned: Aligned, side: int) -> None:
        lines = np.array([curves.UPPER_LID_LINES[side], curves.LOWER_LID_LINES[side]])
        before, after = (curves.curve(shape[lines]) for shape in (aligned.start, aligned.points))
        left, right = as_complex(before[0, [0, -1], ::-1])
        self._middle, self._across = (left + right) / 2, right - left + 1e-9
        self.width = abs(self._across)
        self.before, self.after = _Lids(*self.local(before)), _Lids(*self.local(after))
        self.change = float(np.abs(after - before).max()) / self.width
        self.brow = float(self.local(aligned.points[_UNDER_BROWS[side]]).imag.max())
        self._target, self._area = aligned.target, aligned.window
        self._outline = np.concatenate([*before, *after])

    def local(self, points: Points) -> Any:
        """Positions in the picture as x + iy."""
        return (as_complex(points[..., ::-1]) - self._middle) / self._across

    def grid(self, margin: float) -> tuple[Window, Any, Any]:
        """The pixels within `margin` of the eye, and the x and y of each."""
        window = self._area.part(self._outline, margin * self.width + 1)[0]
        rows, columns = (
            np.arange(n) + at for n, at in zip(window.shape, window.origin, strict=True)
        )
        places = (columns - self._middle + 1j * rows[:, None]) * (1 / self._across)
        return window, places.real.copy(), places.imag.copy()

    def sampled(self, x: Any, y: Any) -> Plane:
        """The resting target at these places."""
        crop = Window.around(self._outline, 0.8 * self.width + 2, self._target.image.shape)
        image = pixels.for_opencv(pixels.colour_channels(self._target.image[crop.slices]))
        places = (x + 1j * y) * self._across + (self._middle - complex(crop.left, crop.top))
        where = places.astype(np.complex64)[..., None].view(np.float32)
        moved = cv2.remap(image, where, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        return moved.astype(np.float32)


def drawn_eyes(aligned: Aligned) -> list[Eye]:
    """The eyeballs and lids to lay over the warped target, in order; none for eyes at rest."""
    settings = aligned.settings
    if settings.method != "detail" or settings.shape == "source" or "eyes" in settings.skip:
        return []
    drawn, irises = [], irises_of(aligned.target)
    for side, (down, across) in enumerate(aligned.gaze.tolist()):
        socket = _Socket(aligned, side)
        # An eye that was shut has no eyeball to show, and a tiny one has too few pixels.
        share = smoothstep(socket.before.height, 0.08, 0.16) * smoothstep(socket.width, 6, 12)
        openness = socket.after.height / max(socket.before.height, 1e-3)
        acting = smoothstep(max(socket.change / 2.5, abs(down), abs(across)), 0.015, 0.04)
        if share * acting and openness > 0:
            iris = complex(socket.local(irises[side]))
            drawn.append(_eyeball(socket, iris, complex(across, down), share * acting))
        if closing := share * smoothstep(openness, 0.65, 0.15):
            drawn.append(_lid(socket, closing))
    return drawn


def _eyeball(socket: _Socket, iris: complex, gaze: complex, share: float) -> Eye:
    window, x, y = socket.grid(0)
    before, rim = socket.before, _RIM + 0.5 / socket.width
    # The iris moves as one, and the white on either side of it gives way.
    edges = np.clip(iris.real + np.array([-_IRIS, _IRIS]), -0.45, 0.45)
    moved = edges + gaze.real
    ends = min(-0.5, moved[0] - 0.02), max(0.5, moved[1] + 0.02)
    from_x = np.interp(x, [ends[0], *moved, ends[1]], [-0.5, *edges, 0.5])
    from_y = y - gaze.imag * smoothstep(np.abs(x), 0.5, 0.3)
    # What the lids hid is as what they showed at the same distance from the pupil.
    squared, side = (from_x - iris.real) ** 2 + (from_y - iris.imag) ** 2, from_x - iris.real
    for _ in range(2):
        top, bottom = before.upper(from_x) + 1.5 * rim, before.lower(from_x) - rim
        middle = (top + bottom) / 2
        from_y = from_y.clip(np.minimum(top, middle), np.maximum(bottom, middle))
        reach = np.sqrt(np.maximum(squared - (from_y - iris.imag) ** 2, 0))
        from_x = (iris.real + np.copysign(reach, side)).clip(-0.5, 0.5)

    below, above = y - socket.after.upper(x), socket.after.lower(x) - y
    shadow = _lid_shadow(below)
    light = shadow / _lid_shadow(from_y - before.upper(from_x))
    image = socket.sampled(from_x, from_y)
    # White that has turned into view is as bright as the best that showed, not a stretched corner.
    turned_in = smoothstep(-np.sign(side) * gaze.real, 0.02, 0.12) * smoothstep(
        np.abs(x), 0.5, 0.15
    )
    turned_in = 0.8 * turned_in * smoothstep(np.sqrt(squared), _IRIS - 0.04, _IRIS + 0.02)
    image *= pixels.spread(light * (1 - turned_in), image)
    if turned_in.any():
        image += np.multiply.outer((shadow * turned_in).astype(np.float32), _white(socket, iris))
    mask = smoothstep(np.minimum(below, above + 0.5 * rim), 0, 1.5 * rim)
    mask *= share * smoothstep(np.abs(x), 0.5, 0.4)
    return Eye(window, image, mask.astype(np.float32))


def _white(socket: _Socket, iris: complex) -> Plane:
    """The colour of the eye beside its iris."""
    x = np.clip(iris.real + np.outer([-1, 1], _IRIS + np.linspace(0, 0.06, 4)).ravel(), -0.45, 0.45)
    top, bottom = socket.before.upper(x), socket.before.lower(x)
    spots = socket.sampled(x, top + np.array([[0.45], [0.65]]) * (bottom - top))
    return np.sort(spots.reshape(-1, *spots.shape[2:]), axis=0)[-5]


def _lid_shadow(below: Any) -> Any:
    return 1 - _SHADOW * np.exp(-np.maximum(below, 0) / _SHADOW_REACH)


def _lid(socket: _Socket, share: float) -> Eye:
    window, x, y = socket.grid(_FOLD + 0.07)
    before, edge = socket.before, socket.after.upper(x)
    arch = np.sqrt(np.maximum(1 - (x / _LID) ** 2, 0))
    fold = before.upper(0.55 * x) - _FOLD * arch  # it does not dip at the corners as the lid does
    top = np.maximum(fold, np.minimum(socket.brow, before.upper(x) - 0.05))
    height = ((edge - y) / (edge - top + 1e-3)).clip(0, 1)

    skin = socket.sampled(0.85 * x, before.lower(0.85 * x) + 0.12 + 0.6 * np.abs(edge - y))
    # Its tone is that of the skin round the eye: the lid bulges, so it is lit much as they are.
    along = np.linspace(-0.4, 0.4, 9)[None]
    over = socket.sampled(along, before.upper(along) - _FOLD)[0]
    under = socket.sampled(along, before.lower(along) + 0.2)[0]
    over, under = np.sort(over, axis=0)[4], np.sort(under, axis=0)[4]
    tone = (np.maximum(over, 0.8 * under) + under) / 2  # a low brow may lie over the eye
    texture = skin / (cv2.GaussianBlur(skin, (0, 0), 0.06 * socket.width) + 1e-6)
    light = (0.72 + 0.28 * arch**2) * (0.8 + 0.2 * np.sin(np.pi * np.minimum(0.1 + height, 0.75)))

    lashes = socket.sampled(along, before.upper(along) - 0.015)[0].min(axis=0)
    thickness = _LASHES * (0.4 + 0.6 * arch**2) + 0.3 / socket.width
    line = np.exp(-np.square((y - edge - 0.3 * thickness) / thickness))
    # The eye's own lashes, turned over to point downwards.
    fringe = socket.sampled(x, before.upper(x) - np.abs(y - edge)) / (tone + 1e-6)
    fringe = 1 - np.atleast_3d(fringe).mean(axis=2).clip(0, 1)
    fringe *= smoothstep(y - edge, -0.02, 0.01) * smoothstep(y - edge, 0.03 + 0.09 * arch**2, 0.02)
    line = np.minimum(0.7 * line + 0.8 * fringe, 0.9) * smoothstep(np.abs(x), 0.6, 0.42)
    rise = np.minimum(before.upper(x) - top, _FOLD * arch)
    cover = smoothstep(y - top, 0, 0.9 * rise + 0.02) * smoothstep(y - edge, 0.02, 0)
    cover *= smoothstep(np.abs(x), _LID, 0.55)
    mask = cover + line * (1 - cover)
    dark = line / (mask + 1e-6)
    if skin.ndim == 3:
        light, dark = light[..., None], dark[..., None]
    image = texture * tone * light * (1 - dark) + np.minimum(lashes, 0.45 * tone) * dark
    return Eye(window, image.astype(np.float32), (share * mask).astype(np.float32))
