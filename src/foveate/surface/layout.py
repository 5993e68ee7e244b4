"""What must follow a mesh's shape as it is simplified: its parts, and the values at its corners."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.mesh import Mesh
from foveate.surface.colours import SurfaceColours
from foveate.surface.occlusion import ambient_occlusion
from foveate.surface.seams import split_vertices
from foveate.surface.stitch import Stitched

# Each turns a change into a length. Black for white, and a normal's turn by a radian, count as this
# many widths of a final face; a texture's slide and a change in pose, as this many times their own.
_COLOUR, _TURN, _SLIDE, _MOTION = 2, 1.5, 2, 2.5
# A buried vertex sees less than this share of the sky.
_BURIED, _RAYS = 0.02, 32
# Colours are read as a picture with a diagonal of this many pixels would show them.
_TINT_PX = 1000


@dataclass(frozen=True, eq=False)
class Layout:
    """What a file knows about a mesh, beyond the mesh itself."""

    parts: Ints
    """Each face's part. A face stays in its part, and no part loses its last face."""
    copies: Ints
    """How many times each part is drawn."""
    shown_uv: list[Floats]
    """(faces, 3, 2) texture coordinates, with zeros where no picture uses them."""
    labels: Floats | Ints | None
    """A row per corner. Corners whose rows differ never share a vertex of the result."""
    is_oriented: bool
    """Whether a face's winding matters, so that none may be turned or merged with its reverse."""
    buried: Bools
    tints: Floats | None
    """The colour at each face's centre, from 0 to 1."""
    motion: Floats | None = None
    """A row per vertex: how far it moves in some poses, in the mesh's unit."""
    locked: Bools | None = None
    """Vertices that must stay as they are."""

    @classmethod
    def of(cls, mesh: Mesh) -> "Layout":
        keys = np.zeros(len(mesh.faces), np.int64)
        for labels in mesh.face_textures, mesh.face_groups:
            keys = keys if labels is None else keys << 32 | labels + 1
        parts = np.unique(keys, return_inverse=True)[1] if keys.any() else keys
        shown = []
        if mesh.uv is not None:
            shown = [mesh.uv]
            if mesh.face_textures is not None:
                has_picture = [any(t.pixels.size > 4 for t in m.textures) for m in mesh.materials]
                shown = [mesh.uv * np.array([*has_picture, False])[mesh.face_textures, None, None]]
        return cls(
            parts.astype(np.int32),
            np.ones(parts.max() + 1, np.int32),
            shown,
            None if mesh.uv is None else mesh.uv.reshape(-1, 2),
            mesh.normals is not None or not all(m.is_two_sided for m in mesh.materials),
            buried=buried_vertices(mesh),
            tints=face_tints(mesh),
        )


def face_tints(mesh: Mesh) -> Floats | None:
    if mesh.colours is None and not mesh.materials:
        return None
    count = len(mesh.faces)
    centres, ahead = np.full((count, 3), 1 / 3, np.float32), np.ones((3, count), np.float32)
    painter = SurfaceColours(mesh, _TINT_PX / math.dist(*mesh.subject))
    return painter.at(np.arange(count), centres, ahead, 1).base


def buried_vertices(mesh: Mesh) -> Bools:
    """Those that lie under another layer, where that is seen: in a mesh of several looks."""
    if len(mesh.materials) < 2 and len(mesh.groups) < 2 and mesh.uv is None:
        return np.zeros(len(mesh.vertices), bool)
    return ambient_occlusion(mesh, rays=_RAYS) < _BURIED


class Corners(NamedTuple):
    """Rows for the corners of a stitched mesh; none if it has only a shape."""

    values: Floats
    """Channels as lengths in the unit box, and last the part."""
    wedges: Ints
    """Two numbers, shared by a point's corners that are alike: in all, and in normal and colour."""
    is_flat: Bools
    """For each face, whether it is shaded flat. Its normal is then a matter of shape alone."""
    has_uv: bool


def corners_of(mesh: Mesh, layout: Layout, stitched: Stitched, face_width: float) -> Corners:
    faces, corners = stitched.faces, stitched.corners.ravel()
    diagonal, vertices = math.dist(*mesh.bounds), mesh.faces.take(corners)
    is_flat = np.zeros(len(faces), bool)

    def numbered(columns: list[np.ndarray]) -> Ints:
        labels = np.hstack([np.empty((len(corners), 0)), *columns], dtype=np.float32)
        return split_vertices(faces, len(mesh.vertices), labels)[0].ravel()

    uv = [_uv_as_lengths(each, mesh, layout.parts) / diagonal for each in layout.shown_uv]
    uv = [each.reshape(-1, 2).take(corners, axis=0) for each in uv if each.any()]
    shading = []
    if mesh.normals is not None:
        normals = mesh.normals.reshape(-1, 3).take(corners, axis=0)
        is_flat = _flat_faces(normals.reshape(-1, 3, 3), numbered([normals]).reshape(-1, 3))
        shading.append(_TURN * face_width * normals * np.repeat(~is_flat, 3)[:, None])
    if mesh.colours is not None:
        shading.append(_COLOUR * face_width / 255 * mesh.colours.take(vertices, axis=0))
    hidden = [] if layout.labels is None else [layout.labels.take(corners, axis=0)]
    moves = [] if layout.motion is None else [_MOTION / diagonal * layout.motion[vertices]]
    if not (uv or shading or hidden or moves or len(layout.copies) > 1):
        return Corners(np.empty((0, 0), np.float32), np.empty((0, 2), np.int32), is_flat, False)
    part = layout.parts.take(corners // 3)[:, None]
    wedges = np.column_stack([numbered([*hidden, *shading, part]), numbered(shading)])
    values = np.hstack([*uv, *shading, *moves, part], dtype=np.float32)
    return Corners(values, wedges, is_flat, bool(uv))


def _uv_as_lengths(uv: Floats, mesh: Mesh, parts: Ints) -> Floats:
    """Each part has a scale of its own, since one may tile its picture a hundred times."""
    u, v = np.diff(uv.astype(float), axis=1).T
    covered = np.bincount(parts, np.abs(u[0] * v[1] - u[1] * v[0]) / 2)
    areas = np.bincount(parts, mesh.face_areas)
    # Coordinates that pick colours from a palette cover next to nothing.
    scales = _SLIDE * np.sqrt(areas / np.maximum(covered, 0.02))
    return np.asarray(uv * scales[parts, None, None])


def _flat_faces(normals: Floats, wedges: Ints) -> Bools:
    """Those in a patch that has one normal throughout, and sharp edges all round."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    is_even = np.abs(normals - normals[:, :1]).max(axis=(1, 2)) < 1e-4
    if not is_even.any():
        return np.asarray(is_even)
    count, ends = wedges.max() + 1, (wedges[:, :2].ravel(), wedges[:, 1:].ravel())
    links = coo_array((np.ones(len(ends[0]), bool), ends), (count, count))
    patches = connected_components(links, directed=False)[1][wedges[:, 0]]
    return np.asarray(np.bincount(patches, ~is_even)[patches] == 0)
