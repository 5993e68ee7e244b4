"""Any model of pictures as a model of meshes: it is shown views, and its maps are lifted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError
from foveate.core.mesh import UP_AXES, Mesh
from foveate.core.prediction import Prediction
from foveate.core.view import Camera, View
from foveate.core.view_sets import STANDARD_DEG, STANDARD_PX, ViewSet, cameras_for, standard_name
from foveate.models.model_file import SHIPPED, ModelFile
from foveate.models.surface_prediction import CameraPrediction, SurfacePrediction, on_foreground
from foveate.runtime.threads import Result, in_threads
from foveate.surface.depth_cues import depth_cues
from foveate.surface.lift import DepthView
from foveate.surface.render import Renderer

WEIGHTS = SHIPPED / "view_cues.safetensors"
CUES = ("nearness", "prominence", "hold", "front")
"""In standard views, the first two weigh the pixels of a view, and the last two weigh the views."""
_BACKGROUND = 30

OnView = Callable[[View], Prediction]


@dataclass(frozen=True, eq=False)
class ViewPrediction:
    """One of the standard views, and what a model made of it."""

    depth_view: DepthView
    shares: Floats
    """See `on_foreground`."""
    coverage: Floats
    pixel_cues: Floats
    view_cues: Floats
    """The share of the model's map that the mesh holds, and the cosine to the mesh's front."""

    def weighted(self, weights: Floats) -> Floats:
        shares = self.shares * np.exp(np.einsum("k,kyx->yx", weights[:2], self.pixel_cues))
        dwell = np.exp(weights[2:] @ self.view_cues)
        return np.asarray(shares * (dwell / (shares * self.coverage).sum()))


def through_views(predict: OnView, mesh: Mesh, views: ViewSet) -> Prediction:
    """Given cameras get equal time and the model's maps as they are. Standard views add `CUES`."""
    cameras = cameras_for(mesh, views)
    if standard := standard_name(views):
        # With no way up and no first view, no side is the front.
        weights = _shipped().arrays["cues"] * (1, 1, 1, standard == "turntable")
        return weighted_sum(mesh, predict_views(predict, mesh, cameras), weights.astype(np.float32))
    renderer = Renderer.shared(mesh)
    if len(cameras) == 1:
        [view] = _seen([_shown(renderer, cameras[0])])
        return CameraPrediction(view, predict(view))

    def look(camera: Camera) -> tuple[DepthView, Floats] | None:
        view = _shown(renderer, camera)
        return (DepthView.of(view), on_foreground(view, predict(view).values)) if view else None

    return SurfacePrediction(mesh, _seen(in_threads(look, cameras)), cameras)


def predict_views(predict: OnView, mesh: Mesh, cameras: Sequence[Camera]) -> list[ViewPrediction]:
    renderer = Renderer.shared(mesh)

    def look(camera: Camera) -> ViewPrediction | None:
        whole = _shown(renderer, camera)
        if not whole or not (view := _without_scenery(whole)):
            return None
        values = predict(whole.seen(px_per_deg=STANDARD_PX / STANDARD_DEG)).values
        depth_view, density = DepthView.of(view), view.density(values)
        cues = (density * view.coverage).sum(), -camera.axes[2] @ UP_AXES[mesh.up][2]
        pixel_cues = depth_cues(depth_view.depth_in_heights)
        return ViewPrediction(
            depth_view, on_foreground(view, density), view.coverage, pixel_cues, np.array(cues)
        )

    return _seen(in_threads(look, cameras))


def weighted_sum(mesh: Mesh, predictions: Sequence[ViewPrediction], weights: Floats) -> Prediction:
    return SurfacePrediction(mesh, [(one.depth_view, one.weighted(weights)) for one in predictions])


def _shown(renderer: Renderer, camera: Camera) -> View | None:
    """The view, unless the mesh is out of sight or edge-on."""
    view = renderer.render(camera, background=_BACKGROUND, coloured=True)
    return view if view.foreground.any() else None


def _without_scenery(view: View) -> View | None:
    """The same picture with scenery counted as background, unless that hides the subject."""
    if not view.mesh.scenery.any():
        return view
    shown = view.foreground & ~view.mesh.scenery.take(view.faces)
    hits = np.where(shown, view.faces, -1), view.barycentric, view.coverage * shown
    subject = View(view.pixels, view.mesh, view.camera, *hits, cut_outs=view.cut_outs)
    return subject if shown.any() else None


def _seen(results: Iterable[Result | None]) -> list[Result]:
    if not (found := [result for result in results if result]):
        raise FoveateError(
            "No camera sees the mesh: it is out of the picture, edge-on, or thinner than a pixel. "
            "Choose other views, or the model lee."
        )
    return found


def cues_were_fitted_on(mesh: Mesh) -> bool:
    return any(each.holds(mesh) for each in _shipped().fitted_on or ())


@cache
def _shipped() -> ModelFile:
    return ModelFile.load(WEIGHTS)
