"""Keep small matrix products on one thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_limiting = threading.RLock()  # the limit is the whole process's, so it is set and undone in turn


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS threads wait for each other, and then spin, far longer than these products take."""
    with _limiting, _controller().limit(limits=1, user_api="blas"):
        yield
