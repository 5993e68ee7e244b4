"""Gaussian means over nearby points, cut at two sigma, in time linear in the points.

Where points are dense they are pooled in cells of half a sigma. The mean and its gradient are
found at each cell's centroid, with the cut-off softened over a cell, and carried to the points.
Where the density changes too fast for that, the finest cells are used instead.
"""

from collections.abc import Sequence

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.runtime.compiled import kernel
from foveate.runtime.threads import in_threads
from foveate.surface.topology import group_by_cell, members

_CELLS_PER_SIGMA = 2
# Pooling costs accuracy, so it must at least halve the points.
_WORTH_POOLING = 0.5
# But one tight clump would take quadratic time: pool if the average point's cell holds this many.
_CROWD = 100
# A cell is on a slope of density if the weight near it changes by this share over one sigma.
_STEEP = 1.25
_LANES = 16
_SHARP, _SOFT = 1e-5, 1 / (2 * _CELLS_PER_SIGMA)
_f = np.float32


def gaussian_means(
    points: Floats,
    weights: Floats,
    amounts: Floats,
    sigmas: Sequence[float],
    at: Floats | None = None,
) -> list[Floats]:
    """For each sigma, the blurred `amounts` over the blurred `weights`, at `points` or `at`.

    Points are in the units of a `Shape`. For a weighted mean of values, amounts are values times
    weights.
    """
    rows = _as_rows(points, weights, amounts)
    itself = np.arange(len(rows), dtype=np.int32)
    fine, fine_of_row = _pool(rows, min(sigmas)) or (rows, itself)

    def blur(sigma: float) -> Floats:
        coarse = _pool(fine, sigma) if sigma > min(sigmas) else None
        cells, cell_of_fine = coarse or (fine, itself)
        softness = _SHARP if cells is rows else _SOFT
        queries = cells if at is None else at.astype(_f)
        field = _field(cells, queries, sigma, softness)
        if at is not None or cells is rows:
            return field[:, 0].copy()
        is_steep = field[:, 4] * sigma > _STEEP
        if coarse and is_steep.any():
            steep = np.flatnonzero(is_steep.take(cell_of_fine))
            softness = _SHARP if fine is rows else _SOFT * min(sigmas) / sigma
            cell_of_fine[steep] = len(cells) + np.arange(len(steep))
            field = np.vstack([field, _field(fine, fine[steep], sigma, softness)])
            cells = np.vstack([cells, fine[steep]])
        return _interpolate(rows, fine_of_row, cell_of_fine, cells, field)

    return list(in_threads(blur, sigmas))


def _pool(rows: Floats, sigma: float) -> tuple[Floats, Ints] | None:
    """Rows summed in cells, and each row's cell; None if that would save little."""
    groups, count = group_by_cell(rows, sigma / _CELLS_PER_SIGMA)
    cells = _sum_in_cells(rows, groups, count)
    is_crowded = np.square(np.bincount(groups)).sum() > _CROWD * len(rows)
    return (cells, groups) if count <= _WORTH_POOLING * len(rows) or is_crowded else None


def _field(cells: Floats, queries: Floats, sigma: float, softness: float) -> Floats:
    """(queries, 5): the mean, its gradient, and the slope of the weight's logarithm."""
    reach = 2 * sigma * (1 + softness) ** 0.5
    low = np.array([min(cells[:, axis].min(), queries[:, axis].min()) for axis in range(3)])
    high = np.array([max(cells[:, axis].max(), queries[:, axis].max()) for axis in range(3)])
    # Scenery shares the outermost buckets.
    low, high = low.clip(-1, 1), high.clip(-1, 1)
    # A margin of empty buckets gives every occupied one all 26 neighbours.
    corner = low.astype(float) - 1.5 * reach
    counts = ((high - corner) / reach).astype(np.int64) + 3
    sources = members(_buckets(cells, corner, reach, counts), counts.prod())
    asked = sources
    if queries is not cells:
        asked = members(_buckets(queries, corner, reach, counts), counts.prod())
    in_order = cells.take(sources[0], axis=0)
    return _sum_nearby(in_order, sources[1], queries, *asked, counts, sigma, softness)


@kernel()
def _as_rows(points: Floats, weights: Floats, amounts: Floats) -> Floats:
    """x, y, z, weight, amount, and the number of points that the row stands for."""
    rows = np.empty((len(points), 6), _f)
    for n in range(len(points)):
        rows[n, 0], rows[n, 1], rows[n, 2] = points[n, 0], points[n, 1], points[n, 2]
        rows[n, 3], rows[n, 4], rows[n, 5] = weights[n], amounts[n], 1
    return rows


@kernel()
def _sum_in_cells(rows: Floats, groups: Ints, count: int) -> Floats:
    cells = np.zeros((count, 6), _f)
    for n in range(len(rows)):
        cell = groups[n]
        for column in range(3, 6):
            cells[cell, column] += rows[n, column]
        share = rows[n, 5] / cells[cell, 5]
        for axis in range(3):
            cells[cell, axis] += share * (rows[n, axis] - cells[cell, axis])
    return cells


@kernel()
def _buckets(rows: Floats, corner: Floats, side: float, counts: Ints) -> Ints:
    buckets = np.empty(len(rows), np.int32)
    for n in range(len(rows)):
        bucket = 0
        for axis in range(3):
            bucket = bucket * counts[axis] + int(
                (min(max(rows[n, axis], -1), 1) - corner[axis]) / side
            )
        buckets[n] = bucket
    return buckets


@kernel(fastmath=True, error_model="numpy")
def _sum_nearby(
    cells: Floats,
    starts: Ints,
    queries: Floats,
    asked: Ints,
    asked_starts: Ints,
    counts: Ints,
    sigma: float,
    softness: float,
) -> Floats:
    field = np.zeros((len(queries), 5), _f)
    near = np.empty((5, len(cells) + _LANES), _f)
    xs, ys, zs, weights, amounts = near[0], near[1], near[2], near[3], near[4]
    # Lengths are in cut-off radii; the weight fades as q, their square, goes 1 ± softness.
    scale, steepness = _f(0.5 / sigma), _f(0.5 / softness)
    for bucket in range(len(starts) - 1):
        if asked_starts[bucket] == asked_starts[bucket + 1]:
            continue
        # A bucket's queries share their neighbours, which are lined up once for vector code.
        size = 0
        for i in range(-1, 2):
            for j in range(-1, 2):
                middle = bucket + (i * counts[1] + j) * counts[2]
                for n in range(starts[middle - 1], starts[middle + 2]):
                    xs[size], ys[size] = cells[n, 0] * scale, cells[n, 1] * scale
                    zs[size] = cells[n, 2] * scale
                    weights[size], amounts[size] = cells[n, 3], cells[n, 4]
                    size += 1
        while size % _LANES:
            xs[size] = ys[size] = zs[size] = weights[size] = amounts[size] = 0
            size += 1
        for position in range(asked_starts[bucket], asked_starts[bucket + 1]):
            query = asked[position]
            x, y = queries[query, 0] * scale, queries[query, 1] * scale
            z = queries[query, 2] * scale
            w = wx = wy = wz = a = ax = ay = az = _f(0)
            for n in range(size):
                dx, dy, dz = xs[n] - x, ys[n] - y, zs[n] - z
                q = min(dx * dx + dy * dy + dz * dz, _f(2))
                # exp(-2q) is the square of this cubic, to 0.002 for q from 0 to 1.25.
                root = _f(0.9995) + q * (_f(-0.9832) + q * (_f(0.4354) + q * _f(-0.0844)))
                bell = root * root
                ramp = _f(0.5) + (_f(1) - q) * steepness
                cut = min(max(ramp, _f(0)), _f(1))
                kernel = bell * cut
                slope = _f(2) * kernel + (bell * steepness if ramp == cut else _f(0))
                w += kernel * weights[n]
                a += kernel * amounts[n]
                by_weight, by_amount = slope * weights[n], slope * amounts[n]
                wx, wy, wz = wx + by_weight * dx, wy + by_weight * dy, wz + by_weight * dz
                ax, ay, az = ax + by_amount * dx, ay + by_amount * dy, az + by_amount * dz
            if w > 0:
                mean, per_length = a / w, _f(2) * scale / w
                field[query, 0] = mean
                field[query, 1] = (ax - mean * wx) * per_length
                field[query, 2] = (ay - mean * wy) * per_length
                field[query, 3] = (az - mean * wz) * per_length
                field[query, 4] = np.sqrt(wx * wx + wy * wy + wz * wz) * per_length
    return field


@kernel()
def _interpolate(
    rows: Floats, fine_of_row: Ints, cell_of_fine: Ints, cells: Floats, field: Floats
) -> Floats:
    means = np.empty(len(rows), _f)
    for n in range(len(rows)):
        cell = cell_of_fine[fine_of_row[n]]
        mean = field[cell, 0]
        for axis in range(3):
            mean += field[cell, axis + 1] * (rows[n, axis] - cells[cell, axis])
        means[n] = mean
    return means
