"""Binary glTF 2.0, as Blender and game engines import it."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.core.mesh import UP_AXES, Mesh
from foveate.core.version import __version__
from foveate.io.meshes.colours import to_linear
from foveate.io.meshes.gltf.container import write_container
from foveate.io.meshes.textures import encode_texture
from foveate.surface.seams import corner_normals, split_vertices

FORMAT_VERSION = 1
Json = dict[str, Any]

_COMPONENTS = {"uint16": 5123, "uint32": 5125, "float32": 5126}
_MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg"}
_VERTEX_DATA, _INDEX_DATA = 34962, 34963
_LINEAR = to_linear(np.arange(256) / 255).astype(np.float32)
# Single precision blurs a mesh that lies more than this many diagonals from the origin.
_FAR = 10


def write_glb(
    path: Path, mesh: Mesh, colours: Pixels | None = None, attention: Floats | None = None
) -> None:
    """Write the mesh turned Y-up, with normals, and its colours, textures and their coordinates.

    `colours`, sRGB for each vertex, replace the mesh's colours and textures. `attention` becomes
    the attribute `_ATTENTION`, with 0 for NaN. A mesh of one material keeps its vertices' order;
    the copies that seams and sharp edges need come after them.
    """
    turn = np.array(UP_AXES[mesh.up], np.float32).T
    centre = mesh.bounds.mean(axis=0)
    origin = centre if np.abs(centre).max() > _FAR * math.dist(*mesh.bounds) else 0 * centre
    labels = corner_normals(mesh)
    if mesh.uv is not None:
        labels = np.hstack([labels, mesh.uv.reshape(-1, 2)])
    faces, corners = split_vertices(mesh.faces.copy(), len(mesh.vertices), labels)
    vertices = np.append(
        np.arange(len(mesh.vertices)), mesh.faces.take(corners[len(mesh.vertices) :])
    )
    labels = labels.take(corners, axis=0)
    attributes = {
        "POSITION": (mesh.vertices - origin).take(vertices, axis=0) @ turn,
        "NORMAL": labels[:, :3] @ turn,
    }
    if mesh.uv is not None:
        attributes["TEXCOORD_0"] = np.column_stack([labels[:, 3], 1 - labels[:, 4]])
    chosen = mesh.face_textures if colours is None else None
    if (colours := mesh.colours if colours is None else colours) is not None:
        attributes["COLOR_0"] = _LINEAR[colours.take(vertices, axis=0)]
    if attention is not None:
        attributes["_ATTENTION"] = np.nan_to_num(attention).take(vertices)

    file, primitives = _File(), []
    numbers = [-1] if chosen is None else np.unique(chosen).tolist()
    for number in numbers:
        used: slice | np.ndarray = slice(None)
        indices = faces
        if len(numbers) > 1:
            used, indices = np.unique(faces[chosen == number], return_inverse=True)
        primitives.append(
            {
                "attributes": {
                    name: file.accessor(rows[used].astype("<f4"), _VERTEX_DATA)
                    for name, rows in attributes.items()
                },
                "indices": file.accessor(
                    indices.ravel().astype("<u2" if indices.max() < 65535 else "<u4"), _INDEX_DATA
                ),
                "material": file.material(mesh, number),
            }
        )
    name = Path(path).stem.encode(errors="replace").decode()
    file.add("meshes", {"name": name, "primitives": primitives})
    file.add("nodes", {"name": name, "mesh": 0, "translation": (origin @ turn).tolist()})
    write_container(Path(path), file.tree, file.binary)


class _File:
    def __init__(self) -> None:
        extras = {"foveate_format": FORMAT_VERSION}
        asset = {"version": "2.0", "generator": f"foveate {__version__}", "extras": extras}
        self.tree: Json = {"asset": asset, "scene": 0, "scenes": [{"nodes": [0]}]}
        self.binary = bytearray()

    def add(self, kind: str, entry: Json) -> int:
        self.tree.setdefault(kind, []).append(entry)
        return len(self.tree[kind]) - 1

    def view(self, content: bytes, **more: int) -> int:
        entry = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(content), **more}
        self.binary += content
        self.binary += bytes(-len(content) % 4)
        return self.add("bufferViews", entry)

    def accessor(self, rows: np.ndarray, target: int) -> int:
        columns = rows.reshape(len(rows), -1).T
        entry = {
            "bufferView": self.view(rows.tobytes(), target=target),
            "componentType": _COMPONENTS[rows.dtype.name],
            "count": len(rows),
            "type": "SCALAR" if rows.ndim == 1 else f"VEC{len(columns)}",
            "min": [column.min().item() for column in columns],
            "max": [column.max().item() for column in columns],
        }
        return self.add("accessors", entry)

    def material(self, mesh: Mesh, number: int) -> int:
        """Matt and two-sided, since a file's faces may be wound either way."""
        base: Json = {"metallicFactor": 0, "roughnessFactor": 0.8}
        if number >= 0 and (mesh.uv is None or mesh.textures[number].size == 3):
            base["baseColorFactor"] = [*_LINEAR[mesh.textures[number][0, 0]].tolist(), 1]
        elif number >= 0:
            ending, content = encode_texture(mesh.materials[number].base)
            entry = {"bufferView": self.view(content), "mimeType": _MEDIA_TYPES[ending]}
            image = self.add("images", entry)
            base["baseColorTexture"] = {"index": self.add("textures", {"source": image})}
        name = "plain" if number < 0 else f"material{number}"
        return self.add(
            "materials", {"name": name, "pbrMetallicRoughness": base, "doubleSided": True}
        )
