"""Repeat the source's head movement, for those who ask to keep it."""

import cv2
import numpy as np

from napari_fet import pixels
from napari_fet.geometry.alignment import Similarity, as_points, head_frame
from napari_fet.geometry.warp import warp
from napari_fet.geometry.window import Window
from napari_fet.pixels import Image
from napari_fet.scheme import Points

# In the template's units: the head with its hair moves as one, and the far ring stays.
_CENTRE = 0.3 + 0.5j
_TURN = np.exp(2j * np.pi * np.arange(24) / 24)
_NEAR = as_points(np.r_[_CENTRE, _CENTRE + 0.95 * _TURN.real + 0.75j * _TURN.imag])
_FAR = as_points(_CENTRE + 2.0 * _TURN)
# A fan from the centre to the near ring, and two triangles a step between the rings.
_HERE, _NEXT = 1 + np.arange(24), 1 + np.arange(1, 25) % 24
_TRIANGLES = np.r_[
    np.c_[0 * _HERE, _HERE, _NEXT],
    np.c_[_HERE, _HERE + 24, _NEXT],
    np.c_[_NEXT, _HERE + 24, _NEXT + 24],
].astype(np.int32)
# Beyond these, the surroundings would fold over: face widths, log scale and radians.
_MOST_SHIFT, _MOST_GROWTH, _MOST_TILT = 0.4, 0.2, 0.45


def head_motion(neutral: Points, moved: Points, target: Points, share: float) -> Similarity:
    """A `share` of the head's shift, tilt and growth since `neutral`, in the target's picture."""
    motion = head_frame(moved).then(head_frame(neutral).inverse)
    shift = share * (motion.gain * _CENTRE + motion.shift - _CENTRE)
    change = share * np.log(motion.gain)
    gain = np.exp(_eased(change.real, _MOST_GROWTH) + 1j * _eased(change.imag, _MOST_TILT))
    shift = _eased(shift.real, _MOST_SHIFT) + 1j * _eased(shift.imag, _MOST_SHIFT)
    head = head_frame(target)
    return head.inverse.then(Similarity(gain, _CENTRE * (1 - gain) + shift)).then(head)


def _eased(value: float, most: float) -> float:
    return float(most * np.tanh(value / most))


def with_head_moved(image: Image, landmarks: Points, motion: Similarity) -> Image:
    """`image` with the head moved, and its surroundings stretched to follow."""
    head = head_frame(landmarks)
    near, far = head(_NEAR), head(_FAR)
    window, moved = Window.around(far, within=image.shape), image.copy()
    points, to_points = np.r_[near, far], np.r_[motion(near), far]
    # Hair at the picture's edge goes on as its mirror image, where its last pixel would streak.
    stays, mirror = Similarity(), cv2.BORDER_REFLECT
    patch = warp(image, points, to_points, _TRIANGLES, window, outside=stays, border=mirror)
    moved[window.slices] = pixels.to_depth(patch, image.dtype)
    return moved
