"""How every batch runs: in order, on all cores or a cluster, resuming where it stopped."""

import logging
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from foveate.core.errors import FoveateError
from foveate.runtime import pools
from foveate.runtime.cache import is_caching, with_cache
from foveate.runtime.files_read import Reads, are_unchanged, noting_reads, reads_so_far
from foveate.runtime.progress import tracked
from foveate.runtime.threads import cores

if TYPE_CHECKING:
    from foveate.runtime.checkpoint import Checkpoint

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKER_DIED = "its worker died, most likely for lack of memory. Try it alone, with --workers 1."
# Results are given in order, so this many jobs a worker run ahead of a slow one.
_AHEAD = 4
# Processes take a second or two to start. They replace threads that leave cores idle, once
# this much of the run has shown that this much more is to come.
_TRIAL_S, _WORTH_PROCESSES_S, _BUSY_SHARE = 1.0, 8.0, 0.92
# Each process holds a copy of the work, which takes several times this much once unpacked.
_MOST_COPIED_BYTES = 128 * 2**20


@dataclass(frozen=True)
class JobSettings:
    """What the command line adds to the library's threads."""

    workers: int | None = None
    cluster: str | None = None
    may_spawn: bool = False
    """New processes import the main program again, which a user's script may not expect."""
    checkpoint: "Checkpoint | None" = None


_setting: ContextVar[JobSettings | None] = ContextVar("where jobs run", default=None)


@contextmanager
def running(setting: JobSettings) -> Iterator[None]:
    """Jobs in this block run so. If it ends well, its journal is no longer needed."""
    token = _setting.set(setting)
    try:
        with noting_reads():
            yield
    finally:
        _setting.reset(token)
    if setting.checkpoint:
        setting.checkpoint.close()


def batch(
    call: object | None, workers: int | None = None, cluster: str | None = None
) -> AbstractContextManager[None]:
    """Jobs in this block run on these workers. A block inside another is part of that one.

    The same `call` resumes an interrupted run, as far as the files read in the block allow. It is
    None where the work depends on more than files, so that it must start afresh.
    """
    from foveate.runtime.checkpoint import Checkpoint

    if _setting.get():
        return nullcontext()
    return running(JobSettings(workers, cluster, True, None if call is None else Checkpoint(call)))


def run_jobs(
    task: str,
    work: Callable[[Item], Result],
    items: Sequence[Item],
    kind: Any,
    *,
    workers: int | None = None,
    is_done: Callable[[Result], bool] = lambda _: True,
    lost: Callable[[Item], Result] | None = None,
) -> Iterable[Result]:
    """`work(item)` for each item, in order. `kind` is the results' type, for the journal.

    Only a result that `is_done` spares its job when a run resumes. `lost` gives the result of a
    job that kills its worker, which is otherwise an error.
    """
    setting = _setting.get() or JobSettings()
    work = partial(with_cache, work) if is_caching() else work
    size, lost = workers or setting.workers or cores(), lost or _give_up
    if setting.checkpoint is None:
        return tracked(_run(work, setting, size, lost, items), task, len(items))
    run = partial(_run, partial(_with_reads, work), setting, size, partial(_with_reads, lost))
    return tracked(_resume(task, run, items, setting.checkpoint, kind, is_done), task, len(items))


def _with_reads(work: pools.Work, item: object) -> tuple[Any, Reads]:
    with noting_reads() as reads:
        return work(item), reads


def _give_up(item: object) -> Any:
    raise FoveateError(f"{item}: {WORKER_DIED}")


def _resume(
    task: str,
    run: Callable[[Sequence[Item]], Generator[tuple[Result, Reads], None, None]],
    items: Sequence[Item],
    checkpoint: "Checkpoint",
    kind: Any,
    is_done: Callable[[Result], bool],
) -> Iterator[Result]:
    keys, kind = checkpoint.keys(task, len(items)), tuple[kind, Reads]
    # Results are loaded again when their turn comes, so that they need not all fit in memory.
    saved = (checkpoint.load(key, kind) for key in keys)
    kept = [found is not None and is_done(found[0]) and are_unchanged(found[1]) for found in saved]
    if any(kept):
        logging.getLogger("foveate").info(
            f"{task}: resuming, with {sum(kept)} of {len(kept)} done."
        )
    with closing(
        run([item for item, known in zip(items, kept, strict=True) if not known])
    ) as fresh:
        for key, item, known in zip(keys, items, kept, strict=True):
            found = checkpoint.load(key, kind) if known else next(fresh)
            if found is None:
                (found,) = run([item])
            result, reads = found
            if not known and is_done(result):
                checkpoint.save(key, found)
            # Later passes build on this result, and so on what it was made from.
            reads_so_far().update(reads)
            yield result


def _run(
    work: pools.Work, setting: JobSettings, size: int, lost: pools.Work, items: Sequence[Any]
) -> Generator[Any, None, None]:
    waiting = deque(items)
    open_pool: Callable[[], AbstractContextManager[pools.WorkerPool]] = partial(
        pools.processes, work, size
    )
    if setting.cluster:
        open_pool = partial(pools.cluster, work, setting.cluster)
    else:
        stop = _outgrows_threads(work, len(items), size) if setting.may_spawn and size > 1 else None
        with pools.threads(work, size) as pool:
            yield from _feed(pool, waiting, stop)
    while waiting:
        with open_pool() as pool:
            yield from _feed(pool, waiting)
        if waiting:
            # A worker died, perhaps for another job's sake. The first in line gets a try alone.
            alone = deque([waiting.popleft()])
            with open_pool() as pool:
                yield from _feed(pool, alone)
            yield from map(lost, alone)


def _feed(
    pool: pools.WorkerPool, waiting: deque[Any], stop: Callable[[int], bool] | None = None
) -> Iterator[Any]:
    """Results for the first of `waiting`, which are taken off it, until `stop` or a death."""
    started: deque[Future[list[Any]]] = deque()
    unsent, ahead = waiting.copy(), _AHEAD * pool.size
    try:
        while waiting:
            if not (stop and stop(len(waiting))):
                while unsent and len(started) < ahead:
                    lot = max(1, min(pool.most_at_once, len(unsent) // ahead))
                    started.append(pool.submit([unsent.popleft() for _ in range(lot)]))
            if not started:
                return
            for result in started.popleft().result():
                waiting.popleft()
                yield result
    except pool.death:
        return


def _outgrows_threads(work: pools.Work, total: int, size: int) -> Callable[[int], bool]:
    began, cpu_before = time.perf_counter(), time.process_time()
    is_light = cache(lambda: pools.is_light(work, _MOST_COPIED_BYTES // size))

    def should_stop(left: int) -> bool:
        elapsed, done = time.perf_counter() - began, total - left
        if elapsed < _TRIAL_S or done < 2 * size or left < 2 * _AHEAD * size:
            return False
        busy = (time.process_time() - cpu_before) / elapsed / min(size, cores())
        return busy < _BUSY_SHARE and elapsed / done * left > _WORTH_PROCESSES_S and is_light()

    return should_stop
