"""Comparing two maps that each sum to 1, as the MIT benchmark does (Bylinskii et al. 2019)."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foveate.core.arrays import Floats, Ints
from foveate.core.display import ViewingGeometry
from foveate.core.grid import Shape, cells_at

_EPSILON = np.float32(2.2204e-16)
_FLAT = 1e-4
"""A map that varies by less than this share of its mean holds only rounding."""


def gaussians(
    points: Floats, sigma_deg: float, grid: Shape, picture: Shape, viewing: ViewingGeometry
) -> tuple[Floats, Floats]:
    """A Gaussian on each point's cell, as factors (n, rows) and (n, columns) that sum to 1.

    As in pysaliency's FixationMap, it is cut at four sigma and reflected at the edges.
    """
    rows, columns = np.divmod(cells_at(points, grid, picture), grid[1])
    across, down = (sigma_deg * scale for scale in viewing.px_per_deg_xy)
    return (
        reflected(rows, grid[0], down * grid[0] / picture[0]),
        reflected(columns, grid[1], across * grid[1] / picture[1]),
    )


def reflected(centres: Ints, length: int, sigma: float) -> Floats:
    """A row for each centre: a Gaussian along one axis, in cells."""
    shifts = _shifted_kernels(length, sigma)
    return np.asarray(shifts[2 * length - centres] + shifts[centres + 1])


@lru_cache(maxsize=64)
def _shifted_kernels(length: int, sigma: float) -> Floats:
    """Row n is the kernel from offset n on. Reflection makes it repeat every two lengths."""
    radius = int(4 * sigma + 0.5)
    offsets = np.arange(-radius, radius + 1)
    kernel = np.bincount(offsets % (2 * length), np.exp(-0.5 * (offsets / sigma) ** 2), 2 * length)
    return sliding_window_view(np.tile(kernel / kernel.sum(), 2).astype(np.float32), length)


def fixation_density(
    points: Floats, sigma_deg: float, grid: Shape, picture: Shape, viewing: ViewingGeometry
) -> Floats:
    """The human heat map: fixations blurred by a Gaussian, summing to 1."""
    down, across = gaussians(points, sigma_deg, grid, picture, viewing)
    return np.asarray((down.T / np.float32(len(points))) @ across)


def cc(predicted: Floats, human: Floats, areas: Floats | None) -> Floats:
    """Pearson's correlation along the last axis; 0 for a flat map. `areas` are the cells'."""
    even = np.float32(1 / human.shape[-1]) if areas is None else areas / areas.sum()
    a, b = predicted - even, human - even
    if areas is not None:
        a, b = (each * np.sqrt(even.mean() / even) for each in (a, b))
    spreads = np.vecdot(a, a), np.vecdot(b, b)
    is_flat = np.minimum(*spreads) * human.shape[-1] < _FLAT**2
    scale = np.where(is_flat, np.inf, np.sqrt(spreads[0]) * np.sqrt(spreads[1]))
    return np.asarray(np.vecdot(a, b) / scale)


def similarity(predicted: Floats, human: Floats, areas: Floats | None) -> Floats:
    return np.asarray(np.minimum(predicted, human).sum(axis=-1))


def kl(predicted: Floats, human: Floats, areas: Floats | None) -> Floats:
    """In nats: what is lost by using the prediction."""
    terms = human / (predicted + _EPSILON)
    terms += _EPSILON
    return np.asarray(np.vecdot(np.log(terms, out=terms), human))
