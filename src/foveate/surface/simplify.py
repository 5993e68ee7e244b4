"""Fewer triangles, kept where people look."""

import math
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.surface.importance import importance
from foveate.surface.layout import Layout
from foveate.surface.reduction import reduce


def simplify(
    mesh: Mesh, faces: int, weights: ArrayLike | None = None, *, max_error: float = math.inf
) -> Mesh:
    """Reduce a mesh by quadric edge collapse (Garland and Heckbert 1997).

    Its materials and groups are kept, and its colours, texture coordinates and normals follow the
    shape. For a glTF file's skins, animations and all else, use `simplify_file`.

    Parameters
    ----------
    mesh
        One that is small enough already is returned as it is.
    faces
        How many triangles to keep.
    weights
        Attention at each vertex, such as a prediction's `.map`; NaN counts as none.
    max_error
        A distance in the mesh's unit. More faces are kept if fewer would stray further than this.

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
    if not max_error > 0:
        raise UsageError(f"max_error is a distance above 0, not {max_error!r}.")
    weight = np.ones(len(mesh.vertices)) if weights is None else importance(mesh, weights)
    if faces >= len(mesh.faces):
        return mesh
    return reduce(mesh, Layout.of(mesh), int(faces), weight, max_error).mesh
