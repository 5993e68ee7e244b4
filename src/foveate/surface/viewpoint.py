"""The best viewpoint of Lee, Varshney and Jacobs (2005): the one that shows most attention."""

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Floats, Ints
from foveate.core.errors import UsageError
from foveate.core.mesh import UP_AXES, Mesh
from foveate.core.view_sets import Angles
from foveate.surface.cut_outs import CutOuts
from foveate.surface.normalised_shape import face_normals, subject_points
from foveate.surface.raster import draw, thinned, transform

_SAMPLES = 4096
_TEXELS = 128
_MERGE_ABOVE_FACES = 20_000
_STEPS_DEG = 15, 8, 4
_STEEPEST_DEG = 85


def best_viewpoint(mesh: Mesh, attention: ArrayLike) -> Angles:
    """The direction that shows most attention (Lee, Varshney and Jacobs 2005).

    The paper counts a grazing surface in full. Here it counts by the root of its cosine, so that a
    flat part is not shown edge-on.

    Parameters
    ----------
    mesh
        Angles are measured about its `up`.
    attention
        A value of 0 or more for each vertex. NaN counts as none.

    Returns
    -------
    tuple of float
        The azimuth and elevation in degrees, for `Camera.framing`.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> statue = fv.read(SAMPLES / "statue.ply")
    >>> angles = fv.best_viewpoint(statue, fv.model("curvature").predict(statue).map)
    >>> camera = fv.Camera.framing(statue, *angles)
    """
    values = np.nan_to_num(np.asarray(attention, float), posinf=-1)
    if values.shape != (len(mesh.vertices),) or values.min() < 0:
        raise UsageError(
            f"Give a finite value of 0 or more for each of the {len(mesh.vertices):,} vertices."
        )
    points, faces = subject_points(mesh) @ np.array(UP_AXES[mesh.up], float).T, mesh.faces.copy()
    found, places, normals = _attended(mesh, points, mesh.density(values))
    cut_outs = CutOuts.of(mesh)
    is_one_sided = cut_outs.is_one_sided[found] if cut_outs else False
    if len(faces) > _MERGE_ABOVE_FACES:
        points, faces, cut_outs = thinned(points, faces, cut_outs, 1.5 / _TEXELS)

    def shown(angles: Angles) -> float:
        matrix = _projection(*np.radians(angles))
        near, far = np.zeros((2, _TEXELS + 4, _TEXELS + 4), np.float32)
        no_ids = np.empty((0, 0), np.int32)
        draw(transform(points, matrix), faces, 0, near, far, no_ids, False, cut_outs)
        x, y, nearness = transform(places, matrix).T
        facing = normals @ matrix[2, :3]
        facing = np.where(is_one_sided, facing.clip(0), np.abs(facing))
        in_front = near[np.rint(y).astype(int), np.rint(x).astype(int)] - nearness
        is_seen = in_front * np.maximum(facing, 0.3) * _TEXELS < 1
        return round(float(np.sqrt(facing) @ is_seen), 3)

    # Ties go to the earliest, which is the front.
    best: Angles = max(
        ((turn, rise) for rise in (10, 40, -20, 70, -60) for turn in range(0, 360, 30)), key=shown
    )
    for step in _STEPS_DEG:
        moves = [(across, up) for across in (0, step, -step) for up in (0, step, -step)]
        nearby = [((best[0] + across) % 360, best[1] + up) for across, up in moves]
        best = max((angles for angles in nearby if abs(angles[1]) <= _STEEPEST_DEG), key=shown)
    return best


def _attended(mesh: Mesh, points: Floats, density: Floats) -> tuple[Ints, Floats, Floats]:
    """Faces, places and unit normals that each stand for an equal share of the attention."""
    # Where only scenery has attention, the subject counts evenly.
    amounts = sum(density.take(corner) for corner in mesh.faces.T) + 1e-30
    total = np.cumsum(mesh.subject_face_areas * amounts)
    found = total.searchsorted((np.arange(_SAMPLES) + 0.5) / _SAMPLES * total[-1])
    faces = mesh.faces[found]
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), _SAMPLES)
    normals = face_normals(points, faces).astype(float)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
    return found, np.einsum("pk,pkc->pc", weights, points[faces]), normals


def _projection(azimuth: float, elevation: float) -> Floats:
    """Orthographic, for points given as right, up and front."""
    right = np.array([np.cos(azimuth), 0, -np.sin(azimuth)])
    towards = np.cos(elevation) * np.cross(right, (0, 1, 0)) + (0, np.sin(elevation), 0)
    matrix = np.zeros((4, 4))
    matrix[:3, :3] = right * _TEXELS, np.cross(right, towards) * _TEXELS, towards
    matrix[:, 3] = _TEXELS / 2 + 1.5, _TEXELS / 2 + 1.5, 1, 1
    return matrix
