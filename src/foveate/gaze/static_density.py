"""From a network's raw map to where one lab's viewers look: blur, contrast and centre bias.

The log density is linear in a few dozen maps, so adapting it is a convex problem.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from foveate.core.arrays import Floats
from foveate.core.display import ViewingGeometry
from foveate.core.grid import Shape, cell_centres, cells_at
from foveate.gaze.conditional_logit import Choices, draw_cells

BLURS_DEG = (0.3, 0.7, 1.5, 3.0)
FLOORS = (0.05, 1.0, 10.0)
"""Added to a density with a mean of 1 before its log. Mixing the logs bends the contrast curve."""
CONTENT_MAPS = 16
PLACE_MAPS = 7
FEATURES = len(BLURS_DEG) * len(FLOORS) + PLACE_MAPS + CONTENT_MAPS
SAMPLED_CELLS = 1500


@dataclass(frozen=True, eq=False)
class SceneFeatures:
    """What the network saw in a picture, on a grid that covers it."""

    raw: Floats
    """(rows, columns): the network's density, with a mean of 1."""
    content: Floats
    """(CONTENT_MAPS, rows, columns): vectors that are alike on things that are alike."""
    shape: Shape
    viewing: ViewingGeometry

    @cached_property
    def blurred(self) -> Floats:
        """`raw` at each of BLURS_DEG."""
        cells_per_px = np.array(self.raw.shape[::-1]) / self.shape[::-1]
        cells_per_deg = cells_per_px * self.viewing.px_per_deg_xy
        return np.stack([_blur(self.raw, blur_deg * cells_per_deg) for blur_deg in BLURS_DEG])

    def place(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Pixels as -1 to 1 over the picture. A page is scrolled, so no height is off centre."""
        height, width = self.shape
        scrolled = self.viewing.screen_height_px < height
        return x * (2 / width) - 1, (y * (2 / height) - 1) * (not scrolled)

    def features(self) -> list[Floats]:
        """FEATURES maps, which broadcast to the grid."""
        x, y = self.place(*cell_centres(self.raw.shape, self.shape))
        across, down = x * x, y * y
        edges = [np.square(np.square(across)), np.square(np.square(down))]
        centres = [np.exp(-across * k) * np.exp(-down * k) for k in (3, 15)]
        levels = [np.log(blurred + floor) for blurred in self.blurred for floor in FLOORS]
        return [*levels, across, down, y, *edges, *centres, *self.content]

    def log_density(self, weights: Floats) -> Floats:
        """The log of a density with a mean of 1."""
        total = np.zeros_like(self.raw)
        for weight, feature in zip(weights.tolist(), self.features(), strict=True):
            total += weight * feature
        total -= total.max()
        return np.asarray(total - np.log(np.exp(total).mean()))

    def choices(self, targets: Floats) -> Choices:
        """These fixations, against cells spread over the picture but denser where it attracts."""
        features = np.stack(np.broadcast_arrays(*self.features())).reshape(FEATURES, -1)
        chance = (self.blurred[1] + 0.5).ravel()
        # Steps of the golden ratio fall evenly without keeping to the same columns.
        jitter = np.arange(SAMPLED_CELLS) * 0.6180339887 % 1
        cells = draw_cells(chance, (np.arange(SAMPLED_CELLS) + jitter) / SAMPLED_CELLS)
        chosen = features[:, cells_at(targets, self.raw.shape, self.shape)].sum(axis=1, dtype=float)
        return Choices(features[None, :, cells], -np.log(chance[None, cells]), chosen, len(targets))


def _blur(grid: Floats, sigma_cells: Floats) -> Floats:
    across, down = np.clip(sigma_cells, 0.1, grid.shape[::-1])
    return np.asarray(
        cv2.GaussianBlur(grid, (0, 0), across, sigmaY=down, borderType=cv2.BORDER_REFLECT),
        np.float32,
    )
