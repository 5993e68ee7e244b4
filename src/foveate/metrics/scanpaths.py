"""How alike two scanpaths are. Points are (n, 2) arrays in the pixels of a picture of `shape`."""

import math

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.grid import Shape, cells_at, scaled_shape
from foveate.core.scanpath import Scanpath
from foveate.runtime.compiled import kernel

MEASURES = (
    "scanmatch", "edit_similarity", "multimatch_shape", "multimatch_direction",
    "multimatch_length", "multimatch_position", "multimatch_duration",
)  # fmt: skip
_SCANMATCH_CELLS, _SCANMATCH_THRESHOLD = 16, 3.5
_EDIT_GRID = 5, 5


def compare(a: Scanpath, b: Scanpath, shape: Shape) -> list[float]:
    """All MEASURES, each from 0 to 1, on as many fixations as the shorter scanpath has."""
    count = min(len(a.targets), len(b.targets))
    first, second = a.targets[:count], b.targets[:count]
    durations = a.duration_ms[a.is_target][:count], b.duration_ms[b.is_target][:count]
    return [
        scanmatch(first, second, shape),
        1 - edit_distance(first, second, shape) / count,
        *multimatch(first, durations[0], second, durations[1], math.hypot(*shape)),
    ]


def scanmatch(a: Floats, b: Floats, shape: Shape) -> float:
    """ScanMatch (Cristino et al. 2010): 16 cells along the longer side, no gap penalty."""
    grid = scaled_shape(shape, _SCANMATCH_CELLS / max(shape))
    (ay, ax), (by, bx) = (np.divmod(cells_at(points, grid, shape), grid[1]) for points in (a, b))
    gains = 1 - np.hypot(ay[:, None] - by, ax[:, None] - bx) / _SCANMATCH_THRESHOLD
    return float(_align(gains, 0.0) / max(gains.shape))


def edit_distance(a: Floats, b: Floats, shape: Shape) -> int:
    """Levenshtein's distance between the sequences of cells visited on a 5×5 grid."""
    differ = cells_at(a, _EDIT_GRID, shape)[:, None] != cells_at(b, _EDIT_GRID, shape)
    return round(-_align(-differ.astype(float), -1.0))


@kernel()
def _align(gains: Floats, gap: float) -> float:
    """The best global alignment's score (Needleman and Wunsch 1970)."""
    best = gap * np.arange(gains.shape[1] + 1)
    for i in range(gains.shape[0]):
        diagonal, best[0] = best[0], best[0] + gap
        for j in range(gains.shape[1]):
            step = max(diagonal + gains[i, j], best[j] + gap, best[j + 1] + gap)
            diagonal, best[j + 1] = best[j + 1], step
    return float(best[-1])


def multimatch(a: Floats, a_ms: Floats, b: Floats, b_ms: Floats, diagonal_px: float) -> Floats:
    """MultiMatch (Dewhurst et al. 2012), without simplification; NaN under three fixations.

    Returns the similarity in shape, direction, length, position and duration.
    """
    if min(len(a), len(b)) < 3:
        return np.full(5, np.nan)
    first, second = a[:, 0] + 1j * a[:, 1], b[:, 0] + 1j * b[:, 1]
    u, v = first[1:] - first[:-1], second[1:] - second[:-1]
    apart = np.abs(u[:, None] - v)
    i, j = _cheapest_path(apart).T
    turn = np.abs(np.angle(u[i]) - np.angle(v[j]))
    differences = np.sort([
        apart[i, j] / (2 * diagonal_px),
        np.minimum(turn, 2 * np.pi - turn) / np.pi,
        np.abs(np.abs(u[i]) - np.abs(v[j])) / diagonal_px,
        np.abs(first[i] - second[j]) / diagonal_px,
        np.abs(a_ms[i] - b_ms[j]) / (np.maximum(a_ms[i], b_ms[j]) + 1e-12),
    ])  # fmt: skip
    medians = (differences[:, (len(i) - 1) // 2] + differences[:, len(i) // 2]) / 2
    return np.where(np.isnan(differences[:, -1]), np.nan, 1 - medians)


@kernel()
def _cheapest_path(costs: Floats) -> np.ndarray:
    """The cells on the cheapest way between opposite corners: right, down or diagonally."""
    rows, columns = costs.shape
    total = np.full((rows + 1, columns + 1), np.inf)
    total[0, 0] = 0
    for i in range(rows):
        for j in range(columns):
            total[i + 1, j + 1] = costs[i, j] + min(total[i, j], total[i, j + 1], total[i + 1, j])
    path = np.empty((rows + columns, 2), np.intp)
    i, j, steps = rows - 1, columns - 1, 0
    while i >= 0 and j >= 0:
        path[steps, 0], path[steps, 1] = i, j
        steps += 1
        diagonal, above, left = total[i, j], total[i, j + 1], total[i + 1, j]
        i, j = i - (min(diagonal, above) <= left), j - (diagonal <= above or left < above)
    return path[:steps]
