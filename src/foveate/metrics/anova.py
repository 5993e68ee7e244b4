"""The tests of Kim et al. (2010): two-way analyses of variance, and the paired t-test."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc, stdtr

from foveate.core.arrays import Floats


class Effect(NamedTuple):
    df: int
    residual_df: int
    f: float
    p: float


def two_way_anova(values: Floats, first: ArrayLike, second: ArrayLike) -> list[Effect]:
    """The two main effects and their interaction; F is NaN where the design cannot test one.

    Sums of squares are of type II, so cells may be unequal or empty.
    """
    a, b = (np.unique(np.asarray(factor), return_inverse=True)[1] for factor in (first, second))
    cells, cell = np.unique(np.column_stack([a, b]), axis=0, return_inverse=True)
    counts = np.bincount(cell.ravel())
    means = np.bincount(cell.ravel(), values) / counts
    within, residual_df = ((values - means[cell.ravel()]) ** 2).sum(), len(values) - len(cells)

    def misfit(*factors: int) -> tuple[float, int]:
        """The cell means' weighted squared error, and its df, under these main effects."""
        levels = [cells[:, [n]] == np.unique(cells[:, n]) for n in factors]
        root = np.sqrt(counts)
        design = np.hstack(levels) * root[:, None]
        fit, _, rank, _ = np.linalg.lstsq(design, means * root)
        return float(((design @ fit - means * root) ** 2).sum()), len(cells) - int(rank)

    additive = misfit(0, 1)
    effects = []
    for without, within_model in (misfit(1), additive), (misfit(0), additive), (additive, (0, 0)):
        squares, df = max(without[0] - within_model[0], 0), without[1] - within_model[1]
        testable = df and residual_df and within > 1e-12 * (values**2).sum()
        f = squares / df / (within / residual_df) if testable else np.nan
        effects.append(Effect(df, residual_df, float(f), float(fdtrc(df, residual_df, f))))
    return effects


def repeated_measures_anova(
    values: Floats, viewer: ArrayLike, first: ArrayLike, second: ArrayLike
) -> list[Effect]:
    """The same effects with viewers as the unit. p has Greenhouse and Geisser's correction.

    A viewer's missing cells are filled from the cell's mean and the viewer's, at a cost in degrees
    of freedom. F is NaN if over a fifth are missing, or a whole cell is.
    """
    codes = [np.unique(np.asarray(ids), return_inverse=True)[1] for ids in (viewer, first, second)]
    shape = tuple(int(each.max()) + 1 for each in codes)
    places = np.ravel_multi_index(codes, shape)
    counts, sums = (np.bincount(places, w, math.prod(shape)).reshape(shape) for w in (None, values))
    is_known = counts > 0
    is_whole = is_known.mean() >= 0.8 and is_known.any(axis=0).all()
    means = np.where(is_known, sums / counts.clip(1), values.mean())
    for _ in range(0 if is_known.all() else 50):
        additive = means.mean(axis=0) + means.mean(axis=(1, 2), keepdims=True) - means.mean()
        means = np.where(is_known, means, additive)
    means -= means.mean(axis=(1, 2), keepdims=True)
    rows, columns = means.mean(axis=2, keepdims=True), means.mean(axis=1, keepdims=True)
    effects = []
    dfs = shape[1] - 1, shape[2] - 1, (shape[1] - 1) * (shape[2] - 1)
    for own, df in zip((rows, columns, means - rows - columns), dfs, strict=True):
        effect = own.reshape(shape[0], -1).mean(axis=0)
        residuals = own.reshape(shape[0], -1) - effect
        products, residual_df = (
            residuals @ residuals.T,
            round(df * (shape[0] - 1) * is_known.mean()),
        )
        if not (is_whole and residual_df and np.trace(products) > 1e-12 * (values**2).sum()):
            effects.append(Effect(df, residual_df, np.nan, np.nan))
            continue
        f = shape[0] * (effect @ effect) / df / (np.trace(products) / residual_df)
        sphericity = np.trace(products) ** 2 / (df * (products**2).sum())
        p = fdtrc(sphericity * df, sphericity * residual_df, f)
        effects.append(Effect(df, residual_df, float(f), float(p)))
    return effects


def paired_t_test(differences: Floats) -> tuple[float, float]:
    """t and its two-tailed p; NaN for fewer than two pairs or no spread."""
    if len(differences) < 2 or np.ptp(differences) < 1e-9:
        return np.nan, np.nan
    t = differences.mean() / differences.std(ddof=1) * np.sqrt(len(differences))
    return float(t), float(2 * stdtr(len(differences) - 1, -abs(t)))
