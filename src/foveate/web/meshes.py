"""The routes for meshes: attention on the surface, simplification, and their files."""

from dataclasses import dataclass

import numpy as np
from fastapi import APIRouter
from pydantic import Field

from foveate.core.arrays import Floats
from foveate.core.mesh import Mesh
from foveate.core.prediction import Prediction
from foveate.core.view_sets import Angles
from foveate.plot.colours import COLOURS, ColourScale
from foveate.plot.surface import refined, surface_scale
from foveate.report.mesh_viewer import framing, pack_mesh
from foveate.report.prediction_card import half_area, per_cent
from foveate.report.viewer_mesh import ViewerMesh, in_viewer
from foveate.web.pictures import ColouredMap
from foveate.web.responses import Binary, written
from foveate.web.state import AppState

MAX_DRAWN_FACES = 500_000
_COARSE_FACES = 25_000


class SimplifiedMesh(ColouredMap):
    faces: int | None = Field(default=None, ge=1)
    """With a number, the mesh is simplified to it."""


@dataclass(frozen=True, eq=False)
class MeshAttention:
    mesh: Mesh
    values: Floats
    scale: ColourScale
    best: Angles
    half_area: float
    drawn: ViewerMesh

    @classmethod
    def of(cls, original: Mesh, prediction: Prediction) -> "MeshAttention":
        from foveate.surface.viewpoint import best_viewpoint

        mesh, values = refined(original, prediction)
        scale, best = surface_scale(mesh, values), best_viewpoint(mesh, values)
        drawn = ViewerMesh.of(mesh, values).within(MAX_DRAWN_FACES)
        return cls(mesh, values, scale, best, half_area(values, mesh.subject_areas), drawn)

    def transferred_to(self, other: Mesh) -> ViewerMesh:
        """A simplified copy, with the attention nearest to each of its vertices."""
        from scipy.spatial import KDTree

        points = in_viewer(self.mesh, other.vertices)
        nearest = KDTree(self.drawn.points, balanced_tree=False).query(points)[1]
        return ViewerMesh.of(other, self.drawn.values[nearest], self.mesh).within(MAX_DRAWN_FACES)


def mesh_routes(state: AppState) -> APIRouter:
    routes = APIRouter()

    def attended(asked: ColouredMap) -> MeshAttention:
        mesh, prediction = state.mesh(asked), state.prediction(asked.choice)
        return state.cached(asked.choice, "surface", lambda: MeshAttention.of(mesh, prediction))

    def simplified(asked: ColouredMap, faces: int) -> Mesh:
        from foveate.surface.simplify import simplify

        mesh, weights = state.mesh(asked), state.prediction(asked.choice).map
        return state.cached(asked.choice, faces, lambda: simplify(mesh, faces, weights))

    @routes.post("/mesh")
    def surface(asked: SimplifiedMesh) -> Binary:
        whole = attended(asked)
        mesh = simplified(asked, asked.faces) if asked.faces else state.mesh(asked)
        drawn = whole.transferred_to(mesh) if asked.faces else whole.drawn
        scale = ColourScale(max(asked.top, whole.scale.top))
        facts = {
            "vertex_count": len(mesh.vertices),
            "face_count": len(mesh.faces),
            "half_area": per_cent(whole.half_area),
            "best_deg": whole.best,
            "top": scale.top,
            "ticks": scale.ticks,
            **framing(whole.mesh, whole.best),
        }
        coarse = drawn.within(_COARSE_FACES) if len(drawn.faces) > 2 * _COARSE_FACES else None
        return Binary(pack_mesh(drawn, scale, facts, coarse))

    @routes.post("/mesh.glb")
    def mesh_file(asked: SimplifiedMesh) -> Binary:
        """The simplified mesh in its own colours, or else the whole one in those of attention."""
        from foveate.io.meshes.glb_writer import write_glb

        if faces := asked.faces:
            return written(".glb", lambda path: write_glb(path, simplified(asked, faces)))
        whole = attended(asked)
        colours = COLOURS.take(whole.scale.levels(whole.values), axis=0)
        return written(".glb", lambda path: write_glb(path, whole.mesh, colours, whole.values))

    @routes.post("/values.npy")
    def values_file(asked: ColouredMap) -> Binary:
        return written(".npy", lambda path: np.save(path, state.prediction(asked.choice).map))

    return routes
