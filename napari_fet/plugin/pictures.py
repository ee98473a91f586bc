"""The picture that an image layer holds, whatever napari's own reader made of its file."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import imageio.v3
import numpy as np
from napari import Viewer
from napari.layers import Image as ImageLayer
from napari.layers import Layer

from napari_fet import pixels
from napari_fet.errors import InputError, naming
from napari_fet.io.files import StrPath
from napari_fet.io.pictures import SUFFIXES, Picture, read_picture
from napari_fet.landmarks.fingerprints import look_alike
from napari_fet.landmarks.places import pixel_key, stack_key
from napari_fet.pixels import Image
from napari_fet.plugin.layers import Placement

RESULT_FILTERS = "Pictures (*.png *.jpg *.tif *.webp)"

PATH, PROFILE, RECORDS = "napari-fet path", "napari-fet profile", "napari-fet landmarks"
"""Keys of an image layer's metadata: its file, its colour profile, and a list of FaceRecords."""


@dataclass(frozen=True, eq=False)
class LayerPicture:
    """A layer's picture. `path` is None unless that file's landmarks would fit it.

    Without one, its corrections are stored under `key`, and in a stack under the number `frame`.
    """

    image: Image = field(repr=False)
    path: Path | None = None
    profile: bytes | None = field(default=None, repr=False)
    misread: bool = False
    key: Path | None = None
    frame: int | None = None


class Snapshot:
    """What is needed of a layer, taken on the main thread, so that `read` can run off it."""

    def __init__(self, viewer: Viewer, layer: ImageLayer) -> None:
        self.layer, self.name, self.data = layer, layer.name, layer.data
        self._full = layer.data[0] if layer.multiscale else layer.data
        self._path = layer.metadata.get(PATH) or layer.source.path
        self._profile = layer.metadata.get(PROFILE)
        self._is_checked = PATH in layer.metadata
        self._is_planar = _has_colour_planes(layer)
        self.index = () if self._is_planar else shown_index(viewer, layer)
        self._as_opened = self._full
        if self._is_planar:
            self._full = np.moveaxis(self._full, 0, -1)

    @property
    def frame(self) -> int | None:
        """The number of the picture that is showing, if the layer has several."""
        counts = self._full.shape[: len(self.index)]
        return int(np.ravel_multi_index(self.index, counts)) if math.prod(counts) > 1 else None

    def picture_at(self, frame: int | None) -> Image:
        index = np.unravel_index(frame or 0, self._full.shape[: len(self.index)])
        with naming(self.name):
            pixels.check_size(*self._full.shape[len(self.index) :][:2])
            return pixels.as_image(self._full[tuple(map(int, index))] if index else self._full)

    def read(self, stack: Path | None = None) -> LayerPicture:
        """Decode the picture at full resolution; for a stack, the one that is showing.

        `stack` is the key of another picture of the same stack, if one was read before.
        """
        image, path = self.picture_at(self.frame), Path(self._path) if self._path else None
        if self.frame is not None:
            key = stack or self._stack_key(path)
            return LayerPicture(image, None, self._profile, key=key, frame=self.frame)
        if not path or path.suffix.lower() not in SUFFIXES or not path.is_file():
            return LayerPicture(image, None, self._profile, key=pixel_key(image))
        if self._is_checked:
            return LayerPicture(image, path, self._profile)
        proper, profile = read_picture(path)
        if np.array_equal(proper, image):
            return LayerPicture(image, path, profile, misread=self._is_planar)
        # napari's reader ignores EXIF rotation, takes CMYK for RGBA, and cuts 16-bit colour.
        if np.array_equal(imageio.v3.imread(path), self._as_opened):
            return LayerPicture(proper, path, profile, misread=True)
        if proper.shape == image.shape and look_alike(proper, image):
            return LayerPicture(image, path, profile)
        return LayerPicture(image, None, profile, key=pixel_key(image))

    def _stack_key(self, path: Path | None) -> Path:
        """The one that the same pictures have as a clip, so that both share their corrections."""
        from napari_fet.io import video  # PyAV is slow to import

        if path and path.suffix.lower() in video.SUFFIXES and path.is_file():
            return path
        return stack_key(math.prod(self._full.shape[: len(self.index)]), self.picture_at)

    def settle(self, picture: LayerPicture) -> None:
        """On the main thread: make a misread layer show the proper picture."""
        layer = self.layer
        if layer.data is not self.data:
            return
        if picture.misread and layer.rgb == pixels.is_colour(picture.image) and not self.index:
            layer.data = self.data = picture.image
            layer.contrast_limits_range = layer.contrast_limits = (
                0,
                pixels.white_level(picture.image),
            )

    def is_current(self, viewer: Viewer) -> bool:
        is_showing = self._is_planar or shown_index(viewer, self.layer) == self.index
        return self.layer.data is self.data and is_showing


def _has_colour_planes(layer: ImageLayer) -> bool:
    """napari takes the colours of an ImageJ composite for a stack of three pictures."""
    path = Path(layer.source.path or "")
    is_likely = layer.ndim == 3 and not layer.rgb and layer.level_shapes[0][0] == 3
    if not (is_likely and path.suffix.lower() in (".tif", ".tiff") and path.is_file()):
        return False
    from napari_fet.io.tiff import has_colour_planes

    return has_colour_planes(path)


def _picture_axes(layer: Layer) -> tuple[int, int]:
    """Channels that napari took for a stack's columns come after the picture's two axes."""
    is_flat = isinstance(layer, ImageLayer) and layer.ndim == 3 and not layer.rgb
    return (0, 1) if is_flat and layer.level_shapes[0][2] <= 4 else (layer.ndim - 2, layer.ndim - 1)


def shown_index(viewer: Viewer, layer: Layer) -> tuple[int, ...]:
    """Which picture of a stack the sliders show; nothing for a single picture."""
    leading = _picture_axes(layer)[0]
    if not leading:
        return ()
    position = np.rint(layer.world_to_data(viewer.dims.point)[:leading]).astype(int)
    return tuple(position.clip(0, np.array(layer.level_shapes[0][:leading]) - 1).tolist())


def placement_of(layer: Layer) -> Placement:
    """Where the layer's picture lies in the world."""
    axes = list(_picture_axes(layer))
    corners: Any = np.zeros((3, layer.ndim))
    corners[[1, 2], axes] = 1
    origin, down, across = (np.array(layer.data_to_world(corner))[axes] for corner in corners)
    return np.r_[np.c_[down - origin, across - origin, origin], [[0, 0, 1]]]


def require(layer: Layer | None, role: str) -> Layer:
    if layer is None:
        raise InputError(f"Choose a layer for the {role}. File > Open Sample has examples.")
    return layer


def layer_for(viewer: Viewer, path: StrPath, picture: Picture) -> ImageLayer:
    """The layer that shows a picture file, added if there is none."""
    path = Path(path)
    for layer in viewer.layers:
        if layer.metadata.get(PATH) == path and np.array_equal(layer.data, picture.image):
            return layer
    metadata = {PATH: path, PROFILE: picture.profile}
    rgb, limits = pixels.is_colour(picture.image), (0, pixels.white_level(picture.image))
    return viewer.add_image(
        picture.image, name=path.stem, rgb=rgb, contrast_limits=limits, metadata=metadata
    )
