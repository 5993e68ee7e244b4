"""Ambient occlusion by ray casting (Zhukov, Iones and Kronin 1998; Landis 2002)."""

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError, UsageError
from foveate.core.mesh import Mesh
from foveate.runtime.compiled import kernel
from foveate.runtime.threads import in_threads
from foveate.surface.normalised_shape import Shape

_RAYS_AT_ONCE = 1 << 16
_LIFT = 2e-5
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def ambient_occlusion(mesh: Mesh, *, rays: int = 128) -> Floats:
    """The cosine-weighted share of the sky that each vertex sees: 1 in the open, 0 shut in.

    The side taken is the outer one, whatever the winding. An unused vertex gets 0.
    """
    if rays < 1:
        raise UsageError(f"rays must be at least 1, not {rays}.")
    try:
        from embreex.mesh_construction import TriangleMesh
        from embreex.rtcore_scene import EmbreeScene
    except ImportError:
        raise FoveateError(
            "Ray casting needs the embreex package, which has no build for Linux on ARM. "
            "Rendering and the models work without it."
        ) from None

    shape = Shape.of(mesh)
    normals = shape.point_normals()
    scene = EmbreeScene()
    TriangleMesh(scene=scene, vertices=shape.points.astype(np.float32), indices=shape.faces)
    pattern = ray_pattern(rays)
    step = max(1, _RAYS_AT_ONCE // rays)

    def cast(start: int) -> Floats:
        block = slice(start, start + step)
        origins, directions = fan_out(shape.points[block], normals[block], pattern)
        missed = scene.run(origins, directions, query="OCCLUDED") < 0
        return np.asarray(np.count_nonzero(missed.reshape(-1, rays), axis=1) / rays)

    # The first query builds the scene, which threads must not do together.
    first = cast(0)
    return shape.to_vertices(
        np.concatenate([first, *in_threads(cast, range(step, len(normals), step))])
    )


def ray_pattern(rays: int) -> Floats:
    """(3, rays): directions about +Z, spread evenly by their cosine."""
    rank = np.arange(rays)
    disc = np.sqrt((rank + 0.5) / rays) * np.exp(1j * GOLDEN_ANGLE * rank)
    return np.array([disc.real, disc.imag, np.sqrt(1 - np.abs(disc) ** 2)])


@kernel()
def fan_out(points: Floats, normals: Floats, pattern: Floats) -> tuple[Floats, Floats]:
    """Origins and directions of the rays in `pattern`, (3, rays), turned to each normal."""
    rays = pattern.shape[1]
    origins = np.empty((len(points) * rays, 3), np.float32)
    directions = np.empty((len(points) * rays, 3), np.float32)
    for n in range(len(points)):
        x, y, z = normals[n, 0], normals[n, 1], normals[n, 2]
        z = z if x or y or z else 1.0
        # Duff and others (2017), Building an orthonormal basis, revisited.
        sign = 1.0 if z >= 0 else -1.0
        a = -1 / (sign + z)
        first = 1 + sign * x * x * a, sign * x * y * a, -sign * x
        second = x * y * a, sign + y * y * a, -y
        for axis, outward in enumerate((x, y, z)):
            origin = points[n, axis] + _LIFT * outward
            u, v = first[axis], second[axis]
            for ray in range(rays):
                origins[n * rays + ray, axis] = origin
                directions[n * rays + ray, axis] = (
                    pattern[0, ray] * u + pattern[1, ray] * v + pattern[2, ray] * outward
                )
    return origins, directions
