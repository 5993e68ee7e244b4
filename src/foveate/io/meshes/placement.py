"""Where a texture lies on a surface, as 3 x 3 matrices that act on (u, v, 1)."""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.material import UNMOVED, Affine

FLIP = np.array([[1.0, 0, 0], [0, -1, 1], [0, 0, 1]])
"""Between v upwards and glTF's v downwards, either way."""


def as_matrix(affine: Affine) -> Floats:
    return np.array([*affine, (0, 0, 1)], float)


def as_affine(matrix: Floats) -> Affine:
    if np.allclose(matrix[:2], UNMOVED, rtol=0, atol=1e-9):
        return UNMOVED
    (a, b, c), (d, e, f) = matrix[:2].tolist()
    return (a, b, c), (d, e, f)


def bakeable(matrix: Floats) -> Floats:
    """The matrix if it can be undone, so that other maps can be placed after it; else no move."""
    return matrix if 1e-12 < abs(np.linalg.det(matrix)) < np.inf else np.eye(3)


def moved(uv: Floats, matrix: Floats) -> Floats:
    return np.asarray(uv @ matrix[:2, :2].T + matrix[:2, 2])


def moved_by_material(uv: Floats, face_materials: Ints | None, matrices: list[Floats]) -> Floats:
    """(faces, 3, 2), each face moved by its material's matrix."""
    changed = [n for n, matrix in enumerate(matrices) if as_affine(matrix) != UNMOVED]
    uv = uv.copy() if changed else uv
    for number in changed:
        chosen = face_materials == number
        uv[chosen] = moved(uv[chosen], matrices[number])
    return uv
