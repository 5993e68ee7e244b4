"""Scores of a map at fixations. `cells` are the fixations' flat indices into the map."""

import cv2
import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.runtime.compiled import kernel

# Below this many fixations, counting is quicker than sorting the map.
_SORT_FROM = 6


def nss(values: Floats, cells: Ints) -> Floats:
    """Normalised scanpath saliency (Peters et al. 2005): the map's z-score. 0 for a flat map."""
    mean, deviation = (float(part[0, 0]) for part in cv2.meanStdDev(values))
    if deviation <= 1e-5 * abs(mean):
        return np.zeros(len(cells))
    return np.asarray((values.take(cells).astype(float) - mean) / deviation)


def auc(values: Floats, cells: Ints, negatives: Ints | None = None) -> Floats:
    """The chance that a fixation outranks a negative, ties counting half.

    The negatives are all cells by default. With other stimuli's fixations, it is the shuffled
    AUC (Tatler et al. 2005).
    """
    fixated = values.take(cells)
    others = values.ravel() if negatives is None else values.take(negatives)
    if not others.size:
        return np.full(len(cells), np.nan)
    if len(cells) < _SORT_FROM:
        return np.array([_twice_rank(others, value) / (2 * others.size) for value in fixated])
    others = np.sort(others)
    below, up_to = others.searchsorted(fixated, "left"), others.searchsorted(fixated, "right")
    return np.asarray((below + up_to) / (2 * others.size))


@kernel()
def _twice_rank(others: Floats, value: float) -> int:
    count = 0
    for n in range(len(others)):
        count += int(others[n] < value) + int(others[n] <= value)
    return count


def log_likelihood(density: Floats, cells: Ints) -> Floats:
    """Bits over a uniform map (Kümmerer et al. 2015), for a map that sums to 1."""
    least = np.finfo(np.float32).tiny
    return np.asarray(np.log2(np.maximum(density.take(cells), least) * density.size, dtype=float))


def chance_adjusted(values: Floats, cells: Ints) -> Floats:
    """Saliency at fixations less its mean (Parkhurst et al. 2002), on a map from 0 to 1."""
    low, high = float(values.min()), float(values.max())
    if high == low:
        return np.zeros(len(cells))
    return np.asarray((values.take(cells).astype(float) - cv2.mean(values)[0]) / (high - low))
