"""Reading fixations.csv."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from foveate.core.errors import InputError
from foveate.core.viewer_kinds import LABELS
from foveate.io.name_matching import Names
from foveate.io.table import DataFrame, Table
from foveate.study.settings import FixationSettings, Settings
from foveate.study.table_checks import require_viewing_times, require_whole_viewings
from foveate.study.tables import SCANPATH, STIMULUS_HEADERS, conditions_in, read_study_table

_DURATION = pl.col("duration_ms").fill_null(float("nan"))
VIEWING_TIME_MS = pl.col("start_ms").fill_null(
    (_DURATION.cum_sum() - _DURATION).over(SCANPATH).fill_nan(None)
)
"""Without start times, the time spent in earlier fixations stands in, as far as it is known."""

_FRAMES = {
    f"{place}_{unit}": {"coordinates": place, "units": units}
    for place in ("stimulus", "screen")
    for unit, units in (("px", "px"), ("fraction", "normalised"))
}
_REQUIRED = {
    "stimulus": STIMULUS_HEADERS,
    "subject": ("subject", "participant", "viewer", "observer", "subject_id", "participant_id"),
    "x": ("x", "x_px", "fix_x", "fixation_x", "gaze_x"),
    "y": ("y", "y_px", "fix_y", "fixation_y", "gaze_y"),
}
_OPTIONAL = {
    "trial": ("trial", "trial_id", "trial_index"),
    # pandas leaves its row numbers in a column called index, so any other name comes first.
    "index": ("fix_index", "fixation_index", "fixation_number", "index"),
    "duration_ms": ("duration_ms", "duration", "fix_duration", "fixation_duration"),
    "start_ms": ("start_ms", "onset_ms"),
}
# No fixation is shorter than this many ms, nor is a typical one longer in seconds.
_SHORTEST_MS = 10
_LONGEST_MS = 20_000
SHORTEST_LATENCY_MS = 80
"""No eye reaches a new place sooner after a picture appears."""


def read_fixations(
    path: Path, settings: Settings, names: Names, given: DataFrame | None = None
) -> pl.DataFrame:
    """The file's rows in order of viewing, in its own coordinates, with any further columns.

    `stimulus` is the file's name where one is found. `start_ms` counts from the stimulus's onset.
    """
    if given is None and not path.is_file():
        raise InputError(
            path,
            "there is no such file. It needs the columns stimulus, subject, x and y. For a "
            "tracker's own files, run `foveate init` on the folder.",
        )
    named = {ours: [theirs] for ours, theirs in settings.columns if theirs}
    optional = {ours: headers for ours, headers in _OPTIONAL.items() if ours not in named}
    table = read_study_table(path, {**_REQUIRED, **named}, optional, settings.decimal_mark, given)
    if not len(table):
        raise InputError(path, "it has a header and no fixations.")
    for name in "stimulus", "subject":
        table.refuse(name, table.text(name).is_null(), "is empty. Fill it in, or delete the row.")
    typed = table.text("stimulus")
    found = names.match(typed.unique(maintain_order=True), path)
    frame = pl.DataFrame(
        conditions_in(table)
        | {
            "stimulus": typed.replace_strict({name: file or name for name, file in found.items()}),
            "subject": table.text("subject"),
            "x": table.numbers("x"),
            "y": table.numbers("y"),
        }
    ).with_columns(
        trial=table.text("trial").fill_null("") if table.has("trial") else pl.lit(""),
        **_times(table, settings),
    )
    require_whole_viewings(table, frame)
    frame = frame.with_columns(index=_index(table, frame))
    ours = [*SCANPATH, "index", "x", "y", "duration_ms", "start_ms"]
    frame = frame.sort(*SCANPATH, "index").select(*ours, pl.exclude(ours))
    require_viewing_times(frame, path)
    return frame


def with_stated_labels(path: Path, fixations: pl.DataFrame, settings: Settings) -> Settings:
    """A table that foveate wrote says whose gaze it holds, and what x and y count from."""

    def stated(column: str, known: Collection[str]) -> str | None:
        found = (
            set(fixations[column].str.to_lowercase().unique()) if column in fixations else {None}
        )
        if len(found) > 1 and found & set(known):
            raise InputError(path, f"its rows differ in {column}. Make a study of each kind.")
        return found.pop() if found <= set(known) else None

    if viewers := stated("viewers", LABELS):
        settings = settings.model_copy(update={"viewers": viewers})
    if frame := stated("coordinates", _FRAMES):
        written = FixationSettings.model_validate({"file": path.name} | _FRAMES[frame])
        settings = settings.model_copy(update={"fixations": written})
    return settings


def _times(table: Table, settings: Settings) -> dict[str, pl.Series | pl.Expr]:
    to_ms = 1000 if settings.fixations.time_units == "s" else 1
    if table.has("duration_ms"):
        durations = table.numbers("duration_ms")
        table.refuse("duration_ms", durations < 0, "is negative. Correct it, or leave it empty.")
        typical = durations.median()
        if isinstance(typical, float) and 0 < typical * to_ms < _SHORTEST_MS:
            raise InputError(
                table.path,
                f"a typical duration is {typical:g}, too short for milliseconds. If these are "
                'seconds, put time_units = "s" under [fixations] in study.toml.',
            )
        if isinstance(typical, float) and typical * to_ms > _LONGEST_MS:
            raise InputError(
                table.path,
                f"a typical duration is {typical * to_ms / 1000:,.0f} s, too long for a fixation. "
                "Check time_units under [fixations] in study.toml; microseconds must be converted.",
            )
    return {
        name: table.numbers(name) * to_ms if table.has(name) else pl.lit(None, pl.Float64)
        for name in ("duration_ms", "start_ms")
    }


def _index(table: Table, frame: pl.DataFrame) -> pl.Series:
    """The file's numbers, from 0; without them, the order of start times or else of the rows."""
    if not table.has("index"):
        has_times = frame["start_ms"].null_count() == 0
        place = pl.col("start_ms").rank("ordinal") - 1 if has_times else pl.int_range(pl.len())
        early = (pl.col("start_ms") < 0).sum()
        return frame.select((place.cast(pl.Int64) - early).over(SCANPATH)).to_series()
    index = table.numbers("index")
    table.refuse("index", index.is_null() | (index != index.round()), "is not a whole number.")
    table.refuse("index", index.abs() > 2**31, "is too large for a fixation's number.")
    repeated = frame.select(~pl.struct(*SCANPATH, index=index).is_first_distinct()).to_series()
    table.refuse(
        "index",
        repeated,
        "comes twice for this subject and stimulus. Remove the repeated rows or, if the stimulus "
        "was shown again, add a trial column.",
    )
    numbered = frame.with_columns(index=index.cast(pl.Int64))
    number, first = pl.col("index"), pl.col("index").min().over(SCANPATH)
    # A number that runs on through a viewer's trials, or through the file, gives only the order.
    runs_on = number.n_unique().over("subject") == pl.len().over("subject")
    is_running = (
        runs_on.all() & (first.n_unique() > 1) & (first.filter(first > 1).len() > pl.len() / 3)
    )
    return numbered.select(
        number - pl.when(is_running).then(first).otherwise(number.min()).clip(0)
    ).to_series()
