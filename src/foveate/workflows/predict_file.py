"""Predicting one picture or mesh, and writing its files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foveate.core.display import DESKTOP, Display, Point, require_possible_scale
from foveate.core.errors import InputError
from foveate.core.image import Image
from foveate.core.mesh import Mesh
from foveate.core.phrases import count
from foveate.core.training_set import FITTED_COLUMN
from foveate.core.view_sets import ViewSet, standard_name
from foveate.io.stimulus import read
from foveate.models.base import SaliencyModel
from foveate.report import image_result, mesh_result
from foveate.report.prediction_card import PredictionFiles
from foveate.study.camera_file import CameraFile, views_of
from foveate.workflows.default_models import NamedModel

_SEEN = {"turntable": "Seen on a turntable, front first.", "around": "Seen from all around."}


@dataclass(frozen=True)
class Request:
    image_model: NamedModel
    mesh_model: NamedModel
    gaze: Sequence[Point] = ()
    px_per_deg: float | None = None
    display: Display | None = None
    up: str = "y"
    views: ViewSet | CameraFile | None = None
    notice: str = ""
    """A warning for the top of the page."""

    @property
    def seen(self) -> str:
        """The viewing size in words."""
        if self.px_per_deg:
            return f"{self.px_per_deg:g} pixels per degree"
        display = self.display or DESKTOP
        return f"{display.placement} on {display.screen}{'' if self.display else ' (assumed)'}"


def predict_file(
    path: Path, model: SaliencyModel, request: Request, path_for: Callable[[str], Path]
) -> PredictionFiles:
    if path.is_dir():
        raise InputError(path, "this folder holds no picture or mesh that foveate reads.")
    stimulus = read(path, up=request.up)
    if isinstance(stimulus, Image):
        if request.px_per_deg:
            require_possible_scale(stimulus.shape, request.px_per_deg)
        image = stimulus.seen(px_per_deg=request.px_per_deg, display=request.display)
        gaze = np.array(request.gaze, float).reshape(-1, 2)
        prediction = model.predict(image)
        result = image_result.write_image_result(image, prediction, gaze, request.seen, path_for)
        # These maps may be scored later, as a folder.
        if (is_fitted := model.was_fitted_on(image)) is not False:
            result.facts[FITTED_COLUMN] = "true" if is_fitted else "unknown"
        return result
    return _predict_mesh(stimulus, model, views_of(path, request.views), request, path_for)


def _predict_mesh(
    mesh: Mesh,
    model: SaliencyModel,
    views: ViewSet | None,
    request: Request,
    path_for: Callable[[str], Path],
) -> PredictionFiles:
    """The gaze and the viewing size are in a camera's pixels, so a turntable ignores them."""
    from foveate.models.surface_prediction import CameraPrediction, SurfacePrediction
    from foveate.surface.render import Renderer

    # Held until the pictures are drawn, so that they and the model share one set-up.
    _renderer = Renderer.shared(mesh)
    if standard := standard_name(views or "turntable"):
        prediction = model.predict(mesh, views=views)
        seen = _SEEN[standard] if isinstance(prediction, SurfacePrediction) else ""
    else:
        prediction = model.predict(
            mesh, views=views, px_per_deg=request.px_per_deg, display=request.display
        )
        seen = f"Seen through {count(len(prediction.cameras), 'camera')}."
    if len(request.gaze) and isinstance(prediction, CameraPrediction):
        image_result.require_on_picture(np.array(request.gaze), prediction.view)
        prediction = prediction.after(request.gaze)
        seen += " This is the next fixation after the given gaze."
    elif len(request.gaze):
        seen += " The gaze is not used: on a mesh it needs one camera."
    return mesh_result.write_mesh_result(mesh, prediction, path_for, seen)
