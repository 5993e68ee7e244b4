"""Which points coincide, which faces meet, and which way they should face. All in linear time."""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.runtime.compiled import kernel

BORDER = -1
CROWDED = -2
"""In `twins`: an edge of one face only, and an edge of more than two."""
_MOST_MISWOUND = 0.05


@kernel()
def group_by_cell(points: Floats, side: float) -> tuple[Ints, int]:
    """Number the occupied cells of a grid, in order of appearance: each point's, and how many.

    `side` is at least 2**-20.
    """
    bits = int(np.log2(len(points))) + 2
    table = np.full(1 << bits, -1, np.int32)
    keys = np.empty(len(points), np.int64)
    groups = np.empty(len(points), np.int32)
    count, per_side = 0, 1 / side
    for n in range(len(points)):
        key = beyond = 0
        for axis in range(3):
            # The odd offset keeps round coordinates away from the cells' walls.
            cell = int(np.floor((min(max(points[n, axis], -1e12), 1e12) + 0.618034) * per_side))
            key = key << 21 | cell & (1 << 21) - 1
            beyond = (beyond + (cell >> 21)) * 0x2545F4914F6CDD1D
        # Within the unit box the key is exact. Outside it, it is a hash.
        key ^= beyond
        slot = (key ^ key >> 29) * 0x2545F4914F6CDD1D >> 64 - bits & len(table) - 1
        while table[slot] >= 0 and keys[table[slot]] != key:
            slot = slot + 1 & len(table) - 1
        if table[slot] < 0:
            table[slot], keys[count] = count, key
            count += 1
        groups[n] = table[slot]
    return groups, count


@kernel()
def merge_vertices(points: Floats, faces: Ints, groups: Ints, count: int) -> tuple[Floats, Ints]:
    """Vertex clustering (Rossignac and Borrel 1993): detail under a texel casts no shadow."""
    merged, sizes = np.zeros((count, 3)), np.zeros(count)
    kept, size = np.empty(faces.shape, np.int32), 0
    for face in range(len(faces)):
        for k in range(3):
            group = kept[size, k] = groups[faces[face, k]]
            sizes[group] += 1
            for axis in range(3):
                merged[group, axis] += points[faces[face, k], axis]
        a, b, c = kept[size, 0], kept[size, 1], kept[size, 2]
        size += (a != b) & (b != c) & (c != a)
    for group in range(count):
        for axis in range(3):
            merged[group, axis] /= max(sizes[group], 1)
    return merged, kept[:size]


@kernel()
def members(groups: Ints, count: int) -> tuple[Ints, Ints]:
    """Invert a numbering: group g holds the positions `order[starts[g] : starts[g + 1]]`."""
    starts = np.zeros(count + 2, np.int32)
    for group in groups:
        starts[group + 2] += 1
    for group in range(count):
        starts[group + 2] += starts[group + 1]
    order = np.empty(len(groups), np.int32)
    for n in range(len(groups)):
        order[starts[groups[n] + 1]] = n
        starts[groups[n] + 1] += 1
    return order, starts[:-1]


@kernel()
def twins(faces: Ints, corners: Ints, starts: Ints) -> Ints:
    """For edge 3f + k, from corner k of face f to the next, the same edge in the other face.

    `corners` and `starts` are the `members` of the flattened faces.
    """
    twin = np.full(faces.size, BORDER, np.int32)
    last_met = np.full((len(starts), 2), -1, np.int32)
    for vertex in range(len(starts) - 1):
        for n in range(starts[vertex], starts[vertex + 1]):
            face = corners[n] // 3
            k = corners[n] - 3 * face
            after, before = (k + 1 if k < 2 else 0), (k - 1 if k else 2)
            for end, side in (after, k), (before, before):
                other, edge = faces[face, end], 3 * face + side
                if other < vertex:
                    continue
                if last_met[other, 0] != vertex:
                    last_met[other, 0], last_met[other, 1] = vertex, edge
                    continue
                first = last_met[other, 1]
                if twin[first] == BORDER:
                    twin[first], twin[edge] = edge, first
                else:
                    if twin[first] >= 0:
                        twin[twin[first]] = CROWDED
                    twin[first] = twin[edge] = CROWDED
    return twin


@kernel()
def turn_outwards(points: Floats, faces: Ints, twin: Ints, normals: Floats) -> None:
    """Flip `normals` in place to agree across edges and leave each piece's volume positive.

    Where the file's winding is nearly all right, it is believed for open patches too: a sleeve's
    lining or an eyelid has no outside that its shape could show.
    """
    signs, piece, pieces, patch = _agreeing_signs(faces, twin)
    # An open piece's volume depends on the origin. From the centre of the whole surface, a
    # hollow patch such as an eye socket faces outwards too.
    sums, middle, total = np.zeros((pieces, 4)), np.zeros(3), 0.0
    areas, openness = np.empty(len(faces), np.float32), np.zeros(len(faces), np.int32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        area = np.sqrt(normals[face, 0] ** 2 + normals[face, 1] ** 2 + normals[face, 2] ** 2)
        total += area
        areas[face] = area
        for edge in range(3 * face, 3 * face + 3):
            if twin[edge] < 0:
                openness[patch[face]] += 1
            elif patch[twin[edge] // 3] != patch[face]:
                openness[patch[face]] -= 1
        for axis in range(3):
            centre = (points[a, axis] + points[b, axis] + points[c, axis]) / 3
            middle[axis] += area * centre
            sums[piece[face], axis] += signs[face] * normals[face, axis]
            sums[piece[face], 3] += signs[face] * normals[face, axis] * centre
    for p in range(pieces):
        for axis in range(3):
            sums[p, 3] -= middle[axis] / total * sums[p, axis]
    inward = 0.0
    for face in range(len(faces)):
        signs[face] *= -1 if sums[piece[face], 3] < 0 else 1
        inward += areas[face] / total if signs[face] < 0 else 0
    is_believed = min(inward, 1 - inward) < _MOST_MISWOUND
    for face in range(len(faces)):
        if inward > 0.5 if is_believed and openness[patch[face]] > 0 else signs[face] < 0:
            for axis in range(3):
                normals[face, axis] = -normals[face, axis]


@kernel()
def _agreeing_signs(faces: Ints, twin: Ints) -> tuple[Ints, Ints, int, Ints]:
    """A sign for each face's winding, its connected piece, the number of pieces, and its patch:
    the first of the faces that are joined to it and wound alike.

    Edges whose faces disagree are crossed last. Where a surface touches itself with a twist no
    choice satisfies every edge, and the file's own is the best there is.
    """
    signs, piece = np.zeros(len(faces), np.int8), np.empty(len(faces), np.int32)
    stack, put_off = np.empty(len(faces), np.int32), np.empty(faces.size, np.int32)
    ends = faces.ravel()
    patch, pieces = np.empty(len(faces), np.int32), 0
    for seed in range(len(faces)):
        if signs[seed]:
            continue
        signs[seed], stack[0], waiting, later = 1, seed, 1, 0
        first = seed
        while waiting or later:
            if waiting:
                waiting -= 1
                face = stack[waiting]
            else:
                later -= 1
                face = twin[put_off[later]] // 3
                if signs[face]:
                    continue
                signs[face], first = -signs[put_off[later] // 3], face
            piece[face], patch[face] = pieces, first
            for edge in range(3 * face, 3 * face + 3):
                other = twin[edge] // 3
                if other < 0 or signs[other]:
                    continue
                if ends[edge] == ends[twin[edge]]:
                    put_off[later] = edge
                    later += 1
                else:
                    signs[other], stack[waiting] = signs[face], other
                    waiting += 1
        pieces += 1
    return signs, piece, pieces, patch
