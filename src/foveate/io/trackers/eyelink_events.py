"""Everything in an EyeLink ASC file but its samples."""

import re
from dataclasses import dataclass, field
from statistics import median

import polars as pl

from foveate.core.recording import BLINKS, CHECKS, VARIABLES, RecordedScreen
from foveate.io.trackers.raw_recording import RawRecording, conform, from_rows, interval_of

_NUMBER = r"-?\d+(?:[.,]\d+)?"
_COORDS = rf"_COORDS[\s=:]+({_NUMBER})\s+({_NUMBER})\s+({_NUMBER})\s+({_NUMBER})"
_CHECK = re.compile(
    r"(VALIDATE|DRIFTCORRECT) .*?(LEFT|RIGHT)\s+at\s+(-?\d+),\s*(-?\d+)\s+"
    r"OFFSET\s+(\d+\.?\d*) deg\.\s+(-?\d+\.?\d*),\s*(-?\d+\.?\d*)"
)
LOST_BEYOND = 1e7


@dataclass
class Block:
    """From a START line to its END."""

    start_ms: float
    end_ms: float | None = None
    eyes: tuple[str, ...] = ()
    rate_hz: float | None = None
    is_gaze: bool = True
    px_per_deg: float | None = None


@dataclass
class Log:
    """The lines that are not samples, sorted by kind as they go by."""

    header: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    events: list[str] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)

    def add(self, line: str) -> None:
        if line.startswith(("EFIX", "ESACC", "EBLINK")):
            self.events.append(line)
        elif line.startswith("MSG"):
            self.messages.append(line)
        elif line.startswith("**"):
            self.header.append(line)
        elif start := re.match(rf"START\s+({_NUMBER})\s", line):
            self.blocks.append(Block(_number(start[1]), eyes=_eyes(line)))
        elif self.blocks and (end := re.match(rf"END\s+({_NUMBER})\s", line)):
            self.blocks[-1].end_ms = _number(end[1])
            if scale := re.search(rf"RES\s+({_NUMBER})\s+({_NUMBER})", line):
                self.blocks[-1].px_per_deg = abs(_number(scale[1]) * _number(scale[2])) ** 0.5
        elif self.blocks and line.startswith(("SAMPLES", "EVENTS")):
            block = self.blocks[-1]
            block.eyes = _eyes(line) or block.eyes
            block.is_gaze &= not re.match(r"\w+\s+(HREF|PUPIL|RAW)", line)
            if rate := re.search(rf"RATE\s+({_NUMBER})", line):
                block.rate_hz = _number(rate[1])


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _eyes(line: str) -> tuple[str, ...]:
    return tuple(eye for eye in ("left", "right") if eye.upper() in line)


def parse_events(lines: list[str]) -> pl.DataFrame:
    """kind, eye, start_ms, end_ms, duration_ms and, for fixations, x and y."""
    words = pl.Series("words", lines, pl.String).str.extract_all(r"\S+").to_frame()
    word = [pl.col("words").list.get(n, null_on_oob=True) for n in range(7)]
    number = [cell.str.replace(",", ".").cast(pl.Float64, strict=False) for cell in word]
    seen = (number[5].abs() < LOST_BEYOND) & (number[6].abs() < LOST_BEYOND)
    return words.select(
        kind=word[0],
        eye=word[1].replace_strict({"L": "left", "R": "right"}, default=None),
        start_ms=number[2],
        end_ms=number[3],
        duration_ms=number[4],
        x=pl.when(seen).then(number[5]),
        y=pl.when(seen).then(number[6]),
    ).drop_nulls(["eye", "end_ms"])


def eyelid_spans(events: pl.DataFrame) -> pl.DataFrame:
    """An eye's blinks, and the "saccades" around them, which are the eyelid's sweep."""
    blinks, saccades = (events.filter(kind=kind) for kind in ("EBLINK", "ESACC"))
    sweeps = saccades[interval_of(blinks["end_ms"], saccades).drop_nulls()]
    return pl.concat([blinks, sweeps])


def describe(log: Log, events: pl.DataFrame, sampled_ms: tuple[float, ...]) -> RawRecording:
    """All of a recording but its samples, which run from the first to the last `sampled_ms`."""
    messages = _parse_messages(log.messages)
    times = pl.concat(
        [events["start_ms"], events["end_ms"], pl.Series(sampled_ms, dtype=pl.Float64)]
    )
    last_ms = times.max()
    following = [block.start_ms for block in log.blocks[1:]]
    spans: list[tuple[object, object]] = [
        (block.start_ms, block.end_ms or next_ms or block.start_ms)
        for block, next_ms in zip(log.blocks, [*following, last_ms], strict=False)
    ] or [(times.min(), last_ms)]
    blocks = from_rows(spans, {"start_ms": pl.Float64, "end_ms": pl.Float64})
    trials, scopes = _trials(messages, blocks)

    def in_trials(kind: str) -> pl.DataFrame:
        rows = events.filter(kind=kind)
        return rows.with_columns(
            interval_of(rows["start_ms"], trials).fill_null(interval_of(rows["end_ms"], trials))
        )

    # Variables are often written after the trial's end, and so belong to the trial before them.
    noting = scopes.select(start_ms="noted_from_ms", end_ms=None)
    noted = messages.with_columns(interval_of(messages["sent_ms"], noting))
    variable = pl.col("text").str.extract_groups(
        r"^(?:!V\s+TRIAL_VAR|var)\s+(?<name>\S+)\s*(?<value>.*)"
    )
    variables = noted.select("trial", variable.struct.unnest()).drop_nulls("name")
    scales = [block.px_per_deg for block in log.blocks if block.px_per_deg]
    rates = [block.rate_hz for block in log.blocks if block.rate_hz]
    dates = [" ".join(line.split()) for line in log.header if line.startswith("** DATE")]
    return RawRecording(
        "EyeLink ASC",
        "screen_px" if all(block.is_gaze for block in log.blocks) else "head",
        rate_hz=max(rates, key=rates.count, default=None),
        screen=RecordedScreen(
            _screen_px(messages), stated_px_per_deg=median(scales) if scales else None
        ),
        fixations=in_trials("EFIX"),
        blinks=conform(in_trials("EBLINK"), BLINKS),
        trials=trials,
        messages=messages.with_columns(interval_of(messages["sent_ms"], scopes)),
        variables=conform(variables, VARIABLES),
        checks=_checks(messages),
        identity=f"EyeLink {dates[0]} {log.blocks[0].start_ms:.0f}"
        if dates and log.blocks
        else None,
    )


def _parse_messages(lines: list[str]) -> pl.DataFrame:
    found = pl.Series(lines, dtype=pl.String).str.strip_chars()
    found = found.str.extract_groups(rf"^MSG\s+({_NUMBER})\s+(?:([+-]?\d{{1,6}})\s+)?(.*)")
    sent_ms = pl.col("1").str.replace(",", ".").cast(pl.Float64)
    time_ms = sent_ms - pl.col("2").cast(pl.Float64).fill_null(0)
    frame = found.struct.unnest().select(sent_ms=sent_ms, time_ms=time_ms, text=pl.col("3"))
    return frame.drop_nulls("text")


def _trials(messages: pl.DataFrame, blocks: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The recorded part of each trial, and the longer span in which its messages may be sent."""
    text = pl.col("text")
    opens = messages.filter(text.str.contains(r"(?i)^TRIALID"))
    if opens.is_empty():
        opens = messages.filter(text.str.contains(r"(?i)^(start[_ ]trial|trial[_ ]start)\b"))
    if opens.is_empty():
        trials = blocks.drop_nulls("start_ms").with_row_index("trial")
        after_previous = pl.col("end_ms").shift().fill_null(-1) + 0.5
        scopes = trials.select(
            start_ms=pl.min_horizontal(after_previous, "start_ms"),
            end_ms=None,
            noted_from_ms="start_ms",
        )
        return trials, scopes
    scopes = opens.sort("sent_ms", maintain_order=True).select(
        label=text.str.replace(r"(?i)^(TRIALID|start[_ ]trial|trial[_ ]start)[\s:=]*", ""),
        start_ms="sent_ms",
        end_ms=pl.col("sent_ms").shift(-1),
        noted_from_ms="sent_ms",
    )
    closes = messages.filter(text.str.contains(r"(?i)^(TRIAL_RESULT|stop_trial|trial[_ ]end)\b"))
    closed = dict(zip(interval_of(closes["sent_ms"], scopes), closes["sent_ms"], strict=True))
    starts, ends = blocks["start_ms"].to_numpy(), blocks["end_ms"].to_numpy()
    rows = []
    for trial, (label, opened_ms, next_ms, _) in enumerate(scopes.iter_rows()):
        closed_ms = closed.get(trial, next_ms or float("inf"))
        first, last = ends.searchsorted(opened_ms, "right"), starts.searchsorted(closed_ms) - 1
        if first <= last:
            rows.append((label, max(opened_ms, starts[first]), min(closed_ms, ends[last])))
        else:
            rows.append((label, opened_ms, opened_ms))
    schema = {"label": pl.String, "start_ms": pl.Float64, "end_ms": pl.Float64}
    return from_rows(rows, schema).with_row_index("trial"), scopes


def _screen_px(messages: pl.DataFrame) -> tuple[int, int] | None:
    for source in ("DISPLAY", "GAZE"):
        for text in messages.filter(pl.col("text").str.starts_with(source))["text"]:
            if found := re.match(source + _COORDS, text):
                left, top, right, bottom = (round(_number(edge)) for edge in found.groups())
                # The last pixel is meant, but some labs write the size. Screens are even.
                width, height = abs(right - left), abs(bottom - top)
                if width and height:
                    return width + width % 2, height + height % 2
    return None


def _checks(messages: pl.DataFrame) -> pl.DataFrame:
    rows = []
    telling = messages.filter(pl.col("text").str.contains("OFFSET"))
    for time_ms, text in telling.select("time_ms", "text").iter_rows():
        if found := _CHECK.match(text):
            kind = "validation" if found[1] == "VALIDATE" else "drift"
            x, y, error_deg, dx, dy = map(float, found.groups()[2:])
            rows.append((time_ms, kind, found[2].lower(), x, y, dx, dy, error_deg))
    return from_rows(rows, CHECKS)
