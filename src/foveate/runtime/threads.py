"""Sharing one job among the cores. The kernels release the GIL, so threads are enough."""

import atexit
import gc
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from threading import Lock
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_limiting = Lock()
_limits: list[Any] = []


def cores() -> int:
    if (limit := os.environ.get("FOVEATE_THREADS", "")).isdecimal():
        return max(1, int(limit))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def tune_process() -> None:
    """For a process that is foveate's own, before it imports numpy."""
    # Work is shared out by file; the matrix library's own threads would only compete with that.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing and compiling make millions of objects that live to the end, and are not worth
    # searching for cycles: that would take a fifth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@contextmanager
def one_matrix_thread() -> Iterator[None]:
    """Our products are small, and on a busy computer sharing them out takes ten times as long.

    The setting is the whole process's, so it is put back when the last thread leaves.
    """
    with _limiting:
        _limits.append(_limits[0] if _limits else _matrix_libraries().limit(limits=1))
    try:
        yield
    finally:
        with _limiting:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


@cache
def _matrix_libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def in_threads(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int | None = None,
    ahead: int = 2,
) -> Iterator[Result]:
    """Yield `work(item)` in the items' order, running only a little ahead so memory stays flat."""
    workers = workers or cores()
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(copy_context().run, work, item))
            if len(running) > ahead * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
