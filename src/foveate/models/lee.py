"""Lee, Varshney and Jacobs's mesh saliency."""

from foveate.core.arrays import Floats
from foveate.core.mesh import Mesh
from foveate.models.base import MeshModel


class Lee(MeshModel):
    """Places whose curvature differs from their surroundings', at five scales."""

    name = "lee"
    method = "the mesh saliency of Lee et al. (2005)"

    def per_vertex(self, mesh: Mesh) -> Floats:
        from foveate.surface.normalised_shape import Shape
        from foveate.surface.saliency import mesh_saliency

        shape = Shape.of(mesh)
        return shape.to_vertices(mesh_saliency(shape))
