"""glTF 2.0, as Blender and game engines import it."""

import math
from pathlib import Path
from urllib.parse import quote

import numpy as np

from foveate.core.arrays import Floats, Ints, Pixels
from foveate.core.material import Texture
from foveate.core.mesh import UP_AXES, Mesh
from foveate.core.version import __version__
from foveate.io.meshes.colours import to_linear
from foveate.io.meshes.glb_materials import MaterialEntries, as_text
from foveate.io.meshes.gltf.buffers import INDEX_DATA, VERTEX_DATA
from foveate.io.meshes.gltf.container import write_container
from foveate.io.meshes.gltf.document import Json
from foveate.io.meshes.gltf.materials import PLAIN
from foveate.io.meshes.names import ObjGroup
from foveate.io.meshes.normals import face_tangents, shading_normals, vertex_tangents
from foveate.io.meshes.textures import encode_texture
from foveate.io.meshes.writing import Pictures, runs
from foveate.surface.seams import corner_normals, split_vertices

FORMAT_VERSION = 1

_COMPONENTS = {"uint16": 5123, "uint32": 5125, "float32": 5126}
_MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg"}
_LINEAR = to_linear(np.arange(256) / 255).astype(np.float32)
# Single precision blurs a mesh that lies more than this many diagonals from the origin.
_FAR = 10


def write_glb(
    path: Path, mesh: Mesh, colours: Pixels | None = None, attention: Floats | None = None
) -> None:
    """Write the mesh turned Y-up, as GLB or .gltf by the ending, with a node for each group.

    `colours`, sRGB for each vertex, replace the mesh's colours, materials, normals and groups.
    `attention` becomes the attribute `_ATTENTION`, with 0 for NaN. A mesh of one material and
    group keeps its vertices' order; the copies that seams and sharp edges need come after them.
    """
    path, turn = Path(path), np.array(UP_AXES[mesh.up], np.float32).T
    centre = mesh.bounds.mean(axis=0)
    origin = centre if np.abs(centre).max() > _FAR * math.dist(*mesh.bounds) else 0 * centre
    is_own = colours is None
    faces, vertices, shading = _split(mesh, turn, is_own=is_own)
    attributes = {"POSITION": (mesh.vertices - origin).take(vertices, axis=0) @ turn, **shading}
    if (colours := mesh.colours if colours is None else colours) is not None:
        attributes["COLOR_0"] = _LINEAR[colours.take(vertices, axis=0)]
    if attention is not None:
        attributes["_ATTENTION"] = np.nan_to_num(attention).take(vertices)

    file = _File(path)
    entries = MaterialEntries(file.tree, file.image, has_uv=mesh.uv is not None)
    nodes, face_nodes = _nodes(mesh) if is_own else ([("", "")], None)
    parts = runs(face_nodes, mesh.face_textures if is_own else None)
    materials = {-1: entries.plain()} if any(part[1] < 0 for part in parts) else {}
    for number in sorted({part[1] for part in parts} - {-1}):
        name = mesh.materials[number].name
        name = f"{name or 'material'}{number}" if name in ("", PLAIN) else name
        materials[number] = entries.add(mesh.materials[number], name)
    primitives: dict[int, list[Json]] = {}
    for node, number, chosen in parts:
        used: slice | np.ndarray = slice(None)
        indices = faces
        if len(parts) > 1:
            used, indices = np.unique(faces[chosen], return_inverse=True)
        has_relief = number >= 0 and mesh.materials[number].normal_map
        primitives.setdefault(max(node, 0), []).append(
            {
                "attributes": {
                    name: file.accessor(rows[used].astype("<f4"), VERTEX_DATA)
                    for name, rows in attributes.items()
                    if has_relief or name != "TANGENT"
                },
                "indices": file.accessor(
                    indices.ravel().astype("<u2" if indices.max() < 65535 else "<u4"), INDEX_DATA
                ),
                "material": materials[number],
            }
        )
    for node, own in primitives.items():
        parent, name = nodes[node]
        file.node(as_text(parent), as_text(name or path.stem), own, (origin @ turn).tolist())
    write_container(path, file.tree, file.binary)


def _split(mesh: Mesh, turn: Floats, *, is_own: bool) -> tuple[Ints, Ints, dict[str, Floats]]:
    """Faces with vertices split at seams; the vertex that each was; and their shading."""
    labels = normals = shading_normals(mesh) if is_own else corner_normals(mesh)
    along_u = None
    if mesh.uv is not None:
        columns = [normals, mesh.uv.reshape(-1, 2)]
        if is_own and any(material.normal_map for material in mesh.materials):
            along_u, sides = face_tangents(mesh, mesh.uv, normals)
            columns.append(sides[:, None])
        labels = np.hstack(columns)
    count = len(mesh.vertices)
    faces, corners = split_vertices(mesh.faces.copy(), count, np.require(labels, requirements="W"))
    labels = labels.take(corners, axis=0)
    shading: dict[str, Floats] = {"NORMAL": labels[:, :3] @ turn}
    if mesh.uv is not None:
        shading["TEXCOORD_0"] = np.column_stack([labels[:, 3], 1 - labels[:, 4]])
    if along_u is not None:
        tangents = vertex_tangents(along_u, faces, labels[:, :3])
        shading["TANGENT"] = np.column_stack([tangents @ turn, labels[:, 5]])
    return faces, np.append(np.arange(count), mesh.faces.take(corners[count:])), shading


def _nodes(mesh: Mesh) -> tuple[list[tuple[str, str]], Ints | None]:
    """Each node's parent and name, and each face's node. An OBJ's groups go under its objects."""
    if mesh.face_groups is None:
        return [("", "")], None
    keys = []
    for number, group in enumerate(mesh.groups):
        o, g, _ = group.statements if isinstance(group, ObjGroup) else (group, "", "")
        keys.append((o if g else "", g or o, -1 if isinstance(group, ObjGroup) else number))
    position = {key: n for n, key in enumerate(dict.fromkeys(keys))}
    numbers = np.array([position[key] for key in keys], np.int32)
    return [key[:2] for key in position], numbers[mesh.face_groups]


class _File:
    def __init__(self, path: Path) -> None:
        extras = {"foveate_format": FORMAT_VERSION}
        asset = {"version": "2.0", "generator": f"foveate {__version__}", "extras": extras}
        self._roots: list[int] = []
        self.tree: Json = {"asset": asset, "scene": 0, "scenes": [{"nodes": self._roots}]}
        self.binary = bytearray()
        self._beside = Pictures(path) if path.suffix.lower() == ".gltf" else None
        self._children = {"": self._roots}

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

    def image(self, texture: Texture) -> Json:
        if self._beside:
            return {"uri": quote(self._beside.name(texture))}
        ending, content = encode_texture(texture)
        return {"bufferView": self.view(content), "mimeType": _MEDIA_TYPES[ending]}

    def node(self, parent: str, name: str, primitives: list[Json], place: list[float]) -> None:
        if parent not in self._children:
            children = self._children[parent] = []
            self._roots.append(self.add("nodes", {"name": parent, "children": children}))
        mesh = self.add("meshes", {"name": name, "primitives": primitives})
        entry = {"name": name, "mesh": mesh, "translation": place}
        self._children[parent].append(self.add("nodes", entry))
