"""Files that are fetched once, checked, and kept in the user's cache."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from napari_fet.errors import FetError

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


def download(url: str, name: str, sha256: str | None, timeout: float = 30) -> Path:
    """Fetch `url` into the cache, unless it is there. Give up after `timeout` silent seconds."""
    import pooch  # slow to import and seldom needed

    pooch.get_logger().setLevel("WARNING")
    report = reporting.get()
    downloader = pooch.HTTPDownloader(progressbar=_Bar(report) if report else True, timeout=timeout)
    try:
        return Path(pooch.retrieve(url, sha256, name, cache_folder(), downloader=downloader))
    except ValueError as error:
        raise FetError(f"{url} sent another file than expected. Try again later.") from error
    except OSError as error:
        cause = type(error).__name__
        raise FetError(f"{url} could not be fetched ({cause}). Check the connection.") from error
