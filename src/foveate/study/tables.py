"""Reading a study's own tables, with the decimal mark that study.toml may state."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from foveate.io.table import DataFrame, DecimalMark, Table, frame_table, read_table
from foveate.io.table_header import Columns

SCANPATH = ["stimulus", "subject", "trial"]
"""The columns that tell one viewing from another."""
MAX_CONDITION_LEVELS = 100
STIMULUS_HEADERS = ("stimulus", "image", "picture", "stim", "file", "filename", "media")
# Names of foveate's own columns, beside which conditions are held and reported.
_RESERVED = (
    "stimulus", "subject", "trial", "index", "x", "y", "duration_ms", "start_ms", "time_ms",
    "dropped", "is_excluded",
)  # fmt: skip


def read_study_table(
    path: Path,
    required: Columns,
    optional: Columns,
    decimal_mark: DecimalMark | None,
    frame: DataFrame | None = None,
) -> Table:
    """The table at `path`, or the `frame` that is given in its place."""
    return replace(
        read_table(path, required, optional, keep_others=True)
        if frame is None
        else frame_table(path, frame, required, optional),
        decimal_mark=decimal_mark,
        settling=', or put decimal_mark = "," or "." at the top of study.toml',
    )


def condition_names(table: Table) -> dict[str, str]:
    """For each further column, a name in lower case that is neither foveate's nor another's."""
    names: dict[str, str] = {}
    for header in table.others:
        # polars would take these for patterns.
        name = header.lower().lstrip("^*") or "condition"
        while name in _RESERVED or name in names:
            name += "_condition"
        names[name] = header
    return names


def conditions_in(table: Table) -> dict[str, pl.Series]:
    return {name: _spelt_alike(table.text(n)) for name, n in condition_names(table).items()}


def _spelt_alike(cells: pl.Series) -> pl.Series:
    """`Old` is `old`, unless every level comes in both cases, as in a study of letters."""
    if cells.n_unique() > MAX_CONDITION_LEVELS:
        return cells
    spellings: dict[str, list[str]] = {}
    for level in cells.drop_nulls().unique(maintain_order=True):
        spellings.setdefault(level.casefold(), []).append(level)
    if all(len(each) > 1 for each in spellings.values()):
        return cells
    return cells.replace({level: each[0] for each in spellings.values() for level in each})
