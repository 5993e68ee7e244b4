"""What a face's corners hold that their vertex does not: seams and sharp edges."""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.mesh import Mesh
from foveate.runtime.compiled import kernel
from foveate.surface.normalised_shape import WELD_DISTANCE, face_normals, unit_points
from foveate.surface.topology import group_by_cell, members, twins

CREASE = np.cos(np.radians(42))
"""The cosine between two faces from which their edge is sharp: an octagon keeps its edges."""
# Bounds the search at a hub of many faces, at the price of a few needless copies.
_COPIES_SEARCHED = 32


@kernel()
def split_vertices(faces: Ints, count: int, labels: Floats) -> tuple[Ints, Ints]:
    """Copy each vertex once for each further row of `labels` that its corners have.

    `labels` has a row per corner. The `count` vertices keep their numbers and the copies follow.
    Returns the new faces and a corner of each new vertex, or -1 where no face uses it.
    """
    vertices = faces.ravel()
    split = np.empty(faces.size, np.int32)
    corner_of = np.empty(count + faces.size, np.int32)
    next_copy = np.empty(count + faces.size, np.int32)
    corner_of[:count] = next_copy[:count] = -1
    for corner in range(faces.size):
        vertex = copy = vertices[corner]
        if corner_of[vertex] < 0:
            corner_of[vertex] = corner
        for _ in range(_COPIES_SEARCHED):
            same = True
            for column in range(labels.shape[1]):
                same &= labels[corner, column] == labels[corner_of[copy], column]
            if same or next_copy[copy] < 0:
                break
            copy = next_copy[copy]
        if not same:
            corner_of[count], next_copy[count], next_copy[vertex] = corner, next_copy[vertex], count
            copy = count
            count += 1
        split[corner] = copy
    return split.reshape(-1, 3), corner_of[:count].copy()


def corner_normals(mesh: Mesh) -> Floats:
    """(3 * faces, 3) unit normals on each face's front: smooth across seams, sharp from 42°."""
    points = unit_points(mesh)
    groups, count = group_by_cell(points, WELD_DISTANCE)
    faces = groups.take(mesh.faces)
    twin = twins(faces, *members(faces.ravel(), count))
    return _fan_normals(faces.ravel(), twin, face_normals(points, mesh.faces.copy()))


@kernel()
def _fan_normals(points: Ints, twin: Ints, normals: Floats) -> Floats:
    fan = np.arange(len(points), dtype=np.int32)
    for edge in range(len(points)):
        other = twin[edge]
        if other < 0 or points[edge] == points[other]:
            continue
        dot = own = theirs = 0.0
        for axis in range(3):
            a, b = float(normals[edge // 3, axis]), float(normals[other // 3, axis])
            dot, own, theirs = dot + a * b, own + a * a, theirs + b * b
        if dot > CREASE * np.sqrt(own * theirs):
            first, second = _root(fan, edge), _root(fan, other - other % 3 + (other + 1) % 3)
            fan[max(first, second)] = min(first, second)
    sums = np.zeros((len(points), 3), np.float32)
    for corner in range(len(points)):
        fan[corner] = fan[fan[corner]]
        for axis in range(3):
            sums[fan[corner], axis] += normals[corner // 3, axis]
    # Backwards, because a fan's sum is held by its first corner.
    for corner in range(len(points) - 1, -1, -1):
        first = fan[corner]
        x, y, z = float(sums[first, 0]), float(sums[first, 1]), float(sums[first, 2])
        length = np.sqrt(x * x + y * y + z * z)
        if length == 0:
            y = length = 1.0
        sums[corner, 0], sums[corner, 1], sums[corner, 2] = x / length, y / length, z / length
    return sums


@kernel()
def _root(parent: Ints, n: int) -> int:
    while parent[n] != n:
        parent[n] = parent[parent[n]]
        n = parent[n]
    return n
