"""What the benchmarks share: the data folder, the clocks, and the rows of the table."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch


class Timing(NamedTuple):
    first_s: float | None
    later_s: float
    peak_mb: float | None = None


class Row(NamedTuple):
    job: str
    ours: Timing
    beside: Sequence[tuple[str, float]] = ()
    """Each peer or baseline, and its later time."""


def data_folder() -> Path:
    return Path(os.environ.get("FOVEATE_DATA") or sys.exit("Set FOVEATE_DATA to the data folder."))


def peers_python() -> str:
    return os.environ.get("FOVEATE_PEERS") or sys.exit(
        "Set FOVEATE_PEERS to a Python that has benchmarks/peers.txt installed."
    )


@contextmanager
def as_if_just_installed() -> Iterator[None]:
    """Processes started in this block begin with nothing compiled or cached."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {"NUMBA_CACHE_DIR": f"{folder}/compiled", "FOVEATE_CACHE": f"{folder}/cache"}
        with patch.dict(os.environ, caches):
            yield


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median wall time of `work`, after one call to warm up."""
    return statistics.median(timeit.repeat(work, number=1, repeat=1 + repeats)[1:])


def in_new_process(job: Callable, *arguments: object, repeats: int = 5) -> tuple[Timing, object]:
    """Time the work that `job(*arguments)` returns, and give its result if it is JSON.

    The first call is timed alone and then the median of `repeats` more, if any.
    """
    python = peers_python() if job.__module__ == "peers" else sys.executable
    call = json.dumps([job.__module__, job.__name__, repeats, arguments], default=str)
    printed = subprocess.run([python, __file__, call], stdout=subprocess.PIPE, check=True).stdout
    *timing, result = json.loads(printed.splitlines()[-1])
    return Timing(*timing), result


def _measure(module: str, name: str, repeats: int, arguments: list[object]) -> None:
    work, times = getattr(import_module(module), name)(*arguments), []
    for _ in range(1 + repeats):
        result = None
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    # getrusage would start from the parent's peak. This needs Linux.
    peak_mb = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    found = times[0], statistics.median(times[1:] or times), peak_mb
    print("\n" + json.dumps([*found, result if type(result) is dict else None]))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    print("\n| " + " | ".join(header) + " |\n|" + " --- |" * len(header))
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)


def commands_at_once(*calls: Sequence[object]) -> tuple[float, float]:
    """Wall seconds, and the peak megabytes of all their processes together."""
    import psutil

    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    program = sys.executable, "-m", "foveate"
    running = [psutil.Popen([*program, *map(str, call)], **quiet) for call in calls]
    family, polls = [], 0
    while alive := [process for process in running if process.poll() is None]:
        try:
            # Finding children is costly, and the meter shares the cores.
            if polls % 25 == 0:
                family = [one for process in alive for one in (process, *process.children())]
            peak = max(peak, sum(one.memory_info().rss for one in family))
        except psutil.NoSuchProcess:
            family = alive
        polls += 1
        time.sleep(0.02 if time.perf_counter() - start < 15 else 0.1)
    if any(process.returncode for process in running):
        sys.exit(f"This failed: {calls}")
    return time.perf_counter() - start, peak / 2**20


if __name__ == "__main__":
    _measure(*json.loads(sys.argv[1]))
