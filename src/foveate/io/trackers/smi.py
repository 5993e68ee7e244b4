"""SMI's event files, whose rows belong to several tables, and the messages in its sample files."""

import re
from pathlib import Path

import polars as pl

from foveate.io.table import Table, parse_table
from foveate.io.trackers import preamble
from foveate.io.trackers.raw_recording import CUT_SHORT, RawRecording, from_rows, interval_of

EVENTS_SIGN = re.compile(r"^Table Header for Fixations", re.MULTILINE)
_GAP = r"(?:[\t,;]| {2,})"
_TIMES = {name: [name] for name in ("Event Type", "Trial", "Start", "End", "Duration")}


def add_messages(parts: RawRecording, rows: Table, text: str) -> None:
    _add_messages(parts, re.findall(rf"\n(\d+){_GAP}MSG{_GAP}\d+{_GAP}(.*)", text))


def _add_messages(parts: RawRecording, found: list[tuple[str, str]]) -> None:
    rows = [(int(us) / 1000, text.removeprefix("# Message:").strip(" \t,;")) for us, text in found]
    messages = from_rows(rows, {"time_ms": pl.Float64, "text": pl.String})
    # The message that names a stimulus comes just before its trial's first sample.
    after_previous = pl.col("end_ms").shift().fill_null(-1) + 1e-3
    scopes = parts.trials.select(start_ms=after_previous, end_ms=None)
    parts.messages = messages.with_columns(interval_of(messages["time_ms"], scopes))
    # Sample and event files share nothing else that tells one recording from another.
    parts.identity = f"SMI {found[0][0]} {rows[0][1]}" if rows else None


def read_events(path: Path, text: str) -> RawRecording:
    above = text[: text.index("Table Header for Fixations")]
    parts = RawRecording(
        "SMI events", rate_hz=preamble.rate_hz_in(above), screen=preamble.screen_in(above)
    )
    lines = re.sub(" {2,}", "\t", text).split("\n")
    alike = next((line for line in lines if line[:5] == lines[-1][:5]), "")
    if lines[-1] and len(re.findall(_GAP, lines[-1])) < max(len(re.findall(_GAP, alike)), 1):
        parts.notices.append(CUT_SHORT)
        lines.pop()
    fixations = _table(lines, "Fixation")
    where = {f"Location {axis}": [f"Location {axis}"] for axis in "XY"}
    table = parse_table(path, "\n".join(fixations), _TIMES | where)
    x, y = (table.numbers(name) for name in where)
    lost = (x == 0) & (y == 0)
    found = _events(table).with_columns(x=x.set(lost, None), y=y.set(lost, None))
    parts.trials = (
        found.group_by("label", maintain_order=True)
        .agg(pl.min("start_ms"), pl.max("end_ms"))
        .with_row_index("trial")
        .with_columns(subject=pl.lit(preamble.subject_in(above), pl.String))
    )
    numbers = parts.trials.select("label", "trial")
    parts.fixations = found.join(numbers, "label", maintain_order="left")
    if any(blinks := _table(lines, "Blink")):
        blinked = _events(parse_table(path, "\n".join(blinks), _TIMES))
        parts.blinks = blinked.join(numbers, "label", "left", maintain_order="left")
    _add_messages(parts, re.findall(rf"\nUserEvent{_GAP}\d+{_GAP}\d+{_GAP}(\d+){_GAP}(.*)", text))
    return parts


def _table(lines: list[str], kind: str) -> list[str]:
    """The header and rows of one kind of event, every other line left empty."""
    return [
        line if line.startswith(f"{kind} ") or title.startswith(f"Table Header for {kind}") else ""
        for title, line in zip(["", *lines], lines, strict=False)
    ]


def _events(table: Table) -> pl.DataFrame:
    eyes = {"L": "left", "R": "right"}
    times = {
        f"{name.lower()}_ms": table.numbers(name) / 1000 for name in ("Start", "End", "Duration")
    }
    eye = table.text("Event Type").str.tail(1).replace_strict(eyes, default="both")
    return pl.DataFrame({"label": table.text("Trial"), "eye": eye, **times})
