"""What predicting one file yields."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.plot.colours import ColourScale
from foveate.report.page import Picture


@dataclass(frozen=True)
class Thumbnail:
    """A small copy of a picture, and its map."""

    pixels: Pixels
    values: Floats


@dataclass(frozen=True)
class Card:
    """One file's part of the page."""

    pictures: list[Picture]
    scale: ColourScale
    details: str
    spots: list[str] = field(default_factory=list)
    least_width_px: int = 400
    viewer: str | None = None
    """A mesh that can be turned, as `embedded_mesh` gives it."""
    thumbnail: Thumbnail | None = None


@dataclass(frozen=True)
class PredictionFiles:
    headline: str
    facts: dict[str, object]
    """Cells of summary.csv."""
    card: Callable[[], Card]
    """Made only if the page has room for it."""


def half_area(lift: Floats, areas: Floats | None = None) -> float:
    """The smallest share of the area that holds half of the attention."""
    order = np.argsort(-lift, axis=None)
    area = np.ones(lift.size) if areas is None else areas[order]
    held = np.cumsum(np.append(0, lift.ravel()[order] * area))
    return float(np.interp(held[-1] / 2, held, np.cumsum(np.append(0, area))) / area.sum())


def per_cent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"
