"""How much each area of interest was looked at, and how much each model expected."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from foveate.core.grid import as_density
from foveate.core.prediction import Prediction
from foveate.gaze.areas import measure_attention, share_of_map
from foveate.study.areas import EVERY_STIMULUS, areas_on
from foveate.study.fixation_table import VIEWING_TIME_MS
from foveate.study.placement import BEFORE_ONSET, NOT_HISTORY, OFF_STIMULUS
from foveate.study.study import Study
from foveate.study.tables import SCANPATH

Share = tuple[str, str, str, float]
"""A stimulus, an area, a model and the part of its map that lies in the area."""

_VIEWINGS = {
    **dict.fromkeys(["stimulus", "area", "subject", "trial"], pl.String),
    "fixations": pl.Int64,
    "dwell_ms": pl.Float64,
    "first_fixation_ms": pl.Float64,
    "visits": pl.Int64,
    "all_fixations": pl.Int64,
}


def predicted_shares(study: Study, name: str, predictions: Mapping[str, Prediction]) -> list[Share]:
    return [
        (
            name,
            title,
            model,
            share_of_map(
                area,
                as_density(prediction.values, prediction.values.shape[:2]),
                study.shown[name].size,
            ),
        )
        for title, area in areas_on(study.areas, name).items()
        for model, prediction in predictions.items()
    ]


def measure_areas(study: Study) -> pl.DataFrame:
    """A row per area and viewing. Times and visits count all gaze on the stimulus from its onset.

    `fixations` and `all_fixations` count only those that are scored.
    """
    names = [name for name in study.names if areas_on(study.areas, name)]
    reason, start = pl.col("dropped").fill_null(""), pl.col("start_ms")
    duration = pl.col("duration_ms") + start.clip(upper_bound=0).fill_null(0)
    is_seen = ~reason.is_in([*NOT_HISTORY, OFF_STIMULUS]) & (
        (reason != BEFORE_ONSET) | (start.is_not_null() & (duration > 0)).fill_null(False)
    )
    fixations = (
        study.fixations.filter(pl.col("stimulus").is_in(names))
        .with_columns(
            pl.when(is_seen).then("x"), duration_ms=duration, start_ms=VIEWING_TIME_MS.clip(0)
        )
        .filter(is_seen.any().over(SCANPATH))
    )
    columns = (
        fixations.select("x", "y", "duration_ms", "start_ms", is_target=reason == "").to_numpy().T
    )
    rows, first = [], 0
    for name, subject, trial, count in (
        fixations.group_by(SCANPATH, maintain_order=True).len().rows()
    ):
        x, y, duration_ms, start_ms, is_target = columns[:, first : (first := first + count)]
        for title, area in areas_on(study.areas, name).items():
            found = measure_attention(area, x, y, duration_ms, start_ms)
            dwell_ms = np.nan if np.isnan(duration_ms).all() else found.dwell_ms
            scored = int(area.contains(x, y) @ is_target)
            measures = scored, dwell_ms, found.first_fixation_ms, found.visits
            rows.append((name, title, subject, trial, *measures, int(is_target.sum())))
    return pl.DataFrame(rows, _VIEWINGS, orient="row").fill_nan(None)


def summarise_areas(study: Study, viewings: pl.DataFrame, shares: Sequence[Share]) -> pl.DataFrame:
    """A row per area and model: the measured share of fixations beside the predicted one."""
    measured = viewings.group_by("stimulus", "area", maintain_order=True).agg(
        pl.len().alias("viewings"),
        (pl.col("visits") > 0).mean().alias("share_of_viewings"),
        pl.col("dwell_ms", "first_fixation_ms", "visits").mean(),
        measured_share=pl.col("fixations").sum() / pl.col("all_fixations").sum(),
    )
    even = [
        share_of_map(areas_on(study.areas, name)[area], np.ones((1, 1)), study.shown[name].size)
        for name, area in measured.select("stimulus", "area").rows()
    ]
    schema = {**dict.fromkeys(["stimulus", "area", "model"], pl.String), "predicted_share": float}
    return measured.with_columns(share_of_picture=pl.Series(even, dtype=pl.Float64)).join(
        pl.DataFrame(shares, schema, orient="row"),
        ["stimulus", "area"],
        maintain_order="left_right",
    )


def unused_areas(study: Study) -> list[str]:
    """The stimuli in areas.csv that have no fixation to score."""
    return [name for name in study.areas if name not in {EVERY_STIMULUS, *study.names}]
