"""Cutting large faces into small ones, so that values per vertex can vary within them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.mesh import Mesh
from foveate.surface.averaging import vertex_means
from foveate.surface.normalised_shape import WELD_DISTANCE, subject_points
from foveate.surface.topology import group_by_cell

# As shares of the diagonal: the side of a large face, and the longest that cutting leaves.
_LARGE, _SMALL = 0.04, 0.015
_LEAST_LARGE_AREA = 0.01
_MAX_NEW_FACES = 300_000


@dataclass(frozen=True, eq=False)
class Subdivided:
    mesh: Mesh
    """The original's vertices come first. It looks the same, and scenery is left whole."""
    parents: Ints
    """The original face that each face lies in."""
    corners: Floats
    """(faces, 3, 3): each corner as weights of its parent's corners."""

    def per_vertex(self, values_at: Callable[[Ints, Floats], Floats]) -> Floats:
        """From values anywhere on the original."""

        def inside(faces: Ints, barycentric: Floats) -> Floats:
            weights = np.einsum("pk,pkc->pc", barycentric, self.corners.take(faces, axis=0))
            return values_at(self.parents.take(faces), weights)

        return vertex_means(self.mesh, inside)


def subdivide(mesh: Mesh) -> Subdivided | None:
    """The same surface in small faces, or None if large ones are under a hundredth of it.

    Faces are halved across their longest side (Rivara 1984). Whether a side is halved depends on
    its length alone, so the faces that share it agree, and no crack opens.
    """
    points = subject_points(mesh)
    areas = mesh.subject_face_areas
    longest = _longest_sides(points.astype(np.float32), mesh.faces) * (areas > 0)
    if np.average(longest > _LARGE, weights=areas) < _LEAST_LARGE_AREA:
        return None
    # A corner is a position, its weights in the parent, and the parent's number.
    side = _SMALL
    while True:
        cut = np.flatnonzero(longest > 0.999 * side)
        if len(cut) <= _MAX_NEW_FACES:
            labels = np.broadcast_to(cut[:, None, None], (len(cut), 3, 1))
            whole = np.broadcast_to(np.eye(3), (len(cut), 3, 3))
            pieces = _halved(np.dstack([points[mesh.faces[cut]], whole, labels]), side)
            if pieces is not None:
                break
        side *= 1.6
    if not len(cut):
        return None
    kept = np.delete(np.arange(len(mesh.faces)), cut)
    inside, weights = pieces[:, 0, 6].astype(int), pieces[..., 3:6]
    faces = mesh.faces[inside[:, None], weights.argmax(axis=2)]
    is_new = weights.max(axis=2) < 1
    new_points = pieces[..., :3][is_new]
    groups = group_by_cell(np.vstack([new_points, [0, 0, 0]]), WELD_DISTANCE)[0]
    groups, colours = groups[:-1], mesh.colours
    if colours is not None:
        # Faces that meet in different colours each get their own copy of a new vertex.
        mixed = np.rint(weights @ colours[mesh.faces[inside]]).astype(np.uint8)[is_new]
        keys = np.column_stack([groups, mixed]) @ (1 << 24, 1 << 16, 1 << 8, 1)
        _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
        colours = np.vstack([colours, mixed[first]])
    added = np.empty((groups.max(initial=-1) + 1, 3))
    added[groups] = new_points
    faces[is_new] = len(mesh.vertices) + groups
    parents = np.append(kept, inside).astype(np.int32)
    corners = np.vstack([np.broadcast_to(np.eye(3), (len(kept), 3, 3)), weights], dtype=np.float32)
    fine = Mesh(
        np.vstack([mesh.vertices, added * math.dist(*mesh.subject) + mesh.subject.mean(axis=0)]),
        np.vstack([mesh.faces[kept], faces]),
        colours,
        None if mesh.uv is None else corners @ mesh.uv[parents],
        mesh.materials,
        None if mesh.face_textures is None else mesh.face_textures[parents],
        up=mesh.up,
        normals=None if mesh.normals is None else corners @ mesh.normals[parents],
    )
    # What is scenery depends on the numbers of faces, which cutting has changed.
    vars(fine)["scenery"] = mesh.scenery[parents]
    return Subdivided(fine, parents, corners)


def _longest_sides(points: Floats, faces: Ints) -> Floats:
    squares = np.zeros(len(faces), points.dtype)
    for k in range(3):
        side = points.take(faces[:, k], axis=0) - points.take(faces[:, k - 1], axis=0)
        np.maximum(squares, np.einsum("ij,ij->i", side, side), out=squares)
    return np.asarray(np.sqrt(squares))


def _halved(faces: Floats, side: float) -> Floats | None:
    """(faces, 3, columns) cut until no side is longer; None if that would make too many."""
    done, count = [faces[:0]], 0
    while len(faces):
        sides = faces[:, [1, 2, 0], :3] - faces[:, :, :3]
        squares = np.einsum("ijk,ijk->ij", sides, sides)
        is_long = squares.max(axis=1) > side**2
        if (count := count + is_long.sum()) > _MAX_NEW_FACES:
            return None
        done.append(faces[~is_long])
        rows, first = np.flatnonzero(is_long), squares[is_long].argmax(axis=1)
        a, b, c = (faces[rows, (first + k) % 3] for k in range(3))
        middle = (a + b) / 2
        faces = np.vstack([np.stack([a, middle, c], axis=1), np.stack([middle, b, c], axis=1)])
    return np.vstack(done)
