import os
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from threadpoolctl import threadpool_limits

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError
from foveate.runtime import jobs
from foveate.runtime.cache import caching, is_caching
from foveate.runtime.checkpoint import Checkpoint
from foveate.runtime.files_read import note_read
from foveate.runtime.jobs import JobSettings, run_jobs, running
from foveate.runtime.pools import is_light
from foveate.runtime.threads import _matrix_libraries, one_matrix_thread


@pytest.fixture
def in_processes(monkeypatch):
    monkeypatch.setattr(
        jobs, "_outgrows_threads", lambda work, total, size: lambda left: left < total
    )
    monkeypatch.setattr(jobs, "_AHEAD", 1)
    with running(JobSettings(workers=2, may_spawn=True)):
        yield


def test_processes_take_over_from_threads_in_order(in_processes):
    with caching():
        results = list(run_jobs("", lambda n: (n, os.getpid(), is_caching()), range(8), tuple))
    numbers, processes, cached = zip(*results, strict=True)
    assert numbers == tuple(range(8))
    assert processes[0] == os.getpid() != processes[-1]
    assert all(cached)


def test_a_job_that_kills_its_worker_costs_no_other(in_processes):
    def work(n):
        return os.kill(os.getpid(), signal.SIGTERM) if n == 4 else n

    assert list(run_jobs("", work, range(7), int, lost=lambda n: -n)) == [0, 1, 2, 3, -4, 5, 6]
    with pytest.raises(FoveateError, match="4: its worker died"):
        list(run_jobs("", work, [0, 1, 4], int))


@dataclass
class Result:
    path: Path
    values: Floats
    table: pl.DataFrame
    notes: dict[str | None, str]


def test_an_interrupted_run_resumes_unless_its_input_changed(tmp_path):
    source, worked = tmp_path / "input", []
    source.write_text("a")

    def attempt(stop_at=None):
        def work(n):
            if n == stop_at:
                raise KeyboardInterrupt
            worked.append(n)
            return Result(source, np.arange(n + 1.0), pl.DataFrame({"n": [n]}), {None: "x"})

        worked.clear()
        with running(JobSettings(workers=1, checkpoint=Checkpoint("call"))):
            note_read(source)
            return list(
                run_jobs("Test", work, range(4), Result, is_done=lambda r: len(r.values) > 1)
            )

    with pytest.raises(KeyboardInterrupt):
        attempt(stop_at=3)
    results = attempt()
    assert worked == [0, 3]
    assert (results[2].path, results[2].notes) == (source, {None: "x"})
    assert (results[2].values.tolist(), results[2].table.rows()) == ([0, 1, 2], [(2,)])
    with pytest.raises(KeyboardInterrupt):
        attempt(stop_at=3)
    assert worked == [0, 1, 2]
    source.write_text("changed")
    attempt()
    assert worked == [0, 1, 2, 3]


def test_heavy_work_is_not_copied_into_processes():
    table = np.zeros(1000)
    assert is_light(lambda: table, 9000)
    assert not is_light(lambda: table, 7000)


def test_matrix_threads_are_put_back_when_the_last_of_overlapping_callers_leaves():
    def counts():
        return [each.num_threads for each in _matrix_libraries().lib_controllers]

    with threadpool_limits(2, "blas"):
        # Some builds of OpenCV bring a library that has one thread whatever it is told.
        before, first, second = counts(), one_matrix_thread(), one_matrix_thread()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        during = counts()
        second.__exit__(None, None, None)
        assert (set(during), max(before), counts()) == ({1}, 2, before)
