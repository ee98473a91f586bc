"""Synthesize the two middle sample keyframes: python -m scripts.make_keyframes

Nobody posed for them. Each is a morph of the averaged `neutral` and `smiling` samples, whose
brows are then raised by a warp, and whose forehead lines are drawn.
"""

import cv2
import numpy as np

import napari_fet as fet
from napari_fet import pixels, scheme
from napari_fet.geometry import masks
from napari_fet.geometry.alignment import head_frame
from napari_fet.geometry.averaging import shape_free
from napari_fet.landmarks.samples import FOLDER, KEYFRAMES, sample_face

# Shares of the smile and of the raised brows: the brows lead, so the path is curved.
STEPS = dict(zip(KEYFRAMES[1:3], [(0.08, 1.0), (0.7, 0.65)], strict=True))
# In face widths.
BROW_RISE = 0.045
# Each line's height over the resting brows, half length and depth.
LINES = [(0.115, 0.3, 0.14), (0.165, 0.33, 0.17), (0.215, 0.29, 0.13), (0.26, 0.2, 0.07)]


def morph(neutral, smiling, share):
    shape, size = (
        neutral.landmarks + share * (smiling.landmarks - neutral.landmarks),
        neutral.image.shape[:2],
    )
    first, last = (shape_free(face, shape, size) for face in (neutral, smiling))
    # Parted lips show whole teeth, not faint ones.
    teeth = masks.draw(size, [shape[scheme.INNER_LIPS]], 2, 1.5)[..., None] * (share > 0.3)
    return first + np.maximum(share, teeth) * (last - first), shape


def with_brows_raised(image, shape, share):
    """Stretch the skin under the brows and squeeze the forehead; the brows move whole."""
    width, eyes = head_frame(shape).scale, shape[[36, 39, 42, 45]].mean(axis=0)

    def rise(rows, columns):
        up, across = (eyes[0] - rows) / width, abs(columns - eyes[1]) / width
        profile = np.interp(up, [-0.005, 0.025, 0.07, 0.17, 0.45], [0, 0.2, 1, 1, 0])
        return share * width * BROW_RISE * profile * masks.smoothstep(across, 0.52, 0.25)

    rows, columns = np.indices(image.shape[:2])
    origins = rows
    for _ in range(30):
        origins = (origins + rows + rise(origins, columns)) / 2
    moved = cv2.remap(image, np.float32(columns), np.float32(origins), cv2.INTER_CUBIC)
    raised = shape - np.outer(rise(*shape.T), [1, 0])
    return moved * forehead_lines(shape, rows.shape, share), raised


def forehead_lines(shape, size, share):
    """A gain for each channel: furrows that arch over the brows, lit from above."""
    rows, columns = np.indices(size)
    brows, width = shape[scheme.GROUPS["brow"]], head_frame(shape).scale
    up, across = (brows[:, 0].mean() - rows) / width, (columns - brows[:, 1].mean()) / width
    shade = np.zeros(size)
    for number, (height, reach, depth) in enumerate(LINES):
        arch = (
            -0.009 * np.cos(across * 15)
            - 0.3 * across**2
            + 0.002 * np.sin(across * 37 + 2 * number)
        )
        off = up - height - arch
        furrow = 0.6 * np.exp(-((off / 0.005) ** 2)) + 0.5 * np.exp(-(((off - 0.005) / 0.012) ** 2))
        ridge = 0.35 * np.exp(-(((off + 0.015) / 0.011) ** 2))
        fading = np.exp(-((across / reach) ** 4) * 1.5) * (
            0.85 + 0.15 * np.sin(across * 23 + 4 * number)
        )
        shade += depth * (ridge - furrow) * fading
    return np.exp(share * shade[..., None] * [0.88, 1.04, 1.1])


def main():
    neutral, smiling = sample_face(KEYFRAMES[0]), sample_face(KEYFRAMES[-1])
    for name, (smile, brows) in STEPS.items():
        image, shape = with_brows_raised(*morph(neutral, smiling, smile), brows)
        picture = pixels.to_depth(image, np.uint8, 255)
        fet.write_picture(FOLDER / f"{name}.jpg", picture, overwrite=True)
        fet.write_landmarks(FOLDER / f"{name}.pts", shape, overwrite=True)


if __name__ == "__main__":
    main()
