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
LAYOUT_MAPS = 7
FEATURES = len(BLURS_DEG) * len(FLOORS) + PLACE_MAPS + CONTENT_MAPS + LAYOUT_MAPS
"""Files hold weights in this order, so new features go last."""
SAMPLED_CELLS = 1500
TRACE_OF_TEXT = 0.01
"""With less of the picture in text than this, the evidence for its direction fades."""
_SURE_LOGIT = 2
_LINE_DEG = 5


@dataclass(frozen=True, eq=False)
class SceneFeatures:
    """What the network saw in a picture, on a grid that covers it."""

    raw: Floats
    """(rows, columns): the network's density, with a mean of 1."""
    content: Floats
    """(CONTENT_MAPS, rows, columns): vectors that are alike on things that are alike."""
    detail: Floats
    """(rows, columns): 0 on blank space, and near 1 among edges."""
    text: Floats
    """(rows, columns): the share of each cell that is writing."""
    direction: float
    """Of the script: 1 is rightward, as for a picture with none, and -1 leftward."""
    kinds: Floats
    """How far the picture is of each kind, such as photograph or web page. They sum to 1."""
    shape: Shape
    viewing: ViewingGeometry

    @classmethod
    def of(cls, maps: Floats, shape: Shape, viewing: ViewingGeometry) -> "SceneFeatures":
        """From maps of the density, detail and content, then logits of text, script and kinds."""
        (raw, detail), content, (text, leftward), kinds = np.split(
            maps, np.cumsum([2, CONTENT_MAPS, 2])
        )
        text = (1 + np.tanh(text / 2)) / 2
        evidence = (text * leftward).sum() / (text.sum() + TRACE_OF_TEXT * text.size)
        direction = float(np.cos(np.pi * np.clip(evidence / _SURE_LOGIT, 0, 1)))
        logits = kinds.mean(axis=(1, 2))
        odds = np.exp(logits - logits.max())
        return cls(
            raw / raw.mean(), content, detail, text, direction, odds / odds.sum(), shape, viewing
        )

    @cached_property
    def blurred(self) -> Floats:
        """`raw` at each of BLURS_DEG."""
        return np.stack([self._blur(self.raw, blur_deg) for blur_deg in BLURS_DEG])

    @cached_property
    def filled(self) -> list[Floats]:
        """The log of the detail close by, and further around."""
        return [np.log(self._blur(self.detail, blur_deg) + 0.05) for blur_deg in (0.4, 1.2)]

    @cached_property
    def line_starts(self) -> Floats:
        """How much more text lies ahead of each cell than behind it, from -1 to 1."""
        reach = int(np.clip(_LINE_DEG * self._cells_per_deg[0], 1, self.text.shape[1]))
        kernel = np.sign(np.arange(-reach, reach + 1, dtype=np.float32))[None] / reach
        ahead = cv2.filter2D(self.text, -1, kernel, borderType=cv2.BORDER_CONSTANT)
        return np.asarray(self.direction * self.text * ahead)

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
        onward = x * self.direction
        # Where reading begins, and a page has its logo.
        corner = np.exp(-4 * np.square(onward + 0.8)) * np.exp(-8 * np.square(y + 1))
        layout = [onward, y * down, corner, *self.filled, self.text, self.line_starts]
        return [*levels, across, down, y, *edges, *centres, *self.content, *layout]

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

    @property
    def _cells_per_deg(self) -> Floats:
        cells_per_px = np.array(self.raw.shape[::-1]) / self.shape[::-1]
        return np.asarray(cells_per_px * self.viewing.px_per_deg_xy)

    def _blur(self, grid: Floats, sigma_deg: float) -> Floats:
        across, down = np.clip(sigma_deg * self._cells_per_deg, 0.1, grid.shape[::-1])
        return np.asarray(
            cv2.GaussianBlur(grid, (0, 0), across, sigmaY=down, borderType=cv2.BORDER_REFLECT),
            np.float32,
        )
