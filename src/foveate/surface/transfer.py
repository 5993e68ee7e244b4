"""Taking the values at a simplified surface's corners from the original surface."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Floats, Ints, unit
from foveate.runtime.compiled import kernel
from foveate.runtime.threads import cores, in_threads
from foveate.surface.distance import nearest_weights, squared_distance
from foveate.surface.stitch import Stitched
from foveate.surface.topology import members
from foveate.surface.vectors import row

# A face is probed at 4 to 16 points, as far as this many in all allow.
_PROBES = 500_000
_FACES_SEARCHED = 500
# Averaging over a vertex's faces takes from a quarter to all of an error away, so this converges.
_STEPS, _OVERSHOOT = 4, 1.5


class Sources(NamedTuple):
    """Places on the original. Both arrays are (..., 3), with the heaviest corner first."""

    corners: Ints
    weights: Floats

    def of(self, chosen: Ints | tuple[Ints, Ints]) -> "Sources":
        return Sources(self.corners[chosen], self.weights[chosen])

    def blend(self, values: np.ndarray) -> Floats:
        """(..., channels), from a row for each number in `corners`."""
        a, b, c = (values.take(self.corners[..., k], axis=0).astype(np.float32) for k in range(3))
        # From the heaviest corner, so that a value which all three share comes out exactly.
        return np.asarray(a + self.weights[..., 1:2] * (b - a) + self.weights[..., 2:] * (c - a))

    @property
    def nearest(self) -> Ints:
        """The corner with most weight, for values that cannot be blended."""
        return self.corners[..., 0]


@dataclass(frozen=True, eq=False)
class Transfer:
    """Where a result's corners, and the insides of its faces, lie on the original."""

    at_corners: Sources
    """(faces, 3)."""
    at_probes: Sources
    """(faces, probes)."""
    areas: Floats
    gaps: Floats
    """(faces, 3): from each corner to its source, which is far if it has left its seam."""

    def fitted(self, values: np.ndarray, shared: Ints, *, bounded: bool = True) -> Floats:
        """(faces, 3, channels) whose blends across each face are closest to the original's.

        Corners with the same number in `shared` get the same value. If `bounded`, it lies within
        the values around it. Where nothing was simplified, it is the original's own.
        """
        from scipy.sparse import csr_array

        _, firsts, numbers = np.unique(shared, return_index=True, return_inverse=True)
        numbers = numbers.reshape(-1, 3)
        result = self.at_corners.of(np.divmod(firsts, 3)).blend(values)
        wanted, probes = self.at_probes.blend(values), _probes(self.at_probes.corners.shape[1])
        areas = np.repeat(self.areas / self.areas.mean() + 1e-9, 3)
        areas /= np.bincount(numbers.ravel(), areas)[numbers.ravel()]
        mean = csr_array((areas.astype(np.float32), (numbers.ravel(), np.arange(numbers.size))))
        projection = 3 / len(probes) * probes.T
        goal = mean @ (projection @ wanted).reshape(numbers.size, -1)
        low, high = result.copy(), result.copy()
        if bounded:
            np.minimum.at(low, numbers, wanted.min(axis=1, keepdims=True))
            np.maximum.at(high, numbers, wanted.max(axis=1, keepdims=True))
        is_changed = None
        for _ in range(_STEPS):
            step = goal - mean @ (projection @ probes @ result[numbers]).reshape(numbers.size, -1)
            if is_changed is None:
                is_changed = np.abs(step).max(axis=1, keepdims=True) > 2e-6 * np.abs(result).max()
            result += _OVERSHOOT * is_changed * step
            result = result.clip(low, high) if bounded else result
        return np.asarray(result[numbers])

    def typical(self, normals: Floats) -> Ints:
        """For each face, a corner of the original under it that has the most usual normal."""
        corners = self.at_probes.nearest
        found = normals.take(corners, axis=0)
        agreement = np.einsum("fpc,fc->fp", found, unit(found.sum(axis=1)))
        return np.asarray(corners[np.arange(len(corners)), agreement.argmax(axis=1)])


def transfer(
    points: Floats, original: Stitched, wedges: Ints, triangles: Floats, kept: Ints
) -> Transfer:
    """`wedges` number the original's corners, and `kept` those of the result's `triangles`.

    Each search walks downhill from a corner's wedge. Unlike a search of all space, it never crosses
    a seam, or jumps to the other side of a thin wall.
    """
    order, starts = members(wedges, int(wedges.max()) + 1)
    surface = points, original.faces, wedges, order, starts

    def locate(targets: Floats, begins: Ints) -> tuple[Ints, Sources, Floats]:
        blocks = (np.array_split(a, cores()) for a in (targets.reshape(-1, 3), begins.ravel()))
        done = in_threads(
            lambda pair: _walk(pair[0], pair[1], *surface), list(zip(*blocks, strict=True))
        )
        corners, weights, gaps = map(np.concatenate, zip(*done, strict=True))
        corners = corners.reshape(*begins.shape, 3)
        return (
            corners[..., 0] // 3,
            Sources(original.corners.take(corners), weights.reshape(corners.shape)),
            gaps,
        )

    used, firsts, numbers = np.unique(kept, return_index=True, return_inverse=True)
    faces, at_wedges, gaps = locate(triangles.reshape(-1, 3)[firsts], order[starts[used]] // 3)
    numbers = numbers.reshape(-1, 3)
    probes = _probes(int(np.clip(np.sqrt(_PROBES / len(triangles)), 2, 4)) ** 2)
    at_probes = locate(probes @ triangles, faces[numbers[:, probes.argmax(axis=1)]])[1]
    areas = np.linalg.norm(np.cross(*np.diff(triangles, axis=1).transpose(1, 0, 2)), axis=1)
    return Transfer(at_wedges.of(numbers), at_probes, areas, gaps[numbers])


def _probes(count: int) -> Floats:
    """The corners' weights at the centres of a face's `count` equal triangles."""
    side = round(count**0.5)
    cells = [(u, v, d) for d in (1, 2) for u in range(side) for v in range(side + 1 - d - u)]
    u, v = np.array([(u + d / 3, v + d / 3) for u, v, d in cells], np.float32).T / side
    return np.column_stack([1 - u - v, u, v])


@kernel(error_model="numpy")
def _walk(
    targets: Floats,
    begins: Ints,
    points: Floats,
    faces: Ints,
    wedges: Ints,
    order: Ints,
    starts: Ints,
) -> tuple[Ints, Floats, Floats]:
    found, weights = np.empty(targets.shape, np.int32), np.empty(targets.shape, np.float32)
    gaps = np.empty(len(targets), np.float32)
    for n in range(len(targets)):
        target, best, face, last = row(targets, n), np.inf, begins[n], -1
        while face != last and best > 1e-24:
            last = face
            for wedge in wedges[3 * last : 3 * last + 3]:
                stride = 1 + (starts[wedge + 1] - starts[wedge]) // _FACES_SEARCHED
                for corner in order[starts[wedge] : starts[wedge + 1] : stride]:
                    other = corner // 3
                    a, b = row(points, faces[other, 0]), row(points, faces[other, 1])
                    distance = squared_distance(target, a, b, row(points, faces[other, 2]))
                    if distance < best:
                        best, face = distance, other
        a, b, c = (
            row(points, faces[face, 0]),
            row(points, faces[face, 1]),
            row(points, faces[face, 2]),
        )
        shares, gaps[n] = nearest_weights(target, a, b, c), np.sqrt(best)
        heaviest = 0 if shares[0] >= max(shares[1], shares[2]) else 1 + (shares[2] > shares[1])
        for k in range(3):
            found[n, k], weights[n, k] = 3 * face + (heaviest + k) % 3, shares[(heaviest + k) % 3]
    return found, weights, gaps
