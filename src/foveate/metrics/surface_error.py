"""How far a simplified mesh lies from its original."""

import math
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.mesh import Mesh
from foveate.surface.distance import distances_to
from foveate.surface.importance import most_attended

# An error below this share of the diagonal is rounding.
_EXACT = 1e-9


@dataclass(frozen=True)
class Errors:
    """Distances from the original's vertices to a result, as shares of the diagonal."""

    attended: float
    """The area-weighted mean over the tenth of the surface that draws most attention."""
    overall: float
    largest: float


def errors_of(result: Mesh, original: Mesh, attention: Floats) -> Errors:
    used = original.vertex_areas > 0
    areas, top = original.vertex_areas[used], most_attended(original, attention)[used]
    distances = distances_to(result, original.vertices[used]) / math.dist(*original.bounds)
    distances[distances < _EXACT] = 0
    attended, overall = (float(np.average(distances, weights=w)) for w in (areas * top, areas))
    return Errors(attended, overall, float(distances.max()))
