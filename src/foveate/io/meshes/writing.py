"""What the mesh writers share: lines of numbers, and the files that lie beside a mesh."""

import itertools
import math
import os
import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from foveate.core.arrays import Ints, Pixels
from foveate.core.material import Texture
from foveate.core.mesh import Mesh
from foveate.runtime.atomic_write import write_bytes

_BLOCK_ROWS = 1 << 14


def write_rows(file: BinaryIO, line: str, rows: np.ndarray) -> None:
    for block in np.split(rows, range(_BLOCK_ROWS, len(rows), _BLOCK_ROWS)):
        file.write((line + "\n").encode() * len(block) % tuple(block.ravel().tolist()))


def point_format(mesh: Mesh) -> str:
    """Enough digits for single precision, and more for a mesh that lies far from the origin."""
    digits = 9 + max(int(math.log10(np.abs(mesh.bounds).max() / math.dist(*mesh.bounds))), 0)
    return " ".join([f"%.{digits}g"] * 3)


def runs(groups: Ints | None, materials: Ints | None) -> list[tuple[int, int, Ints | slice]]:
    """Each group and material that have faces in common, and those faces. None is -1."""
    stop = 1 if materials is None else int(materials.max()) + 2
    keys = np.int64(stop) * (-1 if groups is None else groups)
    keys = np.atleast_1d(keys + (0 if materials is None else materials + 1))
    if keys.min() == keys.max():
        return [(int(keys[0] // stop), int(keys[0] % stop) - 1, slice(None))]
    order = np.argsort(keys, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    return [(int(keys[p[0]] // stop), int(keys[p[0]] % stop) - 1, p) for p in parts]


class Pictures:
    """The textures beside a mesh, each written once."""

    def __init__(self, mesh_path: Path) -> None:
        self._mesh_path = mesh_path
        # The pixels are held, so that no others take their id.
        self._written: dict[int, tuple[str, Pixels]] = {}

    def name(self, texture: Texture) -> str:
        from foveate.io.meshes.textures import encode_texture

        if (key := id(texture.pixels)) not in self._written:
            ending, content = encode_texture(texture)
            name = write_beside(self._mesh_path, f".texture{len(self._written)}{ending}", content)
            self._written[key] = name, texture.pixels
        return self._written[key][0]


def write_beside(mesh_path: Path, ending: str, content: bytes | bytearray) -> str:
    """Save a material or texture under a name that replaces nothing, and return that name."""
    # Spaces and # have a meaning where these names are written.
    stem = re.sub(r"[^\w.-]+", "_", mesh_path.stem).lstrip("-.") or "mesh"
    return _write_free(mesh_path, stem, ending, content)


def copy_beside(mesh_path: Path, file: Path) -> str:
    """Copy a map under its own name if that is free, and return its name."""
    try:
        content = file.read_bytes()
    except OSError:
        return file.name
    return _write_free(mesh_path, file.stem, file.suffix, content)


def _write_free(mesh_path: Path, stem: str, ending: str, content: bytes | bytearray) -> str:
    """Another mesh may depend on a file that is there, so it is reused only if it is the same."""
    for copy in itertools.count(1):
        path = mesh_path.with_name(f"{stem}{ending}" if copy == 1 else f"{stem}-{copy}{ending}")
        if not os.path.lexists(path):
            write_bytes(path, memoryview(content))
        if path.is_file() and path.read_bytes() == content:
            break
    return path.name
