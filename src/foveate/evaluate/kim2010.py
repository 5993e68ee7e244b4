"""The analysis of Kim et al. (2010), section 3.3, for a study of mesh views.

The paper takes each viewing for a sample of its own, which overstates the evidence, since a few
viewers give them all. So each test is also made with viewers as the unit: `*_by_subject`.
"""

from dataclasses import dataclass

import polars as pl

from foveate.evaluate.row_names import REFERENCES
from foveate.evaluate.scores import Scores
from foveate.metrics.anova import paired_t_test, repeated_measures_anova, two_way_anova
from foveate.study.tables import SCANPATH

MEASURE = "normalised_chance_adjusted"
_CONDITIONS = ("mesh", "turn_deg", "orientation")


@dataclass(frozen=True)
class MeshExperiment:
    trials: pl.DataFrame
    """The measure's mean for each model and viewing, the unit of all the rest."""
    by_mesh: pl.DataFrame
    """Table I (`mean`, `sd`) and Table II (`t`, `p`), for each model."""
    by_view: pl.DataFrame
    """Figure 8."""
    anova: pl.DataFrame
    """Both two-way analyses for each model. `f` is null where the design cannot test an effect."""


def run(scores: Scores) -> MeshExperiment | None:
    """None unless the study has mesh views with the conditions that `foveate render` writes."""
    study = scores.study
    if not (
        MEASURE in scores.metrics
        and study.views.by_name
        and set(_CONDITIONS) <= set(study.conditions.columns)
    ):
        return None
    trials = (
        scores.fixations.drop_nulls(MEASURE)
        .filter(~pl.col("model").is_in(REFERENCES))
        .group_by("model", *SCANPATH, maintain_order=True)
        .agg(
            pl.col(MEASURE).mean(),
            at_random=pl.col("foreground_chance").mean(),
            at_fixations=(pl.col(MEASURE) * pl.col("foreground_chance")).mean(),
        )
        .join(study.conditions.select("stimulus", *_CONDITIONS), "stimulus", maintain_order="left")
        .drop_nulls(_CONDITIONS)
        .with_columns(view=pl.format("{} {}°", "orientation", "turn_deg"))
    )
    if trials.is_empty():
        return None
    by_view = (
        trials.sort(
            "orientation",
            pl.col("turn_deg").cast(pl.Float64, strict=False),
            descending=[True, False],
        )
        .group_by("model", "mesh", "view", maintain_order=True)
        .agg(trials=pl.len(), mean=pl.col(MEASURE).mean(), sd=pl.col(MEASURE).std())
    )
    return MeshExperiment(trials, _by_mesh(trials), by_view, _anova(trials))


def _by_mesh(trials: pl.DataFrame) -> pl.DataFrame:
    groups = trials.group_by("model", "mesh", maintain_order=True)
    table = groups.agg(trials=pl.len(), mean=pl.col(MEASURE).mean(), sd=pl.col(MEASURE).std())
    # Random less fixated, as in the paper, so a model that beats chance has a negative t.
    lead = (pl.col("at_random") - pl.col("at_fixations")).alias("lead")
    tests = [
        (
            *paired_t_test(one.select(lead)["lead"].to_numpy()),
            *paired_t_test(
                one.group_by("subject", maintain_order=True).agg(lead.mean())["lead"].to_numpy()
            ),
        )
        for _, one in groups
    ]
    columns = ["t", "p", "t_by_subject", "p_by_subject"]
    return table.hstack(pl.DataFrame(tests, columns, orient="row").fill_nan(None))


def _anova(trials: pl.DataFrame) -> pl.DataFrame:
    rows = []
    for (model,), one in trials.group_by("model", maintain_order=True):
        for second in "view", "orientation":
            values, factors = (
                one[MEASURE].to_numpy(),
                (one["mesh"].to_list(), one[second].to_list()),
            )
            effects = zip(
                ("mesh", second, "interaction"),
                two_way_anova(values, *factors),
                repeated_measures_anova(values, one["subject"].to_list(), *factors),
                strict=True,
            )
            rows += [
                (model, f"mesh × {second}", name, *own, *rest[1:]) for name, own, rest in effects
            ]
    columns = ["model", "analysis", "effect", "df", "residual_df", "f", "p"]
    columns += [f"{name}_by_subject" for name in columns[-3:]]
    return pl.DataFrame(rows, columns, orient="row").fill_nan(None)
