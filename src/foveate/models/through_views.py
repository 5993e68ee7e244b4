"""Any model of pictures as a model of meshes: it is shown views, and its maps are lifted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError
from foveate.core.mesh import UP_AXES, Mesh
from foveate.core.model_file import SHIPPED, ModelFile
from foveate.core.prediction import Prediction
from foveate.core.threads import Result, in_threads
from foveate.core.tours import TOUR_DEG, TOUR_PX, Views, cameras_for, tour_name
from foveate.core.view import Camera, View
from foveate.models.on_surface import FromOneCamera, OnSurface, on_foreground
from foveate.surface.cues import depth_cues
from foveate.surface.lift import Sight
from foveate.surface.render import Renderer

WEIGHTS = SHIPPED / "tour.safetensors"
CUES = ("nearness", "prominence", "hold", "front")
"""On a tour, the first two weigh the pixels of a view, and the last two weigh the views."""
_BACKGROUND = 30

OnView = Callable[[View], Prediction]


@dataclass(frozen=True, eq=False)
class Glance:
    """One view of a tour, and what a model made of it."""

    sight: Sight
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


def through_views(predict: OnView, mesh: Mesh, views: Views) -> Prediction:
    """Given cameras get equal time and the model's maps as they are. A tour adds `CUES`."""
    cameras = cameras_for(mesh, views)
    if tour := tour_name(views):
        # With no way up and no first view, no side is the front.
        weights = _shipped().arrays["cues"] * (1, 1, 1, tour == "turntable")
        return from_glances(mesh, glances(predict, mesh, cameras), weights.astype(np.float32))
    renderer = Renderer.shared(mesh)
    if len(cameras) == 1:
        [view] = _seen([_shown(renderer, cameras[0])])
        return FromOneCamera(view, predict(view))

    def look(camera: Camera) -> tuple[Sight, Floats] | None:
        view = _shown(renderer, camera)
        return (Sight.of(view), on_foreground(view, predict(view).values)) if view else None

    return OnSurface(mesh, _seen(in_threads(look, cameras)), cameras)


def glances(predict: OnView, mesh: Mesh, cameras: Sequence[Camera]) -> list[Glance]:
    renderer = Renderer.shared(mesh)

    def look(camera: Camera) -> Glance | None:
        if not (view := _shown(renderer, camera)):
            return None
        values = predict(view.seen(px_per_deg=TOUR_PX / TOUR_DEG)).values
        sight, density = Sight.of(view), view.density(values)
        cues = (density * view.coverage).sum(), -camera.axes[2] @ UP_AXES[mesh.up][2]
        pixel_cues = depth_cues(sight.depth_in_heights)
        return Glance(
            sight, on_foreground(view, density), view.coverage, pixel_cues, np.array(cues)
        )

    return _seen(in_threads(look, cameras))


def from_glances(mesh: Mesh, seen: Sequence[Glance], weights: Floats) -> Prediction:
    return OnSurface(mesh, [(glance.sight, glance.weighted(weights)) for glance in seen])


def _shown(renderer: Renderer, camera: Camera) -> View | None:
    """The view, unless the mesh is out of sight or edge-on."""
    view = renderer.render(camera, background=_BACKGROUND, coloured=True)
    return view if view.foreground.any() else None


def _seen(results: Iterable[Result | None]) -> list[Result]:
    if not (found := [result for result in results if result]):
        raise FoveateError(
            "No camera sees the mesh: it is out of the picture, edge-on, or thinner than a pixel. "
            "Choose other views, or the model lee."
        )
    return found


def tour_was_fitted_on(mesh: Mesh) -> bool:
    return any(each.holds(mesh) for each in _shipped().fitted_on or ())


@cache
def _shipped() -> ModelFile:
    return ModelFile.load(WEIGHTS)
