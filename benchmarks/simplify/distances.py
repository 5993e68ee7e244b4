"""How far a result's surface is from the original's, by libigl."""

import igl
import numpy as np

POINTS = 50_000


def sample_surface(triangles):
    """Points spread evenly by area; the same ones every time."""
    rng = np.random.default_rng(0)
    a, b, c = triangles.transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    chosen = np.sort(rng.choice(len(areas), POINTS, p=areas / areas.sum()))
    return np.einsum("pk,pkd->pd", rng.dirichlet([1, 1, 1], POINTS), triangles[chosen])


def distances(points, triangles):
    if not len(triangles):
        return np.full(len(points), np.inf)
    corners = triangles.reshape(-1, 3).copy()
    faces = np.arange(len(corners), dtype=np.int64).reshape(-1, 3)
    return np.sqrt(igl.point_mesh_squared_distance(points, corners, faces)[0])
