"""Choosing a study's fixations by stimulus, viewer or condition."""

from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path

import polars as pl

from foveate.core.errors import UsageError
from foveate.core.phrases import suggestion
from foveate.io.name_matching import Names
from foveate.study.tables import SCANPATH

Levels = str | float | Iterable[str | float]
OTHER_LEVEL = "it belongs to another level of a condition"
_OWN = *SCANPATH, "index", "x", "y", "duration_ms", "start_ms", "dropped"


def condition_columns(*tables: pl.DataFrame) -> list[str]:
    return [name for table in tables for name in table.columns if name not in _OWN]


def select_fixations(
    fixations: pl.DataFrame,
    by_stimulus: pl.DataFrame,
    stimuli: Levels | None,
    subjects: Levels | None,
    conditions: Mapping[str, Levels],
) -> pl.DataFrame:
    """The viewings that match, whole, since a model needs the fixations before the chosen ones."""
    described = fixations.join(by_stimulus, "stimulus", "left", maintain_order="left")
    known = [*condition_columns(described), "trial"]
    wanted = [("stimulus", stimuli), ("subject", subjects)]
    wanted = [(column, levels) for column, levels in wanted if levels is not None]
    for name, given in conditions.items():
        if name.lower() not in known:
            advice = suggestion(name, [*known, "stimuli", "subjects"])
            raise UsageError(f"There is no condition {name!r}. {advice}")
        wanted.append((name.lower(), given))
    matches = pl.repeat(True, len(described), eager=True)
    for column, levels in wanted:
        cells = described[column].cast(pl.String)
        matches &= cells.is_in(_spelt(levels, cells)).fill_null(False)
    other = pl.when(~pl.lit(matches)).then(pl.lit(OTHER_LEVEL))
    is_kept = fixations.select(*SCANPATH, matches.alias("m")).select(
        pl.col("m").any().over(SCANPATH)
    )
    kept = fixations.with_columns(pl.col("dropped").fill_null(other)).filter(is_kept.to_series())
    if kept["dropped"].null_count() == 0:
        raise UsageError("A subset needs a stimulus with a fixation on it, and this one has none.")
    return kept


def _spelt(levels: Levels | None, cells: pl.Series) -> list[str]:
    """The levels as the study spells them. If need be, 7 is "07" and "Old" is "old"."""
    known = cells.drop_nulls().unique(maintain_order=True)
    exact, spelt = set(known), []
    for level in (
        levels if isinstance(levels, Iterable) and not isinstance(levels, str) else [levels]
    ):
        text = str(level)
        if text in exact:
            found = [text]
        elif cells.name == "stimulus":
            found = list(filter(None, [Names(exact).find(text, Path("stimuli"))]))
        elif isinstance(level, Real) and not isinstance(level, bool):
            found = known.filter(known.cast(pl.Float64, strict=False) == float(level)).to_list()
        else:
            found = known.filter(known.str.to_lowercase() == text.lower()).to_list()
        if len(found) != 1:
            raise UsageError(f"There is no {cells.name} {level!r}. {suggestion(text, known)}")
        spelt += found
    return spelt
