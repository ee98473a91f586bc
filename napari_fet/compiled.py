"""The one way in which loops are compiled."""

import threading
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` with `options`: free of the GIL, dividing as NumPy does, and cached on disk.

    numba is slow to load, so that waits for the first call. One such loop cannot call another.
    """
    options = {"nogil": True, "error_model": "numpy", **options}

    def decorate(function: Callable[..., Any]) -> Any:
        @cache
        def loop() -> Any:
            import numba

            try:
                return _one_process_at_a_time(numba.njit(cache=True, **options)(function))
            except RuntimeError:  # neither the installation nor the home folder can be written to
                return numba.njit(**options)(function)

        return wraps(function)(lambda *arguments: loop()(*arguments))

    return decorate


def _one_process_at_a_time(loop: Any) -> Any:
    """Two that cache a loop at once can file one type's code under another, and so it stays."""
    from filelock import FileLock

    lock = FileLock(Path(loop.stats.cache_path, f"{loop.__module__}.{loop.__name__}.lock"))
    loop.compile = lock(loop.compile)
    return loop


def load_meanwhile() -> None:
    """Load numba on another thread, for a command that has pictures to read first."""
    import numpy  # noqa: F401  # two threads must not both begin to import it

    threading.Thread(target=_nothing, name="napari-fet-numba").start()


@compiled()
def _nothing() -> None:
    pass
