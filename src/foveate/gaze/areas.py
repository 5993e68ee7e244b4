"""Areas of interest, in stimulus pixels, and how much they are looked at."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Bools, Floats
from foveate.core.display import Box, Point
from foveate.core.errors import UsageError
from foveate.gaze.samples import as_series

# An area is tested at no fewer points than this along each side, however coarse the map.
_POINTS_ACROSS = 128


@dataclass(frozen=True)
class _Boxed:
    left: float
    top: float
    width: float
    height: float

    def __post_init__(self) -> None:
        if not (all(map(math.isfinite, astuple(self))) and self.width > 0 and self.height > 0):
            raise UsageError(f"An area needs a position, and a width and height above 0: {self}.")

    @property
    def box(self) -> Box:
        return self.left, self.top, self.width, self.height


class Rectangle(_Boxed):
    """It has its left and top edges but not the others, so neighbours share no point."""

    def contains(self, x: Floats, y: Floats) -> Bools:
        across = (x >= self.left) & (x < self.left + self.width)
        return across & (y >= self.top) & (y < self.top + self.height)

    def outline(self) -> Floats:
        unit = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
        return np.asarray(unit * self.box[2:] + self.box[:2])


class Ellipse(_Boxed):
    """The one that fills its box."""

    def contains(self, x: Floats, y: Floats) -> Bools:
        u, v = 2 * (x - self.left) / self.width - 1, 2 * (y - self.top) / self.height - 1
        return u * u + v * v <= 1

    def outline(self) -> Floats:
        angles = np.radians(np.arange(225, 585, 5))
        unit = (1 + np.column_stack([np.cos(angles), np.sin(angles)])) / 2
        return np.asarray(unit * self.box[2:] + self.box[:2])


@dataclass(frozen=True)
class Polygon:
    """Corners in either order. Where edges cross, the even-odd rule holds."""

    corners: Sequence[Point]

    def __post_init__(self) -> None:
        is_points = len(self.corners) > 2 and all(len(corner) == 2 for corner in self.corners)
        if not (is_points and np.isfinite(self.corners).all() and min(self.box[2:]) > 0):
            raise UsageError("A polygon needs three or more (x, y) corners that enclose an area.")

    @property
    def box(self) -> Box:
        (left, top), (width, height) = np.min(self.corners, axis=0), np.ptp(self.corners, axis=0)
        return float(left), float(top), float(width), float(height)

    def contains(self, x: Floats, y: Floats) -> Bools:
        inside = np.zeros(np.broadcast_shapes(np.shape(x), np.shape(y)), bool)
        for (x0, y0), (x1, y1) in zip(
            self.corners, [*self.corners[1:], self.corners[0]], strict=True
        ):
            if y0 != y1:
                crossing = np.where(
                    (y0 > y) != (y1 > y), x0 + (y - y0) * (x1 - x0) / (y1 - y0), -np.inf
                )
                inside ^= x < crossing
        return inside

    def outline(self) -> Floats:
        return np.array(self.corners, float)


Area = Rectangle | Ellipse | Polygon
"""Each has a `box`, `contains`, and an `outline`: (n, 2) points, without the first again."""


@dataclass(frozen=True)
class AreaMeasures:
    """One viewer's looking at one area."""

    fixations: int
    dwell_ms: float
    """The fixations' summed durations; NaN if one is unknown."""
    first_fixation_ms: float
    """When the first fixation in the area began; NaN if none did, or the times are unknown."""
    visits: int
    """Runs of consecutive fixations in the area."""


def measure_attention(
    area: Area,
    x: ArrayLike,
    y: ArrayLike,
    duration_ms: ArrayLike,
    start_ms: ArrayLike | None = None,
) -> AreaMeasures:
    """From one viewer's fixations in order, with `start_ms` counted from the stimulus's onset."""
    starts = np.full(np.shape(x), np.nan) if start_ms is None else start_ms
    x, y, duration, start = as_series(x=x, y=y, duration_ms=duration_ms, start_ms=starts)
    inside = area.contains(x, y)
    visits = np.count_nonzero(np.diff(inside.astype(int), prepend=0) > 0)
    first_ms = float(start[inside][0]) if visits else math.nan
    return AreaMeasures(int(inside.sum()), float(duration[inside].sum()), first_ms, int(visits))


def share_of_map(area: Area, values: Floats, size_px: tuple[int, int] | None = None) -> float:
    """The part of a map's total that lies in the area.

    The map may be at a working size, if `size_px` gives the stimulus's width and height.
    """
    rows, columns = values.shape
    width, height = size_px or (columns, rows)
    left, top, box_width, box_height = area.box
    x, across, column = _probes(left, box_width, width, columns)
    y, down, row = _probes(top, box_height, height, rows)
    covered = values[row][:, column] * area.contains(x[None, :], y[:, None])
    total = float(values.sum(dtype=float))
    return float(down @ covered @ across) / total if total else math.nan


def _probes(
    start: float, length: float, side_px: int, cells: int
) -> tuple[Floats, Floats, np.ndarray]:
    """Pieces of one side of a box, each within one cell: centres, lengths in cells, and cells."""
    cell_px = side_px / cells
    low, high = np.clip([start / cell_px, (start + length) / cell_px], 0, cells)
    edges = np.union1d(np.linspace(low, high, _POINTS_ACROSS + 1), np.arange(np.ceil(low), high))
    centres = (edges[1:] + edges[:-1]) / 2
    return centres * cell_px, np.diff(edges), np.minimum(centres.astype(int), cells - 1)
