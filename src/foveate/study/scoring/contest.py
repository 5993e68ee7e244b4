"""All the models and references, one stimulus at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from foveate.core.errors import FoveateError, UsageError, explain
from foveate.core.image import Image
from foveate.core.prediction import Model, Prediction
from foveate.core.view import View
from foveate.gaze.saccades import Saccades
from foveate.metrics.references import CentreBias, Gaze, OtherViewers, SaccadePrior
from foveate.models.own import predict_picture
from foveate.study.scoring import likeness
from foveate.study.scoring.area_scores import Share, predicted_shares
from foveate.study.scoring.judge import Judge, Marks, compare_maps
from foveate.study.scoring.names import CENTRE, VIEWERS, VIEWERS_NEXT, static_name
from foveate.study.study import Study

MAX_SHUFFLED_FIXATIONS = 60_000


@dataclass(frozen=True)
class Options:
    accuracy_deg: float = 0.5
    sigma_deg: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if not (0 <= self.accuracy_deg <= 10 and 0 < self.sigma_deg <= 10):
            raise UsageError("accuracy_deg and sigma_deg are visual angles, from 0 to 10.")


@dataclass
class Round:
    """The outcome on one stimulus."""

    marks: dict[str, Marks] = field(default_factory=dict)
    likeness: list[dict[str, Any]] = field(default_factory=list)
    failures: dict[str | None, str] = field(default_factory=dict)
    """Why a model has no marks; under None, why the stimulus could not be used."""
    off_mesh: int = 0
    area_shares: list[Share] = field(default_factory=list)


class Contest:
    def __init__(self, study: Study, models: Mapping[str, Model], options: Options) -> None:
        self._study, self._models, self._options = study, models, options
        self._gaze = [_gaze(study, name) for name in study.names]
        self.centre_bias = CentreBias(self._gaze)
        self.viewers = OtherViewers(self._gaze, self.centre_bias)
        # The nudge keeps a whole-numbered coordinate in its pixel when it is scaled back.
        relative = np.vstack([gaze.points / gaze.shape[::-1] for gaze in self._gaze]) + 1e-12
        owner = np.repeat(np.arange(len(self._gaze)), [len(gaze.points) for gaze in self._gaze])
        pool = np.random.default_rng(options.seed).permutation(len(owner))[:MAX_SHUFFLED_FIXATIONS]
        self._pool, self._pool_owner = relative[pool], owner[pool]

    @cached_property
    def _prior(self) -> SaccadePrior:
        return SaccadePrior(self._gaze)

    def judge(self, n: int, image: Image) -> Judge:
        return Judge(
            self._gaze[n],
            self._study.scanpaths(self._study.names[n]),
            self._pool.compress(self._pool_owner != n, axis=0),
            self.centre_bias.density(n),
            image.foreground if isinstance(image, View) else None,
            self._options.accuracy_deg,
            self._options.sigma_deg,
        )

    def play(self, n: int) -> Round:
        name = self._study.names[n]
        try:
            image = self._study.stimulus(name)
        except (FoveateError, MemoryError) as error:
            return Round(failures={None: explain(error, self._study.shown[name].path)})
        judge = self.judge(n, image)
        outcome, predictions = Round(off_mesh=int(judge.is_off_mesh.sum())), {}
        for label, model in self._models.items():
            try:
                prediction = predict_picture(model, image)
                outcome.marks |= _mark_model(judge, label, prediction)
                predictions[label] = prediction
            except (FoveateError, MemoryError) as error:
                outcome.failures[label] = explain(error)
        if not predictions:
            return outcome
        uses_gaze = any(prediction.next_fixation for prediction in predictions.values())
        if self.centre_bias.is_estimable(n):
            predictions[CENTRE] = Prediction(self.centre_bias.density(n), image, is_density=True)
            outcome.marks[CENTRE] = judge.static(predictions[CENTRE], judge.gaze.grid)
        outcome.area_shares = predicted_shares(self._study, name, predictions)
        outcome.marks |= self._mark_viewers(n, judge, image, uses_gaze)
        scanpaths, seed = self._study.scanpaths(name), [self._options.seed, n]
        outcome.likeness = likeness.compare(predictions, scanpaths, image, uses_gaze, seed)
        return outcome

    def _mark_viewers(
        self, n: int, judge: Judge, image: Image, uses_gaze: bool
    ) -> dict[str, Marks]:
        viewer, grid = judge.gaze.viewer, judge.gaze.grid
        halves = [np.flatnonzero(viewer % 2 == side) for side in (0, 1)]
        if not len(halves[1]):
            return {}
        marks = {VIEWERS: judge.blank()}
        if uses_gaze and self._prior.is_estimable(n):
            marks[VIEWERS_NEXT] = judge.blank()
        for rows, density in self.viewers.each_left_out(n):
            judge.some(marks[VIEWERS], rows, density)
            if VIEWERS_NEXT in marks:
                weighted = self._prior.times(n, density)
                prediction = Prediction(density, image, next_fixation=weighted, is_density=True)
                judge.by_history(prediction, marks[VIEWERS_NEXT], rows, grid)
        # One viewer makes no map, so whole maps are compared between halves of the viewers.
        pairs = zip(halves, self.viewers.without(n, halves), strict=True)
        scores = [compare_maps(others, judge.human_map(rows, grid)) for rows, others in pairs]
        for one in marks.values():
            one.per_map = np.mean(scores, axis=0).tolist()
        return marks


def _mark_model(judge: Judge, label: str, prediction: Prediction) -> dict[str, Marks]:
    static = judge.static(prediction, judge.full_size)
    if prediction.next_fixation is None:
        return {label: static}
    marks = judge.blank()
    marks.per_map = static.per_map
    judge.by_history(prediction, marks, np.arange(len(judge.gaze.points)), judge.full_size)
    return {label: marks, static_name(label): static}


def _gaze(study: Study, name: str) -> Gaze:
    scanpaths, viewing = study.scanpaths(name), study.viewing(name)
    saccades = Saccades.of(scanpaths, viewing)
    subjects = np.array([path.subject for path in scanpaths])[saccades.scanpath]
    return Gaze(study.shape(name), viewing, saccades, np.unique(subjects, return_inverse=True)[1])
