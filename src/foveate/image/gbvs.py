"""Graph-based visual saliency (Harel, Koch and Perona 2006), as its authors' package runs it."""

from functools import lru_cache

import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.core.grid import Shape, scaled_shape
from foveate.image.features import FLAT, dkl_colour, orientation
from foveate.image.map_operations import bicubic, finish
from foveate.image.pyramid import pyramid

CHANNELS = ("colour", "intensity", "orientation")
LEVELS = (2, 3, 4)
_CELLS_PER_BLOCK = 128


def map_shape(shape: Shape) -> Shape:
    """32 cells along the longer side; more for a panorama, to keep 8 across it."""
    return scaled_shape(shape, min(max(32 / max(shape), 8 / min(shape)), 128 / max(shape)))


def conspicuity(pixels: Pixels) -> Floats:
    """Nine maps, for each of CHANNELS at each of LEVELS. Their sum is the saliency."""
    shape = map_shape((pixels.shape[0], pixels.shape[1]))
    features, slots = [], []
    for scale, planes in enumerate(pyramid(pixels, LEVELS[-1]).values()):
        colour = dkl_colour(planes[1:]) if len(planes) > 1 else planes[:0]
        for channel, maps in enumerate((colour, planes[:1], orientation(planes[0]))):
            features.append(bicubic(maps, shape))
            slots += [channel * len(LEVELS) + scale] * len(maps)
    pooled = np.zeros((len(CHANNELS) * len(LEVELS), *shape), np.float32)
    for slot, active in zip(slots, activation(np.concatenate(features)), strict=True):
        pooled[slot] += active * np.sqrt(active)
    return pooled


def master_map(conspicuity: Floats) -> Floats:
    return finish(conspicuity.sum(axis=0), blur_fraction=0.02)


def activation(features: Floats) -> Floats:
    """The equilibrium of each map's Markov chain, with a mean of 1; zero for a flat map.

    Edge weights |M_i - M_j| F_ij are symmetric, so detailed balance makes the equilibrium
    proportional to each node's total weight, and no iteration is needed.
    """
    values = features.reshape(len(features), -1)
    nearness = _nearness(features.shape[1:])
    weight = np.zeros_like(values)
    varied = np.flatnonzero(np.ptp(values, axis=1) > FLAT)
    # (M_i, 1) . (1, -M_j) gives all differences at twice the speed of a broadcast subtraction.
    left = np.stack([values, np.ones_like(values)], axis=2)
    right = np.stack([np.ones_like(values), -values], axis=1)
    # Blocks stay in the processor's cache, and symmetry gives two blocks for the price of one.
    for first in range(0, values.shape[1], _CELLS_PER_BLOCK):
        last = first + _CELLS_PER_BLOCK
        near = np.ascontiguousarray(nearness[first:last, first:])
        edges = np.empty_like(near)
        ones = np.ones(max(near.shape), np.float32)
        for n in varied:
            np.matmul(left[n, first:last], right[n, :, first:], out=edges)
            np.abs(edges, out=edges)
            edges *= near
            weight[n, first:last] += edges @ ones[: near.shape[1]]
            weight[n, last:] += (ones[: len(near)] @ edges)[_CELLS_PER_BLOCK:]
    weight[varied] /= weight[varied].mean(axis=1, keepdims=True)
    return weight.reshape(features.shape)


@lru_cache(maxsize=8)
def _nearness(shape: Shape) -> Floats:
    sigma = 0.15 * sum(shape) / 2
    down, across = (
        np.exp(-(np.subtract.outer(np.arange(n), np.arange(n)) ** 2) / (2 * sigma**2))
        for n in shape
    )
    return np.kron(down.astype(np.float32), across.astype(np.float32))
