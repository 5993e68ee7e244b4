"""Screen positions as directions from the eye."""

import math
import warnings

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.display import DESKTOP, Display, ViewingGeometry
from foveate.core.errors import UsageError
from foveate.runtime.compiled import kernel


def screen_viewing(px_per_deg: float | None, display: Display | None) -> ViewingGeometry:
    """How the screen's own pixels meet the eye. With no geometry: a desktop, and a warning."""
    if display is not None:
        if px_per_deg is not None:
            raise UsageError("Give px_per_deg or a display, not both.")
        return display.place(display.width_px, display.height_px, "centred")
    if px_per_deg is None:
        px_per_deg = DESKTOP.px_per_deg
        warnings.warn(f"No px_per_deg or display: assuming {px_per_deg:.0f} px/deg.", stacklevel=3)
    return ViewingGeometry.flat(DESKTOP.width_px, DESKTOP.height_px, px_per_deg)


def directions_deg(x: Floats, y: Floats, viewing: ViewingGeometry) -> Floats:
    """Points, (n, 3), whose distance from each other is the visual angle between them.

    With full geometry they lie on a sphere around the eye, where a chord falls short of its
    angle by 0.13% at 10 degrees. They can be averaged, which angles cannot.
    """
    directions = np.empty((len(x), 3), np.float32)
    bend = 0.0 if viewing.ahead is None else math.radians(1)
    ahead_x, ahead_y = map(float, viewing.ahead or (0, 0))
    across, down = viewing.px_per_deg_xy
    _project(x, y, ahead_x, ahead_y, 1 / across, 1 / down, bend, directions)
    return directions


def separation_deg(first: Floats, second: Floats) -> Floats:
    """The visual angle between two sets of `directions_deg`."""
    difference = first - second
    return np.asarray(np.sqrt(np.einsum("...i,...i", difference, difference)))


@kernel(error_model="numpy")
def _project(
    x: Floats,
    y: Floats,
    ahead_x: float,
    ahead_y: float,
    deg_per_x: float,
    deg_per_y: float,
    bend: float,
    out: Floats,
) -> None:
    radius = 1 / bend if bend else 0.0
    for n in range(len(x)):
        u, v = (x[n] - ahead_x) * deg_per_x, (y[n] - ahead_y) * deg_per_y
        shrink = 1 / math.sqrt(1 + bend * bend * (u * u + v * v)) if bend else 1.0
        out[n, 0], out[n, 1], out[n, 2] = u * shrink, v * shrink, radius * shrink
