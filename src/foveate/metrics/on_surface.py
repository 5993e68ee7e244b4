"""Agreement between two densities on a mesh. Every sum is weighted by area."""

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.mesh import Mesh
from foveate.metrics.registry import Metrics
from foveate.surface.blur import gaussian_means
from foveate.surface.normalised_shape import subject_points


def agreement(
    mesh: Mesh, gaze: Floats, values: Floats, sigma: float, metrics: Metrics | None = None
) -> Floats:
    """As for pictures, where `gaze` is not NaN, once `values` are blurred by `sigma` diagonals."""
    measured = ~np.isnan(gaze)
    areas = mesh.vertex_areas[measured] / mesh.vertex_areas[measured].mean()
    amounts = values[measured] * areas
    blurred = gaussian_means(subject_points(mesh)[measured], areas, amounts, [sigma])[0].clip(0)
    masses = (areas * (density if density.any() else 1) for density in (blurred, gaze[measured]))
    predicted, human = (mass[None] / mass.sum() for mass in masses)
    return (metrics or Metrics.of()).between_maps(predicted, human, areas)
