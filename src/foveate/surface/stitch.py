"""A mesh's faces joined into one surface, keeping track of where each corner came from."""

from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.errors import FoveateError
from foveate.surface.normalised_shape import WELD_DISTANCE, face_normals
from foveate.surface.topology import BORDER, CROWDED, group_by_cell, members, turn_outwards, twins

_SAME_MOTION = 1e-4


class Stitched(NamedTuple):
    faces: Ints
    corners: Ints
    """For each corner of `faces`, its place among the original's flattened faces."""
    twins: Ints
    """See `topology.twins`."""


def stitch(points: Floats, faces: Ints, parts: Ints | None, motion: Floats | None) -> Stitched:
    """Weld open edges that meet, drop repeated faces, and make the winding agree.

    Unlike a `Shape`, this leaves closed parts that touch apart, and keeps a sliver whose loss
    would open a crack. `points` are `unit_points`. Given `parts`, the winding is left alone, and a
    face repeats only one of its own part and side. Points whose `motion` differs stay apart.
    """

    def of(faces: Ints, corners: Ints) -> Stitched:
        a, b, c = faces.T
        whole = (a != b) & (b != c) & (c != a)
        if not whole.any():
            raise FoveateError("The mesh has no surface: every face is as thin as a line.")
        faces, corners = faces.compress(whole, axis=0), corners.compress(whole, axis=0)
        return Stitched(faces, corners, twins(faces, *members(faces.ravel(), len(points))))

    faces, corners, twin = of(faces, np.arange(faces.size, dtype=np.int32).reshape(-1, 3))
    is_open = np.zeros(len(points), bool)
    is_open[edge_ends(faces, np.flatnonzero(twin == BORDER))] = True
    # An edge of no length joins its ends.
    is_open[faces[~face_normals(points, faces).any(axis=1)]] = True
    if len(loose := np.flatnonzero(is_open)):
        groups, count = group_by_cell(points[loose], WELD_DISTANCE)
        if motion is not None:
            poses = group_by_cell(np.ascontiguousarray(motion[loose, :3]) / 4, _SAME_MOTION)[0]
            found, groups = np.unique(groups.astype(np.int64) << 32 | poses, return_inverse=True)
            groups, count = groups.astype(np.int32), len(found)
        if count < len(loose):
            order, starts = members(groups, count)
            welded = np.arange(len(points), dtype=np.int32)
            welded[loose] = loose[order[starts[groups]]]
            faces, corners, twin = of(welded.take(faces), corners)

    across = twin[0::3] // 3
    suspects = np.flatnonzero((twin[0::3] == CROWDED) | (across >= 0) & (across == twin[1::3] // 3))
    keys = np.sort(faces[suspects])
    if parts is not None:
        side = (faces[suspects] < np.roll(faces[suspects], 1, axis=1)).sum(axis=1)
        keys = np.column_stack([keys, side, parts[corners[suspects, 0] // 3]])
    _, first = np.unique(keys, axis=0, return_index=True)
    if len(repeats := np.delete(suspects, first)):
        faces, corners, twin = of(np.delete(faces, repeats, 0), np.delete(corners, repeats, 0))

    if parts is None and ((faces.take(twin) == faces.ravel()) & (twin >= 0)).any():
        normals = face_normals(points, faces)
        normals[~normals.any(axis=1)] = 1e-15
        turned = normals.copy()
        turn_outwards(points, faces, twin, turned)
        agreement = np.einsum("ij,ij->i", normals, turned, dtype=float)
        # A room faces inwards, so the winding of most of the area wins.
        most = np.copysign(np.sqrt(np.abs(agreement)), agreement).sum()
        flip = ((agreement < 0) == (most >= 0))[:, None]
        faces, corners, twin = of(*(np.where(flip, a[:, ::-1], a) for a in (faces, corners)))
    return Stitched(faces, corners, twin)


def next_corners(corners: Ints) -> Ints:
    return corners - corners % 3 + (corners + 1) % 3


def edge_ends(faces: Ints, edges: Ints) -> Ints:
    """(n, 2) vertices of edges numbered as in `topology.twins`."""
    return np.column_stack([faces.take(edges), faces.take(next_corners(edges))])
