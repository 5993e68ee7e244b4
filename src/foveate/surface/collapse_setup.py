"""A mesh made ready for its first round of collapses."""

import math

import numpy as np

from foveate.core.arrays import Floats, Ints, unit
from foveate.core.mesh import Mesh
from foveate.surface.collapse_state import BURIED, LOCKED, NONE, RIM, Surface
from foveate.surface.layout import Corners, Layout
from foveate.surface.normalised_shape import face_normals
from foveate.surface.quadrics import IRREGULAR, first_patches, line_quadrics
from foveate.surface.stitch import Stitched, edge_ends, next_corners
from foveate.surface.topology import BORDER, CROWDED

# A line counts as much as a strip of the surface this many final faces wide. An unseen seam is one
# of values that no material shows, such as spare texture coordinates.
_BORDER_WIDTH, _SEAM_WIDTH, _UNSEEN_WIDTH = 20, 0.5, 0.03
# A seam between black and white counts as this much more.
_CONTRAST_WIDTH = 40
# Faces at an edge that are nearer than this cosine make a knife's edge, which is like a border.
_FOLDED = 0.95


def final_face_width(mesh: Mesh, goal: float, limit: float) -> float:
    """In the unit box. A face that is wider already, such as a floor's, stays one face."""
    if not goal:
        # The chord that strays this far from a curve with a radius of a fiftieth of the box.
        return 0.4 * math.sqrt(limit)
    stride = 1 + len(mesh.faces) // 4096
    areas = np.sort(mesh.face_areas[::stride]) / math.dist(*mesh.bounds) ** 2
    left = goal / stride - np.arange(len(areas))[::-1]
    shares = np.cumsum(areas) / np.where(left > 0, left, 1e-300)
    return math.sqrt(max(shares.min(where=shares > 0, initial=1), 1e-14))


def first_surface(
    points: Floats,
    stitched: Stitched,
    corners: Corners,
    layout: Layout,
    weights: Floats,
    face_width: float,
) -> Surface:
    faces, twin = stitched.faces, stitched.twins
    normals = face_normals(points, faces)
    rims = edge_ends(faces, np.flatnonzero(twin == BORDER))
    degrees = np.bincount(rims.ravel(), minlength=len(points))
    kinds = np.where(degrees > 0, RIM, 0).astype(np.uint8)
    kinds[layout.buried & (degrees == 0)] = BURIED
    if layout.locked is not None:
        kinds[layout.locked] = LOCKED
    patches = first_patches(points, faces, weights)
    patches[edge_ends(faces, np.flatnonzero(twin == CROWDED)), IRREGULAR] = 1
    patches[degrees > 2, IRREGULAR] = 1

    folds = _folds(stitched, normals)
    seams, seam_widths = _seams(stitched, corners, layout)
    widths = np.repeat([_BORDER_WIDTH, _SEAM_WIDTH], [len(rims), len(folds)])
    widths = face_width * np.append(widths, seam_widths)
    lines = line_quadrics(points, patches, np.vstack([rims, folds, seams]), widths)
    parts = layout.parts.take(stitched.corners[:, 0] // 3)
    return Surface(
        points.copy(),
        kinds,
        patches,
        lines,
        faces.copy(),
        corners.values.copy(),
        corners.wedges.copy(),
        parts,
        np.full(len(faces), NONE, np.int32),
        np.empty((0, 3)),
        np.empty((0, 2), np.int32),
        layout.copies,
        np.bincount(parts, minlength=len(layout.copies)),
        corners.has_uv,
        layout.motion is not None,
    )


def _seams(stitched: Stitched, corners: Corners, layout: Layout) -> tuple[Ints, Floats]:
    """The ends of the edges across which values differ, and the width that each counts as."""
    edges = np.flatnonzero(stitched.twins > np.arange(len(stitched.twins)))
    if not len(corners.values):
        return edge_ends(stitched.faces, edges[:0]), np.empty(0)

    def parted(rows: np.ndarray, edges: Ints) -> np.ndarray:
        across = stitched.twins[edges]
        differs = rows[edges] != rows[next_corners(across)]
        return np.asarray((differs | (rows[across] != rows[next_corners(edges)])).any(axis=1))

    edges = edges[parted(corners.wedges[:, :1], edges)]
    widths = np.where(parted(corners.values, edges), _SEAM_WIDTH, _UNSEEN_WIDTH)
    if layout.tints is not None:
        sides = stitched.corners.take([edges, stitched.twins[edges]]) // 3
        widths += _CONTRAST_WIDTH * np.square(np.subtract(*layout.tints[sides])).mean(axis=1)
    return edge_ends(stitched.faces, edges), widths


def _folds(stitched: Stitched, normals: Floats) -> Ints:
    """The ends of the edges where a sheet with two sides ends."""
    twin, units = stitched.twins, unit(normals)
    edges = np.flatnonzero(twin > np.arange(len(twin)))
    cosines = np.einsum("ij,ij->i", units.take(edges // 3, 0), units.take(twin[edges] // 3, 0))
    return edge_ends(stitched.faces, edges[cosines < -_FOLDED])
