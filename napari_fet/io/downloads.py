"""Files that are fetched once, checked, and kept in the user's cache."""

import os
from pathlib import Path
from typing import Any

import pooch

from napari_fet.errors import FetError


def cache_folder() -> Path:
    return Path(os.environ.get("NAPARI_FET_CACHE") or pooch.os_cache("napari-fet"))


def download(url: str, name: str, sha256: str | None, progress: Any = True) -> Path:
    """Fetch `url` into the cache, unless it is there. `progress` is a tqdm-like bar, or a bool."""
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=progress, timeout=30)
    try:
        return Path(pooch.retrieve(url, sha256, name, cache_folder(), downloader=downloader))
    except ValueError as error:
        raise FetError(f"{url} sent another file than expected. Try again later.") from error
    except OSError as error:
        cause = type(error).__name__
        raise FetError(f"{url} could not be fetched ({cause}). Check the connection.") from error
