"""Compile inner loops with numba, and cache them on disk where that works."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

_LOCK_TIMEOUT = 30  # seconds


class _CacheError(Exception):
    """The cache could not be locked, read or written."""


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` with `options`: free of the GIL, dividing as NumPy does, and cached on disk.

    numba is slow to load, so that waits for the first call. One such loop cannot call another.
    If anything is wrong with the cache, the loop is compiled without it.
    """
    options = {"nogil": True, "error_model": "numpy", **options}

    def decorate(function: Callable[..., Any]) -> Any:
        use_cache = True

        @cache
        def loop(cached: bool) -> Any:
            import numba

            if cached:
                with suppress(RuntimeError):  # numba found no folder that it can write to
                    return _with_guarded_cache(numba.njit(cache=True, **options)(function))
            return numba.njit(**options)(function)

        @wraps(function)
        def call(*arguments: Any) -> Any:
            nonlocal use_cache
            try:
                return loop(use_cache)(*arguments)
            except _CacheError:
                use_cache = False
            return loop(use_cache)(*arguments)

        return call

    return decorate


def _with_guarded_cache(loop: Any) -> Any:
    """Lock the cache: two processes at once can file one type's code under another, for good."""
    from filelock import FileLock

    path = Path(loop.stats.cache_path, f"{loop.__module__}.{loop.__name__}.lock")
    compile_with_cache = loop.compile

    def compile_under_lock(signature: Any) -> Any:
        try:
            with FileLock(path, timeout=_LOCK_TIMEOUT, mode=0o666):
                return compile_with_cache(signature)
        except Exception as error:  # an error in the loop itself comes again without the cache
            raise _CacheError from error

    loop.compile = compile_under_lock
    return loop


def load_meanwhile() -> None:
    """Load numba on another thread, for a command that has pictures to read first."""
    import numpy  # noqa: F401  # two threads must not both begin to import it

    threading.Thread(target=_nothing, name="napari-fet-numba").start()


@compiled()
def _nothing() -> None:
    pass
