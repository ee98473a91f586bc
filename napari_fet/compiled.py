"""The one way in which loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` with `options`: free of the GIL, dividing as NumPy does, and cached on disk."""
    options = {"nogil": True, "error_model": "numpy", **options}

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # neither the installation nor the home folder can be written to
            return numba.njit(**options)(function)

    return decorate
