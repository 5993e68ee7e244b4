"""Scoring models on a picture, beside the references that the rest of the study gives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from foveate.core.arrays import Floats
from foveate.core.image import Image
from foveate.core.prediction import Prediction
from foveate.core.view import View
from foveate.evaluate import scanpath_similarity
from foveate.evaluate.area_scores import predicted_shares
from foveate.evaluate.evaluator import MetricValues, ScoringOptions, StimulusResult
from foveate.evaluate.fixation_scorer import FixationScorer
from foveate.evaluate.row_names import CENTRE, VIEWERS, VIEWERS_NEXT, static_name
from foveate.gaze.saccades import Saccades
from foveate.metrics.references import CentreBias, OtherViewers, SaccadePrior, StimulusGaze
from foveate.metrics.registry import METRICS
from foveate.models.base import SaliencyModel
from foveate.study.study import Study

MAX_SHUFFLED_FIXATIONS = 60_000


class PictureJob:
    """The gaze on one stimulus. It travels with its job, so that no worker holds the study's."""

    def __init__(self, study: Study, number: int) -> None:
        self.name = name = study.names[number]
        self.scanpaths, viewing = study.scanpaths(name), study.viewing(name)
        saccades = Saccades.of(self.scanpaths, viewing)
        subjects = np.array([path.subject for path in self.scanpaths])[saccades.scanpath]
        viewer = np.unique(subjects, return_inverse=True)[1]
        self.gaze = StimulusGaze(number, study.shape(name), viewing, saccades, viewer)


def picture_jobs(study: Study) -> list[PictureJob]:
    return [PictureJob(study, number) for number in range(len(study.names))]


class StudyReferences:
    """What each picture's scores need from the gaze on all the others."""

    def __init__(self, study: Study, jobs: Sequence[PictureJob], options: ScoringOptions) -> None:
        self.study = replace(study, fixations=pl.DataFrame(), recorded=None)
        self.options = options
        stimuli = [job.gaze for job in jobs]
        self.centre_bias = CentreBias(stimuli)
        self.viewers = OtherViewers(stimuli, self.centre_bias)
        self.prior = SaccadePrior(stimuli)
        # The nudge keeps a whole-numbered coordinate in its pixel when it is scaled back.
        relative = np.vstack([gaze.points / gaze.shape[::-1] for gaze in stimuli]) + 1e-12
        owner = np.repeat(np.arange(len(stimuli)), [len(gaze.points) for gaze in stimuli])
        pool = np.random.default_rng(options.seed).permutation(len(owner))[:MAX_SHUFFLED_FIXATIONS]
        self._pool, self._pool_owner = relative[pool], owner[pool]

    def elsewhere(self, gaze: StimulusGaze) -> Floats:
        """Other stimuli's fixations, as fractions of the width and height."""
        return np.asarray(self._pool.compress(self._pool_owner != gaze.number, axis=0))

    def scorer(self, job: PictureJob) -> "PictureScorer":
        return PictureScorer(self, job, self.study.stimulus(job.name))

    def score_alone(self, job: PictureJob, uses_gaze: bool) -> StimulusResult:
        """The references need no picture, unless it shows a mesh."""
        is_view = job.name in self.study.views.by_name
        image = self.study.stimulus(job.name) if is_view else Image([[0]], job.gaze.viewing)
        return StimulusResult(PictureScorer(self, job, image).references(uses_gaze))


class PictureScorer:
    def __init__(self, references: StudyReferences, job: PictureJob, image: Image) -> None:
        self._references, self._job, self._image = references, job, image
        self._centre = references.centre_bias.density(job.gaze)
        self.fixations = FixationScorer(
            job.gaze,
            job.scanpaths,
            references.elsewhere(job.gaze),
            self._centre,
            image.foreground if isinstance(image, View) else None,
            references.options,
        )

    def score(self, label: str, model: SaliencyModel, result: StimulusResult) -> Prediction:
        scorer, prediction = self.fixations, model.predict(self._image)
        static = scorer.static(prediction, scorer.full_size)
        if prediction.next_fixation is None:
            result.values[label] = static
        else:
            following = MetricValues(static.per_viewer)
            scorer.by_history(prediction, following, scorer.all_rows, scorer.full_size)
            result.values |= {label: following, static_name(label): static}
        result.fitted[label] = model.was_fitted_on(self._image)
        return prediction

    def add_references(self, predictions: dict[str, Prediction], result: StimulusResult) -> None:
        job, options = self._job, self._references.options
        uses_gaze = any(prediction.next_fixation for prediction in predictions.values())
        result.values |= self.references(uses_gaze)
        if CENTRE in result.values:
            predictions[CENTRE] = Prediction(self._centre, self._image, is_density=True)
        result.off_mesh = int(self.fixations.is_off_mesh.sum())
        result.area_shares = predicted_shares(self._references.study, job.name, predictions)
        similarities = options.metrics.of_kind("scanpath")
        # Unless they are asked for by name, scanpaths are drawn only where a model has its own.
        if not uses_gaze and len(options.metrics) == len(METRICS):
            similarities = ["position_agreement"]
        seed = options.seed, job.gaze.number
        result.scanpaths = scanpath_similarity.compare(
            predictions, job.scanpaths, self._image, similarities, seed
        )

    def references(self, uses_gaze: bool) -> dict[str, MetricValues]:
        gaze, scorer, image, found = self._job.gaze, self.fixations, self._image, {}
        viewers, prior = self._references.viewers, self._references.prior
        if self._references.centre_bias.is_estimable(gaze):
            centre = Prediction(self._centre, image, is_density=True)
            found[CENTRE] = scorer.static(centre, gaze.grid)
        if len(gaze.rows_of_viewers) < 2:
            return found
        found[VIEWERS] = MetricValues(scorer.between_halves(viewers))
        if uses_gaze and prior.is_estimable(gaze):
            found[VIEWERS_NEXT] = MetricValues(found[VIEWERS].per_viewer)
        for rows, density in viewers.each_left_out(gaze):
            scorer.measure(found[VIEWERS], rows, density)
            if VIEWERS_NEXT in found:
                weighted = prior.times(gaze, density)
                prediction = Prediction(density, image, next_fixation=weighted, is_density=True)
                scorer.by_history(prediction, found[VIEWERS_NEXT], rows, gaze.grid)
        return found
