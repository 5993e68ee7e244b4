"""Running jobs on a Dask cluster, whose workers may die."""

import ctypes
import platform
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from foveate.core.errors import FoveateError, UsageError

if TYPE_CHECKING:
    from distributed import Client

Work = Callable[[Any], Any]
_CONNECT_TIMEOUT_S = 10
# Sending a task is costly, so each holds up to this many items.
_CHUNK_SIZE = 16
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def on_cluster(
    work: Work, items: Iterable[Any], address: str, ahead: int, lost: Work
) -> Iterator[Any]:
    """`work(item)` in the items' order, or `lost(item)` where that kills its worker."""
    waiting = deque(items)
    while waiting:
        yield from _until_a_worker_dies(work, waiting, address, ahead)
        if waiting:
            # Another job may have been the cause, so the first in line gets a try alone.
            alone = deque([waiting.popleft()])
            yield from _until_a_worker_dies(work, alone, address, ahead)
            yield from map(lost, alone)


def _until_a_worker_dies(
    work: Work, waiting: deque[Any], address: str, ahead: int
) -> Iterator[Any]:
    """Results for the first of `waiting`, which are taken off it."""
    with _connect(address) as client:
        from distributed import KilledWorker

        try:
            client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_S)
        except TimeoutError:
            raise FoveateError(
                f"The cluster has no workers. Start some with `dask worker {address}`."
            ) from None
        # As a task's result, the work is sent once and outlives any one worker.
        held = client.submit(_Opaque(work).unwrap, pure=False)
        executor = client.get_executor(pure=False)
        started: deque[Future[list[Any]]] = deque()
        unsent, most_started = waiting.copy(), ahead * max(1, sum(client.nthreads().values()))
        try:
            while waiting:
                while unsent and len(started) < most_started:
                    size = max(1, min(_CHUNK_SIZE, len(unsent) // most_started))
                    chunk = [unsent.popleft() for _ in range(size)]
                    started.append(executor.submit(_run_chunk, held, chunk))
                for result in started.popleft().result():
                    waiting.popleft()
                    yield result
        except KilledWorker:
            return
        finally:
            executor.shutdown(wait=False)


def _connect(address: str) -> "Client":
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "--cluster needs Dask. Install foveate with its `cluster` extra."
        ) from None
    try:
        return distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise FoveateError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from None


@dataclass(frozen=True)
class _Opaque:
    """Keeps Dask from searching the work's insides for tasks."""

    work: Work

    def unwrap(self) -> Work:
        return self.work


def _run_chunk(work: Work, items: list[Any]) -> list[Any]:
    _tune_worker()
    return [work(item) for item in items]


@cache
def _tune_worker() -> None:
    import cv2

    cv2.setNumThreads(1)
    # Dask has glibc hand back every freed array, which doubles the time of a picture's maps.
    if platform.libc_ver()[0] == "glibc":
        for setting, megabytes in (_TRIM_THRESHOLD, 64), (_MMAP_THRESHOLD, 32):
            ctypes.CDLL(None).mallopt(setting, megabytes << 20)
