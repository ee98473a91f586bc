"""NumPy archives, read without pickle and within a limit."""

from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from napari_fet.errors import ModelError
from napari_fet.io.files import StrPath, check_input


def read_arrays(path: StrPath, kind: str, max_megabytes: int) -> dict[str, NDArray[Any]]:
    """Every array of the .npz file at `path`, which should be `kind`."""
    path = check_input(path, max_megabytes)
    try:
        with ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= max_megabytes * 10**6:
            with np.load(path, allow_pickle=False) as arrays:
                return {name: np.asarray(arrays[name]) for name in arrays}
    except Exception as error:  # zip, zlib and NumPy raise many types on a damaged file
        raise ModelError(
            f"{path}: this is not {kind}, or it is damaged. Choose another."
        ) from error
    raise ModelError(f"{path}: this unpacks to over {max_megabytes} MB, too much for {kind}.")
