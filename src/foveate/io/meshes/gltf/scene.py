"""Where a glTF scene puts each of its primitives: by nodes, instances, skins and morph weights."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.mesh import require_size
from foveate.io.meshes.gltf.document import TRIANGLES, Document, Geometry, Json


@dataclass(frozen=True, eq=False)
class Part:
    """One primitive of one node."""

    node: int
    primitive: Json
    instances: Floats
    """(copies, 4, 4), within the node."""
    morph_weights: list[float]


class Scene:
    """With `posed` false, skins and morph weights are left out, as in version 1 of cameras.json."""

    def __init__(self, document: Document, *, posed: bool = True) -> None:
        self.document, self.posed = document, posed
        tree = document.tree
        self.nodes: list[Json] = tree.get("nodes") or [
            {"mesh": n} for n in range(len(tree.get("meshes", [])))
        ]
        self._own = np.reshape([_own_matrix(node) for node in self.nodes], (-1, 4, 4))
        children = {child for node in self.nodes for child in node.get("children", [])}
        self._roots = shown = [n for n in range(len(self.nodes)) if n not in children]
        if tree.get("scenes"):
            shown = tree["scenes"][tree.get("scene", 0)].get("nodes", [])
        parts = [part for node, _ in self._walk(shown) for part in self._parts(node)]
        surfaces = [part for part in parts if part.primitive.get("mode", TRIANGLES) >= TRIANGLES]
        self.parts = surfaces or parts
        sizes = [(self._size(part.primitive), len(part.instances)) for part in self.parts]
        require_size(*(sum(size[n] * copies for size, copies in sizes) for n in (0, 1)))
        self.rest = self.worlds()

    def worlds(self, turns: Floats | None = None) -> Floats:
        """(nodes, 4, 4): each node's place in the world, after any further turn of its own."""
        own = self._own if turns is None else self._own @ turns
        worlds = own.copy()
        for node, parent in self._walk(self._roots):
            if parent >= 0:
                worlds[node] = worlds[parent] @ own[node]
        return worlds

    def transforms(self, part: Part, geometry: Geometry, worlds: Floats) -> Floats:
        """(copies, vertices or 1, 3, 4): from the primitive's own coordinates to the world's."""
        node = self.nodes[part.node]
        if "skin" in node and not self.posed:
            return part.instances[:, None, :3]
        if "skin" not in node or "JOINTS_0" not in geometry.attributes:
            return np.asarray(worlds[part.node] @ part.instances)[:, None, :3]
        # A skinned primitive follows its joints, and not its own node.
        skin = self.document.tree["skins"][node["skin"]]
        matrices = worlds[skin["joints"]]
        if "inverseBindMatrices" in skin:
            inverses = self.document.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).mT
            matrices = matrices @ inverses[: len(matrices)]
        joints, weights = influences(geometry)
        blended = np.zeros((len(joints), 3, 4))
        for joint, weight in zip(joints.T, weights.T, strict=True):
            blended += weight[:, None, None] * matrices[np.where(weight > 0, joint, 0), :3]
        return blended @ part.instances[:, None]

    def morphed(self, part: Part, geometry: Geometry, name: str) -> Floats:
        """An attribute with the morph targets at their default weights."""
        values = geometry.attributes[name].astype(float)
        for weight, target in zip(part.morph_weights, geometry.targets, strict=False):
            if weight and name in target and self.posed:
                values += weight * target[name]
        return values

    def _walk(self, roots: list[int]) -> Iterator[tuple[int, int]]:
        """Each node and its parent, depth first."""
        waiting, seen = [(root, -1) for root in reversed(roots)], set()
        while waiting:
            node, parent = waiting.pop()
            if node in seen:
                raise ValueError("a node has two parents")
            seen.add(node)
            waiting += [(child, node) for child in reversed(self.nodes[node].get("children", []))]
            yield node, parent

    def _parts(self, index: int) -> Iterator[Part]:
        node = self.nodes[index]
        if "mesh" not in node:
            return
        mesh = self.document.tree["meshes"][node["mesh"]]
        copies = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {})
        moves = {k.lower(): self.document.array(n) for k, n in copies.get("attributes", {}).items()}
        weights = node.get("weights", mesh.get("weights", []))
        for primitive in mesh["primitives"]:
            if "POSITION" in primitive["attributes"]:
                yield Part(index, primitive, matrices_of(moves), weights)

    def _size(self, primitive: Json) -> tuple[int, int]:
        accessors, position = self.document.tree["accessors"], primitive["attributes"]["POSITION"]
        corners = accessors[primitive.get("indices", position)]["count"]
        is_list = primitive.get("mode", TRIANGLES) == TRIANGLES
        return accessors[position]["count"], corners // 3 if is_list else corners


def influences(geometry: Geometry) -> tuple[np.ndarray, Floats]:
    """Each vertex's joints, and their weights with a sum of 1."""
    sets = [name.removeprefix("JOINTS") for name in geometry.attributes if name[:7] == "JOINTS_"]
    joints = np.hstack([geometry.attributes[f"JOINTS{n}"] for n in sorted(sets)]).astype(int)
    weights = np.hstack([geometry.attributes[f"WEIGHTS{n}"] for n in sorted(sets)], dtype=float)
    weights[~weights.any(axis=1), 0] = 1
    return joints, weights / weights.sum(axis=1, keepdims=True)


def placed(transforms: Floats, points: Floats) -> Floats:
    """(copies, vertices, 3)."""
    return np.asarray(turned(transforms[..., :3], points) + transforms[..., 3])


def turned(matrices: Floats, vectors: Floats) -> Floats:
    """(copies, vertices, 3), by (copies, vertices or 1, 3, 3) matrices."""
    if matrices.shape[1] == 1:
        return np.asarray(vectors @ matrices[:, 0].mT)
    return np.asarray(np.einsum("mnij,nj->mni", matrices, vectors))


def normal_matrices(transforms: Floats) -> Floats:
    """Inverse transposes but for their size, which exist even where a node is squashed flat."""
    rows = transforms[..., :3]
    cofactors = np.cross(rows[..., [1, 2, 0], :], rows[..., [2, 0, 1], :])
    return np.where((np.linalg.det(rows) < 0)[..., None, None], -cofactors, cofactors)


def mirrors(transforms: Floats) -> np.ndarray:
    """For each copy, whether its faces must be wound the other way to keep their fronts."""
    return np.asarray(np.linalg.det(transforms[..., :3]).mean(axis=1) < 0)


def matrices_of(moves: Json) -> Floats:
    """(n, 4, 4) from one or more translations, rotation quaternions and scales."""
    translation = np.reshape(moves.get("translation", (0, 0, 0)), (-1, 3))
    scale = np.reshape(moves.get("scale", (1, 1, 1)), (-1, 1, 3))
    quaternion = np.reshape(moves.get("rotation", (0, 0, 0, 1)), (-1, 4)).astype(float)
    quaternion /= np.maximum(np.linalg.norm(quaternion, axis=1, keepdims=True), 1e-30)
    turn = np.cross(np.eye(3), quaternion[:, None, :3])
    linear = (np.eye(3) + 2 * (quaternion[:, 3, None, None] * turn + turn @ turn)) * scale
    matrices = np.tile(np.eye(4), (max(len(linear), len(translation)), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = linear, translation
    return matrices


def _own_matrix(node: Json) -> Floats:
    return np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else matrices_of(node)[0]
