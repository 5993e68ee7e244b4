"""Refusing a table of fixations whose rows would be counted into the wrong viewings."""

import re
from pathlib import Path

import polars as pl

from foveate.core.errors import InputError
from foveate.core.limits import LATEST_FIRST_START_MS
from foveate.io.table import Table
from foveate.study.tables import MAX_CONDITION_LEVELS, SCANPATH, condition_names

_REPETITION = re.compile(
    r"(rep|repeat|repetition|presentation|phase|block|session|run|trial)[ _]?(id|index|number|no)?"
)
_ONE_TRIAL_EACH = (
    "If the stimulus was shown again, name a column that tells the showings apart as trial under "
    "[columns] in study.toml."
)


def require_whole_viewings(table: Table, rows: pl.DataFrame) -> None:
    """`rows` are the table's, in its order."""
    _require_one_spelling(table)
    _require_filled_down(table, rows)
    # An index shows these by itself.
    if not table.has("index"):
        _require_distinct(table, rows)
        _require_shown_once(table, rows)


def _require_filled_down(table: Table, rows: pl.DataFrame) -> None:
    """Merged cells leave a value on the first of their rows only."""
    advice = "is empty, unlike the row above. Fill it in on every row, as merged cells do not."
    if table.has("trial"):
        is_blank = pl.col("trial") == ""
        wrong = is_blank & ~is_blank.all().over("stimulus", "subject")
        table.refuse("trial", rows.select(wrong).to_series(), advice)
    is_first = rows.select(pl.struct(SCANPATH).is_first_distinct()).to_series()
    for name, header in condition_names(table).items():
        is_filled, levels = rows[name].is_not_null(), rows[name].drop_nulls().n_unique()
        if 1 < levels <= MAX_CONDITION_LEVELS and not (is_filled & ~is_first).any():
            table.refuse(header, is_filled.shift(fill_value=False) & ~is_first, advice)


def _require_distinct(table: Table, rows: pl.DataFrame) -> None:
    fixation = pl.struct(*SCANPATH, "x", "y", "duration_ms", "start_ms")
    is_copy = rows.select(~fixation.is_first_distinct() & (pl.col("x") > 0)).to_series()
    # Positions alone may repeat by chance.
    share = 0.02 if table.has("duration_ms") or table.has("start_ms") else 0.4
    if is_copy.sum() >= max(10, share * len(rows)):
        table.refuse(
            "x",
            is_copy.fill_null(False),
            f"is in one of {is_copy.sum():,} rows that repeat an earlier one. Keep one row for "
            f"each fixation. {_ONE_TRIAL_EACH}",
        )


def _require_shown_once(table: Table, rows: pl.DataFrame) -> None:
    run, start = pl.struct(SCANPATH).rle_id(), pl.col("start_ms")
    rows = rows.with_columns(run.alias(" run"))
    goes_on = (start >= start.shift()).over(SCANPATH).fill_null(False)
    # A row or two may have been added at the end by hand.
    is_viewing = pl.len().over(" run") >= 3
    comes_back = (pl.col(" run").diff().over(SCANPATH) > 0) & is_viewing & ~goes_on
    # In a table that is sorted by something else, few neighbours share a viewing.
    if len(rows) >= 3 * rows[" run"].n_unique():
        table.refuse(
            "stimulus",
            rows.select(comes_back.fill_null(False)).to_series(),
            f"comes back for the same viewer and trial, after other rows. {_ONE_TRIAL_EACH} "
            "Otherwise keep each viewing's rows together.",
        )
    for name, header in condition_names(table).items():
        if _REPETITION.fullmatch(name) and not table.has("start_ms"):
            changes = (pl.col(name) != pl.col(name).shift()).over(SCANPATH).fill_null(False)
            advice = f"changes within a viewing. {_ONE_TRIAL_EACH} Otherwise rename the column."
            table.refuse(header, rows.select(changes).to_series(), advice)


def _require_one_spelling(table: Table) -> None:
    subject = table.text("subject")
    spellings = subject.unique(maintain_order=True)
    if len(later := spellings.filter(~spellings.str.to_lowercase().is_first_distinct())):
        table.refuse(
            "subject",
            subject == later[0],
            "differs from another viewer's id only in case. Spell one viewer one way, and give "
            "two viewers different ids.",
        )


def require_viewing_times(fixations: pl.DataFrame, path: Path) -> None:
    start, duration = pl.col("start_ms"), pl.col("duration_ms")
    firsts = fixations.group_by(SCANPATH).agg(start.min())["start_ms"]
    if isinstance(usual := firsts.median(), float) and usual > LATEST_FIRST_START_MS:
        raise InputError(
            path,
            f"a typical viewing's first fixation starts at {usual:,.0f} ms, so start times do not "
            "count from each stimulus's onset. Subtract the onsets, or rename that column and "
            "remove start_ms from [columns] in study.toml.",
        )
    gap = (start.shift(-1) - start).over(SCANPATH)
    too_soon, steps = fixations.select(
        (gap < duration / 2).sum(), (gap + duration).count().alias("steps")
    ).row(0)
    if too_soon >= 10 and too_soon > steps / 5:
        raise InputError(
            path,
            f"{too_soon:,} fixations overlap the same viewer's next one in time. If stimuli were "
            "shown twice, add a trial column. If both eyes have rows, keep one eye's. Start times "
            "and durations need the same unit.",
        )
