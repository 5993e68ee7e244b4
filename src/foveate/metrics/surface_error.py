"""How far a simplified mesh lies from its original."""

import math
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.mesh import Mesh
from foveate.surface.distance import SAMPLES, distances_to, spread_over
from foveate.surface.importance import TOP_SHARE

# An error below this share of the diagonal is rounding.
_EXACT = 1e-7


@dataclass(frozen=True)
class Errors:
    """Distances from the original's surface to a result, in the mesh's unit.

    All but the largest are over points spread by area on the subject.
    """

    attended: float
    """The mean over the tenth of the surface that draws most attention."""
    overall: float
    p99: float
    largest: float
    """At any of those points, or at any vertex."""


def errors_of(result: Mesh, original: Mesh, attention: Floats) -> Errors:
    if result is original:
        return Errors(0.0, 0.0, 0.0, 0.0)
    rows = np.column_stack([original.vertices, np.nan_to_num(attention)])
    areas = original.face_areas * ~original.scenery
    points = spread_over(rows, original.faces, areas, SAMPLES)[1]
    vertices = original.vertices[original.vertex_areas > 0]
    distances = distances_to(result, np.vstack([points[:, :3], vertices]))
    distances[distances < _EXACT * math.dist(*original.bounds)] = 0
    spread, top = distances[:SAMPLES], np.argsort(-points[:, 3], kind="stable")
    is_even = np.ptp(points[:, 3]) <= 1e-5 * points[:, 3].max()
    attended = spread if is_even else spread[top[: round(TOP_SHARE * SAMPLES)]]
    return Errors(
        *map(float, (attended.mean(), spread.mean(), np.quantile(spread, 0.99), distances.max()))
    )
