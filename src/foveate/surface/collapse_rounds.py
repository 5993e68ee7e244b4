"""Rounds of collapses, down to a number of faces or up to a distance from the original."""

import math
from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Ints
from foveate.surface.collapse import Rules, collapse_edges, price_edges
from foveate.surface.collapse_state import Surface, begin_round, compact
from foveate.surface.distance import BoxTree
from foveate.surface.topology import members

# The share of the edges on offer in a round: bold while far from the goal, careful near it.
_BOLD, _CAREFUL = 0.5, 0.12
# Collapses held back to keep the largest error down, for each face left: before the cap on that
# error rises, and before the work stops because the cap can rise no further.
_HELD, _HELD_AT_LIMIT = 0.3, 0.6
# Once the rules block this many small collapses for each face, they give way to the small ones.
_BLOCKED, _LEAST_BLOCKED = 0.1, 100
# A finer surface has faces too small to roof a gap over, and its tree would take long to build.
_TREE_FACES = 50_000


class Collapsed(NamedTuple):
    surface: Surface
    sources: Ints
    """The vertex of the mesh that each point was."""
    cap: float
    """No witness is further off than this."""
    is_limited: bool
    """Whether it was the limit on the distance that ended the work."""
    is_loose: bool
    """Whether small parts, holes and handles were allowed to go."""


def collapse_down(surface: Surface, goal: int, limit: float, original: BoxTree | None) -> Collapsed:
    """With a `goal` of 0, the limit also holds for the mean change in colour, texture and pose.

    Given the `original`, the limit is kept strictly, and no part may vanish.
    """
    surface, sources = compact(surface, np.arange(len(surface.points)))
    cap, rate, spare = min(1e-6, limit), 0.0, 0
    is_loose = last_resort = False
    tree, slack = (
        (original, 0.0) if original else (BoxTree.of(surface.points, surface.faces[:1]), math.inf)
    )
    while (surplus := int(surface.alive @ surface.copies) - goal) > 0:
        count = len(surface.faces)
        if math.isinf(slack) and count <= _TREE_FACES:
            tree, slack = BoxTree.of(surface.points, surface.faces), cap
        now = begin_round(surface, last_resort=last_resort)
        pairs, costs = price_edges(surface, now)
        # A float's exponent sorts it to within a factor of two, in linear time.
        order = members(costs.view(np.int32) >> 23 & 255, 256)[0]
        share = min(_CAREFUL * math.sqrt((surplus + goal) / (goal or count / 2)), _BOLD)
        offers = min(int(share * 1.5 * count), surplus)
        allowance = int((_HELD if cap < limit else _HELD_AT_LIMIT) * count)
        mean_limit = math.inf if goal else limit
        rules = Rules(
            surplus + spare,
            offers,
            cap,
            allowance,
            mean_limit,
            rate,
            is_loose,
            bool(original),
            tree,
            slack,
        )
        removed, reached, blocked, held = collapse_edges(surface, now, pairs, costs, order, rules)
        rate = max(rate, reached)
        surface, sources = compact(surface, sources)
        is_blocked = blocked > max(_BLOCKED * count, _LEAST_BLOCKED)
        if len(held) > allowance or (len(held) and not removed):
            if cap == limit:
                return Collapsed(surface, sources, cap, True, is_loose)
            cap = min(
                max(1.1 * cap, float(np.sort(held)[-min(allowance, len(held) // 2) - 1])), limit
            )
        elif not removed and (is_loose or not is_blocked):
            if last_resort and (spare or surplus >= 2 * surface.copies.max()):
                break
            # Faces go in pairs, and an instanced part's by the dozen.
            if surplus < 2 * surface.copies.max() and not spare:
                spare = 2 * int(surface.copies.max()) - 1
            else:
                last_resort, rate = True, math.inf
        is_loose |= is_blocked
    return Collapsed(surface, sources, cap, False, is_loose)
