"""Geomview's OFF, with any vertex colours."""

from pathlib import Path

import numpy as np

from foveate.core.mesh import Mesh
from foveate.io.meshes.writing import point_format, write_rows
from foveate.runtime.atomic_write import atomic


def write_off(path: Path, mesh: Mesh) -> None:
    kind, line, rows = "OFF", point_format(mesh), mesh.vertices
    if mesh.colours is not None:
        kind, line, rows = "COFF", f"{line} %d %d %d 255", np.hstack([rows, mesh.colours])
    with atomic(path) as partial, partial.open("wb") as file:
        file.write(f"{kind}\n{len(mesh.vertices)} {len(mesh.faces)} 0\n".encode())
        write_rows(file, line, rows)
        write_rows(file, "3 %d %d %d", mesh.faces)
