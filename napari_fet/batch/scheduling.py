"""Where a batch's tasks run: on Dask's local scheduler, or on a cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from itertools import islice
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any, Protocol

import cv2
from dask.local import get_async
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_limits

from napari_fet.batch.settings import RunSettings
from napari_fet.errors import FetError
from napari_fet.process import tune_memory
from napari_fet.release import release

Call = Callable[[], Any]
Receive = Callable[[int, Any], None]
"""Takes a call's number and its result, or the `WorkerLost` that came instead."""

PROCESSES_FROM = 300  # results; for fewer, threads are done before processes have caught up
_QUEUED = 2  # tasks a worker, so that none waits while the last results are written
_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60


class WorkerLost(FetError):
    """A worker died in a task."""


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def run(self, calls: Sequence[Call], receive: Receive) -> None:
        """Run the calls, and pass each result to `receive` on this thread as soon as it is in."""


@contextmanager
def start_workers(settings: RunSettings, results: int) -> Iterator[Workers]:
    """Workers for a job of about that many `results`."""
    if settings.scheduler:
        with _connected(settings.scheduler) as client:
            yield _Cluster(client)
        return
    count = settings.workers or CPU_COUNT
    pool: Executor = ThreadPoolExecutor(count)
    if count > 1 and results >= PROCESSES_FROM:
        count = min(count, 61) if sys.platform == "win32" else count  # Windows waits on no more
        pool = ProcessPoolExecutor(count, _Context(), _start_process)
    with _one_blas_thread():
        try:
            yield _Local(pool, count)
        finally:
            pool.shutdown(cancel_futures=True)


def _one_blas_thread() -> Any:
    """A sum's last bit depends on how many threads share it, and results must not."""
    import_module("scipy.linalg")  # only libraries that are loaded can be limited
    return threadpool_limits(1, "blas")


@cache
def _own_process() -> None:
    """Settle a process that is the batch's alone: there is one task a core already."""
    cv2.setNumThreads(1)
    _one_blas_thread()


class _Local:
    def __init__(self, pool: Executor, count: int) -> None:
        self._pool, self.count = pool, count

    def run(self, calls: Sequence[Call], receive: Receive) -> None:
        def finished(key: tuple[str, int], boxed: list[Any], *_state: Any) -> None:
            receive(key[1], boxed.pop())  # Dask keeps the box until the end, but not the pictures

        graph = {("batch", number): (_boxed, call) for number, call in enumerate(calls)}
        callbacks = [(None, None, None, finished, None)]
        try:
            get_async(
                self._pool.submit,
                _QUEUED * self.count,
                graph,
                list(graph),
                callbacks=callbacks,
                chunksize=1,
            )
        except BrokenExecutor as error:
            raise WorkerLost(
                "A worker died, perhaps for lack of memory. Run again with fewer workers to "
                "finish the rest."
            ) from error


def _boxed(call: Call) -> list[Any]:
    return [call()]


class _Process(SpawnProcess):
    def start(self) -> None:
        # A spawned process first runs the main script again, which might open another napari.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = main


class _Context(SpawnContext):
    Process = _Process


def _start_process() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends the pool
    threading.Thread(target=end_with_parent, daemon=True).start()
    tune_memory()
    _own_process()


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise FetError(
            "A scheduler needs Dask's distributed package. Install napari-fet's cluster extra."
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FetError(
            f"{address}: no Dask scheduler answers here ({error}). Check the address."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, _WORKER_SECONDS)
        except TimeoutError as error:
            raise FetError(f"{address}: the scheduler has no workers. Start some.") from error
        ours = release()
        for worker, theirs in client.run(release, on_error="return").items():
            if theirs != ours:
                raise FetError(f"{worker}: this worker lacks napari-fet {ours}. Install it there.")
        yield client


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    @property
    def count(self) -> int:
        with self._losses():
            return max(sum(self._client.nthreads().values()), 1)

    def run(self, calls: Sequence[Call], receive: Receive) -> None:
        from distributed import KilledWorker, as_completed

        waiting, numbers = enumerate(calls), {}
        running = as_completed(loop=self._client.loop)

        def submit(count: int) -> None:
            for number, call in islice(waiting, count):
                future = self._client.submit(_on_cluster, call, pure=False)
                numbers[future.key] = number
                running.add(future)

        with self._losses():
            submit(_QUEUED * self.count)
        for future in running:
            with self._losses():
                try:
                    result = future.result()
                except KilledWorker:
                    result = WorkerLost("Every worker that tried this died. Give them more memory.")
                submit(1)
            receive(numbers.pop(future.key), result)

    @contextmanager
    def _losses(self) -> Iterator[None]:
        from distributed.client import ClosedClientError

        try:
            yield
        except (OSError, CancelledError, ClosedClientError) as error:
            raise WorkerLost("The scheduler was lost. Run again to finish the rest.") from error


def _on_cluster(call: Call) -> Any:
    _own_process()
    return call()
