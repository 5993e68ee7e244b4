"""A glTF scene as one mesh for the simplifier, with each primitive once for all its copies."""

from dataclasses import dataclass, field

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints, unit
from foveate.core.mesh import Mesh
from foveate.core.phrases import listed
from foveate.io.meshes.gltf.attributes import Placement, label_names, reduced_geometry
from foveate.io.meshes.gltf.document import TRIANGLES, Geometry, Json
from foveate.io.meshes.gltf.scene import Part, Scene, matrices_of, placed, turned
from foveate.surface.layout import Layout, buried_vertices, face_tints
from foveate.surface.normalised_shape import WELD_DISTANCE, unit_points
from foveate.surface.reduction import reduce
from foveate.surface.stitch import edge_ends
from foveate.surface.topology import BORDER, group_by_cell, members, twins

# These number a primitive's own vertices or edges, so it must stay as it is.
_BOUND_TO_INDICES = {
    "CESIUM_primitive_outline",
    "EXT_mesh_manifold",
    "EXT_mesh_primitive_edge_visibility",
}
_POSES, _MOTION_CHANNELS = 3, 6
# The sine of half the angle by which a trial pose turns each joint: about 35°.
_HALF_TURN = 0.3
_MOST_SQUASHED = 1e5


@dataclass(frozen=True, eq=False)
class _Copy:
    """One drawing of a primitive, and its rows in the scene's mesh."""

    part: Part
    number: int
    vertices: slice
    faces: slice
    size: float


@dataclass(eq=False)
class _Primitive:
    copies: list[_Copy] = field(default_factory=list)
    is_fixed: bool = False

    @property
    def largest(self) -> _Copy:
        return max(self.copies, key=lambda each: round(np.log(each.size + 1e-300), 3))


class SceneSimplifier:
    """`mesh` is the scene as `mesh_of` gives it."""

    def __init__(self, scene: Scene, mesh: Mesh) -> None:
        self._scene = scene
        found = _primitives(scene)
        self._free = [each for each in found if not each.is_fixed]
        self.fixed_faces = sum(_length(c.faces) for p in found if p.is_fixed for c in p.copies)
        self.notices = _notices(scene, self.fixed_faces)
        if not self._free:
            return
        chosen = [each.largest for each in self._free]
        vertices = np.concatenate([_rows(each.vertices) for each in chosen])
        faces = np.concatenate([_rows(each.faces) for each in chosen])
        numbers = np.empty(len(mesh.vertices), np.int32)
        numbers[vertices] = np.arange(len(vertices))
        self._firsts = numbers[[each.vertices.start for each in chosen]]
        self._mesh = Mesh(
            mesh.vertices[vertices],
            numbers[mesh.faces[faces]],
            None if mesh.colours is None else mesh.colours[vertices],
            normals=None if mesh.normals is None else mesh.normals[faces],
        )
        geometries = [scene.document.geometry(each.part.primitive) for each in chosen]
        labels = np.concatenate([_labels(each) for each in geometries])
        self._layout = Layout(
            np.repeat(np.arange(len(chosen), dtype=np.int32), [_length(c.faces) for c in chosen]),
            np.array([len(each.copies) for each in self._free], np.int32),
            [uv[self._mesh.faces] for uv in _shown_uv(scene, chosen)],
            labels.take(self._mesh.faces).reshape(-1, 1),
            is_oriented=True,
            tints=None if (tints := face_tints(mesh)) is None else tints[faces],
            buried=self._over_copies(buried_vertices(mesh)) == 1,
            motion=_motion(scene, chosen),
            locked=self._over_copies(_shared_borders(mesh, found)) > 0,
        )

    def simplified(
        self, goal: int, weights: Floats, max_error: float
    ) -> tuple[list[tuple[Json, Geometry]], bool]:
        """Each changed primitive with its new arrays, and whether `max_error` ended the work."""
        if not self._free:
            return [], False
        goal = goal and max(goal - self.fixed_faces, 1)
        reduction = reduce(self._mesh, self._layout, goal, self._over_copies(weights), max_error)
        order, starts = members(reduction.parts, len(self._free))
        changed = []
        for n, primitive in enumerate(self._free):
            chosen, faces = primitive.largest, order[starts[n] : starts[n + 1]]
            if 0 < len(faces) < _length(chosen.faces) or reduction.has_moved[faces].any():
                placement = Placement(self._scene, chosen.part, chosen.number)
                vertex_at, first = self._mesh.faces.ravel(), self._firsts[n]
                geometry = reduced_geometry(placement, reduction, faces, vertex_at, first)
                changed.append((chosen.part.primitive, geometry))
        return changed, reduction.is_limited

    def _over_copies(self, values: np.ndarray) -> Floats:
        """From a value at each vertex of the scene, the mean over each primitive's copies."""
        means = [np.mean([values[c.vertices] for c in p.copies], axis=0) for p in self._free]
        return np.concatenate(means)


def _primitives(scene: Scene) -> list[_Primitive]:
    found: dict[int, _Primitive] = {}
    vertex = face = 0
    for part in scene.parts:
        geometry = scene.document.geometry(part.primitive)
        entry = found.setdefault(id(part.primitive), _Primitive())
        vertices, faces = len(geometry.attributes["POSITION"]), len(geometry.faces)
        for number, transforms in enumerate(scene.transforms(part, geometry, scene.rest)):
            scales = np.linalg.svd(
                transforms[:: 1 + len(transforms) // 64, :, :3], compute_uv=False
            )
            largest, _, least = np.median(scales, axis=0)
            size = largest if largest < _MOST_SQUASHED * least else 0
            rows = slice(vertex, vertex := vertex + vertices), slice(face, face := face + faces)
            entry.copies.append(_Copy(part, number, *rows, size))
    for entry in found.values():
        first = entry.largest
        is_bound = bool(_BOUND_TO_INDICES & first.part.primitive.get("extensions", {}).keys())
        entry.is_fixed = is_bound or not (first.size and _length(first.faces))
    return list(found.values())


def _notices(scene: Scene, fixed_faces: int) -> list[str]:
    meshes, shown = scene.document.tree["meshes"], {part.node for part in scene.parts}
    used = {scene.nodes[node]["mesh"] for node in shown}
    others = [
        each.get("name", f"mesh {n}")
        for n, each in enumerate(meshes)
        if n not in used and any(p.get("mode", TRIANGLES) >= TRIANGLES for p in each["primitives"])
    ]
    found = (
        [f"Left as they were, since the scene does not show them: {listed(others)}."]
        if others
        else []
    )
    if fixed_faces:
        found.append(
            f"{fixed_faces:,} faces were left as they were: their nodes are scaled to nothing, or "
            "an extension depends on their order."
        )
    return found


def _labels(geometry: Geometry) -> Ints:
    """A number for each vertex, shared by those whose values may be blended."""
    columns = [geometry.attributes[name] for name in label_names(geometry)]
    if "TANGENT" in geometry.attributes:
        columns.append(geometry.attributes["TANGENT"][:, 3:])
    if not columns:
        return np.zeros(len(geometry.attributes["POSITION"]), int)
    rows = np.hstack(columns, dtype=float) + 0.0
    return np.unique(
        np.ascontiguousarray(rows).view(f"V{8 * rows.shape[1]}").ravel(), return_inverse=True
    )[1]


def _shown_uv(scene: Scene, chosen: list[_Copy]) -> list[Floats]:
    """The first and the second set that each primitive's materials use, for every vertex."""
    materials = scene.document.tree.get("materials", [])
    sets = []
    for primitive in (each.part.primitive for each in chosen):
        variants = primitive.get("extensions", {}).get("KHR_materials_variants", {})
        users = [primitive, *variants.get("mappings", [])]
        used = {
            n for user in users if "material" in user for n in _sets(materials[user["material"]])
        }
        attributes = scene.document.geometry(primitive).attributes
        found = [attributes[name] for n in sorted(used) if (name := f"TEXCOORD_{n}") in attributes]
        sets.append([*found, *[np.zeros((len(attributes["POSITION"]), 2))] * 2][:2])
    return [np.vstack(each) for each in zip(*sets, strict=True)]


def _sets(entry: Json) -> set[int]:
    """Extensions name their pictures as glTF itself does, so unknown ones are found too."""
    found = set()
    for name, value in entry.items():
        if isinstance(value, dict) and name.endswith("Texture"):
            moved = value.get("extensions", {}).get("KHR_texture_transform", {})
            found.add(moved.get("texCoord", value.get("texCoord", 0)))
        elif isinstance(value, dict):
            found |= _sets(value)
    return found


def _motion(scene: Scene, chosen: list[_Copy]) -> Floats | None:
    """How each vertex moves under its morph targets, and when every joint is turned at random.

    Trial poses serve where the animations lie in another file. Each move is turned into a few
    shared channels at random, which keeps its length (Johnson and Lindenstrauss 1984).
    """
    joints = sorted({n for skin in scene.document.tree.get("skins", []) for n in skin["joints"]})
    geometries = [scene.document.geometry(each.part.primitive) for each in chosen]
    targets = max(len(each.targets) for each in geometries)
    if not (joints or targets):
        return None
    random, poses = np.random.default_rng(0), []
    for _ in range(_POSES if joints else 0):
        quaternions = np.tile([0.0, 0, 0, 1], (len(scene.nodes), 1))
        quaternions[joints, :3] = _HALF_TURN * unit(random.normal(size=(len(joints), 3)))
        poses.append(scene.worlds(matrices_of({"rotation": quaternions})))
    mixes = np.linalg.qr(random.normal(size=(_POSES + targets, _MOTION_CHANNELS, 3)))[0].mT
    # Targets that move the same vertices count as their mean, not their sum.
    movers = [
        sum(t["POSITION"].any(axis=1) for t in g.targets if "POSITION" in t) for g in geometries
    ]
    overlap = max(sum(np.sum(m) for m in movers) / max(sum(map(np.count_nonzero, movers)), 1), 1)
    found = []
    for each, geometry in zip(chosen, geometries, strict=True):
        rest = scene.transforms(each.part, geometry, scene.rest)[each.number, None]
        points = scene.morphed(each.part, geometry, "POSITION")
        motion = np.zeros((len(points), _MOTION_CHANNELS))
        for worlds, mix in zip(poses, mixes, strict=False):
            posed = scene.transforms(each.part, geometry, worlds)[each.number, None]
            motion += placed(posed - rest, points)[0] @ mix / _POSES**0.5
        for target, mix in zip(geometry.targets, mixes[_POSES:], strict=False):
            if "POSITION" in target:
                motion += turned(rest[..., :3], target["POSITION"])[0] @ mix / overlap**0.5
        found.append(motion)
    return np.vstack(found)


def _shared_borders(mesh: Mesh, primitives: list[_Primitive]) -> Bools:
    """The vertices where two placed meshes' borders meet, if either cannot follow the other."""
    is_rigid, owners = np.zeros(len(mesh.vertices), bool), np.zeros(len(mesh.vertices), np.int64)
    numbers: dict[tuple[int, int, bool], int] = {}
    for primitive in primitives:
        for each in primitive.copies:
            key = each.part.node, each.number, primitive.is_fixed
            owners[each.vertices] = numbers.setdefault(key, len(numbers))
            is_rigid[each.vertices] = primitive.is_fixed or len(primitive.copies) > 1
    if not is_rigid.any():
        return is_rigid
    cells, count = group_by_cell(unit_points(mesh), WELD_DISTANCE)
    keys, points = np.unique(owners << 32 | cells, return_inverse=True)
    faces = points.astype(np.int32).take(mesh.faces)
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    twin = twins(faces, *members(faces.ravel(), len(keys)))
    on_border = np.zeros(len(keys), bool)
    on_border[edge_ends(faces, np.flatnonzero(twin == BORDER))] = True
    meeting = np.bincount(keys[on_border] & 0xFFFFFFFF, minlength=count) > 1
    rigid = np.bincount(cells[is_rigid & on_border[points]], minlength=count) > 0
    return np.asarray(on_border[points] & (meeting & rigid)[cells])


def _rows(span: slice) -> Ints:
    return np.arange(span.start, span.stop)


def _length(span: slice) -> int:
    return int(span.stop - span.start)
