"""From attention to how much an error counts at each vertex."""

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Floats
from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.surface.distance import spread_over

TOP_SHARE = 0.1
# Faces crowd as the cube root of the weight, and the weight grows as this power of attention.
_POWER = 2.5
# As shares of the attention on the top tenth: what any place is given, and the most that counts.
_FLOOR, _CEILING = 0.22, 2
_SAMPLES = 4096


def importance(mesh: Mesh, attention: ArrayLike) -> Floats:
    """A weight per vertex, from 1 where nobody looks. An even map gives 1 everywhere."""
    values = _checked(mesh, attention)
    top = _even_sample(mesh, values)[-round(TOP_SHARE * _SAMPLES) :].mean() or values.max() or 1
    weights = (_FLOOR + np.minimum(values / top, _CEILING)) ** _POWER
    return np.asarray(weights / weights.min())


def _even_sample(mesh: Mesh, values: Floats) -> Floats:
    """Sorted values at places spread evenly over the subject."""
    areas = mesh.subject_face_areas
    return np.sort(spread_over(values[:, None], mesh.faces, areas, _SAMPLES)[1].ravel())


def _checked(mesh: Mesh, attention: ArrayLike) -> Floats:
    values = np.asarray(attention)
    if values.dtype.kind not in "biuf" or values.shape != (len(mesh.vertices),):
        raise UsageError(
            f"The weights are a number for each of the {len(mesh.vertices):,} vertices, "
            "such as a prediction's `.map`."
        )
    if (values < 0).any() or np.isinf(values).any():
        raise UsageError("Weights cannot be negative or infinite. NaN counts as no attention.")
    return np.asarray(np.fmax(values, 0.0), float)
