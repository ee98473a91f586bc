"""Scores of one transfer that need no photograph of the target's real expression."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_fet import pixels
from napari_fet.errors import ModelError
from napari_fet.face import Face
from napari_fet.geometry import masks
from napari_fet.geometry.warp import shrink
from napari_fet.geometry.window import Window
from napari_fet.io.files import check_input
from napari_fet.pixels import Image, Plane
from napari_fet.static.applying import Transfer

TONE, DETAIL, GRAIN, LEAK = "tone change", "detail carried", "grain", "identity leak"
_CELLS, _FINE_CELLS = 96, 256  # across the face
_SMOOTHEST = 0.1 / 255  # about what rounding to 8 bits leaves on flat skin


def score_transfer(transfer: Transfer, recognizer: str = "") -> dict[str, float]:
    """Compare the result with the warped target, on the skin.

    `tone change` is the CIELAB distance between their mean colours. `detail carried` is the share
    of the source's change in shading, from creases to cheeks, that arrived. `grain` is the
    finest texture as a multiple of the target's own: over 1 is noise, and under 1 is blur. With
    dlib's recognition model, `identity leak` is how much nearer to the source the target has come.
    """
    aligned = transfer.aligned
    window = aligned.face_window.resampled(aligned.width / _CELLS)
    skin = aligned.skin(window)
    result = pixels.colour_channels(transfer.image)[aligned.window.slices]
    before, after = (_on_grid(each, transfer, window) for each in (transfer.warped_target, result))
    tones = [
        cv2.mean(cv2.cvtColor(each, cv2.COLOR_RGB2Lab), np.uint8(skin > 0.5))
        for each in (before, after)
    ]
    wanted = _shading(*source_light(transfer, window), skin)
    arrived = _shading(pixels.to_grey(before), pixels.to_grey(after), skin)
    scores = {
        TONE: float(np.linalg.norm(np.subtract(*tones))),
        DETAIL: float((arrived * wanted).sum() / max(np.square(wanted).sum(), 1e-6)),
        GRAIN: _grain(transfer, result),
    }
    if recognizer and aligned.photographs:
        faces = aligned.photographs.expressive, aligned.target, transfer.face
        source, start, end = (_identity(face, recognizer) for face in faces)
        scores[LEAK] = float(np.linalg.norm(start - source) - np.linalg.norm(end - source))
    return scores


def source_light(transfer: Transfer, window: Window) -> tuple[Plane, Plane]:
    """The source's luminance at rest and with its expression, on the result's shape.

    Without photographs, that is mid-grey skin before and after the expression's creases.
    """
    aligned = transfer.aligned
    if aligned.photographs:
        return aligned.unit("neutral", window, True), aligned.unit("expression", window, True)
    grey, change = np.full(window.shape, 0.5, np.float32), np.zeros(window.shape, np.float32)
    for share, gesture in aligned.gestures:
        creases = gesture.creases()
        change += np.float32(share) * aligned.on_result(creases.change, creases.cells, window)
    return grey, grey * np.exp(change)


def _on_grid(patch: Image, transfer: Transfer, window: Window) -> Plane:
    small, cells = shrink(pixels.for_opencv(patch), transfer.aligned.window, window.step)
    unit = pixels.to_unit(pixels.to_rgb(small), transfer.aligned.white)
    return masks.regrid(unit, cells, window)


def _grain(transfer: Transfer, result: Image) -> float:
    """The median is taken, so that the edges of a few creases do not count as grain."""
    aligned = transfer.aligned
    window = aligned.face_window.resampled(max(aligned.width / _FINE_CELLS, 1))
    skin = aligned.skin(window) > 0.5

    def texture(patch: Image) -> float:
        grey = pixels.to_grey(_on_grid(patch, transfer, window))
        fine = np.abs(grey - masks.blur(grey, 1))[skin]
        return max(float(np.median(fine)) if fine.size else 0, _SMOOTHEST)

    return texture(result) / texture(transfer.warped_target)


def _shading(before: Plane, after: Plane, skin: Plane) -> Plane:
    """The change in log luminance, without what is broader than a cheek."""
    change = np.log((np.maximum(after, 0) + 0.02) / (np.maximum(before, 0) + 0.02))
    fine, broad = (masks.blur(change * skin, s) / (masks.blur(skin, s) + 1e-4) for s in (1, 4))
    return (fine - broad) * skin


@lru_cache(maxsize=1)
def _recognizer(path: str) -> Any:
    import dlib

    try:
        return dlib.face_recognition_model_v1(str(check_input(path)))
    except RuntimeError as error:
        raise ModelError(
            f"{path}: this is not dlib's recognition model. "
            "Choose dlib_face_recognition_resnet_model_v1.dat."
        ) from error


def _identity(face: Face, recognizer: str) -> NDArray[np.float64]:
    import dlib

    crop = Window.around(face.landmarks, np.ptp(face.landmarks) / 2, face.image.shape)
    image = pixels.to_uint8(pixels.to_rgb(face.image[crop.slices]), face.white)
    points = [dlib.point(round(column), round(row)) for row, column in crop.local(face.landmarks)]
    shape = dlib.full_object_detection(dlib.rectangle(0, 0, crop.columns, crop.rows), points)
    model = _recognizer(recognizer)
    return np.array(model.compute_face_descriptor(np.ascontiguousarray(image), shape))
