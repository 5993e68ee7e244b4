"""What it costs to merge two points, and where the merged point is best placed.

Shape is measured by the quadrics of Garland and Heckbert (1997), and colours and texture
coordinates as by Hoppe (1999). Both are taken afresh from the faces as they now are, which
Lindstrom and Turk (1998) found more accurate. Only those of borders and seams add up.

A quadric is the upper half of a symmetric 4×4 matrix, in the first ten columns of a row. The
faces' weighted area follows. In a `paint` row each channel then has its linear functions' sum.
A `patch` row sums the original faces that a point stands for: normal, weighted area and area.
Its last column is above 0 where the surface is not a manifold.
"""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.view import Vector
from foveate.runtime.compiled import kernel
from foveate.surface.vectors import along, cross, dot, minus, row

WEIGHT, _CHANNELS, IRREGULAR = 10, 11, 5
# Where a quadric is flatter than this, a merged point stays by the middle of its edge.
_FLAT = 1e-3
# Even on a plane a merge costs a little, so that short edges go first.
_SLOPE = 1e-7


@kernel(error_model="numpy")
def first_patches(points: Floats, faces: Ints, weights: Floats) -> Floats:
    patches = np.zeros((len(points), 6))
    for face in range(len(faces)):
        corner = row(points, faces[face, 0])
        normal = cross(
            minus(row(points, faces[face, 1]), corner), minus(row(points, faces[face, 2]), corner)
        )
        area = np.sqrt(dot(normal, normal)) + 1e-100
        for k in range(3):
            point = faces[face, k]
            for axis in range(3):
                patches[point, axis] += normal[axis]
            patches[point, 3] += weights[point] * area
            patches[point, 4] += area
    return patches


@kernel(error_model="numpy", forceinline=True)
def mean_weight(patches: Floats, point: int) -> float:
    return float(patches[point, 3] / patches[point, 4])


@kernel(error_model="numpy")
def line_quadrics(points: Floats, patches: Floats, ends: Ints, widths: Floats) -> Floats:
    """The distance from each edge, counting as much as a strip of the surface this wide."""
    lines = np.zeros((len(points) if len(ends) else 0, WEIGHT))
    for edge in range(len(ends)):
        start = row(points, ends[edge, 0])
        step = minus(row(points, ends[edge, 1]), start)
        length = np.sqrt(dot(step, step)) + 1e-100
        for point in ends[edge]:
            weight = widths[edge] * mean_weight(patches, point) / length
            for axis in (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0):
                normal = cross(step, axis)
                _add_square(lines, point, normal, -dot(normal, start), weight)
    return lines


@kernel(error_model="numpy")
def shape_quadrics(points: Floats, faces: Ints, patches: Floats, lines: Floats) -> Floats:
    shape, weights = np.zeros((len(points), _CHANNELS)), np.empty(len(points))
    for point in range(len(points)):
        weights[point] = mean_weight(patches, point) / 3
        for column in range(WEIGHT if len(lines) else 0):
            shape[point, column] = lines[point, column]
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        corner = row(points, a)
        normal = cross(minus(row(points, b), corner), minus(row(points, c), corner))
        area = np.sqrt(dot(normal, normal)) + 1e-100
        weight = weights[a] + weights[b] + weights[c]
        offset, scale = -dot(normal, corner), weight / area
        for k in range(3):
            _add_square(shape, faces[face, k], normal, offset, scale)
            shape[faces[face, k], WEIGHT] += weight * area
    return shape


@kernel(error_model="numpy")
def attribute_quadrics(points: Floats, faces: Ints, patches: Floats, values: Floats) -> Floats:
    channels = values.shape[1] - 1
    columns = _CHANNELS + 4 * channels
    paint, own = np.zeros((len(points), columns)), np.empty((1, columns))
    for face in range(len(faces)):
        corner = row(points, faces[face, 0])
        to_b, to_c, area = gradients(
            corner, row(points, faces[face, 1]), row(points, faces[face, 2])
        )
        for column in range(WEIGHT):
            own[0, column] = 0
        own[0, WEIGHT] = area
        for n in range(channels):
            first = float(values[3 * face, n])
            slope = along((0.0, 0.0, 0.0), to_b, values[3 * face + 1, n] - first)
            slope = along(slope, to_c, values[3 * face + 2, n] - first)
            offset, at = first - dot(slope, corner), _CHANNELS + 4 * n
            _add_square(own, 0, slope, offset, area)
            own[0, at], own[0, at + 1] = area * slope[0], area * slope[1]
            own[0, at + 2], own[0, at + 3] = area * slope[2], area * offset
        for k in range(3):
            point = faces[face, k]
            weight = mean_weight(patches, point)
            for column in range(columns):
                paint[point, column] += weight * own[0, column]
    return paint


@kernel(error_model="numpy", forceinline=True)
def gradients(a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector, float]:
    """Of the barycentric weights of b and c; and twice the area, which is next to 0 for a line."""
    u, v, zero = minus(b, a), minus(c, a), (0.0, 0.0, 0.0)
    normal = cross(u, v)
    squared = dot(normal, normal)
    if squared <= 1e-10 * (dot(u, u) + dot(v, v)) ** 2:
        return zero, zero, 1e-100
    normal = along(zero, normal, 1 / squared)
    return cross(v, normal), cross(normal, u), np.sqrt(squared)


@kernel(error_model="numpy", forceinline=True)
def best_place(
    points: Floats, shape: Floats, paint: Floats | None, a: int, b: int
) -> tuple[Vector, float]:
    """Where a and b should meet, and the cost."""
    xx, xy, xz, yy, yz, zz, x, y, z, constant = _sum(shape, a, b)
    if paint is not None:
        more = _sum(paint, a, b)
        xx, xy, xz, yy, yz = xx + more[0], xy + more[1], xz + more[2], yy + more[3], yz + more[4]
        zz, x, y, z = zz + more[5], x + more[6], y + more[7], z + more[8]
        constant += more[9]
        # Each channel takes its best value, which leaves a quadric in position alone.
        per_area = 1 / (paint[a, WEIGHT] + paint[b, WEIGHT])
        for at in range(_CHANNELS, paint.shape[1], 4):
            i, j = paint[a, at] + paint[b, at], paint[a, at + 1] + paint[b, at + 1]
            k, d = paint[a, at + 2] + paint[b, at + 2], paint[a, at + 3] + paint[b, at + 3]
            xx, xy, xz = xx - per_area * i * i, xy - per_area * i * j, xz - per_area * i * k
            yy, yz, zz = yy - per_area * j * j, yz - per_area * j * k, zz - per_area * k * k
            x, y, z = x - per_area * i * d, y - per_area * j * d, z - per_area * k * d
            constant -= per_area * d * d
    damping = _FLAT * (xx + yy + zz) + 1e-60
    first, second = (xx + damping, xy, xz), (xy, yy + damping, yz)
    third = (xz, yz, zz + damping)
    inverse = cross(second, third), cross(third, first), cross(first, second)
    scale = -1 / dot(first, inverse[0])
    edge = minus(row(points, b), row(points, a))
    place = along(row(points, a), edge, 0.5)
    # The second step undoes the damping where the quadric is steep, so that corners stay sharp.
    for _ in range(2):
        slope = (
            dot((xx, xy, xz), place) + x,
            dot((xy, yy, yz), place) + y,
            dot((xz, yz, zz), place) + z,
        )
        step = dot(inverse[0], slope), dot(inverse[1], slope), dot(inverse[2], slope)
        place = along(place, step, scale)
    cost = _error((xx, xy, xz, yy, yz, zz, x, y, z, constant), place)
    return place, cost + _SLOPE * (shape[a, WEIGHT] + shape[b, WEIGHT]) * dot(edge, edge)


@kernel(error_model="numpy", forceinline=True)
def cost_of_moving(points: Floats, shape: Floats, a: int, b: int) -> float:
    """The cost in shape of moving a onto b."""
    edge = minus(row(points, b), row(points, a))
    cost = shape_error(shape, a, b, row(points, b))
    return float(cost + _SLOPE * (shape[a, WEIGHT] + shape[b, WEIGHT]) * dot(edge, edge))


@kernel(forceinline=True)
def shape_error(shape: Floats, a: int, b: int, place: Vector) -> float:
    return _error(_sum(shape, a, b), place)


@kernel(error_model="numpy", forceinline=True)
def best_value(paint: Floats, a: int, b: int, channel: int, place: Vector) -> float:
    """A channel's value where a and b meet."""
    at = _CHANNELS + 4 * channel
    total = paint[a, at + 3] + paint[b, at + 3]
    for axis in range(3):
        total += (paint[a, at + axis] + paint[b, at + axis]) * place[axis]
    return float(total / (paint[a, WEIGHT] + paint[b, WEIGHT]))


@kernel(forceinline=True)
def _sum(q: Floats, a: int, b: int) -> tuple[float, ...]:
    return (
        q[a, 0] + q[b, 0], q[a, 1] + q[b, 1], q[a, 2] + q[b, 2], q[a, 3] + q[b, 3],
        q[a, 4] + q[b, 4], q[a, 5] + q[b, 5], q[a, 6] + q[b, 6], q[a, 7] + q[b, 7],
        q[a, 8] + q[b, 8], q[a, 9] + q[b, 9],
    )  # fmt: skip


@kernel(forceinline=True)
def _error(q: tuple[float, ...], place: Vector) -> float:
    x, y, z = place
    squares = q[0] * x * x + q[3] * y * y + q[5] * z * z + q[9]
    products = x * (q[1] * y + q[2] * z + q[6]) + y * (q[4] * z + q[7]) + q[8] * z
    return max(squares + 2 * products, 0.0)


@kernel(forceinline=True)
def _add_square(q: Floats, n: int, slope: Vector, offset: float, weight: float) -> None:
    """Add the weighted square of a linear function of position."""
    x, y, z = slope
    q[n, 0] += weight * x * x
    q[n, 1] += weight * x * y
    q[n, 2] += weight * x * z
    q[n, 3] += weight * y * y
    q[n, 4] += weight * y * z
    q[n, 5] += weight * z * z
    q[n, 6] += weight * x * offset
    q[n, 7] += weight * y * offset
    q[n, 8] += weight * z * offset
    q[n, 9] += weight * offset * offset
