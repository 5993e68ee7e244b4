"""glTF 2.0 and GLB: every instance in the scene, posed, in the order of a depth-first walk."""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Floats, Ints, Pixels
from foveate.core.errors import FoveateError
from foveate.core.mesh import Mesh
from foveate.io.meshes.colours import as_colours, to_srgb
from foveate.io.meshes.gltf.document import Document
from foveate.io.meshes.gltf.materials import WHITE, Materials
from foveate.io.meshes.gltf.scene import Part, Scene, mirrors, normal_matrices, placed, turned
from foveate.io.meshes.gltf.unread import unread_of


class _Placed(NamedTuple):
    vertices: Floats
    faces: Ints
    normals: Floats | None
    colours: Pixels | None
    uv: Floats | None
    material: int


def read(path: Path, up: str, *, posed: bool = True) -> Mesh:
    return read_scene(path, up, posed=posed)[0]


def read_scene(path: Path, up: str, *, posed: bool = True) -> tuple[Mesh, Scene]:
    """The mesh holds each copy of each of the scene's parts in turn."""
    try:
        scene = Scene(Document(path), posed=posed)
        materials = Materials(scene.document)
        parts = [_placed(scene, part, materials) for part in scene.parts]
        unread = unread_of(scene, materials) if parts else []
    except (TypeError, AttributeError, RecursionError, struct.error) as error:
        raise ValueError(error) from None
    if not parts:
        raise FoveateError("The scene holds no mesh.")

    def joined(arrays: list[np.ndarray | None], default: np.ndarray) -> np.ndarray | None:
        if all(rows is None for rows in arrays):
            return None
        pairs = zip(arrays, parts, strict=True)
        return np.vstack(
            [np.tile(default, (len(p.vertices), 1)) if a is None else a for a, p in pairs]
        )

    offsets = np.cumsum([0, *(len(part.vertices) for part in parts)], dtype=np.int32)
    sizes = [len(part.faces) for part in parts]
    nodes, groups = np.unique([part.node for part in scene.parts], return_inverse=True)
    mesh = Mesh(
        np.vstack([part.vertices for part in parts]),
        np.vstack([part.faces + start for part, start in zip(parts, offsets, strict=False)]),
        joined([part.colours for part in parts], WHITE),
        joined([part.uv for part in parts], np.zeros(2)),
        materials.found,
        np.repeat([part.material for part in parts], sizes) if materials.found else None,
        up=up,
        normals=joined([part.normals for part in parts], np.zeros(3)),
        groups=[str(scene.nodes[node].get("name", "")) for node in nodes],
        face_groups=np.repeat(groups, sizes),
        unread=unread,
    )
    return mesh, scene


def _placed(scene: Scene, part: Part, materials: Materials) -> _Placed:
    geometry = scene.document.geometry(part.primitive)
    transforms = scene.transforms(part, geometry, scene.rest)
    points = placed(transforms, scene.morphed(part, geometry, "POSITION"))
    copies, count = points.shape[:2]
    faces = np.where(mirrors(transforms)[:, None, None], geometry.faces[:, ::-1], geometry.faces)
    faces += count * np.arange(copies, dtype=np.int32)[:, None, None]
    normals = colours = None
    if "NORMAL" in geometry.attributes:
        own = scene.morphed(part, geometry, "NORMAL")
        normals = turned(normal_matrices(transforms), own).reshape(-1, 3)
    if "COLOR_0" in geometry.attributes:
        colours = np.tile(as_colours(to_srgb(geometry.attributes["COLOR_0"][:, :3])), (copies, 1))
    material, uv = materials.of(part.primitive)
    uv = None if uv is None else np.tile(uv, (copies, 1))
    return _Placed(points.reshape(-1, 3), faces.reshape(-1, 3), normals, colours, uv, material)
