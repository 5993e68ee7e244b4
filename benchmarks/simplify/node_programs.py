"""The programs that run under Node: gltfpack, the validator and the Draco decoder."""

import json
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

FAIR = "-se", "1", "-noq", "-kn", "-km", "-ke", "-af", "0", "-ac"
"""No limit on the error, and no loss but the triangles: no quantising, merging or resampling."""


def _node(script: str, *arguments: object) -> str:
    command = ["node", Path(__file__).parent / script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{script} failed: {(done.stderr or done.stdout).strip()[-400:]}")
    return done.stdout


def validator_codes(path: Path) -> dict[str, int]:
    return json.loads(_node("validate.js", path))


def gltfpack(source: Path, out: Path, percent: float, flags: Sequence[str]) -> float:
    """Simplify, and give the seconds taken: with Node's start, without decoding Draco."""
    if b"KHR_draco_mesh_compression" in source.read_bytes():
        decoded = out.with_name("decoded.glb")
        if not decoded.exists():
            _node("decode_draco.js", source, decoded)
        source = decoded
    start = time.perf_counter()
    files = "-i", source, "-o", out
    _node("node_modules/gltfpack/cli.js", *files, "-si", percent / 100, *FAIR, *flags)
    return time.perf_counter() - start
