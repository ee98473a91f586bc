"""Workspace files: a zip of one JSON document and the arrays that it refers to."""

import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from napari_fet.errors import FetError, InputError, OutputError, naming
from napari_fet.io.files import StrPath, atomic, check_input, check_output

SUFFIX = ".fet"
FORMAT, VERSION = "napari-fet workspace", 2
MAX_UNPACKED_MEGABYTES = 4000
_MAX_DOCUMENT_BYTES = 50 * 10**6
_DOCUMENT = "workspace.json"
_ARRAY, _BYTES = "$array", "$bytes"


def write_workspace(path: StrPath, content: dict[str, Any], overwrite: bool = False) -> None:
    """Write `content`, which is JSON but for arrays and bytes, atomically."""
    if Path(path).suffix.lower() != SUFFIX:
        raise OutputError(f"{path}: end a workspace's name with {SUFFIX}.")
    arrays: list[Any] = []

    def refer(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        is_bytes = isinstance(value, bytes)
        arrays.append(np.frombuffer(value, np.uint8) if is_bytes else value)
        return {_BYTES if is_bytes else _ARRAY: len(arrays) - 1}

    document = json.dumps(
        {"format": FORMAT, "version": VERSION, **content}, default=refer, indent=1
    )
    size = sum(math.prod(array.shape) * array.dtype.itemsize + 256 for array in arrays)
    if size + len(document) > MAX_UNPACKED_MEGABYTES * 10**6:
        raise OutputError(
            f"{path}: the layers are over {MAX_UNPACKED_MEGABYTES} MB unpacked. Delete some first."
        )
    with (
        atomic(check_output(path, overwrite)) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_DOCUMENT, document)
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(array), allow_pickle=False)


def read_workspace(path: StrPath) -> dict[str, Any]:
    """The content that `write_workspace` was given."""
    path = check_input(path, MAX_UNPACKED_MEGABYTES)
    with naming(path):
        try:
            with zipfile.ZipFile(path) as archive:
                return _read(archive)
        except FetError:
            raise
        except Exception as error:  # zip, JSON and NumPy raise a dozen types on a damaged file
            raise InputError(
                f"this is not a workspace, or it is damaged ({error}). Save or copy it again."
            ) from error


def _read(archive: zipfile.ZipFile) -> dict[str, Any]:
    unpacked = sum(member.file_size for member in archive.infolist())
    if (
        unpacked > MAX_UNPACKED_MEGABYTES * 10**6
        or archive.getinfo(_DOCUMENT).file_size > _MAX_DOCUMENT_BYTES
    ):
        raise InputError(
            f"the workspace is over {MAX_UNPACKED_MEGABYTES} MB unpacked. Save fewer layers."
        )
    text = archive.read(_DOCUMENT)
    heading = json.loads(text)
    if heading["format"] != FORMAT:
        raise ValueError("it has another format")
    if heading["version"] > VERSION:
        raise InputError(
            f"the workspace has format version {heading['version']}, from a newer napari-fet; "
            f"this one reads up to version {VERSION}. Upgrade napari-fet."
        )
    unread = set(archive.namelist())

    def resolve(table: dict[str, Any]) -> Any:
        if table.keys() not in ({_ARRAY}, {_BYTES}):
            return table
        name = f"{next(iter(table.values()))}.npy"
        unread.remove(name)  # each once, or a small file could ask for any amount of memory
        array = _read_array(archive, name)
        return array.tobytes() if _BYTES in table else array

    return json.loads(text, object_hook=resolve)


def _read_array(archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(name) as member:
        # NumPy sets aside whatever a header claims, so the claim is checked first.
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        if math.prod(shape) * dtype.itemsize > archive.getinfo(name).file_size:
            raise ValueError(f"{name} is cut short")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)
