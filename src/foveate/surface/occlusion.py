"""Ambient occlusion (Zhukov, Iones and Kronin 1998), read from depth maps all around the mesh.

The cost follows the number of points asked about, which may lie inside faces as well as at corners.
"""

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.runtime.compiled import kernel
from foveate.runtime.threads import in_threads
from foveate.surface.cut_outs import CutOuts
from foveate.surface.normalised_shape import Shape
from foveate.surface.raster import draw, thinned, transform

_TEXELS_PER_DIAGONAL = 448
_DEPTH_LEVELS = 65535
# Flat faces show each direction's shadow as a band, but such meshes are cheap to draw.
_FEW_FACES, _AXES_FOR_FEW, _AXES_FOR_MANY = 30_000, 160, 48
# Each axis takes up to 0.8 MB, and beyond this many the error is that of the texels.
_MOST_AXES = 512
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_MERGE_ABOVE_FACES = 200_000
_BLOCK = 1024
_f = np.float32


def ambient_occlusion(mesh: Mesh, *, rays: int = 128) -> Floats:
    """The cosine-weighted share of the sky that each vertex sees.

    Parameters
    ----------
    mesh
        The surface, in any units. The side taken is the outer one, whatever the winding.
    rays
        How many directions are tested from each vertex. At most 512 are used.

    Returns
    -------
    ndarray of float32, shape (vertices,)
        From 0 where a vertex is shut in to 1 in the open. An unused vertex gets 0.

    Examples
    --------
    Nothing shades a convex solid, and no light reaches another inside it.

    >>> import numpy as np
    >>> import foveate as fv
    >>> corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    >>> faces = np.array([[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]])
    >>> nested = fv.Mesh(np.vstack([corners, corners / 2]), np.vstack([faces, faces + 4]))
    >>> fv.ambient_occlusion(nested).round(1).tolist()
    [1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0]
    """
    if rays < 1:
        raise UsageError(f"rays must be at least 1, not {rays}.")
    shape = Shape.of(mesh, with_scenery=True)
    normals = shape.point_normals()
    # Where the faces around a point cancel, any direction is as good as another.
    normals[~normals.any(axis=1), 2] = 1
    scenery = np.isin(shape.faces[:, 0], shape.point_of_vertex[mesh.faces[mesh.scenery]])
    # One end of each axis lies above a point's horizon, so an axis is a ray.
    sky = OcclusionMaps(shape.points, shape.faces, scenery, axes=min(rays, _MOST_AXES))
    return shape.to_vertices(
        sky.seen_from(*(np.ascontiguousarray(each.T, _f) for each in (shape.points, normals)))
    )


class OcclusionMaps:
    """Of `subject_points`. Faces that are `scenery` cast no shadow, or a sky would shut out all."""

    def __init__(
        self,
        points: Floats,
        faces: Ints,
        scenery: Bools,
        cut_outs: CutOuts | None = None,
        axes: int | None = None,
    ) -> None:
        if scenery.any():
            points = points.copy()
            points[faces[scenery]] = 0
            faces, cut_outs = faces[~scenery], cut_outs and cut_outs.only(~scenery)
        count = axes or (_AXES_FOR_FEW if len(faces) < _FEW_FACES else _AXES_FOR_MANY)
        if len(faces) > _MERGE_ABOVE_FACES:
            points, faces, cut_outs = thinned(points, faces, cut_outs, 2 / _TEXELS_PER_DIAGONAL)
        if cut_outs:
            # These maps are mirror images of a camera's, so fronts are wound the other way.
            faces, cut_outs = (
                faces[:, ::-1].copy(),
                cut_outs._replace(uv=cut_outs.uv[:, ::-1].copy()),
            )
        radius = np.sqrt(np.einsum("ij,ij->i", points, points).max())
        side = int(2 * min(radius, 0.5) * _TEXELS_PER_DIAGONAL) + 8
        self.matrices = _projections(count, side)
        # Along each axis, the nearest surface from one end and from the other.
        self.depths = np.empty((count, 2, side, side), np.uint16)

        def take(axis: int) -> None:
            near, far = np.zeros((side, side), _f), np.ones((side, side), _f)
            seen = transform(points, self.matrices[axis])
            draw(seen, faces, 0, near, far, np.empty((0, 0), np.int32), False, cut_outs)
            np.multiply(near, _DEPTH_LEVELS, out=self.depths[axis, 0], casting="unsafe")
            np.multiply(far, _DEPTH_LEVELS, out=self.depths[axis, 1], casting="unsafe")

        list(in_threads(take, range(count)))

    def seen_from(self, points: Floats, normals: Floats) -> Floats:
        """The cosine-weighted share of the sky above each point; both are (3, n) float32."""
        return _openness(points, normals, self.matrices.astype(_f), self.depths)


def _projections(count: int, side: int) -> Floats:
    """Orthographic views along axes spread evenly over a hemisphere."""
    rank = np.arange(count)
    z = (rank + 0.5) / count
    around = np.sqrt(1 - z * z) * np.exp(1j * _GOLDEN_ANGLE * rank)
    axes = np.column_stack([around.real, around.imag, z])
    # Rolled away from the coordinate planes, where CAD edges would line up with the texels.
    right = np.cross(axes, (0.48, 0.6, 0.64))
    right /= np.linalg.norm(right, axis=1, keepdims=True)
    matrices = np.zeros((count, 4, 4))
    matrices[:, 0, :3] = right * _TEXELS_PER_DIAGONAL
    matrices[:, 1, :3] = np.cross(axes, right) * _TEXELS_PER_DIAGONAL
    matrices[:, 2, :3] = axes * 0.9
    matrices[:, :, 3] = side / 2, side / 2, 0.5, 1
    return matrices


@kernel(fastmath=True, error_model="numpy")
def _openness(points: Floats, normals: Floats, matrices: Floats, depths: np.ndarray) -> Floats:
    count, side = points.shape[1], depths.shape[2]
    result = np.empty(count, _f)
    lift, last, levels = _f(0.9 / _TEXELS_PER_DIAGONAL), _f(side - 1), _f(_DEPTH_LEVELS)
    lit, total, cosines = np.empty(_BLOCK, _f), np.empty(_BLOCK, _f), np.empty(_BLOCK, _f)
    heights, stored = np.empty(_BLOCK, _f), np.empty(_BLOCK, _f)
    texels = np.empty(_BLOCK, np.uint32)
    for start in range(0, count, _BLOCK):
        size = min(_BLOCK, count - start)
        xs, ys, zs = points[0, start:], points[1, start:], points[2, start:]
        nx, ny, nz = normals[0, start:], normals[1, start:], normals[2, start:]
        lit[:], total[:] = 0, 0
        for axis in range(len(matrices)):
            m, depth = matrices[axis], depths[axis].reshape(-1)
            ux, uy, uz, u0 = m[0, 0], m[0, 1], m[0, 2], m[0, 3] + _f(0.5)
            vx, vy, vz, v0 = m[1, 0], m[1, 1], m[1, 2], m[1, 3] + _f(0.5)
            wx, wy, wz, w0 = m[2, 0], m[2, 1], m[2, 2], m[2, 3]
            # Three loops, so that the look-ups do not keep the arithmetic from being vectorised.
            for n in range(size):
                x, y, z = xs[n] + lift * nx[n], ys[n] + lift * ny[n], zs[n] + lift * nz[n]
                cosines[n] = wx * nx[n] + wy * ny[n] + wz * nz[n]
                # Scenery may lie beyond the maps' depth.
                heights[n] = min(max(wx * x + wy * y + wz * z + w0, _f(0.01)), _f(0.99)) * levels
                column = np.int32(min(max(ux * x + uy * y + uz * z + u0, _f(0)), last))
                row = np.int32(min(max(vx * x + vy * y + vz * z + v0, _f(0)), last))
                texels[n] = (row + (side if cosines[n] < 0 else 0)) * side + column
            for n in range(size):
                stored[n] = depth[texels[n]]
            for n in range(size):
                is_open = (heights[n] - stored[n]) * cosines[n] > 0
                lit[n] += abs(cosines[n]) if is_open else _f(0)
                total[n] += abs(cosines[n])
        for n in range(size):
            result[start + n] = lit[n] / max(total[n], _f(1e-9))
    return result
