"""Points of the original surface that hold each collapse to a true distance (Klein et al. 1996).

A quadric weighs an error by its area, and forgets earlier ones, so a limb can wear away unseen.
Each witness is kept with a face near it, and a change that leaves one too far off is refused.
"""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.view import Vector
from foveate.runtime.compiled import kernel, widened
from foveate.surface.collapse_state import NONE, Surface
from foveate.surface.distance import BoxTree, search, spread_over, squared_distance
from foveate.surface.normalised_shape import face_normals
from foveate.surface.vectors import along, dot, minus, row

_PER_FACE, _LEAST, _MOST = 2, 10_000, 100_000
# Along a face's two sides from the corner that moved. The first three do for a quick look.
_FACE_PROBES = (
    np.array(
        [
            (0, 0),
            (3, 0),
            (2, 2),
            (0, 3),
            (1.5, 0),
            (4.5, 0),
            (0, 1.5),
            (0, 4.5),
            (1, 1),
            (4, 1),
            (1, 4),
        ]
    )
    / 6
)


def witnesses_of(points: Floats, faces: Ints, face_width: float) -> Floats:
    """A few for each final face, and as many vertices again."""
    normals = face_normals(points, faces)
    areas = np.minimum(np.sqrt(np.einsum("ij,ij->i", normals, normals)), face_width**2)
    count = int(np.clip(_PER_FACE * areas.sum() / face_width**2, _LEAST, _MOST))
    used = np.flatnonzero(np.bincount(faces.ravel()))
    if len(used) > count:
        used = np.sort(np.random.default_rng(0).choice(used, count, replace=False))
    return np.vstack([spread_over(points, faces, areas, count)[1], points[used]])


def watched(surface: Surface, witnesses: Floats, tree: BoxTree) -> tuple[Surface, Floats]:
    """The surface with each witness at its nearest face in `tree`; and their distances."""
    holders, distances = tree.nearest(witnesses)
    order = np.argsort(holders, kind="stable")
    holders = holders[order]
    is_first = np.diff(holders, prepend=NONE) > 0
    surface.firsts[holders[is_first]] = np.flatnonzero(is_first)
    links = np.zeros((len(holders), 2), np.int32)
    links[:, 0] = np.where(np.roll(is_first, -1), NONE, np.arange(1, len(holders) + 1))
    return surface._replace(witnesses=witnesses[order], links=links), distances


@kernel(error_model="numpy", forceinline=True)
def objection(
    surface: Surface, ring: Ints, moved: int, size: int, b: int, place: Vector, cap: float
) -> float:
    """0 if the witnesses of the ring's first `moved` faces stay within `cap`; else one's distance.

    The ring's hub is to go to `place`, and its faces that hold b to vanish. Each witness's next
    face is noted for `hand_over`. If no face is left, the distance is to `place`.
    """
    points, links, near_enough = surface.points, surface.links, (cap / 3) ** 2
    for n in range(moved):
        witness = surface.firsts[ring[n, 0] // 3]
        while witness != NONE:
            point = row(surface.witnesses, witness)
            best, chosen = np.inf, NONE
            for turn in range(n, n + size):
                other = turn - size if turn >= size else turn
                second, third = ring[other, 1], ring[other, 2]
                if b in (second, third):
                    continue
                found = squared_distance(point, place, row(points, second), row(points, third))
                if found < best:
                    best, chosen = found, ring[other, 0] // 3
                    if best <= near_enough:
                        break
            if chosen == NONE:
                best = dot(minus(point, place), minus(point, place))
            if best > cap * cap:
                return float(np.sqrt(best))
            links[witness, 1] = chosen
            witness = links[witness, 0]
    return 0.0


@kernel(error_model="numpy")
def overhang(
    points: Floats,
    ring: Ints,
    moved: int,
    b: int,
    place: Vector,
    cap: float,
    original: BoxTree,
    waiting: Floats,
    is_strict: bool,
) -> float:
    """0 if the moved faces stay within `cap` of the original; else a distance by which one strays.

    A face that roofs over a gap leaves every witness content, so this looks the other way round.
    """
    closest = widened(0)
    for n in range(moved):
        if b in (ring[n, 1], ring[n, 2]):
            continue
        second, third = minus(row(points, ring[n, 1]), place), minus(row(points, ring[n, 2]), place)
        for u, v in _FACE_PROBES[: len(_FACE_PROBES) if is_strict else 3]:
            point = along(along(place, second, u), third, v)
            closest, distance = search(point, original[0], original[1], closest, cap, waiting)
            if distance > cap:
                return distance
    return 0.0


@kernel(forceinline=True)
def hand_over(surface: Surface, ring: Ints, moved: int) -> None:
    """Give each witness to the face that `objection` chose."""
    firsts, links, waiting = surface.firsts, surface.links, NONE
    for n in range(moved):
        witness, firsts[ring[n, 0] // 3] = firsts[ring[n, 0] // 3], NONE
        while witness != NONE:
            following = links[witness, 0]
            links[witness, 0], waiting = waiting, witness
            witness = following
    while waiting != NONE:
        following, face = links[waiting, 0], links[waiting, 1]
        if face != NONE:
            links[waiting, 0], firsts[face] = firsts[face], waiting
        waiting = following
