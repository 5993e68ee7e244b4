"""The normals and tangents that a written mesh is shaded with."""

import numpy as np

from foveate.core.arrays import Floats, Ints, unit
from foveate.core.mesh import Mesh
from foveate.io.meshes.names import is_smooth, obj_statements
from foveate.surface.seams import corner_normals

# Normals are taken as derived from the shape if all but a twentieth are within this of it.
_ALIKE, _STRAYS = np.cos(np.radians(20)), 0.05


def has_own_normals(mesh: Mesh) -> bool:
    """Whether the mesh has normals, or smoothing groups that stand for them."""
    return mesh.normals is not None or any(is_smooth(s) for *_, s in obj_statements(mesh.groups))


def shading_normals(mesh: Mesh) -> Floats:
    """(3 * faces, 3) unit normals: as authored, else by smoothing groups, else sharp from 42°."""
    if mesh.normals is None:
        smoothed = _by_smoothing_groups(mesh) if has_own_normals(mesh) else None
        return corner_normals(mesh) if smoothed is None else _filled(mesh, smoothed)
    return _filled(mesh, mesh.normals.reshape(-1, 3))


def vertex_normals(mesh: Mesh) -> Floats | None:
    """The authored normals, if each vertex has only one."""
    if mesh.normals is None:
        return None
    normals = np.zeros((len(mesh.vertices), 3), np.float32)
    normals[mesh.faces] = mesh.normals
    return normals if np.abs(normals[mesh.faces] - mesh.normals).max() < 0.01 else None


def are_derivable(mesh: Mesh) -> bool:
    """Whether shading it flat, smooth or by angle gives nearly what the mesh's own normals do."""
    if not has_own_normals(mesh):
        return True
    own, flat = shading_normals(mesh), _flat(mesh)
    weights = np.repeat(mesh.face_areas, 3)

    def is_alike(derived: Floats) -> bool:
        strays = np.abs(np.einsum("ij,ij->i", own, unit(derived))) < _ALIKE
        return bool(np.average(strays, weights=weights) < _STRAYS)

    corners = mesh.faces.ravel()
    return (
        is_alike(flat)
        or is_alike(_summed(flat, corners))
        or is_alike(_summed(unit(flat), corners))
        or is_alike(corner_normals(mesh))
    )


def face_tangents(mesh: Mesh, uv: Floats, normals: Floats) -> tuple[Floats, Floats]:
    """For each corner, the way that u grows; and 1, or -1 where the texture is mirrored."""
    edges = np.diff(mesh.vertices.take(mesh.faces, axis=0), axis=1)
    steps = np.diff(uv, axis=1)[..., None]
    side = np.where(np.linalg.det(steps[..., 0]) < 0, -1, 1)[:, None]
    along_u = unit(side * (edges[:, 0] * steps[:, 1, 1] - edges[:, 1] * steps[:, 0, 1]))
    along_v = side * (edges[:, 1] * steps[:, 0, 0] - edges[:, 0] * steps[:, 1, 0])
    along_u, along_v = np.repeat(along_u, 3, axis=0), np.repeat(along_v, 3, axis=0)
    is_mirrored = np.einsum("ij,ij->i", np.cross(normals, along_u), along_v) < 0
    return along_u, np.where(is_mirrored, -1, 1).astype(np.float32)


def vertex_tangents(along_u: Floats, faces: Ints, normals: Floats) -> Floats:
    """Unit tangents, square to each vertex's normal, from those of its corners."""
    sums = np.column_stack([np.bincount(faces.ravel(), c, len(normals)) for c in along_u.T])
    sums -= normals * np.einsum("ij,ij->i", sums, normals)[:, None]
    any_way = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    return unit(np.where(np.linalg.norm(sums, axis=1, keepdims=True) > 1e-4, sums, any_way))


def _by_smoothing_groups(mesh: Mesh) -> Floats | None:
    if mesh.face_groups is None:
        return None
    names = [s for *_, s in obj_statements(mesh.groups)]
    chosen = np.repeat(mesh.face_groups, 3)
    numbers = np.unique(names, return_inverse=True)[1][chosen]
    fans = np.unique(numbers * len(mesh.vertices) + mesh.faces.ravel(), return_inverse=True)[1]
    flat, smooth = _flat(mesh), np.array([*map(is_smooth, names)])[chosen]
    return unit(np.where(smooth[:, None], _summed(flat, fans), flat)).astype(np.float32)


def _flat(mesh: Mesh) -> Floats:
    a, b, c = (mesh.vertices.take(corner, axis=0) for corner in mesh.faces.T)
    return np.repeat(np.cross(b - a, c - a), 3, axis=0)


def _summed(values: Floats, labels: Ints) -> Floats:
    """For each row, the sum of the rows with its label."""
    return np.column_stack([np.bincount(labels, column)[labels] for column in values.T])


def _filled(mesh: Mesh, normals: Floats) -> Floats:
    is_given = normals.any(axis=1, keepdims=True)
    return normals if is_given.all() else np.where(is_given, normals, corner_normals(mesh))
