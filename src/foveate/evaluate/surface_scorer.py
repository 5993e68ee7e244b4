"""Scoring predictions on a mesh against its gaze per vertex."""

from foveate.core.prediction import Prediction
from foveate.core.view_sets import cameras_for
from foveate.evaluate.evaluator import MetricValues, ScoringOptions, StimulusResult
from foveate.evaluate.row_names import VISIBILITY
from foveate.io.vertex_gaze import SMOOTHING
from foveate.metrics.on_surface import agreement
from foveate.models.base import SaliencyModel
from foveate.models.baselines import Uniform
from foveate.models.surface_prediction import SurfacePrediction
from foveate.models.through_views import cues_were_fitted_on
from foveate.study.camera_file import views_of
from foveate.study.vertex_gaze_study import VertexGazeStudy
from foveate.surface.render import Renderer


class SurfaceScorer:
    def __init__(self, study: VertexGazeStudy, options: ScoringOptions, name: str) -> None:
        self.mesh, self.gaze = study.read(name)
        # Held so that every model shares one set-up.
        self.renderer = Renderer.shared(self.mesh)
        self._views, self._metrics = views_of(study.folder / name, options.views), options.metrics

    def predict(self, model: SaliencyModel | None) -> Prediction:
        """None is the reference: viewers who look anywhere on the mesh, equally in each view."""
        if model:
            return model.predict(self.mesh, views=self._views)
        cameras = cameras_for(self.mesh, self._views or "turntable")
        return Uniform().predict(self.mesh, views=cameras)

    def score(self, label: str, model: SaliencyModel | None, result: StimulusResult) -> Prediction:
        prediction = self.predict(model)
        found = agreement(self.mesh, self.gaze, prediction.map, SMOOTHING, self._metrics)
        result.values[label] = MetricValues(found[None])
        has_cues = isinstance(prediction, SurfacePrediction) and not prediction.cameras
        result.fitted[label] = has_cues and cues_were_fitted_on(self.mesh)
        return prediction

    def add_references(self, predictions: dict[str, Prediction], result: StimulusResult) -> None:
        self.score(VISIBILITY, None, result)
