"""The references of a group of viewers, made from that group alone.

A group that is predicted from everybody looks better the larger and the more usual it is.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from foveate.evaluate.accumulator import ScoreAccumulator
from foveate.evaluate.evaluator import ScoringOptions
from foveate.evaluate.picture_scorer import StudyReferences, picture_jobs
from foveate.evaluate.row_names import REFERENCES
from foveate.metrics.registry import Metrics
from foveate.runtime.threads import in_threads, one_matrix_thread
from foveate.study.study import Study
from foveate.study.tables import SCANPATH


def groups_viewings(described: pl.DataFrame, condition: str) -> bool:
    """Whether a condition tells viewers or their viewings apart, and not just stimuli."""
    levels = pl.col(condition).n_unique()

    def varies_within(*columns: str) -> pl.Series:
        return described.group_by(columns).agg((levels > 1).alias(" varies"))[" varies"]

    if varies_within(*SCANPATH).any():
        return False
    # A label of the stimuli may have two wordings for a few of them.
    by_stimulus = varies_within("stimulus")
    return not varies_within("subject").any() or by_stimulus.sum() >= len(by_stimulus) / 4


def group_references(
    study: Study, groups: Sequence[pl.DataFrame], options: ScoringOptions, uses_gaze: bool
) -> pl.DataFrame | None:
    """Rows as in `Scores.fixations`. Each group is a frame of its viewings."""
    tables, metrics = [], Metrics(options.metrics.of_kind("fixation"))
    for viewings in groups:
        own = study.fixations.join(viewings, SCANPATH, "semi", maintain_order="left")
        group = replace(study, fixations=own)
        jobs, totals = picture_jobs(group), ScoreAccumulator(group, [*REFERENCES], metrics)
        with one_matrix_thread():
            references = StudyReferences(group, jobs, replace(options, metrics=metrics))
            for result in in_threads(partial(references.score_alone, uses_gaze=uses_gaze), jobs):
                totals.add(result)
        tables += [totals.fixations()] if totals.models else []
    return pl.concat(tables) if tables else None
