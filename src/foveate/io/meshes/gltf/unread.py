"""What a glTF file holds that a `Mesh` does not."""

from collections.abc import Iterator

import numpy as np

from foveate.io.meshes.gltf.compression import DRACO, MESHOPT
from foveate.io.meshes.gltf.document import TRIANGLES, Json
from foveate.io.meshes.gltf.materials import TRANSFORM, Materials, uv_name
from foveate.io.meshes.gltf.scene import Scene
from foveate.io.meshes.names import Unread, counted, listed, unread

_LIGHTS, _INSTANCING = "KHR_lights_punctual", "EXT_mesh_gpu_instancing"
_KNOWN = {DRACO, *MESHOPT, TRANSFORM, _LIGHTS, _INSTANCING, "KHR_mesh_quantization"}
_KNOWN |= {"EXT_texture_webp", "EXT_texture_avif", "KHR_texture_basisu"}


def unread_of(scene: Scene, materials: Materials) -> list[Unread]:
    tree = scene.document.tree
    primitives = [each for mesh in tree["meshes"] for each in mesh["primitives"]]
    targets = [max(len(p.get("targets", [])) for p in m["primitives"]) for m in _meshes(tree)]
    lights = tree.get("extensions", {}).get(_LIGHTS, {}).get("lights", [])
    shown = {id(part.primitive) for part in scene.parts}
    hidden = [p for p in primitives if id(p) not in shown and p.get("mode", TRIANGLES) >= TRIANGLES]
    thin = sum(each.get("mode", TRIANGLES) < TRIANGLES for each in primitives)
    of_materials = {n for each in tree.get("materials", []) for n in each.get("extensions", {})}
    extensions = {*tree.get("extensionsUsed", [])} - _KNOWN - of_materials
    scenes = counted(len(tree.get("scenes", [])[1:]), "further scene")
    return unread(
        {
            "animations": counted(len(tree.get("animations", [])), "animation"),
            "skins": counted(len(tree.get("skins", [])), "skin"),
            "morphs": counted(sum(targets), "morph target"),
            "cameras": counted(len(tree.get("cameras", [])), "camera"),
            "lights": counted(len(lights), "light"),
            "nodes": f"the tree of {len(scene.nodes):,} nodes" * _has_structure(scene),
            "scenes": scenes or ("meshes outside the scene" if hidden else ""),
            "materials": listed(materials.unread),
            "attributes": listed(_attributes(scene)),
            "lines": counted(thin, "part") + " of lines or points" * bool(thin),
            "extensions": listed(extensions),
            "extras": "custom properties" * _has_extras(tree),
        }
    )


def _meshes(tree: Json) -> list[Json]:
    return [mesh for mesh in tree["meshes"] if mesh["primitives"]]


def _has_structure(scene: Scene) -> bool:
    """Whether more is lost than a lone mesh's place. Bones, cameras and lights have own names."""
    joints = {joint for skin in scene.document.tree.get("skins", []) for joint in skin["joints"]}
    holders = [node for node in scene.nodes if "mesh" in node]
    has_markers = any(
        not (node.keys() & {"mesh", "camera", "extensions"} or node.get("children") or n in joints)
        for n, node in enumerate(scene.nodes)
    )
    is_arranged = len(holders) > 1 and (
        len({node["mesh"] for node in holders}) < len(holders)
        or any(node.get("children") for node in scene.nodes)
        or not all(np.allclose(scene.rest[part.node], np.eye(4)) for part in scene.parts)
    )
    return has_markers or is_arranged or any(len(part.instances) > 1 for part in scene.parts)


def _attributes(scene: Scene) -> Iterator[str]:
    tree = scene.document.tree
    for part in scene.parts:
        number = part.primitive.get("material")
        material = {} if number is None else tree["materials"][number]
        attributes = scene.document.geometry(part.primitive).attributes
        held = {"POSITION", "NORMAL", "COLOR_0", uv_name(material)}
        # Tangents serve only a normal map.
        held |= set() if "normalTexture" in material else {"TANGENT"}
        yield from (n for n in attributes.keys() - held if not n.startswith(("JOINTS", "WEIGHTS")))
        if "COLOR_0" in attributes and (attributes["COLOR_0"][:, 3:] < 0.999).any():
            yield "the alpha of COLOR_0"


def _has_extras(tree: Json) -> bool:
    """Exporters' own notes do not count, nor names of morph targets. A licence in `asset` does."""
    owners = [tree, tree.get("asset", {})]
    owners += [e for v in tree.values() if isinstance(v, list) for e in v if isinstance(e, dict)]
    owners += [each for mesh in tree["meshes"] for each in mesh["primitives"]]
    found = (owner.get("extras") for owner in owners)
    return any(
        e.keys() - {"foveate_format", "targetNames"} if isinstance(e, dict) else e for e in found
    )
