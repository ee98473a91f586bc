"""Stored things, such as workspaces: a zip of one JSON document and the arrays it refers to."""

import json
import math
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from napari_fet.errors import FetError, InputError, OutputError, naming
from napari_fet.io.files import StrPath, atomic, check_input, check_output

_MAX_DOCUMENT_BYTES = 50 * 10**6
_ARRAY, _BYTES = "$array", "$bytes"


@dataclass(frozen=True)
class ArchiveFormat:
    """One kind of stored thing. `remedy` says what to do about one that is too large."""

    kind: str
    suffix: str
    version: int
    max_megabytes: int
    remedy: str

    @property
    def _document(self) -> str:
        return f"{self.kind}.json"

    @property
    def _heading(self) -> dict[str, Any]:
        return {"format": f"napari-fet {self.kind}", "version": self.version}

    @property
    def _too_large(self) -> str:
        return f"the {self.kind} is over {self.max_megabytes} MB unpacked. {self.remedy}"

    def check_name(self, path: StrPath) -> None:
        if Path(path).suffix.lower() != self.suffix:
            raise OutputError(f"{path}: end the {self.kind}'s name with {self.suffix}.")

    def write(self, path: StrPath, content: dict[str, Any], overwrite: bool = False) -> None:
        """Write `content`, which is JSON but for arrays and bytes, atomically."""
        self.check_name(path)
        arrays: list[Any] = []

        def refer(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            is_bytes = isinstance(value, bytes)
            arrays.append(np.frombuffer(value, np.uint8) if is_bytes else value)
            return {_BYTES if is_bytes else _ARRAY: len(arrays) - 1}

        document = json.dumps(self._heading | content, default=refer, indent=1)
        size = sum(math.prod(array.shape) * array.dtype.itemsize + 256 for array in arrays)
        if size + len(document) > self.max_megabytes * 10**6:
            raise OutputError(f"{path}: {self._too_large}")
        with (
            atomic(check_output(path, overwrite)) as partial,
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr(self._document, document)
            for number, array in enumerate(arrays):
                with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                    npy.write_array(member, np.asarray(array), allow_pickle=False)

    def read(self, path: StrPath) -> dict[str, Any]:
        """The content that `write` was given, with the `version` that it was written in."""
        path = check_input(path, self.max_megabytes)
        with naming(path):
            try:
                with zipfile.ZipFile(path) as archive:
                    return self._content(archive)
            except FetError:
                raise
            except Exception as error:  # zip, JSON and NumPy raise a dozen types on a damaged file
                raise InputError(
                    f"this is no {self.kind}, or it is damaged ({error}). Save or copy it again."
                ) from error

    def _content(self, archive: zipfile.ZipFile) -> dict[str, Any]:
        unpacked = sum(member.file_size for member in archive.infolist())
        if (
            unpacked > self.max_megabytes * 10**6
            or archive.getinfo(self._document).file_size > _MAX_DOCUMENT_BYTES
        ):
            raise InputError(self._too_large)
        text = archive.read(self._document)
        heading = json.loads(text)
        if heading["format"] != self._heading["format"]:
            raise ValueError("it has another format")
        if heading["version"] > self.version:
            raise InputError(
                f"the {self.kind} has format version {heading['version']}, from a newer "
                f"napari-fet; this one reads up to version {self.version}. Upgrade napari-fet."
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
