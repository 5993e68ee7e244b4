"""Moving a simplified surface's points to lie closest to the original (Hoppe et al. 1993).

The mean distance from points on the original is lowered by reweighted least squares.
"""

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.mesh import Mesh
from foveate.runtime.compiled import kernel
from foveate.surface.collapse import move_points
from foveate.surface.collapse_state import BURIED, Surface, begin_round
from foveate.surface.distance import BoxTree, spread_over
from foveate.surface.quadrics import gradients
from foveate.surface.vectors import along, cross, dot, minus, row

# A large result with fewer original faces than this for each of its own gains too little.
_LEAST_REDUCTION, _LARGE_FACES = 4, 50_000
_SAMPLES_PER_FACE, _MOST_PER_FACE, _CHEAP_SAMPLES = 6, 30, 24_000
# A small result gains most from further rounds, and they cost it least.
_ROUNDS, _SMALL_ROUNDS, _SMALL_FACES, _STEPS = 2, 4, 3000, 3
# Points slide along the surface less where that would smear its colours.
_DAMPING, _PAINTED_DAMPING = 0.01, 0.5
_OVERSHOOT = 1.5


def refit(surface: Surface, vertices: Floats, original: Mesh, weights: Floats, cap: float) -> None:
    """Move the inner points in place. `vertices` are the original's, in the surface's units."""
    points, faces = surface.points, surface.faces
    if len(faces) > max(len(original.faces) / _LEAST_REDUCTION, _LARGE_FACES):
        return
    count = np.clip(_CHEAP_SAMPLES, _SAMPLES_PER_FACE * len(faces), _MOST_PER_FACE * len(faces))
    # Samples are spread as the simplified faces are, so a floor of two faces gets few.
    crowding = np.cbrt(weights).take(original.faces[:, 0])
    shares = original.face_areas * crowding
    shares = np.minimum(shares, np.quantile(shares[::7], 0.98) * len(original.faces) / len(faces))
    chosen, samples = spread_over(vertices, original.faces, shares, count)
    says = crowding[chosen] ** 2 * original.face_areas[chosen] / shares[chosen]
    damping = _PAINTED_DAMPING if len(surface.values) else _DAMPING
    now, is_free = begin_round(surface), surface.kinds < BURIED
    if surface.is_moving:
        # Parts that meet take their poses from their own vertices, which agree only where they are.
        part = np.empty(len(points), np.int32)
        part[faces] = surface.parts[:, None]
        is_free[faces[part[faces] != surface.parts[:, None]]] = False
    for _ in range(_SMALL_ROUNDS if len(faces) < _SMALL_FACES else _ROUNDS):
        found, distances = BoxTree.of(points, faces).nearest(samples)
        floor = 0.3 * float(np.median(distances)) + 0.1 * float(distances.mean()) + 1e-9
        fitted = _fitted(points, is_free, faces.take(found, axis=0), samples, says, floor, damping)
        move_points(surface, now, fitted - points, cap)


@kernel(error_model="numpy")
def _fitted(
    points: Floats,
    is_free: Bools,
    corners: Ints,
    samples: Floats,
    says: Floats,
    floor: float,
    damping: float,
) -> Floats:
    """`corners` are those of each sample's nearest face. Distances under `floor` count squared."""
    normals, shares = np.empty(samples.shape), np.empty(samples.shape)
    for n in range(len(samples)):
        a, b = row(points, corners[n, 0]), row(points, corners[n, 1])
        c = row(points, corners[n, 2])
        to_b, to_c, area = gradients(a, b, c)
        offset = minus(row(samples, n), a)
        u, v = dot(to_b, offset), dot(to_c, offset)
        w, u, v = max(1 - u - v, 0.0), max(u, 0.0), max(v, 0.0)
        shares[n, 0], shares[n, 1], shares[n, 2] = along(
            (0.0, 0.0, 0.0), (w, u, v), 1 / (w + u + v)
        )
        normal = cross(minus(b, a), minus(c, a))
        for axis in range(3):
            normals[n, axis] = normal[axis] / area if area > 1e-50 else 0

    points = points.copy()
    for _ in range(_STEPS):
        # For each point, three rows of a matrix and then the pull on it.
        sums = np.zeros((4 * len(points), 3))
        for n in range(len(samples)):
            offset, normal = row(samples, n), row(normals, n)
            for k in range(3):
                offset = along(offset, row(points, corners[n, k]), -shares[n, k])
            height = dot(offset, normal)
            say = says[n] / (abs(height) + floor)
            for k in range(3):
                for i, factor in enumerate((*normal, height)):
                    for axis in range(3):
                        sums[4 * corners[n, k] + i, axis] += (
                            say * shares[n, k] * factor * normal[axis]
                        )
        for point in range(len(points)):
            if not is_free[point]:
                continue
            at = 4 * point
            stiffness = damping * (sums[at, 0] + sums[at + 1, 1] + sums[at + 2, 2]) + 1e-30
            for axis in range(3):
                sums[at + axis, axis] += stiffness
            x, y, z, pull = row(sums, at), row(sums, at + 1), row(sums, at + 2), row(sums, at + 3)
            scale = _OVERSHOOT / dot(x, cross(y, z))
            for axis, inverse in enumerate((cross(y, z), cross(z, x), cross(x, y))):
                points[point, axis] += scale * dot(inverse, pull)
    return points
