"""Wavefront OBJ, with its materials in a .mtl file and its textures beside that."""

from pathlib import Path

import numpy as np

from foveate.core.mesh import Mesh
from foveate.io.meshes.writing import point_format, write_beside, write_rows, write_texture
from foveate.runtime.atomic_write import atomic
from foveate.surface.seams import split_vertices


def write_obj(path: Path, mesh: Mesh) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        if mesh.textures:
            file.write(f"mtllib {write_beside(path, '.mtl', _library(path, mesh))}\n".encode())
        if mesh.colours is None:
            write_rows(file, f"v {point_format(mesh)}", mesh.vertices)
        else:
            rows = np.hstack([mesh.vertices, mesh.colours / 255])
            write_rows(file, f"v {point_format(mesh)} %.4f %.4f %.4f", rows)
        line, corners = "f %d %d %d", mesh.faces + 1
        if mesh.uv is not None:
            uv = mesh.uv.reshape(-1, 2).copy()
            texels, sources = split_vertices(mesh.faces.copy(), len(mesh.vertices), uv)
            write_rows(file, "vt %.9g %.9g", uv[sources])
            line, corners = "f %d/%d %d/%d %d/%d", np.dstack([corners, texels + 1])
        if mesh.face_textures is None:
            write_rows(file, line, corners)
            return
        # Faces of no material sort first, before any is in force.
        for number in np.unique(mesh.face_textures):
            file.write(f"usemtl material{number}\n".encode() if number >= 0 else b"")
            write_rows(file, line, corners[mesh.face_textures == number])


def _library(path: Path, mesh: Mesh) -> bytes:
    lines = []
    for number, texture in enumerate(mesh.textures):
        lines += [f"newmtl material{number}", "Ks 0 0 0"]
        if mesh.uv is None or texture.size == 3:
            lines.append("Kd {:.4f} {:.4f} {:.4f}".format(*texture[0, 0] / 255))
        else:
            lines += ["Kd 1 1 1", f"map_Kd {write_texture(path, mesh, number)}"]
    return "\n".join([*lines, ""]).encode()
