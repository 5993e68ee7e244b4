"""The tables that scoring yields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import polars as pl

from foveate.core.errors import UsageError
from foveate.core.prediction import Model
from foveate.metrics import calibration, references
from foveate.metrics.bootstrap import MIN_UNITS
from foveate.study.fixation_table import SCANPATH
from foveate.study.scoring.area_scores import Share, measure_areas, summarise_areas
from foveate.study.scoring.contest import Options
from foveate.study.scoring.estimates import Ratio, estimate, means_of
from foveate.study.scoring.judge import MAP_METRICS
from foveate.study.scoring.names import CENTRE, FIXATION_METRICS, VIEWERS, VIEWERS_NEXT, static_name
from foveate.study.study import NO_STIMULUS, Study

TIME_BIN_MS = 500
MAX_CONDITION_LEVELS = 100
_KEY = [*SCANPATH, "index"]
_METRICS = (*FIXATION_METRICS, *MAP_METRICS)
_WEIGHTED: dict[str, Ratio] = {
    name: (
        (pl.col(name) * pl.col(f"{name}_count")).sum(),
        pl.col(f"{name}_count").filter(pl.col(name).is_not_null()).sum(),
    )
    for name in FIXATION_METRICS
}
"""Means over fixations, from the stimuli's means."""
_MEASURED = ("x", "y", "duration_ms", "start_ms")


def _difference(metric: str) -> pl.Expr:
    """Between two models' means on a stimulus; null unless they are of the same fixations."""
    difference = pl.col(metric) - pl.col(f"{metric}_right")
    if metric in MAP_METRICS:
        return difference
    return pl.when(pl.col(f"{metric}_count") == pl.col(f"{metric}_count_right")).then(difference)


@dataclass(frozen=True, repr=False)
class Scores:
    """Null stands for what is not estimable; `not_estimable` says why."""

    study: Study
    models: Mapping[str, Model]
    options: Options
    fixations: pl.DataFrame
    """A row per model and scored fixation. The references appear as models."""
    maps: pl.DataFrame
    """A row per model and stimulus: the metrics that compare whole maps."""
    scanpaths: pl.DataFrame
    """A row per model and viewing: similarity to that viewer's scanpath."""
    failures: pl.DataFrame
    """`model` (null for all), `stimulus` and `reason`."""
    calibrated: Sequence[str]
    """The models whose maps were calibrated before their likelihood was taken."""
    off_mesh: int
    """Fixations left out of normalised chance-adjusted saliency."""
    viewers_setting: tuple[float, float]
    """The usual blur in degrees and share of centre bias in the other viewers' map."""
    area_shares: Sequence[Share] = ()

    @cached_property
    def names(self) -> list[str]:
        """The models and references that have scores."""
        return [rows["model"][0] for rows in self._of_each_model]

    def uses_gaze(self, model: str) -> bool:
        return model == VIEWERS_NEXT or static_name(model) in self.names

    def ceiling(self, model: str) -> str:
        """The reference that knows as much of the gaze as this model does."""
        return VIEWERS_NEXT if self.uses_gaze(model) else VIEWERS

    @cached_property
    def summary(self) -> pl.DataFrame:
        """A row per model: means with 95% intervals, and `explained`, its share of the ceiling."""
        totals = self._totals
        counts = totals.group_by("model", maintain_order=True).agg(
            stimuli=pl.len(), fixations=pl.col("fixations").sum()
        )
        gain = pl.col("information_gain") * pl.col("fixations")
        ceiling = pl.col("model").replace_strict({name: self.ceiling(name) for name in self.names})
        ceilings = totals.select("stimulus", ceiling="model", ceiling_gain=gain)
        rows = totals.with_columns(ceiling=ceiling, gain=gain).join(
            ceilings, ["stimulus", "ceiling"], "left", maintain_order="left"
        )
        both = pl.col("gain").is_not_null() & pl.col("ceiling_gain").is_not_null()
        explained = pl.col("gain").filter(both).sum(), pl.col("ceiling_gain").filter(both).sum()
        parts = [self._estimate(rows, _WEIGHTED | {"explained": explained} | means_of(MAP_METRICS))]
        if measures := self.scanpaths.columns[3:]:
            parts.append(self._estimate(self.scanpaths, means_of(measures)))
        for part in parts:
            counts = counts.join(part, "model", "left", maintain_order="left")
        # A share of a gain that may be nothing means nothing.
        least_gain = pl.col("information_gain_low").fill_null(pl.col("information_gain"))
        has_ceiling = ceiling.is_in(counts.filter(least_gain > 0)["model"].to_list())
        return counts.with_columns(pl.when(has_ceiling).then(pl.col("^explained.*$")).name.keep())

    @cached_property
    def stimuli(self) -> pl.DataFrame:
        """A row per model and stimulus, with the stimulus's conditions."""
        means = self._totals.select("model", "stimulus", "fixations", *_METRICS)
        return means.join(self.study.conditions, "stimulus", "left", maintain_order="left")

    @cached_property
    def differences(self) -> pl.DataFrame:
        """`model` less `other`, for each pair and metric, on the fixations that both have."""
        found = []
        for first, second in combinations(self._totals.partition_by("model"), 2):
            paired = first.join(second, "stimulus", maintain_order="left").with_columns(
                *map(_difference, _METRICS), other="model_right"
            )
            means = self._estimate(paired, _WEIGHTED | means_of(MAP_METRICS), ["model", "other"])
            found += [
                means.select(
                    "model", "other", metric=pl.lit(name), difference=name,
                    low=f"{name}_low", high=f"{name}_high",
                )
                for name in _METRICS
            ]  # fmt: skip
        schema = dict.fromkeys(["model", "other", "metric"], pl.String)
        numbers = dict.fromkeys(["difference", "low", "high"], pl.Float64)
        return pl.concat([pl.DataFrame(schema={**schema, **numbers}), *found])

    @cached_property
    def conditions(self) -> list[str]:
        """The further columns of stimuli.csv and fixations.csv that sort fixations into groups."""
        own = {*_KEY, *_MEASURED}
        return [
            column.name
            for column in self._described
            if column.name not in own and 1 < column.n_unique() <= MAX_CONDITION_LEVELS
        ]

    def by(self, column: str) -> pl.DataFrame:
        """Means by "stimulus", "subject", "index", "time_ms" (in half seconds) or a condition."""
        if column not in (*_KEY, "time_ms") and (
            column not in self._described or column in _MEASURED
        ):
            known = ", ".join(["stimulus", "subject", "index", "time_ms", *self.conditions])
            raise UsageError(f"Scores cannot be split by {column!r}. Choose from {known}.")
        return pl.concat(self._split(rows, column) for rows in self._of_each_model)

    def _split(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        if column == "time_ms":
            rows = rows.drop_nulls(column).with_columns(
                (pl.col(column) // TIME_BIN_MS * TIME_BIN_MS).cast(pl.Int64)
            )
        elif column not in _KEY:
            # A condition may be called "model", as Kim et al. call their meshes.
            label = f"{column}_condition" if column in rows.columns else column
            levels = self._described.select(*_KEY, pl.col(column).alias(label))
            rows, column = rows.join(levels, _KEY, maintain_order="left"), label
        groups = ["model", column]
        counts = rows.group_by(groups, maintain_order=True).len("fixations")
        unit = "subject" if column == "stimulus" else "stimulus"
        means = estimate(rows, groups, means_of(FIXATION_METRICS), unit, self.options.seed)
        as_number = pl.col(column).cast(pl.Float64, strict=False)
        return counts.hstack(means.drop(groups)).sort(as_number, column)

    @cached_property
    def area_viewings(self) -> pl.DataFrame:
        """A row per area of interest and viewing: dwell time, first fixation and visits."""
        return measure_areas(self.study)

    @cached_property
    def areas(self) -> pl.DataFrame:
        """A row per area of interest and model: the predicted share beside the measured one."""
        return summarise_areas(self.study, self.area_viewings, self.area_shares)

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
        summary = {row["model"]: row for row in self.summary.iter_rows(named=True)}
        stimuli = self.maps["stimulus"].n_unique()
        reasons = []
        if stimuli < MIN_UNITS:
            reasons.append(f"Intervals: they need {MIN_UNITS} stimuli, and there are {stimuli}.")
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
                reasons.append(reason.format(f" on {lacking} stimuli" * (lacking < stimuli)))
        if len(self.study.names) == 1:
            reasons.append("Shuffled AUC: it needs fixations on other stimuli.")
        for name in self.calibrated:
            if self._totals.filter(model=name)["log_likelihood"].has_nulls():
                reasons.append(
                    f"The likelihood of {name}: its map is not a density, and calibrating it "
                    f"needs {calibration.MIN_FIXATIONS} fixations on other stimuli."
                )
        for ceiling, what in (VIEWERS, "whole-viewing"), (VIEWERS_NEXT, "next-fixation"):
            if {CENTRE, ceiling} <= summary.keys() and summary[ceiling]["explained"] is None:
                reasons.append(
                    f"The share explained by {what} maps: the {ceiling} are not shown to beat "
                    "the centre bias."
                )
        if self.fixations["time_ms"].null_count() == len(self.fixations):
            reasons.append("Scores by viewing time: they need a duration_ms or start_ms column.")
        return reasons

    @cached_property
    def _of_each_model(self) -> list[pl.DataFrame]:
        """Slices of `fixations`, which copy nothing and keep each step's memory small."""
        counts = self.fixations["model"].rle().struct.field("len")
        firsts = counts.cum_sum() - counts
        return [self.fixations.slice(*span) for span in zip(firsts, counts, strict=True)]

    @cached_property
    def _totals(self) -> pl.DataFrame:
        """Means and counts by model and stimulus. Models share a stimulus's fixations exactly."""
        means = pl.concat(
            rows.group_by("model", "stimulus", maintain_order=True).agg(
                pl.len().alias("fixations"),
                pl.col(FIXATION_METRICS).mean(),
                pl.col(FIXATION_METRICS).count().name.suffix("_count"),
            )
            for rows in self._of_each_model
        )
        return means.join(self.maps, ["model", "stimulus"], maintain_order="left")

    @cached_property
    def _described(self) -> pl.DataFrame:
        return self.study.targets.join(self.study.conditions, "stimulus", "left")

    def _estimate(
        self, rows: pl.DataFrame, measures: Mapping[str, Ratio], groups: Sequence[str] = ("model",)
    ) -> pl.DataFrame:
        return estimate(rows, groups, measures, "stimulus", self.options.seed)

    def __repr__(self) -> str:
        return f"<Scores of {', '.join(self.models)} on {self.study.title}>"
