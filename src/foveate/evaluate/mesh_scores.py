"""Scoring models on meshes with gaze per vertex."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import polars as pl

from foveate.core.errors import FoveateError, explain
from foveate.core.mesh import Mesh
from foveate.core.prediction import Prediction
from foveate.core.view_sets import ViewSet, cameras_for
from foveate.evaluate.estimates import cells_of, estimate, model_differences
from foveate.evaluate.training_overlap import TrainingOverlap
from foveate.io.vertex_gaze import SMOOTHING
from foveate.metrics.distribution import MEASURES
from foveate.metrics.on_surface import agreement
from foveate.models.base import SaliencyModel
from foveate.models.baselines import Uniform
from foveate.models.surface_prediction import SurfacePrediction
from foveate.models.through_views import cues_were_fitted_on
from foveate.runtime.cache import caching
from foveate.runtime.jobs import WORKER_DIED, run_jobs
from foveate.study.camera_file import CameraFile, views_of
from foveate.study.vertex_gaze_study import VertexGazeStudy
from foveate.surface.render import Renderer

VISIBILITY = "visibility"
"""The reference: viewers who look anywhere on the mesh, for the same time in each view."""


@dataclass(frozen=True)
class MeshTrial:
    """Models, the meshes to try them on, and how those were shown."""

    meshes: VertexGazeStudy
    models: Mapping[str, SaliencyModel]
    views: ViewSet | CameraFile | None

    def predict(self, model: str, name: str, mesh: Mesh) -> Prediction:
        views = views_of(self.meshes.folder / name, self.views)
        if model == VISIBILITY:
            return Uniform().predict(mesh, views=cameras_for(mesh, views or "turntable"))
        return self.models[model].predict(mesh, views=views)


@dataclass(frozen=True, repr=False)
class MeshScores:
    trial: MeshTrial
    stimuli: pl.DataFrame
    """A row per model and mesh: `cc`, `similarity` and `kl`."""
    failures: pl.DataFrame
    """`model` (null for all), `stimulus` and `reason`."""
    overlap: TrainingOverlap

    @cached_property
    def summary(self) -> pl.DataFrame:
        """A row per model: means over meshes, with 95% intervals."""
        counts = self.stimuli.group_by("model", maintain_order=True).len("stimuli")
        means = estimate(self._cells, ["model"], MEASURES, "stimuli")
        return self.overlap.marked(counts.hstack(means.drop("model")))

    @cached_property
    def differences(self) -> pl.DataFrame:
        """`model` less `other`, for each pair and metric, on the meshes that both have."""
        cells = self.overlap.comparable(self._cells)
        return self.overlap.marked(model_differences(cells, MEASURES, "stimuli"))

    @cached_property
    def _cells(self) -> pl.DataFrame:
        """The gaze comes summed over its viewers, who therefore cannot be resampled."""
        return cells_of(self.stimuli.with_columns(subject=pl.lit("")), MEASURES, "model")

    def __repr__(self) -> str:
        return f"<Scores of {', '.join(self.trial.models)} on {self.trial.meshes.title}>"


@dataclass(frozen=True)
class _Marks:
    scores: list[tuple[str, list[float]]] = field(default_factory=list)
    failures: list[tuple[str | None, str]] = field(default_factory=list)
    fitted: dict[str, bool | None] = field(default_factory=dict)


def score_meshes(trial: MeshTrial, workers: int | None = None) -> MeshScores:
    names = list(trial.meshes.files)
    with caching():
        marked = run_jobs(
            "Scoring",
            partial(_mark, trial),
            names,
            _Marks,
            workers=workers,
            is_done=lambda marks: not marks.failures,
            lost=lambda _: _Marks(failures=[(None, WORKER_DIED)]),
        )
        marks = dict(zip(names, list(marked), strict=True))
    rows = [(model, name, *found) for name in names for model, found in marks[name].scores]
    failures = [(model, name, why) for name in names for model, why in marks[name].failures]
    if all(row[0] == VISIBILITY for row in rows):
        model, name, why = failures[0]
        raise FoveateError(f"Nothing could be scored. {f'{model} on ' * bool(model)}{name}: {why}")
    order = [*trial.models, VISIBILITY]
    rows.sort(key=lambda row: order.index(str(row[0])))
    labels = dict.fromkeys(["model", "stimulus"], pl.String)
    stimuli = pl.DataFrame(rows, {**labels, **dict.fromkeys(MEASURES, pl.Float64)}, orient="row")
    overlap = TrainingOverlap.of({name: marks[name].fitted for name in names})
    failed = pl.DataFrame(failures, {**labels, "reason": pl.String}, orient="row")
    return MeshScores(trial, overlap.marked(stimuli), failed, overlap)


def _mark(trial: MeshTrial, name: str) -> _Marks:
    try:
        mesh, gaze = trial.meshes.read(name)
    except Exception as error:
        reason = explain(error, trial.meshes.folder / name)
        return _Marks(
            failures=[(None, reason.removeprefix(str(trial.meshes.folder)).lstrip("/\\"))]
        )
    marks = _Marks()
    # Held so that every model shares one set-up.
    _renderer = Renderer.shared(mesh)
    for model in *trial.models, VISIBILITY:
        try:
            prediction = trial.predict(model, name, mesh)
            marks.scores.append((model, agreement(mesh, gaze, prediction.map, SMOOTHING).tolist()))
            is_toured = isinstance(prediction, SurfacePrediction) and not prediction.cameras
            marks.fitted[model] = is_toured and cues_were_fitted_on(mesh)
        except Exception as error:
            marks.failures.append((model, explain(error)))
    return marks
