"""Opening inputs within a limit, and writing outputs atomically."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from napari_fet.errors import InputError, OutputError

StrPath = str | os.PathLike[str]

_promised_new: set[Path] = set()  # checked without leave to overwrite, and not yet written


def check_input(path: StrPath, max_megabytes: int | None = None) -> Path:
    """Refuse a file that is missing, unreadable, empty or too large, before reading any of it."""
    path = Path(path)
    if not path.is_file():
        cause = "this is not a file" if path.exists() else "there is no such file"
        raise InputError(f"{path}: {cause}. Check the path.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path}: you may not read this file. Check its permissions.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path}: the file is empty. Save or copy it again.")
    if max_megabytes is not None and size > max_megabytes * 10**6:
        raise InputError(
            f"{path}: the file has {size / 10**6:.0f} MB, over the limit of {max_megabytes} MB "
            "for its kind. Split or shrink it."
        )
    return path


def check_output(path: StrPath, overwrite: bool, inputs: Iterable[StrPath | None] = ()) -> Path:
    """Refuse to replace an input, or to replace anything else unless `overwrite` asks for it.

    That holds until the file is written: `atomic` keeps one that has appeared meanwhile.
    """
    path = Path(path)
    _promised_new.discard(_real(path))
    if not path.exists():
        if not overwrite:
            _promised_new.add(_real(path))
        return path
    if any(other and Path(other).exists() and path.samefile(other) for other in inputs):
        raise OutputError(f"{path}: this is one of the inputs. Choose another name.")
    if not overwrite:
        raise OutputError(
            f"{path}: this exists already. Choose another name, or ask to replace it "
            "(--overwrite, or overwrite=True in Python)."
        )
    return path


def _real(path: StrPath) -> Path:
    return Path(os.path.realpath(path))


def check_suffix(path: StrPath, suffixes: Collection[str], name: str = "the name") -> str:
    """Refuse an output whose suffix is none of `suffixes`, and return it in lower case."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise OutputError(f"{path}: end {name} with one of {', '.join(suffixes)}.")
    return suffix


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Give a hidden temporary path with the same suffix, and move it into place on success.

    A full disk, an error or a kill leaves what was at `path` whole. Missing folders are made.
    The block may make a folder there instead of a file, if `path` does not exist yet.
    """
    path = _real(path)  # so that a link is written through, not replaced
    partial = path.with_name(f".partial-{secrets.token_hex(6)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if partial.is_file():
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            if path.is_file():
                shutil.copymode(path, partial)
        if path in _promised_new:
            check_output(path, overwrite=False)
        partial.replace(path)
    except OSError as error:
        raise OutputError(
            f"{path}: cannot write here ({error.strerror or error}). "
            "Free some space or choose another place."
        ) from error
    finally:
        _promised_new.discard(path)
        shutil.rmtree(partial, ignore_errors=True)
        with suppress(OSError):
            partial.unlink()


def write_bytes(path: StrPath, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)
