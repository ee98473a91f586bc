"""One process at a time reads, changes and writes a file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from napari_fet.errors import OutputError

_PATIENCE = 10  # seconds


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock beside `path`, where other users see it too, and leave no file behind."""
    from filelock import FileLock  # slow to import

    file = path.with_name(f".{path.name}.lock")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(file, timeout=_PATIENCE, mode=0o666)
        lock.acquire(poll_interval=0.01)
    except OSError as error:
        cause = error.strerror or "another program is saving it"
        raise OutputError(f"{path}: cannot write here ({cause}). Choose another place.") from error
    try:
        yield
    finally:
        # Whoever waits notices that the file is gone, and makes a new one.
        with suppress(OSError):
            file.unlink()
        lock.release()
