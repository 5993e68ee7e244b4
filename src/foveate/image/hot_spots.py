"""The places on a map that draw the most attention."""

from typing import NamedTuple

import cv2
import numpy as np

from foveate.core.arrays import Floats
from foveate.core.grid import as_density, cell_centres, degree_grid
from foveate.core.image import Image
from foveate.core.prediction import Prediction
from foveate.image.blank_space import blank_cells

RADIUS_DEG = 1.5
# A place counts only if it draws this many times what chance would.
_LEAST_LIFT = 1.2


class HotSpot(NamedTuple):
    x: float
    y: float
    share: float
    """Of all attention, within RADIUS_DEG."""


def hot_spots(values: Floats, image: Image, count: int = 5) -> list[HotSpot]:
    """Up to `count` peaks whose circles do not overlap, largest share first."""
    grid = degree_grid(image.shape, image.viewing.px_per_deg)
    x, y = cell_centres(grid, image.shape)
    density = as_density(values, grid)
    height = _smoothed(density, image)
    height[height < cv2.dilate(height, np.ones((3, 3), np.uint8))] = 0
    spots: list[HotSpot] = []
    while len(spots) < count and height.max() * height.size > _LEAST_LIFT:
        peak = _peak(height, x, y)
        distance_deg = image.viewing.angle_deg(peak, x, y)
        spots.append(HotSpot(*peak, float(density[distance_deg <= RADIUS_DEG].sum())))
        height[distance_deg < 2 * RADIUS_DEG] = 0
    return sorted(spots, key=lambda spot: -spot.share)


def likely_path(prediction: Prediction, image: Image, history: Floats, count: int = 6) -> Floats:
    """After `history`, each time the likeliest next place that is neither visited nor blank.

    The path ends early if no such place is left.
    """
    grid = degree_grid(image.shape, image.viewing.px_per_deg)
    x, y = cell_centres(grid, image.shape)
    blank = blank_cells(image.pixels, grid)
    # The likeliest step of an erratic viewer is always the shortest one allowed.
    follow = prediction.typical_next or prediction.next_fixation
    path = history
    for _ in range(count):
        values = follow(np.vstack([image.viewing.start, path])) if follow else prediction.values
        height = _smoothed(as_density(values, grid), image)
        height[blank] = 0
        for visited in path:
            height[image.viewing.angle_deg(visited, x, y) < 2 * RADIUS_DEG] = 0
        # The first step must leave the start, though it need not go as far.
        height[image.viewing.angle_deg(image.viewing.start, x, y) < RADIUS_DEG] = 0
        if not height.any():
            break
        path = np.vstack([path, _peak(height, x, y)])
    return path[len(history) :]


def _smoothed(density: Floats, image: Image) -> Floats:
    sigma = RADIUS_DEG / 3 * image.viewing.px_per_deg * density.shape[1] / image.width
    return np.asarray(cv2.GaussianBlur(density, (0, 0), sigma), np.float32)


def _peak(height: Floats, x: Floats, y: Floats) -> tuple[float, float]:
    row, column = divmod(int(height.argmax()), height.shape[1])
    return float(x[0, column]), float(y[row, 0])
