"""All the models and references, one stimulus at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from foveate.core.errors import FoveateError, UsageError, explain
from foveate.core.image import Image
from foveate.core.prediction import Prediction
from foveate.core.view import View
from foveate.evaluate import scanpath_similarity
from foveate.evaluate.area_scores import Share, predicted_shares
from foveate.evaluate.fixation_scorer import FixationScorer, MetricValues, human_map
from foveate.evaluate.row_names import CENTRE, VIEWERS, VIEWERS_NEXT, static_name
from foveate.gaze.saccades import Saccades
from foveate.metrics.distribution import compare
from foveate.metrics.references import CentreBias, OtherViewers, SaccadePrior, StimulusGaze
from foveate.models.base import SaliencyModel
from foveate.study.study import Study

MAX_SHUFFLED_FIXATIONS = 60_000


@dataclass(frozen=True)
class ScoringOptions:
    accuracy_deg: float = 0.5
    sigma_deg: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if not (0 <= self.accuracy_deg <= 10 and 0 < self.sigma_deg <= 10):
            raise UsageError("accuracy_deg and sigma_deg are visual angles, from 0 to 10.")


@dataclass
class StimulusResult:
    """The outcome on one stimulus."""

    marks: dict[str, MetricValues] = field(default_factory=dict)
    likeness: list[dict[str, Any]] = field(default_factory=list)
    failures: dict[str | None, str] = field(default_factory=dict)
    """Why a model has no marks; under None, why the stimulus could not be used."""
    off_mesh: int = 0
    area_shares: list[Share] = field(default_factory=list)
    fitted: dict[str, bool | None] = field(default_factory=dict)
    """Whether each model was fitted on this stimulus; None if it cannot tell."""


class StimulusJob:
    """The gaze on one stimulus. It travels with its job, so that no worker holds the study's."""

    def __init__(self, study: Study, number: int) -> None:
        self.name = name = study.names[number]
        self.scanpaths, viewing = study.scanpaths(name), study.viewing(name)
        saccades = Saccades.of(self.scanpaths, viewing)
        subjects = np.array([path.subject for path in self.scanpaths])[saccades.scanpath]
        viewer = np.unique(subjects, return_inverse=True)[1]
        self.gaze = StimulusGaze(number, study.shape(name), viewing, saccades, viewer)


def entries_of(study: Study) -> list[StimulusJob]:
    return [StimulusJob(study, number) for number in range(len(study.names))]


class Evaluator:
    def __init__(
        self,
        study: Study,
        entries: Sequence[StimulusJob],
        models: Mapping[str, SaliencyModel],
        options: ScoringOptions,
    ) -> None:
        self._study = replace(study, fixations=pl.DataFrame(), recorded=None)
        self._models, self._options = models, options
        stimuli = [entry.gaze for entry in entries]
        self.centre_bias = CentreBias(stimuli)
        self.viewers = OtherViewers(stimuli, self.centre_bias)
        self._prior = SaccadePrior(stimuli)
        # The nudge keeps a whole-numbered coordinate in its pixel when it is scaled back.
        relative = np.vstack([gaze.points / gaze.shape[::-1] for gaze in stimuli]) + 1e-12
        owner = np.repeat(np.arange(len(stimuli)), [len(gaze.points) for gaze in stimuli])
        pool = np.random.default_rng(options.seed).permutation(len(owner))[:MAX_SHUFFLED_FIXATIONS]
        self._pool, self._pool_owner = relative[pool], owner[pool]

    def judge(self, entry: StimulusJob, image: Image) -> FixationScorer:
        return FixationScorer(
            entry.gaze,
            entry.scanpaths,
            self._pool.compress(self._pool_owner != entry.gaze.number, axis=0),
            self.centre_bias.density(entry.gaze),
            image.foreground if isinstance(image, View) else None,
            self._options.accuracy_deg,
            self._options.sigma_deg,
        )

    def play(self, entry: StimulusJob) -> StimulusResult:
        name, gaze = entry.name, entry.gaze
        try:
            image = self._study.stimulus(name)
        except (FoveateError, MemoryError) as error:
            return StimulusResult(failures={None: explain(error, self._study.shown[name].path)})
        judge = self.judge(entry, image)
        outcome, predictions = StimulusResult(off_mesh=int(judge.is_off_mesh.sum())), {}
        for label, model in self._models.items():
            try:
                prediction = model.predict(image)
                outcome.marks |= _mark_model(judge, label, prediction)
                predictions[label] = prediction
                outcome.fitted[label] = model.was_fitted_on(image)
            except (FoveateError, MemoryError) as error:
                outcome.failures[label] = explain(error)
        if not predictions:
            return outcome
        uses_gaze = any(prediction.next_fixation for prediction in predictions.values())
        outcome.marks |= self._mark_references(judge, image, uses_gaze)
        if CENTRE in outcome.marks:
            predictions[CENTRE] = Prediction(self.centre_bias.density(gaze), image, is_density=True)
        outcome.area_shares = predicted_shares(self._study, name, predictions)
        seed = [self._options.seed, gaze.number]
        outcome.likeness = scanpath_similarity.compare(
            predictions, entry.scanpaths, image, uses_gaze, seed
        )
        return outcome

    def play_references(self, entry: StimulusJob, uses_gaze: bool) -> StimulusResult:
        """The references alone, which need no picture unless it shows a mesh."""
        is_view = entry.name in self._study.views.by_name
        image = self._study.stimulus(entry.name) if is_view else Image([[0]], entry.gaze.viewing)
        return StimulusResult(self._mark_references(self.judge(entry, image), image, uses_gaze))

    def _mark_references(
        self, judge: FixationScorer, image: Image, uses_gaze: bool
    ) -> dict[str, MetricValues]:
        marks, gaze = {}, judge.gaze
        if self.centre_bias.is_estimable(gaze):
            centre = Prediction(self.centre_bias.density(gaze), image, is_density=True)
            marks[CENTRE] = judge.static(centre, gaze.grid)
        return marks | self._mark_viewers(judge, image, uses_gaze)

    def _mark_viewers(
        self, judge: FixationScorer, image: Image, uses_gaze: bool
    ) -> dict[str, MetricValues]:
        gaze, viewer, grid = judge.gaze, judge.gaze.viewer, judge.gaze.grid
        halves = [np.flatnonzero(viewer % 2 == side) for side in (0, 1)]
        if not len(halves[1]):
            return {}
        marks = {VIEWERS: judge.blank()}
        if uses_gaze and self._prior.is_estimable(gaze):
            marks[VIEWERS_NEXT] = judge.blank()
        for rows, density in self.viewers.each_left_out(gaze):
            judge.some(marks[VIEWERS], rows, density)
            if VIEWERS_NEXT in marks:
                weighted = self._prior.times(gaze, density)
                prediction = Prediction(density, image, next_fixation=weighted, is_density=True)
                judge.by_history(prediction, marks[VIEWERS_NEXT], rows, grid)
        # One viewer makes no map, so whole maps are compared between halves of the viewers.
        pairs = zip(halves, self.viewers.without(gaze, halves), strict=True)
        scores = [
            compare(others, human_map(gaze, rows, grid, self._options.sigma_deg))
            for rows, others in pairs
        ]
        setting = self.viewers.setting(gaze.number)
        influence = judge.influence.on_halves(*setting, self.centre_bias.density(gaze))
        for one in marks.values():
            one.per_viewer = np.mean(scores, axis=0) + influence
        return marks


def _mark_model(
    judge: FixationScorer, label: str, prediction: Prediction
) -> dict[str, MetricValues]:
    static = judge.static(prediction, judge.full_size)
    if prediction.next_fixation is None:
        return {label: static}
    marks = judge.blank()
    marks.per_viewer = static.per_viewer
    judge.by_history(prediction, marks, np.arange(len(judge.gaze.points)), judge.full_size)
    return {label: marks, static_name(label): static}
