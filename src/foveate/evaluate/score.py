"""Scoring models on a study."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from statistics import mode
from typing import Any

import polars as pl

from foveate.core.errors import FoveateError, UsageError
from foveate.core.view_sets import ViewSet
from foveate.evaluate.accumulator import ScoreAccumulator
from foveate.evaluate.evaluator import Evaluator, ScoringOptions, StimulusResult, entries_of
from foveate.evaluate.model_sources import ModelSource, named_models
from foveate.evaluate.row_names import REFERENCES, static_name
from foveate.evaluate.scores import Scores
from foveate.evaluate.training_overlap import TrainingOverlap
from foveate.runtime.cache import caching
from foveate.runtime.jobs import WORKER_DIED, run_jobs
from foveate.study.camera_file import CameraFile
from foveate.study.study import Study
from foveate.study.vertex_gaze_study import VertexGazeStudy


def score(
    study: Study | str | PathLike[str],
    models: ModelSource | Iterable[ModelSource] | Mapping[str, ModelSource],
    *,
    from_index: int | None = None,
    accuracy_deg: float = 0.5,
    sigma_deg: float = 1.0,
    rng: int = 0,
    workers: int | None = None,
    views: ViewSet | CameraFile | None = None,
    up: str = "y",
) -> Any:
    """Score models on a study's fixations, beside a centre bias and the other viewers.

    `from_index` leaves earlier fixations as history only. `accuracy_deg` is the tracker's
    accuracy in Kim's measure, and `sigma_deg` the blur of the human map in CC, similarity and KL.

    The result is `Scores`. A folder of meshes with gaze per vertex gives `MeshScores`, and only
    there do `views` and `up` apply.
    """
    options, chosen = ScoringOptions(accuracy_deg, sigma_deg, rng), named_models(models, REFERENCES)
    if not chosen:
        raise UsageError("Name at least one model to score.")
    if not isinstance(study, Study) and (meshes := VertexGazeStudy.find(Path(study), up)):
        from foveate.evaluate.mesh_scores import VISIBILITY, MeshTrial, score_meshes

        if from_index is not None:
            raise UsageError("from_index is for fixations, and these meshes have gaze per vertex.")
        return score_meshes(MeshTrial(meshes, named_models(chosen, [VISIBILITY]), views), workers)
    if views is not None or up != "y":
        raise UsageError("views and up are for a folder of meshes with gaze per vertex.")
    study = study if isinstance(study, Study) else Study.open(study)
    study = study if from_index is None else study.from_index(from_index)
    chosen = {name: model.for_stimuli(study.names) for name, model in chosen.items()}
    entries = entries_of(study)
    contest = Evaluator(study, entries, chosen, options)
    order = [name for model in chosen for name in (model, static_name(model))] + list(REFERENCES)
    ledger, rounds = ScoreAccumulator(study, order), []
    with caching():
        played = run_jobs(
            "Scoring",
            contest.play,
            entries,
            StimulusResult,
            workers=workers,
            is_done=lambda one: not one.failures,
            lost=lambda _: StimulusResult(failures={None: WORKER_DIED}),
        )
        for n, one in enumerate(played):
            ledger.add(n, one)
            rounds.append(replace(one, marks={}, likeness=[]))
    failures = _failures(study, rounds)
    if not ledger.models:
        model, stimulus, reason = failures.row(-1)
        raise FoveateError(
            f"Nothing could be scored. {model or 'The study'} on {stimulus}: {reason}"
        )
    calibrated = ledger.calibrate()
    overlap = TrainingOverlap.of(
        {name: one.fitted for name, one in zip(study.names, rounds, strict=True)}
    )
    return Scores(
        study,
        chosen,
        options,
        overlap.marked(ledger.fixations()),
        ledger.maps(),
        overlap.marked(ledger.scanpaths()),
        failures,
        calibrated=calibrated,
        off_mesh=sum(one.off_mesh for one in rounds),
        viewers_setting=mode(map(contest.viewers.setting, range(len(entries)))),
        area_shares=[share for one in rounds for share in one.area_shares],
        overlap=overlap,
    )


def _failures(study: Study, rounds: Sequence[StimulusResult]) -> pl.DataFrame:
    pictures = study.folder / study.settings.stimuli.folder
    rows: list[tuple[str | None, str, str]] = [
        (None, str(error.path).removeprefix(f"{pictures}").lstrip("/\\"), error.reason)
        for error in study.failures
    ]
    for name, one in zip(study.names, rounds, strict=True):
        rows += [(model, name, reason) for model, reason in one.failures.items()]
    schema = dict.fromkeys(["model", "stimulus", "reason"], pl.String)
    return pl.DataFrame(rows, schema, orient="row")
