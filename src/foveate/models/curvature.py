"""Curvature alone, the baseline that mesh saliency should beat."""

from foveate.core.arrays import Floats
from foveate.core.mesh import Mesh
from foveate.models.base import MeshModel


class Curvature(MeshModel):
    """The magnitude of mean curvature."""

    name = "curvature"
    method = "the magnitude of the mesh's mean curvature"

    def per_vertex(self, mesh: Mesh) -> Floats:
        from foveate.surface.normalised_shape import Shape
        from foveate.surface.saliency import curvature_magnitude

        shape = Shape.of(mesh)
        return shape.to_vertices(curvature_magnitude(shape))
