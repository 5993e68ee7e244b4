"""Fewer triangles, kept where people look."""

import math
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Floats, Ints
from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.surface.collapse import collapse_edges, price_edges
from foveate.surface.collapse_state import PINNED, RIM, Surface, begin_round, compact
from foveate.surface.importance import importance
from foveate.surface.normalised_shape import unit_points
from foveate.surface.quadrics import first_patches, line_quadrics
from foveate.surface.refit import refit
from foveate.surface.seams import split_vertices
from foveate.surface.stitch import edge_ends, next_corners, stitch
from foveate.surface.topology import members

# A border or a seam counts as much as a strip of the surface this many final faces wide.
_BORDER_WIDTH, _SEAM_WIDTH = 40, 2
# Black for white counts as this share of the diagonal; a texture's slide, as this share of itself.
_COLOUR_LENGTH, _SLIDE = 0.005, 0.5
# The share of the edges on offer in a round: bold while far from the goal, careful near it.
_BOLD, _CAREFUL = 0.5, 0.12


def simplify(mesh: Mesh, faces: int, weights: ArrayLike | None = None) -> Mesh:
    """Reduce a mesh by quadric edge collapse (Garland and Heckbert 1997).

    Borders, holes, separate parts, colours, textures and their seams are kept.

    Parameters
    ----------
    mesh
        One that is small enough already is returned as it is.
    faces
        How many triangles to keep.
    weights
        Attention at each vertex, such as a prediction's `.map`; NaN counts as none.

    Returns
    -------
    Mesh
        It has one face fewer if a closed surface cannot have that number, and more if its topology
        needs them.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> statue = fv.read(SAMPLES / "statue.ply")
    >>> len(fv.simplify(statue, 5000, fv.model("curvature").predict(statue).map).faces)
    5000
    """
    if not isinstance(faces, Integral) or faces < 1:
        raise UsageError(f"The number of faces is a whole number from 1, not {faces!r}.")
    weight = np.ones(len(mesh.vertices)) if weights is None else importance(mesh, weights)
    if faces >= len(mesh.faces):
        return mesh
    placed = unit_points(mesh)
    surface = _prepared(mesh, placed.copy(), weight, faces)
    surface, sources = _reduced(surface, int(faces))
    refit(surface, placed, mesh, weight)
    # Adding only the move leaves a vertex that stayed exactly where the file has it.
    moves = (surface.points - placed[sources]) * math.dist(*mesh.bounds)
    return _as_mesh(mesh, mesh.vertices[sources] + moves, surface)


def _prepared(mesh: Mesh, points: Floats, weights: Floats, goal: int) -> Surface:
    faces, corners, twin = stitch(points, mesh.faces)
    area = mesh.face_areas.sum() / math.dist(*mesh.bounds) ** 2
    face_width = math.sqrt(area / goal)
    rims = np.unique(np.sort(edge_ends(faces, np.flatnonzero(twin < 0))), axis=0)
    degrees = np.bincount(rims.ravel(), minlength=len(points))
    kinds = (np.where(degrees == 2, RIM, PINNED) * (degrees > 0)).astype(np.uint8)

    values, scales = _channels(mesh, corners.ravel(), area)
    seams = rims[:0]
    if len(values):
        edges = np.flatnonzero(twin > np.arange(len(twin)))
        wedges = split_vertices(faces, len(points), values)[0].ravel()
        across = twin[edges]
        parted = wedges[edges] != wedges[next_corners(across)]
        parted |= wedges[across] != wedges[next_corners(edges)]
        seams = edge_ends(faces, edges[parted])
    widths = face_width * np.repeat([_BORDER_WIDTH, _SEAM_WIDTH], [len(rims), len(seams)])
    patches = first_patches(points, faces, weights)
    lines = line_quadrics(points, patches, np.vstack([rims, seams]), widths)
    return Surface(points, kinds, patches, lines, faces, values, scales, mesh.uv is not None)


def _channels(mesh: Mesh, corners: Ints, area: float) -> tuple[Floats, Floats]:
    """A `Surface`'s values and scales."""
    columns: list[np.ndarray] = []
    scales: list[float] = []
    if mesh.uv is not None:
        u, v = np.diff(mesh.uv.astype(float), axis=1).T
        covered = np.abs(u[0] * v[1] - u[1] * v[0]).sum() / 2
        columns.append(mesh.uv.reshape(-1, 2).take(corners, axis=0))
        scales += [_SLIDE * math.sqrt(area / (covered or 1))] * 2
    if mesh.colours is not None:
        columns.append(mesh.colours.take(mesh.faces.take(corners), axis=0))
        scales += [_COLOUR_LENGTH / 255] * 3
    if mesh.face_textures is not None:
        columns.append(mesh.face_textures.take(corners // 3)[:, None])
    elif columns:
        columns.append(np.zeros((len(corners), 1), np.float32))
    return np.hstack(columns or [np.empty((0, 0))], dtype=np.float32), np.array(scales)


def _reduced(surface: Surface, goal: int) -> tuple[Surface, Ints]:
    """The surface after the collapses, and the vertex of the mesh that each point was."""
    surface, sources = compact(surface, np.arange(len(surface.points)))
    for last_resort in False, True:
        spare = 0
        while (surplus := len(surface.faces) - goal) > 0:
            now = begin_round(surface, last_resort=last_resort)
            pairs, costs = price_edges(surface, now)
            # A float's exponent sorts it to within a factor of two, in linear time.
            order = members(costs.view(np.int32) >> 23 & 255, 256)[0]
            share = min(_CAREFUL * math.sqrt(len(surface.faces) / goal), _BOLD)
            offers = min(int(share * 1.5 * len(surface.faces)), surplus)
            if collapse_edges(surface, now, pairs, order, offers, surplus + spare):
                surface, sources = compact(surface, sources)
            elif surplus == 1 and not spare:
                spare = 1
            else:
                break
    return surface, sources


def _as_mesh(original: Mesh, vertices: Floats, surface: Surface) -> Mesh:
    faces, values = surface.faces, surface.values
    uv = colours = materials = None
    if original.uv is not None:
        uv = values[:, :2].reshape(-1, 3, 2)
    if original.face_textures is not None:
        materials = values[::3, -1]
    if original.colours is not None:
        at_corners = np.rint(values[:, -4:-1])
        faces, corners = split_vertices(faces, len(vertices), at_corners)
        vertices, colours = vertices[surface.faces.take(corners)], at_corners[corners].astype("u1")
    textures = original.materials
    return Mesh(vertices, faces, colours, uv, textures, materials, up=original.up)
