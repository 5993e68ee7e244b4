"""Rounds of collapses, down to a number of faces or up to a distance from the original."""

import math

import numpy as np

from foveate.core.arrays import Floats
from foveate.surface.collapse import MERGING, Rules, collapse_edges, price_edges
from foveate.surface.collapse_state import Surface, begin_round, compact
from foveate.surface.distance import BoxTree
from foveate.surface.topology import members
from foveate.surface.witnesses import watched

# The share of the edges on offer in a round: bold while far from the goal, careful near it.
_BOLD, _CAREFUL = 0.5, 0.12
# Errors are too small to watch until there are only this many times the goal, or this many faces.
_WATCHED_FROM, _ALWAYS_WATCHED = 3, 20_000
# Collapses that may be held back before the cap on the error rises, for each face left. The first
# few thousand faces get more, since with so few the largest error is a limb.
_HELD, _HELD_FOR_FEW, _FEW = 0.04, 0.2, 6000
# Once the cap is at its limit, this many end the work.
_HELD_AT_LIMIT = 0.6
# A collapse's mean error is kept within these multiples of the limit. The first ends
# the unwatched rounds. The second is wide, since shading, texture and pose count several times.
_MEAN_UNWATCHED, _MEAN_WATCHED = 0.1, 5
# As the cap grows between these shares of the subject, the least weight rises to this much of
# the mean.
_CONSPICUOUS, _LIFT = (0.003, 0.012), 0.3
# Once the rules block this many small collapses for each face, one of them gives way to those.
_BLOCKED, _LEAST_BLOCKED = 0.1, 100


class Collapser:
    """Simplifies a surface in place, while it raises a cap on the error only as it must.

    The `limit` also bounds the mean change in shading, texture and pose. `size` is the subject's
    diagonal. If `is_strict`, every collapse is watched, and no part may vanish.
    """

    def __init__(
        self,
        surface: Surface,
        witnesses: Floats,
        goal: int,
        limit: float,
        size: float,
        *,
        is_strict: bool,
    ) -> None:
        self.surface, self.sources = compact(surface, np.arange(len(surface.points)))
        """`sources` has the vertex of the mesh that each point was."""
        self.cap = self.largest = math.inf
        """The distance that witnesses are kept within, and the furthest one's when that began."""
        self.is_limited = False
        """Whether the limit ended the work."""
        self.freedom = 0
        """See `Rules`."""
        self._witnesses, self._goal, self._limit = witnesses, goal, limit
        self._is_strict, self._size, self._rate = is_strict, size, 0.0
        self._mean_weight = np.mean(self.surface.patches[:, 3] / self.surface.patches[:, 4])
        self._tree = BoxTree.of(surface.points, self.surface.faces[:1])

    def run(self) -> None:
        spare, last_resort = 0, False
        held: Floats = np.empty(0)
        while (surplus := int(self.surface.alive @ self.surface.copies) - self._goal) > 0:
            count = len(self.surface.faces)
            is_near = surplus + self._goal <= _WATCHED_FROM * self._goal or count <= _ALWAYS_WATCHED
            if math.isinf(self.cap) and (is_near or self._is_strict or len(held)):
                self._begin_watching()
            allowance = self._allowance(count)
            removed, blocked, held = self._round(surplus, spare, allowance, last_resort)
            is_blocked = blocked > max(_BLOCKED * count, _LEAST_BLOCKED)
            # Faces go in pairs, and those of a part with copies in larger lots.
            lot = 2 * int(self.surface.copies.max())
            if math.isinf(self.cap) and len(held):
                continue
            if len(held) > allowance or (len(held) and not removed):
                if self.cap == self._limit:
                    self.is_limited = True
                    return
                enough = float(np.sort(held)[-min(allowance, len(held) // 2) - 1])
                self.cap = min(max(1.1 * self.cap, enough), self._limit)
                self._lift_weights()
            elif not removed and (self.freedom == MERGING or not is_blocked):
                if surplus < lot and not spare:
                    spare = lot - 1
                elif last_resort:
                    return
                else:
                    last_resort, self._rate = True, math.inf
            self.freedom = min(self.freedom + is_blocked, MERGING)

    def _allowance(self, count: int) -> int:
        if self.cap == self._limit:
            return int(_HELD_AT_LIMIT * count)
        return int(_HELD * count + _HELD_FOR_FEW * min(count, _FEW))

    def _lift_weights(self) -> None:
        """An error large enough to catch the eye is seen even where nobody would have looked."""
        patches, lines = self.surface.patches, self.surface.lines
        least = self._mean_weight * np.interp(self.cap / self._size, _CONSPICUOUS, (0, _LIFT))
        factors = np.maximum(least * patches[:, 4] / patches[:, 3], 1)
        patches[:, 3] *= factors
        lines *= factors[: len(lines), None]

    def _begin_watching(self) -> None:
        self._tree = BoxTree.of(self.surface.points, self.surface.faces)
        self.surface, distances = watched(self.surface, self._witnesses, self._tree)
        self.largest = float(distances.max())
        self.cap = min(max(float(np.quantile(distances, 0.99)), 1e-6), self._limit)

    def _round(
        self, surplus: int, spare: int, allowance: int, last_resort: bool
    ) -> tuple[int, int, Floats]:
        surface, goal = self.surface, self._goal
        now = begin_round(surface, last_resort=last_resort)
        pairs, costs = price_edges(surface, now)
        # A float's exponent sorts it to within a factor of two, in linear time.
        order = members(costs.view(np.int32) >> 23 & 255, 256)[0]
        share = min(_CAREFUL * math.sqrt(surplus / goal + 1 if goal else 2), _BOLD)
        mean_limit = _MEAN_UNWATCHED if math.isinf(self.cap) else _MEAN_WATCHED
        rules = Rules(
            surplus=surplus + spare,
            offers=min(int(share * 1.5 * len(surface.faces)), surplus),
            cap=self.cap,
            allowance=allowance,
            mean_limit=mean_limit * self._limit,
            rate=self._rate,
            freedom=self.freedom,
            is_strict=self._is_strict,
            original=self._tree,
        )
        removed, paid, blocked, held = collapse_edges(surface, now, pairs, costs, order, rules)
        self._rate = max(self._rate, paid)
        self.surface, self.sources = compact(surface, self.sources)
        return removed, blocked, held
