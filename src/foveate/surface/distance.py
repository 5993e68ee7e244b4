"""The exact distance from points to a surface, through a tree of boxes."""

import math
from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.mesh import Mesh
from foveate.core.view import Vector
from foveate.runtime.compiled import kernel, widened
from foveate.runtime.threads import in_threads
from foveate.surface.vectors import along, cross, dot, minus, row

SAMPLES = 50_000
_CLIMBERS, _CLIMBS = 1000, 8
# The least faces in a leaf. A large tree is built roughly, since that takes longer than using it.
_LEAF, _LARGE_LEAF, _LARGE_FACES = 1.5, 8, 300_000
_BLOCK_POINTS = 1 << 14


class BoxTree(NamedTuple):
    triangles: Floats
    """Three rows for each face, in the order of the leaves."""
    boxes: Floats
    faces: Ints

    @classmethod
    def of(cls, vertices: Floats, faces: Ints) -> "BoxTree":
        is_large = len(faces) > _LARGE_FACES
        depth = max(int(math.log2(len(faces) / (_LARGE_LEAF if is_large else _LEAF))), 0)
        # Some faces are repeated, so that every leaf has as many.
        count = math.ceil(len(faces) / (1 << depth)) << depth
        order: Ints = np.linspace(0, len(faces), count, endpoint=False).astype(np.int32)
        centres = vertices.astype(np.float32).take(faces.T, axis=0).sum(axis=0)
        order = _along_curve(centres)[order] if is_large else _halved(centres, order, depth)
        triangles = vertices.take(faces.take(order, axis=0).ravel(), axis=0)
        return cls(triangles, _boxes(triangles, depth), order)

    def nearest(self, points: Floats) -> tuple[Ints, Floats]:
        """The face nearest to each point, and its distance."""
        blocks = np.split(
            np.ascontiguousarray(points), range(_BLOCK_POINTS, len(points), _BLOCK_POINTS)
        )
        parts = in_threads(lambda block: _nearest(block, self.triangles, self.boxes), blocks)
        found, distances = map(np.concatenate, zip(*parts, strict=True))
        return self.faces[found], distances


def distances_to(mesh: Mesh, points: Floats) -> Floats:
    """From each of (n, 3) points to the nearest point of any face, in the mesh's units."""
    centre = mesh.bounds.mean(axis=0)
    return BoxTree.of(mesh.vertices - centre, mesh.faces).nearest(points - centre)[1]


class Hausdorff:
    """The largest distance between this surface and another, either way round."""

    def __init__(self, vertices: Floats, faces: Ints) -> None:
        self.tree, self._surface = BoxTree.of(vertices, faces), (vertices, faces)
        self._holders, self.probes = _probes(vertices, faces)

    def to(self, vertices: Floats, faces: Ints, tree: BoxTree | None = None) -> float:
        there = _furthest(
            *self._surface, self._holders, self.probes, tree or BoxTree.of(vertices, faces)
        )
        return max(there, _furthest(vertices, faces, *_probes(vertices, faces), self.tree))


def _probes(vertices: Floats, faces: Ints) -> tuple[Ints, Floats]:
    """A surface's vertices and points all over it, each with its face. A long face gets more."""
    a, b, c = vertices.astype(np.float32).take(faces.T, axis=0)
    lengths = np.sqrt(sum(np.einsum("ij,ij->i", side, side) for side in (b - a, c - a)))
    holders, inside = spread_over(vertices, faces, lengths, SAMPLES)
    face_of = np.full(len(vertices), -1)
    face_of[faces] = np.arange(len(faces))[:, None]
    # A chord is furthest from its curve at its middle.
    long = np.unique(holders)
    rows, corners = np.nonzero(faces[long] < np.roll(faces[long], 1, axis=1))
    middles = (vertices[faces[long[rows], corners]] + vertices[faces[long[rows], corners - 1]]) / 2
    used = face_of >= 0
    return np.hstack([face_of[used], holders, long[rows]]), np.vstack(
        [vertices[used], inside, middles]
    )


def _furthest(vertices: Floats, faces: Ints, holders: Ints, probes: Floats, tree: BoxTree) -> float:
    """The furthest probes climb within their faces, by ever shorter steps towards its corners."""
    distances = tree.nearest(probes)[1]
    chosen = np.argpartition(distances, -_CLIMBERS)[-_CLIMBERS:]
    points, distances = probes[chosen], distances[chosen]
    corners, rows = vertices[faces[holders[chosen]]], np.arange(_CLIMBERS)
    for step in 0.5 * 0.7 ** np.arange(_CLIMBS):
        tried = points[:, None] + step * (corners - points[:, None])
        found = tree.nearest(tried.reshape(-1, 3))[1].reshape(-1, 3)
        best, is_further = found.argmax(axis=1), found.max(axis=1) > distances
        points = np.where(is_further[:, None], tried[rows, best], points)
        distances = np.maximum(distances, found.max(axis=1))
    return float(distances.max())


def spread_over(vertices: Floats, faces: Ints, shares: Floats, count: int) -> tuple[Ints, Floats]:
    """Points inside the faces, as many on each as its share earns; and the face of each."""
    total = np.cumsum(shares, dtype=float)
    chosen = np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1])
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), count)
    corners = vertices.take(faces.take(chosen, axis=0), axis=0)
    return chosen, np.einsum("nk,nkc->nc", weights, corners)


def _along_curve(centres: Floats) -> Ints:
    """Faces in Morton's order, in which neighbours are mostly near each other."""
    low, high = centres.min(), centres.max()
    bits = sum((np.arange(1024) >> bit & 1) << 3 * bit for bit in range(10))
    cells = ((centres - low) * (1023 / (high - low))).astype(np.int16)
    return np.argsort(sum(np.take(bits, cells[:, axis]) << axis for axis in range(3)))


def _halved(centres: Floats, order: Ints, depth: int) -> Ints:
    """Faces in the order of a full binary tree's leaves."""
    columns = np.ascontiguousarray(centres.T, np.float32)
    for level in range(depth):
        order = order.reshape(1 << level, -1)
        nodes = columns.take(order, axis=1)
        longest = nodes[np.ptp(nodes, axis=2).argmax(axis=0), np.arange(len(order))]
        order = np.take_along_axis(order, longest.argpartition(order.shape[1] // 2), axis=1)
    return order.ravel()


def _boxes(triangles: Floats, depth: int) -> Floats:
    """Lowest and highest corners. Node 1 is the root, and node n holds 2n and 2n + 1."""
    leaves = triangles.reshape(1 << depth, -1, 3)
    boxes = np.zeros((2 << depth, 2, 3))
    lows, highs = boxes[1 << depth :, 0], boxes[1 << depth :, 1]
    lows[:] = highs[:] = leaves[:, 0]
    for corner in leaves.swapaxes(0, 1)[1:]:
        np.minimum(lows, corner, out=lows)
        np.maximum(highs, corner, out=highs)
    for first in (1 << level for level in reversed(range(depth))):
        left, right = boxes[2 * first : 4 * first : 2], boxes[2 * first + 1 : 4 * first : 2]
        boxes[first : 2 * first, 0] = np.minimum(left[:, 0], right[:, 0])
        boxes[first : 2 * first, 1] = np.maximum(left[:, 1], right[:, 1])
    return boxes


@kernel(error_model="numpy")
def _nearest(points: Floats, triangles: Floats, boxes: Floats) -> tuple[Ints, Floats]:
    faces, distances = np.empty(len(points), np.int32), np.empty(len(points))
    waiting, closest = np.empty((64, 2)), widened(0)
    for n in range(len(points)):
        # Neighbours in a file are mostly neighbours in space: the last answer is a tight bound.
        closest, distances[n] = search(row(points, n), triangles, boxes, closest, 0.0, waiting)
        faces[n] = closest
    return faces, distances


@kernel(error_model="numpy")
def search(
    point: Vector, triangles: Floats, boxes: Floats, closest: int, enough: float, waiting: Floats
) -> tuple[int, float]:
    """The nearest leaf face and its distance, or the first within `enough`, beginning at a guess.

    `waiting` is room for 64 nodes and their gaps.
    """
    first_leaf, best = len(boxes) // 2, _to_face(point, triangles, closest)
    leaf = len(triangles) // (3 * first_leaf)
    waiting[0, 0], waiting[0, 1], count = 1, 0, 1
    while count and best > enough * enough:
        count -= 1
        node = int(waiting[count, 0])
        if waiting[count, 1] >= best:
            continue
        if node >= first_leaf:
            for face in range((node - first_leaf) * leaf, (node - first_leaf + 1) * leaf):
                found = _to_face(point, triangles, face)
                if found < best:
                    best, closest = found, face
            continue
        left, right = _gap(point, boxes, 2 * node), _gap(point, boxes, 2 * node + 1)
        waiting[count, 0], waiting[count, 1] = 2 * node + (left <= right), max(left, right)
        waiting[count + 1, 0], waiting[count + 1, 1] = 2 * node + (left > right), min(left, right)
        count += 2
    return closest, np.sqrt(best)


@kernel(forceinline=True)
def _gap(point: Vector, boxes: Floats, node: int) -> float:
    x = max(boxes[node, 0, 0] - point[0], point[0] - boxes[node, 1, 0], 0.0)
    y = max(boxes[node, 0, 1] - point[1], point[1] - boxes[node, 1, 1], 0.0)
    z = max(boxes[node, 0, 2] - point[2], point[2] - boxes[node, 1, 2], 0.0)
    return float(x * x + y * y + z * z)


@kernel(error_model="numpy", forceinline=True)
def _to_face(point: Vector, triangles: Floats, face: int) -> float:
    a, b, c = row(triangles, 3 * face), row(triangles, 3 * face + 1), row(triangles, 3 * face + 2)
    return squared_distance(point, a, b, c)


@kernel(error_model="numpy", forceinline=True)
def squared_distance(point: Vector, a: Vector, b: Vector, c: Vector) -> float:
    a, b, c = minus(a, point), minus(b, point), minus(c, point)
    normal = cross(minus(b, a), minus(c, a))
    if min(dot(normal, cross(a, b)), dot(normal, cross(b, c)), dot(normal, cross(c, a))) > 0:
        return dot(normal, a) ** 2 / dot(normal, normal)
    return min(_on_segment(a, b)[0], _on_segment(b, c)[0], _on_segment(c, a)[0])


@kernel(error_model="numpy")
def nearest_weights(point: Vector, a: Vector, b: Vector, c: Vector) -> Vector:
    """The corners' weights at a triangle's nearest point."""
    a, b, c = minus(a, point), minus(b, point), minus(c, point)
    normal = cross(minus(b, a), minus(c, a))
    u, v, w = dot(normal, cross(b, c)), dot(normal, cross(c, a)), dot(normal, cross(a, b))
    if min(u, v, w) > 0:
        return u / (u + v + w), v / (u + v + w), w / (u + v + w)
    (ab, s), (bc, t), (ca, r) = _on_segment(a, b), _on_segment(b, c), _on_segment(c, a)
    if ab <= min(bc, ca):
        return 1 - s, s, 0.0
    return (0.0, 1 - t, t) if bc <= ca else (r, 0.0, 1 - r)


@kernel(error_model="numpy", forceinline=True)
def _on_segment(a: Vector, b: Vector) -> tuple[float, float]:
    """The squared distance from the origin, and how far along the nearest point lies."""
    edge = minus(b, a)
    share = min(max(-dot(a, edge) / (dot(edge, edge) + 1e-300), 0.0), 1.0)
    foot = along(a, edge, share)
    return dot(foot, foot), share
