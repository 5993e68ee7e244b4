"""The companion files of Pupil Labs' exports: blinks.csv and events.csv."""

import re
from pathlib import Path

import polars as pl

from foveate.io.table import Table, read_table
from foveate.io.trackers.raw_recording import RawRecording, interval_of, without_gaze_during
from foveate.runtime.files_read import note_read


def finish(parts: RawRecording, rows: Table, text: str) -> None:
    folder = Path(rows.path).resolve().parent
    # The gaze and the fixations of one export differ in name only by those words.
    export = re.sub("gaze(_positions)?|fixations", "", Path(rows.path).name)
    parts.identity = f"Pupil Labs {parts.frame} {folder / export}"
    if (blinks := note_read(folder / "blinks.csv")).is_file() and parts.blinks.is_empty():
        columns = {edge: [f"{edge} timestamp ns", f"{edge}_timestamp"] for edge in ("start", "end")}
        table = read_table(blinks, columns)
        ms_per_unit = 1e-6 if "ns" in table.headers["start"] else 1e3
        spans = pl.DataFrame({f"{edge}_ms": table.numbers(edge) * ms_per_unit for edge in columns})
        trial = interval_of(spans["start_ms"], parts.trials)
        parts.blinks = spans.with_columns(trial, eye=pl.lit("both")).drop_nulls("trial")
        parts.samples = without_gaze_during(parts.samples, spans)
    if (events := note_read(folder / "events.csv")).is_file() and rows.has("recording"):
        table = read_table(events, {"time": ["timestamp ns"], "text": ["name"]})
        time_ms = (table.numbers("time") * 1e-6).alias("time_ms")
        parts.messages = pl.DataFrame(
            [interval_of(time_ms, parts.trials), time_ms, table.text("text")]
        )
