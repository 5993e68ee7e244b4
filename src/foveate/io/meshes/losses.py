"""What each format cannot hold of a mesh."""

from collections.abc import Iterator

from foveate.core.material import UNMOVED, Material
from foveate.core.mesh import Mesh
from foveate.io.meshes import glb_materials, mtl_writer
from foveate.io.meshes.names import ObjGroup, Unread, counted, listed, obj_statements
from foveate.io.meshes.normals import are_derivable, vertex_normals

_RICH = ".glb", ".gltf", ".obj"


def losses_in(suffix: str, mesh: Mesh) -> dict[str, str]:
    found = {n: n.words if isinstance(n, Unread) else f"the {n}" for n in mesh.unread}
    is_bare = suffix in (".off", ".stl")
    holds_normals = suffix in _RICH or (suffix == ".ply" and vertex_normals(mesh) is not None)
    # Smoothing groups divide a part without being parts.
    parts = len({s[:2] for s in obj_statements(g for g in mesh.groups if isinstance(g, ObjGroup))})
    parts = parts or len(mesh.groups)
    lost = {
        "colours": "the vertex colours" * (mesh.colours is not None and suffix == ".stl"),
        "uv": "the texture coordinates" * (mesh.uv is not None and is_bare),
        "normals": "the authored normals" * (not holds_normals and not are_derivable(mesh)),
        "groups": f"the division into {parts:,} parts" * (parts > 1 and suffix not in _RICH),
    }
    if is_bare or (suffix == ".ply" and mesh.uv is None):
        if len(mesh.materials) > 1 or not all(map(_is_default, mesh.materials)):
            found["materials"] = counted(len(mesh.materials), "material")
    else:
        words = [word for each in mesh.materials for word in _beyond(suffix, each)]
        if suffix == ".ply" and sum(bool(each.name) for each in mesh.materials) > 1:
            words.append("the materials' names")
        lost["materials"] = ", ".join(filter(None, [found.get("materials"), listed(words)]))
    return {str(n): words for n, words in found.items()} | {n: w for n, w in lost.items() if w}


def _is_default(material: Material) -> bool:
    """Plain pale grey, as a mesh without materials is shown anyway."""
    pixels = material.base.pixels
    is_pale = pixels.size == 3 and pixels.min() == pixels.max() >= 160
    return is_pale and len(material.textures) == 1 and not material.unread


def _beyond(suffix: str, material: Material) -> Iterator[str]:
    if suffix == ".obj":
        if material.statements is None and not all(map(mtl_writer.holds, material.textures)):
            yield "the turning or mirroring of textures"
        return
    yield from (f"MTL's {keyword}" for keyword in material.unread)
    if suffix != ".ply":
        if not glb_materials.holds(material):
            yield "the placing of opacity maps"
        return
    base = material.base
    present = {
        "emission": material.emission,
        "transparency": material.opacity,
        "normal maps": material.normal_map,
        "unlit shading": material.is_unlit,
        "the wrapping of textures": (base.wrap, base.placement) != (("repeat",) * 2, UNMOVED),
    }
    yield from filter(present.get, present)
