"""The position and smooth normal at a point of a face, and the way to the eye."""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.runtime.compiled import kernel
from foveate.surface.seams import CREASE

# Faces blend fully up to this far apart, and less from there to a crease.
_SMOOTH = np.cos(np.radians(25))
_MAX_BLENDED_FACES = 64


@kernel(fastmath=True, error_model="numpy")
def surface_at(
    found: Ints,
    weights: Floats,
    points: Floats,
    faces: Ints,
    units: Floats,
    areas: Floats,
    corners: Ints,
    starts: Ints,
    eye: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Positions, unit normals on the eye's side, and unit vectors to the eye; each (3, n).

    `corners` and `starts` list the faces around each point. `eye` is homogeneous.
    """
    result = np.empty((3, 3, len(found)), np.float32)
    positions, normals, to_eye = result[0], result[1], result[2]
    at_corner, previous = np.empty((3, 3)), -1
    for n in range(len(found)):
        face = found[n]
        ux, uy, uz = units[face, 0], units[face, 1], units[face, 2]
        for k in range(3 if face != previous else 0):
            start, stop = starts[faces[face, k]], starts[faces[face, k] + 1]
            x, y, z = 1e-20 * ux, 1e-20 * uy, 1e-20 * uz
            for corner in range(start, stop, 1 + (stop - start) // _MAX_BLENDED_FACES):
                other = np.uint32(corners[corner]) // np.uint32(3)
                vx, vy, vz = units[other, 0], units[other, 1], units[other, 2]
                cosine = ux * vx + uy * vy + uz * vz
                blend = min(max((abs(cosine) - CREASE) / (_SMOOTH - CREASE), 0), 1)
                # The sign turns a neighbour that is wound the other way.
                weight = np.copysign(blend * areas[other], cosine)
                x, y, z = x + weight * vx, y + weight * vy, z + weight * vz
            scale = 1 / np.sqrt(x * x + y * y + z * z + 1e-60)
            at_corner[k, 0], at_corner[k, 1], at_corner[k, 2] = x * scale, y * scale, z * scale
        previous = face
        facing, normal_length, eye_length = 0.0, 1e-30, 1e-30
        for axis in range(3):
            position = normal = 0.0
            for k in range(3):
                position += weights[n, k] * points[faces[face, k], axis]
                normal += weights[n, k] * at_corner[k, axis]
            sight = eye[axis] - eye[3] * position
            positions[axis, n], normals[axis, n], to_eye[axis, n] = position, normal, sight
            facing += units[face, axis] * sight
            normal_length, eye_length = normal_length + normal**2, eye_length + sight**2
        for axis in range(3):
            normals[axis, n] *= np.copysign(1 / np.sqrt(normal_length), facing)
            to_eye[axis, n] *= 1 / np.sqrt(eye_length)
    return positions, normals, to_eye
