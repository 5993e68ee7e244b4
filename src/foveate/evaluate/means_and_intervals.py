"""Means of scores and their differences, with intervals over viewers and stimuli."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from foveate.evaluate.row_names import REFERENCES
from foveate.metrics.jackknife import Cells, Units, interval

CELL = ["stimulus", "subject"]
_ENDS = "", "_low", "_high"


def cells_of(rows: pl.DataFrame, measures: Sequence[str], *groups: str) -> pl.DataFrame:
    """A row per group, stimulus and viewer: each measure's sum, and its `_count`."""
    return rows.group_by(*groups, *CELL, maintain_order=True).agg(
        pl.col(measures).cast(pl.Float64).sum(),
        pl.col(measures).count().cast(pl.Float64).name.suffix("_count"),
    )


def fixation_cells(rows: pl.DataFrame, metrics: Sequence[str], *groups: str) -> pl.DataFrame:
    """`cells_of` for `Scores.fixations`, by model and `groups`, with the number of `fixations`.

    Each viewer also helps to make the references, so the viewers' part of their variance is
    doubled. That leaves each stimulus's mean as it is.
    """
    cells = cells_of(
        rows.with_columns(fixations=1), [*metrics, "fixations"], "model", *groups
    ).with_columns(pl.col("fixations").cast(pl.UInt32))

    def spread(name: str) -> pl.Expr:
        own, count = pl.col(name), pl.col(f"{name}_count")
        usual = count * (own.sum() / count.sum()).over("model", *groups, "stimulus").fill_nan(0)
        is_reference = pl.col("model").is_in(REFERENCES)
        return pl.when(is_reference).then(usual + math.sqrt(2) * (own - usual)).otherwise(own)

    return cells.with_columns(**{name: spread(name) for name in metrics})


def estimate(
    cells: pl.DataFrame, groups: Sequence[str], measures: Sequence[str], over: Units
) -> pl.DataFrame:
    """A row per group: each measure's mean, and its 95% interval as `_low` and `_high`."""
    labels, parts = _split(cells, groups, measures)
    found = np.reshape(
        [interval(part, over=over) for part in parts], (len(parts), 3 * len(measures))
    )
    names = [name + end for name in measures for end in _ENDS]
    return labels.hstack(pl.DataFrame(found, names, orient="row").fill_nan(None))


def level_differences(
    cells: pl.DataFrame, column: str, measures: Sequence[str], over: Units
) -> pl.DataFrame:
    """`level` less `other`, for each pair of a column's levels and each `metric`."""
    labels, parts = _split(cells, [column], measures)
    levels = zip(labels[column].cast(pl.String), parts, strict=True)
    rows = [
        (level, other, metric, *found)
        for (level, first), (other, second) in combinations(levels, 2)
        for metric, found in zip(measures, interval(first, second, over).tolist(), strict=True)
    ]
    return _differences(rows, "level")


def model_differences(cells: pl.DataFrame, measures: Sequence[str], over: Units) -> pl.DataFrame:
    """`model` less `other`, for each pair and `metric`, where both scored the same fixations."""
    rows = []
    for first, second in combinations(cells.partition_by("model"), 2):
        if not len(paired := first.join(second, CELL, maintain_order="left")):
            continue
        for name in measures:
            is_same = pl.col(f"{name}_count") == pl.col(f"{name}_count_right")
            paired = paired.with_columns(
                (pl.col(name) - pl.col(f"{name}_right")) * is_same,
                pl.col(f"{name}_count") * is_same,
            )
        (part,) = _split(paired, ["model"], measures)[1]
        pair = first["model"][0], second["model"][0]
        found = zip(measures, interval(part, over=over).tolist(), strict=True)
        rows += [(*pair, metric, *numbers) for metric, numbers in found]
    return _differences(rows, "model")


def _split(
    cells: pl.DataFrame, groups: Sequence[str], measures: Sequence[str]
) -> tuple[pl.DataFrame, list[Cells]]:
    columns = (
        cells.select(measures).fill_null(0).to_numpy(),
        cells.select(f"{name}_count" for name in measures).fill_null(0).to_numpy(),
        *(cells[name].rank("dense").cast(pl.Int64).to_numpy() for name in CELL),
    )
    members = (
        cells.select(groups)
        .with_row_index(" row")
        .group_by(groups, maintain_order=True)
        .agg(" row")
    )
    parts = [Cells(*(column[rows.to_numpy()] for column in columns)) for rows in members[" row"]]
    return members.drop(" row"), parts


def _differences(rows: Sequence[tuple[object, ...]], first: str) -> pl.DataFrame:
    labels = dict.fromkeys([first, "other", "metric"], pl.String)
    numbers = dict.fromkeys(["difference", "low", "high"], pl.Float64)
    return pl.DataFrame(rows, {**labels, **numbers}, orient="row").fill_nan(None)
