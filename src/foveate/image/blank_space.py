"""Telling where a picture has something to look at."""

import cv2
import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.core.grid import Shape, resample

_FAINT = 24
"""A step of this many grey levels counts as half an edge."""
_LEAST_DETAIL = 0.03


def detail(pixels: Pixels) -> Floats:
    """For each pixel, from 0 on flat colour to nearly 1 on a clear edge."""
    steps = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    squared = np.square(np.maximum.reduce(cv2.split(steps)), dtype=np.float32)
    return np.asarray(squared / (squared + _FAINT**2))


def blank_cells(pixels: Pixels, grid: Shape) -> np.ndarray:
    """Which cells of a grid are flat colour. If all are, none counts as blank."""
    shape = min(pixels.shape[0], 3 * grid[0]), min(pixels.shape[1], 3 * grid[1])
    blank = resample(detail(resample(pixels, shape)), grid) < _LEAST_DETAIL
    return np.asarray(blank & ~blank.all())


def is_blank(pixels: Pixels) -> bool:
    """Whether every row is of one colour, or every column: a margin, or bands between sections."""
    some = pixels[:: 1 + len(pixels) // 300, :: 1 + pixels.shape[1] // 300]
    signed = some.astype(np.int16)
    return any(np.abs(np.diff(signed, axis=axis)).max(initial=0) < 8 for axis in (0, 1))
