"""Sharing one job among the cores. The kernels release the GIL, so threads are enough."""

import atexit
import gc
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS_VARIABLE = "FOVEATE_THREADS"


def cores() -> int:
    if (limit := os.environ.get(THREADS_VARIABLE, "")).isdecimal():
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


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """Yield `work(item)` in the items' order, running only a little ahead so memory stays flat."""
    workers = workers or cores()
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(copy_context().run, work, item))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
