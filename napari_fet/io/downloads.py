"""Files that are fetched once, checked, and kept in the user's cache."""

import errno
import logging
import os
import tempfile
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from napari_fet.errors import FetError
from napari_fet.io.files import write_error

logger = logging.getLogger(__name__)

reporting: ContextVar[Callable[[int, int], None] | None] = ContextVar("reporting", default=None)
"""Told (done, total) of any download, however deep in a job. Without it, stderr gets a bar."""


@dataclass
class _Bar:
    """What pooch expects of a progress bar."""

    report: Callable[[int, int], None]
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        before, self.done = self.done, self.done + count
        if before >> 18 != self.done >> 18:  # not for every small chunk
            self.report(self.done, self.total)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self.report(0, 0)


def cache_folder() -> Path:
    return Path(os.environ.get("NAPARI_FET_CACHE") or platformdirs.user_cache_dir("napari-fet"))


def cached_path(name: str) -> Path:
    """Where a download is or will be. A temporary folder stands in for an unwritable cache."""
    folder = cache_folder()
    if os.path.isfile(folder / name):  # noqa: PTH113
        return folder / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(_temporary_cache(folder).name)
    return folder / name


@cache
def _temporary_cache(_instead_of: Path) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="napari-fet-")


def download(url: str, name: str, sha256: str | None, timeout: float = 30) -> Path:
    """Fetch `url` into the cache, unless it is there. Give up after `timeout` silent seconds."""
    import pooch  # slow to import and seldom needed

    pooch.get_logger().setLevel("WARNING")
    report, path = reporting.get(), cached_path(name)
    if not path.is_relative_to(cache_folder()):
        logger.warning(
            "%s cannot be written to, so downloads are not kept. Set NAPARI_FET_CACHE to a folder "
            "that can.",
            cache_folder(),
        )
    downloader = pooch.HTTPDownloader(progressbar=_Bar(report) if report else True, timeout=timeout)
    try:
        return Path(pooch.retrieve(url, sha256, path.name, path.parent, downloader=downloader))
    except ValueError as error:
        raise FetError(f"{url} sent another file than expected. Try again later.") from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES):
            raise write_error(path, error) from error
        cause = type(error).__name__
        raise FetError(f"{url} could not be fetched ({cause}). Check the connection.") from error
