"""A mesh's shape, free of what its file happened to do: units, position, seams and winding."""

from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.errors import FoveateError
from foveate.core.mesh import Mesh
from foveate.runtime.compiled import kernel
from foveate.surface.topology import CROWDED, group_by_cell, members, turn_outwards, twins

WELD_DISTANCE = 2.0**-20


@dataclass(frozen=True, eq=False)
class Shape:
    """Welded `subject_points`, with distinct faces of some area."""

    points: Floats
    faces: Ints
    normals: Floats
    """Of each face: outwards, and as long as its area."""
    twins: Ints
    """See `topology.twins`."""
    point_of_vertex: Ints
    """For each vertex of the mesh; -1 where no face with an area uses it."""

    @classmethod
    def of(cls, mesh: Mesh, *, with_scenery: bool = False) -> "Shape":
        placed = subject_points(mesh)
        groups, count = group_by_cell(placed, WELD_DISTANCE)
        faces = groups.take(mesh.faces) if count < len(groups) else mesh.faces.copy()
        if mesh.scenery.any() and not with_scenery:
            faces = faces[~mesh.scenery]
        points, faces, normals, point_of_vertex = _compact(placed, groups, count, faces)
        if not len(faces):
            raise FoveateError("The mesh has no surface: every face is as thin as a line.")
        twin = twins(faces, *members(faces.ravel(), len(points)))
        # Two-sided exports hold each face twice, and the normals of such a pair would cancel.
        suspects = np.flatnonzero(_may_be_repeated(faces, twin))
        _, first = np.unique(np.sort(faces[suspects]), axis=0, return_index=True)
        if len(first) < len(suspects):
            repeats = np.delete(suspects, first)
            faces, normals = np.delete(faces, repeats, 0), np.delete(normals, repeats, 0)
            twin = twins(faces, *members(faces.ravel(), len(points)))
        turn_outwards(points, faces, twin, normals)
        return cls(points, faces, normals, twin, point_of_vertex)

    def point_normals(self) -> Floats:
        """Unit normals, weighted by area; zero where the faces around a point cancel."""
        return _point_normals(self.faces, self.normals, len(self.points))

    def to_vertices(self, values: Floats) -> Floats:
        """Values per point as float32 values per vertex of the mesh; 0 where it is unused."""
        return np.append(values, np.float32(0)).astype(np.float32).take(self.point_of_vertex)


def unit_points(mesh: Mesh) -> Floats:
    """The vertices, with the surface in a box of diagonal 1 about the origin."""
    return _into_unit_box(mesh.vertices, mesh.bounds)


def subject_points(mesh: Mesh) -> Floats:
    """As `unit_points`, but with only the subject in that box. Scenery lies beyond it."""
    return _into_unit_box(mesh.vertices, mesh.subject)


@kernel()
def _into_unit_box(vertices: Floats, box: Floats) -> Floats:
    scale = 1 / np.sqrt(
        (box[1, 0] - box[0, 0]) ** 2 + (box[1, 1] - box[0, 1]) ** 2 + (box[1, 2] - box[0, 2]) ** 2
    )
    points = np.empty(vertices.shape)
    for n in range(len(vertices)):
        for axis in range(3):
            centred = vertices[n, axis] - (box[0, axis] + box[1, axis]) / 2
            # Stray vertices must not overflow anything.
            points[n, axis] = min(max(centred * scale, -1e12), 1e12)
    return points


@kernel()
def face_normals(points: Floats, faces: Ints) -> Floats:
    """Normals as long as each face's area; zero where that is only rounding error."""
    normals = np.zeros(faces.shape, np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ux, uy = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
        vx, vy = points[c, 0] - points[a, 0], points[c, 1] - points[a, 1]
        uz, vz = points[b, 2] - points[a, 2], points[c, 2] - points[a, 2]
        x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        size = ux * ux + uy * uy + uz * uz + vx * vx + vy * vy + vz * vz
        if x * x + y * y + z * z > 1e-14 * size * size + 1e-30:
            normals[face, 0], normals[face, 1], normals[face, 2] = x / 2, y / 2, z / 2
    return normals


@kernel()
def _compact(
    placed: Floats, groups: Ints, count: int, faces: Ints
) -> tuple[Floats, Ints, Floats, Ints]:
    """Keep the faces with an area and the points they use. `faces` is overwritten."""
    points = np.empty((count, 3))
    for n in range(len(groups) - 1, -1, -1):
        for axis in range(3):
            points[groups[n], axis] = placed[n, axis]
    normals = face_normals(points, faces)
    renumbered = np.full(count, -1, np.int32)
    kept = np.empty((count, 3))
    used = solid = 0
    for face in range(len(faces)):
        if normals[face, 0] == 0 and normals[face, 1] == 0 and normals[face, 2] == 0:
            continue
        for k in range(3):
            point = faces[face, k]
            if renumbered[point] < 0:
                for axis in range(3):
                    kept[used, axis] = points[point, axis]
                renumbered[point] = used
                used += 1
            faces[solid, k], normals[solid, k] = renumbered[point], normals[face, k]
        solid += 1
    for n in range(len(groups)):
        groups[n] = renumbered[groups[n]]
    return kept[:used], faces[:solid], normals[:solid], groups


@kernel()
def _may_be_repeated(faces: Ints, twin: Ints) -> np.ndarray:
    suspects = np.zeros(len(faces), np.bool_)
    for face in range(len(faces)):
        first, second = twin[3 * face], twin[3 * face + 1]
        doubled = first >= 0 and first // 3 == second // 3
        suspects[face] = doubled or first == CROWDED or second == CROWDED
    return suspects


@kernel()
def _point_normals(faces: Ints, normals: Floats, count: int) -> Floats:
    sums = np.zeros((count, 3))
    for face in range(len(faces)):
        for k in range(3):
            for axis in range(3):
                sums[faces[face, k], axis] += normals[face, axis]
    for n in range(count):
        length = np.sqrt(sums[n, 0] ** 2 + sums[n, 1] ** 2 + sums[n, 2] ** 2)
        for axis in range(3):
            sums[n, axis] = sums[n, axis] / length if length else 0
    return sums
