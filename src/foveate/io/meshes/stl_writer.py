"""Binary STL."""

from pathlib import Path

import numpy as np

from foveate.core.mesh import Mesh
from foveate.runtime.atomic_write import atomic


def write_stl(path: Path, mesh: Mesh) -> None:
    corners = mesh.vertices.take(mesh.faces, axis=0)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facets = np.zeros(len(corners), [("rows", "<f4", (4, 3)), ("attribute", "<u2")])
    facets["rows"][:, 0] = normals / np.maximum(2 * mesh.face_areas, 1e-150)[:, None]
    facets["rows"][:, 1:] = corners
    with atomic(path) as partial, partial.open("wb") as file:
        file.write(b"foveate".ljust(80) + len(facets).to_bytes(4, "little"))
        file.write(facets.data)
