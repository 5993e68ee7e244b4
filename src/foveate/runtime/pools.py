"""Where jobs run: threads, processes or a Dask cluster, each behind an Executor."""

import ctypes
import os
import platform
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache
from typing import Any

from foveate.core.errors import FoveateError, UsageError
from foveate.runtime.threads import THREADS_VARIABLE, one_matrix_thread

Work = Callable[[Any], Any]
_CONNECT_TIMEOUT_S = 10
_MOST_PROCESSES_ON_WINDOWS = 61
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3

_installed: list[Work] = []


@dataclass(frozen=True)
class WorkerPool:
    """Workers that already hold the work, so that a job sends only its item."""

    executor: Executor
    call: tuple[Any, ...]
    size: int
    death: tuple[type[BaseException], ...] = ()
    """What a job raises when its worker has died."""
    most_at_once: int = 1
    """Items go in lots of up to this many, where sending one is costly."""

    def submit(self, items: list[Any]) -> Future[list[Any]]:
        return self.executor.submit(*self.call, items)


@contextmanager
def threads(work: Work, size: int) -> Iterator[WorkerPool]:
    context, pool = copy_context(), ThreadPoolExecutor(size)
    with one_matrix_thread():
        try:
            yield WorkerPool(pool, (lambda items: context.copy().run(_apply, work, items),), size)
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def processes(work: Work, size: int) -> Iterator[WorkerPool]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    import cloudpickle

    size = min(size, _MOST_PROCESSES_ON_WINDOWS) if sys.platform == "win32" else size
    pool = ProcessPoolExecutor(size, get_context("spawn"), _install, (cloudpickle.dumps(work),))
    try:
        yield WorkerPool(pool, (_run_installed,), size, (BrokenProcessPool,))
    finally:
        pool.shutdown(cancel_futures=True)


def is_light(work: Work, most_bytes: int) -> bool:
    """Whether the work, as sent to each process, is no larger than this."""
    import cloudpickle

    class Scale:
        weight = 0

        def write(self, piece: bytes) -> None:
            self.weight += memoryview(piece).nbytes
            if self.weight > most_bytes:
                raise OverflowError

    try:
        cloudpickle.dump(work, Scale())
    except OverflowError:
        return False
    return True


def _install(sent: bytes) -> None:
    import cloudpickle
    import cv2

    # The parent answers Ctrl-C, and has started a process for every core.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ[THREADS_VARIABLE] = "1"
    cv2.setNumThreads(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _installed.append(cloudpickle.loads(sent))


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run_installed(items: list[Any]) -> list[Any]:
    return _apply(_installed[0], items)


@contextmanager
def cluster(work: Work, address: str) -> Iterator[WorkerPool]:
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "--cluster needs Dask. Install foveate with its `cluster` extra."
        ) from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise FoveateError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_S)
        except TimeoutError:
            raise FoveateError(
                f"The cluster has no workers. Start some with `dask worker {address}`."
            ) from None
        # As a task's result, the work is sent once and outlives any one worker.
        held = client.submit(_Sealed(work).open, pure=False)
        executor = client.get_executor(pure=False)
        try:
            size = sum(client.nthreads().values())
            yield WorkerPool(
                executor,
                (_apply_on_cluster, held),
                size,
                (distributed.KilledWorker,),
                most_at_once=16,
            )
        finally:
            executor.shutdown(wait=False)


@dataclass(frozen=True)
class _Sealed:
    """Keeps Dask from searching the work's insides for tasks."""

    work: Work

    def open(self) -> Work:
        return self.work


def _apply_on_cluster(work: Work, items: list[Any]) -> list[Any]:
    _tune_worker()
    return _apply(work, items)


@cache
def _tune_worker() -> None:
    import cv2

    cv2.setNumThreads(1)
    # Dask has glibc hand back every freed array, which doubles the time of a picture's maps.
    if platform.libc_ver()[0] == "glibc":
        for setting, megabytes in (_TRIM_THRESHOLD, 64), (_MMAP_THRESHOLD, 32):
            ctypes.CDLL(None).mallopt(setting, megabytes << 20)


def _apply(work: Work, items: list[Any]) -> list[Any]:
    return [work(item) for item in items]
