"""Jobs in a process for each worker, for work that is mostly Python and would queue in threads."""

import signal
from collections.abc import Iterator, Sequence
from typing import Any

from foveate.core.errors import FoveateError
from foveate.runtime.cluster import Work
from foveate.runtime.threads import cores, in_threads

# Windows allows no more.
_MOST_PROCESSES = 60
# So that workers end by themselves if their parent is killed.
_IDLE_S = 60

_installed: list[Work] = []


def in_processes(
    work: Work, items: Sequence[Any], workers: int | None, ahead: int
) -> Iterator[Any]:
    """Unlike the standard library's, loky's processes do not run the user's script again."""
    import loky

    size = min(workers or cores(), _MOST_PROCESSES)
    single = dict.fromkeys(["FOVEATE_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    pool = loky.ProcessPoolExecutor(
        size, timeout=_IDLE_S, initializer=_install, initargs=(work,), env=single
    )
    try:
        yield from in_threads(lambda item: pool.submit(_run, item).result(), items, 2 * size, ahead)
    except loky.BrokenProcessPool:
        raise FoveateError(
            "A worker died, most likely for lack of memory. Run it again with fewer workers."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _install(work: Work) -> None:
    import cv2

    # The parent answers Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    _installed.append(work)


def _run(item: object) -> Any:
    return _installed[0](item)
