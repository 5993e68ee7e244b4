"""The tables that scoring yields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from foveate.core.prediction import Prediction
from foveate.core.result import Result
from foveate.evaluate.area_scores import Share, measure_areas, summarise_areas
from foveate.evaluate.breakdown import Breakdown
from foveate.evaluate.evaluator import ScoringOptions, signature
from foveate.evaluate.means_and_intervals import (
    CELL,
    cells_of,
    estimate,
    fixation_cells,
    model_differences,
)
from foveate.evaluate.row_names import CENTRE, VIEWERS, VIEWERS_NEXT, static_name
from foveate.evaluate.training_overlap import TrainingOverlap
from foveate.metrics import map_calibration, references
from foveate.metrics.jackknife import MIN_UNITS, MIN_VIEWERS, Units
from foveate.models.base import SaliencyModel
from foveate.runtime.output_folder import PAGE, output_folder
from foveate.study.placement import NO_STIMULUS
from foveate.study.study import Study


@dataclass(frozen=True, repr=False)
class Scores(Result):
    """Models' scores on a study, as `score` gives them. Every table is a polars frame.

    Null stands for what is not estimable, and `not_estimable` says why.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> scores = fv.score(fv.simulate_study([SAMPLES / "cat.jpg"], "centre", "sim"), "gbvs")
    >>> scores.summary["model"].to_list()
    ['gbvs', 'other viewers']
    """

    TABLES = (
        "summary", "differences", "stimuli", "fixations", "scanpaths", "areas", "area_viewings",
        "dropped", "failures",
    )  # fmt: skip

    study: Study
    models: Mapping[str, SaliencyModel]
    options: ScoringOptions
    fixations: pl.DataFrame
    """A row per model and scored fixation. The references appear as models."""
    map_pseudo_values: pl.DataFrame
    """A row per model, stimulus and viewer. Their means over the viewers are `maps`."""
    scanpaths: pl.DataFrame
    """A row per model and viewing: similarity to that viewer's scanpath."""
    failures: pl.DataFrame
    """`model` (null for all), `stimulus` and `reason`."""
    calibrated: Sequence[str]
    """The models whose maps were calibrated before their likelihood was taken."""
    off_mesh: int
    """Fixations left out of normalised chance-adjusted saliency."""
    viewers_setting: tuple[float, float] | None
    """The usual blur in degrees and share of centre bias in the other viewers' map."""
    area_shares: Sequence[Share]
    overlap: TrainingOverlap
    signatures: Mapping[str, Mapping[str, list[float]]]

    @cached_property
    def names(self) -> list[str]:
        """The models and references that have scores."""
        return self.map_pseudo_values["model"].unique(maintain_order=True).to_list()

    @property
    def metrics(self) -> list[str]:
        """Those that have a value for each stimulus. The first heads the verdict."""
        return self.options.metrics.of_kind("fixation", "map")

    @cached_property
    def resampled(self) -> Units:
        """What intervals are over. With too few viewers, they hold for those viewers only."""
        return "both" if self._cells["subject"].n_unique() >= MIN_VIEWERS else "stimuli"

    @cached_property
    def maps(self) -> pl.DataFrame:
        """A row per model and stimulus: the metrics that compare whole maps."""
        groups = self.map_pseudo_values.group_by("model", "stimulus", maintain_order=True)
        return self.overlap.marked(groups.agg(pl.col(self.options.metrics.of_kind("map")).mean()))

    @property
    def has_intervals(self) -> bool:
        return bool(self.summary[f"{self.metrics[0]}_low"].count())

    def was_scored(self, prediction: Prediction, model: str, stimulus: str) -> bool:
        """Reports predict again in order to draw, and a user's model may have changed by then."""
        return np.allclose(signature(prediction), self.signatures[stimulus][model], atol=0.02)

    def uses_gaze(self, model: str) -> bool:
        return model == VIEWERS_NEXT or static_name(model) in self.names

    def ceiling(self, model: str) -> str:
        """The reference that knows as much of the gaze as this model does."""
        return VIEWERS_NEXT if self.uses_gaze(model) else VIEWERS

    @cached_property
    def summary(self) -> pl.DataFrame:
        """A row per model: means with 95% intervals, and `explained`, its share of the ceiling."""
        counts = self._totals.group_by("model", maintain_order=True).agg(
            pl.len().alias("stimuli"), pl.col("^fixations$").sum()
        )
        ceiling = pl.col("model").replace_strict({name: self.ceiling(name) for name in self.names})
        measures = self.options.metrics.of_kind("fixation", "share", "map")
        cells = _with_explained(self._cells, ceiling) if "explained" in measures else self._cells
        parts = [estimate(cells, ["model"], measures, self.resampled)]
        if alike := [column.name for column in self.scanpaths if column.dtype.is_float()]:
            cells = cells_of(_with_both_roles(self.scanpaths, alike), alike, "model")
            parts.append(estimate(cells, ["model"], alike, self.resampled))
        for part in parts:
            counts = counts.join(part, "model", "left", maintain_order="left")
        if "explained" in measures:
            # A share of a gain that may be nothing means nothing.
            least_gain = pl.col("information_gain_low").fill_null(pl.col("information_gain"))
            has_ceiling = ceiling.is_in(counts.filter(least_gain > 0)["model"].to_list())
            counts = counts.with_columns(
                pl.when(has_ceiling).then(pl.col("^explained.*$")).name.keep()
            )
        return self.overlap.marked(counts)

    @cached_property
    def stimuli(self) -> pl.DataFrame:
        """A row per model and stimulus, with the stimulus's conditions."""
        described = self._totals.join(
            self.study.conditions, "stimulus", "left", suffix="_condition", maintain_order="left"
        )
        return self.overlap.marked(described)

    @cached_property
    def differences(self) -> pl.DataFrame:
        """`model` less `other`, for each pair and metric, on the fixations that both have."""
        cells = self.overlap.comparable(self._cells)
        return self.overlap.marked(model_differences(cells, self.metrics, self.resampled))

    @property
    def conditions(self) -> list[str]:
        """The further columns of stimuli.csv and fixations.csv that sort fixations into groups."""
        return self._breakdown.conditions

    def by(self, *factors: str | Sequence[str]) -> pl.DataFrame:
        """Means and intervals for each model and each combination of the factors' levels.

        A factor is "stimulus", "subject", "index", "time_ms" (in half seconds) or a condition.
        Where conditions make groups of viewers or viewings, each group has its own references.
        """
        names = [n for each in factors for n in ([each] if isinstance(each, str) else each)]
        return self.overlap.marked(self._breakdown.means(names))

    def has_own_references(self, condition: str) -> bool:
        return self._breakdown.is_grouping(condition)

    def differences_by(self, column: str) -> pl.DataFrame:
        """`level` less `other`, for each model, pair of a condition's levels and metric."""
        return self.overlap.marked(self._breakdown.differences(column))

    @cached_property
    def area_viewings(self) -> pl.DataFrame:
        """A row per area of interest and viewing: dwell time, first fixation and visits."""
        return measure_areas(self.study)

    @cached_property
    def areas(self) -> pl.DataFrame:
        """A row per area of interest and model: the predicted share beside the measured one."""
        return self.overlap.marked(
            summarise_areas(self.study, self.area_viewings, self.area_shares)
        )

    @cached_property
    def dropped(self) -> pl.DataFrame:
        """How many fixations were not scored, by stimulus and reason."""
        unreadable = self.failures.filter(pl.col("model").is_null())["stimulus"].to_list()
        reason = pl.when(pl.col("stimulus").is_in(unreadable)).then(pl.lit(NO_STIMULUS))
        rows = self.study.fixations.select("stimulus", reason=reason.otherwise("dropped"))
        return rows.drop_nulls("reason").group_by(pl.all(), maintain_order=True).len("fixations")

    @cached_property
    def not_estimable(self) -> list[str]:
        """What this study is too small for, each with its reason."""
        if self.fixations.is_empty():
            return []
        summary = {row["model"]: row for row in self.summary.iter_rows(named=True)}
        stimuli = self.maps["stimulus"].n_unique()
        reasons = []
        if stimuli < MIN_UNITS:
            reasons.append(f"Intervals: they need {MIN_UNITS} stimuli, and there are {stimuli}.")
        elif self.resampled == "stimuli":
            reasons.append(
                f"Intervals that hold for other viewers: they need {MIN_VIEWERS} viewers. Those "
                "given are over the stimuli alone."
            )
        needs = {
            CENTRE: "Centre bias and information gain{}: they need "
            f"{references.MIN_FIXATIONS} fixations on other stimuli.",
            VIEWERS: "The other viewers{}: that needs two viewers of the same stimulus.",
        }
        if any(map(self.uses_gaze, self.names)):
            needs[VIEWERS_NEXT] = (
                "The other viewers with a saccade prior{}: that needs two viewers of the same "
                f"stimulus, and {references.MIN_FIXATIONS} saccades on other stimuli."
            )
        for name, reason in needs.items():
            if lacking := stimuli - summary.get(name, {}).get("stimuli", 0):
                reasons.append(reason.format(f" on {lacking} stimuli" if lacking < stimuli else ""))
        if len(self.study.names) == 1 and "shuffled_auc" in self.metrics:
            reasons.append("Shuffled AUC: it needs fixations on other stimuli.")
        for name in self.calibrated:
            if self._totals.filter(model=name)["log_likelihood"].has_nulls():
                reasons.append(
                    f"The likelihood of {name}: its map is not a density, and calibrating it "
                    f"needs {map_calibration.MIN_FIXATIONS} fixations on other stimuli."
                )
        for ceiling, what in (VIEWERS, "whole-viewing"), (VIEWERS_NEXT, "next-fixation"):
            if {CENTRE, ceiling} <= summary.keys() and summary[ceiling].get("explained", 0) is None:
                reasons.append(
                    f"The share explained by {what} maps: the {ceiling} are not shown to beat "
                    "the centre bias."
                )
        if self.fixations["time_ms"].null_count() == len(self.fixations):
            reasons.append("Scores by viewing time: they need a duration_ms or start_ms column.")
        return reasons

    @cached_property
    def _of_each_model(self) -> dict[str, pl.DataFrame]:
        """Slices of `fixations`, which copy nothing and keep each step's memory small."""
        runs = self.fixations["model"].rle().struct.unnest()
        spans = runs.select("value", first=pl.col("len").cum_sum() - pl.col("len"), len="len")
        return {model: self.fixations.slice(first, count) for model, first, count in spans.rows()}

    @cached_property
    def _breakdown(self) -> Breakdown:
        return Breakdown(self.study, self.options, self._of_each_model, self.resampled)

    @cached_property
    def _cells(self) -> pl.DataFrame:
        """Sums and counts by model, stimulus and viewer. A stimulus's map counts as one."""
        share, names = 1 / pl.len().over("model", "stimulus"), self.options.metrics.of_kind("map")
        maps = self.map_pseudo_values.with_columns(
            pl.col(names) * share, *(share.alias(f"{name}_count") for name in names)
        )
        if self.fixations.is_empty():
            return maps
        names = self.options.metrics.of_kind("fixation")
        sums = pl.concat(fixation_cells(rows, names) for rows in self._of_each_model.values())
        return sums.join(maps, ["model", *CELL], maintain_order="left")

    @cached_property
    def _totals(self) -> pl.DataFrame:
        """Means by model and stimulus."""
        means = (pl.col(name).sum() / pl.col(f"{name}_count").sum() for name in self.metrics)
        groups = self._cells.group_by("model", "stimulus", maintain_order=True)
        return groups.agg(pl.col("^fixations$").sum(), *means).fill_nan(None)

    def save(self, folder: str | PathLike[str], *, heat_maps: bool = False) -> Path:
        """Write the report with its tables and figures, and return its page.

        `heat_maps` adds every stimulus's gaze, scanpaths and predictions as full-size pictures.
        """
        from foveate.report.score import write_report

        with output_folder(Path(folder), "score") as results:
            write_report(self, results.draft, heat_maps)
            results.replace_all()
        return Path(folder, PAGE).expanduser()

    def __str__(self) -> str:
        from foveate.report.verdict import verdict

        return "\n".join(filter(None, [self.study.label.warning, *verdict(self)]))

    def __repr__(self) -> str:
        return f"<Scores of {', '.join(self.models)} on {self.study.title}>"


def _with_explained(cells: pl.DataFrame, ceiling: pl.Expr) -> pl.DataFrame:
    """With sums whose mean is the ratio of a model's gain to its ceiling's, and varies as that."""
    gain, count = pl.col("information_gain"), pl.col("information_gain_count")
    ceilings = cells.select(*CELL, ceiling="model", best=gain, best_count=count)
    rows = cells.with_columns(ceiling=ceiling).join(
        ceilings, [*CELL, "ceiling"], "left", maintain_order="left"
    )
    has_both = ((count > 0) & (pl.col("best_count") > 0)).fill_null(False)
    gain, best, count = (part.fill_null(0) * has_both for part in (gain, pl.col("best"), count))
    ratio, scale = (part.sum().over("model") / best.sum().over("model") for part in (gain, count))
    return rows.with_columns(
        explained=ratio * count + (gain - ratio * best) * scale, explained_count=count
    )


def _with_both_roles(scanpaths: pl.DataFrame, measures: Sequence[str]) -> pl.DataFrame:
    """Among viewers, each is also what others are compared with, which doubles their influence."""
    own = pl.col(measures)
    mean, count = (part.over("model", "stimulus") for part in (own.mean(), own.count()))
    factor = 2 * (count - 1) / (count.clip(3) - 2)
    is_viewers = pl.col("model") == VIEWERS
    return scanpaths.with_columns(
        pl.when(is_viewers).then(mean + factor * (own - mean)).otherwise(own)
    )
