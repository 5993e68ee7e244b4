"""From a study and some models to their scores."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import mode
from typing import Any

import polars as pl

from foveate.core.errors import FoveateError
from foveate.evaluate.accumulator import ScoreAccumulator
from foveate.evaluate.evaluator import Evaluator, ScoringOptions, StimulusResult
from foveate.evaluate.picture_scorer import StudyReferences, picture_jobs
from foveate.evaluate.row_names import REFERENCES, VISIBILITY, static_name
from foveate.evaluate.scores import Scores
from foveate.evaluate.training_overlap import TrainingOverlap
from foveate.models.base import SaliencyModel
from foveate.runtime.cache import caching
from foveate.runtime.jobs import WORKER_DIED, run_jobs
from foveate.study.study import Study
from foveate.study.vertex_gaze_study import VertexGazeStudy

# Fewer fixations are scored before processes have earned back their start.
_LEAST_FOR_PROCESSES = 5000


def score_study(
    study: Study, models: Mapping[str, SaliencyModel], options: ScoringOptions
) -> Scores:
    models = {name: model.for_stimuli(study.names) for name, model in models.items()}
    evaluator: Evaluator[Any]
    jobs: Sequence[object]
    if isinstance(study, VertexGazeStudy):
        from foveate.evaluate.surface_scorer import SurfaceScorer

        evaluator = Evaluator(models, partial(SurfaceScorer, study, options))
        jobs, viewers_setting = study.names, None
    else:
        references = StudyReferences(study, jobs := picture_jobs(study), options)
        evaluator = Evaluator(models, references.scorer)
        viewers_setting = mode(map(references.viewers.setting, range(len(jobs))))
    order = [name for model in models for name in (model, static_name(model))]
    totals = ScoreAccumulator(
        study, [*dict.fromkeys([*order, *REFERENCES, VISIBILITY])], options.metrics
    )
    with caching():
        for result in run_jobs(
            "Scoring",
            evaluator.evaluate,
            jobs,
            StimulusResult,
            is_done=lambda one: not one.failures,
            lost=lambda _: StimulusResult(failures={None: WORKER_DIED}),
            processes=_is_worth_processes(study, list(models.values())),
        ):
            totals.add(result)
    results = dict(zip(study.names, totals.results, strict=True))
    failures = _failures(study, results)
    if not totals.models:
        model, stimulus, reason = failures.row(-1)
        raise FoveateError(
            f"Nothing could be scored. {model or 'The study'} on {stimulus}: {reason}"
        )
    calibrated = totals.calibrate()
    overlap = TrainingOverlap.of({name: one.fitted for name, one in results.items()})
    return Scores(
        study,
        models,
        options,
        overlap.marked(totals.fixations()),
        totals.maps(),
        overlap.marked(totals.scanpaths()),
        failures,
        calibrated=calibrated,
        off_mesh=sum(one.off_mesh for one in totals.results),
        viewers_setting=viewers_setting,
        area_shares=[share for one in totals.results for share in one.area_shares],
        overlap=overlap,
        signatures={name: one.signatures for name, one in results.items()},
    )


def _is_worth_processes(study: Study, models: Sequence[SaliencyModel]) -> bool:
    """A map for each fixation is many small steps of Python, at which threads take turns."""
    is_long = len(study.targets) >= _LEAST_FOR_PROCESSES and any(one.uses_gaze for one in models)
    # Pictures in memory would be copied into each process.
    return is_long and study.folder.is_dir() and all(one.is_built_in for one in models)


def _failures(study: Study, results: Mapping[str, StimulusResult]) -> pl.DataFrame:
    pictures = study.folder / study.settings.stimuli.folder
    rows: list[tuple[str | None, str, str]] = [
        (None, str(error.path).removeprefix(f"{pictures}").lstrip("/\\"), error.reason)
        for error in study.failures
    ]
    for name, one in results.items():
        own = f"{study.shown[name].path}: " if name in study.shown else f"{study.folder}{os.sep}"
        rows += [(model, name, why.removeprefix(own)) for model, why in one.failures.items()]
    schema = dict.fromkeys(["model", "stimulus", "reason"], pl.String)
    return pl.DataFrame(rows, schema, orient="row")
