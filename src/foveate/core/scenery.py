"""The faces that a viewer would not frame: a huge ground or backdrop, and far stray specks."""

import math
from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints

_SAMPLE = 4096
_MOST_BACKDROPS = 8
# A backdrop is this many of the subject's diagonals long, and wide.
_HUGE = 3
_FLAT = 0.02
# All specks together hold at most these shares of the area, and of the faces.
_SPECK_AREA, _SPECK_FACES = 0.005, 0.1


class _Pieces(NamedTuple):
    """Connected pieces: each one's lowest and highest corner, area and number of faces."""

    low: Floats
    high: Floats
    areas: Floats
    counts: Ints

    def box(self, chosen: Ints) -> Floats:
        return np.array([self.low[chosen].min(axis=0), self.high[chosen].max(axis=0)])


def find_scenery(vertices: Floats, faces: Ints, areas: Floats, bounds: Floats) -> Bools:
    """For each face, whether it is scenery. Only whole connected pieces are."""
    if _fills_its_box(vertices, faces, areas, bounds):
        return np.zeros(len(faces), bool)
    solid, is_scenery = np.flatnonzero(areas), np.zeros(len(faces), bool)
    faces, areas = faces.take(solid, axis=0), areas.take(solid)
    piece, pieces = _pieces(vertices, faces, areas, bounds)
    by_size = np.argsort(-np.linalg.norm(pieces.high - pieces.low, axis=1))

    def is_backdrop(n: int, subject: Ints) -> bool:
        box, (thickness, width, _) = pieces.box(subject), np.sort(pieces.high[n] - pieces.low[n])
        if width < _HUGE * math.dist(*box):
            return False
        # A subject has more detail than its backdrop, unless that is a plane cut into a grid.
        if pieces.counts[subject].sum() <= pieces.counts[n] * (1 if thickness else 0.05):
            return False
        if thickness < _FLAT * width:
            return True
        # A studio's sweep or a sky faces the subject all over, as no solid part does.
        a, b, c = vertices[faces[piece == n].T] - box.mean(axis=0)
        is_facing = np.einsum("ij,ij->i", np.cross(b - a, c - a), a) < 0
        return bool(np.average(is_facing, weights=areas[piece == n]) > 0.9)

    for count in range(min(_MOST_BACKDROPS, len(by_size) - 1), -1, -1):
        subject = _without_specks(pieces, by_size[count:])
        if all(is_backdrop(n, subject) for n in by_size[:count]):
            break
    is_scenery[solid] = ~np.isin(piece, subject)
    return is_scenery


def _fills_its_box(vertices: Floats, faces: Ints, areas: Floats, bounds: Floats) -> bool:
    """A quick look at a sample, which spares most meshes the search for pieces."""
    steps, total = (np.arange(_SAMPLE) + 0.5) / _SAMPLE, np.cumsum(areas)
    by_count, by_area = (
        np.ptp(np.quantile(vertices[faces[chosen]].reshape(-1, 3), (0.05, 0.95), axis=0), axis=0)
        for chosen in ((steps * len(faces)).astype(int), total.searchsorted(steps * total[-1]))
    )
    diagonal = math.dist(*bounds)
    return bool(np.linalg.norm(by_count) > 0.6 * diagonal and by_area.min() > _FLAT * diagonal)


def _pieces(vertices: Floats, faces: Ints, areas: Floats, bounds: Floats) -> tuple[Ints, _Pieces]:
    """Each face's piece, and the pieces. Vertices that coincide join their faces."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    cells = (vertices.clip(*bounds) - bounds[0]) * (2**20 / math.dist(*bounds))
    keys, points = np.unique(cells.astype(np.int64) @ (1 << 42, 1 << 21, 1), return_inverse=True)
    corners = points.astype(np.int32).take(faces)
    edges = np.ones(2 * len(faces), bool), (corners[:, :2].ravel(), corners[:, 1:].ravel())
    labels = connected_components(coo_array(edges, shape=(len(keys),) * 2), directed=False)[1]
    piece = labels.take(corners[:, 0])
    piece = (np.cumsum(np.bincount(piece) > 0) - 1).take(piece)
    counts = np.bincount(piece)
    low, high = np.full((3, len(counts)), np.inf), np.full((3, len(counts)), -np.inf)
    for axis in range(3):
        a, b, c = vertices[:, axis].take(faces.T)
        np.minimum.at(low[axis], piece, np.minimum(np.minimum(a, b), c))
        np.maximum.at(high[axis], piece, np.maximum(np.maximum(a, b), c))
    return piece, _Pieces(low.T, high.T, np.asarray(np.bincount(piece, areas), float), counts)


def _without_specks(pieces: _Pieces, chosen: Ints) -> Ints:
    """Nearly all the area, and whatever lies within a diagonal of that."""
    low, high, areas, counts = (each[chosen] for each in pieces)
    centres = (low + high) / 2
    middle = centres[np.argmax(areas)]
    order = np.argsort(np.linalg.norm(centres - middle, axis=1))
    bulk = order[: np.cumsum(areas[order]).searchsorted((1 - _SPECK_AREA) * areas.sum()) + 1]
    box = pieces.box(chosen[bulk])
    gaps = np.linalg.norm(np.maximum(low - box[1], box[0] - high).clip(0), axis=1)
    is_near = gaps <= math.dist(*box)
    return chosen[is_near] if counts[~is_near].sum() <= _SPECK_FACES * counts.sum() else chosen
