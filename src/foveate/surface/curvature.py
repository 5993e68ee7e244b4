"""Signed mean curvature, positive where the surface bulges, in the units of a `Shape`."""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.runtime.compiled import kernel
from foveate.surface.normalised_shape import Shape

# Triangles longer than this share of the diagonal are flat parts, not samples of a curved surface.
COARSE_LENGTH = 0.04
_SAMPLES = 200_000
# Marching cubes and decimation leave specks: vertices whose faces are this small beside the next's.
# Their curvature is scaled down, or one of them would outshine the rest of the mesh.
_SPECK = 0.03


def mean_curvature(shape: Shape) -> Floats:
    """At each point, by Taubin (1995), Estimating the tensor of curvature of a surface from a
    polyhedral approximation: the mean of the curvatures along its edges, weighted by area."""
    return _taubin(shape.points, shape.faces, shape.normals, shape.point_normals())


def is_coarse(shape: Shape) -> bool:
    """Whether most of the area lies in long triangles, as on a CAD part.

    A scan that stands on a plain slab is still a scan.
    """
    of_area, of_faces = _share_of_long_faces(shape.points, shape.faces, shape.normals)
    return bool(of_area > 0.5 and of_faces > 0.01)


def curvature_samples(shape: Shape) -> tuple[Floats, Floats, Floats]:
    """Points all over a coarse shape, the area of each, and the curvature integrated over it.

    A polyhedron's mean curvature lies along its edges: half the bend, times the length
    (Cohen-Steiner and Morvan 2003, Restricted Delaunay triangulations and normal cycle).
    """
    points, faces = shape.points, shape.faces
    areas = np.linalg.norm(shape.normals.astype(float), axis=1)
    units = shape.normals / areas[:, None]

    edges = np.flatnonzero(shape.twins > np.arange(faces.size))
    near, far = units[edges // 3], units[shape.twins[edges] // 3]
    start, end, apex = (points[faces[edges // 3, (edges + k) % 3]] for k in range(3))
    bends = np.arctan2(np.linalg.norm(np.cross(near, far), axis=1), (near * far).sum(axis=1))
    bends *= np.sign(((start - apex) * far).sum(axis=1))
    lengths = np.linalg.norm(end - start, axis=1) * (np.abs(bends) > 1e-4)
    edge, rank, count = _share_out(lengths, max(0.001, lengths.sum() / _SAMPLES))
    on_edges = start[edge] + (end - start)[edge] * ((rank + 0.5) / count)[:, None]
    bending = (bends * lengths / 2)[edge] / count

    on_faces, shares = _spread_over(points[faces], areas)
    return (
        np.vstack([on_faces, on_edges]),
        np.concatenate([shares, np.zeros(len(on_edges))]),
        np.concatenate([np.zeros(len(on_faces)), bending]),
    )


def _spread_over(corners: Floats, areas: Floats) -> tuple[Floats, Floats]:
    """Points in rows along each triangle's shortest side, and the area of each."""
    opposite = np.linalg.norm(np.roll(corners, 1, 1) - np.roll(corners, 2, 1), axis=2)
    # Ties go by position, so that the file's order of corners has no effect.
    apex = (opposite * (1 + corners @ (0.0100, 0.0075, 0.0057))).argmin(axis=1)
    a, b, c = (corners[np.arange(len(corners)), (apex + k) % 3] for k in range(3))
    down, across = (b + c) / 2 - a, c - b
    heights, widths = np.linalg.norm(down, axis=1), np.linalg.norm(across, axis=1)
    spacing = max(np.sqrt(areas.sum() / _SAMPLES), heights.sum() / _SAMPLES)
    face, rank, rows = _share_out(heights, spacing)
    depth = (rank + 0.5) / rows
    row, rank, count = _share_out(depth * widths[face], spacing)
    face, depth, side = face[row], depth[row], (rank + 0.5) / count - 0.5
    points = a[face] + depth[:, None] * (down[face] + side[:, None] * across[face])
    return points, 2 * areas[face] * depth / (rows[row] * count)


def _share_out(sizes: Floats, each: float) -> tuple[Ints, Ints, Ints]:
    """For every sample: its owner, its rank there, and how many that owner has."""
    counts = np.ceil(sizes / each).astype(int)
    owner = np.repeat(np.arange(len(sizes)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner], counts[owner]


@kernel()
def _taubin(points: Floats, faces: Ints, normals: Floats, point_normals: Floats) -> Floats:
    sums, weights, counts = np.zeros(len(points)), np.zeros(len(points)), np.zeros(len(points))
    for face in range(len(faces)):
        area = np.sqrt(normals[face, 0] ** 2 + normals[face, 1] ** 2 + normals[face, 2] ** 2)
        for k in range(3):
            a, b = faces[face, k], faces[face, k + 1 if k < 2 else 0]
            squared = at_a = at_b = 0.0
            for axis in range(3):
                step = points[b, axis] - points[a, axis]
                squared += step * step
                at_a -= point_normals[a, axis] * step
                at_b += point_normals[b, axis] * step
            scale = 2 * area / squared
            sums[a] += scale * at_a
            sums[b] += scale * at_b
            weights[a] += area
            weights[b] += area
            counts[a] += 1
    sizes, floors = counts, np.zeros(len(points))
    for n in range(len(points)):
        sizes[n] = weights[n] / counts[n]
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        floor = _SPECK * max(sizes[a], sizes[b], sizes[c])
        for point in a, b, c:
            floors[point] = max(floors[point], floor)
    for n in range(len(points)):
        sums[n] *= min(sizes[n] / floors[n], 1) ** 2 / weights[n]
    return sums


@kernel()
def _share_of_long_faces(points: Floats, faces: Ints, normals: Floats) -> tuple[float, float]:
    long = total = count = 0.0
    for face in range(len(faces)):
        longest = 0.0
        for k in range(3):
            a, b = faces[face, k], faces[face, k + 1 if k < 2 else 0]
            squared = 0.0
            for axis in range(3):
                squared += (points[b, axis] - points[a, axis]) ** 2
            longest = max(longest, squared)
        area = np.sqrt(normals[face, 0] ** 2 + normals[face, 1] ** 2 + normals[face, 2] ** 2)
        total += area
        if longest > COARSE_LENGTH**2:
            long, count = long + area, count + 1
    return long / total, count / len(faces)
