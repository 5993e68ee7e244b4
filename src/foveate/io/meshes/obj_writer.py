"""Wavefront OBJ, with its materials in a .mtl file and its textures beside that."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.mesh import Mesh
from foveate.io.meshes.mtl import NO_MATERIAL
from foveate.io.meshes.mtl_writer import write_mtl
from foveate.io.meshes.names import ObjGroup, distinct, obj_statements
from foveate.io.meshes.normals import shading_normals
from foveate.io.meshes.placement import as_matrix, moved_by_material
from foveate.io.meshes.writing import point_format, runs, write_rows
from foveate.runtime.atomic_write import atomic
from foveate.surface.seams import split_vertices


def write_obj(path: Path, mesh: Mesh) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        materials: list[str] = []
        if mesh.materials:
            library, materials = write_mtl(path, mesh)
            _write_line(file, f"mtllib {library}")
        if mesh.colours is None:
            write_rows(file, f"v {point_format(mesh)}", mesh.vertices)
        else:
            rows = np.hstack([mesh.vertices, mesh.colours / 255])
            write_rows(file, f"v {point_format(mesh)} %.4f %.4f %.4f", rows)
        corner, indices = "%d", [mesh.faces + 1]
        if mesh.uv is not None:
            undone = [np.linalg.inv(as_matrix(each.baked)) for each in mesh.materials]
            uv = moved_by_material(mesh.uv, mesh.face_textures, undone)
            indices.append(_write_corners(file, "vt %.9g %.9g", mesh, uv.reshape(-1, 2)))
            corner += "/%d"
        if mesh.normals is not None:
            indices.append(_write_corners(file, "vn %.6g %.6g %.6g", mesh, shading_normals(mesh)))
            corner += "//%d" if mesh.uv is None else "/%d"
        corners, groups = np.dstack(indices) if indices[1:] else indices[0], _groups(mesh)
        before, material_before = ("", "", ""), -1
        for group, material, faces in runs(mesh.face_groups, mesh.face_textures):
            o, g, s = now = groups[group] if group >= 0 else before
            is_new = o != before[0]
            changes = {
                f"o {o}": is_new,
                f"g {g}": g != before[1] or bool(is_new and g),
                f"usemtl {[*materials, NO_MATERIAL][material]}": material != material_before
                or (now[:2] != before[:2] and material >= 0),
                f"s {s or 'off'}": s != before[2] or bool(is_new and s),
            }
            for line in filter(changes.get, changes):
                _write_line(file, line)
            write_rows(file, f"f {corner} {corner} {corner}", corners[faces])
            before, material_before = now, material


def _groups(mesh: Mesh) -> list[tuple[str, str, str]]:
    if any(isinstance(group, ObjGroup) for group in mesh.groups) or mesh.groups == ("",):
        return obj_statements(mesh.groups)
    return obj_statements(distinct(mesh.groups, "object"))


def _write_corners(file: BinaryIO, line: str, mesh: Mesh, values: Floats) -> Ints:
    """Write each vertex's different values once, and return each corner's line among them."""
    values = values.astype(np.float32)
    indices, sources = split_vertices(mesh.faces.copy(), len(mesh.vertices), values)
    write_rows(file, line, values[sources])
    return indices + 1


def _write_line(file: BinaryIO, line: str) -> None:
    file.write(line.strip().encode(errors="surrogateescape") + b"\n")
