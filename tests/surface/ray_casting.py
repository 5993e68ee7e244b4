"""Ambient occlusion by casting rays with Embree: the oracle for the depth maps."""

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from foveate.surface.normalised_shape import Shape


def occlusion_by_rays(mesh, rays):
    shape, scene = Shape.of(mesh), EmbreeScene()
    TriangleMesh(scene=scene, vertices=shape.points.astype(np.float32), indices=shape.faces)
    normals = shape.point_normals()
    origins = (shape.points + 2e-5 * normals).astype(np.float32)
    # A normal plus a point spread evenly over the unit sphere is cosine-weighted about it.
    z = 1 - (2 * np.arange(rays) + 1) / rays
    around = np.sqrt(1 - z * z) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(rays))
    missed = sum(
        scene.run(origins, (normals + point).astype(np.float32), query="OCCLUDED") < 0
        for point in np.column_stack([around.real, around.imag, z])
    )
    return shape.to_vertices(missed / rays)
