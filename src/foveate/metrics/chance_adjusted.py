"""Normalised chance-adjusted saliency (Kim et al. 2010, section 3.2.2)."""

import math

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.runtime.compiled import kernel


def disc_maximum(values: np.ndarray, radius: float) -> Floats:
    """The largest of the non-negative values within `radius` cells of each cell."""
    widths = [int(math.sqrt(radius**2 - dy**2)) for dy in range(int(radius) + 1)]
    result: Floats = _stack_runs(np.ascontiguousarray(values, np.float32), np.array(widths))
    return result


@kernel(fastmath=True)
def _stack_runs(values: Floats, half_widths: Ints) -> Floats:
    """A disc is a stack of runs, which widen towards its middle row."""
    rows, columns = values.shape
    margin = half_widths[0]
    result, line = np.zeros_like(values), np.zeros(columns + 2 * margin, np.float32)
    for y in range(rows):
        run, reach = values[y].copy(), 0
        line[:] = 0
        _raise_to(line[margin : margin + columns], run)
        for dy in range(len(half_widths) - 1, -1, -1):
            while reach < half_widths[dy]:
                reach += 1
                _raise_to(run, line[margin - reach :])
                _raise_to(run, line[margin + reach :])
            for other in y - dy, y + dy:
                if 0 <= other < rows:
                    _raise_to(result[other], run)
    return result


@kernel(fastmath=True)
def _raise_to(target: Floats, source: Floats) -> None:
    for x in range(len(target)):
        target[x] = max(target[x], source[x])


def normalised_chance_adjusted(
    values: Floats, cells: Ints, accuracy: float, foreground: Bools | None = None
) -> tuple[Floats, float]:
    """The highest saliency within `accuracy` cells of each fixation, over its foreground mean.

    Also returns that mean, the chance level, as a share of the map's peak.
    """
    adjusted = disc_maximum(values if foreground is None else values * foreground, accuracy)
    on_mesh = adjusted if foreground is None else adjusted[foreground]
    if not on_mesh.any():
        return np.full(len(cells), np.nan), math.nan
    chance = float(on_mesh.mean())
    return adjusted.take(cells).astype(float) / chance, chance / float(on_mesh.max())
