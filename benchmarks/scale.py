"""Large batches: time against size, memory, and two workers against two separate processes."""

import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import inputs
from timing import Row, Timing, as_if_just_installed, commands_at_once

PICTURES, FIXATIONS = 10_000, 1_000_000


@contextmanager
def cluster():
    import distributed

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    parts = (
        ["scheduler", "--port", str(port)],
        ["worker", address, "--nworkers", "2", "--nthreads", "1"],
    )
    started = [
        subprocess.Popen([sys.executable, "-m", "dask", *p, *local], stderr=subprocess.DEVNULL)
        for p in parts
    ]
    try:
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2)
        yield address
    finally:
        for process in reversed(started):
            process.terminate()
            process.wait()


def growth(scratch, command, model, make, size, unit):
    def run(count):
        folder = make(scratch / f"{command}-{model}-{count}", count)
        return commands_at_once([command, folder, "--model", model, "--out", f"{folder}-out"])

    with as_if_just_installed():
        # This compiles, and caches the few hundred maps that the rest repeat.
        run(size // 16)
        tenth_s, _ = run(size // 10)
        whole = Timing(None, *run(size))
    label = f"`{command} --model {model}`, {size:,} {unit}"
    return Row(label, whole, [("ten times a tenth of them", 10 * tenth_s)])


def efficiency(scratch, count):
    def call(folder, *options):
        out = tempfile.mkdtemp(dir=scratch)
        return ["predict", folder, "--model", "itti", "--out", out, *options]

    whole = inputs.pictures(scratch / "whole", count)
    half = inputs.pictures(scratch / "half", count // 2)
    apart_s, _ = commands_at_once(call(half, "--workers", 1), call(half, "--workers", 1))
    apart = [("two separate processes", apart_s)]
    label = f"`predict --model itti --workers 2`, {count:,} photographs"
    yield Row(label, Timing(None, *commands_at_once(call(whole, "--workers", 2))), apart)
    with cluster() as address:
        taken_s, _ = commands_at_once(call(whole, "--cluster", address))
    label = "The same on two Dask workers, whose scheduler shares the cores"
    yield Row(label, Timing(None, taken_s), apart)


def rows(scratch):
    yield growth(scratch, "predict", "gbvs", inputs.pictures, PICTURES, "photographs")
    yield from efficiency(scratch, PICTURES // 4)
    for model in "gbvs", "kubota":
        yield growth(scratch, "score", model, inputs.study, FIXATIONS, "fixations")
