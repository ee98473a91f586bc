"""A trained frontalizer, and its file: a NumPy archive with a version and no pickle."""

import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import ModelError
from napari_fet.frontal import atlas
from napari_fet.frontal.archive import read_arrays
from napari_fet.frontal.cascade import Stage
from napari_fet.frontal.eigenfaces import Eigenfaces, covered
from napari_fet.frontal.turn_effects import TurnEffects
from napari_fet.io.files import StrPath, check_input, check_output, write_bytes

SHIPPED = Path(__file__).parent.parent / "data" / "frontalizer.npz"
VERSION = 1
MAX_MEGABYTES = 50
_KIND = "a model from `napari-fet train frontalizer`"


@dataclass(frozen=True, eq=False)
class Frontalizer:
    """The shape cascade, the eigenfaces, what a turn does to a texture, and the data's credit."""

    stages: tuple[Stage, ...]
    eigenfaces: Eigenfaces
    turn_effects: TurnEffects
    credit: str = ""

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        check_output(path, overwrite)
        modes, buffer = self.eigenfaces.modes, io.BytesIO()
        units = np.abs(modes).max(axis=(1, 2), keepdims=True) / 127 + 1e-12
        np.savez_compressed(
            buffer,
            version=VERSION,
            credit=self.credit,
            centres=[stage.centres for stage in self.stages],
            gammas=[stage.gamma for stage in self.stages],
            weights=[stage.weights for stage in self.stages],
            mean_face=self.eigenfaces.mean,
            eigenfaces=np.rint(modes / units).astype(np.int8),
            eigenface_units=units,
            pan=self.turn_effects.pan,
            slip=self.turn_effects.slip,
            shading=self.turn_effects.shading,
        )
        write_bytes(path, buffer.getvalue())


def load_frontalizer(path: StrPath | None = None) -> Frontalizer:
    """The model at `path`, or the shipped one; read once for each version of its file."""
    file = check_input(path or SHIPPED, MAX_MEGABYTES)
    return _load(file.absolute(), file.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _load(path: Path, _modified: int) -> Frontalizer:
    arrays = read_arrays(path, _KIND, MAX_MEGABYTES)

    def numbers(name: str, *shape: int, dtype: Any = np.float32) -> NDArray[Any]:
        array = arrays[name].astype(dtype, casting="same_kind").reshape(shape)
        if not array.size or not (np.abs(array) < 1e9).all():
            raise ValueError(name)
        return array

    try:
        if (version := int(numbers("version"))) != VERSION:
            raise ModelError(
                f"{path}: this model has format {version}, and this napari-fet reads {VERSION}. "
                "Update napari-fet, or train the model again."
            )
        gammas, width = numbers("gammas", -1).tolist(), 2 * scheme.COUNT
        centres = numbers("centres", len(gammas), -1, width, dtype=float)
        weights = numbers("weights", len(gammas), width + centres.shape[1] + 1, width, dtype=float)
        modes = numbers("eigenfaces", -1, len(covered()), 3)
        modes *= numbers("eigenface_units", len(modes), 1, 1)
        size, pan = atlas.WINDOW.shape, float(numbers("pan"))
        if min(pan, *gammas) <= 0:
            raise ValueError(pan)
        return Frontalizer(
            tuple(map(Stage, centres, gammas, weights)),
            Eigenfaces(numbers("mean_face", len(covered()), 3), modes),
            TurnEffects(pan, numbers("slip", *size, 2), numbers("shading", *size, 3)),
            str(arrays["credit"]),
        )
    except (KeyError, ValueError, TypeError) as error:
        raise ModelError(
            f"{path}: this is not {_KIND}, or it is damaged. Choose another."
        ) from error
