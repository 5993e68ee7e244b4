"""Batches on a real Dask scheduler and workers, on loopback."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import polars as pl
import pytest
from labs import STRETCHED, Asc, lab
from studies import spot_study

import foveate as fv
from foveate.cli import main
from foveate.core.errors import FoveateError
from foveate.evaluate.evaluator import Evaluator
from foveate.report import image_result
from foveate.runtime.jobs import batch, run_jobs
from foveate.study.preprocess import read_recordings


def dask(folder, *arguments):
    call = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    call += ["--dashboard-address", "127.0.0.1:0"]
    return subprocess.Popen(call, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def local_cluster(folder, workers, *options):
    import distributed

    address = free_address()
    started = [dask(folder, "scheduler", "--port", address.rpartition(":")[2])]
    started += [
        dask(folder, "worker", address, "--nthreads", "1", *options) for _ in range(workers)
    ]
    try:
        with distributed.Client(address, timeout=90) as client:
            client.wait_for_workers(workers, timeout=90)
        yield address, started[1]
    finally:
        for process in started:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("cluster"), 2, "--no-nanny") as started:
        yield started


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return spot_study(Path("study"), 24, 3, 4)


def test_score_and_fit_give_the_same_on_a_cluster(cluster):
    for name, where in ("here", []), ("there", ["--cluster", cluster[0]]):
        assert main(["score", "study", "--model", "gbvs", "--out", name, *where]) == 0
        assert (
            main(
                [
                    "fit",
                    "study",
                    "--model",
                    "kubota",
                    "--halves",
                    "1",
                    "--out",
                    f"{name}.fit",
                    *where,
                ]
            )
            == 0
        )
    here, there = (
        pl.read_csv(f"{name}/by-fixation.csv").select(pl.col(pl.Float64))
        for name in ("here", "there")
    )
    assert np.allclose(here, there, atol=1e-4, equal_nan=True)
    assert np.allclose(
        *(fv.model(f"{name}.fit").weights.divided for name in ("here", "there")), atol=1e-4
    )


def test_every_worker_of_a_cluster_is_tuned(cluster):
    def settings(_):
        time.sleep(0.05)
        return os.getpid(), cv2.getNumThreads()

    with batch(None, cluster=cluster[0]):
        found = dict(run_jobs("", settings, range(40), None))
    assert list(found.values()) == [1, 1]


def test_fixations_give_the_same_on_a_cluster_and_when_resumed(cluster, monkeypatch):
    lab(Path("lab"), STRETCHED)
    for n in range(3):
        Asc().trial("!V IMGLOAD FILL a.png").save(Path(f"lab/recordings/s{n}.asc"))
    call = ["fixations", "lab", "--out"]
    assert main([*call, "here"]) == main([*call, "there", "--cluster", cluster[0]]) == 0
    with monkeypatch.context() as patch:
        patch.setattr(read_recordings, "exclude", Mock(side_effect=KeyboardInterrupt))
        assert main([*call, "resumed"]) == 130
    monkeypatch.setattr(read_recordings, "read_file", None)
    assert main([*call, "resumed"]) == 0
    for table in "fixations.csv", "quality.csv", "index.html":
        assert len({Path(out, table).read_bytes() for out in ("here", "there", "resumed")}) == 1


def test_a_killed_worker_and_a_bad_file_cost_no_other_result(cluster):
    address, worker = cluster
    Path("study/stimuli/p00.png").write_text("not a picture")

    def kill_once_busy():
        deadline = time.monotonic() + 60
        while len(list(Path().glob("there/*.map.png"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        worker.kill()

    killer = threading.Thread(target=kill_once_busy)
    killer.start()
    call = ["predict", "study/stimuli", "--model", "gbvs-face", "--out"]
    assert main([*call, "there", "--cluster", address]) == main([*call, "here"]) == 1
    killer.join()
    assert Path("there/summary.csv").read_text() == Path("here/summary.csv").read_text()
    assert len(list(Path().glob("there/*.map.png"))) == 24


def test_a_job_that_kills_its_worker_costs_no_other(tmp_path, monkeypatch):
    def work(n):
        return os._exit(1) if n == 4 else n

    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    # Dask's nanny replaces the worker each time that it dies.
    with local_cluster(tmp_path, 1) as (address, _), batch(None, cluster=address):
        assert list(run_jobs("", work, range(7), int, lost=lambda n: -n)) == [0, 1, 2, 3, -4, 5, 6]
        with pytest.raises(FoveateError, match="4: its worker died"):
            list(run_jobs("", work, [4], int))


def test_no_scheduler_is_one_clear_error(capsys, monkeypatch):
    monkeypatch.setattr("foveate.runtime.cluster._CONNECT_TIMEOUT_S", 0.2)
    assert main(["predict", "study/stimuli", "--model", "gbvs", "--cluster", free_address()]) == 1
    assert "No Dask scheduler answers" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "owner", "step", "table"),
    [
        (["predict", "study/stimuli"], image_result, "write_image_result", "summary.csv"),
        (["score", "study"], Evaluator, "evaluate", "by-fixation.csv"),
    ],
)
def test_ctrl_c_then_the_same_command_resumes(monkeypatch, call, owner, step, table):
    call, real, steps = (
        [*call, "--model", "gbvs", "--workers", "1", "--out"],
        getattr(owner, step),
        [],
    )
    assert main([*call, "whole"]) == 0

    def counted(*arguments, **options):
        steps.append(None)
        if len(steps) == 11:
            raise KeyboardInterrupt
        return real(*arguments, **options)

    monkeypatch.setattr(owner, step, counted)
    assert main([*call, "resumed"]) == 130
    before = len(steps)
    assert main([*call, "resumed"]) == 0
    assert len(steps) - before == 14
    assert Path("resumed", table).read_text() == Path("whole", table).read_text()
