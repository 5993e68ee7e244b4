"""What an edge's collapse does to the colours and texture coordinates around it."""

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
def _target_corner(surface: Surface, now: CollapseRound, corner: int, a: int, b: int) -> int:
    """The corner at b whose values a corner at a takes; itself if its chart misses the edge."""
    faces, values = surface.faces, surface.values
    for n in range(now.starts[a], now.starts[a + 1]):
        face = now.corners[n] // 3
        for k in range(3 if faces[face, 0] != GONE else 0):
            if faces[face, k] == b and alike(values, corner, now.corners[n]):
                return int(3 * face + k)
    return corner


@kernel(error_model="numpy")
def attribute_cost(surface: Surface, now: CollapseRound, a: int, b: int) -> float:
    """The cost in colour and texture of moving a onto b."""
    points, faces, values, scales = surface.points, surface.faces, surface.values, surface.scales
    if now.starts[a + 1] - now.starts[a] > PATIENCE:
        return np.inf
    step, cost = minus(row(points, b), row(points, a)), 0.0
    for corner in now.corners[now.starts[a] : now.starts[a + 1]]:
        face, second, third = corner // 3, (corner + 1) % 3, (corner + 2) % 3
        to_second, to_third, area = gradients(
            row(points, a), row(points, faces[face, second]), row(points, faces[face, third])
        )
        target = _target_corner(surface, now, widened(corner), a, b)
        if target == corner:
            cost += _TEARING * area * dot(step, step)
        for n in range(len(scales)):
            here = values[corner, n]
            expected = here + dot(to_second, step) * (values[3 * face + second, n] - here)
            expected += dot(to_third, step) * (values[3 * face + third, n] - here)
            cost += area * (scales[n] * (expected - values[target, n])) ** 2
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
    values, scales = surface.values, surface.scales
    value[-1] = values[ring[0, 0], -1]
    for channel in range(len(scales)):
        low = high = values[ring[0, 0], channel]
        for n in range(size):
            for corner in range(ring[n, 0] // 3 * 3, ring[n, 0] // 3 * 3 + 3):
                low, high = min(low, values[corner, channel]), max(high, values[corner, channel])
        best = best_value(paint, a, b, channel, place) / scales[channel]
        value[channel] = min(max(best, low), high)


@kernel()
def move_attributes(
    surface: Surface,
    now: CollapseRound,
    ring: Ints,
    moved: int,
    a: int,
    b: int,
    meets: bool,
    value: Floats,
) -> bool:
    """Give the moved corners their new values, unless that would mirror a face's texture."""
    values = surface.values
    for writing in False, True:
        for n in range(moved if writing or surface.has_uv else 0):
            corner = ring[n, 0]
            if b in (ring[n, 1], ring[n, 2]):
                continue
            target = corner if meets else _target_corner(surface, now, widened(corner), a, b)
            if writing:
                for column in range(len(value)):
                    values[corner, column] = value[column] if meets else values[target, column]
                continue
            second, third = corner // 3 * 3 + (corner + 1) % 3, corner // 3 * 3 + (corner + 2) % 3
            u, v = values[second, 0], values[second, 1]
            new_u, new_v = (value[0], value[1]) if meets else (values[target, 0], values[target, 1])
            du, dv = values[third, 0] - u, values[third, 1] - v
            before = du * (values[corner, 1] - v) - dv * (values[corner, 0] - u)
            if before and np.sign(du * (new_v - v) - dv * (new_u - u)) != np.sign(before):
                return False
    return True
