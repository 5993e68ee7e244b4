"""Binary PLY, with texture coordinates on the faces' corners as MeshLab writes them."""

from pathlib import Path

import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.core.mesh import Mesh
from foveate.io.meshes.normals import vertex_normals
from foveate.io.meshes.writing import Pictures
from foveate.runtime.atomic_write import atomic

FORMAT_VERSION = 1
_TYPES = {"uchar": "u1", "int": "<i4", "float": "<f4", "double": "<f8"}
_Column = tuple[str, str, np.ndarray]
"""A property's type, its name, and its values: 2-D for a list."""


def write_ply(
    path: Path, mesh: Mesh, colours: Pixels | None = None, attention: Floats | None = None
) -> None:
    """The mesh's own vertices exactly, in order. `colours` replace its whole look."""
    with np.errstate(over="ignore"):
        single = np.array_equal(mesh.vertices.astype(np.float32), mesh.vertices)
    kind = "float" if single else "double"
    vertex = [(kind, axis, values) for axis, values in zip("xyz", mesh.vertices.T, strict=True)]
    face: list[_Column] = [("int", "vertex_indices", mesh.faces)]
    header = ["ply", "format binary_little_endian 1.0", f"comment foveate format {FORMAT_VERSION}"]
    if colours is None and (normals := vertex_normals(mesh)) is not None:
        vertex += [("float", f"n{axis}", v) for axis, v in zip("xyz", normals.T, strict=True)]
    if colours is None and mesh.uv is not None:
        face.append(("float", "texcoord", mesh.uv.reshape(-1, 6)))
        names = map(Pictures(Path(path)).name, (each.base for each in mesh.materials))
        header += [f"comment TextureFile {name}" for name in names]
        if mesh.face_textures is not None and mesh.face_textures.any():
            face.append(("int", "texnumber", mesh.face_textures))
    if (colours := mesh.colours if colours is None else colours) is not None:
        channels = zip(("red", "green", "blue"), colours.T, strict=True)
        vertex += [("uchar", name, values) for name, values in channels]
    if attention is not None:
        vertex.append(("float", "attention", attention))
    tables = _table("vertex", vertex, header), _table("face", face, header)
    with atomic(Path(path)) as partial, partial.open("wb") as file:
        file.write("\n".join([*header, "end_header\n"]).encode())
        file.writelines(table.data for table in tables)


def _table(element: str, columns: list[_Column], header: list[str]) -> np.ndarray:
    """The element's rows. Its lines are added to `header`."""
    count = len(columns[0][2])
    header.append(f"element {element} {count}")
    fields: list[tuple[str, np.ndarray]] = []
    for kind, name, values in columns:
        if values.ndim == 2:
            fields.append(("u1", np.array(values.shape[1])))
        fields.append((_TYPES[kind], values))
        header.append(f"property {'list uchar ' if values.ndim == 2 else ''}{kind} {name}")
    table = np.empty(count, [(f"f{n}", kind, v.shape[1:]) for n, (kind, v) in enumerate(fields)])
    for n, (_, values) in enumerate(fields):
        table[f"f{n}"] = values
    return table
