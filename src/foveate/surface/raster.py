"""A depth-buffer rasteriser, and the pieces of surface that it finds in each pixel.

Vertices arrive as x and y in samples, and a nearness that is linear across the picture: one over
the depth in perspective, and so negative behind the eye. Fronts have a negative area on the screen.
"""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.runtime.compiled import kernel
from foveate.surface.cut_outs import CutOuts, opacity
from foveate.surface.topology import group_by_cell, merge_vertices

SAMPLES = 3
"""Per pixel, across and down. Odd, so that one lies at the pixel's centre."""
# Samples within a pixel share one shading if their faces are this near to parallel.
_SAME_SLOPE = 0.85
_CENTRE_FIRST = (1, 1), (1, 0), (1, 2), (0, 1), (2, 1), (0, 0), (2, 2), (0, 2), (2, 0)
# Screen-door transparency: the opacity that covers each sample of a pixel. The centre's is high,
# since it names the pixel's face, and that should be whatever shows through glass.
_SCREEN_DOOR = (np.array([[0, 7, 3], [5, 6, 1], [2, 8, 4]]) + 0.5) / SAMPLES**2


def thinned(
    points: Floats, faces: Ints, cut_outs: CutOuts | None, side: float
) -> tuple[Floats, Ints, CutOuts | None]:
    """Fewer faces to draw: the points within each cell of this side become one."""
    groups, count = group_by_cell(points, side)
    if cut_outs:
        a, b, c = groups.take(faces.T)
        cut_outs = cut_outs.only((a != b) & (b != c) & (c != a))
    return *merge_vertices(points, faces, groups, count), cut_outs


@kernel()
def transform(points: Floats, matrix: Floats) -> Floats:
    """Points through a 4x4 projection, as float32 x, y and nearness."""
    seen = np.empty(points.shape, np.float32)
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        w = matrix[3, 0] * x + matrix[3, 1] * y + matrix[3, 2] * z + matrix[3, 3]
        scale = 1 / w if abs(w) > 1e-12 else 1e12
        for row in range(3):
            value = matrix[row, 0] * x + matrix[row, 1] * y + matrix[row, 2] * z + matrix[row, 3]
            seen[n, row] = value * scale
    return seen


@kernel(error_model="numpy")
def draw(
    seen: Floats,
    faces: Ints,
    top: int,
    near: Floats,
    far: Floats,
    ids: Ints,
    perspective: bool = False,
    cut_outs: CutOuts | None = None,
) -> None:
    """Draw into buffers whose sample [row, column] is at x = column, y = top + row.

    `near` keeps the greatest nearness. So does `ids` its face, or else `far` keeps the least:
    pass the other one empty. With `cut_outs`, a one-sided face is only in the buffer that it faces.
    """
    height, width = near.shape
    keeps_ids = ids.size > 0
    first_y, last_y, last_x = np.float32(top), np.float32(top + height - 1), np.float32(width - 1)
    for face in range(len(faces)):
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        low_y = max(np.ceil(min(seen[a, 1], seen[b, 1], seen[c, 1])), first_y)
        high_y = min(np.floor(max(seen[a, 1], seen[b, 1], seen[c, 1])), last_y)
        low_x = max(np.ceil(min(seen[a, 0], seen[b, 0], seen[c, 0])), np.float32(0))
        high_x = min(np.floor(max(seen[a, 0], seen[b, 0], seen[c, 0])), last_x)
        na, nb, nc = float(seen[a, 2]), float(seen[b, 2]), float(seen[c, 2])
        if perspective and min(na, nb, nc) <= 0:
            if max(na, nb, nc) <= 0:
                continue
            # A face that reaches behind the eye may show anywhere.
            low_x, high_x, low_y, high_y = np.float32(0), last_x, first_y, last_y
        if (low_y > high_y) | (low_x > high_x):
            continue

        # Each corner's weight is a plane over the picture. The two faces along an edge compute
        # exactly opposite values for it, so no sample falls between them.
        ax, ay, bx = np.float64(seen[a, 0]), np.float64(seen[a, 1]), np.float64(seen[b, 0])
        by, cx, cy = np.float64(seen[b, 1]), np.float64(seen[c, 0]), np.float64(seen[c, 1])
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if area == 0:
            continue
        sa = sb = sc = np.copysign(1, area)
        if perspective:
            sa, sb, sc = sa * np.copysign(1, na), sb * np.copysign(1, nb), sc * np.copysign(1, nc)
            na, nb, nc = abs(na), abs(nb), abs(nc)
        in_near = in_far = True
        is_solid = True
        if cut_outs is not None:
            is_solid = cut_outs.is_solid[face]
            if cut_outs.is_one_sided[face]:
                in_near, in_far = sa * sb * sc < 0, sa * sb * sc > 0
                if keeps_ids and not in_near:
                    continue
        a_x, a_y, a_0 = sa * (by - cy), sa * (cx - bx), sa * (bx * cy - by * cx)
        b_x, b_y, b_0 = sb * (cy - ay), sb * (ax - cx), sb * (cx * ay - cy * ax)
        c_x, c_y, c_0 = sc * (ay - by), sc * (bx - ax), sc * (ax * by - ay * bx)
        per_area = 1 / abs(area)
        na, nb, nc = na * per_area, nb * per_area, nc * per_area
        for y in range(int(low_y), int(high_y) + 1):
            a_row, b_row, c_row = a_y * y + a_0, b_y * y + b_0, c_y * y + c_0
            left, right = np.float64(low_x), np.float64(high_x)
            if high_x - low_x > 8:
                for slope, level in (a_x, a_row), (b_x, b_row), (c_x, c_row):
                    if slope > 0:
                        left = max(left, -level / slope)
                    elif slope < 0:
                        right = min(right, 0.01 - level / slope)
                if left > right:
                    continue
            row = np.uint32(y - top)
            for x in range(int(left), int(right) + 1):
                wa, wb, wc = a_x * x + a_row, b_x * x + b_row, c_x * x + c_row
                inside = (wa >= 0) & (wb >= 0) & (wc >= 0)
                nearness = np.float32(wa * na + wb * nb + wc * nc)
                column = np.uint32(x)
                wins = inside & (nearness > near[row, column])
                if cut_outs is not None:
                    if not is_solid and (wins if keeps_ids else inside):
                        if perspective:
                            wa, wb, wc = wa * na, wb * nb, wc * nc
                        door = _SCREEN_DOOR[y % SAMPLES, x % SAMPLES]
                        inside = opacity(cut_outs, face, wa, wb, wc) > door
                    wins, inside = wins & inside & in_near, inside & in_far
                near[row, column] = nearness if wins else near[row, column]
                if keeps_ids:
                    ids[row, column] = face if wins else ids[row, column]
                else:
                    far[row, column] = min(far[row, column], nearness if inside else np.float32(9))


@kernel(error_model="numpy")
def gather(
    seen: Floats,
    faces: Ints,
    top: int,
    near: Floats,
    ids: Ints,
    units: Floats,
    materials: Ints,
    perspective: bool,
    gap: float,
) -> tuple[Ints, Ints, Floats, Floats]:
    """Each piece of surface in a pixel: that pixel, its face, corner weights and share.

    A pixel's first piece is the one nearest its centre. Samples make a new piece where their
    faces' unit normals or `materials` (if any) differ, or their nearness by more than `gap`. With
    no `units`, never.
    """
    height, width = ids.shape[0] // SAMPLES, ids.shape[1] // SAMPLES
    pixels, found = np.empty(ids.size, np.int32), np.empty(ids.size, np.int32)
    weights, shares = np.empty((ids.size, 3), np.float32), np.empty(ids.size, np.float32)
    nearness = np.empty(SAMPLES * SAMPLES, np.float32)
    count = 0
    for row in range(height):
        for column in range(width):
            first, any_face = count, -1
            for down in range(SAMPLES):
                for across in range(SAMPLES):
                    any_face &= ids[row * SAMPLES + down, column * SAMPLES + across]
            if any_face < 0:
                continue
            for down, across in _CENTRE_FIRST:
                y, x = row * SAMPLES + down, column * SAMPLES + across
                face = ids[y, x]
                if face < 0:
                    continue
                piece = first
                while piece < count and len(units) and found[piece] != face:
                    other = found[piece]
                    cosine = units[face, 0] * units[other, 0] + units[face, 1] * units[other, 1]
                    cosine += units[face, 2] * units[other, 2]
                    if (
                        abs(cosine) > _SAME_SLOPE
                        and abs(near[y, x] - nearness[piece - first]) < gap
                        and (not len(materials) or materials[face] == materials[other])
                    ):
                        break
                    piece += 1
                if piece < count:
                    shares[piece] += 1
                    continue
                total = 0.0
                for k in range(3):
                    p, q = faces[face, k + 1 if k < 2 else 0], faces[face, k - 1 if k else 2]
                    px, py = np.float64(seen[p, 0]) - x, np.float64(seen[p, 1]) - (y + top)
                    qx, qy = np.float64(seen[q, 0]) - x, np.float64(seen[q, 1]) - (y + top)
                    weight = (px * qy - py * qx) * (seen[faces[face, k], 2] if perspective else 1)
                    weights[count, k] = abs(weight) + 1e-30
                    total += weights[count, k]
                for k in range(3):
                    weights[count, k] /= total
                pixels[count], found[count], shares[count] = row * width + column, face, 1
                nearness[count - first] = near[y, x]
                count += 1
    for piece in range(count):
        shares[piece] /= SAMPLES * SAMPLES
    return pixels[:count], found[:count], weights[:count], shares[:count]
