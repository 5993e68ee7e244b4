"""Gaze per vertex beside each model's prediction."""

import numpy as np

from foveate.core.prediction import Prediction
from foveate.core.view import Camera
from foveate.evaluate.row_names import VISIBILITY
from foveate.evaluate.scores import Scores
from foveate.evaluate.surface_scorer import SurfaceScorer
from foveate.metrics.registry import METRICS
from foveate.plot.surface import BACKGROUND, paint, surface_scale
from foveate.report.formatting import number
from foveate.report.page import Picture
from foveate.study.vertex_gaze_study import VertexGazeStudy
from foveate.surface.viewpoint import best_viewpoint

_PICTURE_PX = 280


def surface_pictures(scores: Scores, study: VertexGazeStudy, name: str) -> list[Picture]:
    """From the side that shows most gaze."""
    scorer, metric = SurfaceScorer(study, scores.options, name), scores.metrics[0]
    mesh, angles = scorer.mesh, best_viewpoint(scorer.mesh, scorer.gaze)
    camera = Camera.framing(mesh, *angles, width=_PICTURE_PX, height=_PICTURE_PX)
    view = scorer.renderer.render(camera, background=BACKGROUND)
    maps = {"Recorded gaze": Prediction(np.nan_to_num(scorer.gaze), mesh)}
    for model, value in scores.stimuli.filter(stimulus=name).select("model", metric).rows():
        caption = f"{model}: {METRICS[metric].title} {number(value, metric)}"
        prediction = scorer.predict(scores.models.get(model))
        if model == VISIBILITY or scores.was_scored(prediction, model, name):
            maps[caption] = prediction
    painted = [
        Picture.of(caption, paint(view, each, surface_scale(mesh, each.map)))
        for caption, each in maps.items()
    ]
    return [Picture.of("The mesh", view.pixels), *painted]
