"""The trials in a tracker's table, and what was shown in them."""

import re
from dataclasses import replace

import polars as pl

from foveate.io.table import Table
from foveate.io.trackers.raw_recording import RawRecording

_BOX = {"box_x": "x", "box_y": "y", "box_width": "width", "box_height": "height"}


def with_trial_numbers(data: pl.DataFrame, clock_restarts: bool) -> pl.DataFrame:
    """With `session`, within which the clock and the fixations' ids run on, and `trial`."""

    def changes(*names: str) -> list[pl.Expr]:
        return [pl.col(name).ne_missing(pl.col(name).shift()) for name in names if name in data]

    def count(breaks: list[pl.Expr]) -> pl.Expr:
        begins = (pl.int_range(pl.len()) > 0) & pl.any_horizontal(False, *breaks)
        return begins.fill_null(False).cum_sum().cast(pl.Int32)

    breaks = changes("subject", "recording", "label")
    clock = next((name for name in ("time", "start", "end") if name in data), None)
    if clock_restarts and clock:
        breaks.append(pl.col(clock).forward_fill().diff() < 0)
    if "order" in data:
        breaks.append(pl.col("order").cast(pl.Float64, strict=False).diff() < 0)
    return data.with_columns(session=count(breaks), trial=count(breaks + changes("stimulus")))


def describe_trials(parts: RawRecording, data: pl.DataFrame, rows: Table) -> None:
    """Fill in the trials, showings, variables and the screen's size."""

    def column(*names: str) -> pl.Expr:
        return pl.coalesce(*(name for name in names if name in data), None)

    span = {
        "start_ms": column("time", "start").cast(pl.Float64).min(),
        "end_ms": column("time").fill_null(column("end")).cast(pl.Float64).max(),
    }
    if "start" in data and "duration" in data and "end" not in data:
        span["end_ms"] = (pl.col("start") + pl.col("duration")).max()
    parts.trials = data.group_by("trial", maintain_order=True).agg(
        subject=column("subject", "recording").first(), label=column("label").first(), **span
    )
    if "stimulus" in data:
        parts.showings = _showings(data, span, f"column {rows.headers['stimulus']}")
    sizes = [data[name] for name in ("resolution", "screen_width", "screen_height") if name in data]
    stated = re.findall(r"[1-9]\d+", " ".join(str(size.first()) for size in sizes))
    if len(stated) == 2:
        parts.screen = replace(parts.screen, size_px=(int(stated[0]), int(stated[1])))
    if rows.others and len(rows):
        parts.variables = _variables(rows.cells.select(rows.others), data["trial"])


def _showings(data: pl.DataFrame, span: dict[str, pl.Expr], evidence: str) -> pl.DataFrame:
    """One for each trial, and another whenever the picture moves."""
    box = _BOX if all(name in data for name in _BOX) else {}
    shown = (
        data.group_by(pl.struct("trial", *box).rle_id().alias("run"), maintain_order=True)
        .agg(
            pl.first("trial", "stimulus", *box), onset_ms=span["start_ms"], offset_ms=span["end_ms"]
        )
        .drop_nulls("stimulus")
        .with_columns(
            pl.col(*box).str.replace(",", ".").cast(pl.Float64, strict=False) if box else []
        )
        .rename(box)
        .with_columns(onset_from=pl.lit(evidence))
    )
    if not box:
        return shown
    is_placed = pl.all_horizontal(pl.col(*box.values()).is_not_null())
    return shown.with_columns(anchor=pl.when(is_placed).then(pl.lit("top_left")))


def _variables(others: pl.DataFrame, trial: pl.Series) -> pl.DataFrame:
    """The columns that change only between trials."""
    begins = trial.is_first_distinct()
    steady = [
        column.name for column in others if (column.eq_missing(column.shift()) | begins).all()
    ]
    if not steady:
        return pl.DataFrame()
    values = others.select(steady).filter(begins).unpivot(variable_name="name", value_name="value")
    return values.with_columns(pl.concat([trial.filter(begins)] * len(steady))).drop_nulls("value")
