"""The one reader of every format that is a table. `formats` describes them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from foveate.core.recording import Frame
from foveate.io import table as tables
from foveate.io.table import Table
from foveate.io.table_header import Columns, Header
from foveate.io.trackers import preamble
from foveate.io.trackers.build_recording import transformed
from foveate.io.trackers.raw_recording import (
    CUT_SHORT,
    MS_PER_UNIT,
    RawRecording,
    infer_time_unit,
    without_gaze,
)
from foveate.io.trackers.tabular_trials import describe_trials, with_trial_numbers

EYES = {"": "both", "left_": "left", "right_": "right"}
_GAZE = [eye + value for eye in EYES for value in ("x", "y", "pupil")]
_FIXATION = ["start", "end", "duration", "fixation_x", "fixation_y"]
_UNIT = re.compile(r"[\[(_ ](s|sec|ms|us|µs|μs|ns)[\])]?$")


@dataclass(frozen=True)
class Format:
    """A tracker's table, as the roles that its columns play.

    Of samples: time, x, y, pupil, and fixation (an id); all but time may start left_ or right_.
    Of fixations: start, end, duration, fixation_x, fixation_y, eye, order. A table with no time has
    a row per fixation. Of trials: subject, recording, label, stimulus (else stimulus_label), box_x,
    box_y, box_width, box_height, screen_width, screen_height, resolution. Of events: message and
    message_value.

    Rules are conditions on the cells' text. One that needs a column the file lacks is skipped.
    """

    name: str
    required: Columns
    """The columns by which the format is known."""
    optional: Columns = field(default_factory=dict)
    frame: Frame = "screen_px"
    units: Mapping[str, str] = field(default_factory=dict)
    """Of time, start, end and duration, where the header states none."""
    is_sample: tuple[pl.Expr, ...] = ()
    """All must hold."""
    is_lost: Mapping[str, pl.Expr] = field(default_factory=dict)
    """This and the next two are by eye: "", "left_" or "right_"."""
    is_blink: Mapping[str, pl.Expr] = field(default_factory=dict)
    is_fixation: Mapping[str, pl.Expr] = field(default_factory=dict)
    is_head_camera: tuple[pl.Expr, ...] = ()
    """Any, in any row."""
    clock_restarts: bool = False
    """Whether time going back begins a new trial."""
    y_is_up: bool = False
    """For fractions whose origin is at the bottom."""
    keeps_variables: bool = False
    is_export: bool = True
    """Trackers never group thousands, but people may."""
    rewrite: Callable[[str], str] | None = None
    """Turns the text into one table, line for line."""
    finish: Callable[[RawRecording, Table, str], None] | None = None
    """Adds what only this format has, given its table and text."""


def read_tabular(path: Path, text: str, form: Format, header: Header | None = None) -> RawRecording:
    parts = RawRecording(form.name, form.frame)
    if header:
        above = text[: header.body_offset]
        parts.screen, parts.rate_hz = preamble.screen_in(above), preamble.rate_hz_in(above)
        text = _without_cut_row(text, header, parts.notices)
    table = tables.parse_table(
        path,
        form.rewrite(text) if form.rewrite else text,
        form.required,
        form.optional,
        form.keeps_variables,
    )
    if any(_holds(table, rule).any() for rule in form.is_head_camera):
        parts.frame = "camera"
    vital = [name for name in ("time", *_FIXATION) if table.has(name)]
    is_row = _holds(table, pl.any_horizontal(pl.col(name).is_not_null() for name in vital))
    for rule in form.is_sample:
        is_row &= _holds(table, rule, absent=True)
    rows = table.where(is_row)
    ms_per_unit = _time_units(rows, form, parts.notices)
    data = _numbers(rows, form).with_columns(pl.col(n) * ms for n, ms in ms_per_unit.items())
    if "subject" not in data and header:
        data = data.with_columns(subject=pl.lit(preamble.subject_in(above), pl.String))
    if "stimulus_label" in data:
        data = data.with_columns(pl.coalesce("stimulus", "stimulus_label"))
    data = with_trial_numbers(data, form.clock_restarts)

    if "time" in data:
        data = _without_lost_gaze(data, rows, form)
        gaze = (name for name in _GAZE if name in data)
        parts.samples = data.select("trial", *gaze, time_ms="time")
        parts.blinks = _blinks(data, rows, form)
        parts.fixations = _fixations_of_samples(data, rows, form)
        parts.messages = _messages(table, rows, data["trial"], ms_per_unit["time"])
    else:
        parts.fixations = _as_fixations(data)
    if form.y_is_up:
        parts.samples, parts.fixations = (
            transformed(frame, (1, -1), (0, 1)) for frame in (parts.samples, parts.fixations)
        )
    describe_trials(parts, data, rows)
    if form.finish and len(rows):
        form.finish(parts, rows, text)
    return parts


def _without_cut_row(text: str, header: Header, notices: list[str]) -> str:
    """A last row with no newline and fewer cells than the one before it was cut."""
    last = text.rfind("\n") + 1
    before = text[text.rfind("\n", 0, max(last - 1, 0)) + 1 : last]
    cells = min(before.count(header.separator), len(header.cells) - 1)
    if (
        last >= header.body_offset
        and text[last:].strip()
        and text.count(header.separator, last) < cells
    ):
        notices.append(CUT_SHORT)
        return text[:last]
    return text


def _holds(table: Table, rule: pl.Expr, *, absent: bool = False) -> pl.Series:
    if not all(map(table.has, rule.meta.root_names())):
        rule = pl.lit(absent)
    return table.cells.with_columns(holds=rule.fill_null(False))["holds"]


def _numbers(rows: Table, form: Format) -> pl.DataFrame:
    data = rows.cells.drop(rows.others)
    return data.with_columns(
        rows.numbers(name, in_doubt_decimal=form.is_export)
        for name in ("time", *_GAZE, *_FIXATION)
        if name in data
    )


def _time_units(rows: Table, form: Format, notices: list[str]) -> dict[str, float]:
    """Milliseconds per unit of each column of times."""
    factors = {}
    for name in ("time", "start", "end", "duration"):
        if rows.has(name):
            stated = _UNIT.search(rows.headers[name].lower())
            unit = re.sub("[µμ]", "u", stated[1]).removesuffix("ec") if stated else None
            unit = unit or form.units.get(name)
            if unit is None and name == "time":
                unit = infer_time_unit(rows.numbers(name, in_doubt_decimal=form.is_export))
                notices.append(f"Times were taken to be in {unit}, from the pace of the samples.")
            factors[name] = MS_PER_UNIT[unit or "ms"]
    return factors


def _without_lost_gaze(data: pl.DataFrame, rows: Table, form: Format) -> pl.DataFrame:
    eyes = [eye for eye in EYES if f"{eye}x" in data and f"{eye}y" in data]
    data = data.drop((e + axis for e in EYES if e not in eyes for axis in "xy"), strict=False)
    for eye in eyes:
        x, y = data[f"{eye}x"], data[f"{eye}y"]
        lost = (((x == 0) & (y == 0)) | (x.abs() + y.abs() > 1e7)).fill_null(True)
        for rules in (form.is_lost, form.is_blink):
            for rule in (rules[key] for key in {"", eye} if key in rules):
                lost |= _holds(rows, rule)
        data = without_gaze(data, lost, eye)
    if len(eyes) == 3:
        neither = data["left_x"].is_null() & data["right_x"].is_null()
        data = data if neither.all() else without_gaze(data, neither)
    return data


def _blinks(data: pl.DataFrame, rows: Table, form: Format) -> pl.DataFrame:
    found = [
        data.select("trial", "time", blinking=_holds(rows, rule))
        .with_columns(run=pl.struct("trial", "blinking").rle_id())
        .filter("blinking")
        .group_by("trial", "run", maintain_order=True)
        .agg(start_ms=pl.first("time"), end_ms=pl.last("time"))
        .with_columns(eye=pl.lit(EYES[eye]))
        for eye, rule in form.is_blink.items()
    ]
    return pl.concat(found) if found else pl.DataFrame()


def _fixations_of_samples(data: pl.DataFrame, rows: Table, form: Format) -> pl.DataFrame:
    """One for each id; where the table does not state its position, the mean of its samples."""

    def first_of(*candidates: tuple[str, str]) -> pl.Expr:
        present = [getattr(pl.col(name), how)() for name, how in candidates if name in data]
        return pl.coalesce(*present, pl.lit(None, pl.Float64))

    found = []
    for eye in (eye for eye in EYES if f"{eye}fixation" in data):
        rule = form.is_fixation.get(eye, pl.lit(True))
        members = data.filter(
            _holds(rows, rule, absent=True), pl.col(f"{eye}fixation").is_not_null()
        )
        positions = {
            axis: first_of(
                (f"fixation_{axis}", "last"), *((e + axis, "mean") for e in (eye, *EYES))
            )
            for axis in "xy"
        }
        fixations = members.group_by("session", f"{eye}fixation", maintain_order=True).agg(
            pl.first("trial"),
            start_ms=first_of(("start", "last"), ("time", "first")),
            end_ms=pl.last("time"),
            **positions,
        )
        found.append(fixations.drop(f"{eye}fixation").with_columns(eye=pl.lit(EYES[eye])))
    return pl.concat(found) if found else pl.DataFrame()


def _as_fixations(data: pl.DataFrame) -> pl.DataFrame:
    names = dict(zip(_FIXATION, ("start_ms", "end_ms", "duration_ms", "x", "y"), strict=True))
    if "eye" in data:
        eyes = {"l": "left", "r": "right"}
        initial = pl.col("eye").str.head(1).str.to_lowercase()
        data = data.with_columns(initial.replace_strict(eyes, default="both"))
    return data.rename(names, strict=False)


def _messages(table: Table, rows: Table, trial: pl.Series, ms_per_unit: float) -> pl.DataFrame:
    if not table.has("message") or trial.is_empty():
        return pl.DataFrame()
    words = [pl.col(name) for name in ("message", "message_value") if table.has(name)]
    text = table.cells.select(pl.concat_str(words, separator=" ", ignore_nulls=True)).to_series()
    said = table.text("message").is_not_null() & text.ne_missing(text.shift())
    events = table.where(said)
    # An event belongs to the trial of the sample above it.
    above = (rows.lines.search_sorted(events.lines, "right").cast(pl.Int64) - 1).clip(0)
    time_ms = events.numbers("time", in_doubt_decimal=True) * ms_per_unit
    return pl.DataFrame({"trial": trial[above], "time_ms": time_ms, "text": text.filter(said)})
