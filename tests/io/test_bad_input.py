"""Input past the limits, and damaged input, gives one error and nothing else."""

import gzip
import random
import re
import resource
import struct
import subprocess
import sys

import pytest
from labs import Asc, sample_table
from solids import box

import foveate as fv
from foveate.io.mesh_writer import write_mesh
from foveate.io.table import read_table

NESTED = "[" * 100_000 + "]" * 100_000
PLY = "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nend_header\n"


def inflating(header, row):
    return gzip.compress(header) + gzip.compress(row * (2**24 // len(row))) * 600


def test_oversized_files_are_refused_under_a_memory_cap(tmp_path):
    files = {
        "a.ply": (PLY.format(2 * 10**9).encode(), "the limit is"),
        "a.off": (b"OFF\n3000000000 5 0\n", "the limit is"),
        "a.stl": (bytes(80) + struct.pack("<I", 4 * 10**9) + bytes(50), "shorter than"),
        "a.gltf": (NESTED.encode(), "not a whole, valid"),
        "a.csv.gz": (inflating(b"time,x,y\n", b"1,2,3\n"), "unpacks to over"),
        "a.asc.gz": (
            inflating(b"** CONVERTED\nSTART\t1\tLEFT\tSAMPLES\n", b"1\t2\t3\t4\n"),
            "unpacks to over",
        ),
        "study.toml": (f"a = {NESTED}".encode(), "nested too deeply"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    code = """
import sys, foveate as fv
for name in sys.argv[1:]:
    try:
        {"gz": fv.read_recording, "toml": fv.Study.open}.get(name.split(".")[-1], fv.read)(name)
    except fv.FoveateError as error:
        print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", code, *files],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30)),
    )
    for line, (name, (_, cause)) in zip(done.stdout.splitlines(), files.items(), strict=True):
        assert line.partition(": ")[0].endswith(name) and cause in line


def damaged(content, rng):
    odd = [b"-1", b"1e400", b"nan", b"9" * 20, b"", b'"', b"[]", b"null", b"\n", b"\xff"]
    place = rng.randrange(min(len(content), rng.choice([300, len(content)])))
    if rng.random() < 0.3:
        return content[:place]
    return content[:place] + re.sub(rb"[\w.]+", rng.choice(odd), content[place:], count=1)


@pytest.mark.parametrize(
    "suffix", [".ply", ".obj", ".off", ".stl", ".glb", ".asc", ".csv", ".table"]
)
def test_damaged_files_are_read_or_explained(tmp_path, suffix):
    path, read = tmp_path / f"a{suffix}", fv.read_recording
    if suffix == ".asc":
        Asc().trial("!V IMGLOAD FILL a.png").save(path)
    elif suffix in (".csv", ".table"):
        path.write_text(sample_table())
    else:
        write_mesh(path, box())
        read = fv.read
    whole, rng, refused = path.read_bytes(), random.Random(0), 0
    for _ in range(60):
        path.write_bytes(damaged(whole, rng))
        try:
            read_table(path, {"x": ["x"]}).numbers("x") if suffix == ".table" else read(path)
        except fv.FoveateError as error:
            assert path.name in str(error)
            refused += 1
    assert 0 < refused < 60


def test_a_gazepoint_header_with_no_rows(tmp_path):
    header = "MEDIA_ID,MEDIA_NAME,CNT,TIME(2020/01/01 10:00:00.000),FPOGX,FPOGY,FPOGS"
    (tmp_path / "a.csv").write_text(header)
    with pytest.raises(fv.FoveateError, match="no gaze in it"):
        fv.read_recording(tmp_path / "a.csv")
