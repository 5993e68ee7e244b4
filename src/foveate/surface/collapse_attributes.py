"""What an edge's collapse does to the values at the corners around it."""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.view import Vector
from foveate.runtime.compiled import kernel, widened
from foveate.surface.collapse_state import GONE, PATIENCE, CollapseRound, Surface, alike
from foveate.surface.quadrics import best_value, gradients, mean_weight
from foveate.surface.vectors import dot, minus, row

# A point that leaves its seam stretches the texture there, which counts this many times over.
_TEARING = 10.0


@kernel()
def _target_corner(
    faces: Ints, values: Floats, now: CollapseRound, corner: int, a: int, b: int
) -> int:
    """The corner at b whose values a corner at a takes; itself if its chart misses the edge."""
    for n in range(now.starts[a], now.starts[a + 1]):
        face = now.corners[n] // 3
        for k in range(3 if faces[face, 0] != GONE else 0):
            if faces[face, k] == b and alike(values, corner, now.corners[n]):
                return int(3 * face + k)
    return corner


@kernel(error_model="numpy")
def attribute_cost(surface: Surface, now: CollapseRound, a: int, b: int) -> float:
    """The cost in values of moving a onto b."""
    points, faces, values = surface.points, surface.faces, surface.values
    if now.starts[a + 1] - now.starts[a] > PATIENCE:
        return np.inf
    step, cost = minus(row(points, b), row(points, a)), 0.0
    for corner in now.corners[now.starts[a] : now.starts[a + 1]]:
        face, second, third = corner // 3, (corner + 1) % 3, (corner + 2) % 3
        to_second, to_third, area = gradients(
            row(points, a), row(points, faces[face, second]), row(points, faces[face, third])
        )
        target = _target_corner(faces, values, now, widened(corner), a, b)
        if target == corner:
            cost += _TEARING * area * dot(step, step)
        for n in range(values.shape[1] - 1):
            here = values[corner, n]
            expected = here + dot(to_second, step) * (values[3 * face + second, n] - here)
            expected += dot(to_third, step) * (values[3 * face + third, n] - here)
            cost += area * (expected - values[target, n]) ** 2
    return float(cost * mean_weight(surface.patches, a))


@kernel(error_model="numpy")
def blend(
    surface: Surface,
    paint: Floats,
    ring: Ints,
    size: int,
    a: int,
    b: int,
    place: Vector,
    value: Floats,
) -> None:
    """Set `value` to the best for a merged point, within the range of the values around it."""
    values = surface.values
    value[-1] = values[ring[0, 0], -1]
    for channel in range(values.shape[1] - 1):
        low = high = values[ring[0, 0], channel]
        for n in range(size):
            for corner in range(ring[n, 0] // 3 * 3, ring[n, 0] // 3 * 3 + 3):
                low, high = min(low, values[corner, channel]), max(high, values[corner, channel])
        best = best_value(paint, a, b, channel, place)
        value[channel] = min(max(best, low), high)


# Inlined by numba, since a kernel without reference counts cannot return a row.
@kernel(inline="always")
def _new_values(
    faces: Ints, values: Floats, now: CollapseRound, corner: int, a: int, b: int, value: Floats
) -> Floats:
    """A moved corner's. `value` is that of a merged point, or empty if b stays as it is."""
    return value if len(value) else values[_target_corner(faces, values, now, corner, a, b)]


@kernel()
def mirrors_texture(
    surface: Surface, now: CollapseRound, ring: Ints, moved: int, a: int, b: int, value: Floats
) -> bool:
    faces, values = surface.faces, surface.values
    for n in range(moved if surface.has_uv else 0):
        corner = ring[n, 0]
        if b in (ring[n, 1], ring[n, 2]):
            continue
        new = _new_values(faces, values, now, widened(corner), a, b, value)
        second, third = corner // 3 * 3 + (corner + 1) % 3, corner // 3 * 3 + (corner + 2) % 3
        u, v = values[second, 0], values[second, 1]
        du, dv = values[third, 0] - u, values[third, 1] - v
        before = du * (values[corner, 1] - v) - dv * (values[corner, 0] - u)
        if before and np.sign(du * (new[1] - v) - dv * (new[0] - u)) != np.sign(before):
            return True
    return False


@kernel()
def strands_a_part(surface: Surface, ring: Ints, of_a: int, b: int) -> bool:
    """Whether a face would follow a to a point of another part, whose pose it cannot share."""
    for n in range(of_a):
        is_on_edge = False
        for other in range(of_a):
            if b in (ring[other, 1], ring[other, 2]):
                is_on_edge |= surface.parts[ring[other, 0] // 3] == surface.parts[ring[n, 0] // 3]
        if not is_on_edge:
            return True
    return False


@kernel()
def move_attributes(
    surface: Surface, now: CollapseRound, ring: Ints, moved: int, a: int, b: int, value: Floats
) -> None:
    """Give the moved corners their new values and wedges."""
    faces, values, wedges = surface.faces, surface.values, surface.wedges
    for n in range(moved):
        corner = ring[n, 0]
        if b in (ring[n, 1], ring[n, 2]):
            continue
        new = _new_values(faces, values, now, widened(corner), a, b, value)
        for column in range(len(new)):
            values[corner, column] = new[column]
        for other in range(moved):
            edge = ring[other, 0]
            if b in (ring[other, 1], ring[other, 2]):
                at_b = edge // 3 * 3 + (edge + (1 if ring[other, 1] == b else 2)) % 3
                for column in range(2):
                    if wedges[corner, column] == wedges[edge, column]:
                        wedges[corner, column] = wedges[at_b, column]
