"""One round of edge collapses: price every edge, then take the cheapest that share no point.

A point inside the surface merges with its neighbour wherever is best. Any other stays where
it is and takes in its neighbours, or gives way to a point that is at least as bound as itself.
"""

from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.runtime.compiled import kernel, widened
from foveate.surface.collapse_attributes import (
    attribute_cost,
    blend,
    mirrors_texture,
    move_attributes,
    strands_a_part,
)
from foveate.surface.collapse_checks import faces_drawn, faces_lost, gather, stays_upright
from foveate.surface.collapse_state import FREE, GONE, PATIENCE, RIM, CollapseRound, Surface
from foveate.surface.distance import BoxTree
from foveate.surface.quadrics import IRREGULAR, WEIGHT, best_place, cost_of_moving, shape_error
from foveate.surface.vectors import along, dot, minus, row
from foveate.surface.witnesses import hand_over, objection, overhang

# Limits on a changed face: the cosine of its turn, its height over its length, and its cosine to
# the original faces that it stands for. The last two may be passed by a face that gets no worse.
_COLLAPSE, _LAST_RESORT, _MOVE = (0.25, 0.01, 0.2), (0.02, 1e-4, 0.0), (0.6, 0.01, 0.3)
# On a manifold, only a mean move of over this share of the cap can take a face far off.
_STRAYING = 0.3
FOLDING, MERGING = 1, 2


class Rules(NamedTuple):
    surplus: int
    """The most faces to remove, every copy counted."""
    offers: int
    cap: float
    """How far off a witness may be left."""
    allowance: int
    """Collapses that the cap may hold back before they use up offers."""
    mean_limit: float
    """On the root of a collapse's cost for its area."""
    rate: float
    """The highest cost paid so far. A collapse is small if even its whole move would cost less."""
    freedom: int
    """From `FOLDING` a small collapse may turn faces over; from `MERGING`, change the topology."""
    is_strict: bool
    """Whether no part may vanish, and every changed face is checked against the original."""
    original: BoxTree
    """The surface as it was when the cap first applied."""


def price_edges(surface: Surface, now: CollapseRound) -> tuple[Ints, Floats]:
    """Each collapse on offer, as the point that goes and the point that stays; and its cost."""
    # Given apart, a `paint` of None spares numba from compiling the code for it.
    return _price(surface, now, now.paint)


def collapse_edges(
    surface: Surface, now: CollapseRound, pairs: Ints, costs: Floats, order: Ints, rules: Rules
) -> tuple[int, float, int, Floats]:
    """Work in place through the pairs.

    Returns the faces removed, the highest cost paid, the number of small collapses that the rules
    blocked, and the distance of each that the cap held back.
    """
    counts = np.zeros(len(surface.points), np.uint8), np.zeros((len(surface.points), 2), np.int32)
    scratch = _ring(now), np.empty(surface.values.shape[1], np.float32), *counts, np.empty((64, 2))
    held = np.empty(len(order), np.float32)
    removed, paid, blocked, holds = _collapse(
        surface, now, now.paint, pairs, costs, order, rules, held, scratch
    )
    return removed, paid, blocked, held[:holds]


def move_points(surface: Surface, now: CollapseRound, steps: Floats, cap: float) -> None:
    """Move each point by its step, or by as much of it as its faces and witnesses allow."""
    _move(surface, now.corners, now.starts, steps, cap, _ring(now))


def _ring(now: CollapseRound) -> Ints:
    """Room for the faces around an edge."""
    return np.empty((2 * np.diff(now.starts).max(), 3), np.int32)


@kernel(error_model="numpy")
def _price(surface: Surface, now: CollapseRound, paint: Floats | None) -> tuple[Ints, Floats]:
    points, kinds, faces, shape = surface.points, surface.kinds, surface.faces, now.shape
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
                    costs[count] = cost_of_moving(points, shape, goes, stays)
                    if paint is not None:
                        costs[count] += attribute_cost(surface, now, goes, stays)
                    pairs[count, 0], pairs[count, 1] = goes, stays
                    count += 1
    return pairs[:count], costs[:count]


# Without reference counts, which would take most of the time. So it cannot allocate.
@kernel(error_model="numpy", _nrt=False)
def _collapse(
    surface: Surface,
    now: CollapseRound,
    paint: Floats | None,
    pairs: Ints,
    costs: Floats,
    order: Ints,
    rules: Rules,
    held: Floats,
    scratch: tuple[Ints, Floats, Ints, Ints, Floats],
) -> tuple[int, float, int, int]:
    points, kinds, patches, lines, faces = surface[:5]
    ring, blended, failures, shared, waiting = scratch
    limits, offers = _LAST_RESORT if now.last_resort else _COLLAPSE, rules.offers
    # These two spare most of a large scan's collapses a few look-ups far apart in memory.
    is_one_part = len(surface.alive) == 1 and surface.alive[0] > rules.surplus
    is_watched = len(surface.witnesses) > 0
    removed = blocked = holds = 0
    paid = 0.0
    for pair in order:
        a, b = widened(pairs[pair, 0]), widened(pairs[pair, 1])
        if removed == rules.surplus or (offers <= 0 and (removed or holds)):
            break
        if max(failures[a], failures[b]) >= PATIENCE:
            offers -= 1
            continue
        failures[a] += 1
        failures[b] += 1
        meets = kinds[a] == kinds[b] == FREE and not now.last_resort
        place = best_place(points, now.shape, paint, a, b)[0] if meets else row(points, b)
        of_a, size = gather(faces, now.corners, now.starts, a, b, ring)
        moved, value = (size, blended) if meets else (of_a, blended[:0])
        lost, is_sound = faces_lost(ring, of_a, size, b, shared)
        drawn = lost * surface.copies[0] if is_one_part else faces_drawn(surface, ring, of_a, b)
        if not 0 < drawn <= rules.surplus - removed or (lost == size and rules.is_strict):
            continue
        if paint is not None:
            if surface.is_moving and strands_a_part(surface, ring, of_a, b):
                continue
            if meets:
                blend(surface, paint, ring, size, a, b, place, value)
        is_sound &= (lost != 2) == (kinds[a] == RIM) and lost < size
        is_irregular = patches[a, IRREGULAR] + patches[b, IRREGULAR] > 0
        area, edge = (
            now.shape[a, WEIGHT] + now.shape[b, WEIGHT],
            minus(row(points, a), row(points, b)),
        )
        is_small = area * dot(edge, edge) < rules.rate
        freedom = rules.freedom if is_small else 0
        fits = is_sound or (is_irregular and lost < size) or freedom >= MERGING
        if fits and freedom < FOLDING:
            fits = stays_upright(points, patches, ring, of_a, moved, a, b, place, limits)
            if paint is not None:
                fits = fits and not mirrors_texture(surface, now, ring, moved, a, b, value)
        if not fits:
            blocked += is_small
            continue
        distance = objection(surface, ring, moved, size, b, place, rules.cap) if is_watched else 0
        is_risky = (is_irregular or freedom > 0 or rules.is_strict) and is_watched
        if not distance and (
            is_risky or shape_error(now.shape, a, b, place) > (_STRAYING * rules.cap) ** 2 * area
        ):
            distance = overhang(
                points, ring, moved, b, place, rules.cap, rules.original, waiting, rules.is_strict
            )
        if costs[pair] > rules.mean_limit**2 * area:
            distance = rules.mean_limit
        if distance:
            held[holds] = distance
            holds += 1
            offers -= holds > rules.allowance
            continue
        if is_watched:
            hand_over(surface, ring, moved)
        if paint is not None:
            move_attributes(surface, now, ring, moved, a, b, value)
        for n in range(of_a):
            face, k = ring[n, 0] // 3, ring[n, 0] % 3
            if b in (ring[n, 1], ring[n, 2]):
                faces[face, 0] = GONE
                surface.alive[0 if is_one_part else surface.parts[face]] -= 1
            else:
                faces[face, k] = b
        points[b, 0], points[b, 1], points[b, 2] = place
        patches[b, IRREGULAR] += not is_sound
        for column in range(patches.shape[1]):
            patches[b, column] += patches[a, column]
        for column in range(lines.shape[1] if len(lines) else 0):
            lines[b, column] += lines[a, column]
        failures[a] = failures[b] = PATIENCE
        removed += drawn
        offers -= 1
        paid = max(paid, costs[pair])
    return removed, paid, blocked, holds


@kernel(error_model="numpy")
def _move(
    surface: Surface, corners: Ints, starts: Ints, steps: Floats, cap: float, ring: Ints
) -> None:
    points, _, patches, _, faces = surface[:5]
    for a in range(len(points)):
        if dot(row(steps, a), row(steps, a)) < 1e-14:
            continue
        size = gather(faces, corners, starts, a, a, ring)[0]
        for share in 1.0, 0.5, 0.25:
            place = along(row(points, a), row(steps, a), share)
            fits = stays_upright(points, patches, ring, size, size, a, a, place, _MOVE)
            if fits and not objection(surface, ring, size, size, a, place, cap):
                hand_over(surface, ring, size)
                points[a, 0], points[a, 1], points[a, 2] = place
                break
