"""One round of edge collapses: price every edge, then take the cheapest that share no point.

A point inside the surface merges with its neighbour wherever is best. A point on a border or a
seam never moves: it takes in its neighbours, or gives way to the next point along its line.
"""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.view import Vector
from foveate.runtime.compiled import kernel, widened
from foveate.surface.collapse_attributes import attribute_cost, blend, move_attributes
from foveate.surface.collapse_state import FREE, GONE, PATIENCE, RIM, CollapseRound, Surface
from foveate.surface.quadrics import best_place, cost_of_moving
from foveate.surface.vectors import along, cross, dot, minus, row

# Limits on a changed face: the cosine of its turn, its height over its length, and its cosine to
# the original faces that it stands for. The last two may be passed by a face that gets no worse.
_COLLAPSE, _LAST_RESORT, _MOVE = (0.25, 0.01, 0.2), (0.02, 1e-4, 0.0), (0.6, 0.01, 0.3)


def price_edges(surface: Surface, now: CollapseRound) -> tuple[Ints, Floats]:
    """Each collapse on offer, as the point that goes and the point that stays; and its cost."""
    # Given apart, a `paint` of None spares numba from compiling the code for it.
    return _price(surface, now, now.paint)


def collapse_edges(
    surface: Surface, now: CollapseRound, pairs: Ints, order: Ints, offers: int, surplus: int
) -> int:
    """Work in place through `offers` usable pairs, removing at most `surplus` faces; count them."""
    counts = np.zeros(len(surface.points), np.uint8), np.zeros((len(surface.points), 2), np.int32)
    scratch = *_scratch(surface, now), *counts
    return _collapse(surface, now, now.paint, pairs, order, offers, surplus, scratch)


def move_points(surface: Surface, now: CollapseRound, steps: Floats) -> None:
    """Move each free point by its step, or by as much of it as its faces allow."""
    _move(surface, now, now.paint, steps, *_scratch(surface, now))


def _scratch(surface: Surface, now: CollapseRound) -> tuple[Ints, Floats]:
    """Room for the faces around an edge, and for a corner's values."""
    ring = np.empty((2 * np.diff(now.starts).max(), 3), np.int32)
    return ring, np.empty(surface.values.shape[1], np.float32)


@kernel(error_model="numpy")
def _price(surface: Surface, now: CollapseRound, paint: Floats | None) -> tuple[Ints, Floats]:
    points, kinds, lines, faces = surface.points, surface.kinds, surface.lines, surface.faces
    shape = now.shape
    pairs, costs = np.empty((2 * faces.size, 2), np.int32), np.empty(2 * faces.size, np.float32)
    count = 0
    for face in range(len(faces)):
        for k in range(3):
            a, b = widened(faces[face, k]), widened(faces[face, k + 1 if k < 2 else 0])
            if a > b and min(kinds[a], kinds[b]) < RIM:
                continue
            if kinds[a] == kinds[b] == FREE and not now.last_resort:
                costs[count] = best_place(points, shape, paint, a, b)[1]
                pairs[count, 0], pairs[count, 1] = a, b
                count += 1
                continue
            for goes, stays in (a, b), (b, a):
                if kinds[goes] <= min(kinds[stays], RIM):
                    costs[count] = cost_of_moving(points, shape, lines, goes, stays)
                    if paint is not None:
                        costs[count] += attribute_cost(surface, now, goes, stays)
                    pairs[count, 0], pairs[count, 1] = goes, stays
                    count += 1
    return pairs[:count], costs[:count]


@kernel(error_model="numpy")
def _collapse(
    surface: Surface,
    now: CollapseRound,
    paint: Floats | None,
    pairs: Ints,
    order: Ints,
    offers: int,
    surplus: int,
    scratch: tuple[Ints, Floats, Ints, Ints],
) -> int:
    points, kinds, patches, lines, faces = surface[:5]
    ring, value, failures, shared = scratch
    corners, starts = now.corners, now.starts
    limits, removed = _LAST_RESORT if now.last_resort else _COLLAPSE, 0
    for pair in order:
        a, b = widened(pairs[pair, 0]), widened(pairs[pair, 1])
        if removed == surplus or (offers <= 0 and removed):
            break
        if max(failures[a], failures[b]) >= PATIENCE:
            offers -= 1
            continue
        meets = kinds[a] == kinds[b] == FREE and not now.last_resort
        place = best_place(points, now.shape, paint, a, b)[0] if meets else row(points, b)
        of_a, size = _gather(faces, corners, starts, a, b, ring)
        lost = _faces_lost(ring, of_a, size, b, shared)
        moved = size if meets else of_a
        fits = 0 < lost <= surplus - removed and (lost != 2) == (kinds[a] == RIM)
        fits = fits and _stays_upright(points, patches, ring, of_a, moved, a, b, place, limits)
        if paint is not None and fits:
            if meets:
                blend(surface, paint, ring, size, a, b, place, value)
            fits = move_attributes(surface, now, ring, moved, a, b, meets, value)
        if not fits:
            failures[a] += 1
            failures[b] += 1
            continue
        for n in range(of_a):
            face, k = ring[n, 0] // 3, ring[n, 0] % 3
            if b in (ring[n, 1], ring[n, 2]):
                faces[face, 0] = GONE
            else:
                faces[face, k] = b
        points[b, 0], points[b, 1], points[b, 2] = place
        for column in range(patches.shape[1]):
            patches[b, column] += patches[a, column]
        for column in range(lines.shape[1] if len(lines) else 0):
            lines[b, column] += lines[a, column]
        failures[a] = failures[b] = PATIENCE
        removed += lost
        offers -= 1
    return removed


@kernel(error_model="numpy")
def _move(
    surface: Surface,
    now: CollapseRound,
    paint: Floats | None,
    steps: Floats,
    ring: Ints,
    value: Floats,
) -> None:
    points, kinds, patches, _, faces = surface[:5]
    corners, starts = now.corners, now.starts
    for a in range(len(points)):
        if kinds[a] != FREE or dot(row(steps, a), row(steps, a)) < 1e-18:
            continue
        size = _gather(faces, corners, starts, a, a, ring)[0]
        for share in 1.0, 0.5, 0.25:
            place = along(row(points, a), row(steps, a), share)
            fits = _stays_upright(points, patches, ring, size, size, a, a, place, _MOVE)
            if paint is not None and fits:
                blend(surface, paint, ring, size, a, a, place, value)
                fits = move_attributes(surface, now, ring, size, a, a, True, value)
            if fits:
                points[a, 0], points[a, 1], points[a, 2] = place
                break


@kernel(forceinline=True)
def _gather(
    faces: Ints, corners: Ints, starts: Ints, a: int, b: int, ring: Ints
) -> tuple[int, int]:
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
def _faces_lost(ring: Ints, of_a: int, size: int, b: int, shared: Ints) -> int:
    """The faces on the edge, or 0 if its collapse would change the topology (Dey et al. 1999).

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
    return lost if sound and spanning < 2 else 0


@kernel(error_model="numpy", forceinline=True)
def _stays_upright(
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
