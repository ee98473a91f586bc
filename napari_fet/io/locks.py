"""File locks, so that one process at a time reads, changes and writes a file."""

import errno
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from napari_fet.errors import OutputError
from napari_fet.io.files import write_error

_TIMEOUT = 10  # seconds


def supports_locks(folder: Path) -> bool:
    """Whether the system can lock files in this folder. Some network drives cannot."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
    except OSError as error:
        return error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
    return True


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock beside `path`, where other users see it too, and leave no file behind."""
    from filelock import FileLock, SoftFileLock, Timeout  # slow to import

    file = path.with_name(f".{path.name}.lock")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        is_native = supports_locks(file.parent)
        lock = (FileLock if is_native else SoftFileLock)(file, timeout=_TIMEOUT, mode=0o666)
        lock.acquire(poll_interval=0.01)
    except Timeout as error:
        raise OutputError(
            f"{path}: another program is saving this file. If none is, delete {file.name}."
        ) from error
    except OSError as error:
        raise write_error(path, error) from error
    try:
        yield
    finally:
        if is_native:  # a waiting process notices that the file is gone, and makes a new one
            with suppress(OSError):
                file.unlink()
        lock.release()
