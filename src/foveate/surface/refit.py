"""Moving a simplified surface's points to lie closest to the original (Hoppe et al. 1993).

The mean distance from points on the original is lowered by reweighted least squares.
"""

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.mesh import Mesh
from foveate.runtime.compiled import kernel
from foveate.surface.collapse import move_points
from foveate.surface.collapse_state import FREE, Surface, begin_round
from foveate.surface.distance import nearest_faces
from foveate.surface.quadrics import gradients
from foveate.surface.vectors import along, cross, dot, minus, row

# With fewer original faces than this for each one left, there is little to gain.
_LEAST_REDUCTION = 4
_SAMPLES_PER_FACE, _MOST_PER_FACE, _CHEAP_SAMPLES = 6, 30, 24_000
# A small result gains most from further rounds, and they cost it least.
_ROUNDS, _SMALL_ROUNDS, _SMALL_FACES, _STEPS = 2, 4, 3000, 3
# Points slide along the surface less where that would smear its colours.
_DAMPING, _PAINTED_DAMPING = 0.01, 0.1
_OVERSHOOT = 1.5


def refit(surface: Surface, vertices: Floats, original: Mesh, weights: Floats) -> None:
    """Move the free points in place. `vertices` are the original's, in the surface's units."""
    points, faces = surface.points, surface.faces
    if len(original.faces) < _LEAST_REDUCTION * len(faces):
        return
    count = np.clip(_CHEAP_SAMPLES, _SAMPLES_PER_FACE * len(faces), _MOST_PER_FACE * len(faces))
    samples, says = _samples(vertices, original, weights, count)
    damping = _PAINTED_DAMPING if len(surface.values) else _DAMPING
    for _ in range(_SMALL_ROUNDS if len(faces) < _SMALL_FACES else _ROUNDS):
        now = begin_round(surface)
        found, distances = nearest_faces(points, faces, samples)
        corners, floor = faces.take(found, axis=0), 0.3 * float(np.median(distances)) + 1e-9
        fitted = _fitted(points, surface.kinds == FREE, corners, samples, says, floor, damping)
        move_points(surface, now, fitted - points)


def _samples(vertices: Floats, mesh: Mesh, weights: Floats, count: int) -> tuple[Floats, Floats]:
    """Points spread as the simplified faces are, and how much say each has."""
    crowding = np.cbrt(weights).take(mesh.faces[:, 0])
    total = np.cumsum(mesh.face_areas * crowding)
    chosen = np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1])
    shares = np.random.default_rng(0).dirichlet((1, 1, 1), count)
    corners = vertices.take(mesh.faces.take(chosen, axis=0), axis=0)
    return np.einsum("nk,nkc->nc", shares, corners), crowding[chosen]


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
