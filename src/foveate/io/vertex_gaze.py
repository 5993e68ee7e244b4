"""Recorded gaze on a mesh: a .npy file with a value for each vertex of the mesh's file."""

from os import PathLike
from pathlib import Path

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import InputError
from foveate.core.mesh import Mesh
from foveate.runtime.files_read import note_read

SMOOTHING = 0.02
"""The Gaussian's sigma, as a share of the diagonal."""


def read_vertex_gaze(path: str | PathLike[str], mesh: Mesh, *, smoothed: bool = True) -> Floats:
    """Gaze as a float32 density with an area-weighted mean of 1; NaN where it is unmeasured.

    foveate's own `*.values.npy` files are densities already, and are known by that name or by
    their mean of 1. Any other file holds an amount at each vertex, such as seconds or fixations:
    that is divided by the vertex's area and, if `smoothed`, blurred by `SMOOTHING`.
    """
    path = Path(path)
    values = _values(path, len(mesh.vertices))
    measured = ~np.isnan(values) & (mesh.vertex_areas > 0)
    found, areas = values[measured], mesh.vertex_areas[measured]
    if not found.any():
        raise InputError(path, "it holds no gaze: every value on the surface is 0 or NaN.")
    areas = areas / areas.mean()
    has_unit_mean = abs(np.average(found, weights=areas) - 1) < 1e-5
    if not (has_unit_mean or path.name.lower().endswith(".values.npy")):
        amounts = found / found.max()
        found = amounts / areas
        if smoothed:
            from foveate.surface.blur import gaussian_means
            from foveate.surface.normalised_shape import subject_points

            points = subject_points(mesh)[measured]
            found = gaussian_means(points, areas, amounts, [SMOOTHING])[0].clip(0)
    density = np.full(len(values), np.nan, np.float32)
    density[measured] = found / np.average(found, weights=areas)
    return density


def _values(path: Path, count: int) -> Floats:
    try:
        stored = np.lib.format.open_memmap(note_read(path), mode="r").squeeze()
    except OSError as error:
        raise InputError(path, f"the file cannot be opened ({error.strerror}).") from None
    except (ValueError, EOFError):
        raise InputError(
            path, "this is not a whole .npy file of numbers. Save it with numpy.save."
        ) from None
    if stored.dtype.kind not in "biuf" or stored.shape != (count,):
        raise InputError(
            path,
            f"it must hold a number for each of the mesh's {count:,} vertices, but holds "
            f"{stored.dtype} shaped {stored.shape}. Use the mesh file that it was recorded on.",
        )
    values = np.array(stored, float)
    if (values < 0).any() or np.isinf(values).any():
        raise InputError(
            path, "gaze cannot be negative or infinite. Mark unmeasured vertices with NaN."
        )
    return values
