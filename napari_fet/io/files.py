"""Opening inputs within a limit, and writing outputs atomically."""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from napari_fet.errors import InputError, OutputError

StrPath = str | os.PathLike[str]

_CLOCK_TICK = 50 * 10**6  # nanoseconds in which a file may change twice under one date
_SYSTEM_FILES = (".ds_store", ".directory", "thumbs.db", "ehthumbs.db", "desktop.ini")
_REMEDIES = {
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], "Free some space, or choose"),
    **dict.fromkeys([errno.EACCES, errno.EPERM], "Check the permissions, or choose"),
    errno.ENAMETOOLONG: "Shorten the name, or choose",
}

_promised_new: set[Path] = set()  # checked without leave to overwrite, and not yet written


def is_system_file(path: Path) -> bool:
    """Whether a file manager made this file by itself, as it does on opening a folder."""
    return path.name.lower() in _SYSTEM_FILES or path.name.startswith("._")


def relative_name(path: StrPath, folder: Path) -> str:
    """A path for a file that may be shared: from `folder`, or from another drive just its name."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        return Path(path).name


def change_stamp(path: Path) -> tuple[int, int] | None:
    """A key for caches, which changes when the file or folder may have. None if it is missing."""
    try:
        status, now = path.stat(), time.time_ns()
    except OSError:
        return None
    is_recent = abs(now - status.st_mtime_ns) < _CLOCK_TICK
    return now if is_recent else status.st_mtime_ns, status.st_size


def write_error(path: StrPath, error: OSError) -> OutputError:
    """The error for a failed write, with the system's cause and a remedy that fits it."""
    remedy = _REMEDIES.get(error.errno or 0, "Choose")
    return OutputError(
        f"{path}: cannot write here ({error.strerror or error}). {remedy} another place."
    )


def check_input(path: StrPath, max_megabytes: int | None = None) -> Path:
    """Refuse a file that is missing, unreadable, empty or too large, before reading any of it."""
    path = Path(path)
    try:
        size = path.stat().st_size
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"{path}: there is no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read this ({error.strerror}). Check the path.") from error
    if not path.is_file():
        raise InputError(f"{path}: this is not a file. Check the path.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path}: you may not read this file. Check its permissions.")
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
    if not os.path.exists(path):  # noqa: PTH110  # pathlib raises in a folder that is closed to us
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
        raise write_error(path, error) from error
    finally:
        _promised_new.discard(path)
        shutil.rmtree(partial, ignore_errors=True)
        with suppress(OSError):
            partial.unlink()


def write_bytes(path: StrPath, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)
