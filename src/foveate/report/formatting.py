"""Numbers and studies in words, the same in every report."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from foveate.core.phrases import count
from foveate.core.training_set import FITTED_COLUMN
from foveate.core.viewer_kinds import ViewerKind
from foveate.metrics.registry import METRICS
from foveate.study.study import Study

NOT_ESTIMABLE = "not estimable"
Row = Mapping[str, Any]
Cell = str | tuple[str, str]


def number(value: float | None, measure: str = "") -> str:
    if value is None:
        return NOT_ESTIMABLE
    digits = METRICS[measure].digits if measure in METRICS else 2
    text = (
        f"{round(value, 2) + 0:.0%}"
        if measure == "explained"
        else f"{round(value, digits) + 0:.{digits}f}"
    )
    return text.replace("-", "−")


def span(low: float | None, high: float | None, measure: str = "") -> str:
    return "" if low is None else f"{number(low, measure)} to {number(high, measure)}"


def cell(row: Row, measure: str) -> tuple[str, str]:
    """A table's cell: the value, over its interval."""
    return number(row[measure], measure), span(
        row[f"{measure}_low"], row[f"{measure}_high"], measure
    )


def model_cell(row: Row, *notes: str) -> Cell:
    """A model's name, over what a reader must know of its row."""
    fitted = {True: ["fitted on these stimuli"], None: ["perhaps fitted on these stimuli"]}
    return row["model"], "; ".join([*notes, *fitted.get(row.get(FITTED_COLUMN, False), [])])


def amount(value: object, style: str) -> str:
    return "–" if value is None else style.format(value)


def p_value(p: float | None) -> str:
    return "" if p is None else "< 0.0001" if p < 0.0001 else f"{p:.4f}"


def gaze_word(study: Study) -> str:
    """For files' names, which must say so if the gaze is not people's."""
    return "gaze" if study.settings.viewers == "people" else f"{study.settings.viewers}-gaze"


def labelled(table: pl.DataFrame, viewers: ViewerKind) -> pl.DataFrame:
    """The table, saying so in a column if its viewers are not people."""
    return table if viewers == "people" else table.with_columns(viewers=pl.lit(viewers))


def size(study: Study, fixations: pl.DataFrame) -> str:
    """How much gaze a table of fixations holds."""
    return (
        f"{count(len(fixations), 'fixation')} of "
        f"{count(fixations['subject'].n_unique(), study.label.noun)} on "
        f"{count(fixations['stimulus'].n_unique(), 'stimulus', 'stimuli')}"
    )
