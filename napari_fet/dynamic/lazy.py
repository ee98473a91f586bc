"""Frames that are computed when they are asked for, and a little before."""

import operator
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from napari_fet.pixels import Image

T = TypeVar("T")

WORKERS = min(os.cpu_count() or 1, 4)


class LazyStack:
    """An array whose pictures along the first axis come from a function. napari shows it as is."""

    def __init__(
        self, frame: Callable[[int], Image], shape: tuple[int, ...], dtype: DTypeLike
    ) -> None:
        self._frame, self.shape, self.dtype = frame, shape, np.dtype(dtype)

    def frame(self, index: int) -> Image:
        return self._frame(index)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Image]:
        return map(self.frame, range(len(self)))

    def __getitem__(self, key: Any) -> Image:
        first, *rest = key if isinstance(key, tuple) else (key,)
        if first is Ellipsis:
            first, rest = slice(None), [Ellipsis, *rest]
        if np.ndim(first) == 0 and not isinstance(first, slice):
            return self.frame(self.counted(first))[tuple(rest)]
        numbers = np.arange(len(self))[first]
        part = np.broadcast_to(0, self.shape[1:])[tuple(rest)]
        stack = np.empty((len(numbers), *part.shape), self.dtype)
        for place, number in enumerate(numbers):
            stack[place] = self.frame(int(number))[tuple(rest)]
        return stack

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Image:
        return np.asarray(self[:], dtype)

    def counted(self, index: int) -> int:
        """`index` counted from the start, as a list would take it."""
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no frame {index}; there are {len(self)}.")
        return int(index) % len(self)


class ReadAhead(Generic[T]):
    """Keeps the latest few results. While they are asked for in order, it starts on the next."""

    def __init__(self, count: int, ahead: int, workers: int = WORKERS) -> None:
        self._count, self._ahead = count, ahead
        self._futures: dict[int, Future[T]] = {}
        self._last = -1
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(workers, "napari-fet-frames")

    def get(self, index: int, compute: Callable[[int], T]) -> T:
        # `compute` is not kept: that would make a cycle, and free the frames only much later.
        with self._lock:
            # A player that cannot keep up skips frames, and one may run backwards.
            stride, self._last = index - self._last, index
            ahead = self._ahead if 0 < abs(stride) <= 3 else 0
            coming = [index + stride * step for step in range(ahead + 1)]
            for number in coming:
                if 0 <= number < self._count and number not in self._futures:
                    self._futures[number] = self._pool.submit(compute, number)
            future = self._futures[index]
            if stride:
                for number in self._futures.keys() - {*coming, index - 1, index + 1}:
                    self._futures.pop(number).cancel()
        try:
            return future.result()
        except CancelledError:  # by another reader, who is somewhere else
            return compute(index)
