import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from threadpoolctl import threadpool_limits

from foveate.core.arrays import Floats
from foveate.runtime.cache import caching, is_caching
from foveate.runtime.files_read import note_read
from foveate.runtime.jobs import batch, run_jobs
from foveate.runtime.threads import _matrix_libraries, one_matrix_thread


def test_jobs_run_at_once_and_come_back_in_order():
    second_done = threading.Event()

    def work(n):
        assert n or second_done.wait(60)
        second_done.set()
        return n, is_caching()

    with batch(None, workers=2), caching():
        assert list(run_jobs("", work, range(20), tuple)) == [(n, True) for n in range(20)]


def test_a_batch_inside_another_takes_its_workers():
    with batch(None, workers=1), batch(None, workers=8):
        assert len(set(run_jobs("", lambda _: threading.get_ident(), range(20), int))) == 1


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
        with batch("call", workers=1):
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
