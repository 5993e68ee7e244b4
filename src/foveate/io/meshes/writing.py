"""What the mesh writers share: lines of numbers, and the files that lie beside a mesh."""

import itertools
import math
import os
import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from foveate.core.mesh import Mesh
from foveate.io.meshes.textures import encode_texture
from foveate.runtime.atomic_write import write_bytes

_BLOCK_ROWS = 1 << 14


def write_rows(file: BinaryIO, line: str, rows: np.ndarray) -> None:
    for block in np.split(rows, range(_BLOCK_ROWS, len(rows), _BLOCK_ROWS)):
        file.write((line + "\n").encode() * len(block) % tuple(block.ravel().tolist()))


def point_format(mesh: Mesh) -> str:
    """Enough digits for single precision, and more for a mesh that lies far from the origin."""
    digits = 9 + max(int(math.log10(np.abs(mesh.bounds).max() / math.dist(*mesh.bounds))), 0)
    return " ".join([f"%.{digits}g"] * 3)


def write_texture(mesh_path: Path, mesh: Mesh, number: int) -> str:
    ending, content = encode_texture(mesh.materials[number].base)
    return write_beside(mesh_path, f".texture{number}{ending}", content)


def write_beside(mesh_path: Path, ending: str, content: bytes | bytearray) -> str:
    """Save a material or texture under a name that replaces nothing, and return that name.

    Another mesh may depend on a file that is there, so it is reused only if it is the same.
    """
    # Spaces and # have a meaning where these names are written.
    stem = re.sub(r"[^\w.-]+", "_", mesh_path.stem).lstrip("-.") or "mesh"
    for copy in itertools.count(1):
        path = mesh_path.with_name(f"{stem}{ending}" if copy == 1 else f"{stem}-{copy}{ending}")
        if not os.path.lexists(path):
            write_bytes(path, memoryview(content))
        if path.is_file() and path.read_bytes() == content:
            break
    return path.name
