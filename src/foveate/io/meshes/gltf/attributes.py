"""Every attribute and morph target of a primitive, for the faces that simplifying left it."""

from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Floats, Ints, unit
from foveate.io.meshes.gltf.document import Geometry
from foveate.io.meshes.gltf.scene import Part, Scene, influences, mirrors
from foveate.surface.reduction import Reduction
from foveate.surface.transfer import Sources, Transfer

_LEAST_WEIGHT = 1e-4


class Placement(NamedTuple):
    """The copy of a primitive that was simplified."""

    scene: Scene
    part: Part
    copy: int


def label_names(geometry: Geometry) -> list[str]:
    """The attributes whose seams are their own: texture coordinates, colours and custom ones."""
    follow_the_shape = "POSITION", "NORMAL", "TANGENT", "JOINTS_", "WEIGHTS_"
    return [name for name in geometry.attributes if not name.startswith(follow_the_shape)]


def reduced_geometry(
    placement: Placement, reduction: Reduction, faces: Ints, vertex_at: Ints, first: int
) -> Geometry:
    """`faces` are the primitive's in the result.

    `vertex_at` is the vertex at each corner of what was simplified, and `first` the primitive's.
    """
    scene, part, copy = placement
    old, whole = scene.document.geometry(part.primitive), reduction.transfer
    assert whole is not None

    def own(sources: Sources) -> Sources:
        return Sources(vertex_at[sources.corners[faces]] - first, sources.weights[faces])

    found = Transfer(
        own(whole.at_corners), own(whole.at_probes), whole.areas[faces], whole.gaps[faces]
    )
    wedges, shading = reduction.wedges[faces].reshape(-1, 2).T
    flat = np.repeat(reduction.flat_sources[faces], 3)
    normals = np.zeros((len(wedges), 3), np.float32)
    if reduction.mesh.normals is not None:
        normals = reduction.mesh.normals[faces].reshape(-1, 3)
    keys = np.column_stack([wedges, shading, normals.view(np.int32)])
    corners, indices = _in_order_of_use(keys)

    def at(chosen: Ints) -> Sources:
        return found.at_corners.of(np.divmod(chosen, 3))

    # Corners at one point take their pose from one place, or seams would open as the mesh moves.
    by_point = at(_best_of_each(reduction.points[faces].ravel(), found.gaps.ravel())[corners])
    by_normal, by_wedge = at(_best_of_each(shading, found.gaps.ravel())[corners]), at(corners)
    is_flat = flat[corners] >= 0
    by_tangent = at(corners)
    for sources in by_normal, by_tangent:
        sources.corners[is_flat] = vertex_at[flat[corners][is_flat], None] - first
    places = {"POSITION": by_point, "NORMAL": by_normal, "TANGENT": by_tangent}
    targets = [
        {name: places.get(name, by_wedge).blend(rows) for name, rows in target.items()}
        for target in old.targets
    ]

    new = _skin(old, by_point) if "JOINTS_0" in old.attributes else {}
    for name in label_names(old):
        rows = old.attributes[name]
        if name.startswith(("TEXCOORD_", "COLOR_")):
            fitted = found.fitted(rows, shading if name == "COLOR_0" else wedges)
            new[name] = fitted.reshape(len(wedges), -1)[corners]
        else:
            new[name] = by_wedge.blend(rows) if rows.dtype.kind == "f" else rows[by_wedge.nearest]

    zeros = np.zeros((len(corners), 3))
    unposed = Geometry(indices, {**new, "POSITION": zeros, "NORMAL": zeros}, targets)
    transforms = scene.transforms(part, unposed, scene.rest)[copy]
    linear, shift = transforms[..., :3], transforms[..., 3]
    world = reduction.mesh.vertices[reduction.mesh.faces[faces].ravel()[corners]]
    # From the nearest original, so that a direction which a skin squashes flat keeps its value.
    nearest = by_point.blend(old.attributes["POSITION"])
    local = nearest + scene.morphed(part, unposed, "POSITION")
    moves = world - shift - (linear @ local[..., None])[..., 0]
    moves = (np.linalg.pinv(linear, rtol=1e-6) @ moves[..., None])[..., 0]
    moves[np.abs(moves).max(axis=1) < 1e-7 * np.abs(local).max()] = 0
    new["POSITION"] = nearest + moves
    if "NORMAL" in old.attributes:
        new["NORMAL"] = unit((linear.mT @ normals[corners][..., None])[..., 0])
        if scene.morphed(part, unposed, "NORMAL").any() or not new["NORMAL"].any(axis=1).all():
            new["NORMAL"] = unit(by_normal.blend(old.attributes["NORMAL"]))
        new["NORMAL"][~new["NORMAL"].any(axis=1), 1] = 1
    if "TANGENT" in old.attributes:
        new["TANGENT"] = _tangents(old.attributes["TANGENT"], by_tangent, new.get("NORMAL", zeros))
    is_mirrored = mirrors(scene.transforms(part, old, scene.rest))[copy]
    attributes = {name: new[name] for name in old.attributes if name in new}
    return Geometry(indices[:, ::-1] if is_mirrored else indices, attributes, targets)


def _in_order_of_use(keys: Ints) -> tuple[Ints, Ints]:
    """The first corner with each different row, and the faces as numbers of those."""
    rows = np.ascontiguousarray(keys).view(f"V{keys.itemsize * keys.shape[1]}").ravel()
    _, firsts, numbers = np.unique(rows, return_index=True, return_inverse=True)
    corners, indices = np.unique(firsts[numbers], return_inverse=True)
    return corners, indices.reshape(-1, 3).astype(np.int32)


def _best_of_each(groups: Ints, gaps: Floats) -> Ints:
    """For each corner, the one of its group that lies nearest to its source."""
    order = np.argsort(gaps, kind="stable")
    _, firsts, numbers = np.unique(groups[order], return_index=True, return_inverse=True)
    best = np.empty(len(groups), int)
    best[order] = order[firsts][numbers]
    return best


def _skin(old: Geometry, sources: Sources) -> dict[str, np.ndarray]:
    """The strongest influences among a place's three corners, as many as the file has room for."""
    joints, weights = influences(old)
    room = joints.shape[1]
    joints = joints[sources.corners].reshape(-1, 3 * room)
    weights = (weights[sources.corners] * sources.weights[..., None]).reshape(-1, 3 * room)
    for column in range(1, 3 * room):
        first = (joints[:, : column + 1] == joints[:, column, None]).argmax(axis=1)
        moving, weights[:, column] = weights[:, column].copy(), 0
        weights[np.arange(len(first)), first] += moving
    strongest = np.argsort(-weights, axis=1, kind="stable")[:, :room]
    joints, weights = (np.take_along_axis(a, strongest, axis=1) for a in (joints, weights))
    weights[weights < _LEAST_WEIGHT] = 0
    weights /= weights.sum(axis=1, keepdims=True)
    return {
        f"{name}_{n}": rows[:, 4 * n : 4 * n + 4]
        for name, rows in (("JOINTS", joints * (weights > 0)), ("WEIGHTS", weights))
        for n in range(room // 4)
    }


def _tangents(old: Floats, sources: Sources, normals: Floats) -> Floats:
    """Of length 1 and square to the normals, with the handedness of the nearest original."""
    along = sources.blend(old[:, :3]).astype(float)
    along -= normals * np.einsum("ij,ij->i", along, normals)[:, None]
    is_lost = np.linalg.norm(along, axis=1) < 1e-6
    along[is_lost] = np.cross(normals[is_lost] + 1e-9, (0.48, 0.6, 0.64))
    return np.column_stack([unit(along), old[sources.nearest, 3]])
