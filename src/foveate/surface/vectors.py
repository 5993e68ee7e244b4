"""Three-vectors as tuples, which compiled loops keep in registers."""

from foveate.core.arrays import Floats
from foveate.core.view import Vector
from foveate.runtime.compiled import kernel


@kernel(forceinline=True)
def row(rows: Floats, n: int) -> Vector:
    return rows[n, 0], rows[n, 1], rows[n, 2]


@kernel(forceinline=True)
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel(forceinline=True)
def along(start: Vector, step: Vector, times: float) -> Vector:
    return start[0] + times * step[0], start[1] + times * step[1], start[2] + times * step[2]


@kernel(forceinline=True)
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel(forceinline=True)
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
