"""Circles of equal eccentricity, which a flat screen draws out away from its centre."""

from collections.abc import Sequence

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.display import Point, ViewingGeometry

_DIRECTIONS = np.linspace(0, 2 * np.pi, 96, endpoint=False)[:, None]
_STEPS_DEG = np.append(0, np.geomspace(0.25, 400, 80))


def ring_outlines(viewing: ViewingGeometry, gaze: Point, radii_deg: Sequence[float]) -> Floats:
    """(rings, corners, 2) pixels, by measuring the viewing's own angles along rays."""
    across, down = viewing.px_per_deg_xy
    dx, dy = np.cos(_DIRECTIONS) * across, np.sin(_DIRECTIONS) * down
    angles_deg = viewing.angle_deg(gaze, gaze[0] + dx * _STEPS_DEG, gaze[1] + dy * _STEPS_DEG)
    steps = np.array([np.interp(radii_deg, ray, _STEPS_DEG) for ray in angles_deg])
    return np.stack([gaze[0] + dx * steps, gaze[1] + dy * steps]).T
