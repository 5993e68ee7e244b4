"""Operations on small maps, as Harel's GBVS package does them. Leading axes are a batch."""

from functools import lru_cache

import cv2
import numpy as np

from foveate.core.arrays import Floats
from foveate.core.grid import Shape


def rescale(maps: Floats) -> Floats:
    """Each map from 0 to 1; a constant map becomes 0."""
    raised = maps - maps.min(axis=(-2, -1), keepdims=True)
    span = raised.max(axis=(-2, -1), keepdims=True)
    return np.asarray(raised / np.where(span > 0, span, np.float32(1)))


def taper(maps: Floats, border: int) -> Floats:
    """Fade linearly towards the edges, over `border` cells."""
    rows, columns = maps.shape[-2:]
    border = min(border, rows // 2, columns // 2)

    def ramp(length: int) -> Floats:
        steps = np.arange(1, length + 1, dtype=np.float32)
        return np.minimum(1, np.minimum(steps, steps[::-1]) / (border + 1))

    return maps * np.outer(ramp(rows), ramp(columns))


def bicubic(maps: Floats, shape: Shape) -> Floats:
    """MATLAB's `imresize`: Keys' cubic, widened when shrinking, with mirrored edges."""
    rows, columns = maps.shape[-2:]
    return _cubic_weights(rows, shape[0]) @ maps @ _cubic_weights(columns, shape[1]).T


@lru_cache(maxsize=64)
def _cubic_weights(length: int, new_length: int) -> Floats:
    stretch = max(1, length / new_length)
    centres = (np.arange(new_length)[:, None] + 0.5) * length / new_length - 0.5
    taps = np.floor(centres - 2 * stretch).astype(int) + np.arange(int(4 * stretch) + 3)
    d = np.abs(taps - centres) / stretch
    inner, outer = (1.5 * d - 2.5) * d * d + 1, ((-0.5 * d + 2.5) * d - 4) * d + 2
    weights = np.where(d <= 1, inner, np.where(d < 2, outer, 0))
    taps %= 2 * length
    mirrored = np.minimum(taps, 2 * length - 1 - taps)
    matrix = np.zeros((new_length, length), np.float32)
    rows = np.arange(new_length)[:, None]
    np.add.at(matrix, (rows, mirrored), weights / weights.sum(axis=1, keepdims=True))
    return matrix


def finish(summed: Floats, blur_fraction: float) -> Floats:
    """The master map of a sum of channels: tapered, blurred, and from 0 to 1."""
    sigma = blur_fraction * max(summed.shape)
    taps = 2 * int(2 * sigma + 0.5) + 1
    tapered = rescale(taper(summed, 4))
    blurred = cv2.GaussianBlur(tapered, (taps, taps), sigma, borderType=cv2.BORDER_REPLICATE)
    return rescale(np.asarray(blurred, np.float32))
