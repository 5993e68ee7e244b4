"""A surface while it is simplified, and what begins and ends each round of collapses."""

from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.runtime.compiled import kernel
from foveate.surface.quadrics import attribute_quadrics, shape_quadrics
from foveate.surface.topology import members
from foveate.surface.vectors import row

FREE, SEAM, BURIED, RIM, LOCKED = range(5)
"""A point's kind. A rim point is on an edge that has one face only. A buried one lies under another
part: it is never moved, so that a rounded surface shrinks, and does not poke out."""
GONE = NONE = -1
"""In place of a collapsed face's first point, and of a witness or a face."""
PATIENCE = 48
"""Failures at one point in a round: a hub of many faces would otherwise take quadratic time."""


class Surface(NamedTuple):
    points: Floats
    kinds: Ints
    patches: Floats
    lines: Floats
    """The quadrics of borders and seams; no rows if there are none."""
    faces: Ints
    values: Floats
    wedges: Ints
    """See `layout.Corners`."""
    parts: Ints
    firsts: Ints
    witnesses: Floats
    links: Ints
    """For each witness, the next after its face's entry in `firsts`; and room for a new face."""
    copies: Ints
    alive: Ints
    """The faces that each part has left."""
    has_uv: bool
    is_moving: bool


class CollapseRound(NamedTuple):
    corners: Ints
    starts: Ints
    """With `corners`, the `topology.members` of the flattened faces as the round began."""
    shape: Floats
    paint: Floats | None
    last_resort: bool
    """Points stay in their places, and faces may turn further and get thinner."""


def begin_round(surface: Surface, *, last_resort: bool = False) -> CollapseRound:
    points, _, patches, lines, faces, values = surface[:6]
    around = members(faces.ravel(), len(points))
    paint = None
    if len(values):
        _mark_seams(surface, *around)
        paint = attribute_quadrics(points, faces, patches, values)
    return CollapseRound(*around, shape_quadrics(points, faces, patches, lines), paint, last_resort)


@kernel(forceinline=True)
def alike(values: Floats, first: int, second: int) -> bool:
    same = True
    for column in range(values.shape[1]):
        same &= values[first, column] == values[second, column]
    return same


@kernel()
def _mark_seams(surface: Surface, corners: Ints, starts: Ints) -> None:
    """A free point whose corners disagree is on a seam."""
    kinds, values = surface.kinds, surface.values
    for point in range(len(kinds)):
        if kinds[point] <= SEAM:
            kinds[point] = FREE
            for n in range(starts[point] + 1, starts[point + 1]):
                if not alike(values, corners[n], corners[starts[point]]):
                    kinds[point] = SEAM


def compact(surface: Surface, sources: Ints) -> tuple[Surface, Ints]:
    """Close the gaps in place. `sources` is carried along, with a row per point."""
    used, kept = _compact(surface, sources)
    lengths = [used] * 4 + [kept, 3 * kept, 3 * kept, kept, kept]
    shortened = [rows[:length] for rows, length in zip(surface[:9], lengths, strict=True)]
    return Surface._make([*shortened, *surface[9:]]), sources[:used]


@kernel()
def _compact(surface: Surface, sources: Ints) -> tuple[int, int]:
    points, kinds, patches, lines, faces, values, wedges, parts, firsts = surface[:9]
    numbers = np.zeros(len(points), np.int32)
    kept = used = 0
    for face in range(len(faces)):
        if faces[face, 0] != GONE:
            parts[kept], firsts[kept] = parts[face], firsts[face]
            for k in range(3):
                faces[kept, k], numbers[faces[face, k]] = faces[face, k], 1
                for column in range(values.shape[1]):
                    values[3 * kept + k, column] = values[3 * face + k, column]
                for column in range(2 if len(wedges) else 0):
                    wedges[3 * kept + k, column] = wedges[3 * face + k, column]
            kept += 1
    for point in range(len(points)):
        if numbers[point]:
            numbers[point], kinds[used], sources[used] = used, kinds[point], sources[point]
            points[used, 0], points[used, 1], points[used, 2] = row(points, point)
            for column in range(patches.shape[1]):
                patches[used, column] = patches[point, column]
            for column in range(lines.shape[1] if len(lines) else 0):
                lines[used, column] = lines[point, column]
            used += 1
    for face in range(kept):
        for k in range(3):
            faces[face, k] = numbers[faces[face, k]]
    return used, kept
