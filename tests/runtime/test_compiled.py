"""Compiled kernels on disk. Each run is a new process, since a process compiles only once."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import foveate
from foveate.runtime.cache import code_digest
from foveate.runtime.compiled import _sources_stamp

TWO_TYPES = """
import numpy as np
from foveate.runtime.progress import before_compiling
from foveate.surface.topology import members
before_compiling.append(lambda: print("compiled"))
for kind in {}:
    print(members(np.array([2, 0, 2, 1], kind), 3)[0])
"""
SORTED = "[1 3 0 2]\n"


def start(folder, kinds=("int32",), before=""):
    return subprocess.Popen(
        [sys.executable, "-W", "error", "-c", before + TWO_TYPES.format(kinds)],
        env=os.environ | {"NUMBA_CACHE_DIR": str(folder)},
        stdout=subprocess.PIPE,
        text=True,
    )


def run(*arguments, **options):
    return start(*arguments, **options).communicate()[0]


def test_damaged_code_is_compiled_again_and_then_reused(tmp_path):
    assert run(tmp_path) == "compiled\n" + SORTED
    (stored,) = tmp_path.rglob("*.nbc")
    content = bytearray(stored.read_bytes())
    content[len(content) // 3] ^= 1
    stored.write_bytes(content)
    assert run(tmp_path) == "compiled\n" + SORTED
    assert run(tmp_path) == SORTED


def test_two_first_runs_at_once_keep_each_others_code(tmp_path):
    for process in [start(tmp_path, (kind,)) for kind in ("int32", "int64")]:
        assert process.communicate()[0] == "compiled\n" + SORTED
    assert run(tmp_path, ("int64", "int32")) == 2 * SORTED


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_full_disk_does_not_stop_compiling(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(tmp_path, before=f"import sys; sys.dont_write_bytecode = True; {full}") == (
        "compiled\n" + SORTED
    )
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_a_change_to_any_kernel_or_to_core_outdates_the_code(monkeypatch):
    sources, read = list(Path(foveate.__file__).parent.rglob("*.py")), Path.read_bytes
    watched = [p for p in sources if b"@kernel" in read(p) or p.parent.name == "core"]
    stamps = {_sources_stamp()}
    for changed in watched:
        monkeypatch.setattr(Path, "read_bytes", lambda p, c=changed: read(p) + b"#" * (p == c))
        code_digest.cache_clear()
        stamps.add(_sources_stamp.__wrapped__())
    code_digest.cache_clear()
    assert len(stamps) == len(watched) + 1 > 30
