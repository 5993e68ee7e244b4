"""Reading a study's own tables, with the decimal mark that study.toml may state."""

from dataclasses import replace
from pathlib import Path

from foveate.io.table import DecimalMark, Table, read_table
from foveate.io.table_header import Columns

STIMULUS_HEADERS = ("stimulus", "image", "picture", "stim", "file", "filename", "media")
# Names of foveate's own columns, beside which conditions are held and reported.
_RESERVED = (
    "stimulus", "subject", "trial", "index", "x", "y", "duration_ms", "start_ms", "time_ms",
    "dropped", "is_excluded",
)  # fmt: skip


def read_study_table(
    path: Path, required: Columns, optional: Columns, decimal_mark: DecimalMark | None
) -> Table:
    return replace(
        read_table(path, required, optional, keep_others=True),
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
