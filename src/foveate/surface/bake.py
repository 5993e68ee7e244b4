"""Values on a surface, as a texture over the mesh's own texture coordinates."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.errors import FoveateError, UsageError
from foveate.core.mesh import Mesh
from foveate.runtime.compiled import kernel

MAX_SIDE_TEXELS = 8192
_BLOCK_TEXELS = 1 << 20
# Coordinates that cover the texture more often than this are baked coarser, and enlarged.
_MAX_LAYERS = 8
# The weight of a face too small to hold a texel's centre: it counts only where no other does.
_SPECK = 1e-6


def bake(
    mesh: Mesh,
    values_at: Callable[[Ints, Floats], Floats],
    size: int = 1024,
    *,
    faces: Ints | None = None,
) -> Floats:
    """A (size, size) float32 texture, with v = 1 in its top row as in `mesh.textures`.

    `values_at(face_indices, barycentric)` gives the values at (n,) faces and (n, 3) weights of
    their corners. Coordinates outside 0..1 wrap round, and faces that share a texel give their
    mean. Unused texels take the nearest used one's value, so seams do not bleed when filtered.
    `faces` bakes only those rows, such as one material's.
    """
    if mesh.uv is None:
        raise FoveateError("The mesh has no texture coordinates to bake into. Unwrap it first.")
    if not (1 <= size <= MAX_SIDE_TEXELS and size == int(size)):
        raise UsageError(f"A texture's side is a whole number from 1 to {MAX_SIDE_TEXELS}.")
    size = int(size)
    faces = np.arange(len(mesh.faces)) if faces is None else np.asarray(faces)
    faces = faces[mesh.face_areas[faces] > 0]
    if not len(faces):
        raise UsageError("None of the faces to bake has an area.")
    corners, side = _in_texels(mesh.uv[faces].astype(float), size)
    spans = _spans(corners, int(np.ptp(np.ceil(corners[..., 1]), axis=1).sum()) + len(corners))
    ends = np.cumsum(spans[:, 3] + 1)
    sums, weights = np.zeros((2, side * side), np.float32)
    for block in np.split(spans, np.flatnonzero(np.diff(ends // _BLOCK_TEXELS)) + 1):
        count = int(np.maximum(block[:, 3], 1).sum())
        found, barycentric, texels, shares = _samples(corners, block, side, count)
        np.add.at(sums, texels, shares * np.asarray(values_at(faces[found], barycentric), "f4"))
        np.add.at(weights, texels, shares)

    unused = (weights == 0).reshape(side, side).astype(np.uint8)
    _, nearest = cv2.distanceTransformWithLabels(
        unused, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    used = np.flatnonzero(weights)
    by_label = np.zeros(len(used) + 1, np.float32)
    by_label[nearest.take(used)] = sums[used] / weights[used]
    return np.asarray(cv2.resize(by_label[np.asarray(nearest, np.int32)], (size, size)), np.float32)


def _in_texels(uv: Floats, size: int) -> tuple[Floats, int]:
    """Corners as columns and rows, whole at the texels' centres; and the side to bake at."""
    uv -= np.floor(uv[:, :1])
    along, across = uv[:, 1] - uv[:, 0], uv[:, 2] - uv[:, 0]
    layers = np.abs(along[:, 0] * across[:, 1] - along[:, 1] * across[:, 0]).sum() / 2
    layers += (np.abs(along) + np.abs(across)).sum() / 4096
    scale = size * math.sqrt(_MAX_LAYERS / max(layers, _MAX_LAYERS))
    side = max(int(scale), 1)
    return np.asarray((uv * (1, -1) + (0, 1)) * min(side, scale) - 0.5), side


@kernel()
def _spans(corners: Floats, most: int) -> Ints:
    """Runs of texel centres in faces: face, row, first column, length. A speck has one of 0."""
    spans, count = np.empty((most, 4), np.int64), 0
    for face in range(len(corners)):
        xs, ys, before = corners[face, :, 0], corners[face, :, 1], count
        for row in range(math.ceil(min(ys[0], ys[1], ys[2])), math.ceil(max(ys[0], ys[1], ys[2]))):
            left, right = np.inf, -np.inf
            for k in range(3):
                if (ys[k] <= row) != (ys[k - 1] <= row):
                    x = xs[k] + (row - ys[k]) / (ys[k - 1] - ys[k]) * (xs[k - 1] - xs[k])
                    left, right = min(left, x), max(right, x)
            if math.ceil(left) < math.ceil(right):
                spans[count, 0], spans[count, 1], spans[count, 2] = face, row, math.ceil(left)
                spans[count, 3] = math.ceil(right) - math.ceil(left)
                count += 1
        if count == before:
            spans[count, 0], spans[count, 1] = face, round((ys[0] + ys[1] + ys[2]) / 3)
            spans[count, 2], spans[count, 3] = round((xs[0] + xs[1] + xs[2]) / 3), 0
            count += 1
    return spans[:count]


@kernel()
def _samples(
    corners: Floats, spans: Ints, side: int, count: int
) -> tuple[Ints, Floats, Ints, Floats]:
    """Each sample's face, barycentric weights, texel and share."""
    found, texels = np.empty(count, np.int32), np.empty(count, np.int32)
    barycentric, shares = np.empty((count, 3), np.float32), np.empty(count, np.float32)
    n = 0
    for span in range(len(spans)):
        face, row, first, length = spans[span]
        x, y = corners[face, 0, 0], corners[face, 0, 1]
        ax, ay = corners[face, 1, 0] - x, corners[face, 1, 1] - y
        bx, by = corners[face, 2, 0] - x, corners[face, 2, 1] - y
        area = ax * by - ay * bx
        for column in range(first, first + max(length, 1)):
            a = b = 1 / 3
            if length and area:
                a = min(max(((column - x) * by - (row - y) * bx) / area, 0), 1)
                b = min(max((ax * (row - y) - ay * (column - x)) / area, 0), 1 - a)
            barycentric[n, 0], barycentric[n, 1], barycentric[n, 2] = 1 - a - b, a, b
            found[n], texels[n] = face, row % side * side + column % side
            shares[n] = 1 if length else _SPECK
            n += 1
    return found, barycentric, texels, shares
