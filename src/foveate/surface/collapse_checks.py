"""The faces around an edge, and what its collapse would do to them."""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.view import Vector
from foveate.runtime.compiled import kernel
from foveate.surface.collapse_state import GONE, Surface
from foveate.surface.vectors import along, cross, dot, minus, row


@kernel(forceinline=True)
def gather(faces: Ints, corners: Ints, starts: Ints, a: int, b: int, ring: Ints) -> tuple[int, int]:
    """List a's faces, then b's others: the corner there and the two points that follow."""
    size = of_a = 0
    for point in a, b:
        of_a = size
        for n in range(starts[point], starts[point + 1]):
            corner = corners[n]
            face = np.uint32(corner) // np.uint32(3)
            k = corner - 3 * face
            second, third = faces[face, 9 >> 2 * k & 3], faces[face, 18 >> 2 * k & 3]
            ring[size, 0], ring[size, 1], ring[size, 2] = corner, second, third
            size += (faces[face, 0] != GONE) & (second != a) & (third != a)
    return of_a, size


@kernel(forceinline=True)
def faces_drawn(surface: Surface, ring: Ints, of_a: int, b: int) -> int:
    """The faces on the edge with all their copies, or 0 if they are the last of a part."""
    drawn = 0
    for n in range(of_a):
        if b in (ring[n, 1], ring[n, 2]):
            part = surface.parts[ring[n, 0] // 3]
            left = surface.alive[part]
            for other in range(of_a if left <= of_a else 0):
                is_lost = b in (ring[other, 1], ring[other, 2])
                left -= is_lost and surface.parts[ring[other, 0] // 3] == part
            if not left:
                return 0
            drawn += surface.copies[part]
    return drawn


@kernel(forceinline=True)
def faces_lost(ring: Ints, of_a: int, size: int, b: int, shared: Ints) -> tuple[int, bool]:
    """The faces on the edge, and whether its collapse keeps the topology (Dey et al. 1999).

    `shared` counts the faces that stay which each neighbour has with either end. It is left at 0.
    """
    lost = 0
    for n in range(size):
        if b in (ring[n, 1], ring[n, 2]):
            lost += 1
        else:
            shared[ring[n, 1], int(n >= of_a)] += 1
            shared[ring[n, 2], int(n >= of_a)] += 1
    sound, first_tip, tip = True, -1, -1
    for n in range(of_a):
        if b in (ring[n, 1], ring[n, 2]):
            first_tip, tip = tip, ring[n, 1] + ring[n, 2] - b
            # Two edges become one, and at least one of them must have been an ordinary edge.
            sound &= shared[tip, 0] == 1 or shared[tip, 1] == 1
            shared[tip, 0] = 0
    spanning = 0
    for n in range(size):
        second, third = ring[n, 1], ring[n, 2]
        # A face across both tips at each end is a tetrahedron, which would fold flat.
        spanning += (min(second, third) == min(tip, first_tip)) & (
            second + third == tip + first_tip
        )
        sound &= (shared[second, 0] == 0) | (shared[second, 1] == 0)
        sound &= (shared[third, 0] == 0) | (shared[third, 1] == 0)
        shared[second, 0] = shared[second, 1] = shared[third, 0] = shared[third, 1] = 0
    return lost, sound and spanning < 2


@kernel(error_model="numpy", forceinline=True)
def stays_upright(
    points: Floats,
    patches: Floats,
    ring: Ints,
    of_a: int,
    moved: int,
    a: int,
    b: int,
    place: Vector,
    limits: tuple[float, float, float],
) -> bool:
    """Whether no face turns over, from its last position or the original surface, or gets thin."""
    cosine, fatness, upright = limits
    merged = along(row(patches, a), row(patches, b), 1.0)
    for n in range(moved):
        second, third = ring[n, 1], ring[n, 2]
        if b in (second, third):
            continue
        start = row(points, second)
        base = minus(row(points, third), start)
        old, new = minus(row(points, a if n < of_a else b), start), minus(place, start)
        before, after = cross(base, old), cross(base, new)
        area_before, area_after = dot(before, before), dot(after, after)
        size_before = (dot(base, base) + dot(old, old) - dot(base, old)) ** 2
        size_after = (dot(base, base) + dot(new, new) - dot(base, new)) ** 2
        if area_after <= 4 * fatness**2 * size_after and (
            area_after * size_before <= area_before * size_after or area_after <= 1e-12 * size_after
        ):
            return False
        turn, was_line = dot(before, after), area_before <= 1e-12 * size_before
        if not was_line and turn * abs(turn) < cosine**2 * area_before * area_after:
            return False
        original = along(along(merged, row(patches, second), 1.0), row(patches, third), 1.0)
        lean, leant = dot(after, original), dot(before, original)
        lean, leant = lean * abs(lean) / area_after, leant * abs(leant) / area_before
        # In a thin wall or a fold a face may be against those normals from the start.
        is_worse = was_line or (leant >= 0 and lean < 0.999 * leant)
        if is_worse and lean < upright**2 * dot(original, original):
            return False
    return True
