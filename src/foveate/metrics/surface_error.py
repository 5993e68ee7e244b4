"""How far a simplified mesh lies from its original."""

import math
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.mesh import Mesh
from foveate.surface.distance import SAMPLES, BoxTree, Hausdorff, spread_over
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
    """Anywhere, and from the result to the original too."""


class ErrorMeasure:
    """Prepares an original once, to measure several results against it."""

    def __init__(self, original: Mesh, attention: Floats) -> None:
        self._original, self._centre = original, original.subject.mean(axis=0)
        rows = np.column_stack([original.vertices - self._centre, np.nan_to_num(attention)])
        points = spread_over(rows, original.faces, original.subject_face_areas, SAMPLES)[1]
        self._points, values = points[:, :3], points[:, 3]
        # Where the map is even, all of the surface ties for the top.
        least = np.quantile(values, 1 - TOP_SHARE) - 1e-5 * values.max()
        self._is_top = values >= least if least > 0 or not values.any() else values > 0
        self._hausdorff = Hausdorff(rows[:, :3].copy(), original.faces)

    def of(self, result: Mesh) -> Errors:
        if result is self._original:
            return Errors(0.0, 0.0, 0.0, 0.0)
        tree = BoxTree.of(vertices := result.vertices - self._centre, result.faces)
        distances = tree.nearest(self._points)[1]
        found = distances[self._is_top].mean(), distances.mean(), np.quantile(distances, 0.99)
        largest = max(self._hausdorff.to(vertices, result.faces, tree), float(distances.max()))
        rounding = _EXACT * math.dist(*self._original.bounds)
        return Errors(*(float(error * (error > rounding)) for error in (*found, largest)))
