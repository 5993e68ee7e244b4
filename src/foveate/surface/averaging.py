"""From values anywhere on a surface to values per vertex, however large its faces are."""

from collections.abc import Callable

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.mesh import Mesh
from foveate.runtime.compiled import kernel
from foveate.runtime.threads import in_threads
from foveate.surface.normalised_shape import WELD_DISTANCE, subject_points
from foveate.surface.topology import group_by_cell
from foveate.surface.vectors import dot, minus, row

_SPACING = 1 / 250
"""Between samples, as a share of the diagonal."""
_MAX_EXTRA_SAMPLES, _MAX_ON_SCENERY = 2_000_000, 200_000
_BLOCK_SAMPLES = 1 << 16


def vertex_means(mesh: Mesh, values_at: Callable[[Ints, Floats], Floats]) -> Floats:
    """Each vertex's mean over the faces around it, weighted by nearness, so the total is kept.

    Vertices at the same place share their faces, and one that no face uses gets 0.
    """
    points = subject_points(mesh)
    areas = mesh.face_areas / np.square(np.ptp(mesh.subject, axis=0)).sum()
    grids = _grids(points, mesh.faces, areas, mesh.scenery)
    ends = np.cumsum(grids[:, 1] * grids[:, 2])
    cuts = np.unique(ends.searchsorted(np.arange(_BLOCK_SAMPLES, ends[-1], _BLOCK_SAMPLES)) + 1)
    at_corners = np.zeros((len(areas), 3), np.float32)

    def average(span: tuple[int, int]) -> None:
        first, stop = span
        count = int((grids[first:stop, 1] * grids[first:stop, 2]).sum())
        faces, weights = _samples(grids, first, stop, count)
        _add_to_corners(faces, weights, values_at(faces, weights), grids, at_corners)

    list(in_threads(average, zip([0, *cuts], [*cuts, len(areas)], strict=True)))
    groups, count = group_by_cell(points, WELD_DISTANCE)
    sums, weights = np.zeros(count), np.full(count, 1e-300)
    _pool(mesh.faces, groups, areas, at_corners, sums, weights)
    return np.asarray((sums / weights).take(groups) * (mesh.vertex_areas > 0), np.float32)


def _grids(points: Floats, faces: Ints, areas: Floats, scenery: Bools) -> Ints:
    """For each face: the corner opposite its shortest side, and its rows and columns of samples."""
    grids, longest = np.ones((len(faces), 3), np.int32), np.zeros(len(faces))
    _measure_sides(points, faces, grids, longest)
    longest *= areas > 0
    for chosen, most in (~scenery, _MAX_EXTRA_SAMPLES), (scenery, _MAX_ON_SCENERY):
        spacing = max(_SPACING, np.sqrt(2 * areas[chosen].sum() / most))
        spacing = max(spacing, np.maximum(longest[chosen] - spacing, 0).sum() / most)
        large = np.flatnonzero(chosen & (longest > spacing))
        grids[large, 1] = np.rint(longest[large] / spacing)
        grids[large, 2] = np.rint(2 * areas[large] / longest[large] / spacing).clip(1)
    return grids


@kernel()
def _measure_sides(points: Floats, faces: Ints, grids: Ints, longest: Floats) -> None:
    for face in range(len(faces)):
        shortest = np.inf
        for k in range(3):
            side = minus(row(points, faces[face, k - 1]), row(points, faces[face, k - 2]))
            length = np.sqrt(dot(side, side))
            if length < shortest:
                shortest, grids[face, 0] = length, k
            longest[face] = max(longest[face], length)


@kernel()
def _samples(grids: Ints, first: int, stop: int, count: int) -> tuple[Ints, Floats]:
    """The centroids of cells of equal area: their faces and barycentric weights."""
    faces, weights = np.empty(count, np.int32), np.empty((count, 3), np.float32)
    n = 0
    for face in range(first, stop):
        apex, rows, columns = grids[face, 0], grids[face, 1], grids[face, 2]
        for band in range(rows):
            inner, outer = band / rows, (band + 1) / rows
            out = 2 / 3 * rows * (outer * np.sqrt(outer) - inner * np.sqrt(inner))
            for column in range(columns):
                across = (column + 0.5) / columns
                faces[n], weights[n, apex] = face, 1 - out
                weights[n, apex - 1], weights[n, apex - 2] = out * across, out * (1 - across)
                n += 1
    return faces, weights


@kernel()
def _add_to_corners(
    faces: Ints, weights: Floats, values: Floats, grids: Ints, at_corners: Floats
) -> None:
    for n in range(len(faces)):
        share = 3 * values[n] / (grids[faces[n], 1] * grids[faces[n], 2])
        for k in range(3):
            at_corners[faces[n], k] += share * weights[n, k]


@kernel()
def _pool(
    faces: Ints, groups: Ints, areas: Floats, at_corners: Floats, sums: Floats, weights: Floats
) -> None:
    for face in range(len(faces)):
        for k in range(3):
            sums[groups[faces[face, k]]] += areas[face] * at_corners[face, k]
            weights[groups[faces[face, k]]] += areas[face]
