"""How every batch runs: in order, on all cores or a cluster, resuming where it stopped."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from foveate.core.errors import FoveateError
from foveate.runtime.cache import is_caching, with_cache
from foveate.runtime.cluster import Work, on_cluster
from foveate.runtime.files_read import Reads, are_unchanged, noting_reads, reads_so_far
from foveate.runtime.processes import in_processes
from foveate.runtime.progress import tracked
from foveate.runtime.threads import cores, in_threads, one_matrix_thread

if TYPE_CHECKING:
    from foveate.runtime.checkpoint import Checkpoint

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKER_DIED = "its worker died, most likely for lack of memory. Try it alone, with --workers 1."
# Results are given in order, so this many jobs a worker run ahead of a slow one.
_AHEAD = 4


@dataclass(frozen=True)
class _Batch:
    workers: int | None = None
    cluster: str | None = None
    checkpoint: "Checkpoint | None" = None


_batch: ContextVar[_Batch | None] = ContextVar("where jobs run", default=None)


@contextmanager
def batch(
    call: object | None, workers: int | None = None, cluster: str | None = None
) -> Iterator[None]:
    """Jobs in this block run on these workers. A block inside another is part of that one.

    The same `call` resumes an interrupted run, as far as the files read in the block allow. It is
    None where the work depends on more than files, so that it must start afresh.
    """
    from foveate.runtime.checkpoint import Checkpoint

    if _batch.get():
        yield
        return
    checkpoint = None if call is None else Checkpoint(call)
    token = _batch.set(_Batch(workers, cluster, checkpoint))
    try:
        with noting_reads():
            yield
    finally:
        _batch.reset(token)
    if checkpoint:
        checkpoint.close()


def run_jobs(
    task: str,
    work: Callable[[Item], Result],
    items: Sequence[Item],
    kind: Any,
    *,
    workers: int | None = None,
    is_done: Callable[[Result], bool] = lambda _: True,
    lost: Callable[[Item], Result] | None = None,
    processes: bool = False,
) -> Iterable[Result]:
    """`work(item)` for each item, in order. `kind` is the results' type, for the checkpoint.

    Only a result that `is_done` spares its job when a run resumes. `lost` gives the result of a
    job that kills its worker on a cluster, which is otherwise an error. `processes` is for long
    work that is mostly Python.
    """
    current = _batch.get() or _Batch()
    work = partial(with_cache, work) if is_caching() else work
    run = partial(_run, workers or current.workers, current.cluster, processes)
    lost = lost or _give_up
    if current.checkpoint is None:
        return tracked(run(work, lost, items), task, len(items))
    run = partial(run, partial(_with_reads, work), partial(_with_reads, lost))
    return tracked(_resume(task, run, items, current.checkpoint, kind, is_done), task, len(items))


def _run(
    workers: int | None,
    cluster: str | None,
    processes: bool,
    work: Work,
    lost: Work,
    items: Sequence[Any],
) -> Generator[Any, None, None]:
    if cluster:
        yield from on_cluster(work, items, cluster, _AHEAD, lost)
    elif processes and min(workers or cores(), len(items)) > 1:
        yield from in_processes(work, items, workers, _AHEAD)
    else:
        with one_matrix_thread():
            yield from in_threads(work, items, workers, _AHEAD)


def _with_reads(work: Work, item: object) -> tuple[Any, Reads]:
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
    done = [found is not None and is_done(found[0]) and are_unchanged(found[1]) for found in saved]
    if any(done):
        logging.getLogger("foveate").info(
            f"{task}: resuming, with {sum(done)} of {len(done)} done."
        )
    with closing(
        run([item for item, known in zip(items, done, strict=True) if not known])
    ) as fresh:
        for key, item, known in zip(keys, items, done, strict=True):
            found = checkpoint.load(key, kind) if known else next(fresh)
            if found is None:
                (found,) = run([item])
            result, reads = found
            if not known and is_done(result):
                checkpoint.save(key, found)
            # Later passes build on this result, and so on what it was made from.
            reads_so_far().update(reads)
            yield result
