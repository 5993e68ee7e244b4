"""The steps of simplifying, in order: weld, collapse, refit, and transfer the corners' values."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints, unit
from foveate.core.mesh import Mesh
from foveate.surface.collapse import MERGING
from foveate.surface.collapse_rounds import Collapser
from foveate.surface.collapse_setup import final_face_width, first_surface
from foveate.surface.distance import Hausdorff
from foveate.surface.layout import Corners, Layout, corners_of
from foveate.surface.normalised_shape import WELD_DISTANCE, face_normals, unit_points
from foveate.surface.refit import refit
from foveate.surface.seams import split_vertices
from foveate.surface.stitch import stitch
from foveate.surface.transfer import Transfer, transfer
from foveate.surface.witnesses import witnesses_of

# A flat face takes a normal from the original, unless its cosine to that is lower than this.
_STILL_FACING = 0.3
# Between the witnesses, the error is a little larger than at them.
_MARGIN, _SAFELY_WITHIN = 0.9, 0.1


@dataclass(frozen=True, eq=False)
class Reduction:
    """A simplified mesh, and what it takes to give it any other values that the original had."""

    mesh: Mesh
    is_limited: bool
    """Whether the limit on the error kept it from getting smaller."""
    points: Ints
    """(faces, 3): corners with the same number lie at the same place."""
    parts: Ints
    wedges: Ints
    """(faces, 3, 2); see `Corners`."""
    transfer: Transfer | None
    has_moved: Bools
    """Whether any corner of a face is not where the original has it."""
    flat_sources: Ints
    """For a face that is shaded flat, the original's corner whose normal it has; else -1."""


def reduce(mesh: Mesh, layout: Layout, goal: int, weights: Floats, max_error: float) -> Reduction:
    """`goal` counts every copy of a face. With 0, `max_error` alone decides."""
    diagonal, placed = math.dist(*mesh.bounds), unit_points(mesh)
    motion = None if layout.motion is None else layout.motion / diagonal
    stitched = stitch(placed, mesh.faces, layout.parts if layout.is_oriented else None, motion)
    limit = _MARGIN * max_error / diagonal
    share = goal / layout.copies[layout.parts].sum()
    width = final_face_width(mesh, share * len(mesh.faces), limit)
    corners = corners_of(mesh, layout, stitched, width)
    size = math.dist(*mesh.subject) / diagonal
    witnesses, original = witnesses_of(placed, stitched.faces, width), None
    # Witnesses are a sample, and cannot tell how far a part that has gone lies from the rest. So a
    # result near the limit is measured, and one beyond it made again with every check.
    for attempt in itertools.count():
        first = first_surface(placed, stitched, corners, layout, weights, width)
        (done := Collapser(first, witnesses, goal, limit, size, is_strict=attempt > 0)).run()
        surface, sources = done.surface, done.sources
        fitted = surface._replace(points=surface.points.copy())
        refit(fitted, placed, mesh, weights, done.cap)
        is_safe = max(done.cap, done.largest) < _SAFELY_WITHIN * limit and done.freedom < MERGING
        if is_safe or math.isinf(limit) or limit < WELD_DISTANCE:
            surface = fitted
            break
        original = original or Hausdorff(placed, stitched.faces)
        within = (
            s for s in (fitted, surface) if original.to(s.points, s.faces) * diagonal <= max_error
        )
        if chosen := next(within, None):
            surface = chosen
            break
        witnesses, limit = original.probes, limit * _MARGIN ** min(attempt, 4)
    # Adding only the move leaves a vertex that stayed exactly where the file has it.
    vertices = mesh.vertices[sources] + (surface.points - placed[sources]) * diagonal
    faces, wedges = surface.faces, surface.wedges.reshape(-1, 3, 2)
    found = None
    if len(wedges):
        triangles = surface.points.take(faces, axis=0)
        found = transfer(placed, stitched, corners.wedges[:, 0].copy(), triangles, wedges[..., 0])
    flat = _flat_sources(mesh, corners, wedges, found)
    has_moved = (surface.points != placed[sources]).any(axis=1)[faces].any(axis=1)
    result = _as_mesh(mesh, vertices, faces, wedges, found, flat)
    return Reduction(result, done.is_limited, faces, surface.parts, wedges, found, has_moved, flat)


def _flat_sources(mesh: Mesh, corners: Corners, wedges: Ints, found: Transfer | None) -> Ints:
    if found is None or mesh.normals is None:
        return np.full(len(wedges), -1)
    is_flat: Bools = np.zeros(corners.wedges.max() + 1, bool)
    is_flat[corners.wedges[:, 0]] = np.repeat(corners.is_flat, 3)
    return np.where(is_flat[wedges[:, 0, 0]], found.typical(mesh.normals.reshape(-1, 3)), -1)


def _as_mesh(
    mesh: Mesh, vertices: Floats, faces: Ints, wedges: Ints, found: Transfer | None, flat: Ints
) -> Mesh:
    uv = colours = normals = None
    parents = np.zeros(len(faces), int) if found is None else found.at_corners.corners[:, 0, 0] // 3
    if found and mesh.uv is not None:
        uv = found.fitted(mesh.uv.reshape(-1, 2), wedges[..., 0])
    if found and mesh.normals is not None:
        authored = mesh.normals.reshape(-1, 3)
        normals = found.fitted(authored, wedges[..., 1], bounded=False)
        own, taken = unit(face_normals(vertices - vertices[0], faces)), authored[flat]
        has_turned = (np.einsum("ij,ij->i", own, taken) < _STILL_FACING) & taken.any(axis=1)
        taken[has_turned] = own[has_turned]
        normals[flat >= 0] = taken[flat >= 0, None]
    if found and mesh.colours is not None:
        at_corners = found.fitted(mesh.colours.take(mesh.faces.ravel(), axis=0), wedges[..., 1])
        at_corners = np.rint(at_corners).reshape(-1, 3)
        split, firsts = split_vertices(faces, len(vertices), at_corners)
        vertices, colours = vertices[faces.take(firsts)], at_corners[firsts].astype(np.uint8)
        faces = split
    return Mesh(
        vertices,
        faces,
        colours,
        uv,
        mesh.materials,
        None if mesh.face_textures is None else mesh.face_textures[parents],
        up=mesh.up,
        normals=normals,
        groups=mesh.groups,
        face_groups=None if mesh.face_groups is None else mesh.face_groups[parents],
        unread=mesh.unread,
    )
